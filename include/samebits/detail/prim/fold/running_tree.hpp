// The tree of values that arrive one by one, on the host or in one thread of the device.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Takes fewer than 2^40 values.
template <pinned_operator Op, number T>
class running_tree {
 public:
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void add(T value) noexcept {
    for (std::size_t pairs = count_++; pairs % 2 == 1; pairs /= 2) {
      value = Op::apply(subtrees_[--depth_], value);
    }
    subtrees_[depth_++] = value;
  }

  /// The identity if there were none.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T result() const noexcept {
    T value = identity<Op, T>();
    for (unsigned i = depth_; i-- > 0;) value = Op::apply(subtrees_[i], value);
    return value;
  }

 private:
  T subtrees_[40];
  std::size_t count_ = 0;
  unsigned depth_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
