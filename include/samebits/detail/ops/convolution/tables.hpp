// The tables through which the kernels find the staged source, phase by phase.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/ops/convolution/kernels.hpp>
#include <samebits/detail/ops/convolution/panels.hpp>
#include <samebits/detail/ops/convolution/plan.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The rows of a tile that share their steps, and those of the steps that are in one box.
struct table_phase {
  const table_row* rows;
  std::size_t row_count;
  const table_step* steps;
  std::size_t step_count;
  std::size_t first_step;  ///< its number in the whole sum
  std::size_t all_steps;
};

/// Evenly spaced positions or taps on one axis. `source` is a place in the staged source, and
/// `index` counts from the start of the box.
struct table_axis {
  std::size_t count;
  std::size_t source;
  std::size_t source_step;
  std::size_t index;
  std::size_t index_step;
};

/// Fills memory that has room for a plan's tables. Unless it `packs`, the factor is in its tensor.
class convolution_tables {
 public:
  convolution_tables(const convolution_plan& plan, bool packs, table_row* rows, table_step* steps,
                     table_phase* phases) noexcept
      : plan_(plan), packs_(packs), rows_(rows), steps_(steps), phases_(phases) {}

  [[nodiscard]] const table_phase* begin() const noexcept { return phases_; }
  [[nodiscard]] const table_phase* end() const noexcept { return phases_ + count_; }

  [[gnu::noinline]] void fill(const staged_source& layout, const index_box& positions,
                              const index_box& taps) noexcept {
    const convolution_job& job = plan_.job;
    table_row* rows = rows_;
    table_step* steps = steps_;
    std::size_t phases[3];
    for (std::size_t i = 0; i < 3; ++i) {
      phases[i] = smaller(job.axes[i].spread, positions.count[i + 1]);
    }
    const bool is_new = take_shape(positions, taps);
    count_ = phases[0] * phases[1] * phases[2];
    for (std::size_t number = 0; number < count_; ++number) {
      table_axis by_position[4]{{positions.count[0], 0, layout.pitches[0], 0, 1}};
      table_axis by_tap[4]{{taps.count[0], 0, 0, 0, 1}};
      const index_box& summed = job.gives_weights ? positions : taps;
      table_phase phase{rows, 0, steps, 0, summed.first[0], plan_.steps().extents[0]};
      for (std::size_t i = 0, rest = number; i < 3; rest /= phases[i++]) {
        const position_span counted = add_axis(layout, positions, taps, i, rest % phases[i],
                                               by_position[i + 1], by_tap[i + 1]);
        const std::size_t all = job.gives_weights ? plan_.positions.extents[i + 1] : counted.end;
        phase.first_step =
            phase.first_step * all + (job.gives_weights ? positions.first[i + 1] : counted.first);
        phase.all_steps *= all;
      }
      phases_[number].first_step = phase.first_step;
      if (!is_new) continue;
      if (job.gives_weights) {
        rows = list(by_tap, taps, true, layout, rows);
        steps = list(by_position, positions, false, layout, steps);
      } else {
        rows = list(by_position, positions, false, layout, rows);
        steps = list(by_tap, taps, true, layout, steps);
      }
      phase.row_count = static_cast<std::size_t>(rows - phase.rows);
      phase.step_count = static_cast<std::size_t>(steps - phase.steps);
      phases_[number] = phase;
      for (std::size_t spare = 0; spare < spare_rows; ++spare, ++rows) *rows = rows[-1];
    }
  }

 private:
  /// Whether the entries differ from those for the last boxes.
  bool take_shape(const index_box& positions, const index_box& taps) noexcept {
    bool differs = count_ == 0;
    for (std::size_t i = 0; i < 4; ++i) {
      const std::size_t spread = i == 0 ? 1 : plan_.job.axes[i - 1].spread;
      const std::size_t shape[] = {positions.count[i], taps.count[i], positions.first[i] % spread,
                                   taps.first[i] % spread};
      for (std::size_t j = 0; j < 4; ++j) {
        differs = differs || shape_[i][j] != shape[j];
        shape_[i][j] = shape[j];
      }
    }
    return differs;
  }

  /// For the phase of the box's position `shift`. Returns how many of its taps come before the box,
  /// and how many it has.
  position_span add_axis(const staged_source& layout, const index_box& positions,
                         const index_box& taps, std::size_t i, std::size_t shift,
                         table_axis& by_position, table_axis& by_tap) const noexcept {
    const convolution_axis& axis = plan_.job.axes[i];
    const staged_axis& staged = layout.axes[i];
    const std::size_t pitch = layout.pitches[i + 1];
    const std::size_t first = taps.first[i + 1];
    const axis_phase phase = axis.phase_of(positions.first[i + 1] + shift);
    const auto below = [&](std::size_t tap) {
      return smaller(divide_up(tap - smaller(tap, phase.first_tap), axis.tap_step), phase.taps);
    };
    const std::size_t skipped = below(first);
    const std::size_t index = phase.first_tap + skipped * axis.tap_step - first;
    const std::size_t count = below(first + taps.count[i + 1]) - skipped;
    by_position = {divide_up(positions.count[i + 1] - shift, axis.spread), 0,
                   (staged.is_dense ? axis.stride : 1) * pitch, shift, axis.spread};
    // A piece starts with the first element that its tap needs, in whichever phase.
    by_tap = {count, index * staged.length * pitch, axis.tap_step * staged.length * pitch, index,
              axis.tap_step};
    if (staged.is_dense) {
      const std::int64_t start = staged_source::start(axis, positions.first[i + 1], first);
      by_tap.source = (to_uint64(phase.first_source - start) + skipped * axis.source_step) * pitch;
      by_tap.source_step = axis.source_step * pitch;
    }
    if (plan_.job.is_transposed) {
      by_tap.index = taps.count[i + 1] - 1 - index;
      by_tap.index_step = 0 - axis.tap_step;
    }
    return {skipped, phase.taps};
  }

  /// Writes the entries in row-major order, and returns their end. As rows, taps have their
  /// channels last, so that those of a tile share a cache line.
  template <class Entry>
  [[gnu::noinline]] Entry* list(const table_axis (&axes)[4], const index_box& box, bool are_taps,
                                const staged_source& layout, Entry* first) const noexcept {
    const std::size_t* const strides = (are_taps ? plan_.job.weights : plan_.job.cells).strides;
    const std::size_t width = plan_.width;
    const std::size_t together = plan_.by_lane ? 1 : plan_.source_width;
    const std::size_t panel = layout.panel_stride * (plan_.by_lane ? plan_.block / width : 1);
    const table_axis last = axes[3];
    const std::size_t each = axes[1].count * axes[2].count * last.count;
    const bool channels_last = are_taps && plan_.job.gives_weights;
    const std::size_t gap = channels_last ? axes[0].count : 1;
    for (std::size_t a = 0; a < axes[0].count; ++a) {
      std::size_t entry = channels_last ? a : a * each;
      const std::size_t outer =
          are_taps ? a / together * panel + a % together : a * axes[0].source_step;
      for (std::size_t b = 0; b < axes[1].count; ++b) {
        for (std::size_t c = 0; c < axes[2].count; ++c) {
          const std::size_t z = axes[1].index + b * axes[1].index_step;
          const std::size_t y = axes[2].index + c * axes[2].index_step;
          std::size_t source = outer + axes[1].source + b * axes[1].source_step + axes[2].source +
                               c * axes[2].source_step + last.source;
          std::size_t place =
              (((a * box.count[1] + z) * box.count[2] + y) * box.count[3] + last.index) * width;
          std::size_t offset =
              a * strides[0] + z * strides[1] + y * strides[2] + last.index * strides[3];
          const std::size_t offset_step = last.index_step * strides[3];
          for (std::size_t d = 0; d < last.count; ++d, entry += gap) {
            set(first[entry], source, place, offset);
            source += last.source_step;
            place += last.index_step * width;
            offset += offset_step;
          }
        }
      }
    }
    return first + axes[0].count * each;
  }

  static void set(table_row& row, std::size_t source, std::size_t place,
                  std::size_t offset) noexcept {
    row.source = static_cast<std::uint32_t>(source);
    row.sum = static_cast<std::uint32_t>(place);
    row.result = offset;
  }

  void set(table_step& step, std::size_t source, std::size_t place,
           std::size_t offset) const noexcept {
    step.source = static_cast<std::uint32_t>(source);
    step.factor = static_cast<std::uint32_t>(packs_ ? place : offset);
  }

  const convolution_plan& plan_;
  bool packs_;
  table_row* rows_;
  table_step* steps_;
  table_phase* phases_;
  std::size_t count_ = 0;
  std::size_t shape_[4][4]{};
};

}  // namespace samebits::SAMEBITS_DETAIL
