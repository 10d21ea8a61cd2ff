// The jobs of the losses on tensors, and of their gradients.
//
// Each row of classes, or each element of a binary loss, has a loss of its own. A total that is not
// finite is taken again with every logarithm times a `loss_zoom`.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
inline constexpr T loss_zoom = power_of_two<T>(-3 * float_format<T>::max_exponent / 4);

/// A tensor as rows in row-major order of their indices, each with its classes or one element.
template <class Void>
struct loss_array {
  stored_array<Void> elements;
  walk<1> rows;
  std::size_t class_stride;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_given() const noexcept { return elements.is_given(); }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t start(std::size_t row) const noexcept {
    return rows.at(row).of[0];
  }

  /// 1 if the array was not given.
  template <real T>
  [[nodiscard]] SAMEBITS_HOST_DEVICE T factor(std::size_t at) const noexcept {
    return is_given() ? elements.template real_at<T>(at) : T{1};
  }
};

using loss_input = loss_array<const void>;

struct loss_layout {
  std::size_t rows;
  bool takes_logits;
  bool is_total;
  bool is_mean;
  loss_input x;  ///< which the gradient of a likelihood lacks
  loss_input targets;
  loss_input weight;
  loss_input out_gradient;  ///< if it is given, `out` is the gradient of `x`
  loss_array<void> out;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_gradient() const noexcept {
    return out_gradient.is_given();
  }
};

/// `weight` is one row.
struct class_loss_layout : loss_layout {
  std::size_t classes;
  std::int64_t ignored;
  bool has_labels;
  bool is_dense;  ///< whether every class has a part in a row's loss
};

template <real T>
struct class_loss_job : class_loss_layout {
  T kept;    ///< of a target, under label smoothing
  T spread;  ///< what that gives to each class

  [[nodiscard]] bool has_plain_rows() const noexcept {
    return x.elements.kind == element_kind_of<T> && x.class_stride == 1;
  }

  /// A row's part in the divisor of a mean.
  [[nodiscard]] SAMEBITS_HOST_DEVICE T weight_of(std::int64_t label) const noexcept {
    if (label == ignored) return from_bits<T>(0);
    return weight.template factor<T>(static_cast<std::size_t>(label) * weight.class_stride);
  }
};

template <real T>
struct binary_loss_job : loss_layout {
  loss_input positive_weight;
};

/// `sums` are plain and zoomed.
template <real T>
SAMEBITS_HOST_DEVICE T loss_of_sums(const T* sums, T divisor, T zoom) noexcept {
  using pinned::divide;
  return canonical(is_finite(sums[0]) ? divide(sums[0], divisor)
                                      : divide(divide(sums[1], divisor), zoom));
}

/// A log-probability times `zoom`. One overflows as its logit less the row's greatest; the rest of
/// it is then too small to show.
template <real T>
SAMEBITS_HOST_DEVICE T zoomed_log(T log, T logit, T peak, T zoom) noexcept {
  using pinned::multiply;
  if (is_finite(log) || is_nan(log)) return multiply(log, zoom);
  return pinned::subtract(multiply(logit, zoom), multiply(peak, zoom));
}

struct label_fault {
  std::size_t row;
  std::int64_t label;
  std::size_t classes;

  [[noreturn]] void raise(const char* call) const {
    fail(call, "labels[", row, "] is ", label, ", but there are ", classes, " classes");
  }
};

/// A rule of `device_check` for one array, whose `is_bad` takes an offset in that.
struct label_rule {
  loss_input array;
  std::size_t classes;
  std::int64_t ignored;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_bad(std::size_t at) const noexcept {
    const std::int64_t label = array.elements.integer_at(at);
    return to_uint64(label) >= classes && label != ignored;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t row) const noexcept {
    return is_bad(array.start(row));
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE label_fault fault_at(std::size_t row) const noexcept {
    return {row, array.elements.integer_at(array.start(row)), classes};
  }
};

template <real T>
struct probability_fault {
  const char* name;
  std::size_t number;
  T value;

  [[noreturn]] void raise(const char* call) const {
    fail(call, name, "[", number, "] is ", value, ", but must be from 0 to 1");
  }
};

/// Likewise.
template <real T>
struct probability_rule {
  loss_input array;
  const char* name;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_bad(std::size_t at) const noexcept {
    const bits_t<T> bits = to_bits(array.elements.template real_at<T>(at));
    return bits > float_format<T>::one && bits != float_format<T>::sign;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t number) const noexcept {
    return is_bad(array.start(number));
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE probability_fault<T> fault_at(
      std::size_t number) const noexcept {
    return {name, number, array.elements.template real_at<T>(array.start(number))};
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
