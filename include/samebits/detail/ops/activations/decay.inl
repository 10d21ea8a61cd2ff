// These operations and their order are the definition, which docs/specification.md spells out, and
// must never change.

namespace decay {

/// A power comes times 2^lift, so that only the last operation on it can underflow.
template <real T>
inline constexpr int lift = float_format<T>::max_exponent / 2;

/// 2^-lift.
template <real T>
SAMEBITS_LANEWISE vec<T> drop() noexcept {
  constexpr T factor = power_of_two<T>(-lift<T>);
  return broadcast(factor);
}

/// From here on, a * e^-a rounds to 0.
template <real T>
inline constexpr int limit = sizeof(T) == 4 ? 112 : 760;

template <auto Terms, real T>
SAMEBITS_LANEWISE vec<T> horner(vec<T> x) noexcept {
  constexpr auto terms = Terms();
  vec<T> sum = broadcast(terms.coefficient[terms.size - 1]);
  SAMEBITS_UNROLL
  for (std::size_t done = 1; done < terms.size; ++done) {
    sum = fused(sum, x, broadcast(terms.coefficient[terms.size - 1 - done]));
  }
  return sum;
}

/// The number high - excess.
template <real T>
struct split {
  vec<T> high;
  vec<T> excess;
};

template <auto Rate, real T>
SAMEBITS_LANEWISE split<T> constant() noexcept {
  constexpr auto parts = Rate();
  return {broadcast(parts.coefficient[0]), broadcast(parts.coefficient[1])};
}

/// A whole number, in the low bits of `shifted`, and a `fraction` that is within about 1/2 of 0.
template <real T>
struct exponent {
  vec<T> shifted;
  vec<T> fraction;
};

/// lift - a * rate.
template <real T>
SAMEBITS_LANEWISE exponent<T> exponent_of(vec<T> a, split<T> rate) noexcept {
  constexpr T shifter = T{1.5} * power_of_two<T>(float_format<T>::fraction_bits) + lift<T>;
  const vec<T> shifted = residual(a, rate.high, broadcast(shifter));
  const vec<T> near = residual(a, rate.high, subtract(broadcast(shifter), shifted));
  return {shifted, fused_multiply_add(a, rate.excess, near)};
}

/// 2^x, which is a normal number. NaN gives any bits, so callers carry it in another factor.
template <real T>
SAMEBITS_LANEWISE vec<T> two_to(exponent<T> x) noexcept {
  return real_of(bits_of(horner<sampler::exp2_polynomial<T>, T>(x.fraction)) +
                 (bits_of(x.shifted) << float_format<T>::fraction_bits));
}

}  // namespace decay
