// The Euclidean norm of many arrays together, such as a model's gradients.
//
// `parts` is a range, on the host, of contiguous ranges of float or double that lie where the
// context runs. On the GPU the calls do not wait.
#pragma once

#include <cstddef>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/context.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/joint_norm/definition.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Writes the norm to the one element of `out`.
///
/// Bits: sqrt(S(q)), where q has S(x * x) for each part, and S is the context's sum. Where that
///       overflows or is tiny, x is first scaled as in `norm`.
template <any_context Context, indexed_range Parts, writable_range Out>
  requires indexed_range<element_t<Parts>> && real<element_t<Out>>
void joint_norm_into(const Context& ctx, Parts&& parts, Out&& out) {
  using T = element_t<Out>;
  const detail::executor_for<Context> on{ctx.schedule(), "joint_norm_into"};
  const auto to = detail::single_output(on, out);
  const auto all = detail::view_of(parts);
  for (std::size_t i = 0; i < all.size(); ++i) {
    auto&& part = all[i];
    detail::check_apart(on.call(), "out", to, "a part", on.view(part, "a part"));
  }
  detail::with_joint_norm<Context>(on, all, T{1}, [&](const auto* found) {
    write_terms(on, detail::stored_terms<T>{&found->norm}, to);
  });
}

/// Scales all parts by one factor, so that their norm is at most about `limit`, which is positive.
///
/// Bits:  x * min(limit / norm, 1), unless the norm or that factor leaves the range; see "Updates"
///        in docs/specification.md.
/// Edges: a norm that is NaN makes every element NaN. Elements in two parts are scaled twice.
template <any_context Context, indexed_range Parts, number Limit>
  requires writable_range<element_t<Parts>> && real<element_t<element_t<Parts>>>
void clip_joint_norm(const Context& ctx, Parts&& parts, Limit limit) {
  using T = element_t<element_t<Parts>>;
  const detail::executor_for<Context> on{ctx.schedule(), "clip_joint_norm"};
  const T most = detail::in_default_mode(
      [&] { return detail::positive_parameter<T>(on.call(), "the limit", limit); });
  const auto all = detail::view_of(parts);
  detail::with_joint_norm<Context>(on, all, most, [&](const detail::norm_state<T>* found) {
    const detail::clipped_term<T> clipped{found, most};
    if constexpr (detail::is_device_schedule<typename Context::schedule_type>) {
      clip_parts(on, all, clipped);
    } else {
      for (std::size_t i = 0; i < all.size(); ++i) {
        auto&& part = all[i];
        const auto x = on.view(part, "a part");
        if (found->factor_serves()) {
          samebits::multiply(ctx, x, found->factor, x);
        } else {
          write_terms(on, detail::terms_of<T>(x, clipped), x);
        }
      }
    }
  });
}

}  // namespace samebits::inline SAMEBITS_ABI
