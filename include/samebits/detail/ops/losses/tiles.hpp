// What the host's losses share: tiles of rows in scratch memory, the steps that work on them, and
// the tree over their sums.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/losses/definition.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/ops/matmul/transfer.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The formulas of definition.inl, with their operands in its order. The binary ones take the case,
/// then the zoom or the factor, and then what a function gave. `of_probability` has log(x) for x.
enum class loss_step : std::uint8_t {
  negative,  ///< -|x|
  difference,
  quotient,
  of_class,
  part,
  class_slope,
  probability_slope,
  logit_slope,
  of_logit,
  of_probability
};

/// Lines that are padded to whole vectors, or else one number for each line.
template <real T>
struct loss_operand {
  const T* data = nullptr;
  std::size_t line_stride = 0;
  bool is_repeated = false;
};

template <real T>
loss_operand<T> everywhere(const T& number) noexcept {
  return {&number, 0, true};
}

template <real T>
struct loss_tile {
  T* out;
  std::size_t lines;
  std::size_t width;
  std::size_t pitch;
  loss_operand<T> in[6];
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/losses/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <loss_step Step, real T>
void apply_loss_step(const loss_tile<T>& tile) {
  SAMEBITS_DISPATCH(loss::apply_step<Step>(tile));
}

/// Reads or writes one element of each of `count` rows.
template <class Void, real T>
[[gnu::noinline]] void transfer_elements(const loss_array<Void>& x, std::size_t first,
                                         std::size_t count, T* held) {
  for (auto line = x.rows.lines(first, count); line.length() != 0;) {
    const std::size_t lines = line.stacked_lines();
    transfer_block(x.elements, line.start(0), {0, x.rows[1].strides.of[0], x.rows.step(0)}, held,
                   {0, line.length(), 1}, lines, line.length());
    held += lines * line.length();
    line.next(lines);
  }
}

inline void read_labels(const loss_input& x, std::size_t first, std::size_t count,
                        std::int64_t* to) noexcept {
  const stored_input labels = x.elements;
  const std::size_t step = x.rows.step(0);
  for (auto line = x.rows.lines(first, count); line.length() != 0; line.next()) {
    for (std::size_t n = line.length(), at = line.start(0); n != 0; --n, at += step) {
      *to++ = labels.integer_at(at);
    }
  }
}

/// The tree of the sums that `Worker::run(first, count)` gives for tiles of `height` rows, a power
/// of two. A row has `length` elements.
template <class Worker, real T, class Job>
[[gnu::noinline]] T sum_of_tiles(const executor& on, const Job& job, std::size_t height,
                                 std::size_t length, T number) {
  if (job.rows == 0) return from_bits<T>(0);
  const scratch<T> sums{on, divide_up(job.rows, height)};
  const std::size_t share = on.chunk_size(job.rows * length, kernel_grain / 4);
  on.for_chunks(sums.size(), divide_up(share, height * length),
                [&](std::size_t first, std::size_t count) {
                  Worker worker{job, height, number};
                  for (std::size_t i = first; i < first + count; ++i) {
                    sums[i] = worker.run(i * height, smaller(height, job.rows - i * height));
                  }
                });
  return tree_of<plus>(sums.size(), sums.data());
}

/// A worker's number is the zoom, or for a gradient the divisor.
template <class Worker, real T, class Job>
void run_loss_tiles(const executor& on, const Job& job, std::size_t height, std::size_t length,
                    T divisor) {
  T sums[2]{sum_of_tiles<Worker>(on, job, height, length, job.is_gradient() ? divisor : T{1})};
  if (job.is_gradient() || !job.is_total) return;
  if (!is_finite(sums[0])) sums[1] = sum_of_tiles<Worker>(on, job, height, length, loss_zoom<T>);
  job.out.elements.set(0, loss_of_sums(sums, divisor, loss_zoom<T>));
}

/// The rows in a tile of about `room` elements.
inline std::size_t loss_tile_height(const executor& on, std::size_t rows, std::size_t length,
                                    std::size_t room) noexcept {
  const std::size_t most = smaller<std::size_t>(on.is_hostile() ? 4 : 1024, room / length);
  return smaller(floor_power_of_two(larger<std::size_t>(most, 1)),
                 ceil_power_of_two(larger<std::size_t>(rows, 1)));
}

/// A length with room for whole vectors, as an odd number of cache lines.
template <real T>
constexpr std::size_t loss_pitch(std::size_t count) noexcept {
  constexpr std::size_t line = cache_line / sizeof(T);
  return (divide_up(count, line) | 1) * line;
}

template <real T>
T loss_of_label(const class_loss_job<T>& job, std::int64_t label, T log) noexcept {
  return canonical(scalar::loss::of_class<T>(job.weight_of(label), log));
}

/// Writes the losses of a tile, or returns their sum.
template <real T>
T deliver_losses(const loss_layout& job, std::size_t first, std::size_t count, T* losses) {
  if (job.is_total) return tree_of<plus>(count, losses);
  transfer_elements(job.out, first, count, losses);
  return {};
}

}  // namespace samebits::SAMEBITS_DETAIL
