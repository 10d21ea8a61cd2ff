// These operations and their order are the definition, and must never change.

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

/// Replaces each of `x` by the polynomial there. Several vectors take turns, since a processor
/// cannot look far enough ahead to overlap their chains by itself.
template <auto Terms, real T, std::size_t Ways>
SAMEBITS_LANEWISE void horner(vec<T> (&x)[Ways]) noexcept {
  constexpr auto terms = Terms();
  vec<T> sums[Ways];
  SAMEBITS_UNROLL
  for (std::size_t done = 0; done < terms.size; ++done) {
    const vec<T> term = broadcast(terms.coefficient[terms.size - 1 - done]);
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      sums[way] = done == 0 ? term : fused(sums[way], x[way], term);
      in_turn(sums[way]);
    }
  }
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) x[way] = sums[way];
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

/// Each 2^x, which is a normal number. NaN gives any bits, so callers carry it otherwise.
template <real T, std::size_t Ways>
SAMEBITS_LANEWISE void two_to(const exponent<T> (&x)[Ways], vec<T> (&powers)[Ways]) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) powers[way] = x[way].fraction;
  horner<sampler::exp2_polynomial<T>, T>(powers);
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    powers[way] =
        real_of(bits_of(powers[way]) + (bits_of(x[way].shifted) << float_format<T>::fraction_bits));
  }
}

}  // namespace decay
