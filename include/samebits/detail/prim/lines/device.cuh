// One reduction for each line, on cuda_grid: chooses the kernels and their shapes.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/lines/line_kernels.cuh>
#include <samebits/detail/prim/lines/line_terms.cuh>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/lines/offsets.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The most scratch memory for the states of pieces.
inline constexpr std::size_t piece_bytes = std::size_t{192} << 10;

/// The length of a warp's piece: enough pieces to fill a device, if that leaves each some work.
/// Rounding each line's number up at most doubles them.
template <class Method>
std::size_t piece_length(std::size_t elements) noexcept {
  constexpr std::size_t most =
      smaller<std::size_t>(8192, piece_bytes / 2 / sizeof(typename Method::state));
  return larger<std::size_t>(2048, ceil_power_of_two(divide_up(elements, most)));
}

template <class Method, class Terms, class Lines, class Verdict, class Out>
void enqueue_along(const cuda_executor& on, const Terms& terms, const Lines& lines,
                   std::size_t usual_length, const line_pieces<Method>& pieces, Verdict verdict,
                   Out out) {
  const std::size_t lanes =
      smaller<std::size_t>(warp_size, ceil_power_of_two(divide_up(usual_length, line_run)));
  on.launch(along_kernel<Method, Terms, Lines, Verdict, unaliased<Out>>,
            blocks_for(lines.count, block_threads / lanes), terms, lines, floor_log2(lanes), pieces,
            verdict, out);
}

template <class Method, class Terms, class Out>
void enqueue_lines(const cuda_executor& on, const Terms& terms, const even_lines& lines,
                   no_check verdict, Out out) {
  using state = typename Method::state;
  const bool crosses = lines.length != 0 && lines.suit_crossing();
  std::size_t length = piece_length<Method>(lines.count * lines.length);
  std::size_t slices = 1;
  if (crosses) {
    constexpr std::size_t least_span = 4 * line_run;
    slices =
        smaller(ceil_power_of_two(divide_up(lines.length, least_span)),
                block_threads / smaller<std::size_t>(warp_size, ceil_power_of_two(lines.count)));
    const std::size_t most = smaller<std::size_t>(32768, piece_bytes / sizeof(state)) / lines.count;
    length = larger(slices * least_span,
                    ceil_power_of_two(divide_up(lines.length, larger<std::size_t>(most, 1))));
  }
  const std::size_t per_line = divide_up(lines.length, length);
  const std::size_t count = per_line > 1 ? per_line * lines.count : 0;
  const scratch<state> states{on, count};
  const line_pieces<Method> pieces{states.data(), length, count};
  constexpr std::size_t warps = warp_count<block_threads>;
  if (crosses) {
    const std::size_t width = block_threads / slices;
    on.launch(across_kernel<Method, Terms, unaliased<Out>>,
              blocks_for(lines.count, width) * per_line, terms, lines, floor_log2(width), pieces,
              out);
  } else if (count != 0) {
    on.launch(pieces_kernel<Method, Terms, even_lines, no_check>, divide_up(count, warps), terms,
              lines, pieces, verdict);
  } else {
    enqueue_along(on, terms, lines, lines.length, pieces, verdict, out);
  }
  if (count != 0) {
    on.launch(join_pieces_kernel<Method, unaliased<Out>>, divide_up(lines.count, warps), pieces,
              lines.count, out);
  }
}

template <class Method, class Terms, class Offsets, class Out>
void enqueue_lines(const cuda_executor& on, const Terms& terms, const segment_lines<Offsets>& lines,
                   check_verdict verdict, Out out) {
  const std::size_t length = piece_length<Method>(lines.positions);
  const std::size_t count = lines.positions / length + (lines.positions > length ? 1 : 0);
  const scratch<typename Method::state> states{on, count};
  const line_pieces<Method> pieces{states.data(), length, count};
  if (count != 0) {
    on.launch(pieces_kernel<Method, Terms, segment_lines<Offsets>, check_verdict>,
              divide_up(count, warp_count<block_threads>), terms, lines, pieces, verdict);
  }
  // Lanes for one and a half times the mean leave few segments to the whole warp.
  const std::size_t mean = lines.positions / lines.count;
  enqueue_along(on, terms, lines, mean + mean / 2, pieces, verdict, out);
}

template <class Offsets>
struct offsets_rule {
  segment_lines<Offsets> lines;

  [[nodiscard]] __device__ offset_fault fault_at(std::size_t i) const {
    return {i, to_uint64(device_element(lines.offsets, i)),
            i == 0 ? 0 : to_uint64(device_element(lines.offsets, i - 1)), lines.positions,
            std::is_signed_v<std::iter_value_t<Offsets>>};
  }

  [[nodiscard]] __device__ bool broken_at(std::size_t i) const { return fault_at(i).is_broken(); }
};

template <class Out, class T, class Verdict>
struct copy_if_passed {
  const T* from;
  Out to;
  Verdict verdict;

  __device__ void operator()(std::size_t i) const {
    if (!verdict.failed()) assign(to, i, device_cast<std::iter_value_t<Out>>(from[i]));
  }
};

template <class Reduction, class Op, class Stored, class Terms, class Lines, class Verdict,
          class Out>
void enqueue_line_folds(const cuda_executor& on, const Terms& terms, const Lines& lines,
                        Verdict verdict, Out out) {
  using value = typename Terms::value_type;
  if (lines.count == 0) return;
  if constexpr (!std::same_as<Out, Stored*>) {
    const scratch<Stored> held{on, lines.count};
    enqueue_line_folds<Reduction, Op, Stored>(on, terms, lines, verdict, held.data());
    run_indices(on, 0, lines.count, 1,
                copy_if_passed<Out, Stored, Verdict>{held.data(), out, verdict});
  } else if constexpr (std::same_as<Reduction, exact>) {
    enqueue_lines<estimate_method<value>>(on, terms, lines, verdict, out);
    const std::size_t blocks = on.resident_blocks(lines.count);
    const std::size_t per_block =
        smaller<std::size_t>(block_threads, divide_up(lines.count, blocks));
    on.launch(settle_kernel<Terms, Lines, Verdict, Stored>, blocks, terms, lines,
              static_cast<unsigned>(per_block), verdict, out);
  } else {
    enqueue_lines<tree_method<value, Op>>(on, terms, lines, verdict, out);
  }
}

/// Results are rounded to `Stored`, and then converted to out's type if that is another.
template <class Reduction, class Op, class Stored, class Terms, class Lines, class Out>
void fold_each_line(const cuda_executor& on, const Terms& terms, const Lines& lines,
                    const range_view<Out>& out) {
  if constexpr (std::same_as<Lines, even_lines>) {
    enqueue_line_folds<Reduction, Op, Stored>(on, terms, lines, no_check{}, out.begin());
  } else {
    const device_check check{on, lines.count + 1, offsets_rule<decltype(lines.offsets)>{lines}};
    enqueue_line_folds<Reduction, Op, Stored>(on, terms, lines, check.verdict(), out.begin());
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
