// The statistics of a row, as data that each back end runs in its own way.
//
// A row has two numbers, `shift` and `scale`, which start as 0 and 1. Each pass reduces one term of
// every element, and updates those numbers from the total. The result is then one more term of
// every element, or else `shift`. row_formula.inl has the arithmetic, which must never change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/float_bits.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/pinned.hpp>
#include <samebits/math/functions.hpp>
#include <samebits/simd/simd.hpp>

namespace samebits::detail {

enum class row_term : std::uint8_t {
  none,
  element,
  square,
  squared_deviation,
  rescaled_square,  ///< its pass changes nothing in a row whose scale is 1, and may be skipped
  exponential,
  share,  ///< of the exponentials, which have then taken the elements' place
  log_share,
  standardized
};

enum class row_update : std::uint8_t {
  mean,
  variance,
  inverse_deviation,
  norm,
  rescaled_norm,
  peak,
  total,
  log_total,
  log_total_and_peak
};

template <row_term Term, row_update Update>
struct row_pass {
  static constexpr row_term term = Term;
  static constexpr row_update update = Update;
  static constexpr bool takes_log =
      Update == row_update::log_total || Update == row_update::log_total_and_peak;
  using op = std::conditional_t<Update == row_update::peak, maximum, plus>;
};

template <row_term Output, class... Passes>
struct row_formula {};

using mean_pass = row_pass<row_term::element, row_update::mean>;
using peak_pass = row_pass<row_term::element, row_update::peak>;

using mean_formula = row_formula<row_term::none, mean_pass>;
using variance_formula = row_formula<row_term::none, mean_pass,
                                     row_pass<row_term::squared_deviation, row_update::variance>>;
using norm_formula = row_formula<row_term::none, row_pass<row_term::square, row_update::norm>,
                                 row_pass<row_term::rescaled_square, row_update::rescaled_norm>>;
using logsumexp_formula =
    row_formula<row_term::none, peak_pass,
                row_pass<row_term::exponential, row_update::log_total_and_peak>>;
using softmax_formula =
    row_formula<row_term::share, peak_pass, row_pass<row_term::exponential, row_update::total>>;
using log_softmax_formula = row_formula<row_term::log_share, peak_pass,
                                        row_pass<row_term::exponential, row_update::log_total>>;
using layer_norm_formula =
    row_formula<row_term::standardized, mean_pass,
                row_pass<row_term::squared_deviation, row_update::inverse_deviation>>;
using rms_norm_formula =
    row_formula<row_term::standardized, row_pass<row_term::square, row_update::inverse_deviation>>;

template <real T>
struct row_constants {
  T count;
  T freedom;  ///< the count less the correction, or 0
  T epsilon;
};

template <real T>
SAMEBITS_ABI_TAG row_constants<T> constants_for(std::size_t count, std::size_t correction,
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
  const T* bias = nullptr;    ///< only with a weight
};

}  // namespace samebits::detail

#define SAMEBITS_KERNEL_FILE <samebits/algorithm/row_formula.inl>
#include <samebits/simd/each_isa.inl>

namespace samebits::detail {

using scalar::row_state;

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE row_state<T> initial_state() noexcept {
  return {from_bits<T>(0), T{1}};
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool needs_rescaling(T scale) noexcept {
  return to_bits(scale) != float_format<T>::one;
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

/// One row's numbers after a pass.
template <class Pass, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE row_state<T> after_pass(
    row_state<T> row, T total, const row_constants<T>& constants) noexcept {
  if constexpr (Pass::takes_log) total = samebits::log(total);
  return scalar::updated_lanes<Pass::update, T>(row, total, constants);
}

}  // namespace samebits::detail
