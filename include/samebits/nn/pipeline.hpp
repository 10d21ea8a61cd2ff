// The input pipeline: shuffle, batch, shard and map. It deals in sample numbers and never touches
// the data, so it serves any storage, on the host or the device. docs/specification.md defines the
// bits.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/nn/pipeline_state.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::nn {

template <engine Engine>
class pipeline;

/// A run of consecutive positions of one epoch. It is trivially copyable, does not refer to its
/// pipeline, and works on the device.
template <engine Engine = philox4x32>
class sample_batch {
 public:
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t size() const noexcept {
    return size_;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::uint64_t epoch() const noexcept {
    return epoch_;
  }

  /// The place of row 0 in the epoch.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::uint64_t position() const noexcept {
    return position_;
  }

  /// The number of the sample in `row`.
  template <integer Row>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t operator[](Row row) const {
    const std::size_t i = samebits::detail::checked_size("sample_batch", "the row", row);
    if (i >= size_) {
      samebits::detail::fail_anywhere("sample_batch", "the row is past the end", ": ", i, " of ",
                                      size_);
    }
    return shuffled_ ? order_[position_ + i] : position_ + i;
  }

  /// The stream of the sample in `row`. It depends on the seed, the epoch and the sample's number.
  template <integer Row>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE samebits::rng<Engine> rng(Row row) const {
    return streams_.child((*this)[row]);
  }

  /// Piece `index` of `count` consecutive pieces. Their sizes differ by at most one, larger first.
  template <integer Index, integer Count>
  [[nodiscard]] SAMEBITS_API sample_batch shard(Index index, Count count) const {
    constexpr const char* call = "sample_batch::shard";
    const std::size_t k = samebits::detail::checked_size(call, "the index", index);
    const std::size_t pieces = samebits::detail::checked_size(call, "the count", count);
    if (k >= pieces) samebits::detail::fail(call, "there is no shard ", k, " among ", pieces);
    const std::size_t extra = size_ % pieces;
    sample_batch piece = *this;
    piece.position_ += k * (size_ / pieces) + samebits::detail::smaller(k, extra);
    piece.size_ = size_ / pieces + (k < extra ? 1 : 0);
    return piece;
  }

 private:
  friend class pipeline<Engine>;

  /// No rows yet, at the start of an epoch.
  SAMEBITS_API sample_batch(const samebits::rng<Engine>& root, std::uint64_t epoch,
                            std::size_t samples, bool shuffled)
      : order_(root.child("order").child(epoch), samples),
        streams_(root.child("sample").child(epoch)),
        epoch_(epoch),
        shuffled_(shuffled) {}

  permutation order_;
  samebits::rng<Engine> streams_;
  std::uint64_t epoch_;
  std::uint64_t position_ = 0;
  std::size_t size_ = 0;
  bool shuffled_;
};

struct pipeline_options {
  /// Whether each epoch has a random order of its own, or counts up from 0.
  bool shuffle = true;

  /// Whether an epoch ends when a whole batch no longer fits, or with a short one.
  bool drop_remainder = false;
};

/// Hands out the sample numbers 0 to samples - 1 in batches, epoch after epoch. It allocates
/// nothing, and every call takes constant time.
///
/// Bits:        fixed by the engine, the number of samples, the options and `state()`.
/// Same across: schedule, device, batch size, sharding, and whatever runs between two batches.
template <engine Engine = philox4x32>
class pipeline {
 public:
  /// Starts at epoch 0, with the context's seed.
  template <class Reduction, class Schedule, integer Samples, integer BatchSize>
  SAMEBITS_API pipeline(const context<Engine, Reduction, Schedule>& ctx, Samples samples,
                        BatchSize batch_size, pipeline_options options = {})
      : samples_(positive("the number of samples", samples)),
        batch_size_(positive("the batch size", batch_size)),
        options_(options),
        seed_(ctx.seed()),
        ahead_(start_of(0)) {
    if (samples_ < smallest_batch()) {
      samebits::detail::fail("pipeline", "a batch of ", batch_size_, " is more than the ", samples_,
                             " samples, so drop_remainder would leave nothing");
    }
  }

  [[nodiscard]] SAMEBITS_API std::size_t samples() const noexcept { return samples_; }
  [[nodiscard]] SAMEBITS_API std::size_t batch_size() const noexcept { return batch_size_; }

  /// For an epoch that runs from its start.
  [[nodiscard]] SAMEBITS_API std::size_t batches_per_epoch() const noexcept {
    return options_.drop_remainder ? samples_ / batch_size_
                                   : samebits::detail::divide_up(samples_, batch_size_);
  }

  /// Where the next batch starts. After an epoch's last batch, that is position 0 of the next.
  [[nodiscard]] SAMEBITS_API pipeline_state state() const noexcept {
    return {seed_, ahead_.epoch_, ahead_.position_};
  }

  /// Goes on from `saved`, which may come from a pipeline with another batch size. A position past
  /// the last sample is an error, and changes nothing.
  SAMEBITS_API void restore(const pipeline_state& saved) {
    if (saved.position > samples_) {
      samebits::detail::fail("pipeline::restore", "the position is ", saved.position,
                             ", but an epoch has ", samples_, " samples");
    }
    seed_ = saved.seed;
    ahead_ = start_of(saved.epoch);
    skip(saved.position);
  }

  /// The next batch, which is never empty and never spans two epochs.
  SAMEBITS_API sample_batch<Engine> next() {
    sample_batch<Engine> taken = ahead_;
    taken.size_ = samebits::detail::smaller<std::size_t>(batch_size_, samples_ - taken.position_);
    skip(taken.size_);
    return taken;
  }

 private:
  template <integer Count>
  SAMEBITS_API static std::size_t positive(const char* name, Count count) {
    if (count < 1)
      samebits::detail::fail("pipeline", name, " is ", count, "; it must be at least 1");
    return samebits::detail::to_uint64(count);
  }

  [[nodiscard]] SAMEBITS_API std::size_t smallest_batch() const noexcept {
    return options_.drop_remainder ? batch_size_ : 1;
  }

  [[nodiscard]] SAMEBITS_API sample_batch<Engine> start_of(std::uint64_t epoch) const {
    return {rng<Engine>{seed_}.child("pipeline"), epoch, samples_, options_.shuffle};
  }

  SAMEBITS_API void skip(std::size_t count) {
    ahead_.position_ += count;
    if (samples_ - ahead_.position_ < smallest_batch()) ahead_ = start_of(ahead_.epoch_ + 1);
  }

  std::size_t samples_;
  std::size_t batch_size_;
  pipeline_options options_;
  std::uint64_t seed_;
  sample_batch<Engine> ahead_;
};

}  // namespace samebits::nn

namespace samebits::SAMEBITS_DETAIL {

template <class Batch, class Body>
struct device_sample_map {
  Batch rows;
  Body body;

#if defined(__CUDACC__)
  __device__ void operator()(std::size_t row) const { body(row, rows[row], rows.rng(row)); }
#endif
};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::nn {

/// Calls `body(row, rows[row], rows.rng(row))` for each row, as `for_each` does: in parallel and in
/// the default floating-point mode, with `grain` rows to a host task. On the GPU each row has a
/// thread, and the call does not wait.
template <any_context Context, engine Engine, class Body, integer Grain = int>
SAMEBITS_API void map_samples(const Context& ctx, const sample_batch<Engine>& rows,
                              const Body& body, Grain grain = 1) {
  if constexpr (host_schedule<typename Context::schedule_type>) {
    static_assert(std::invocable<const Body&, std::size_t, std::size_t, rng<Engine>>,
                  "samebits: map_samples calls body(row, sample, rng) as const: calls run in no "
                  "fixed order, so it cannot be a mutable lambda");
    samebits::for_each(
        ctx, rows.size(), [&](std::size_t row) { body(row, rows[row], rows.rng(row)); }, grain);
  } else {
    samebits::for_each(ctx, rows.size(),
                       samebits::detail::device_sample_map<sample_batch<Engine>, Body>{rows, body},
                       grain);
  }
}

}  // namespace samebits::nn
