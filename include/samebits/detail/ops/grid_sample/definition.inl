// These operations and their order are the definition, and must never change.

namespace resampling {

/// The least real whose neighbours are 1 apart.
template <real T>
inline constexpr T first_coarse = sizeof(T) == 4 ? T{0x1p23} : T{0x1p52};

/// The nearest integer, with ties to even.
template <real T>
SAMEBITS_LANEWISE vec<T> to_whole(vec<T> p) noexcept {
  const vec<T> size = and_bits(p, ~float_format<T>::sign);
  const vec<T> coarse = broadcast(T{first_coarse<T>});
  const vec<T> whole = select(is_less(size, coarse), subtract(add(size, coarse), coarse), size);
  return or_bits(whole, bits_of(p) & float_format<T>::sign);
}

/// The constants of an axis, which are all exact.
template <real T>
struct grid_axis {
  T last;
  T extent;  ///< from coordinate -1 to 1
  T start;   ///< where -1 lies
};

template <real T>
SAMEBITS_LANEWISE grid_axis<T> axis_of(const grid_rule& rule, std::size_t axis) noexcept {
  const auto last = static_cast<std::int32_t>(rule.sizes[axis] - 1);
  return {convert<T>(last), convert<T>(rule.aligns_corners ? last : last + 1),
          rule.aligns_corners ? T{0} : T{-0.5}};
}

template <real T>
SAMEBITS_LANEWISE vec<T> clipped(vec<T> p, T last) noexcept {
  return select(is_greater(p, T{0}), select(is_less(p, last), p, broadcast(last)), vec<T>{});
}

/// A position after padding, and `slope` times its derivative.
template <real T>
SAMEBITS_LANEWISE vec_pair<T> padded(vec<T> p, vec<T> slope, grid_axis<T> axis,
                                     grid_padding padding) noexcept {
  if (padding == grid_padding::zeros) return {p, slope};
  if (padding == grid_padding::reflection && rank(axis.extent) != 0) {
    const vec<T> period = multiply(broadcast(axis.extent), broadcast(T{2}));
    const vec<T> d = subtract(p, broadcast(axis.start));
    const vec<T> r = residual(to_whole<T>(divide(d, period)), period, d);
    slope = select(is_less(r, T{0}), xor_bits(slope, float_format<T>::sign), slope);
    p = add(and_bits(r, ~float_format<T>::sign), broadcast(axis.start));
  }
  return {clipped<T>(p, axis.last),
          select(is_greater(p, T{0}) & is_less(p, axis.last), slope, vec<T>{})};
}

/// The first `side()` of each are set. A slope is a weight's derivative by the coordinate.
template <real T>
struct axis_taps {
  vec<T> places[4];
  vec<T> weights[4];
  vec<T> slopes[4];
};

template <real T>
SAMEBITS_LANEWISE void find_taps(vec<T> coordinate, grid_axis<T> axis, const grid_rule& rule,
                                 axis_taps<T>& taps) noexcept {
  const vec<T> one = broadcast(T{1});
  const vec<T> tamed = select(is_unordered(coordinate, coordinate), broadcast(T{-1}),
                              clamp(coordinate, T{-0x1p30}, T{0x1p30}));
  vec<T> slope = multiply(broadcast(axis.extent), broadcast(T{0.5}));
  vec<T> p = fused(add(tamed, one), slope, broadcast(axis.start));
  if (rule.mode != interpolation::cubic) {
    const vec_pair<T> moved = padded<T>(p, slope, axis, rule.padding);
    p = moved.first;
    slope = moved.second;
  }
  vec<T> whole = to_whole<T>(p);
  if (rule.mode == interpolation::nearest) {
    taps.places[0] = whole;
    taps.weights[0] = one;
    taps.slopes[0] = vec<T>{};
    return;
  }
  whole = subtract(whole, select(is_greater(whole, p), one, vec<T>{}));
  const vec<T> t = subtract(p, whole);
  const vec<T> u = subtract(one, t);
  const vec<T> falling = xor_bits(slope, float_format<T>::sign);
  if (rule.mode == interpolation::linear) {
    taps.places[0] = whole;
    taps.places[1] = add(whole, one);
    taps.weights[0] = u;
    taps.weights[1] = t;
    taps.slopes[0] = falling;
    taps.slopes[1] = slope;
    return;
  }
  cubic_weights<T>(t, taps.weights);
  SAMEBITS_UNROLL
  for (int k = 0; k < 4; ++k) {
    const vec<T> place = add(whole, broadcast(convert<T>(k - 1)));
    taps.places[k] = padded<T>(place, slope, axis, rule.padding).first;
    const vec<T> d = k < 2 ? t : u;
    const vec<T> derivative =
        k == 0 || k == 3
            ? multiply(fused(d, broadcast(T{2.25}), broadcast(T{-0.75})), k == 0 ? u : t)
            : multiply(fused(d, broadcast(T{3.75}), broadcast(T{-4.5})), d);
    taps.slopes[k] = multiply(derivative, k < 2 ? slope : falling);
  }
}

template <real T>
SAMEBITS_LANEWISE mask<T> is_inside(vec<T> place, T last) noexcept {
  return is_at_least(place, T{0}) & is_at_most(place, last);
}

/// The index of a place that is inside, and else 0.
template <real T>
SAMEBITS_LANEWISE vec<bits_t<T>> index_of(vec<T> place, mask<T> inside) noexcept {
  const vec<T> coarse = broadcast(T{first_coarse<T>});
  return bits_of(add(select(inside, place, vec<T>{}), coarse)) - bits_of(coarse);
}

}  // namespace resampling
