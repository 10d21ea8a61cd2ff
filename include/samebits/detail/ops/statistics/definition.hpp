// The statistics of a row, as data that each executor runs in its own way.
//
// A row has a few numbers, its `row_state`. Each pass reduces one term of every element, and
// updates those numbers from the total. The result is then one more term of every element, or else
// `shift`. definition.inl has the arithmetic.
//
// The last plain pass judges the row. If a sum has left the range, or the mean's rounding error
// would show, it gives the row a `zoom`: a power of two for its elements. The zoomed passes then
// start afresh. They leave the other rows alone, and are skipped where there are only those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/ops/activations/decay.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL {

enum class row_term : std::uint8_t {
  none,
  element,
  square,
  squared_deviation,
  zoomed,
  zoomed_square,
  exponential,
  likelihood,
  weighted_depth,
  share,  ///< of the exponentials, which have then taken the elements' place
  log_share,
  entropy_slope,
  standardized,
  zoomed_standardized
};

template <row_term Term>
inline constexpr bool is_zoomed = Term == row_term::zoomed || Term == row_term::zoomed_square ||
                                  Term == row_term::zoomed_standardized;

template <row_term Term>
inline constexpr bool is_of_entropy =
    Term == row_term::likelihood || Term == row_term::weighted_depth ||
    Term == row_term::entropy_slope;

/// Whether the term needs more of its row than `shift` and `scale`.
template <row_term Term>
inline constexpr bool reads_whole_state = is_zoomed<Term> || is_of_entropy<Term>;

/// Whether the columns' weights and biases follow.
template <row_term Term>
inline constexpr bool is_weighted = Term >= row_term::standardized;

enum class row_update : std::uint8_t {
  // The results. After a plain pass, these also judge the row.
  mean,
  variance,
  inverse_deviation,
  norm,
  // The others.
  centre,
  better_centre,
  peak,
  total,
  log_total,
  log_total_and_peak,
  // Those of entropy.
  unmasked_peak,
  total_and_lead,
  entropy,
  mean_depth
};

template <row_update Update>
inline constexpr bool judges = Update <= row_update::norm;

template <row_term Term, row_update Update>
struct row_pass {
  static constexpr row_term term = Term;
  static constexpr row_update update = Update;
  static constexpr bool takes_log =
      Update == row_update::log_total || Update == row_update::log_total_and_peak;
  /// Whether the update is scalar, and may change every number.
  static constexpr bool goes_by_rows = is_zoomed<Term> || Update >= row_update::unmasked_peak;
  using op = std::conditional_t<Update == row_update::peak || Update == row_update::unmasked_peak,
                                maximum, plus>;
};

template <row_term Output, class... Passes>
struct row_formula {};

using centre_pass = row_pass<row_term::element, row_update::centre>;
using peak_pass = row_pass<row_term::element, row_update::peak>;

template <row_term Output, row_update Result>
using deviations_formula =
    row_formula<Output, centre_pass, row_pass<row_term::squared_deviation, Result>,
                row_pass<row_term::zoomed, row_update::centre>,
                row_pass<row_term::zoomed, row_update::better_centre>,
                row_pass<row_term::zoomed_square, Result>>;

template <row_term Output, row_update Result>
using squares_formula = row_formula<Output, row_pass<row_term::square, Result>,
                                    row_pass<row_term::zoomed_square, Result>>;

using mean_formula = row_formula<row_term::none, row_pass<row_term::element, row_update::mean>,
                                 row_pass<row_term::zoomed, row_update::mean>>;
using variance_formula = deviations_formula<row_term::none, row_update::variance>;
using norm_formula = squares_formula<row_term::none, row_update::norm>;
using logsumexp_formula =
    row_formula<row_term::none, peak_pass,
                row_pass<row_term::exponential, row_update::log_total_and_peak>>;
using softmax_formula =
    row_formula<row_term::share, peak_pass, row_pass<row_term::exponential, row_update::total>>;
using log_softmax_formula = row_formula<row_term::log_share, peak_pass,
                                        row_pass<row_term::exponential, row_update::log_total>>;
using layer_norm_formula =
    deviations_formula<row_term::standardized, row_update::inverse_deviation>;
using rms_norm_formula = squares_formula<row_term::standardized, row_update::inverse_deviation>;

template <row_term Output, row_update Total, row_update Result>
using depths_formula =
    row_formula<Output, row_pass<row_term::element, row_update::unmasked_peak>,
                row_pass<row_term::likelihood, Total>, row_pass<row_term::weighted_depth, Result>>;
using entropy_formula =
    depths_formula<row_term::none, row_update::total_and_lead, row_update::entropy>;
using entropy_gradient_formula =
    depths_formula<row_term::entropy_slope, row_update::total, row_update::mean_depth>;

template <real T>
struct row_constants {
  T count;
  T freedom;  ///< the count less the correction, or 0
  T epsilon;
};

template <real T>
row_constants<T> constants_for(std::size_t count, std::size_t correction,
                               double epsilon = 0) noexcept {
  return in_default_mode([&]() -> row_constants<T> {
    return {pinned::round_to<T>(count), pinned::round_to<T>(count - smaller(count, correction)),
            pinned::round_to<T>(epsilon)};
  });
}

/// `out` has the shape of `x`, or one contiguous column if each row has one result.
template <real T>
struct row_job {
  matrix_view<const T> x;
  matrix_view<T> out;
  row_constants<T> constants;
  const T* weight = nullptr;  ///< one for each column, for standardized terms
  const T* bias = nullptr;
  const T* factors = nullptr;  ///< one for each row, which an entropy's slope finds as its `zoom`
  T* means = nullptr;          ///< one for each row, which a norm writes
  T* inverse_deviations = nullptr;

  /// Moves on the arrays that have a number for each row.
  void skip_numbers(std::size_t rows) noexcept {
    if (factors != nullptr) factors += rows;
    if (means != nullptr) means += rows;
    if (inverse_deviations != nullptr) inverse_deviations += rows;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/statistics/definition.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

using scalar::row_state;

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE row_state<T> initial_state() noexcept {
  const T zero = from_bits<T>(0);
  return {zero, T{1}, zero, zero};
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool has_zoom(const row_state<T>& row) noexcept {
  return to_bits(row.zoom) != 0;
}

/// Of a row whose numbers standardize it.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T mean_of(const row_state<T>& row) noexcept {
  return has_zoom(row) ? pinned::divide(row.shift, row.zoom) : row.shift;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T inverse_of(const row_state<T>& row) noexcept {
  return has_zoom(row) ? pinned::multiply(row.scale, row.zoom) : row.scale;
}

/// Either array may be null.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void save_statistics(const row_state<T>& row, std::size_t i,
                                                          T* means, T* inverses) noexcept {
  if (means != nullptr) means[i] = canonical(mean_of(row));
  if (inverses != nullptr) inverses[i] = canonical(inverse_of(row));
}

/// The term of one element.
template <row_term Term, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T term_in_row(row_state<T> row, T x) noexcept {
  const T term = scalar::term_lanes<Term, T>(row, x);
  if constexpr (Term == row_term::exponential) {
    return samebits::exp(term);
  } else {
    return term;
  }
}

/// A mean from the sum of its zoomed terms. Only rounding can take it past the range, which is
/// undone.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T mean_of_zoomed(T total, T count, T zoom) noexcept {
  const T mean = pinned::divide(pinned::divide(total, count), zoom);
  const bool by_rounding = is_finite(total) && !is_finite(mean);
  return from_bits<T>(by_rounding ? to_bits(mean) - 1 : to_bits(mean));
}

/// The sum of squares about shift + rest, from that about `shift`. A constant row loses its `rest`,
/// which can only be a rounding error.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T centred_squares(row_state<T>& row, T total,
                                                       T count) noexcept {
  const T squares = pinned::subtract(total, pinned::multiply(count, scalar::squared<T>(row.rest)));
  if (is_nan(squares) || rank(squares) > 0) return squares;
  return row.rest = from_bits<T>(0);
}

/// The numbers that standardize a zoomed row. They get a milder zoom, under which neither a small
/// element nor the scale underflows.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE row_state<T> standardizing(row_state<T> row, T variance,
                                                                T epsilon) noexcept {
  using pinned::add, pinned::divide, pinned::multiply, pinned::square_root;
  if (to_bits(variance) >=
      to_bits(scalar::least_variance<row_update::inverse_deviation, T>(row.scale))) {
    row.shift = row.scale;
    row.rest = from_bits<T>(0);
  }
  const T zoom =
      from_bits<T>(smaller(larger(to_bits(row.zoom), to_bits(T{0.25})),
                           to_bits(power_of_two<T>(float_format<T>::max_exponent / 2 - 2))));
  const T change = divide(zoom, row.zoom);
  const T zoomed_epsilon = multiply(multiply(epsilon, row.zoom), row.zoom);
  const bool epsilon_alone =
      to_bits(variance) == 0 || (!is_finite(zoomed_epsilon) && is_finite(variance));
  const T inverse =
      divide(T{1}, square_root(epsilon_alone ? epsilon : add(variance, zoomed_epsilon)));
  return {multiply(row.shift, change), divide(inverse, epsilon_alone ? zoom : change), zoom,
          multiply(row.rest, change)};
}

/// One row's numbers after a zoomed pass. Until the last, `scale` keeps the first centre.
template <row_update Update, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE row_state<T> after_zoomed_pass(
    row_state<T> row, T total, const row_constants<T>& constants) noexcept {
  using pinned::add, pinned::divide, pinned::multiply, pinned::subtract;
  const T count = constants.count;
  if (!has_zoom(row)) {
    if constexpr (Update == row_update::inverse_deviation) row.zoom = T{1};
  } else if constexpr (Update == row_update::mean) {
    row.shift = mean_of_zoomed(total, count, row.zoom);
  } else if constexpr (Update == row_update::norm) {
    row.shift = divide(pinned::square_root(total), row.zoom);
  } else if constexpr (Update == row_update::centre) {
    row.shift = row.scale = divide(total, count);
  } else if constexpr (Update == row_update::better_centre) {
    row.shift = add(row.scale, divide(total, count));
    row.rest = divide(subtract(total, multiply(count, subtract(row.shift, row.scale))), count);
  } else if constexpr (Update == row_update::variance) {
    const T variance = divide(centred_squares(row, total, count), constants.freedom);
    row.shift = divide(divide(variance, row.zoom), row.zoom);
  } else {
    const T variance = divide(centred_squares(row, total, count), count);
    row = standardizing(row, variance, constants.epsilon);
  }
  return row;
}

/// With s the sum of the likelihoods, and w that of the weighted depths, the entropy is
/// w / s + ln s. Below 2, s has lost the digits of s - 1, and one logit leads. The others then
/// count as 1 deeper, which adds s - 1 to w with all its digits, and the error of s cancels.
template <row_update Update, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE row_state<T> after_entropy_pass(row_state<T> row,
                                                                     T total) noexcept {
  using pinned::add, pinned::divide, pinned::subtract;
  using format = float_format<T>;
  const T zero = from_bits<T>(0);
  if constexpr (Update == row_update::unmasked_peak) {
    row.shift = to_bits(total) == (format::sign | format::infinity) ? zero : total;
  } else if constexpr (Update == row_update::total_and_lead) {
    row.scale = total;
    row.rest = rank(total) < rank(T{2}) ? T{1} : zero;
  } else {
    if (rank(row.scale) == 0) row.scale = T{1};                    // every logit is masked
    if (!is_finite(row.shift)) total = from_bits<T>(format::nan);  // which the terms do not carry
    const T s = row.scale;
    if constexpr (Update == row_update::mean_depth) {
      row.rest = divide(total, s);
    } else {
      const T added = rank(row.rest) == 0 ? zero : divide(subtract(s, T{1}), s);
      row.shift = add(divide(total, s), subtract(samebits::log(s), added));
    }
  }
  return row;
}

/// One row's numbers after a pass.
template <class Pass, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE row_state<T> after_pass(
    row_state<T> row, T total, const row_constants<T>& constants) noexcept {
  if constexpr (is_zoomed<Pass::term>) {
    return after_zoomed_pass<Pass::update>(row, total, constants);
  } else if constexpr (Pass::goes_by_rows) {
    return after_entropy_pass<Pass::update>(row, total);
  } else {
    if constexpr (Pass::takes_log) total = samebits::log(total);
    return scalar::updated_lanes<Pass::update, T>(row, total, constants);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
