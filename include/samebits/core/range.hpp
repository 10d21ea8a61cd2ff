// What the algorithms accept as a range, and the one view that they turn it into.
//
// An iterator of your own needs only *it, it[n], it + n, a `value_type` and a `difference_type`.
// Ranges that are not contiguous by their type pass through a small buffer on the stack.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/footprint.hpp>
#include <samebits/detail/prim/foreign.hpp>
#include <samebits/detail/prim/strided_iterator.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// Less than std::random_access_iterator, which Thrust's iterators do not all satisfy.
template <class Iterator>
concept indexable = requires(const Iterator& it, std::iter_difference_t<Iterator> n) {
  typename std::iter_value_t<Iterator>;
  it[n];
  it + n;
};

template <class Range>
using begin_t = decltype(detail::begin_of(std::declval<Range&>()));

}  // namespace SAMEBITS_DETAIL

/// A sized random-access range: std::vector, std::span, std::array, a C array, a standard view,
/// thrust::device_vector, an Eigen vector, an mdspan of rank 1, or `range_view`.
template <class Range>
concept indexed_range = requires(Range& range) {
  { std::size(range) } -> std::integral;
  { detail::begin_of(range) } -> detail::indexable;
};

/// The type of a range's elements.
template <indexed_range Range>
using element_t = std::remove_cv_t<std::iter_value_t<detail::begin_t<Range>>>;

/// An `indexed_range` whose elements can be assigned.
template <class Range>
concept writable_range =
    indexed_range<Range> && requires(detail::begin_t<Range> it, element_t<Range> value) {
      *it = static_cast<element_t<Range>&&>(value);
    };

/// Makes a range of two iterators, or of an iterator and a count: Thrust's fancy iterators, or a
/// pointer to host or device memory. It does not own the elements.
template <detail::indexable Iterator>
class range_view {
 public:
  template <integer Count>
  SAMEBITS_API range_view(Iterator first, Count count)
      : first_(first), size_(detail::checked_size("range_view", "the size", count)) {}

  template <std::same_as<Iterator> Last>
  SAMEBITS_API range_view(Iterator first, Last last)
      : range_view(first, static_cast<std::int64_t>(last - first)) {}

  [[nodiscard]] SAMEBITS_API Iterator begin() const { return first_; }
  [[nodiscard]] SAMEBITS_API Iterator end() const { return first_ + step(size_); }
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return size_; }

  SAMEBITS_API std::iter_reference_t<Iterator> operator[](std::size_t i) const {
    return *(first_ + step(i));
  }

  [[nodiscard]] SAMEBITS_API range_view subview(std::size_t first, std::size_t count) const {
    return {first_ + step(first), count};
  }

 private:
  SAMEBITS_API static std::iter_difference_t<Iterator> step(std::size_t n) noexcept {
    return static_cast<std::iter_difference_t<Iterator>>(n);
  }

  Iterator first_;
  std::size_t size_;
};

namespace SAMEBITS_DETAIL {

/// Whether dereferencing gives Thrust's proxy for memory that the host cannot touch. It is
/// recognised by shape, since host code includes no Thrust header.
template <class Iterator>
consteval bool reaches_device_memory() noexcept {
  if constexpr (requires(const Iterator& it) {
                  requires std::is_class_v<decltype(*it)>;
                  { (&*it).get() } -> raw_pointer;
                  requires std::same_as<decltype(*&*it), decltype(*it)>;
                }) {
    return true;
  } else if constexpr (requires(const Iterator& it) { *it.base(); }) {
    return reaches_device_memory<std::remove_cvref_t<decltype(std::declval<Iterator>().base())>>();
  } else {
    return false;
  }
}

/// Views `range` through a raw pointer wherever its elements are contiguous.
template <indexed_range Range>
auto view_of(Range& range) {
  if constexpr (std::contiguous_iterator<begin_t<Range>>) {
    return range_view{std::to_address(begin_of(range)), std::size(range)};
  } else if constexpr (requires {
                         { range.data().get() } -> raw_pointer;
                       }) {
    return range_view{range.data().get(), std::size(range)};
  } else {
    return range_view{begin_of(range), std::size(range)};
  }
}

/// The same view, for reading only, so that kernels are not built for both `T*` and `const T*`.
template <class Iterator>
auto read_only(const range_view<Iterator>& view) {
  if constexpr (std::is_pointer_v<Iterator>) {
    return range_view<const std::remove_pointer_t<Iterator>*>{view.begin(), view.size()};
  } else {
    return view;
  }
}

inline void check_same_size(const char* call, const char* name_a, std::size_t size_a,
                            const char* name_b, std::size_t size_b) {
  if (size_a != size_b) {
    fail(call, name_a, " has ", size_a, " elements but ", name_b, " has ", size_b);
  }
}

/// Whether the place of the elements is known.
template <class Iterator>
concept addressed = std::is_pointer_v<Iterator> || is_strided<Iterator>;

/// Empty for elements that are not reached through a pointer, whose place is unknown.
template <class Iterator>
footprint footprint_of([[maybe_unused]] const range_view<Iterator>& view) noexcept {
  if constexpr (addressed<Iterator>) {
    if (view.size() != 0) {
      const std::size_t steps = view.size() - 1;
      const auto first = reinterpret_cast<std::uintptr_t>(__builtin_addressof(view[0]));
      const auto last = reinterpret_cast<std::uintptr_t>(__builtin_addressof(view[steps]));
      constexpr std::size_t bytes = sizeof(std::iter_value_t<Iterator>);
      std::size_t stride = bytes;
      if constexpr (is_strided<Iterator>) {
        stride = (larger(first, last) - smaller(first, last)) / larger<std::size_t>(steps, 1);
      }
      return {smaller(first, last), bytes, {{{steps, stride}, {}, {}}}};
    }
  }
  return {};
}

/// Element-wise work may be in place. Any other overlap would make the result depend on order.
template <class In, class Out>
void check_in_place_or_apart([[maybe_unused]] const char* call, [[maybe_unused]] const char* name,
                             [[maybe_unused]] const range_view<In>& in,
                             [[maybe_unused]] const range_view<Out>& out) {
  if constexpr (addressed<In> && addressed<Out>) {
    if (!overlap(footprint_of(in), footprint_of(out))) return;
    const auto address = [](const auto& element) {
      return reinterpret_cast<std::intptr_t>(__builtin_addressof(element));
    };
    const std::intptr_t shift = address(out[0]) - address(in[0]);
    const bool in_place = shift == 0 && sizeof(in[0]) == sizeof(out[0]) &&
                          address(in[in.size() - 1]) == address(out[out.size() - 1]);
    if (!in_place) {
      fail(call, "out overlaps ", name, " at a distance of ", shift,
           " bytes; it must be the same elements or apart");
    }
  }
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
