// One cell of a pooling job, from the caller's arrays: for a thread of the device, and on the host
// for boxes that are too large for a tile.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/fold/running_tree.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
class pooled_cell {
 public:
  /// Cells are numbered as `to` lies in memory, with the channels first or last.
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE pooled_cell(const pooling_job<T>& job,
                                                   std::size_t number) noexcept
      : job_(job) {
    const auto take = [&](std::size_t size) {
      const std::size_t whole = number;
      if (size != 1) number /= size;
      return whole - number * size;
    };
    const bool has_channels_last = job.to.channel_stride == 1;
    if (has_channels_last) channel_ = take(job.channels);
    c_ = job.side_of(2, k_ = take(job.cells(2)));
    b_ = job.side_of(1, j_ = take(job.cells(1)));
    a_ = job.side_of(0, i_ = take(job.cells(0)));
    if (!has_channels_last) channel_ = take(job.channels);
    batch_ = number;
  }

  /// The size of the box.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::uint32_t size() const noexcept {
    return a_.count * b_.count * c_.count;
  }

  /// Element `tap` of the box, in row-major order.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T term(std::uint32_t tap) const noexcept {
    const source at = source_of(tap);
    return term_at(at.i, at.j, at.k);
  }

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void write_maximum(std::uint32_t tap) const noexcept {
    const source at = source_of(tap);
    write(term_at(at.i, at.j, at.k), static_cast<std::int64_t>(job_.position(at.i, at.j, at.k)));
  }

  /// `sum` is of the terms, or if it `is_zoomed` of each times `window_zoom`.
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void write_average(T sum, bool is_zoomed) const noexcept {
    constexpr T zoom = window_zoom<T>;
    const T average = divided(sum, a_, b_, c_);
    write(is_zoomed ? pinned::divide(average, zoom) : average, 0);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T
  zoomed_term(std::uint32_t tap) const noexcept {
    constexpr T zoom = window_zoom<T>;
    return pinned::multiply(term(tap), zoom);
  }

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void compute() const noexcept {
    using format = float_format<T>;
    const pooling task = job_.task;
    const auto own = static_cast<std::int64_t>(job_.position(i_, j_, k_));
    T value = from_bits<T>(task == pooling::maximum ? format::sign | format::infinity : 0);
    std::int64_t best = -1;
    running_tree<plus, T> tree;
    for (std::size_t p = 0, i = a_.first; p < a_.count; ++p, i += job_.step(0)) {
      for (std::size_t q = 0, j = b_.first; q < b_.count; ++q, j += job_.step(1)) {
        for (std::size_t r = 0, k = c_.first; r < c_.count; ++r, k += job_.step(2)) {
          if (task == pooling::maximum_gradient &&
              job_.positions.elements.integer_at(offset_in(job_.positions, i, j, k)) != own) {
            continue;
          }
          const T x = term_at(i, j, k);
          if (task == pooling::maximum_gradient) {
            value = pinned::add(value, x);
          } else if (task != pooling::maximum) {
            tree.add(x);
          } else if (best < 0 || (!is_nan(value) && (is_nan(x) || rank(x) > rank(value)))) {
            value = x;
            best = static_cast<std::int64_t>(job_.position(i, j, k));
          }
        }
      }
    }
    if (task == pooling::maximum || task == pooling::maximum_gradient || size() == 0) {
      write(value, best);
    } else if (task == pooling::average_gradient) {
      write(tree.result(), 0);
    } else {
      T sum = tree.result();
      const bool is_zoomed = !is_finite(sum);
      if (is_zoomed) {
        running_tree<plus, T> zoomed;
        for (std::uint32_t tap = 0; tap < size(); ++tap) zoomed.add(zoomed_term(tap));
        sum = zoomed.result();
      }
      write_average(sum, is_zoomed);
    }
  }

 private:
  struct source {
    std::size_t i, j, k;
  };

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE source
  source_of(std::uint32_t tap) const noexcept {
    const std::uint32_t line = tap / c_.count;
    const std::uint32_t sheet = a_.count == 1 ? 0 : line / b_.count;
    return {a_.first + sheet * job_.step(0), b_.first + (line - sheet * b_.count) * job_.step(1),
            c_.first + (tap - line * c_.count) * job_.step(2)};
  }

  template <class Void>
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::size_t offset_in(
      const pooled_array<Void>& x, std::size_t i, std::size_t j, std::size_t k) const noexcept {
    return x.plane(batch_, channel_) + x.place(i, j, k);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T divided(T x, box_side a, box_side b,
                                                               box_side c) const noexcept {
    return pinned::divide(x, pinned::round_to<T>(job_.divisor_of(a, b, c)));
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T term_at(std::size_t i, std::size_t j,
                                                               std::size_t k) const noexcept {
    const T x = job_.from.elements.template real_at<T>(offset_in(job_.from, i, j, k));
    if (job_.task != pooling::average_gradient) return x;
    return divided(x, job_.axes[0].window_of(i), job_.axes[1].window_of(j),
                   job_.axes[2].window_of(k));
  }

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void write(T value, std::int64_t position) const noexcept {
    job_.to.elements.set(offset_in(job_.to, i_, j_, k_), value);
    const stored_output& positions = job_.positions.elements;
    if (job_.task != pooling::maximum || !positions.is_given()) return;
    const std::size_t at = offset_in(job_.positions, i_, j_, k_);
    if (positions.kind == element_kind::int32) {
      static_cast<std::int32_t*>(positions.data)[at] = static_cast<std::int32_t>(position);
    } else {
      static_cast<any_int64*>(positions.data)[at] = position;
    }
  }

  const pooling_job<T>& job_;
  std::size_t batch_ = 0, channel_ = 0, i_ = 0, j_ = 0, k_ = 0;
  box_side a_{}, b_{}, c_{};
};

}  // namespace samebits::SAMEBITS_DETAIL
