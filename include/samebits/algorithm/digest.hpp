#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/digest/host.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// XXH64, with seed 0, of the elements' little-endian bytes: a short stand-in for comparing bits.
/// It tells -0 from +0 and, but in a `strict`, one NaN from another. It is no defence against
/// forgery.
template <any_context Context, indexed_range X>
[[nodiscard]] std::uint64_t digest(const Context& ctx, X&& x) {
  static_assert(detail::convertible_number<element_t<X>> ||
                    std::has_unique_object_representations_v<element_t<X>>,
                "samebits: digest takes numbers, or types in which no byte can be padding; digest "
                "the members one array at a time, or pass std::as_bytes of the range");
  const detail::executor_for<Context> on{ctx.schedule(), "digest"};
  detail::xxh64 hash;
  hash_elements(on, detail::read_only(on.view(x, "x")), hash);
  return hash.result();
}

template <indexed_range X>
[[nodiscard]] std::uint64_t digest(X&& x) {
  return samebits::digest(context<>{}, x);
}

}  // namespace samebits::inline SAMEBITS_ABI
