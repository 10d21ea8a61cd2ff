// The type that sums and scans work in.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The number type in which results that are stored as `Out` are computed.
template <class Out>
using working_t = arithmetic_t<plain_t<Out>>;

/// The type in which a sum of `T`s is returned. Integers get 64 bits, and keep their signedness.
template <class T>
using total_t =
    std::conditional_t<integer<T> && sizeof(T) < 8,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       arithmetic_t<T>>;

/// Stops the compilation, and says why, if converting the input would already lose digits.
template <class From, class Out>
consteval bool allowed_widening() noexcept {
  using from = working_t<From>;
  using to = working_t<Out>;
  if constexpr (number<from> && number<to>) {
    static_assert(
        real<from> == real<to> ? sizeof(from) <= sizeof(to) : real<to> && sizeof(from) < sizeof(to),
        "samebits: the arithmetic is done in out's element type, which is too narrow for "
        "x's; give out the type of x or a wider one");
  }
  return true;
}

/// The view that kernels are built for: CUDA's 16-bit types become the library's.
template <class Iterator>
auto own_view(const range_view<Iterator>& view) {
  if constexpr (std::is_pointer_v<Iterator>) {
    return range_view{as_own(view.begin()), view.size()};
  } else {
    return view;
  }
}

/// An array of strict<T> as one of `T`, for work that never copies a NaN and makes its own
/// canonical.
template <class Iterator>
auto plain_view(const range_view<Iterator>& view) {
  if constexpr (std::is_pointer_v<Iterator>) {
    using plain = plain_t<std::iter_value_t<Iterator>>;
    constexpr bool is_const = std::is_const_v<std::remove_pointer_t<Iterator>>;
    return range_view{
        reinterpret_cast<std::conditional_t<is_const, const plain, plain>*>(view.begin()),
        view.size()};
  } else {
    return view;
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
