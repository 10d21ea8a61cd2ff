// A checked call of a norm, and how any executor sees its tensors as planes.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The job lacks its sizes, and the planes of these three tensors.
template <real T>
struct norm_request {
  norm_job<T> job;
  erased_tensor x;
  erased_tensor dy;
  erased_tensor out;
  std::size_t sets;
  std::size_t parameters;  ///< how many weights there can be
  bool wants_one_sample;   ///< all rows then count as its channels
};

inline std::size_t size_of_axes(const per_axis<>& shape, std::size_t first,
                                std::size_t last) noexcept {
  std::size_t size = 1;
  for (; first < last; ++first) size *= shape[first];
  return size;
}

/// The axes before `channel` are samples, and those from `position` on are positions.
struct plane_axes {
  std::size_t channel;
  std::size_t position;

  /// Finds the three strides, if the axes of each kind can count as one.
  [[gnu::noinline]] bool merge(const erased_tensor& x, std::size_t (&strides)[3]) const noexcept {
    std::size_t sizes[] = {1, 1, 1};
    strides[0] = strides[1] = strides[2] = 1;
    for (std::size_t i = x.rank(); i-- > 0;) {
      const std::size_t k = i < channel ? 0 : i < position ? 1 : 2;
      if (x.shape[i] == 1) continue;
      if (sizes[k] == 1) strides[k] = x.strides[i];
      if (x.strides[i] != sizes[k] * strides[k]) return false;
      sizes[k] *= x.shape[i];
    }
    return true;
  }

  [[nodiscard]] bool fits(const erased_tensor& x) const noexcept {
    std::size_t strides[3];
    return merge(x, strides);
  }
};

/// Copies between two tensors of one shape.
template <real T>
struct tensor_copier {
  walk<2> views;
  stored_output to;
  stored_input from;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const noexcept {
    const auto at = views.at(i);
    to.set(at.of[0], from.real_at<T>(at.of[1]));
  }
};

template <real T, class Executor>
[[gnu::noinline]] void copy_tensor(const Executor& on, const erased_tensor& from,
                                   const erased_tensor& to) {
  const tensor_copier<T> copier{
      {walk_order::memory, to.shape, to.strides, from.strides}, to.to_write(), from.to_read()};
  run_indices(on, 0, copier.views.size(), callable_grain, copier);
}

/// A tensor as planes. If its strides do not allow that, a row-major copy stands in for it.
template <real T, class Executor>
class as_planes {
 public:
  [[gnu::noinline]] as_planes(const Executor& on, const erased_tensor& x, const plane_axes& axes,
                              bool is_input)
      : given_(x),
        memory_(on, axes.merge(x, strides_)
                        ? 0
                        : divide_up(size_of_axes(x.shape, 0, x.rank()) * x.bytes, sizeof(T))) {
    if (memory_.size() == 0) return;
    axes.merge(copy(), strides_);
    if (is_input) copy_tensor<T>(on, x, copy());
  }

  template <class Void>
  [[nodiscard]] plane_array<Void> array() const noexcept {
    void* const first = memory_.size() == 0 ? given_.to_write().data : memory_.data();
    return {{first, given_.kind}, strides_[0], strides_[1], strides_[2]};
  }

  void write_back(const Executor& on) const {
    if (memory_.size() != 0) copy_tensor<T>(on, copy(), given_);
  }

 private:
  [[nodiscard, gnu::noinline]] erased_tensor copy() const noexcept {
    erased_tensor dense = given_;
    dense.first = memory_.data();
    for (std::size_t i = 0; i < dense.rank(); ++i) {
      dense.strides[i] = size_of_axes(dense.shape, i + 1, dense.rank());
    }
    return dense;
  }

  const erased_tensor& given_;
  std::size_t strides_[3]{};
  scratch<T> memory_;
};

/// Without elements, the statistics are NaN and the parameters' gradients +0.
template <real T>
struct empty_results {
  norm_job<T> job;
  std::size_t sets;
  std::size_t parameters;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const noexcept {
    const T nan = from_bits<T>(float_format<T>::nan);
    const T zero = from_bits<T>(0);
    if (i < sets) {
      save_statistics<T>(
          job.is_inference ? running_state(job, i) : row_state<T>{nan, nan, zero, zero}, i,
          static_cast<T*>(job.mean), static_cast<T*>(job.inverse_deviation));
    }
    if (i >= parameters) return;
    job.weight_gradient.set_if_given(i, zero);
    job.bias_gradient.set_if_given(i, zero);
  }
};

template <real T>
plane_axes axes_for(const norm_request<T>& request) noexcept {
  if (!request.job.is_of_rows()) return {1, 2};
  const std::size_t last = larger<std::size_t>(request.x.rank(), 1) - 1;
  for (std::size_t first = 0; first < last && !request.wants_one_sample; ++first) {
    const plane_axes axes{first, last};
    if (axes.fits(request.x) && axes.fits(request.dy) && axes.fits(request.out)) return axes;
  }
  return {0, last};
}

/// Completes the job, and calls `run(job, context)` unless it has no elements.
template <real T, class Executor>
[[gnu::noinline]] void run_on_planes(const Executor& on, const norm_request<T>& request,
                                     void (*run)(const Executor&, const norm_job<T>&, const void*),
                                     const void* context = nullptr) {
  norm_job<T> job = request.job;
  if (request.x.empty()) {
    const bool saves =
        !request.dy.has_value() && (job.mean != nullptr || job.inverse_deviation != nullptr);
    const empty_results<T> results{job, saves ? request.sets : 0,
                                   job.has_parameter_gradients() ? request.parameters : 0};
    run_indices(on, 0, larger(results.sets, results.parameters), kernel_grain, results);
    return;
  }
  const plane_axes axes = axes_for(request);
  const per_axis<>& shape = request.x.shape;
  job.samples = size_of_axes(shape, 0, axes.channel);
  job.channels = size_of_axes(shape, axes.channel, axes.position);
  job.positions = size_of_axes(shape, axes.position, shape.size());
  const as_planes<T, Executor> x{on, request.x, axes, true};
  const as_planes<T, Executor> dy{on, request.dy, axes, true};
  const as_planes<T, Executor> out{on, request.out, axes, false};
  job.x = x.template array<const void>();
  job.dy = dy.template array<const void>();
  job.out = out.template array<void>();
  if (job.pools() && job.positions == 1) {  // the same trees, with fewer and longer planes
    job.positions = job.samples;
    job.samples = 1;
    job.x.position = job.x.sample;
    job.dy.position = job.dy.sample;
    job.out.position = job.out.sample;
  }
  run(on, job, context);
  out.write_back(on);
}

}  // namespace samebits::SAMEBITS_DETAIL
