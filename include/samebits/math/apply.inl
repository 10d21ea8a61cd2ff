// Turns `evaluate` and `estimate` into results, for one value and for an array.

/// An estimate is within this fraction of the true value.
inline constexpr double estimate_error = 0x1p-36;

#if SAMEBITS_VECTOR_BYTES == 0

/// The float result from the double algorithm. Rounding to odd first leaves the second rounding
/// with what it needs to break a near tie.
template <class F>
SAMEBITS_ENTRY SAMEBITS_HOST_DEVICE float settle(float x) noexcept {
  return pinned::round_to<float>(evaluate<rounding::odd>(F{}, pinned::round_to<double>(x)));
}

template <class F, real T>
SAMEBITS_ABI_TAG SAMEBITS_HOST_DEVICE inline T apply(T x) noexcept {
  if constexpr (std::same_as<F, sqrt_function>) {
    return canonical(square_root(x));
  } else if constexpr (std::same_as<T, double>) {
    return canonical(evaluate<rounding::nearest>(F{}, x));
  } else {
    const double y = estimate(F{}, pinned::round_to<double>(x));
    const auto inner = pinned::round_to<float>(multiply(y, 1 - estimate_error));
    const auto outer = pinned::round_to<float>(multiply(y, 1 + estimate_error));
    if (to_bits(inner) != to_bits(outer)) [[unlikely]] {
      return settle<F>(x);
    }
    return canonical(inner);
  }
}

template <class F, real T>
SAMEBITS_ENTRY void apply_all(const T* x, std::size_t count, T* out) noexcept {
  for (std::size_t i = 0; i < count; ++i) out[i] = apply<F>(x[i]);
}

#else

/// As many floats as a vector has doubles.
// NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
typedef std::uint32_t float_bits __attribute__((vector_size(SAMEBITS_VECTOR_BYTES / 2)));

SAMEBITS_LANEWISE float_bits narrowed(f64s v) noexcept {
  float_bits result;
#if SAMEBITS_VECTOR_BYTES == 16
  asm("fcvtn %0.2s, %1.2d" : "=w"(result) : "w"(v));
#else
  asm("vcvtpd2ps {%1, %0|%0, %1}" : "=v"(result) : "v"(v));
#endif
  return result;
}

/// Whether the floats differ in any lane, or are NaN.
SAMEBITS_LANEWISE bool any_unlike(float_bits a, float_bits b) noexcept {
  float_bits same;
#if SAMEBITS_VECTOR_BYTES == 16
  asm("fcmeq %0.2s, %1.2s, %2.2s" : "=w"(same) : "w"(a), "w"(b));
  return as<std::uint64_t>(same) != ~std::uint64_t{0};
#else
  asm("vcmpeqps {%2, %1, %0|%0, %1, %2}" : "=x"(same) : "x"(a), "x"(b));
#if SAMEBITS_VECTOR_BYTES == 32
  return _mm_movemask_ps(as<__m128>(same)) != 0xf;
#else
  return _mm256_movemask_ps(as<__m256>(same)) != 0xff;
#endif
#endif
}

/// Finishes a vector in which some lane is NaN or too near a tie.
template <class F>
SAMEBITS_LANEWISE void settle_lanes(const float* x, float_bits inner, float_bits outer,
                                    float* out) noexcept {
  using format = float_format<float>;
  float_bits result =
      (inner & ~format::sign) > format::infinity ? float_bits{} + format::nan : inner;
  for (std::size_t i = 0; i < lanes<double>; ++i) {
    if (inner[i] != outer[i]) result[i] = to_bits(scalar::math::settle<F>(x[i]));
  }
  store(out, result);
}

template <real T>
SAMEBITS_LANEWISE void store_canonical(T* out, vec<T> value) noexcept {
  using format = float_format<T>;
  using word = std::make_signed_t<bits_t<T>>;
  const auto bits = as<vec<word>>(bits_of(as<f64s>(value)));
  store(out, (bits & highest<word>) > word{format::infinity} ? word{format::nan} : bits);
}

template <class F, real T>
SAMEBITS_ENTRY void apply_all(const T* x, std::size_t count, T* out) noexcept {
  constexpr bool is_root = std::same_as<F, sqrt_function>;
  constexpr std::size_t step = is_root ? lanes<T> : lanes<double>;
  const std::size_t whole = count - count % step;
  for (std::size_t i = 0; i < whole; i += step) {
    if constexpr (is_root) {
      store_canonical(out + i, square_root(load<T>(x + i)));
    } else if constexpr (std::same_as<T, double>) {
      store_canonical(out + i, evaluate<rounding::nearest>(F{}, load<double>(x + i)));
    } else {
      const f64s y = estimate(F{}, load_widened(x + i));
      const float_bits inner = narrowed(multiply(y, broadcast(1 - estimate_error)));
      const float_bits outer = narrowed(multiply(y, broadcast(1 + estimate_error)));
      if (any_unlike(inner, outer)) [[unlikely]] {
        settle_lanes<F>(x + i, inner, outer, out + i);
      } else {
        store(out + i, inner);
      }
    }
  }
  if (whole != count) scalar::math::apply_all<F>(x + whole, count - whole, out + whole);
}

#endif
