#pragma once

#include <concepts>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/dropout/host.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Sets each element to 0 with probability `rate`, and scales the others to keep the mean. No mask
/// is stored: the backward pass is the same call, with the same stream and offset, on the gradient.
/// `out` is `x` itself or apart from it. On the GPU the call does not wait.
///
/// Bits:        out[i] is +0 where `bernoulli{rate}(stream, offset + i)` is true, and elsewhere
///              x[i] * s, where s is 1 / (1 - rate) in double, rounded to the element type.
///              16-bit floats are scaled as `float`, and rounded on output.
/// Same across: the mask is the same for every element type.
/// Edges:       `rate` must be from 0 to 1. A dropped NaN or infinity gives +0 too.
template <any_context Context, engine Engine, number Rate, indexed_range X, writable_range Out,
          integer Offset = int>
  requires stored_real<detail::plain_t<element_t<Out>>>
void dropout(const Context& ctx, const rng<Engine>& stream, Rate rate, X&& x, Out&& out,
             Offset offset = 0) {
  using value = detail::plain_t<element_t<Out>>;
  static_assert(std::same_as<detail::plain_t<element_t<X>>, value>,
                "samebits: x and out must have the same element type");
  const detail::executor_for<Context> on{ctx.schedule(), "dropout"};
  const auto plan = detail::in_default_mode([&] {
    namespace pinned = detail::pinned;
    const double p = detail::probability_parameter(on.call(), "rate", rate);
    return detail::dropout_plan<arithmetic_t<value>>{
        {detail::bernoulli_method_for<detail::bits_t<arithmetic_t<value>>>(p)},
        detail::convert<arithmetic_t<value>>(pinned::divide(1.0, pinned::subtract(1.0, p)))};
  });
  const auto to = on.view(out, "out");
  const auto from = detail::terms_of<value>(detail::input_for(on, x, "x", to));
  write_dropout(on, stream, plan, detail::checked_offset(on.call(), offset, to.size()), from, to);
}

}  // namespace samebits::inline SAMEBITS_ABI
