#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <samebits/algorithm/dropout.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/nn/tape.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

template <engine Engine, real T>
void run_dropout(const executor<T>& on, const dropout_job<T>& job) {
  if (on.team() == nullptr) {
    on.launch(job);
    return;
  }
  const context<Engine, fixed_tree, detail::executor> ctx{*on.team()};
  samebits::dropout(ctx, rng<Engine>{job.stream}, job.rate, job.x, job.out, job.offset);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// `samebits::dropout` of the elements in row-major order. No mask is stored. If `x` is a shard of
/// a batch on axis 0, `first_row` is where it starts, and it gets its part of the whole batch's
/// mask.
///
/// Edges: on the GPU, `stream` has the engine of the tape's context.
template <real T, engine Engine, number Rate, integer Row = int>
[[nodiscard]] var<T> dropout(const var<T>& x, const rng<Engine>& stream, Rate rate,
                             Row first_row = 0) {
  using namespace detail::net;
  constexpr const char* call = "nn::dropout";
  graph<T>& g = graph_of(call, x);
  node<T>* const from = node_of(call, g, x);
  const double p =
      detail::in_default_mode([&] { return detail::probability_parameter(call, "rate", rate); });
  const std::size_t count = from->count();
  const std::size_t row = detail::checked_size(call, "first_row", first_row);
  const std::size_t width = from->sizes.count(1, from->sizes.rank());
  if (!detail::fits(count, row, width, detail::highest<std::uint64_t>)) {
    detail::fail(call, "the elements from row ", row, " on have no 64-bit positions");
  }
  if (g.on().team() == nullptr && g.on().device_engine() != fingerprint<Engine>()) {
    detail::fail(call, "on the GPU, the rng must have the engine of the tape's context");
  }
  const auto drop = [=](const executor<T>& on, const T* in, T* out) {
    run_dropout<Engine, T>(on, {stream.identity(), p, row * width, {in, count}, {out, count}});
  };
  node<T>* const y = g.make(from->sizes, from->needs_gradient);
  drop(g.on(), from->value, y->value);
  g.record(y, std::array{from}, [=](graph<T>& back) {
    T* const kept = back.borrow(count);
    drop(back.on(), y->gradient, kept);
    back.contribute(from, kept);
  });
  return var_of(g, y);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
