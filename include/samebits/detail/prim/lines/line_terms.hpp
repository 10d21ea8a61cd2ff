// Reads the terms of lines on the host, and stores their results.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/simd/narrow.hpp>

namespace samebits::SAMEBITS_DETAIL {

SAMEBITS_INLINE line_place place_of(const even_lines& lines, std::size_t line) noexcept {
  return {line, line * lines.spacing, lines.stride, lines.length};
}

/// How many elements come before `line`, which may be one past the last, plus some constant.
SAMEBITS_INLINE std::size_t elements_before(const even_lines& lines, std::size_t line) noexcept {
  return line * lines.length;
}

template <class Offsets>
SAMEBITS_INLINE std::size_t elements_before(const segment_lines<Offsets>& lines, std::size_t line) {
  return to_uint64(static_cast<std::iter_value_t<Offsets>>(element_at(lines.offsets, line)));
}

template <class Offsets>
SAMEBITS_INLINE line_place place_of(const segment_lines<Offsets>& lines, std::size_t line) {
  const std::size_t start = elements_before(lines, line);
  return {line, start, 1, elements_before(lines, line + 1) - start};
}

/// The terms of one line, for the code that reduces a whole range.
template <class Terms>
struct one_line {
  using value_type = typename Terms::value_type;
  const Terms* terms;
  line_place place;
};

template <class Terms>
SAMEBITS_INLINE typename Terms::value_type term_at(const one_line<Terms>& line, std::size_t i) {
  if constexpr (are_formula<Terms>) {
    return host_cast<typename Terms::value_type>(line.terms->formula(line.place.line, i));
  } else {
    return term_at(*line.terms, line.place.start + i * line.place.stride);
  }
}

template <class Terms>
SAMEBITS_INLINE void copy_terms(const one_line<Terms>& line, std::size_t first, std::size_t count,
                                typename Terms::value_type* out) {
  if constexpr (requires { line.terms->formula.fill_along(first, first, count, out); }) {
    line.terms->formula.fill_along(line.place.line, first, count, out);
  } else {
    if constexpr (!are_formula<Terms>) {
      if (line.place.stride == 1) {
        copy_terms(*line.terms, line.place.start + first, count, out);
        return;
      }
    }
    for (std::size_t i = 0; i < count; ++i) out[i] = term_at(line, first + i);
  }
}

/// Copies elements `first` to below first + rows of `width` lines from `line` on. The lines become
/// the columns of `out`.
template <class Terms>
void copy_across(const Terms& terms, const even_lines& lines, std::size_t line, std::size_t width,
                 std::size_t first, std::size_t rows, typename Terms::value_type* out) {
  if constexpr (!are_formula<Terms>) {
    if (lines.spacing == 1 && lines.stride == width) {
      copy_terms(terms, line + first * width, rows * width, out);
      return;
    }
  }
  for (std::size_t i = first; i < first + rows; ++i, out += width) {
    if constexpr (requires { terms.formula.fill_across(line, width, i, out); }) {
      terms.formula.fill_across(line, width, i, out);
    } else if constexpr (are_formula<Terms>) {
      for (std::size_t j = 0; j < width; ++j) {
        out[j] = term_at(one_line<Terms>{&terms, place_of(lines, line + j)}, i);
      }
    } else {
      const line_place row{i, line * lines.spacing + i * lines.stride, lines.spacing, width};
      copy_terms(one_line<Terms>{&terms, row}, 0, width, out);
    }
  }
}

/// Stores finished results, rounded if `Out` has 16 bits.
template <class T, class Out>
SAMEBITS_INLINE void store_results(const T* results, std::size_t count, Out* out) noexcept {
  if constexpr (std::same_as<T, Out>) {
    std::memcpy(out, results, count * sizeof(T));
  } else {
    narrow(results, count, out);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
