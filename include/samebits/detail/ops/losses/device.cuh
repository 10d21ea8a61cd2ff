// The losses on cuda_grid. A team takes a row of classes through all its passes, and keeps no
// logarithms. The device cannot be asked without waiting, so the kernels of the zoomed total are
// always enqueued, and return at once if the plain one is finite.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/losses/definition.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/team_tree.cuh>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL {
namespace device_losses {

namespace loss = scalar::loss;

template <real T>
struct pass {
  check_verdict verdict;
  T divisor;
  const T* found_divisor = nullptr;  ///< takes its place
  const T* plain_sum = nullptr;      ///< if this pass is the zoomed one

  [[nodiscard]] __device__ bool is_skipped() const noexcept {
    return verdict.failed() || (plain_sum != nullptr && is_finite(*plain_sum));
  }
  [[nodiscard]] __device__ T zoom() const noexcept {
    constexpr T small = loss_zoom<T>;
    return plain_sum == nullptr ? T{1} : small;
  }
  [[nodiscard]] __device__ T whole() const noexcept {
    return found_divisor == nullptr ? divisor : *found_divisor;
  }
  [[nodiscard]] __device__ T factor(const loss_layout& job, std::size_t row) const noexcept {
    const loss_input& given = job.out_gradient;
    return job.is_total ? pinned::divide(given.factor<T>(0), whole())
                        : given.factor<T>(given.start(row));
  }
};

/// Writes each row's loss to `losses`, or without those writes `out`.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    class_kernel(const class_loss_job<T> job, pass<T> now, unsigned team, T* losses) {
  using pinned::divide, pinned::multiply, pinned::subtract;
  if (now.is_skipped()) return;
  const T zero = from_bits<T>(0);
  const std::size_t classes = job.classes;
  const unsigned member = threadIdx.x % team;
  for (std::size_t row = grid_thread() / team; row < job.rows; row += grid_threads() / team) {
    const std::size_t x_start = job.x.start(row);
    const std::size_t target_start = job.targets.start(row);
    const std::int64_t label = job.has_labels ? job.targets.elements.integer_at(target_start) : 0;
    const auto chosen = static_cast<std::size_t>(label);
    const bool counts = !job.has_labels || label != job.ignored;
    const auto x = [&](std::size_t i) {
      return job.x.elements.template real_at<T>(x_start + i * job.x.class_stride);
    };
    const auto part = [&](std::size_t i) {
      const T target =
          !job.has_labels
              ? job.targets.template factor<T>(target_start + i * job.targets.class_stride)
          : i == chosen ? T{1}
                        : zero;
      if (!job.is_dense) return target;
      return loss::part<T>(target, job.weight.template factor<T>(i * job.weight.class_stride),
                           job.kept, job.spread);
    };
    T peak = zero;
    T total = 1;
    const auto exponential = [&](std::size_t i) { return samebits::exp(subtract(x(i), peak)); };
    if (counts && job.takes_logits) {
      peak = team_tree<maximum, T>(team, classes, x);
      total = team_tree<plus, T>(team, classes, exponential);
    }
    if (job.is_gradient()) {
      const T factor = job.is_dense ? now.factor(job, row)
                                    : multiply(job.weight_of(label), now.factor(job, row));
      const T parts = job.is_dense ? team_tree<plus, T>(team, classes, part) : T{1};
      const std::size_t start = job.out.start(row);
      for (std::size_t i = member; i < classes; i += team) {
        T slope = counts && i == chosen ? loss::negated<T>(factor) : zero;
        if (counts && job.takes_logits) {
          slope = loss::class_slope<T>(divide(exponential(i), total), parts, part(i), factor);
        }
        job.out.elements.set(start + i * job.out.class_stride, slope);
      }
      continue;
    }
    const T log_total = samebits::log(total);
    const auto log = [&](std::size_t i) {
      const T logit = x(i);
      if (!job.takes_logits) return multiply(logit, now.zoom());
      return zoomed_log(subtract(subtract(logit, peak), log_total), logit, peak, now.zoom());
    };
    T result = zero;
    if (counts && job.is_dense) {
      result = team_tree<plus, T>(
          team, classes, [&](std::size_t i) { return loss::of_class<T>(part(i), log(i)); });
    } else if (counts) {
      result = loss::of_class<T>(job.weight_of(label), log(chosen));
    }
    if (member != 0) continue;
    if (losses != nullptr) {
      losses[row] = result;
    } else {
      job.out.elements.set(job.out.start(row), result);
    }
  }
}

// Each of these gives one of the terms of a sum.

template <real T>
struct stored_losses {
  const T* data;

  __device__ T operator()(std::size_t i, const pass<T>& /*now*/) const noexcept { return data[i]; }
};

template <real T>
struct label_weights {
  class_loss_job<T> job;

  __device__ T operator()(std::size_t row, const pass<T>& /*now*/) const noexcept {
    return job.weight_of(job.targets.elements.integer_at(job.targets.start(row)));
  }
};

/// One block sums each `span` of the terms.
template <real T, class Terms>
__global__ void __launch_bounds__(block_threads, least_blocks)
    sum_kernel(const Terms terms, std::size_t count, std::size_t span, pass<T> now, T* sums) {
  if (now.is_skipped()) return;
  const std::size_t first = blockIdx.x * span;
  const T sum = team_tree<plus, T>(block_threads, smaller(span, count - first),
                                   [&](std::size_t i) { return terms(first + i, now); });
  if (threadIdx.x == 0) sums[blockIdx.x] = count == 0 ? from_bits<T>(0) : sum;
}

template <real T, class Terms>
void enqueue_sum(const cuda_executor& on, const Terms& terms, std::size_t count, const pass<T>& now,
                 T* sum) {
  const std::size_t span = larger<std::size_t>(ceil_power_of_two(count / 4096 + 1), 1024);
  if (count <= span) return on.launch(sum_kernel<T, Terms>, 1, terms, count, span, now, sum);
  const scratch<T> sums{on, divide_up(count, span)};
  on.launch(sum_kernel<T, Terms>, sums.size(), terms, count, span, now, sums.data());
  on.launch(sum_kernel<T, stored_losses<T>>, 1, {sums.data()}, sums.size(), sums.size(), now, sum);
}

template <real T>
struct total_writer {
  pass<T> now;
  const T* sums;
  stored_output out;

  __device__ void operator()(std::size_t /*only*/) const noexcept {
    constexpr T zoom = loss_zoom<T>;
    if (!now.is_skipped()) out.set(0, loss_of_sums(sums, now.whole(), zoom));
  }
};

/// `enqueue(pass, sum)` sums the losses.
template <real T, class Enqueue>
void enqueue_total(const cuda_executor& on, const loss_layout& job, const pass<T>& plain,
                   const Enqueue& enqueue) {
  const scratch<T> sums{on, 2};
  pass<T> zoomed = plain;
  zoomed.plain_sum = sums.data();
  enqueue(plain, sums.data());
  enqueue(zoomed, sums.data() + 1);
  run_indices(on, 0, 1, 1, total_writer<T>{plain, sums.data(), job.out.elements});
}

template <real T>
__device__ SAMEBITS_INLINE T binary_result(const binary_loss_job<T>& job, const pass<T>& now,
                                           std::size_t i) noexcept {
  const auto read = [&](const loss_input& x) {
    return x.is_given() ? x.factor<T>(x.start(i)) : T{1};
  };
  const loss::binary_case<T> c{read(job.x), read(job.targets), read(job.weight),
                               read(job.positive_weight)};
  T found = scalar::or_bits(c.x, float_format<T>::sign);
  if (job.takes_logits) found = samebits::exp(found);
  if (job.is_gradient()) {
    const T factor = now.factor(job, i);
    return job.takes_logits ? loss::logit_slope<T>(c, found, factor)
                            : loss::probability_slope<T>(c, factor);
  }
  found = samebits::log1p(found);
  return job.takes_logits ? loss::of_logit<T>(c, found, now.zoom())
                          : loss::of_probability<T>(c, samebits::log(c.x), found, now.zoom());
}

/// Writes `out`, or else the sum of the losses of each block's elements.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    binary_kernel(const binary_loss_job<T> job, pass<T> now, T* sums, std::size_t first_block) {
  if (now.is_skipped()) return;
  const std::size_t block = first_block + blockIdx.x;
  const std::size_t i = block * block_threads + threadIdx.x;
  T result = i < job.rows ? binary_result(job, now, i) : identity<plus, T>();
  if (sums == nullptr) {
    if (i < job.rows) job.out.elements.set(job.out.start(i), result);
    return;
  }
  __shared__ T slots[warp_count<block_threads>];
  result = block_tree<block_threads>(result, static_cast<int>(threadIdx.x), block_threads, slots,
                                     plus{});
  if (threadIdx.x == 0) sums[block] = result;
}

/// The probabilities, and then the targets.
template <real T>
struct binary_rule {
  probability_rule<T> first;
  probability_rule<T> second;

  [[nodiscard]] __device__ bool broken_at(std::size_t i) const noexcept {
    const std::size_t count = first.array.rows.size();
    return i < count ? first.broken_at(i) : second.broken_at(i - count);
  }
  [[nodiscard]] __device__ probability_fault<T> fault_at(std::size_t i) const noexcept {
    const std::size_t count = first.array.rows.size();
    return i < count ? first.fault_at(i) : second.fault_at(i - count);
  }
};

template <real T>
pass<T> first_pass(const loss_layout& job, const device_check& check) {
  return {check.verdict(),
          job.is_mean ? in_default_mode([&] { return pinned::round_to<T>(job.rows); }) : T{1}};
}

}  // namespace device_losses

template <real T>
void run_loss(const cuda_executor& on, const class_loss_job<T>& job) {
  using namespace device_losses;
  const device_check check{on, job.has_labels ? job.rows : 0,
                           label_rule{job.targets, job.classes, job.ignored}};
  pass<T> plain = first_pass<T>(job, check);
  const scratch<T> divisor{on, 1};
  if (job.is_mean && job.has_labels) {
    enqueue_sum(on, label_weights<T>{job}, job.rows, plain, divisor.data());
    plain.found_divisor = divisor.data();
  }
  const std::size_t length = job.takes_logits || job.is_gradient() ? job.classes : 1;
  const unsigned team = team_size_for(
      job.rows, length, (job.takes_logits ? job.x.class_stride : job.out.class_stride) != 1);
  const auto enqueue_rows = [&](const pass<T>& now, T* losses) {
    if (job.rows == 0) return;
    on.launch(class_kernel<T>, blocks_for(job.rows, block_threads / team), job, now, team, losses);
  };
  if (job.is_gradient() || !job.is_total) return enqueue_rows(plain, nullptr);
  const scratch<T> losses{on, job.rows};
  enqueue_total(on, job, plain, [&](const pass<T>& now, T* sum) {
    enqueue_rows(now, losses.data());
    enqueue_sum(on, stored_losses<T>{losses.data()}, job.rows, now, sum);
  });
}

template <real T>
void run_loss(const cuda_executor& on, const binary_loss_job<T>& job) {
  using namespace device_losses;
  const device_check check{on, job.takes_logits || job.is_gradient() ? 0 : 2 * job.rows,
                           binary_rule<T>{{job.x, "probabilities"}, {job.targets, "targets"}}};
  const pass<T> plain = first_pass<T>(job, check);
  const std::size_t blocks = divide_up(job.rows, block_threads);
  if (job.is_gradient() || !job.is_total) {
    return launch_each(on, binary_kernel<T>, blocks, job, plain, nullptr);
  }
  const scratch<T> sums{on, blocks};
  enqueue_total(on, job, plain, [&](const pass<T>& now, T* sum) {
    launch_each(on, binary_kernel<T>, blocks, job, now, sums.data());
    enqueue_sum(on, stored_losses<T>{sums.data()}, blocks, now, sum);
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
