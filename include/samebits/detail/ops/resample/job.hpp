// Resampling and padding as plain data. Both map each axis by a rule of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The first four are in the order of `pad_mode`, and the next four in that of `interpolation`.
enum class map_rule : std::uint8_t {
  constant,
  reflect,
  replicate,
  circular,
  nearest,
  nearest_exact,
  linear,
  cubic,
  antialiased_linear,
  antialiased_cubic
};

/// How the `output` positions of an axis come from its `input` positions.
struct axis_map {
  std::size_t input = 1;
  std::size_t output = 1;
  std::int64_t before = 0;  ///< padding
  double numerator = 1;     ///< over `denominator`: the inputs from one output to the next
  double denominator = 1;
  const double* totals = nullptr;  ///< each output's `filter_total`, if they are stored
  float narrow_step = 0;           ///< the quotient above, if `nearest` works in float
  map_rule rule = map_rule::constant;
  bool aligns_corners = false;
  bool is_backwards = false;  ///< for a gradient, which goes from the outputs to the inputs

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool pads() const noexcept {
    return rule <= map_rule::circular;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool has_weights() const noexcept {
    return rule >= map_rule::linear;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool antialiases() const noexcept {
    return rule >= map_rule::antialiased_linear;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool changes_nothing() const noexcept {
    return pads() && before == 0 && input == output;
  }

  /// The sizes in the direction of the work.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t from() const noexcept {
    return is_backwards ? output : input;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t to() const noexcept {
    return is_backwards ? input : output;
  }
};

struct mapped_axis {
  axis_map map;
  std::size_t from_stride = 1;
  std::size_t to_stride = 1;
};

struct map_job {
  stored_input from;
  stored_output to;
  std::size_t bytes;   ///< of an element of `to`
  std::uint64_t fill;  ///< its bits where it has no source
  std::size_t count;   ///< of those elements
  bool copies;
  std::size_t rank;
  mapped_axis axes[max_rank];  ///< outermost in memory first
  std::size_t passes;
  std::size_t order[max_rank];  ///< the axis of each pass
};

/// A job whose elements are weighted sums in `T`.
template <real T>
struct tap_job : map_job {};

/// The passes but the last write to two parts of scratch memory in turn.
class rooms_between {
 public:
  rooms_between(const map_job& job, per_axis<> shape, const per_axis<>& last_shape) noexcept {
    for (std::size_t pass = 0; pass + 1 < job.passes; ++pass) {
      shape[job.order[pass]] = last_shape[job.order[pass]];
      std::size_t count = 1;
      for (const std::size_t size : shape) count *= size;
      sizes_[pass % 2] = larger(sizes_[pass % 2], larger<std::size_t>(count, 1));
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return sizes_[0] + sizes_[1]; }
  [[nodiscard]] std::size_t start(std::size_t pass) const noexcept { return pass % 2 * sizes_[0]; }

 private:
  std::size_t sizes_[2]{};
};

/// The axes that shrink from first to last, and then the others from last to first. So no pass
/// gives more elements than the larger tensor has. `places` tells where each axis is in the job.
inline void order_passes(map_job& job, const axis_map* maps, const std::size_t* places,
                         std::size_t rank) noexcept {
  for (std::size_t turn = 0; turn < 2 * rank; ++turn) {
    const std::size_t i = turn < rank ? turn : 2 * rank - 1 - turn;
    if (!maps[i].changes_nothing() && (maps[i].to() < maps[i].from()) == (turn < rank)) {
      job.order[job.passes++] = places[i];
    }
  }
  if (job.passes == 0) job.passes = 1;  // which converts
}

/// `maps` has one for each axis. `may_copy` says that no element has several sources or a weight.
[[gnu::noinline]] inline map_job map_job_of(const erased_tensor& from, const erased_tensor& to,
                                            const axis_map* maps, bool may_copy,
                                            std::uint64_t fill = 0) noexcept {
  map_job job{from.to_read(), to.to_write(), to.bytes, fill, 1, false, 0, {}, 0, {}};
  const bool only_fills = from.empty();
  job.copies = only_fills || (may_copy && from.kind == to.kind);
  const std::size_t rank = to.rank();
  std::size_t from_count = 1;
  for (std::size_t i = 0; i < rank; ++i) {
    job.count *= to.shape[i];
    from_count *= from.shape[i];
  }
  const erased_tensor& leader = job.copies || job.count >= from_count ? to : from;
  const auto distance = [&](std::size_t i) {
    return leader.shape[i] == 1 ? highest<std::size_t> : leader.strides[i];
  };
  std::size_t sorted[max_rank]{};
  for (std::size_t i = 0; i < rank; ++i) {
    std::size_t place = i;
    for (; place > 0 && distance(sorted[place - 1]) < distance(i); --place) {
      sorted[place] = sorted[place - 1];
    }
    sorted[place] = i;
  }
  std::size_t places[max_rank]{};
  for (std::size_t k = 0; k < rank; ++k) {
    const std::size_t i = sorted[k];
    mapped_axis next{only_fills ? axis_map{0, to.shape[i]} : maps[i], from.strides[i],
                     to.strides[i]};
    if (next.map.changes_nothing()) {
      const std::size_t size = next.map.input;
      if (size == 1) continue;
      const mapped_axis& outer = job.axes[job.rank == 0 ? 0 : job.rank - 1];
      if (job.rank != 0 && outer.map.changes_nothing() &&
          outer.from_stride == size * next.from_stride &&
          outer.to_stride == size * next.to_stride) {
        next.map.input = next.map.output = size * outer.map.input;
        --job.rank;
      }
    }
    places[i] = job.rank;
    job.axes[job.rank++] = next;
  }
  job.rank = larger<std::size_t>(job.rank, 1);
  if (!job.copies) order_passes(job, maps, places, rank);
  return job;
}

/// `run_copies` and `run_taps` are overloaded on the executor.
template <real T, class Executor>
void run_map(const Executor& on, const map_job& job) {
  if (job.count == 0) return;
  if (job.copies) {
    run_copies(on, job);
  } else {
    run_taps(on, tap_job<T>{job});
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
