// The element-wise formulas on pieces. A file builds only the loops that it calls.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/detail/ops/arithmetic/definition.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/lanewise/pieces.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Whether a formula is common, and so cheap that its loop's own instructions show.
template <formula What>
inline constexpr bool is_light = What == formula::relu || What == formula::relu_gradient ||
                                 (What >= formula::sum && What <= formula::product);

/// Whether it has a loop for lines as they are stored, where nothing accumulates.
template <formula What, real T>
inline constexpr bool takes_stored = sizeof(T) == 4 && (is_light<What> || What == formula::where);

}  // namespace samebits::SAMEBITS_DETAIL

#if !defined(SAMEBITS_ONLY_CALLS)
#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/arithmetic/stored.inl>
#include <samebits/detail/simd/each_isa.inl>
#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/arithmetic/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <formula What>
using formula_tag = std::integral_constant<formula, What>;

template <std::size_t... Each>
types<formula_tag<static_cast<formula>(Each)>...> formula_tags(std::index_sequence<Each...>);

#if !defined(SAMEBITS_ONLY_CALLS)
template <formula What, real T>
void dispatch_formula(formula_tag<What> /*what*/, const piece& x, T* /*type*/) {
  const bool accumulates = *static_cast<const bool*>(x.details);
  if constexpr (What == formula::fmod || What == formula::modulo) {
    scalar::lanewise::calculate_lines<What, T>(x, accumulates);
  } else {
    SAMEBITS_DISPATCH(lanewise::calculate_piece<What, T>(x, accumulates));
  }
}
#endif

/// Its details are whether it accumulates.
template <class Tag, real T>
void calculate_piece(const piece& x) {
  SAMEBITS_UNLESS_PREBUILT(calculate_piece, (Tag, T), x) {
    dispatch_formula(Tag{}, x, static_cast<T*>(nullptr));
  }
}
SAMEBITS_PREBUILD(calculate_piece,
                  every<decltype(formula_tags(std::make_index_sequence<formula_count>{})), reals>);

}  // namespace samebits::SAMEBITS_DETAIL
