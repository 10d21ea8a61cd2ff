// The norms and the gradients of rows, as data that each executor runs in its own way.
//
// A tensor has samples, channels and positions. A *plane* is the positions of one channel of one
// sample; for a function of rows, it is a row. A *set* is the planes that share their statistics: a
// channel of all samples, a group of one, or a row. A set's sum is the tree of its planes' trees,
// which suits vectors whether positions or channels are neighbours in memory.
//
// A set has the `row_state` of a row of `layer_norm`, and goes through the same passes.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

enum class norm_kind : std::uint8_t { batch, group, layer, rms, softmax, log_softmax };

/// The moments are two terms at once: dy, and dy times the standardized element.
enum class plane_term : std::uint8_t {
  element,
  squared_deviation,
  product,
  moments,
  weighted_moments  ///< of dy times its position's weight
};

enum class plane_map : std::uint8_t {
  normalized,
  softmax_gradient,
  gradient,
  weighted_gradient  ///< with a weight for each position
};

template <class Void>
struct plane_array : stored_array<Void> {
  std::size_t sample;
  std::size_t channel;
  std::size_t position;  ///< the only stride of a vector

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t at(std::size_t n, std::size_t c,
                                                    std::size_t p = 0) const noexcept {
    return n * sample + c * channel + p * position;
  }

  /// The part from that corner on.
  [[nodiscard]] plane_array from(std::size_t n, std::size_t c, std::size_t p = 0) const noexcept {
    if (!this->is_given()) return *this;
    return {{address_of(*this, at(n, c, p)), this->kind}, sample, channel, position};
  }

  [[nodiscard]] plane_array transposed() const noexcept {
    return {{this->data, this->kind}, sample, position, channel};
  }

  /// Of a vector.
  template <real T>
  [[nodiscard]] SAMEBITS_HOST_DEVICE T value_or(std::size_t i, T missing) const noexcept {
    return this->is_given() ? this->template real_at<T>(i * position) : missing;
  }

  template <real T>
  SAMEBITS_HOST_DEVICE void set_if_given(std::size_t i, T value) const noexcept {
    if (this->is_given()) this->set(i * position, value);
  }
};

using plane_input = plane_array<const void>;
using plane_output = plane_array<void>;

/// All that does not need arithmetic. For the softmaxes, `x` is the result of the forward pass.
struct norm_layout {
  norm_kind kind;
  bool is_inference;
  std::size_t samples;
  std::size_t channels;
  std::size_t positions;
  std::size_t group_size;  ///< in channels
  plane_input x;
  plane_input dy;    ///< only in a gradient
  plane_output out;  ///< or the gradient of x
  plane_input weight;
  plane_input bias;
  plane_output running_mean;
  plane_output running_variance;
  plane_output weight_gradient;
  plane_output bias_gradient;
  void* mean;  ///< for each set, or null
  void* inverse_deviation;
  const void* totals;  ///< for each row of a softmax's gradient, if the tree is not to find them

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool pools() const noexcept {
    return kind == norm_kind::batch;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_of_rows() const noexcept {
    return kind >= norm_kind::layer;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_softmax() const noexcept {
    return kind >= norm_kind::softmax;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t groups() const noexcept {
    return channels / group_size;
  }
  [[nodiscard]] std::size_t parameters() const noexcept {
    return is_of_rows() ? positions : channels;
  }
  [[nodiscard]] bool has_parameter_gradients() const noexcept {
    return weight_gradient.is_given() || bias_gradient.is_given();
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool has_saved() const noexcept {
    return inverse_deviation != nullptr && (mean != nullptr || kind == norm_kind::rms);
  }

  /// Whether it is quicker to take one position of many channels than many positions of one.
  [[nodiscard]] bool suits_crossing() const noexcept {
    if (channels == 1) return false;
    return positions < smaller<std::size_t>(channels, 8) ||
           (x.position != 1 && x.channel < x.position);
  }
};

/// Some channels of some samples.
struct plane_range {
  std::size_t sample;
  std::size_t samples;
  std::size_t channel;
  std::size_t channels;
};

/// Cuts a job into blocks of whole sets, which have the size of `first` unless the job ends sooner.
struct block_grid {
  block_grid(const norm_layout& job, const plane_range& block) noexcept
      : first(block),
        bands(divide_up(job.channels, block.channels)),
        count(divide_up(job.samples, block.samples) * bands),
        parts(!job.has_parameter_gradients() ? 0
              : job.is_of_rows()             ? count
                                             : count / bands),
        job_(job) {}

  plane_range operator[](std::size_t i) const noexcept {
    const std::size_t sample = i / bands * first.samples;
    const std::size_t channel = i % bands * first.channels;
    return {sample, smaller(first.samples, job_.samples - sample), channel,
            smaller(first.channels, job_.channels - channel)};
  }

  /// Where a block's parameters start, if the parts are `pitch` apart.
  [[nodiscard]] std::size_t place_in_parts(std::size_t i, std::size_t pitch) const noexcept {
    return job_.is_of_rows() ? i * pitch : i / bands * pitch + i % bands * first.channels;
  }

  plane_range first;
  std::size_t bands;
  std::size_t count;
  /// The parameters' gradients are the tree of so many. Hence a block's samples, or its rows if
  /// they have weights, are all there are or a power of two.
  std::size_t parts;

 private:
  const norm_layout& job_;
};

/// It has elements.
template <real T>
struct norm_job : norm_layout {
  row_constants<T> constants;
  T momentum;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/norms/definition.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// A channel's numbers in inference. The zoom keeps x less a huge mean in range.
template <real T>
SAMEBITS_HOST_DEVICE row_state<T> running_state(const norm_job<T>& job,
                                                std::size_t channel) noexcept {
  using pinned::add, pinned::divide, pinned::multiply, pinned::square_root;
  const T zero = from_bits<T>(0);
  const T mean = job.running_mean.value_or(channel, zero);
  const T variance = job.running_variance.value_or(channel, zero);
  const T scale = divide(T{1}, square_root(add(variance, job.constants.epsilon)));
  if (magnitude_bits(mean) < to_bits(scalar::range_mark<12, T>())) return {mean, scale, zero, zero};
  return {multiply(mean, T{0.25}), multiply(scale, T{4}), T{0.25}, zero};
}

/// Gives a set the numbers that were saved for it, if they prove that its plain passes served. They
/// then are those of the passes, and else the set takes those again.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool restore(const norm_job<T>& job, std::size_t set,
                                                  row_state<T>& row) noexcept {
  using pinned::add, pinned::multiply, scalar::squared;
  const T zero = from_bits<T>(0);
  const T mean = job.mean == nullptr ? zero : static_cast<const T*>(job.mean)[set];
  const T inverse = static_cast<const T*>(job.inverse_deviation)[set];
  const T least = add(squared<T>(multiply(mean, T{0x1p-9})), scalar::range_mark<-12, T>());
  const T share = multiply(add(least, job.constants.epsilon), squared<T>(inverse));
  row = {mean, inverse, zero, zero};
  return to_bits(share) < to_bits(T{0x1.ff8p-1}) &&
         to_bits(inverse) >= to_bits(scalar::range_mark<-4, T>());
}

/// A zoomed set's numbers after its last pass, and the variance that a running one takes.
template <real T>
SAMEBITS_HOST_DEVICE T finish_zoomed(row_state<T>& row, T squares,
                                     const row_constants<T>& constants) noexcept {
  const T variance = after_zoomed_pass<row_update::variance>(row, squares, constants).shift;
  row = after_zoomed_pass<row_update::inverse_deviation>(row, squares, constants);
  return variance;
}

/// Writes what the forward pass tells of a set.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void record(const norm_job<T>& job, std::size_t set,
                                                 const row_state<T>& row, T variance) noexcept {
  using pinned::add, pinned::multiply;
  save_statistics(row, set, static_cast<T*>(job.mean), static_cast<T*>(job.inverse_deviation));
  if (job.is_inference || !job.running_mean.is_given()) return;
  const T kept = pinned::subtract(T{1}, job.momentum);
  const T old_mean = job.running_mean.value_or(set, kept);
  const T old_variance = job.running_variance.value_or(set, kept);
  job.running_mean.set_if_given(
      set, add(multiply(job.momentum, mean_of(row)), multiply(kept, old_mean)));
  job.running_variance.set_if_given(
      set, add(multiply(job.momentum, variance), multiply(kept, old_variance)));
}

}  // namespace samebits::SAMEBITS_DETAIL
