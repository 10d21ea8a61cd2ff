// A depthwise convolution, or its transpose, whose channels are contiguous. It has so little
// arithmetic that it reads its source where it is, line by line.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/ops/convolution/kernels.hpp>
#include <samebits/detail/ops/convolution/panels.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/prim/element_kind.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
class depthwise_work {
 public:
  static bool suits(const convolution_job& job, std::size_t lanes) noexcept {
    const auto is_direct = [](const convolution_array& array) {
      return array.group_stride == 1 && array.elements.kind == element_kind_of<T>;
    };
    return !job.gives_weights && job.channels == 1 && job.columns == 1 && job.groups >= 2 * lanes &&
           is_direct(job.source) && is_direct(job.cells) &&
           job.weights.elements.kind == element_kind_of<T> && taps_of(job) <= run_length;
  }

  /// Each panel has a row for each tap and one for the bias. The last overlaps the one before it.
  depthwise_work(const executor& on, const convolution_job& job,
                 const convolution_kernels<T>& kernels)
      : job_(job),
        kernels_(kernels),
        width_(2 * kernels.lanes),
        panel_stride_((taps_of(job) + 1) * width_),
        is_large_(job.samples * job.groups * job.axes[1].source * job.axes[2].source > 1U << 20),
        weights_(on, divide_up(job.groups, width_) * panel_stride_) {
    for (std::size_t j = 0; j < job.groups; j += width_) {
      const auto pack = [&](const convolution_array& array, panel_move<T> move) {
        move.tensor =
            address_of(array.elements, smaller(j, job.groups - width_) * array.group_stride);
        move.column_stride = array.group_stride;
        move_box(kernels, move, array.elements.kind, true);
      };
      constexpr move_axis one{1, 0, 0};
      panel_move<T> move{{one, one, one, one}, nullptr, nullptr, width_, 0, width_, 0};
      T* const panel = weights_.data() + j / width_ * panel_stride_;
      move.panels = panel + panel_stride_ - width_;
      if (job.bias.elements.is_given()) pack(job.bias, move);
      move.panels = panel;
      for (std::size_t i = 3, pitch = width_; i-- > 0; pitch *= job.axes[i].taps) {
        move.axes[i + 1] = {job.axes[i].taps, job.weights.strides[i + 1], pitch};
      }
      pack(job.weights, move);
    }
  }

  /// Tasks take positions in row-major order.
  void run(const executor& on) const {
    const std::size_t length = job_.axes[2].positions;
    const std::size_t count =
        job_.samples * job_.axes[0].positions * job_.axes[1].positions * length;
    const std::size_t grain = divide_up(8 * kernel_grain, job_.groups * taps_of(job_));
    on.for_chunks(count, on.chunk_size(count, grain), [&](std::size_t first, std::size_t size) {
      for (std::size_t line = first / length; line * length < first + size; ++line) {
        take_line(line, {first - smaller(first, line * length),
                         smaller(first + size - line * length, length)});
      }
    });
  }

 private:
  static std::size_t taps_of(const convolution_job& job) noexcept {
    return job.axes[0].taps * job.axes[1].taps * job.axes[2].taps;
  }

  /// Neighbours whose taps are all inside on the last axis share their steps.
  [[gnu::noinline]] void take_line(std::size_t line, const position_span& span) const noexcept {
    const convolution_axis* const axes = job_.axes;
    const std::size_t y = line % axes[1].positions;
    const std::size_t z = line / axes[1].positions % axes[0].positions;
    const std::size_t sample = line / axes[1].positions / axes[0].positions;
    const std::size_t* const in = job_.source.strides;
    const std::size_t* const out = job_.cells.strides;
    const convolution_axis& last = axes[2];
    axis_phase phases[] = {axes[0].phase_of(z), axes[1].phase_of(y), {}};
    depthwise_step<T> steps[run_length];
    depthwise_line<T> work{steps,
                           0,
                           0,
                           last.stride * in[3],
                           nullptr,
                           last.spread * out[3],
                           job_.groups,
                           weights_.data(),
                           panel_stride_,
                           job_.bias.elements.is_given(),
                           {},
                           0};
    for (std::size_t start = span.first; start < smaller(span.end, span.first + last.spread);
         ++start) {
      axis_phase& phase = phases[2];
      phase = last.phase_of(start);
      const std::size_t reach = (larger<std::size_t>(phase.taps, 1) - 1) * last.source_step;
      for (std::size_t x = start; x < span.end; x += work.positions * last.spread) {
        const std::size_t first = to_uint64(phase.first_source);
        work.positions = first >= last.source || first + reach >= last.source
                             ? 1
                             : smaller(divide_up(last.source - first - reach, last.stride),
                                       divide_up(span.end - x, last.spread));
        work.step_count = list_steps(phases, sample * in[0], steps);
        work.out = static_cast<T*>(job_.cells.elements.data) + sample * out[0] + z * out[1] +
                   y * out[2] + x * out[3];
        work.fresh_count = 0;
        for (std::size_t b = 0; is_large_ && b < smaller<std::size_t>(axes[1].stride, 2); ++b) {
          for (std::size_t c = 0; c < smaller<std::size_t>(last.stride, 2); ++c) {
            const std::size_t step = work.step_count - 1 - b * phase.taps - c;
            if (step >= work.step_count || steps[step].source == nullptr) continue;
            work.fresh[work.fresh_count++] = steps[step].source;
          }
        }
        kernels_.depthwise(work);
        phase.first_source += static_cast<std::int64_t>(work.positions * last.stride);
      }
    }
  }

  std::size_t list_steps(const axis_phase (&phases)[3], std::size_t offset,
                         depthwise_step<T>* steps) const noexcept {
    const convolution_axis* const axes = job_.axes;
    const std::size_t* const strides = job_.source.strides;
    const auto source = [&](std::size_t i, std::size_t tap) {
      return to_uint64(phases[i].first_source) + tap * axes[i].source_step;
    };
    const auto weight = [&](std::size_t i, std::size_t tap) {
      const std::size_t own = phases[i].first_tap + tap * axes[i].tap_step;
      return job_.is_transposed ? axes[i].taps - 1 - own : own;
    };
    std::size_t count = 0;
    for (std::size_t a = 0; a < phases[0].taps; ++a) {
      for (std::size_t b = 0; b < phases[1].taps; ++b) {
        const bool has_row = source(0, a) < axes[0].source && source(1, b) < axes[1].source;
        const std::size_t row = offset + source(0, a) * strides[1] + source(1, b) * strides[2];
        const std::size_t first = (weight(0, a) * axes[1].taps + weight(1, b)) * axes[2].taps;
        for (std::size_t c = 0; c < phases[2].taps; ++c, ++count) {
          steps[count].source = has_row && source(2, c) < axes[2].source
                                    ? static_cast<const T*>(job_.source.elements.data) +
                                          (row + source(2, c) * strides[3])
                                    : nullptr;
          steps[count].weight = (first + weight(2, c)) * width_;
        }
      }
    }
    return count;
  }

  const convolution_job& job_;
  const convolution_kernels<T>& kernels_;
  std::size_t width_;
  std::size_t panel_stride_;
  bool is_large_;
  scratch<T> weights_;
};

}  // namespace samebits::SAMEBITS_DETAIL
