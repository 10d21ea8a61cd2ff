// A planned convolution, which a team of workers shares.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/team.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/ops/convolution/depthwise.hpp>
#include <samebits/detail/ops/convolution/kernels.hpp>
#include <samebits/detail/ops/convolution/panels.hpp>
#include <samebits/detail/ops/convolution/patches.hpp>
#include <samebits/detail/ops/convolution/plan.hpp>
#include <samebits/detail/ops/convolution/tables.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/plan.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The caller holds all scratch memory, so nothing is written if there is not enough.
template <real T>
class convolution_work {
 public:
  convolution_work(const executor& on, const convolution_job& job,
                   const convolution_kernels<T>& kernels)
      : kernels_(kernels),
        plan_(patches_.adopt(job, kernels_.lanes), kernels_.lanes),
        workers_(share(on)),
        counter_(workers_),
        packs_(job.cells.elements.kind != element_kind_of<T> || !plan_.spares_packing()),
        places_(plan_),
        memory_(on, workers_ * places_.end +
                        (plan_.parts == 1 ? 0 : tasks() * plan_.tile_size() * sizeof(T))) {}

  void run(const executor& on) {
    on.for_each(workers_, [&](std::size_t worker) { work(worker); });
    if (plan_.parts != 1) on.for_each(plan_.tiles(), [&](std::size_t i) { join_parts(i); });
  }

 private:
  /// Of the pieces of a worker's memory, in bytes. The staged source comes first.
  struct memory_places {
    std::size_t factor, bias, sums, rows, steps, phases, end;

    explicit memory_places(const convolution_plan& plan) noexcept {
      const auto room = [](std::size_t bytes) { return round_up_to(bytes, cache_line); };
      const std::size_t levels = to_uint64(floor_log2(plan.part_runs)) + 1;
      factor = room(plan.staged_size() * sizeof(T));
      bias = factor + room(plan.steps().box_size() * plan.width * sizeof(T));
      sums = bias + room(plan.width * sizeof(T));
      rows = sums + room(levels * plan.tile_size() * sizeof(T));
      steps =
          rows + room((plan.rows().box_size() + spare_rows * plan.phases()) * sizeof(table_row));
      phases = steps + room(plan.steps().box_size() * sizeof(table_step));
      end = phases + room(plan.phases() * sizeof(table_phase));
    }
  };

  /// A task, and how far it has come.
  struct tile {
    std::size_t task;
    std::size_t group;
    std::size_t column;
    std::size_t columns;
    index_box rows;
    position_span part;  ///< of the steps
    std::size_t box;     ///< the number of `steps`
    std::size_t last_box;
    index_box steps;
  };

  std::size_t share(const executor& on) {
    const std::size_t useful = on.is_hostile() ? highest<std::size_t> : plan_.useful_threads();
    const std::size_t team = useful <= 1 ? 1 : smaller(useful, on.concurrency());
    if (team != 1) plan_.divide(team, on.is_hostile());
    return smaller(team, tasks());
  }

  [[nodiscard]] std::size_t tasks() const noexcept { return plan_.tiles() * plan_.parts; }

  [[nodiscard, gnu::noinline]] tile tile_at(std::size_t task) const noexcept {
    const box_grid& steps = plan_.steps();
    const std::size_t number = task / plan_.parts;
    const std::size_t column = number % plan_.blocks() * plan_.block;
    const std::size_t first = task % plan_.parts * plan_.part_runs * run_length;
    const std::size_t end = smaller(first + plan_.part_runs * run_length, steps.size());
    const std::size_t box = steps.box_with(first);
    return {task,
            number / plan_.blocks() % plan_.job.groups,
            column,
            smaller(plan_.block, plan_.job.columns - column),
            plan_.rows().box(number / plan_.blocks() / plan_.job.groups),
            {first, end},
            box,
            end == 0 ? 0 : steps.box_with(end - 1),
            steps.box(box)};
  }

  [[nodiscard]] const index_box& positions_of(const tile& t) const noexcept {
    return plan_.job.gives_weights ? t.steps : t.rows;
  }

  [[nodiscard]] const index_box& taps_of(const tile& t) const noexcept {
    return plan_.job.gives_weights ? t.rows : t.steps;
  }

  [[nodiscard]] T* part_sums(std::size_t task) const noexcept {
    return reinterpret_cast<T*>(memory_.data() + workers_ * places_.end) + task * plan_.tile_size();
  }

  /// The elements of a box of the factor or the result, in the panel from the tile's `column` on.
  [[nodiscard, gnu::noinline]] panel_move<T> panel_of(const convolution_array& array, const tile& t,
                                                      std::size_t column, const index_box& box,
                                                      T* panel) const noexcept {
    const bool is_flipped = plan_.job.is_transposed && &array == &plan_.job.weights;
    panel_move<T> move{
        {},          nullptr, panel, smaller(plan_.width, t.columns - column), array.column_stride,
        plan_.width, 0};
    std::size_t offset = t.group * array.group_stride + (t.column + column) * array.column_stride;
    for (std::size_t i = 4, pitch = plan_.width; i-- > 0; pitch *= box.count[i]) {
      move.axes[i] = {box.count[i], array.strides[i], pitch};
      offset += array.strides[i] * (is_flipped && i != 0
                                        ? plan_.taps.extents[i] - box.first[i] - box.count[i]
                                        : box.first[i]);
    }
    move.tensor = address_of(array.elements, offset);
    return move;
  }

  void stage(const tile& t, const staged_source& layout, T* staged) const {
    const index_box& positions = positions_of(t);
    const index_box& taps = taps_of(t);
    const convolution_array& source = plan_.job.source;
    const std::size_t channels = taps.count[0];
    const std::size_t first = taps.first[0] * source.column_stride;
    panel_move<T> move{{},
                       nullptr,
                       staged,
                       channels,
                       source.column_stride,
                       plan_.source_width,
                       layout.panel_stride};
    if (!plan_.by_lane) {
      stage_source(kernels_, plan_.job, layout, positions, taps,
                   first + t.group * source.group_stride, move);
      return;
    }
    move.columns = t.columns;
    move.column_stride = source.group_stride;
    for (std::size_t c = 0; c < channels; ++c) {
      move.panels = staged + c * (plan_.block / plan_.width) * layout.panel_stride;
      stage_source(kernels_, plan_.job, layout, positions, taps,
                   first + c * source.column_stride + t.column * source.group_stride, move);
    }
  }

  [[gnu::noinline]] void work(std::size_t worker) {
    std::byte* const memory = memory_.data() + worker * places_.end;
    convolution_tables tables{plan_, packs_, reinterpret_cast<table_row*>(memory + places_.rows),
                              reinterpret_cast<table_step*>(memory + places_.steps),
                              reinterpret_cast<table_phase*>(memory + places_.phases)};
    for (std::size_t task = worker; task < tasks(); task = counter_.after(task)) {
      for (tile t = tile_at(task);; t.steps = plan_.steps().box(++t.box)) {
        take_box(t, tables, memory);
        if (t.box == t.last_box) break;
      }
    }
  }

  [[gnu::noinline]] void take_box(const tile& t, convolution_tables& tables,
                                  std::byte* memory) const {
    const convolution_job& job = plan_.job;
    auto* const staged = reinterpret_cast<T*>(memory);
    auto* const factor = reinterpret_cast<T*>(memory + places_.factor);
    auto* const bias = reinterpret_cast<T*>(memory + places_.bias);
    const element_kind kind = job.result().elements.kind;
    const bool ends = t.box == t.last_box;
    const staged_source layout{plan_, positions_of(t), taps_of(t)};
    if (t.part.end != 0) stage(t, layout, staged);
    tables.fill(layout, positions_of(t), taps_of(t));

    panel_move<T> packing = panel_of(job.factor(), t, 0, t.steps, factor);
    for (std::size_t column = 0, panel = 0; column < t.columns; column += plan_.width, ++panel) {
      table_product<T> product{};
      product.source = staged + (plan_.by_lane ? panel * layout.panel_stride : 0);
      product.factor = packs_ ? factor : static_cast<const T*>(packing.tensor);
      if (packs_) move_box(kernels_, packing, job.factor().elements.kind, true);
      box_prefetcher ahead;
      if (column + plan_.width < t.columns) {
        packing = panel_of(job.factor(), t, column + plan_.width, t.steps, factor);
        if (plan_.looks_ahead()) {
          ahead.aim(packing.tensor, real_bytes(job.factor().elements.kind), packing.axes,
                    move_axis{packing.columns, packing.column_stride, 0},
                    (t.rows.size() / 8 + 1) * (t.steps.size() / run_length + 1));
          product.ahead = &ahead;
        }
      }

      const std::size_t place = column * plan_.rows().box_size();
      // With one box of steps, the panels take turns in the same memory.
      T* const sums =
          reinterpret_cast<T*>(memory + places_.sums) + (plan_.steps().boxes == 1 ? 0 : place);
      const panel_move<T> result = panel_of(job.result(), t, column, t.rows, sums);
      product.to_result = plan_.parts == 1 && kind == element_kind_of<T> &&
                          result.column_stride == 1 && result.columns == plan_.width;
      product.out = product.to_result  ? static_cast<T*>(result.tensor)
                    : plan_.parts == 1 ? sums
                                       : part_sums(t.task) + place;
      if (job.bias.elements.is_given()) {
        const std::size_t at = t.group * job.bias.group_stride;
        for (std::size_t j = 0; j < plan_.width; ++j) {
          const std::size_t own = t.column + column + smaller(j, result.columns - 1);
          bias[j] =
              job.bias.elements.real_at<T>(at + patches_.channel_of(own) * job.bias.column_stride);
        }
        product.bias = bias;
      }
      for (const table_phase& phase : tables) {
        if (phase.all_steps != 0 || ends) multiply(product, phase, t.part, sums);
      }
      if (ends && plan_.parts == 1 && !product.to_result) write(result, t.column + column);
    }
  }

  /// Writes a panel of sums that starts with that column.
  void write(const panel_move<T>& sums, std::size_t column) const {
    const element_kind kind = plan_.job.result().elements.kind;
    if (!patches_.are_used()) return move_box(kernels_, sums, kind, false);
    panel_move<T> move = sums;
    for (std::size_t j = 0; j < sums.columns; j += move.columns) {
      const patch_columns::stretch next = patches_.stretch_from(column + j);
      move.tensor = address_of(stored_output{sums.tensor, kind}, next.offset);
      move.panels = sums.panels + j;
      move.columns = smaller(next.count, sums.columns - j);
      move.column_stride = next.stride;
      move_box(kernels_, move, kind, false);
    }
  }

  /// Takes the phase's steps that are in `part`, run by run. A run that goes on in the next box
  /// waits on top of the stack of subtrees. `ending` says what becomes of a finished sum.
  void multiply(const table_product<T>& ending, const table_phase& phase, const position_span& part,
                T* stack) const noexcept {
    const std::size_t last = smaller(part.end, phase.all_steps);
    const std::size_t end = smaller(last, phase.first_step + phase.step_count);
    std::size_t k = larger(part.first, phase.first_step);
    if (k >= end && last != 0) return;
    do {
      const std::size_t next = smaller(end, (k / run_length + 1) * run_length);
      tree_step step = step_at((k - part.first) / run_length, 1, next == last);
      if (next != last && next % run_length != 0) step.joins = 0;
      table_product<T> product = ending;
      product.rows = phase.rows;
      product.row_count = phase.row_count;
      product.steps = phase.steps + (k - phase.first_step);
      product.step_count = next - k;
      product.level_stride = plan_.tile_size();
      if (k % run_length != 0) product.start = stack + step.height * product.level_stride;
      if (step.joins != 0) product.subtree = stack + (step.height - 1) * product.level_stride;
      product.joins = step.joins;
      product.is_last = next == last;
      if (!product.is_last) {
        product.bias = nullptr;
        product.to_result = false;
        product.out = stack + (step.height - step.joins) * product.level_stride;
      }
      (plan_.by_lane                   ? kernels_.by_lane
       : plan_.width == kernels_.lanes ? kernels_.narrow
                                       : kernels_.wide)(product);
      k = next;
    } while (k < end);
  }

  /// Each part is a subtree.
  [[gnu::noinline]] void join_parts(std::size_t number) const {
    const tile t = tile_at(number * plan_.parts);
    const convolution_array& result = plan_.job.result();
    for (std::size_t column = 0; column < t.columns; column += plan_.width) {
      T* const sums = part_sums(t.task) + column * plan_.rows().box_size();
      for (std::size_t span = 1; span < plan_.parts; span *= 2) {
        for (std::size_t left = 0; left + span < plan_.parts; left += 2 * span) {
          kernels_.add_sums(sums + left * plan_.tile_size(),
                            sums + (left + span) * plan_.tile_size(), t.rows.size() * plan_.width);
        }
      }
      move_box(kernels_, panel_of(result, t, column, t.rows, sums), result.elements.kind, false);
    }
  }

  const convolution_kernels<T>& kernels_;
  patch_columns patches_;
  convolution_plan plan_;
  std::size_t workers_;
  task_counter counter_;
  bool packs_;
  memory_places places_;
  scratch<std::byte> memory_;
};

template <real T>
void share_convolution(const executor& on, const convolution_job& job, T /*type*/) {
  const convolution_kernels<T> kernels = active_convolution_kernels<T>();
  if (depthwise_work<T>::suits(job, kernels.lanes))
    return depthwise_work<T>{on, job, kernels}.run(on);
  convolution_work<T>{on, job, kernels}.run(on);
}

}  // namespace samebits::SAMEBITS_DETAIL
