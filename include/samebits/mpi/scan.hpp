// Scans across ranks. Values are trivially copyable, default-constructible and of at most 256
// bytes.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/scan.hpp>
#include <samebits/context.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/signature.hpp>
#include <samebits/detail/mpi/subtrees.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A rank learns the subtrees on its left. Each of its own is then a scan that follows some.
/// `init` is null for an inclusive scan.
template <class T, class In, class Op, class Out>
void scan_over_ranks(const executor& on, collective& team, const range_view<In>& x, const Op& op,
                     const T* init, const range_view<Out>& out) {
  using run = subtree_run<T>;
  const std::uint64_t offset = team.agree(x.size()).offset;
  run own;
  constexpr std::size_t most_carries = 65;  // init, and a subtree for each bit of a position
  std::vector<prepared_scan<decltype(terms_of<T>(x)), Op, Out>> scans;
  // Every rank has its memory before the round, so none writes unless all can.
  team.attempt([&] {
    own = subtrees_of(on, terms_of<T>(x), x.size(), offset, op);
    scans.reserve(own.count);
    for_each_subtree(own.first, own.last, [&](std::uint64_t start, std::uint64_t size) {
      scans.emplace_back(on, terms_of<T>(x.subview(start - offset, size)), op, most_carries,
                         out.subview(start - offset, size));
    });
  });
  run left = team.round(
      own,
      [&](run& part, const run& next) {
        part.append(next, op);
        return true;
      },
      [](const run& /*all*/) { return run{}; },
      [&](run& before, const run& part) { before.append(part, op); });
  team.attempt([&] {
    T carries[most_carries]{};
    const std::size_t given = init != nullptr ? 1 : 0;
    if (init != nullptr) carries[0] = *init;
    std::size_t k = 0;
    for_each_subtree(own.first, own.last, [&](std::uint64_t /*start*/, std::uint64_t size) {
      std::copy_n(left.values, left.count, carries + given);
      scans[k].write_after({carries, given + left.count}, init != nullptr);
      left.push(size, own.values[k++], op);
    });
    // A copy, which keeps a NaN's payload.
    if (init != nullptr && offset == 0 && out.size() != 0) {
      out[0] = host_cast<std::iter_value_t<Out>>(*init);
    }
  });
  team.settle();
}

template <bool Exclusive, any_context Context, indexed_range X, writable_range Out, class Op>
void run_scan_over_ranks(const Context& ctx, const char* call, MPI_Comm comm, X& x, Out& out,
                         [[maybe_unused]] const element_t<Out>* init, const Op& op) {
  using operand = arithmetic_t<element_t<Out>>;
  using value = folded_t<operand, Op>;
  static_assert(allowed_scan<typename Context::reduction_type, pinned_t<Op, operand>, value>());
  static_assert(allowed_widening<element_t<X>, element_t<Out>>());
  if constexpr (allowed_schedule_across_ranks<Context>()) {
    collective team{call, comm};
    const executor_for<Context> on{ctx.schedule(), call};
    const auto to = team.prepare([&] { return on.view(out, "out"); });
    const auto from = team.prepare([&] { return own_view(input_for(on, x, "x", to)); });
    call_signature& signature = team.signature();
    enter_context(signature, ctx);
    signature.input_type = type_fact<element_t<X>>();
    signature.other_type = type_fact<element_t<Out>>();
    signature.operation = operator_fact<pinned_t<Op, operand>>();
    value start{};
    if constexpr (Exclusive) {
      start = host_cast<value>(*init);
      signature.init = value_fact(*init);
    }
    scan_over_ranks<value>(on, team, from, pin<operand>(op), Exclusive ? &start : nullptr,
                           own_view(to));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::mpi::inline SAMEBITS_ABI {

/// Scans the array whose pieces are the `x` of each rank, in rank order. `out` gets this rank's
/// piece of the result, and is `x` itself or apart from it.
///
/// Bits:        those of `samebits::inclusive_scan` over the whole array.
/// Same across: the number of ranks, the sizes of the pieces, and each rank's schedule.
/// Edges:       pieces may be empty. An error on any rank is raised on all of them.
template <any_context Context, indexed_range X, writable_range Out,
          std::copy_constructible Op = plus>
void inclusive_scan(const Context& ctx, MPI_Comm comm, X&& x, Out&& out, Op op = {}) {
  detail::run_scan_over_ranks<false>(ctx, "mpi::inclusive_scan", comm, x, out, nullptr, op);
}

/// The same for `samebits::exclusive_scan`. Every rank gives the same `init`.
template <any_context Context, indexed_range X, writable_range Out,
          std::copy_constructible Op = plus>
void exclusive_scan(const Context& ctx, MPI_Comm comm, X&& x, Out&& out, const element_t<Out>& init,
                    Op op = {}) {
  detail::run_scan_over_ranks<true>(ctx, "mpi::exclusive_scan", comm, x, out, &init, op);
}

/// The sums from an `init` of 0.
template <any_context Context, indexed_range X, writable_range Out>
void exclusive_scan(const Context& ctx, MPI_Comm comm, X&& x, Out&& out) {
  mpi::exclusive_scan(ctx, comm, x, out, element_t<Out>{});
}

}  // namespace samebits::mpi::inline SAMEBITS_ABI
