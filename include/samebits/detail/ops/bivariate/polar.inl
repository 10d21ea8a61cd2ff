// hypot and atan2.

/// One Newton step from the root of the rounded sum of squares. Swapping x and y changes nothing.
SAMEBITS_LANEWISE attempt length_of(f64s x, f64s y) noexcept {
  const f64s first = multiply(x, x);
  const f64s second = multiply(y, y);
  const pair sum = exact_sum(first, second);
  const f64s root = square_root(sum.high);
  const f64s low = subtract(sum.low, add(residual(x, x, first), residual(y, y, second)));
  // The small term keeps 0 / 0 away from the origin.
  const f64s step = divide(add(residual(root, root, sum.high), low),
                           fused(root, broadcast(2.0), broadcast(0x1p-500)));
  mask<double> doubtful = is_outside(sum.high, 0x1p-800, 0x1p1000);
  if (any(doubtful)) [[unlikely]] {
    doubtful = doubtful & !is_equal((bits_of(x) | bits_of(y)) << 1, 0);
  }
  return {add(root, step), doubtful};
}

template <real T>
SAMEBITS_LANEWISE attempt attempt_at(hypot_function /*f*/, f64s x, f64s y) noexcept {
  if constexpr (std::same_as<T, double>) {
    return length_of(x, y);
  } else {
    return as_float(square_root(fused(x, x, multiply(y, y))));
  }
}

template <real T>
SAMEBITS_LANEWISE attempt attempt_at(atan2_function /*f*/, f64s y, f64s x) noexcept {
  folded_point p = fold_point(y, x);
  const mask<double> origin = is_equal(bits_of(p.run), 0);
  if (any(origin)) [[unlikely]] {
    p.run = select(origin, broadcast(1.0), p.run);
  }
  if constexpr (std::same_as<T, double>) {
    return {signed_like(angle_of<rounding::nearest>(p), y),
            is_outside(p.run, 0x1p-300, 0x1p300) | is_extreme(p.rise, 0x1p-300, 0x1p300)};
  } else {
    const attempt size = as_float(estimate_angle(p));
    return {signed_like(size.value, y), size.doubtful};
  }
}
