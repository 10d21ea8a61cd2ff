// Each function of two arguments is an overload of `attempt_at<T>(f, x, y)`, for lanes of doubles
// that hold values of T. It serves the ordinary arguments, at which no subnormal double can count,
// and leaves the others in doubt. The operations of a double result are its definition, and must
// never change.

namespace math {

/// Outside the `doubtful` lanes, `value` is the result once it is rounded to T. It is never NaN.
struct attempt {
  f64s value;
  mask<double> doubtful;
};

/// Where v is not from `low` to below `high`, which are positive.
SAMEBITS_LANEWISE mask<double> is_outside(f64s v, double low, double high) noexcept {
  const auto first = as<std::uint64_t>(low);
  return is_at_least(bits_of(v) - first, as<std::uint64_t>(high) - first);
}

/// The same, where 0 counts as inside.
SAMEBITS_LANEWISE mask<double> is_extreme(f64s v, double low, double high) noexcept {
  return is_outside(v, low, high) & !is_equal(bits_of(v), 0);
}

/// Where the 29 bits that an estimate drops as a normal float are too near a tie.
SAMEBITS_LANEWISE mask<double> is_near_tie(f64s estimate) noexcept {
  return is_below((bits_of(estimate) - (0x10000000 - estimate_ulps)) & 0x1fffffff,
                  2 * estimate_ulps + 1);
}

/// For an estimate that has no sign.
SAMEBITS_LANEWISE attempt as_float(f64s estimate) noexcept {
  return {estimate, is_extreme(estimate, 0x1p-126, 0x1p128) | is_near_tie(estimate)};
}

// clang-format off
#include <samebits/detail/ops/bivariate/power.inl>
#include <samebits/detail/ops/bivariate/polar.inl>
// clang-format on

}  // namespace math
