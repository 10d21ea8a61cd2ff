#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/generate/host.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/random/distribution.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// out[i] = dist(stream, offset + i). A shorter output is a prefix of a longer one, and a shard
/// can start at any offset. On the GPU the call does not wait.
template <any_context Context, engine Engine, distribution<Engine> D, writable_range Out,
          integer Offset = int>
void generate(const Context& ctx, const rng<Engine>& stream, const D& dist, Out&& out,
              Offset offset = 0) {
  static_assert(
      std::same_as<detail::plain_t<element_t<Out>>, detail::plain_t<typename D::result_type>>,
      "samebits: out's elements must have the distribution's result_type; name that "
      "type in the distribution, as in samebits::uniform<double>");
  const detail::executor_for<Context> on{ctx.schedule(), "generate"};
  const auto to = on.view(out, "out");
  const std::uint64_t first = detail::checked_offset(on.call(), offset, to.size());
  if constexpr (requires { detail::word_sampler<D>::table(dist); }) {
    const auto table = detail::word_sampler<D>::table(dist);
    static_cast<void>(on.view(table, "the distribution's table"));
  }
  if constexpr (detail::has_method<D>) {
    write_by_method(on, stream, method_of(dist, std::type_identity<D>{}), first, to);
  } else {
    write_samples(on, stream, dist, first, to);
  }
}

}  // namespace samebits::inline SAMEBITS_ABI
