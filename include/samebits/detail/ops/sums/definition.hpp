// Several sums at once. A callable gives a number, a complex number, or an array of either, and
// each of the numbers in that is a part with a sum of its own.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The complex number of the standard, of libcu++ or of Thrust: a real part, and then the other.
template <class Z>
concept complex_number =
    real<plain_t<typename Z::value_type>> && sizeof(Z) == 2 * sizeof(typename Z::value_type) &&
    std::is_trivially_copyable_v<Z> && requires(const Z& z) {
      z.real();
      z.imag();
    };

/// std::array or libcu++'s.
template <class A>
concept fixed_array = std::is_aggregate_v<A> && std::is_trivially_copyable_v<A> &&
                      // NOLINTNEXTLINE(modernize-type-traits): that would be a hard error
                      sizeof(A) == std::tuple_size<A>::value * sizeof(typename A::value_type);

template <class T, std::size_t Count>
struct several {
  using part = T;
  static constexpr std::size_t count = Count;

  T of[Count];
};

/// The numbers that an `R` is made of, and the type of their sums.
template <class R>
struct makeup {
  using number = R;
  using total = total_t<R>;
};
template <complex_number Z>
struct makeup<Z> {
  using number = typename Z::value_type;
  using total = Z;
};
template <fixed_array A>
struct makeup<A> {
  using number = typename makeup<typename A::value_type>::number;
  using total = std::array<typename makeup<typename A::value_type>::total, std::tuple_size_v<A>>;
};
template <class T, std::size_t Count>
struct makeup<several<T, Count>> {
  using number = T;
};

/// The parts of an `R`, in the type in which they are added.
template <class R, class Number = typename makeup<R>::number>
using parts_t = several<plain_t<total_t<Number>>, sizeof(R) / sizeof(Number)>;

/// A strict<T> may give any NaN.
template <class R>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE parts_t<R> parts_of(const R& result) noexcept {
  using parts = parts_t<R>;
  using number = plain_t<typename makeup<R>::number>;
  if constexpr (std::same_as<number, typename parts::part>) {
    return __builtin_bit_cast(parts, result);
  } else {
    using given = several<number, parts::count>;
    const auto narrow = __builtin_bit_cast(given, result);
    parts wide{};
    for (std::size_t k = 0; k < parts::count; ++k) {
      wide.of[k] = convert<typename parts::part>(narrow.of[k]);
    }
    return wide;
  }
}

/// A NaN is not yet the canonical one.
struct add_parts {
  template <class T, std::size_t Count>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE several<T, Count> operator()(
      const several<T, Count>& a, const several<T, Count>& b) const noexcept {
    return each(a, b, std::make_index_sequence<Count>{});
  }

  template <class Parts, std::size_t... K>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static Parts each(
      const Parts& a, const Parts& b, std::index_sequence<K...> /*parts*/) noexcept {
    return {{plus::apply(a.of[K], b.of[K])...}};
  }
};

template <class Parts>
Parts canonical_parts(Parts parts) noexcept {
  for (auto& part : parts.of) part = canonical(part);
  return parts;
}

/// Element k of an array that holds these parts.
template <class Element, class Part>
SAMEBITS_HOST_DEVICE Element element_of_parts(const Part* parts, std::size_t k) noexcept {
  constexpr std::size_t count = parts_t<Element>::count;
  several<Part, count> own{};
  for (std::size_t p = 0; p < count; ++p) own.of[p] = canonical(parts[k * count + p]);
  return __builtin_bit_cast(Element, own);
}

/// Term i is the parts of f(i), which is an `R`.
template <class F, class R>
struct called_terms {
  using value_type = parts_t<R>;
  F f;
};

/// The view of `out`, whose elements hold the parts in order. An array of complex ones counts as
/// one of their parts, since a kernel cannot hold a std::complex.
template <class Parts, class Executor, writable_range Out>
auto output_for_parts(const Executor& on, Out& out) {
  using element = element_t<Out>;
  using part = typename Parts::part;
  static_assert(std::same_as<plain_t<typename makeup<element>::number>, part> &&
                    sizeof(Parts) % sizeof(element) == 0,
                "samebits: out must have the result's type, which for integers has 64 bits");
  constexpr std::size_t size = sizeof(Parts) / sizeof(element);
  const auto view = on.view(out, "out");
  if (view.size() != size) {
    fail(on.call(), "out has ", view.size(), " elements; it must have ", size);
  }
  if constexpr (complex_number<element> && std::is_pointer_v<decltype(view.begin())>) {
    return range_view{reinterpret_cast<part*>(view.begin()), Parts::count};
  } else {
    return view;
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
