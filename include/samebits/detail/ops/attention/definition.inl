// These operations and their order are the definition, and must never change.

namespace attend {

/// e^-d, for a d without a sign, or NaN. It is 1 at 0, and for float +0 from 87.7 on.
template <real T>
SAMEBITS_LANEWISE vec<T> decay(vec<T> d) noexcept {
  if constexpr (std::same_as<T, double>) {
    return math::evaluate<rounding::nearest>(exp_function{}, math::negated(d));
  } else {
    // docs/coefficients/attention.sollya derives the polynomial.
    const f32s factor = broadcast(-0x1.715476p+0F);
    const f32s offset = broadcast(0x1.8p23F + 127);
    const f32s near = at_most(d, 88.0F);
    const f32s shifted = fused(near, factor, offset);
    const f32s r = fused_multiply_add(near, factor, subtract(offset, shifted));
    f32s p = fused(broadcast(0x1.5bfd58p-10F), r, broadcast(0x1.3ceaf8p-7F));
    p = fused(p, r, broadcast(0x1.c6b69ap-5F));
    p = fused(p, r, broadcast(0x1.ebf9bap-3F));
    p = fused(p, r, broadcast(0x1.62e42ap-1F));
    p = fused(p, r, broadcast(1.0F));
    return multiply(p, real_of(bits_of(shifted) << 23));
  }
}

/// Where a run's greatest score starts.
template <real T>
SAMEBITS_LANEWISE T least_peak() noexcept {
  return from_bits<T>(attention_layout::lowest_bits<T>());
}

/// -0 becomes +0. A peak goes through this, so that no distance from it has a sign. So does each
/// result, so that a kernel may add products with 0 for the keys that a query does not see.
template <real T>
SAMEBITS_LANEWISE vec<T> plus_zero(vec<T> x) noexcept {
  return add(x, vec<T>{});
}

/// If a score is NaN, its run's peak may be anything: the total, and so each result, is NaN.
template <real T>
SAMEBITS_LANEWISE vec<T> weight(vec<T> score, vec<T> peak) noexcept {
  return decay<T>(subtract(peak, score));
}

/// Two subtrees of runs merge under the greater peak. The total and each sum become
/// fma(the lesser side's, merge_factor, the other's). A subtree without keys changes nothing.
template <real T>
SAMEBITS_LANEWISE vec<T> merge_factor(vec<T> peak, vec<T> other_peak) noexcept {
  return decay<T>(and_bits(subtract(peak, other_peak), ~float_format<T>::sign));
}

/// The total is at least 1, unless no key has a finite score.
template <real T>
SAMEBITS_LANEWISE vec<T> divisor(vec<T> total) noexcept {
  return select(is_equal(total, T{0}), broadcast(T{1}), total);
}

/// `kept_scale` is 1 without dropout. NaN is not yet canonical.
template <real T>
SAMEBITS_LANEWISE vec<T> result(vec<T> sum, vec<T> divisor, vec<T> kept_scale) noexcept {
  return fused(divide(sum, divisor), kept_scale, vec<T>{});
}

/// `inverse` is 1 / divisor, and `peak` is that of all the query's keys.
template <real T>
SAMEBITS_LANEWISE vec<T> probability(vec<T> score, vec<T> peak, vec<T> inverse) noexcept {
  return multiply(weight<T>(score, peak), inverse);
}

/// `factor` is 0 for a dropped key, and else `kept_scale`. `along_value` and `along_out` are the
/// products of out's gradient with the key's value and with out.
template <real T>
SAMEBITS_LANEWISE vec<T> score_gradient(vec<T> probability, vec<T> factor, vec<T> along_value,
                                        vec<T> along_out) noexcept {
  return multiply(probability,
                  fused(along_value, factor, xor_bits(along_out, float_format<T>::sign)));
}

}  // namespace attend
