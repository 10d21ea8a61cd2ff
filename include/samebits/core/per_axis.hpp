#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>

namespace samebits {

/// The most axes that a tensor has.
inline constexpr std::size_t max_rank = 8;

namespace SAMEBITS_DETAIL {

/// A `T` from any integer type, so that one list in braces may mix them.
template <integer T>
struct axis_entry {
  template <integer Given>
  SAMEBITS_HOST_DEVICE axis_entry(Given given) : value(static_cast<T>(to_uint64(given))) {
    if (is_negative(given) != is_negative(value)) {
      fail_anywhere("tensor_view",
                    is_negative(given) ? "a size or stride is negative" : "an axis is too large",
                    ": ", given);
    }
  }

  T value;
};

}  // namespace SAMEBITS_DETAIL

/// Up to `max_rank` integers, outermost axis first: sizes or strides as `std::size_t`, or the
/// numbers of axes as `std::ptrdiff_t`. It is made from a list in braces or from a range.
template <integer T = std::size_t>
  requires(sizeof(T) == 8)
class per_axis {
 public:
  SAMEBITS_API per_axis() = default;

  SAMEBITS_API SAMEBITS_HOST_DEVICE per_axis(std::initializer_list<detail::axis_entry<T>> values) {
    for (const auto& entry : values) push_back(entry.value);
  }

  template <indexed_range Range>
    requires integer<element_t<const Range>>
  SAMEBITS_API per_axis(const Range& values) {
    const auto all = detail::view_of(values);
    for (std::size_t i = 0; i < all.size(); ++i) push_back(detail::axis_entry<T>{all[i]}.value);
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE void push_back(T value) {
    if (size_ == max_rank) detail::fail_anywhere("tensor_view", "there are more than 8 axes");
    values_[size_++] = value;
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t size() const noexcept {
    return size_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE const T* begin() const noexcept {
    return values_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE const T* end() const noexcept {
    return values_ + size_;
  }

  /// The index is not checked.
  SAMEBITS_API SAMEBITS_HOST_DEVICE T& operator[](std::size_t i) noexcept { return values_[i]; }
  SAMEBITS_API SAMEBITS_HOST_DEVICE T operator[](std::size_t i) const noexcept {
    return values_[i];
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE bool operator==(const per_axis& other) const noexcept {
    bool same = size_ == other.size_;
    for (std::size_t i = 0; same && i < size_; ++i) same = values_[i] == other.values_[i];
    return same;
  }

 private:
  T values_[max_rank]{};
  std::size_t size_ = 0;
};

namespace SAMEBITS_DETAIL {

/// A part of an error's message, which reads "(2, 3)".
template <class T>
struct listed {
  per_axis<T> values;
};

template <class T>
SAMEBITS_HOST_DEVICE listed<T> shown(const per_axis<T>& values) noexcept {
  return {values};
}

template <class T>
[[gnu::cold, gnu::noinline]] void append(std::string& message, const listed<T>& list) {
  append(message, "(");
  for (std::size_t i = 0; i < list.values.size(); ++i) {
    if (i != 0) append(message, ", ");
    append(message, list.values[i]);
  }
  append(message, ")");
}

/// The place of `axis` among `rank` axes. A negative one counts from the end.
template <integer Axis>
SAMEBITS_HOST_DEVICE std::size_t checked_axis(const char* call, Axis axis, std::size_t rank) {
  const std::size_t place = to_uint64(axis) + (is_negative(axis) ? rank : 0);
  if (place >= rank) fail_anywhere(call, "there is no such axis", ": ", axis, " in rank ", rank);
  return place;
}

/// Whether NumPy's rules repeat an array of shape `part` to fill `whole`.
template <class T>
SAMEBITS_HOST_DEVICE bool broadcasts(const per_axis<T>& part, const per_axis<T>& whole) noexcept {
  bool fills = part.size() <= whole.size();
  for (std::size_t i = 0; fills && i < part.size(); ++i) {
    fills = part[i] == 1 || part[i] == whole[whole.size() - part.size() + i];
  }
  return fills;
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
