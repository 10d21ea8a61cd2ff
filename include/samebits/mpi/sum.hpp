// Sums of arrays that are spread over ranks. Every rank gets the result. The elements may be on the
// GPU; only the values of some subtrees leave a rank, from host memory.
//
// Bits:        those of the call of the same name over the whole array, in one process.
// Same across: the number of ranks, which of them holds what, and each rank's schedule.
// Edges:       a rank may have no elements. An error on any rank is raised on all of them.
//
// Complex numbers need the form with a callable, which on the GPU keeps its terms in scratch
// memory. Requests of one communicator may end in any order.
#pragma once

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/mpi/sum_call.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/mpi/layout.hpp>
#include <samebits/mpi/request.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <any_context Context, class Source>
auto run_sums(const Context& ctx, const char* call, const mpi::layout& where,
              const Source& source) {
  return sum_over_layout(ctx, call, *mpi_access::data_of(where), source);
}

template <any_context Context, class Source>
auto begin_sums(const Context& ctx, const char* call, const mpi::layout& where,
                const Source& source) {
  return mpi_access::make<mpi::request<typename Source::result>>(
      start_over_layout(ctx, call, mpi_access::data_of(where), source));
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::mpi::inline SAMEBITS_ABI {

/// The sum of the array whose pieces are the `x` of each rank, in rank order. It takes two rounds.
/// Under `exact`, it does not matter which rank has which elements.
template <any_context Context, indexed_range X>
[[nodiscard]] detail::total_t<element_t<X>> sum(const Context& ctx, MPI_Comm comm, X&& x) {
  return detail::sum_in_rank_order(ctx, "mpi::sum", comm, detail::one_field<X>{x},
                                   [&](const auto& on) { return on.view(x, "x").size(); });
}

/// `samebits::dot` of two arrays that are cut alike. The rest is as for `sum`.
template <any_context Context, indexed_range X, indexed_range Y>
[[nodiscard]] detail::total_t<element_t<X>> dot(const Context& ctx, MPI_Comm comm, X&& x, Y&& y) {
  return detail::sum_in_rank_order(
      ctx, "mpi::dot", comm, detail::two_factors<X, Y>{x, y}, [&](const auto& on) {
        return detail::dot_job<detail::total_t<element_t<X>>>(on, x, y).count;
      });
}

/// The sum in the order of the layout's global indices, in one round. Each element counts once, as
/// its owner has it. A range may end before the ghosts.
template <any_context Context, indexed_range X>
[[nodiscard]] detail::total_t<element_t<X>> sum(const Context& ctx, const layout& where, X&& x) {
  return detail::run_sums(ctx, "mpi::sum", where, detail::one_field<X>{x});
}

template <any_context Context, indexed_range X, indexed_range Y>
[[nodiscard]] detail::total_t<element_t<X>> dot(const Context& ctx, const layout& where, X&& x,
                                                Y&& y) {
  return detail::run_sums(ctx, "mpi::dot", where, detail::two_factors<X, Y>{x, y});
}

/// Several sums in one round. For a range of ranges, it returns a `std::vector` of their sums. For
/// a callable it is `samebits::sums` over the local indices before the ghosts: that is called for
/// each of them, and its terms count where this rank owns the element.
template <any_context Context, class Fields>
[[nodiscard]] auto sums(const Context& ctx, const layout& where, Fields&& fields) {
  return detail::run_sums(ctx, "mpi::sums", where, detail::fields_of<Context>(fields));
}

/// These add up the rank's own elements and return a `request` for the rest, so the arguments may
/// change or go at once.
template <any_context Context, indexed_range X>
request<detail::total_t<element_t<X>>> start_sum(const Context& ctx, const layout& where, X&& x) {
  return detail::begin_sums(ctx, "mpi::start_sum", where, detail::one_field<X>{x});
}

template <any_context Context, indexed_range X, indexed_range Y>
request<detail::total_t<element_t<X>>> start_dot(const Context& ctx, const layout& where, X&& x,
                                                 Y&& y) {
  return detail::begin_sums(ctx, "mpi::start_dot", where, detail::two_factors<X, Y>{x, y});
}

template <any_context Context, class Fields>
auto start_sums(const Context& ctx, const layout& where, Fields&& fields) {
  return detail::begin_sums(ctx, "mpi::start_sums", where, detail::fields_of<Context>(fields));
}

}  // namespace samebits::mpi::inline SAMEBITS_ABI
