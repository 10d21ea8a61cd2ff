// The one way through the elements of tensors that have one shape and any strides.
//
// A walk numbers the elements from 0 to `size()`, so work is cut into tasks as a range's is. A host
// task takes its part line by line, and a device thread asks for single elements:
//
//   const walk both{walk_order::indices, out.shape(), out.strides(), x.strides()};
//   for (auto line = both.lines(first, count); line.length() != 0; line.next()) {
//     copy(x.data() + line.start(1), both.step(1), line.length(), ...);
//   }
//
// Broadcast the inputs to the shape first. To reduce some axes, walk those and the others apart.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>

namespace samebits::SAMEBITS_DETAIL {

enum class walk_order : std::uint8_t {
  indices,  ///< row-major, whatever the strides: for work whose order decides bits
  memory,   ///< as the first view lies in memory: for elements that do not depend on each other
};

/// Axes of size 1 are dropped, and neighbours that every view steps through evenly become one. So
/// lines are as long as they can be, and contiguous views are a single line.
template <std::size_t Views>
class walk {
 public:
  /// For each view, a distance in elements.
  struct offsets {
    std::size_t of[Views];
  };

  struct axis {
    std::size_t size;
    offsets strides;
  };

  template <class... Strides>
  SAMEBITS_HOST_DEVICE walk(walk_order order, const per_axis<>& shape,
                            const Strides&... strides) noexcept {
    std::size_t kept = 0;
    for (std::size_t i = shape.size(); i-- > 0;) {
      size_ *= shape[i];
      if (shape[i] == 1) continue;
      const axis next{shape[i], {{strides[i]...}}};
      std::size_t place = kept++;
      while (order == walk_order::memory && place > 0 &&
             axes_[place - 1].strides.of[0] > next.strides.of[0]) {
        axes_[place] = axes_[place - 1];
        --place;
      }
      axes_[place] = next;
    }
    if (size_ <= 1) {
      axes_[0].size = size_;
      for (std::size_t& stride : axes_[0].strides.of) stride = 1;
    } else {
      for (std::size_t i = 1; i < kept; ++i) add_outer(axes_[i]);
    }
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t size() const noexcept { return size_; }

  /// How many axes are left: at least one.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t rank() const noexcept { return rank_; }

  /// Axis 0 is the innermost, along which the lines run.
  SAMEBITS_HOST_DEVICE const axis& operator[](std::size_t i) const noexcept { return axes_[i]; }

  /// The distance between neighbours in a line of one view.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t step(std::size_t view) const noexcept {
    return axes_[0].strides.of[view];
  }

  /// Where the element with this number lies.
  [[nodiscard]] SAMEBITS_HOST_DEVICE offsets at(std::size_t number) const noexcept {
    offsets place{};
#if defined(__CUDA_ARCH__)
#pragma unroll  // so that a kernel reads the axes from its parameters, and makes no copy of them
#endif
    for (std::size_t i = 0; i < max_rank; ++i) {
      if (i == rank_) break;
      const std::size_t outer = i + 1 == rank_ ? 0 : number / axes_[i].size;
      move(place, axes_[i], number - outer * axes_[i].size);
      number = outer;
    }
    return place;
  }

  /// Goes through the lines of some elements. The first and the last may be parts of lines.
  class cursor {
   public:
    SAMEBITS_HOST_DEVICE cursor(const walk& whole, std::size_t first, std::size_t count) noexcept
        : walk_(whole), left_(count) {
      for (std::size_t i = 0; count != 0 && first != 0; first /= whole[i++].size) {
        index_[i] = first % whole[i].size;
        move(start_, whole[i], index_[i]);
      }
    }

    [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t start(std::size_t view) const noexcept {
      return start_.of[view];
    }

    /// 0 after the last line.
    [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t length() const noexcept {
      return smaller(left_, walk_[0].size - index_[0]);
    }

    SAMEBITS_HOST_DEVICE void next() noexcept {
      left_ -= length();
      if (left_ == 0) return;
      std::size_t i = 0;
      do {
        move(start_, walk_[i], 0 - index_[i]);
        index_[i++] = 0;
      } while (index_[i] + 1 == walk_[i].size);
      move(start_, walk_[i], 1);
      ++index_[i];
    }

    /// How many lines from this one on have its length, and are each a step of axis 1 apart.
    [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t stacked_lines() const noexcept {
      if (length() != walk_[0].size || walk_.rank() == 1) return 1;
      return smaller(left_ / walk_[0].size, walk_[1].size - index_[1]);
    }

    /// Passes from 1 to `stacked_lines()` lines.
    SAMEBITS_HOST_DEVICE void next(std::size_t lines) noexcept {
      left_ -= (lines - 1) * walk_[0].size;
      index_[1] += lines - 1;
      move(start_, walk_[1], lines - 1);
      next();
    }

   private:
    const walk& walk_;
    std::size_t left_;
    offsets start_{};
    std::size_t index_[max_rank]{};
  };

  [[nodiscard]] SAMEBITS_HOST_DEVICE cursor lines(std::size_t first,
                                                  std::size_t count) const noexcept {
    return {*this, first, count};
  }

 private:
  /// `steps` counts modulo 2^64, so it can go back.
  SAMEBITS_HOST_DEVICE static void move(offsets& place, const axis& along,
                                        std::size_t steps) noexcept {
    for (std::size_t view = 0; view < Views; ++view)
      place.of[view] += steps * along.strides.of[view];
  }

  SAMEBITS_HOST_DEVICE void add_outer(const axis& outer) noexcept {
    axis& inner = axes_[rank_ - 1];
    for (std::size_t view = 0; view < Views; ++view) {
      if (outer.strides.of[view] != inner.size * inner.strides.of[view]) {
        axes_[rank_++] = outer;
        return;
      }
    }
    inner.size *= outer.size;
  }

  axis axes_[max_rank]{};
  std::size_t rank_ = 1;
  std::size_t size_ = 1;
};

template <class Shape, class... Strides>
walk(walk_order, const Shape&, const Strides&...) -> walk<sizeof...(Strides)>;

}  // namespace samebits::SAMEBITS_DETAIL
