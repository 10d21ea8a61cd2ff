// The entropy of the softmax of each row of logits, in nats, and its gradient.
//
// -infinity masks a logit, which then adds nothing and has a gradient of +0. The other logits keep
// their places in the sums, so under `fixed_tree` the bits follow a masked one's position. A row's
// bits do not depend on strides, or on the other rows and their number. On the GPU the calls do not
// wait.
//
// Masked logits at the end of a row change no bit, and under `exact` they change none anywhere.
// Only the differences of logits count, and one that overflows adds 0. A row with NaN or +infinity
// has a gradient of NaN, except where it is masked. Where one logit dominates, results are within a
// few units of their own last place, plus half the least subnormal for each subnormal term.
// `entropy_gradient` takes matrices and ranges of float or double only.
#pragma once

#include <concepts>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/job.hpp>
#include <samebits/detail/prim/arrays.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// `out` has an element for each row, and is apart from `x`.
///
/// Bits:  see docs/specification.md. Nothing cancels, even where one logit dominates.
/// Edges: a row that is empty or all masked gives +0. One with NaN or +infinity gives NaN.
template <any_context Context, detail::matrix_or_row X, writable_range Out>
void entropy(const Context& ctx, X&& x, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "entropy"};
  detail::statistic_of_each<detail::entropy_formula>(ctx, on.call(), "rows",
                                                     detail::matrix_of(on, x, "x"), out);
}

/// The gradient of the logits `x`. `dy` is contiguous, and has that of each row's entropy. `out`
/// has the shape of `x`, and is the same elements or apart.
template <any_context Context, indexed_range D, detail::matrix_or_row X, detail::matrix_or_row Out>
void entropy_gradient(const Context& ctx, D&& dy, X&& x, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "entropy_gradient"};
  auto job = detail::mapping_job(on, x, out);
  const auto factors = detail::array_of<typename decltype(job.out)::value_type>(on, dy, "dy");
  if (factors.size() != job.x.rows()) {
    detail::fail(on.call(), "x has ", job.x.rows(), " rows but dy has ", factors.size(),
                 " elements");
  }
  detail::check_apart(on.call(), "out", job.out, "dy", factors);
  job.factors = factors.begin();
  detail::run_row_job<detail::entropy_gradient_formula, Context>(on, job);
}

}  // namespace samebits::inline SAMEBITS_ABI
