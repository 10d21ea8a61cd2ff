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
SAMEBITS_HOST_DEVICE inline T apply(T x) noexcept {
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

/// Rounds a vector of estimates to float. Where one is too near a tie to say, `settle` does.
SAMEBITS_LANEWISE void round_with_care(f64s y, const float* x, float* out,
                                       float (*settle)(float)) noexcept {
  using format = float_format<float>;
  float_bits inner = narrowed(multiply(y, broadcast(1 - estimate_error)));
  const float_bits outer = narrowed(multiply(y, broadcast(1 + estimate_error)));
  if (any_unlike(inner, outer)) [[unlikely]] {
    const float_bits unsure = inner ^ outer;
    inner = (inner & ~format::sign) > format::infinity ? float_bits{} + format::nan : inner;
    for (std::size_t i = 0; i < lanes<double>; ++i) {
      if (unsure[i] != 0) inner[i] = to_bits(settle(x[i]));
    }
  }
  store(out, inner);
}

/// Whether `Count` vectors of estimates are all normal as floats, and far from a tie. The upper
/// half of each lane tests the exponent, and the lower half the 29 bits that rounding drops.
template <std::size_t Count>
SAMEBITS_LANEWISE bool round_safely(const double* estimates) noexcept {
  constexpr auto margin = static_cast<std::uint64_t>(estimate_error * 0x1p53);
  constexpr std::uint64_t offset = std::uint64_t{2048 - 897} << 52 | (0x10000000 - margin);
  constexpr std::uint64_t limit = std::uint64_t{255} << 52 | (0x20000000 - 2 * margin - 1);
  u32s worst{};
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    const u64s bits = load<std::uint64_t>(estimates + i * lanes<double>);
    const auto fields = as<u32s>((bits + offset) & 0x7ff000001fffffff);
    worst = i == 0 ? fields : fields < worst ? worst : fields;
  }
  const auto most = as<u32s>(broadcast(limit));
  return !any_set(as<u64s>((worst < most ? most : worst) ^ most));
}

/// Rounds whole vectors of estimates to float.
template <std::same_as<float> Float>
SAMEBITS_ENTRY void round_all(const double* estimates, const Float* x, std::size_t count,
                              Float* out, Float (*settle)(Float)) noexcept {
  constexpr std::size_t vectors = 4;
  constexpr std::size_t step = vectors * lanes<double>;
  for (std::size_t first = 0; first < count; first += step) {
    if (first + step <= count && round_safely<vectors>(estimates + first)) [[likely]] {
      SAMEBITS_UNROLL
      for (std::size_t i = 0; i < step; i += lanes<double>) {
        store(out + first + i, narrowed(load<double>(estimates + first + i)));
      }
    } else {
      for (std::size_t i = first; i < smaller(first + step, count); i += lanes<double>) {
        round_with_care(load<double>(estimates + i), x + i, out + i, settle);
      }
    }
  }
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
  if constexpr (is_root) {
    for (std::size_t i = 0; i < whole; i += step) {
      store_canonical(out + i, square_root(load<T>(x + i)));
    }
  } else if constexpr (std::same_as<T, double>) {
    for (std::size_t i = 0; i < whole; i += step) {
      store_canonical(out + i, evaluate<rounding::nearest>(F{}, load<double>(x + i)));
    }
  } else {
    // Two short loops overlap more of their turns than one long one.
    constexpr std::size_t tile = 256;
    alignas(cache_line) double estimates[tile];
    for (std::size_t done = 0; done < whole; done += tile) {
      const std::size_t size = smaller(tile, whole - done);
      for (std::size_t i = 0; i < size; i += step) {
        store(estimates + i, estimate(F{}, load_widened(x + done + i)));
      }
      round_all<T>(estimates, x + done, size, out + done, scalar::math::settle<F>);
    }
  }
  if (whole != count) scalar::math::apply_all<F>(x + whole, count - whole, out + whole);
}

#endif
