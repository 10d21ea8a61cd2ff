// One reduction for each line, on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/lines/fold_across.hpp>
#include <samebits/detail/prim/lines/fold_along.hpp>
#include <samebits/detail/prim/lines/line_terms.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/lines/offsets.hpp>

namespace samebits::SAMEBITS_DETAIL {

using common_lines =
    types<even_lines, segment_lines<const int*>, segment_lines<const std::size_t*>>;

template <class Offsets>
void check_offsets(const executor& on, const segment_lines<Offsets>& lines) {
  const std::size_t count = lines.count + 1;
  on.for_chunks(count, on.chunk_size(count, kernel_grain), [&](std::size_t first, std::size_t n) {
    std::size_t previous = first == 0 ? 0 : elements_before(lines, first - 1);
    for (std::size_t i = first; i < first + n; ++i) {
      const offset_fault offset{i, elements_before(lines, i), previous, lines.positions,
                                std::is_signed_v<std::iter_value_t<Offsets>>};
      if (offset.is_broken()) offset.raise(on.call());
      previous = offset.value;
    }
  });
}

template <class Reduction, class Op, class Terms, class Lines, class Stored>
void fold_lines(const executor& on, const Terms& terms, const Lines& lines, Stored* out) {
  SAMEBITS_UNLESS_PREBUILT(fold_lines, (Reduction, Op, Terms, Lines, Stored), on, terms, lines,
                           out) {
    if constexpr (!std::same_as<Lines, even_lines>) {
      check_offsets(on, lines);
    } else if constexpr (builtin_reduction<Reduction>) {
      if (lines.length != 0 && lines.suit_crossing()) {
        fold_across<Reduction, Op>(on, terms, lines, out);
        return;
      }
    }
    fold_along<Reduction, Op>(on, terms, lines, out);
  }
}
SAMEBITS_PREBUILD(
    fold_lines,
    every<ordered_reductions, types<plus>, types<stored_terms<float>>, common_lines, types<float>>,
    every<ordered_reductions, types<plus>, types<stored_terms<double>>, common_lines,
          types<double>>);

/// Results are rounded to `Stored`, and then converted to out's type if that is another.
template <class Reduction, class Op, class Stored, class Terms, class Lines, class Out>
void fold_each_line(const executor& on, const Terms& terms, const Lines& lines,
                    const range_view<Out>& out) {
  if constexpr (!std::same_as<Out, Stored*>) {
    const scratch<Stored> held{on, out.size()};
    const range_view results{held.data(), held.size()};
    fold_each_line<Reduction, Op, Stored>(on, terms, lines, results);
    write_terms(on, terms_of<std::iter_value_t<Out>>(results), out);
  } else {
    fold_lines<Reduction, Op>(on, terms, lines, out.begin());
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
