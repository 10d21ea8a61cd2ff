// Factorizations and triangular solves as plain data, and the arithmetic of one reflector.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many reflectors QR applies at once, which is part of its definition. Cholesky and the solves
/// work in blocks of this side too, but no bit of theirs depends on it.
inline constexpr std::size_t factor_side = 32;

/// The matrices on the last two axes of a tensor. Offsets count modulo 2^64, so they can go back.
template <class Void>
struct matrix_stack {
  stored_array<Void> elements;
  walk<1> batch;
  std::size_t row;
  std::size_t column;
  std::size_t origin = 0;

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t start(std::size_t matrix) const noexcept {
    return origin + batch.at(matrix).of[0];
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t place(std::size_t matrix, std::size_t i,
                                                       std::size_t j) const noexcept {
    return start(matrix) + i * row + j * column;
  }

  [[nodiscard]] matrix_stack transposed() const noexcept {
    return {elements, batch, column, row, origin};
  }

  /// From row i and column j on.
  [[nodiscard]] matrix_stack from(std::size_t i, std::size_t j) const noexcept {
    return {elements, batch, row, column, origin + i * row + j * column};
  }

  /// With its rows in the opposite order.
  [[nodiscard]] matrix_stack upside_down(std::size_t rows) const noexcept {
    return {elements, batch, 0 - row, column, origin + (rows - 1) * row};
  }

  /// With rows and columns both so, which makes an upper triangle a lower one.
  [[nodiscard]] matrix_stack backwards(std::size_t side) const noexcept {
    return upside_down(side).transposed().upside_down(side).transposed();
  }
};

using input_stack = matrix_stack<const void>;
using output_stack = matrix_stack<void>;

/// Row-major matrices that follow each other.
template <class Void, real T>
matrix_stack<Void> packed_stack(T* data, std::size_t batches, std::size_t rows,
                                std::size_t columns) {
  return {{data, element_kind_of<T>},
          {walk_order::indices, {batches}, per_axis<>{rows * columns}},
          columns,
          1};
}

/// a = uᵀ u, from the upper triangle of a.
template <real T>
struct cholesky_job {
  std::size_t batches;
  std::size_t n;
  input_stack a;
  output_stack u;
  output_stack status;  ///< of one element each; without it, a failure is an error

  /// Without a status, no factor of a batch is written until it is known that none fails. The host
  /// holds them until then, or finds them twice if they would take more memory than `u`.
  [[nodiscard]] bool holds_factors() const noexcept {
    return !status.elements.is_given() && batches > 1 && u.elements.kind == element_kind_of<T>;
  }

  SAMEBITS_HOST_DEVICE void report(std::size_t matrix, std::size_t pivot) const noexcept {
    const std::size_t at = status.start(matrix);
    if (status.elements.kind == element_kind::int32) {
      static_cast<std::int32_t*>(status.elements.data)[at] = static_cast<std::int32_t>(pivot);
    } else {
      using any_long [[gnu::may_alias]] = std::int64_t;  // or `long long`
      static_cast<any_long*>(status.elements.data)[at] = static_cast<std::int64_t>(pivot);
    }
  }
};

/// A pivot is positive exactly if its root is, so the factor's diagonal tells.
template <real T>
SAMEBITS_HOST_DEVICE bool is_bad_pivot(T root) noexcept {
  return is_nan(root) || rank(root) <= 0;
}

struct pivot_fault {
  std::size_t matrix;
  std::size_t pivot;  ///< counted from 1, or 0 for none

  void raise(const char* call) const {
    fail(call, "matrix ", matrix, " of a is not positive definite: the pivot in row ", pivot - 1,
         " is not positive");
  }
};

/// a x = b, where a is n x n.
template <real T>
struct solve_job {
  std::size_t batches;
  std::size_t n;
  std::size_t columns;
  input_stack a;
  input_stack b;
  output_stack x;
  bool upper;
  bool unit_diagonal;
};

/// a = q r, where a is m x n and r has `inner` rows. Either output may be missing.
template <real T>
struct qr_job {
  std::size_t batches;
  std::size_t m;
  std::size_t n;
  std::size_t inner;
  input_stack a;
  output_stack q;
  output_stack r;
  T gain = 1;  ///< other than 1 only with corrected signs
  bool corrects_signs = false;

  /// What a column of q starts from, given that element of r's diagonal.
  [[nodiscard]] SAMEBITS_HOST_DEVICE T unit_for(T diagonal) const noexcept {
    const bool flips = corrects_signs && has_sign_bit(diagonal);
    return from_bits<T>(to_bits(gain) ^ (flips ? float_format<T>::sign : 0));
  }
};

/// The factor that brings a column whose squares sum to `squares` into a safe range.
template <real T>
SAMEBITS_HOST_DEVICE T reflector_zoom(T squares) noexcept {
  constexpr int big = sizeof(T) == 4 ? 96 : 768;
  constexpr T least = power_of_two<T>(sizeof(T) == 4 ? -80 : -640);
  if (magnitude_bits(squares) == float_format<T>::infinity) return power_of_two<T>(-big);
  return magnitude_bits(squares) < to_bits(least) ? power_of_two<T>(big) : T{1};
}

/// I - v vᵀ / weight takes a column x to `diagonal` times the first unit vector.
template <real T>
struct reflector {
  T divisor;  ///< v is x times the zoom over this, but for its first element
  T weight;
  T diagonal;
};

/// `first` and `squares` are of the zoomed column.
template <real T>
SAMEBITS_HOST_DEVICE reflector<T> reflector_for(T first, T squares, T zoom) noexcept {
  constexpr bits_t<T> sign = float_format<T>::sign;
  const T norm = from_bits<T>(to_bits(pinned::square_root(squares)) | (to_bits(first) & sign));
  const T divisor = pinned::add(first, norm);
  return {divisor, pinned::divide(norm, divisor),
          pinned::divide(from_bits<T>(to_bits(norm) ^ sign), zoom)};
}

}  // namespace samebits::SAMEBITS_DETAIL
