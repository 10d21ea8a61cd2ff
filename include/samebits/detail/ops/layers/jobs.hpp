// Describes the work of the networks' own kernels, as plain data. A job covers `rows` x `columns`
// elements that do not depend on each other. `cost` is an element's, in copies.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// A matrix, or one row, column or element that is repeated. Without `data` it is `constant`.
template <real T>
struct operand {
  const T* data = nullptr;
  std::size_t row_stride = 0;
  bool varies_along_rows = false;
  T constant = 0;
};

template <real T>
operand<T> rows_at(const T* data, std::size_t row_stride = 0) noexcept {
  return {data, row_stride, true, 0};
}

template <real T>
operand<T> one_per_row(const T* data) noexcept {
  return {data, 1, false, 0};
}

template <real T>
operand<T> one_for_all(const T* data) noexcept {
  return {data, 0, false, 0};
}

template <real T>
operand<T> constant(T value) noexcept {
  return {nullptr, 0, false, value};
}

/// The formulas of a and b. In those for a slope, a is the gradient and b the forward result.
enum class formula : std::uint8_t {
  first,
  sum,
  difference,
  product,
  quotient,
  negative,
  relu,
  relu_slope,
  tanh_slope,
  sigmoid_slope,
  sqrt_slope,
};

enum class write : std::uint8_t { replace, add };

template <real T>
struct map_job {
  static constexpr std::size_t cost = 1;
  std::size_t rows;
  std::size_t columns;
  formula what;
  write how;
  T* out;
  std::size_t out_stride;
  operand<T> a;
  operand<T> b;
};

/// Copies between any strides. The columns of `to` are neighbours.
template <real T>
struct copy_job {
  std::size_t rows;
  std::size_t columns;
  matrix_view<const T> from;
  matrix_view<T> to;
};

/// An elementary function, of one row.
template <real T, class Function>
struct function_job {
  static constexpr std::size_t cost = 4;
  std::size_t rows;
  std::size_t columns;
  const T* x;
  T* out;
};

/// The greatest of each row, which is not empty.
template <real T>
struct row_maximum_job {
  std::size_t rows;
  std::size_t columns;
  const T* x;
  T* out;
};

/// With `replace`, out[i] = x[index[i]]. With `add`, out[index[i]] += x[i], for distinct indices.
template <real T>
struct indexed_rows_job {
  static constexpr std::size_t cost = 1;
  std::size_t rows;
  std::size_t columns;
  write how;
  const std::size_t* index;
  const T* x;
  T* out;
};

/// Replaces each mean that is not finite by one from the sum of its zoomed terms.
template <real T>
struct mended_mean_job {
  static constexpr std::size_t cost = 1;
  static constexpr bool has_one_lane = true;
  std::size_t rows;
  std::size_t columns;
  T* means;
  const T* sums;
  T divisor;
  T zoom;
  bool terms_in_range;  ///< before the zoom
};

/// The log-probability of each row's label times `zoom`, also where it has overflowed. One column.
template <real T>
struct zoomed_logs_job {
  static constexpr std::size_t cost = 1;
  static constexpr bool has_one_lane = true;
  std::size_t rows;
  std::size_t columns;
  const T* logits;
  std::size_t classes;
  const std::size_t* places;  ///< of the labels, among all logits
  const T* logs;
  T zoom;
  T* out;
};

/// What follows from a sum of zoomed squares.
template <real T>
struct norm_state {
  T zoom;
  T root;
  T norm;
  T factor;       ///< that clips the norm to the limit
  T better_zoom;  ///< for a second pass; 1 if the sum is within range

  /// Whether the factor has not underflowed.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool factor_serves() const noexcept {
    return magnitude_bits(factor) >= float_format<T>::hidden_bit;
  }
};

/// Of one element. A null zoom is 1.
template <real T>
struct norm_job {
  static constexpr std::size_t cost = 1;
  static constexpr bool has_one_lane = true;
  std::size_t rows;
  std::size_t columns;
  const T* squares;
  const T* zoom;
  T limit;
  norm_state<T>* out;
};

template <real T>
struct clip_job {
  static constexpr std::size_t cost = 4;
  static constexpr bool has_one_lane = true;
  std::size_t rows;
  std::size_t columns;
  T* gradient;
  const norm_state<T>* found;
  T limit;
};

enum class cell_kind : std::uint8_t { lstm, gru };

template <cell_kind Kind>
inline constexpr std::size_t gate_count = Kind == cell_kind::lstm ? 4 : 3;

/// One step of a recurrent cell: a row is a sample, and a column a hidden unit. A row of `gates`
/// and of `recurrent` has a block of `columns` for each gate.
template <real T, cell_kind Kind>
struct cell_job {
  static constexpr std::size_t cost = 16;
  std::size_t rows;
  std::size_t columns;
  T* gates;      ///< x times its weights, and afterwards the activations
  T* recurrent;  ///< h times its weights. A GRU adds the bias to its last block
  const T* input_bias;
  const T* recurrent_bias;
  const T* previous;  ///< an LSTM's c, or a GRU's h
  T* cell;            ///< an LSTM's new c
  T* hidden;
};

/// The same step in reverse.
template <real T, cell_kind Kind>
struct cell_gradient_job {
  static constexpr std::size_t cost = 16;
  std::size_t rows;
  std::size_t columns;
  T* gates;      ///< the activations, and afterwards the gradient of x's product
  T* recurrent;  ///< for a GRU, afterwards the gradient of h's product
  const T* previous;
  const T* cell;
  const T* from_output;   ///< the gradient of h as an output, or null
  const T* from_product;  ///< that through the next step's product
  T* carried;             ///< that of `previous` within the cell, from the next step and to this
};

template <real T>
struct sgd_job {
  static constexpr std::size_t cost = 2;
  std::size_t rows;
  std::size_t columns;
  T* weights;
  const T* gradient;
  T* velocity;
  T decay;
  T rate;
  T momentum;
};

template <real T>
struct adam_job {
  static constexpr std::size_t cost = 4;
  std::size_t rows;
  std::size_t columns;
  T* weights;
  const T* gradient;
  T* first;
  T* second;
  T decay;
  T rate;  ///< with the first moment's correction
  T beta1;
  T rest1;
  T beta2;
  T rest2;
  T correction;  ///< of the second moment's root
  T epsilon;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
