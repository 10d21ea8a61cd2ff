// Turns `evaluate` and `estimate` into results, a vector at a time.

namespace math {

/// Rounds a vector of estimates to float. Where one is too near a tie to say, `settle` does.
SAMEBITS_LANEWISE void round_with_care(f64s y, const float* x, float* out,
                                       float (*settle)(float)) noexcept {
  const f32s inner = narrowed(multiply(y, broadcast(1 - estimate_error)));
  const f32s outer = narrowed(multiply(y, broadcast(1 + estimate_error)));
  if (all(is_equal(inner, outer))) [[likely]] {
    store_narrowed(out, y);
    return;
  }
  const mask<float> sure = is_equal(bits_of(inner), bits_of(outer));
  f32s results = with_canonical_nans<float>(inner);
  if (!all(sure)) {
    for (std::size_t i = 0; i < lanes<double>; ++i) {
      if (!is_true(sure, i)) set_lane(results, i, settle(x[i]));
    }
  }
  store_partial(out, results, lanes<double>);
}

/// Whether `Count` vectors of estimates are all normal as floats, and far from a tie. The upper
/// half of each lane tests the exponent, and the lower half the 29 bits that rounding drops.
template <std::size_t Count>
SAMEBITS_LANEWISE bool round_safely(const double* estimates) noexcept {
  constexpr auto margin = std::uint64_t{estimate_ulps};
  constexpr std::uint64_t offset = std::uint64_t{2048 - 897} << 52 | (0x10000000 - margin);
  constexpr std::uint64_t limit = std::uint64_t{255} << 52 | (0x20000000 - 2 * margin - 1);
  u32s worst{};
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    const u64s bits = load<std::uint64_t>(estimates + i * lanes<double>);
    const auto fields = as<u32s>((bits + offset) & 0x7ff000001fffffff);
    worst = i == 0 ? fields : greater(worst, fields);
  }
  using words = signed_lanes<float>;
  return !any(is_greater(as<words>(worst), as<words>(broadcast(limit))));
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
        store_narrowed(out + first + i, load<double>(estimates + first + i));
      }
    } else {
      for (std::size_t i = first; i < smaller(first + step, count); i += lanes<double>) {
        round_with_care(load<double>(estimates + i), x + i, out + i, settle);
      }
    }
  }
}

template <class F, real T>
SAMEBITS_ENTRY void apply_all(const T* x, std::size_t count, T* out) noexcept {
  constexpr bool is_root = std::same_as<F, sqrt_function>;
  constexpr bool is_rsqrt = std::same_as<F, rsqrt_function>;
  constexpr std::size_t step = is_root || is_rsqrt ? lanes<T> : lanes<double>;
  const std::size_t whole = count - count % step;
  if constexpr (is_root) {
    for (std::size_t i = 0; i < whole; i += step) {
      store(out + i, with_canonical_nans<T>(square_root(load<T>(x + i))));
    }
  } else if constexpr (std::same_as<T, double>) {
    for (std::size_t i = 0; i < whole; i += step) {
      const f64s v = load<double>(x + i);
      const f64s y = evaluate<rounding::nearest>(F{}, v);
      store(out + i, is_usual<F>(v) ? y : with_canonical_nans<T>(y));
    }
  } else if constexpr (is_rsqrt) {
    for (std::size_t i = 0; i < whole; i += step) {
      const vec<T> v = load<T>(x + i);
      const vec<T> rough = rough_rsqrt(v);
      const vec<T> y = refined_rsqrt(v, rough);
      store(out + i, select(is_unordered(y, y), with_canonical_nans<T>(rough), y));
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
      round_all<T>(estimates, x + done, size, out + done, scalar::math::settle<F, T>);
    }
  }
  if (whole != count) scalar::math::apply_all<F>(x + whole, count - whole, out + whole);
}

}  // namespace math
