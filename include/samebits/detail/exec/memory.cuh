// Tells host memory from memory that a kernel can reach.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <cuda/std/tuple>

#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/cuda/runtime.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class Range>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

/// A range whose type says that it is in ordinary host memory. A C array may be __managed__.
template <class Range>
concept host_container =
    is_std_array<Range> ||
    std::same_as<typename Range::allocator_type, std::allocator<typename Range::value_type>>;

#if defined(__CUDACC_RELAXED_CONSTEXPR__)
inline constexpr bool device_calls_constexpr = true;
#else
inline constexpr bool device_calls_constexpr = false;
#endif

/// A range that is read through an `Iterator` whose functions are for the host alone. Those of
/// the standard's views have an `iterator_concept`, unlike a Thrust iterator that one passes on.
template <class Range, class Iterator>
concept views_host = !addressed<Iterator> &&
                     (eigen_dense<Range> || (!device_calls_constexpr &&
                                             std::ranges::enable_view<std::remove_const_t<Range>> &&
                                             requires { typename Iterator::iterator_concept; }));

/// Device, managed and page-locked memory all count, unless kernels know it by another address.
inline bool device_reaches(const char* call, const volatile void* address) {
  return address != nullptr &&
         device_address(call, "looking up a pointer", const_cast<const void*>(address)) == address;
}

/// Follows Thrust's adaptors down to the pointers inside. Iterators that show none are trusted.
template <class Iterator>
bool device_reaches_elements([[maybe_unused]] const char* call,
                             [[maybe_unused]] const Iterator& it) {
  if constexpr (std::is_pointer_v<Iterator>) {
    return device_reaches(call, it);
  } else if constexpr (requires { requires raw_pointer<decltype(it.get())>; }) {
    return device_reaches(call, it.get());
  } else if constexpr (requires { it.get_iterator_tuple(); }) {
    const auto parts = it.get_iterator_tuple();
    return [&]<std::size_t... Part>(std::index_sequence<Part...>) {
      return (device_reaches_elements(call, ::cuda::std::get<Part>(parts)) && ...);
    }(std::make_index_sequence<
               ::cuda::std::tuple_size<std::remove_const_t<decltype(parts)>>::value>{});
  } else if constexpr (requires { it.base(); }) {
    // The base of a reversed range lies past the elements, and steps back into them.
    return device_reaches_elements(call, it.base()) ||
           device_reaches_elements(call, (it + 1).base());
  } else {
    return true;
  }
}

template <class Iterator>
void check_on_device(const char* call, const char* name, const Iterator& first) {
  if (!device_reaches_elements(call, first)) {
    fail(call, name,
         " is not in memory that the GPU can reach; use device, managed or page-locked "
         "memory, or a context with a host schedule");
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
