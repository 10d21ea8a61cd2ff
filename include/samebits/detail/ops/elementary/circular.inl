// sin, cos, sinpi and cospi. All work on |x|.

/// The angle steps * pi/16 + r. Only the low five bits of `steps` count.
struct angle {
  u64s steps;
  pair r;
};

/// (high + low) * pi.
SAMEBITS_LANEWISE pair times_pi(f64s high, f64s low) noexcept {
  const pair product = fused_pair(high, broadcast(pi_high), f64s{});
  return {product.high,
          fused(low, broadcast(pi_high), fused(high, broadcast(pi_middle), product.low))};
}

inline constexpr double huge_angle = 0x1p30;

template <std::same_as<double> Double = double>
SAMEBITS_LANEWISE angle reduce_radians(f64s a) noexcept {
  const f64s shifted = fused(a, broadcast(16 * inverse_pi), broadcast(shifter));
  const f64s n = subtract(shifted, broadcast(shifter));
  const f64s near = fused(n, broadcast(-pi_high / 16), a);  // exact
  const pair middle = fused_pair(n, broadcast(-pi_middle / 16), f64s{});
  const pair r = exact_sum(near, middle.high);
  angle reduced{bits_of(shifted),
                {r.high, fused(n, broadcast(-pi_low / 16), add(r.low, middle.low))}};
  const mask<double> huge = is_at_least(bits_of(a), as<std::uint64_t>(huge_angle));
  if (any(huge)) [[unlikely]] {
    for (std::size_t i = 0; i < lanes<double>; ++i) {
      if (!is_true(huge, i)) continue;
      const auto one = scalar::math::reduce_huge(lane<Double>(a, i));
      set_lane(reduced.steps, i, one.steps);
      set_lane(reduced.r.high, i, one.r.high);
      set_lane(reduced.r.low, i, one.r.low);
    }
  }
  return reduced;
}

/// Every double from 2^53 on is even. Infinity and NaN give NaN.
SAMEBITS_LANEWISE angle reduce_half_turns(f64s a) noexcept {
  const f64s limit = broadcast(0x1p53);
  const f64s bounded = at_most(a, 0x1p53);
  const f64s t = subtract(bounded, subtract(add(bounded, limit), limit));
  const f64s shifted = fused(t, broadcast(16.0), broadcast(shifter));
  const f64s n = subtract(shifted, broadcast(shifter));
  return {bits_of(shifted), times_pi(fused(n, broadcast(-0.0625), t), subtract(a, a))};
}

/// The sine of the angle, `Ahead` steps on.
template <rounding Last, std::uint64_t Ahead>
SAMEBITS_LANEWISE f64s sine(const angle& at) noexcept {
  const u64s steps = at.steps + Ahead;
  const f64s s = look_up(sin_high(), steps);
  const f64s c = look_up(cos_high(), steps);
  const f64s r = at.r.high;
  const f64s square = multiply(r, r);
  const pair linear = fused_pair(c, r, s);
  const f64s lows = fused(look_up(cos_low(), steps), r, look_up(sin_low(), steps));
  const f64s small = add(fused(residual(s, r, c), at.r.low, lows), linear.low);
  const f64s curve = fused(polynomial(cos_tail(), square), s,
                           multiply(polynomial(sin_tail(), square), multiply(c, r)));
  return flip(finish<Last>({linear.high, fused(curve, square, small)}), steps >> 4 << 63);
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(sin_function /*f*/, f64s x) noexcept {
  return flip(sine<Last, 0>(reduce_radians(absolute(x))), sign_of(x));
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(cos_function /*f*/, f64s x) noexcept {
  return sine<Last, 8>(reduce_radians(absolute(x)));
}

// Adding +0 makes every exact zero positive.

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(sinpi_function /*f*/, f64s x) noexcept {
  const f64s value = sine<Last, 0>(reduce_half_turns(scaled_if_tiny(absolute(x), x, 0x1p200)));
  return flip(scaled_if_tiny(add(value, f64s{}), x, 0x1p-200), sign_of(x));
}

template <rounding Last>
SAMEBITS_LANEWISE f64s evaluate(cospi_function /*f*/, f64s x) noexcept {
  return add(sine<Last, 8>(reduce_half_turns(absolute(x))), f64s{});
}

/// sin(pi * (n + t)), where `shifted` is n + shifter.
SAMEBITS_LANEWISE f64s estimate_sine(f64s shifted, f64s t) noexcept {
  return multiply(polynomial(sinpi_estimate(), multiply(t, t)), flip(t, bits_of(shifted) << 63));
}

/// sin a, or cos a = sin(pi * (a / pi + 1/2)). Infinity gives NaN.
template <bool Cosine>
SAMEBITS_LANEWISE f64s estimate_radians(f64s a) noexcept {
  f64s first = broadcast(inverse_pi_first()[0]);
  f64s second = broadcast(inverse_pi_second()[0]);
  f64s rest = broadcast(inverse_pi_rest()[0]);
  if (any(is_at_least(bits_of(a), as<std::uint64_t>(0x1p32)))) [[unlikely]] {
    const u64s row =
        select(is_below(bits_of(a), binary64::one), u64s{}, (bits_of(a) - binary64::one) >> 55);
    first = look_up(inverse_pi_first(), row);
    second = look_up(inverse_pi_second(), row);
    rest = look_up(inverse_pi_rest(), row);
  }
  const f64s front = multiply(a, first);  // exact, like a * second
  const f64s half = broadcast(0.5);
  const f64s shifted = add(fused(a, second, Cosine ? add(front, half) : front), broadcast(shifter));
  const f64s back = subtract(broadcast(shifter), shifted);
  const f64s near = add(front, Cosine ? add(back, half) : back);
  return estimate_sine(shifted, fused(a, rest, fused(a, second, near)));
}

/// Every float from 2^24 on is even. Adding a - a makes zeros positive and infinity NaN.
template <bool Cosine>
SAMEBITS_LANEWISE f64s estimate_half_turns(f64s a) noexcept {
  const f64s bounded = at_most(a, 0x1p24);
  const f64s turned = Cosine ? add(bounded, broadcast(0.5)) : bounded;
  const f64s shifted = add(turned, broadcast(shifter));
  const f64s t = add(turned, subtract(broadcast(shifter), shifted));
  return add(estimate_sine(shifted, t), subtract(a, a));
}

template <std::same_as<sin_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return flip(estimate_radians<false>(absolute(x)), sign_of(x));
}

template <std::same_as<cos_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return estimate_radians<true>(absolute(x));
}

template <std::same_as<sinpi_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return flip(estimate_half_turns<false>(absolute(x)), sign_of(x));
}

template <std::same_as<cospi_function> F>
SAMEBITS_LANEWISE f64s estimate(F /*f*/, f64s x) noexcept {
  return estimate_half_turns<true>(absolute(x));
}
