// The gaps and masses of logits, and the search for tokens that may win.

namespace tokens {

/// (x - greatest) / temperature for `lanes<float>` logits. It is 0 at the greatest, also if that is
/// infinite.
template <real T>
SAMEBITS_LANEWISE f32s gaps_at(const T* x, logit_scale<T> scale) noexcept {
  float gaps[lanes<float>];
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < lanes<float>; i += lanes<T>) {
    const vec<T> logits = load<T>(x + i);
    const vec<T> gap =
        select(is_equal(logits, scale.greatest), broadcast(T{0}),
               divide(subtract(logits, broadcast(scale.greatest)), broadcast(scale.temperature)));
    if constexpr (sizeof(T) == 4) {
      store(gaps, gap);
    } else {
      store_narrowed(gaps + i, gap);
    }
  }
  return load<float>(gaps);
}

/// A gap's size, up to one whose mass is 0.
SAMEBITS_LANEWISE f32s depth_of(f32s gap) noexcept {
  return at_most(and_bits(gap, ~float_format<float>::sign), 32.0F);
}

/// Stores 2^40 e^-depth, rounded to an integer.
template <std::same_as<float> T>
SAMEBITS_LANEWISE void store_masses(std::uint64_t* masses, vec<T> depth) noexcept {
  T shares[lanes<T>];
  store(shares, lanewise::exp_plus<T>(or_bits(depth, float_format<T>::sign), 0));
  const f64s offset = broadcast(0x1p12);  // whose last bit is worth 2^-40
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < lanes<T>; i += lanes<double>) {
    store(masses + i, bits_of(add(load_widened(shares + i), offset)) - bits_of(offset));
  }
}

/// Whether a score can reach `bar`, by the upper half of the token's word. The exponential is at
/// least the word's t, and a float's bits, read as a number, are at most its binary logarithm. So
/// this bounds the noise from above, with 1/64 to spare for all roundings.
SAMEBITS_LANEWISE mask<float> may_reach(f32s gap, u32s upper, float bar) noexcept {
  const f32s t = to_real(~upper & ~float_format<float>::sign);  // times 2^31
  constexpr float ln2 = std::numbers::ln2_v<float>;
  constexpr float slope = -ln2 * 0x1p-23F;
  constexpr float start = (127 + 31) * ln2 + 0x1p-6F;
  const f32s noise = fused(to_real(bits_of(t)), broadcast(slope), broadcast(start));
  return is_at_least(add(gap, noise), bar);
}

template <real T>
SAMEBITS_ENTRY void weigh_all(const T* x, std::size_t count, logit_scale<T> scale,
                              std::uint64_t* masses, std::int32_t* buckets) noexcept {
  constexpr std::uint32_t first_bucket = (127 - 10) * 64;
  std::size_t i = 0;
  for (; i + lanes<float> <= count; i += lanes<float>) {
    const f32s depth = depth_of(gaps_at(x + i, scale));
    store(buckets + i, greater(bits_of(depth) >> 17, broadcast(first_bucket)) - first_bucket);
    store_masses<float>(masses + i, depth);
  }
  if (i != count) scalar::tokens::weigh_all(x + i, count - i, scale, masses + i, buckets + i);
}

constexpr std::uint32_t odd_word(std::uint32_t j) noexcept { return 2 * j + 1; }

/// The first token from `i` on whose score may reach `bar`, or else `count`.
template <real T, class Word = std::uint32_t>
SAMEBITS_ENTRY std::size_t first_contender(const T* x, const std::uint64_t* words, std::size_t i,
                                           std::size_t count, logit_scale<T> scale,
                                           float bar) noexcept {
  for (; i + lanes<float> <= count; i += lanes<float>) {
    vec<Word> upper;
    if constexpr (has_lanes) {
      upper = shuffle<odd_word>(load<Word>(words + i), load<Word>(words + i + lanes<double>));
    } else {
      upper = broadcast(static_cast<Word>(words[i] >> 32));
    }
    const mask<float> contends = may_reach(gaps_at(x + i, scale), upper, bar);
    if (any(contends)) return i + first_true(contends);
  }
  return i == count ? i : scalar::tokens::first_contender(x, words, i, count, scale, bar);
}

}  // namespace tokens
