// The norms, and the functions of a tensor's rows, on cuda_grid. Each pass sums the planes, joins
// them into sets, and updates the sets' numbers, which wait in scratch memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/ops/norms/request.hpp>
#include <samebits/detail/ops/norms/rows.hpp>
#include <samebits/detail/ops/norms/sums.cuh>
#include <samebits/detail/ops/statistics/device.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

enum class set_step : std::uint8_t {
  start,
  centre,
  judge,
  zoomed_centre,
  better_centre,
  zoomed_squares,
  means,
  parameters  ///< for each weight, not for each set
};

template <real T>
struct set_updater {
  norm_job<T> job;
  set_step step;
  const sum_pair<T>* totals;
  set_state<T>* states;

  __device__ void operator()(std::size_t i) const {
    if (step == set_step::parameters) {
      job.bias_gradient.set_if_given(i, totals[i].first);
      job.weight_gradient.set_if_given(i, totals[i].second);
    } else if (step == set_step::means) {
      states[i].means = means(i);
    } else if (step == set_step::start || !states[i].is_final) {
      T variance{};
      set_state<T>& state = states[i];
      state.is_final = advance(i, state.row, variance);
      if (state.is_final && !job.dy.is_given()) record(job, i, state.row, variance);
    }
  }

 private:
  __device__ SAMEBITS_INLINE sum_pair<T> means(std::size_t i) const {
    using pinned::divide, pinned::multiply;
    const T weight = job.pools() ? job.weight.value_or(i, T{1}) : T{1};
    const T first = divide(multiply(totals[i].first, weight), job.constants.count);
    return {job.kind == norm_kind::rms ? from_bits<T>(0) : first,
            divide(multiply(totals[i].second, weight), job.constants.count)};
  }

  /// Returns whether the numbers are final.
  __device__ SAMEBITS_INLINE bool advance(std::size_t i, row_state<T>& row, T& variance) const {
    if (step == set_step::start) {
      if (job.is_inference) {
        row = running_state(job, i);
        return true;
      }
      if (job.dy.is_given() && job.has_saved() && restore(job, i, row)) return true;
      row = initial_state<T>();
      return false;
    }
    const T total = totals[i].first;
    if (step == set_step::centre) {
      row = after_pass<centre_pass>(row, total, job.constants);
    } else if (step == set_step::judge) {
      row = scalar::updated_lanes<row_update::inverse_deviation, T>(row, total, job.constants);
      variance = pinned::divide(total, job.constants.freedom);
      return !has_zoom(row);
    } else if (step == set_step::zoomed_centre) {
      row = after_zoomed_pass<row_update::centre>(row, total, job.constants);
    } else if (step == set_step::better_centre) {
      row = after_zoomed_pass<row_update::better_centre>(row, total, job.constants);
    } else {
      variance = finish_zoomed(row, total, job.constants);
    }
    return step == set_step::zoomed_squares;
  }
};

/// A thread takes every `step`-th position of a plane, and its neighbours the memory next to that.
template <real T>
struct plane_writer {
  static constexpr int run = 4;

  norm_job<T> job;
  const set_state<T>* states;
  const sum_pair<T>* totals;  ///< of a softmax's rows
  std::size_t step;
  bool across;

  __device__ void operator()(std::size_t i) const {
    const std::size_t inner = across ? job.channels : step;
    const std::size_t middle = across ? step : job.channels;
    const std::size_t line = i / inner;
    const std::size_t n = line / middle;
    const std::size_t c = across ? i - line * inner : line - n * middle;
    const std::size_t first = across ? line - n * middle : i - line * inner;
    const std::size_t set = job.pools() ? c : (n * job.channels + c) / job.group_size;
    T x[run];  // a store may change the input, so all loads go first
    T dy[run];
#pragma unroll
    for (int k = 0; k < run; ++k) {
      const std::size_t p = smaller(first + static_cast<unsigned>(k) * step, job.positions - 1);
      x[k] = job.x.template real_at<T>(job.x.at(n, c, p));
      dy[k] = job.dy.is_given() ? job.dy.template real_at<T>(job.dy.at(n, c, p)) : T{};
    }
    if (job.is_softmax()) {
      softmax_gradients(set, x, dy);
    } else {
      normalize(states[set], c, first, x, dy);
    }
#pragma unroll
    for (int k = 0; k < run; ++k) {
      const std::size_t p = first + static_cast<unsigned>(k) * step;
      if (p < job.positions) job.out.set(job.out.at(n, c, p), x[k]);
    }
  }

 private:
  __device__ SAMEBITS_INLINE void softmax_gradients(std::size_t set, T (&y)[run],
                                                    const T (&dy)[run]) const {
    using pinned::multiply, pinned::subtract;
    const bool is_log = job.kind == norm_kind::log_softmax;
    const T total = job.totals != nullptr ? static_cast<const T*>(job.totals)[set]
                    : is_log              ? totals[set].first
                                          : totals[set].second;
#pragma unroll
    for (int k = 0; k < run; ++k) {
      y[k] = is_log ? subtract(dy[k], multiply(samebits::exp(y[k]), total))
                    : multiply(subtract(dy[k], total), y[k]);
    }
  }

  __device__ SAMEBITS_INLINE void normalize(const set_state<T>& state, std::size_t c,
                                            std::size_t first, T (&x)[run],
                                            const T (&dy)[run]) const {
    const row_state<T> row = state.row;
    const bool is_gradient = job.dy.is_given();
    scalar::plane_numbers<T> plane{row.rest,
                                   row.scale,
                                   job.weight.value_or(job.is_of_rows() ? 0 : c, T{1}),
                                   is_gradient ? T{} : job.bias.value_or(c, identity<plus, T>()),
                                   T{},
                                   inverse_of(row)};
    if (is_gradient && !job.is_inference) {
      plane.offset = state.means.first;
      plane.slope = state.means.second;
    }
#pragma unroll
    for (int k = 0; k < run; ++k) {
      if (job.is_of_rows()) {
        plane.weight = job.weight.value_or(
            smaller(first + static_cast<unsigned>(k) * step, job.positions - 1), T{1});
      }
      const T deviation = deviation_in(row, x[k]);
      if (!is_gradient) {
        x[k] = scalar::mapped<plane_map::normalized, T>(plane, deviation, T{});
      } else if (job.is_inference) {
        x[k] = pinned::multiply(pinned::multiply(dy[k], plane.weight), plane.factor);
      } else {
        x[k] = scalar::mapped<plane_map::gradient, T>(plane, deviation, dy[k]);
      }
    }
  }
};

template <real T>
class device_norm {
 public:
  device_norm(const cuda_executor& on, const norm_job<T>& job)
      : on_(on),
        job_(job),
        planes_(job.samples * job.channels),
        sets_(job.pools() ? job.channels : planes_ / job.group_size),
        weights_(job.parameters()),
        states_(on, job.is_softmax() ? 0 : sets_),
        sums_(on, job.is_inference && !job.has_parameter_gradients() ? 0 : planes_),
        joined_(on, larger(sets_ == planes_ ? 0 : sets_,
                           job.has_parameter_gradients() ? weights_ : 0)) {}

  void run() const {
    if (!job_.is_softmax()) {
      find_statistics();
      if (job_.dy.is_given()) find_means();
    } else if (job_.totals == nullptr) {
      sum(device_terms::moments, job_.kind == norm_kind::softmax ? job_.x : plane_input{}, {});
    }
    if (!job_.out.is_given()) return;
    const std::size_t step = divide_up(job_.positions, plane_writer<T>::run);
    run_indices(on_, 0, planes_ * step, 1,
                plane_writer<T>{job_, states_.data(), sums_.data(), step, job_.suits_crossing()});
  }

 private:
  void update(set_step step, const sum_pair<T>* totals) const {
    run_indices(on_, 0, step == set_step::parameters ? weights_ : sets_, 1,
                set_updater<T>{job_, step, totals, states_.data()});
  }

  void sum(device_terms kind, const plane_input& x, const plane_input& weight) const {
    sum_planes<T>(on_,
                  {kind, x, job_.dy, weight, job_.channels, states_.data(),
                   job_.pools() ? 0 : job_.groups(), job_.group_size},
                  job_.x, planes_, job_.positions, sums_.data());
  }

  [[nodiscard]] const sum_pair<T>* join_samples() const {
    if (job_.samples == 1) return sums_.data();
    sum_pairs(on_, sums_.data(), {job_.channels, job_.samples, 1, job_.channels}, job_.channels, {},
              joined_.data());
    return joined_.data();
  }

  /// Each plane of a group is first multiplied by its channel's `weight`.
  [[nodiscard]] const sum_pair<T>* join_sets(plane_input weight) const {
    if (job_.pools()) return join_samples();
    const std::size_t size = job_.group_size;
    if (size == 1 && !weight.is_given()) return sums_.data();
    weight.channel = size * weight.position;
    // A line of one pair is read and written by one thread.
    sum_pair<T>* const out = size == 1 ? sums_.data() : joined_.data();
    sum_pairs(on_, sums_.data(), {sets_, size, size, 1}, job_.groups(), weight, out);
    return out;
  }

  void find_statistics() const {
    update(set_step::start, nullptr);
    if (job_.is_inference) return;
    for (const set_step step : {set_step::centre, set_step::judge, set_step::zoomed_centre,
                                set_step::better_centre, set_step::zoomed_squares}) {
      const bool of_squares = step == set_step::judge || step == set_step::zoomed_squares;
      if (!of_squares && job_.kind == norm_kind::rms) continue;
      sum(of_squares ? device_terms::squares : device_terms::deviations, job_.x, {});
      update(step, join_sets({}));
    }
  }

  void find_means() const {
    const bool has_parameters = job_.has_parameter_gradients();
    const bool needs_means = job_.out.is_given() && !job_.is_inference;
    if (job_.is_of_rows()) {
      if (has_parameters) {
        sum_planes<T>(on_,
                      {device_terms::moments,
                       job_.x.transposed(),
                       job_.dy.transposed(),
                       {},
                       job_.positions,
                       states_.data(),
                       0,
                       1,
                       true},
                      job_.x.transposed(), job_.positions, job_.channels, joined_.data());
        update(set_step::parameters, joined_.data());
      }
      if (!needs_means) return;
      sum(device_terms::moments, job_.x, job_.weight);
      return update(set_step::means, sums_.data());
    }
    if (!has_parameters && !needs_means) return;
    sum(device_terms::moments, job_.x, {});
    const sum_pair<T>* const of_channels =
        has_parameters || job_.pools() ? join_samples() : nullptr;
    if (has_parameters) update(set_step::parameters, of_channels);
    if (needs_means) update(set_step::means, job_.pools() ? of_channels : join_sets(job_.weight));
  }

  const cuda_executor& on_;
  const norm_job<T>& job_;
  std::size_t planes_;
  std::size_t sets_;
  std::size_t weights_;
  scratch<set_state<T>> states_;
  scratch<sum_pair<T>> sums_;
  scratch<sum_pair<T>> joined_;
};

/// A block whose numbers, 2 for each plane and 9 for each set, take less memory than the tensors.
/// It is whole channels of a batch, or else whole samples or a part of one.
inline plane_range block_on_device(const norm_layout& job) noexcept {
  const std::size_t planes = job.samples * job.channels;
  const std::size_t size = planes * job.positions;
  const std::size_t most = floor_power_of_two(larger<std::size_t>(size / 16, 4096));
  if (job.pools()) return {0, job.samples, 0, smaller(most, job.channels)};
  if (planes <= most || 2 * planes + 9 * (planes / job.group_size) <= size) {
    return {0, job.samples, 0, job.channels};
  }
  return {0, floor_power_of_two(larger<std::size_t>(most / job.channels, 1)), 0,
          smaller(larger(most - most % job.group_size, job.group_size), job.channels)};
}

/// The job of one such block.
template <real T>
norm_job<T> part_of(const norm_job<T>& job, const plane_range& at) noexcept {
  norm_job<T> part = job;
  part.samples = at.samples;
  part.channels = at.channels;
  part.x = job.x.from(at.sample, at.channel);
  part.dy = job.dy.from(at.sample, at.channel);
  part.out = job.out.from(at.sample, at.channel);
  const std::size_t first = job.is_of_rows() ? 0 : at.channel;
  for (plane_input* vector : {&part.weight, &part.bias}) *vector = vector->from(0, 0, first);
  for (plane_output* vector :
       {&part.running_mean, &part.running_variance, &part.weight_gradient, &part.bias_gradient}) {
    *vector = vector->from(0, 0, first);
  }
  const std::size_t set = (at.sample * job.channels + at.channel) / job.group_size;
  for (void** saved : {&part.mean, &part.inverse_deviation}) {
    if (*saved != nullptr) *saved = static_cast<T*>(*saved) + set;
  }
  if (job.totals != nullptr) part.totals = static_cast<const T*>(job.totals) + set;
  return part;
}

template <real T>
void run_device_blocks(const cuda_executor& on, const norm_job<T>& job, const void* /*none*/) {
  const block_grid blocks{job, block_on_device(job)};
  const std::size_t length = job.parameters();
  const scratch<sum_pair<T>> parts{on, blocks.parts > 1 ? (blocks.parts + 1) * length : 0};
  for (std::size_t i = 0; i < blocks.count; ++i) {
    norm_job<T> part = part_of(job, blocks[i]);
    if (blocks.parts > 1) {
      const plane_output pairs{{parts.data(), element_kind_of<T>}, 0, 1, 2};
      part.bias_gradient = pairs.from(0, 0, blocks.place_in_parts(i, length));
      part.weight_gradient = part.bias_gradient.from(0, 1);
    }
    device_norm<T>{on, part}.run();
  }
  if (blocks.parts <= 1) return;
  sum_pair<T>* const sums = parts.data() + blocks.parts * length;
  sum_pairs(on, parts.data(), {length, blocks.parts, 1, length}, length, {}, sums);
  run_indices(on, 0, length, 1, set_updater<T>{job, set_step::parameters, sums, nullptr});
}

template <real T>
void run_norm(const cuda_executor& on, const norm_request<T>& request) {
  run_on_planes<T, cuda_executor>(on, request, run_device_blocks<T>);
}

/// Copies between a tensor's rows, from `first` on, and a row-major matrix.
template <real T>
struct row_copier {
  plane_output rows;
  std::size_t channels;
  std::size_t length;
  std::size_t first;
  T* matrix;
  bool back;

  __device__ void operator()(std::size_t i) const {
    const std::size_t row = first + i / length;
    const std::size_t at = rows.at(row / channels, row % channels, i % length);
    if (back) {
      rows.set(at, matrix[i]);
    } else {
      matrix[i] = rows.real_at<T>(at);
    }
  }
};

/// Rows that are no matrix of `T` are copied to one, half of them at a time.
template <real T>
void run_device_rows(const cuda_executor& on, const norm_job<T>& job, const void* function) {
  const rows_function run = *static_cast<const rows_function*>(function);
  const std::size_t length = job.positions;
  const std::size_t rows = job.samples * job.channels;
  const auto read = [&](const plane_input& from, std::size_t first, std::size_t count, T* to) {
    const plane_output array{
        {const_cast<void*>(from.data), from.kind}, from.sample, from.channel, from.position};
    run_indices(on, 0, count, 1, row_copier<T>{array, job.channels, length, first, to, false});
  };
  const scratch<T> weight{on, needs_copy<T>(job.weight) ? length : 0};
  const scratch<T> bias{on, needs_copy<T>(job.bias) ? length : 0};
  read(job.weight, 0, weight.size(), weight.data());
  read(job.bias, 0, bias.size(), bias.data());
  const row_job<T> whole = row_job_of(job, weight.data(), bias.data());
  if (is_matrix<T>(job)) return run(&on, &whole);
  const std::size_t height = divide_up(rows, 2);
  const scratch<T> room{on, height * length};
  for (std::size_t first = 0; first < rows; first += height) {
    const std::size_t count = smaller(height, rows - first);
    read(job.x, first, count * length, room.data());
    const row_job<T> part = rows_in(whole, first, count, length, room.data());
    run(&on, &part);
    run_indices(on, 0, count * length, 1,
                row_copier<T>{job.out, job.channels, length, first, room.data(), true});
  }
}

template <real T>
void run_rows_of_tensor(const cuda_executor& on, const norm_request<T>& request,
                        rows_function run) {
  run_on_planes<T, cuda_executor>(on, request, run_device_rows<T>, static_cast<const void*>(&run));
}

}  // namespace samebits::SAMEBITS_DETAIL
