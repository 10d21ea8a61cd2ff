// Resampling, padding and their gradients on cuda_grid. A thread makes one element, and each mapped
// axis of a weighted sum is a launch.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/resample/definition.hpp>
#include <samebits/detail/ops/resample/job.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {
namespace resampling {

template <class Word>
__device__ SAMEBITS_INLINE void copy_word(const map_job& job, std::size_t from, std::size_t to) {
  static_cast<Word*>(job.to.data)[to] =
      from == no_source ? static_cast<Word>(job.fill) : job.from.element<Word>(from);
}

template <class Job>
__global__ void __launch_bounds__(block_threads) copy_kernel(const __grid_constant__ Job job) {
  for (std::size_t number = grid_thread(); number < job.count; number += grid_threads()) {
    std::size_t from = 0;
    std::size_t to = 0;
#pragma unroll 1
    for (std::size_t i = job.rank, rest = number; i-- > 0;) {
      const mapped_axis& axis = job.axes[i];
      const std::size_t outer = i == 0 ? 0 : rest / axis.map.output;
      const std::size_t at = rest - outer * axis.map.output;
      const std::size_t source = source_of(axis.map, at);
      from =
          source == no_source || from == no_source ? no_source : from + source * axis.from_stride;
      to += at * axis.to_stride;
      rest = outer;
    }
    if (job.bytes == 4) {
      copy_word<std::uint32_t>(job, from, to);
    } else if (job.bytes == 2) {
      copy_word<std::uint16_t>(job, from, to);
    } else if (job.bytes == 8) {
      copy_word<std::uint64_t>(job, from, to);
    } else {
      copy_word<std::uint8_t>(job, from, to);
    }
  }
}

/// One copy of these serves all kernels.
template <class Map>
__device__ __noinline__ source_list device_sources(const Map& map, std::size_t at) {
  return sources_of(map, at);
}

template <class Map>
__device__ __noinline__ double device_weight(const Map& map, std::size_t at, std::size_t source) {
  return weight_of(map, at, source);
}

template <class Map>
__global__ void __launch_bounds__(block_threads) totals_kernel(Map map, double* totals) {
  for (std::size_t at = grid_thread(); at < map.output; at += grid_threads()) {
    totals[at] = filter_total(map, at);
  }
}

/// If `width` is not 0, `spans` has each element's sources, and `weights` its first `width`
/// weights, in rows of `map.to()`. What they lack is computed where it is needed.
template <real T>
struct device_pass {
  axis_map map;
  std::size_t width;
  position_span* spans;
  T* weights;
  walk<3> elements;   ///< in `to`, in `from` without the mapped axis, and along that axis
  std::size_t first;  ///< where they start on that axis
  stored_input from;
  std::size_t from_step;
  stored_output to;
};

template <real T>
__global__ void __launch_bounds__(block_threads)
    table_kernel(const __grid_constant__ device_pass<T> pass) {
  const std::size_t size = pass.map.to();
  for (std::size_t i = grid_thread(); i < size * pass.width; i += grid_threads()) {
    const std::size_t k = i / size;
    const std::size_t at = i - k * size;
    const source_list list = device_sources(pass.map, at);
    if (k == 0) pass.spans[at] = {list.first, list.first + list.count};
    if (k < list.count) pass.weights[i] = convert<T>(device_weight(pass.map, at, list[k]));
  }
}

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    pass_kernel(const __grid_constant__ device_pass<T> pass) {
  for (std::size_t i = grid_thread(); i < pass.elements.size(); i += grid_threads()) {
    const auto place = pass.elements.at(i);
    const std::size_t at = pass.first + place.of[2];
    const source_list list =
        pass.width != 0 ? source_list::of(pass.spans[at]) : device_sources(pass.map, at);
    pass.to.set(place.of[0], sum_in_runs<T>(list.count, [&](std::size_t k, T sum) {
                  T weight = 1;
                  if (k < pass.width) {
                    weight = pass.weights[k * pass.map.to() + at];
                  } else if (pass.map.has_weights()) {
                    weight = convert<T>(device_weight(pass.map, at, list[k]));
                  }
                  const T x = pass.from.template real_at<T>(place.of[1] + list[k] * pass.from_step);
                  return pinned::fused_multiply_add(weight, x, sum);
                }));
  }
}

/// How many weights of each element are worth a table, in at most a megabyte or `bytes`.
template <real T>
std::size_t table_width(const axis_map& map, std::size_t bytes) noexcept {
  if (map.pads()) return 0;
  const bool widens = map.is_backwards || map.antialiases();
  const std::size_t width = support_of(map) * (widens ? divide_up(map.from(), map.to()) : 1) + 1;
  const std::size_t room = larger(bytes, std::size_t{1} << 20) / map.to();
  return sizeof(position_span) + width * sizeof(T) <= room ? width : 0;
}

/// The part of the result that has `last_shape`, and starts at `first` on the first pass's axis.
template <real T>
void sum_slab(const cuda_executor& on, const map_job& job, per_axis<> shape,
              const per_axis<>& last_shape, std::size_t first) {
  per_axis<> from_strides;
  for (std::size_t i = 0; i < job.rank; ++i) from_strides.push_back(job.axes[i].from_stride);
  const rooms_between rooms{job, shape, last_shape};
  const scratch<T> between{on, rooms.size()};
  stored_input from = job.from;
  for (std::size_t pass = 0; pass < job.passes; ++pass) {
    const std::size_t axis = job.order[pass];
    axis_map map = job.axes[axis].map;
    const scratch<double> totals{on, stores_totals(map) ? map.output : 0};
    if (totals.size() != 0) {
      on.launch(totals_kernel<axis_map>, blocks_for(map.output), map, totals.data());
      map.totals = totals.data();
    }
    shape[axis] = last_shape[axis];
    const bool is_last = pass + 1 == job.passes;
    const stored_output to =
        is_last ? job.to : stored_output{between.data() + rooms.start(pass), element_kind_of<T>};
    per_axis<> to_strides = shape;
    per_axis<> along = shape;
    for (std::size_t i = job.rank, stride = 1; i-- > 0; stride *= shape[i]) {
      to_strides[i] = is_last ? job.axes[i].to_stride : stride;
      along[i] = i == axis ? 1 : 0;
    }
    const std::size_t from_step = from_strides[axis];
    from_strides[axis] = 0;
    const walk elements{walk_order::indices, shape, to_strides, from_strides, along};
    const std::size_t width = table_width<T>(map, elements.size());
    const scratch<position_span> spans{on, width == 0 ? 0 : map.to()};
    const scratch<T> weights{on, width * map.to()};
    const device_pass<T> work{
        map,       width, spans.data(), weights.data(), elements, pass == 0 ? first : 0, from,
        from_step, to};
    if (width != 0) on.launch(table_kernel<T>, blocks_for(weights.size()), work);
    on.launch(pass_kernel<T>, blocks_for(elements.size()), work);
    from = {to.data, to.kind};
    from_strides = to_strides;
  }
}

}  // namespace resampling

template <class Job>
void run_copies(const cuda_executor& on, const Job& job) {
  on.launch(resampling::copy_kernel<Job>, blocks_for(job.count), job);
}

/// Between passes it keeps half the memory of the tensors, or `least_bytes` if that is more. To
/// that end it cuts an axis where slabs share no work: that of the first pass, or one without any.
template <real T>
void run_taps(const cuda_executor& on, const tap_job<T>& job,
              std::size_t least_bytes = std::size_t{32} << 20) {
  per_axis<> shape;
  per_axis<> last_shape;
  std::size_t from_bytes = real_bytes(job.from.kind);
  for (std::size_t i = 0; i < job.rank; ++i) {
    shape.push_back(job.axes[i].map.from());
    last_shape.push_back(job.axes[i].map.to());
    from_bytes *= shape[i];
  }
  const std::size_t slabs =
      divide_up(rooms_between{job, shape, last_shape}.size() * sizeof(T),
                larger(least_bytes, (from_bytes + job.count * job.bytes) / 2));
  std::size_t cut = job.order[0];
  for (std::size_t i = job.rank; i-- > 0;) {
    if (job.axes[i].map.changes_nothing() && shape[i] >= smaller(slabs, last_shape[cut])) cut = i;
  }
  const bool is_mapped = cut == job.order[0];
  const std::size_t length = last_shape[cut];
  const std::size_t most = slabs <= 1 ? length : larger<std::size_t>(length / slabs, 1);
  map_job slab = job;
  for (std::size_t first = 0; first < length; first += most) {
    last_shape[cut] = smaller(most, length - first);
    slab.to.data = address_of(job.to, first * job.axes[cut].to_stride);
    if (!is_mapped) {
      shape[cut] = last_shape[cut];
      slab.from.data = address_of(job.from, first * job.axes[cut].from_stride);
    }
    resampling::sum_slab<T>(on, slab, shape, last_shape, is_mapped ? first : 0);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
