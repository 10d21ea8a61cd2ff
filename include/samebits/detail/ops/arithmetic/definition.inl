namespace lanewise {

/// `gradient` times the slope of tanh where its value is y.
template <real T>
SAMEBITS_LANEWISE vec<T> through_tanh(vec<T> gradient, vec<T> y) noexcept {
  return multiply(gradient, subtract(broadcast(T{1}), multiply(y, y)));
}

template <real T>
SAMEBITS_LANEWISE vec<T> through_sigmoid(vec<T> gradient, vec<T> y) noexcept {
  return multiply(gradient, multiply(y, subtract(broadcast(T{1}), y)));
}

/// 1 or +0.
template <real T>
SAMEBITS_LANEWISE vec<T> one_if(mask<T> holds) noexcept {
  return select(holds, broadcast(T{1}), real_of(vec<bits_t<T>>{}));
}

/// With -0 below +0, and some NaN if either is one.
template <bool Greater, real T>
SAMEBITS_LANEWISE vec<T> extreme_of(vec<T> a, vec<T> b) noexcept {
  constexpr bits_t<T> sign = float_format<T>::sign;
  if constexpr (!has_lanes) {
    return extreme<Greater>(a, b);
  } else if constexpr (Greater) {
    return xor_bits(minimum_of<T>(xor_bits(a, sign), xor_bits(b, sign)), sign);
  } else {
    return minimum_of<T>(a, b);
  }
}

/// From the first power of two whose unit is 1, an addition rounds to the nearest even integer.
template <formula What, real T>
SAMEBITS_LANEWISE vec<T> whole_of(vec<T> x) noexcept {
  using format = float_format<T>;
  const vec<bits_t<T>> sign = bits_of(x) & format::sign;
  const vec<T> size = xor_bits(x, sign);
  const vec<T> big = broadcast(static_cast<T>(format::hidden_bit));
  vec<T> n = select(is_less(size, big), subtract(add(size, big), big), size);
  if constexpr (What == formula::floor) {
    n = subtract(or_bits(n, sign), one_if<T>(is_less(x, or_bits(n, sign))));
  } else if constexpr (What == formula::ceil) {
    n = add(or_bits(n, sign), one_if<T>(is_less(or_bits(n, sign), x)));
  } else if constexpr (What == formula::trunc) {
    n = subtract(n, one_if<T>(is_less(size, n)));
  } else if constexpr (What == formula::round) {
    n = add(n, one_if<T>(is_equal(subtract(size, n), T{0.5})));
  }
  return or_bits(n, sign);
}

/// Of one lane.
template <formula What, real T>
SAMEBITS_LANEWISE T remainder_of(T a, T b) noexcept {
  const T rest = from_bits<T>(on_bits<T>::remainder(to_bits(a), to_bits(b)));
  const bool wraps =
      What == formula::modulo && magnitude_bits(rest) != 0 && has_sign_bit(rest) != has_sign_bit(b);
  return wraps ? pinned::add(rest, b) : rest;
}

template <formula What, real T>
SAMEBITS_LANEWISE vec<T> result_of(vec<T> a, [[maybe_unused]] vec<T> b,
                                   [[maybe_unused]] vec<T> c) noexcept {
  [[maybe_unused]] const vec<T> zero = real_of(vec<bits_t<T>>{});
  if constexpr (What == formula::relu) {
    return select(is_at_most(a, zero), zero, a);
  } else if constexpr (What == formula::magnitude) {
    return and_bits(a, ~float_format<T>::sign);
  } else if constexpr (What == formula::sign) {
    return subtract(one_if<T>(is_less(zero, a)), one_if<T>(is_less(a, zero)));
  } else if constexpr (What <= formula::round_even) {
    return whole_of<What, T>(a);
  } else if constexpr (What == formula::sum) {
    return add(a, b);
  } else if constexpr (What == formula::difference) {
    return subtract(a, b);
  } else if constexpr (What == formula::product) {
    return multiply(a, b);
  } else if constexpr (What == formula::quotient) {
    return divide(a, b);
  } else if constexpr (What == formula::relu_gradient) {
    return select(is_equal(b, zero), zero, a);
  } else if constexpr (What == formula::tanh_gradient) {
    return through_tanh<T>(a, b);
  } else if constexpr (What == formula::sigmoid_gradient) {
    return through_sigmoid<T>(a, b);
  } else if constexpr (What == formula::sqrt_gradient) {
    return divide(a, add(b, b));
  } else if constexpr (What == formula::minimum || What == formula::maximum) {
    return extreme_of < What == formula::maximum, T > (a, b);
  } else if constexpr (What == formula::less) {
    return one_if<T>(is_less(a, b));
  } else if constexpr (What == formula::less_equal) {
    return one_if<T>(is_at_most(a, b));
  } else if constexpr (What == formula::equal) {
    return one_if<T>(is_equal(a, b));
  } else if constexpr (What == formula::not_equal) {
    return one_if<T>(!is_equal(a, b));
  } else if constexpr (What == formula::fmod || What == formula::modulo) {
    return remainder_of<What, T>(a, b);
  } else if constexpr (What == formula::where) {
    return select(is_equal(a, zero), c, b);
  } else if constexpr (What == formula::clamp) {
    return extreme_of<false, T>(extreme_of<true, T>(a, b), c);
  } else if constexpr (What == formula::leaky) {
    return select(is_less(zero, b), a, multiply(a, c));
  } else if constexpr (What == formula::multiply_add) {
    return fused_multiply_add(a, b, c);
  } else {
    const mask<T> is_near = is_less(and_bits(c, ~float_format<T>::sign), T{0.5});
    return fused_multiply_add(select(is_near, c, subtract(c, broadcast(T{1}))), subtract(b, a),
                              select(is_near, a, b));
  }
}

}  // namespace lanewise
