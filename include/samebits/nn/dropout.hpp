#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <samebits/algorithm/dropout.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// The GPU's call is built before any stream's engine is known, so it takes the context's.
template <any_context Context, class... Rest>
void drop_with_own_engine(const Context& ctx, const rng_identity& stream, const Rest&... rest) {
  samebits::dropout(ctx, rng<typename Context::engine_type>{stream}, rest...);
}

SAMEBITS_NN_DECLARE(dropout, drop_with_own_engine, false, rng_identity, double, std::span<const T>,
                    std::span<T>, std::uint64_t);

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
  if (g.on().memory().on_device() && g.on().engine() != fingerprint<Engine>()) {
    detail::fail(call, "on the GPU, the rng must have the engine of the tape's context");
  }
  const auto drop = [=](const runner<T>& on, std::span<const T> in, std::span<T> out) {
    if (on.memory().on_device()) {
      op::dropout<T>(on, stream.identity(), p, in, out, row * width);
    } else {
      samebits::dropout(on.host(), stream, p, in, out, row * width);
    }
  };
  node<T>* const y = g.make(from->sizes, from->needs_gradient);
  drop(g.on(), {from->value, count}, {y->value, count});
  g.record(y, std::array{from}, [=](graph<T>& back) {
    T* const kept = back.place_for(from);
    drop(back.on(), {y->gradient, count}, {kept, count});
    back.contribute_placed(from, kept);
  });
  return var_of(g, y);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
