#pragma once

#include <samebits/context.hpp>
#include <samebits/detail/exec/executor.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Waits for the calls made on the context's stream, and raises their error if one failed. On a
/// host schedule there is nothing to wait for.
template <any_context Context>
void synchronize(const Context& ctx) {
  detail::executor_for<Context>{ctx.schedule(), "synchronize"}.synchronize();
}

}  // namespace samebits::inline SAMEBITS_ABI
