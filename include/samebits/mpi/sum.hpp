#pragma once

#include <concepts>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/signature.hpp>
#include <samebits/detail/mpi/subtrees.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// There is no race to win between ranks, so fast_atomic takes the tree. Integers are exact in it.
template <class Reduction, class Executor, class Terms>
typename Terms::value_type sum_over_ranks(const Executor& on, collective& team,
                                          const call_signature& signature,
                                          const fold_job<Terms, plus>& job) {
  static_assert(allowed_across_ranks<Reduction>());
  using value = typename Terms::value_type;
  const piece_place place = team.agree(signature, job.count);
  if (place.total == 0) return job.init;
  if constexpr (std::same_as<Reduction, exact> && real<value>) {
    using part = wide_sum<value>;
    part own{};
    if (job.count != 0) team.attempt([&] { own = sum_exactly(on, job.terms, job.count); });
    return team.round(
        own, [](part& sum, const part& next, int /*rank*/) { sum.merge(next); },
        [](part all) { return all.round_and_discard(); });
  } else {
    using part = subtree_run<value>;
    part own;
    team.attempt([&] { own = subtrees_of(on, job.terms, job.count, place.offset, plus{}); });
    return team.round(
        own, [](part& run, const part& next, int /*rank*/) { run.append(next, plus{}); },
        [](const part& all) { return finished<plus>(all.tree(plus{})); });
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::mpi::inline SAMEBITS_ABI {

/// The sum of the array whose pieces are the `x` of each rank, in rank order. Every rank gets it.
/// The pieces may be on the GPU; only O(log n) values leave a rank, from host memory.
///
/// Bits:        those of `samebits::sum` over the whole array.
/// Same across: the number of ranks, the sizes of the pieces, and each rank's schedule. Under
///              `exact`, also which rank has which elements.
/// Edges:       pieces may be empty. An error on any rank is raised on all of them.
template <any_context Context, indexed_range X>
[[nodiscard]] detail::total_t<element_t<X>> sum(const Context& ctx, MPI_Comm comm, X&& x) {
  detail::collective team{"mpi::sum", comm};
  const detail::executor_for<Context> on{ctx.schedule(), team.call()};
  using total = detail::total_t<element_t<X>>;
  const auto job = team.prepare([&] { return detail::sum_job<total>(on, x); });
  detail::call_signature signature = detail::signature_of(ctx, team.call());
  signature.input_type = detail::type_text<element_t<X>>();
  return detail::host_cast<total>(
      detail::sum_over_ranks<typename Context::reduction_type>(on, team, signature, job));
}

/// `samebits::dot` of two arrays that are cut alike. The rest is as for `sum`.
template <any_context Context, indexed_range X, indexed_range Y>
[[nodiscard]] detail::total_t<element_t<X>> dot(const Context& ctx, MPI_Comm comm, X&& x, Y&& y) {
  detail::collective team{"mpi::dot", comm};
  const detail::executor_for<Context> on{ctx.schedule(), team.call()};
  using total = detail::total_t<element_t<X>>;
  const auto job = team.prepare([&] { return detail::dot_job<total>(on, x, y); });
  detail::call_signature signature = detail::signature_of(ctx, team.call());
  signature.input_type = detail::type_text<element_t<X>>();
  signature.other_type = detail::type_text<element_t<Y>>();
  return detail::host_cast<total>(
      detail::sum_over_ranks<typename Context::reduction_type>(on, team, signature, job));
}

}  // namespace samebits::mpi::inline SAMEBITS_ABI
