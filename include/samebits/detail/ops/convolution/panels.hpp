// Copies boxes of tensors to panels and back, and stages the source with its padding.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/ops/convolution/kernels.hpp>
#include <samebits/detail/ops/convolution/plan.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/transfer.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/stored_array.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Joins axes that continue one another, and puts last the one that suits the kernels: the longest,
/// or with `by_stride` the tensor's innermost.
[[gnu::noinline]] inline void arrange(move_axis (&axes)[4], bool by_stride) noexcept {
  std::size_t inner = 3;
  for (std::size_t i = 3; i-- > 0;) {
    move_axis& next = axes[inner];
    if (axes[i].count == 1) continue;
    if (axes[i].stride == next.count * next.stride && axes[i].pitch == next.count * next.pitch) {
      next.count *= axes[i].count;
      axes[i].count = 1;
    } else {
      inner = i;
    }
  }
  for (std::size_t i = 3; i-- > 0;) {
    const move_axis last = axes[3];
    const bool is_better = by_stride && last.count != 1
                               ? axes[i].count != 1 && axes[i].stride < last.stride
                               : axes[i].count > last.count;
    if (!is_better) continue;
    axes[3] = axes[i];
    axes[i] = last;
  }
}

template <real T>
[[gnu::noinline]] void move_box(const convolution_kernels<T>& kernels, panel_move<T> move,
                                element_kind kind, bool to_panels) {
  const move_axis* const axes = move.axes;
  if (axes[0].count * axes[1].count * axes[2].count * axes[3].count == 0) return;
  arrange(move.axes, move.tensor != nullptr);
  if (kind == element_kind_of<T> || move.tensor == nullptr) {
    (to_panels ? kernels.to_panels : kernels.from_panels)(move);
    return;
  }
  const matrix_strides outside{0, axes[3].stride, move.column_stride};
  const matrix_strides inside{0, axes[3].pitch, 1};
  for (std::size_t line = 0; line < axes[0].count * axes[1].count * axes[2].count; ++line) {
    std::size_t offset = 0;
    T* panel = move.panels;
    for (std::size_t i = 3, rest = line; i-- > 0; rest /= axes[i].count) {
      offset += rest % axes[i].count * axes[i].stride;
      panel += rest % axes[i].count * axes[i].pitch;
    }
    for (std::size_t j = 0; j < move.columns; j += move.width) {
      void* const stored =
          address_of(stored_output{move.tensor, kind}, offset + j * outside.column);
      T* const staged = panel + j / move.width * move.panel_stride;
      const std::size_t columns = smaller(move.width, move.columns - j);
      if (to_panels) {
        read_block<T>(kind, {stored, outside, staged, inside, axes[3].count, columns});
      } else {
        write_block<T>(kind,
                       along_target({staged, inside, stored, outside, axes[3].count, columns}));
      }
    }
  }
}

/// The layout of the staged source, for a box of positions and one of taps.
struct staged_source {
  staged_axis axes[3];
  std::size_t pitches[4];  ///< of a sample, and of an element on each axis
  std::size_t panel_stride;

  [[gnu::noinline]] staged_source(const convolution_plan& plan, const index_box& positions,
                                  const index_box& taps) noexcept {
    pitches[3] = plan.source_width;
    for (std::size_t i = 3; i-- > 0;) {
      axes[i] = staged_axis::of(plan.job.axes[i], positions.count[i + 1], taps.count[i + 1]);
      pitches[i] = pitches[i + 1] * axes[i].pieces * axes[i].length;
    }
    panel_stride = pitches[0] * positions.count[0];
  }

  /// The source's index at the start of the piece that begins with that position and tap.
  static std::int64_t start(const convolution_axis& axis, std::size_t position,
                            std::size_t tap) noexcept {
    const std::int64_t under = axis.under(position, tap);
    const auto spread = static_cast<std::int64_t>(axis.spread);
    return spread == 1 ? under : (under + (under > 0 ? spread - 1 : 0)) / spread;
  }
};

/// Stages `whole.columns` columns from element `offset` on. `whole` lacks the axes and the tensor.
template <real T>
[[gnu::noinline]] void stage_source(const convolution_kernels<T>& kernels,
                                    const convolution_job& job, const staged_source& layout,
                                    const index_box& positions, const index_box& taps,
                                    std::size_t offset, const panel_move<T>& whole) {
  const convolution_array& source = job.source;
  const staged_axis* const staged = layout.axes;
  for (std::size_t all = 0; all < staged[0].pieces * staged[1].pieces * staged[2].pieces; ++all) {
    panel_move<T> move = whole;
    move.axes[0] = {positions.count[0], 0, layout.pitches[0]};
    std::size_t pieces[3];
    for (std::size_t i = 0, rest = all; i < 3; rest /= staged[i++].pieces) {
      pieces[i] = rest % staged[i].pieces;
      move.axes[i + 1] = {staged[i].length, 0, layout.pitches[i + 1]};
      move.panels += pieces[i] * staged[i].length * layout.pitches[i + 1];
    }
    // Each axis in turn gets the zeros at its ends, and narrows to what lies between them.
    std::size_t first = offset + positions.first[0] * source.strides[0];
    std::size_t strides[4]{source.strides[0]};
    bool has_elements = true;
    for (std::size_t i = 0; i < 3 && has_elements; ++i) {
      const convolution_axis& axis = job.axes[i];
      const std::int64_t start =
          staged_source::start(axis, positions.first[i + 1], taps.first[i + 1] + pieces[i]);
      const std::size_t step = staged[i].is_dense ? 1 : axis.stride;
      const auto below = [&](std::int64_t limit) {
        return limit <= start
                   ? 0
                   : smaller(divide_up(to_uint64(limit - start), step), staged[i].length);
      };
      const position_span inside{below(0), below(static_cast<std::int64_t>(axis.source))};
      move_axis& moved = move.axes[i + 1];
      T* const panels = move.panels;
      for (const position_span zeros :
           {position_span{0, inside.first}, position_span{inside.end, staged[i].length}}) {
        if (zeros.size() == 0) continue;
        moved.count = zeros.size();
        move.panels = panels + zeros.first * moved.pitch;
        move_box(kernels, move, source.elements.kind, true);
      }
      moved.count = inside.size();
      move.panels = panels + inside.first * moved.pitch;
      strides[i + 1] = step * source.strides[i + 1];
      first += (to_uint64(start) + inside.first * step) * source.strides[i + 1];
      has_elements = inside.size() != 0;
    }
    if (!has_elements) continue;
    for (std::size_t i = 0; i < 4; ++i) move.axes[i].stride = strides[i];
    move.tensor = address_of(source.elements, first);
    move_box(kernels, move, source.elements.kind, true);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
