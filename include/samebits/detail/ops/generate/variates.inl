// The samplers' own logarithm and normal quantile. They work in the result's type
// alone, need no tables, and are good to a few units in the last place.

namespace sampling {

template <real T, int Value>
SAMEBITS_LANEWISE vec<T> constant() noexcept {
  constexpr T value = Value;
  return broadcast(value);
}

/// `bits_of` without the hiding, which numbers that are finite do not need.
template <real T>
SAMEBITS_LANEWISE vec<bits_t<T>> word_of(vec<T> x) noexcept {
  return as<vec<bits_t<T>>>(x);
}

/// `x` with its sign flipped where the top bit of `word` is set.
template <real T>
SAMEBITS_LANEWISE vec<T> signed_by(vec<bits_t<T>> word, vec<T> x) noexcept {
  return as<vec<T>>(word_of<T>(x) ^ (word & float_format<T>::sign));
}

template <real T>
SAMEBITS_LANEWISE vec<T> negated(vec<T> x) noexcept {
  return as<vec<T>>(word_of<T>(x) ^ float_format<T>::sign);
}

/// Where a - b has its sign bit set. The difference must not be NaN in a lane that counts.
template <real T>
SAMEBITS_LANEWISE mask<T> is_below(vec<T> a, vec<T> b) noexcept {
  return is_less(as<signed_lanes<T>>(subtract(a, b)), 0);
}

/// Where `x`, which is not negative, is below 2^Exponent.
template <real T, int Exponent>
SAMEBITS_LANEWISE mask<T> is_under_power(vec<T> x) noexcept {
  constexpr auto bound =
      __builtin_bit_cast(std::make_signed_t<bits_t<T>>, power_of_two<T>(Exponent));
  return is_less(as<signed_lanes<T>>(x), bound);
}

/// Horner's rule in x^2 on the even and on the odd terms, which halves the latency. It replaces
/// each of `x`, and takes them in turns to hide the rest.
template <auto Polynomial, real T, std::size_t Ways>
SAMEBITS_LANEWISE void evaluate_each(vec<T> (&x)[Ways]) noexcept {
  constexpr auto terms = Polynomial();
  constexpr std::size_t size = terms.size;
  vec<T> squares[Ways];
  vec<T> sums[Ways][2];
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    squares[way] = multiply(x[way], x[way]);
    sums[way][(size - 1) % 2] = broadcast(terms.coefficient[size - 1]);
    sums[way][size % 2] = broadcast(terms.coefficient[size - 2]);
  }
  SAMEBITS_UNROLL
  for (std::size_t done = 2; done < size; ++done) {
    const std::size_t k = size - 1 - done;
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      sums[way][k % 2] = fused(sums[way][k % 2], squares[way], broadcast(terms.coefficient[k]));
    }
  }
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    x[way] = fused_multiply_add(sums[way][1], x[way], sums[way][0]);
  }
}

template <auto Polynomial, real T>
SAMEBITS_LANEWISE vec<T> evaluate(vec<T> x) noexcept {
  vec<T> one[1] = {x};
  evaluate_each<Polynomial, T>(one);
  return one[0];
}

/// Two fractions that add up to 1, each rounded by itself so that neither loses its small values.
template <real T>
struct fractions {
  vec<T> q;
  vec<T> t;
};

/// (k + 1/2) / 2^(bits - 1), where k is `word` without its top bit.
template <real T>
SAMEBITS_LANEWISE vec<T> open_fraction(vec<bits_t<T>> word) noexcept {
  constexpr T step = power_of_two<T>(1 - bit_count<T>);
  constexpr T half_step = power_of_two<T>(-bit_count<T>);
  return fused_multiply_add(to_real(word & ~float_format<T>::sign), broadcast(step),
                            broadcast(half_step));
}

template <real T>
SAMEBITS_LANEWISE fractions<T> fractions_of(vec<bits_t<T>> word) noexcept {
  return {open_fraction<T>(word), open_fraction<T>(~word)};
}

/// x = 2^exponent * (1 + fraction), with 1 + fraction from sqrt(1/2) up to sqrt(2).
template <real T>
struct log_parts {
  vec<T> exponent;
  vec<T> fraction;
};

/// `x` is a positive normal number.
template <real T>
SAMEBITS_LANEWISE log_parts<T> log_parts_of(vec<T> x) noexcept {
  using format = float_format<T>;
  constexpr auto least = __builtin_bit_cast(bits_t<T>, static_cast<T>(0x1.6a09e667f3bcdp-1));
  const vec<bits_t<T>> shifted = word_of<T>(x) + (format::one - least);
  return {
      subtract(to_real(shifted >> format::fraction_bits), constant<T, format::max_exponent - 1>()),
      subtract(as<vec<T>>((shifted & (format::hidden_bit - 1)) + least), constant<T, 1>())};
}

/// `series` is the logarithm's polynomial at the fraction.
template <real T>
SAMEBITS_LANEWISE vec<T> log_from(log_parts<T> x, vec<T> series) noexcept {
  constexpr auto ln2 = static_cast<T>(std::numbers::ln2);
  const vec<T> f = x.fraction;
  const vec<T> near_one = fused_multiply_add(multiply(f, f), series, f);
  return fused_multiply_add(x.exponent, broadcast(ln2), near_one);
}

template <real T>
SAMEBITS_LANEWISE vec<T> log_from(log_parts<T> x) noexcept {
  return log_from<T>(x, evaluate<sampler::log_polynomial<T>, T>(x.fraction));
}

template <real T>
SAMEBITS_LANEWISE vec<T> log_of(vec<T> x) noexcept {
  return log_from<T>(log_parts_of<T>(x));
}

/// -log(q). Near 1, q has lost the digits that t still has.
template <real T>
SAMEBITS_LANEWISE vec<T> standard_exponential(fractions<T> parts) noexcept {
  log_parts<T> x = log_parts_of<T>(parts.q);
  x.fraction = select(is_equal(word_of<T>(x.exponent), 0), negated<T>(parts.t), x.fraction);
  return negated<T>(log_from<T>(x));
}

// The normal quantile follows Giles ("Approximating the erfinv function", 2011): sqrt(2) erfinv(t)
// is t times a smooth function of log(1 - t^2). `gap` is 1 - t^2, found without cancellation.

template <real T>
SAMEBITS_LANEWISE vec<T> gap_of(fractions<T> parts) noexcept {
  return fused_multiply_add(parts.q, parts.t, parts.q);
}

template <real T>
SAMEBITS_LANEWISE mask<T> is_in_tail(vec<T> gap) noexcept {
  return is_under_power<T, -11>(gap);
}

template <real T>
SAMEBITS_LANEWISE vec<T> central_argument(vec<T> log_gap) noexcept {
  return subtract(constant<T, -2>(), log_gap);
}

template <real T>
SAMEBITS_LANEWISE vec<T> central_factor(vec<T> log_gap) noexcept {
  return evaluate<sampler::central_polynomial<T>, T>(central_argument<T>(log_gap));
}

/// The quantile at `t`, in lanes that are not in the tail.
template <real T>
SAMEBITS_LANEWISE vec<T> central_quantile(vec<T> t, vec<T> gap) noexcept {
  return multiply(t, central_factor<T>(log_of<T>(gap)));
}

template <real T>
SAMEBITS_LANEWISE vec<T> normal_quantile(vec<T> t, vec<T> gap) noexcept {
  const vec<T> log_gap = log_of<T>(gap);
  vec<T> factor = central_factor<T>(log_gap);
  if (any(is_in_tail<T>(gap))) {
    const vec<T> root = square_root(negated<T>(log_gap));
    const vec<T> x = subtract(divide(constant<T, 1>(), root), broadcast(T{0.25}));
    const vec<T> tail = multiply(root, evaluate<sampler::tail_polynomial<T>, T>(x));
    factor = select(is_in_tail<T>(gap), tail, factor);
  }
  return multiply(t, factor);
}

}  // namespace sampling
