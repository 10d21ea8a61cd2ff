// Element-wise sums of vectors. An element depends on no other, so a vector may be reduced whole or
// in buckets.
//
// A call for S shards of n elements on P ranks takes three rounds, and one MPI_Allreduce of 8 S
// bytes. Each rank adds its shards as far as they form subtrees, which leaves it k vectors. Those
// go through an MPI_Alltoallv and an MPI_Allgatherv for each 256 KiB per pair of ranks, so a rank
// sends about (k + 1) n (P - 1) / P values. k is 1 for the same power of two of shards on each
// rank, in rank order, and at most 2 log2(S) + 1 for any consecutive run in ascending rows. For
// scattered shards, and for reals under `exact`, it is up to the rank's number of shards.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/shard_plan.hpp>
#include <samebits/detail/mpi/shard_sum.hpp>
#include <samebits/detail/mpi/signature.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// In place of the shards' numbers: they ascend from rank to rank.
struct in_rank_order {};

template <class In, class Out>
void check_shards(const char* call, const matrix_view<const In>& shards,
                  const range_view<Out>& out) {
  if (shards.rows() == 0) return;
  if (shards.columns() != out.size()) {
    fail(call, "a shard has ", shards.columns(), " elements but out has ", out.size());
  }
  if constexpr (std::same_as<Out, In*>) {
    for (std::size_t row = 0; row < shards.rows() && !shards.empty(); ++row) {
      const bool apart_from_others = shards.rows() == 1 || shards.row_stride() >= out.size();
      if (&shards(row, 0) == out.begin() && shards.column_stride() == 1 && apart_from_others)
        return;
    }
  }
  check_apart(call, "out", out, "shards", shards, "it must be one of their rows or apart");
}

template <class Ids>
void enter_shards(const collective& team, const range_view<Ids>& ids, std::size_t rows,
                  shard_table& table) {
  using id = std::iter_value_t<Ids>;
  static_assert(integer<id>,
                "samebits: ids are the numbers of the shards; give them an integer type");
  if (ids.size() != rows) {
    fail(team.call(), "shards has ", rows, " rows but ids has ", ids.size(), " elements");
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const id shard = ids[row];
    if (is_negative(shard) || to_uint64(shard) >= table.size()) {
      fail(team.call(), "ids[", row, "] is ", shard, ", but shard_count is ", table.size());
    }
    std::int64_t& entry = table[to_uint64(shard)];
    if (entry >= 0) fail(team.call(), "shard ", shard, " is in ids twice");
    entry = shard_entry(team.rank(), row);
  }
}

/// `table` has this rank's entries, and `held` is the number of rows on all ranks.
template <class Reduction, class In, class Out>
void sum_shards(const executor& on, collective& team, const matrix_view<const In>& shards,
                shard_table& table, std::uint64_t held, const range_view<Out>& out) {
  using element = std::iter_value_t<Out>;
  using stored = std::conditional_t<real16<element>, own_t<element>, working_t<element>>;
  using policy =
      std::conditional_t<std::same_as<Reduction, exact> && !integer<stored>, exact, fixed_tree>;
  constexpr bool direct = std::same_as<Out, stored*>;
  complete_table(team, table, held);
  std::optional<shard_sum<policy, In, stored>> sum;
  std::vector<stored> staged;
  team.attempt([&] {
    if (!table.empty()) sum.emplace(on, team, shards, table, out.size());
    if (!direct || table.empty()) staged.resize(out.size());
  });
  team.settle();
  if (sum) {
    if constexpr (direct) {
      sum->write_to(out.begin());
    } else {
      sum->write_to(staged.data());
    }
  }
  if (!staged.empty()) {
    team.attempt(
        [&] { write_terms(on, terms_of<element>(range_view{staged.data(), staged.size()}), out); });
  }
  team.settle();
}

template <any_context Context, integer Count, class Ids, any_matrix Shards, writable_range Out>
void run_allreduce(const Context& ctx, MPI_Comm comm, Count shard_count, [[maybe_unused]] Ids& ids,
                   Shards& matrix, Out& out) {
  using T = typename decltype(matrix_view{matrix})::value_type;
  using policy = typename Context::reduction_type;
  static_assert(allowed_across_ranks<policy>());
  static_assert(convertible_number<T> && convertible_number<element_t<Out>>,
                "samebits: allreduce takes float, double, half, bfloat16, strict<T> or integers of "
                "up to 64 bits");
  static_assert(allowed_widening<T, element_t<Out>>());
  if constexpr (allowed_schedule_across_ranks<Context>()) {
    constexpr bool numbered = !std::same_as<Ids, const in_rank_order>;
    collective team{"mpi::allreduce", comm};
    const executor_for<Context> on{ctx.schedule(), team.call()};
    const auto to = team.prepare([&] { return on.view(out, "out"); });
    const auto shards = team.prepare([&] { return read_only(matrix_view{matrix}); });
    shard_table table = team.prepare([&] {
      on.check_reachable(shards, "shards");
      check_shards(team.call(), shards, to);
      const std::size_t count = checked_size(team.call(), "shard_count", shard_count);
      if (count > std::size_t{highest<int>}) {
        fail(team.call(), "shard_count is ", count, ", which is above ", highest<int>);
      }
      shard_table entries(count, -1);
      if constexpr (numbered) enter_shards(team, on.view(ids, "ids"), shards.rows(), entries);
      return entries;
    });
    call_signature& signature = team.signature();
    enter_context(signature, ctx);
    signature.input_type = type_fact<T>();
    signature.other_type = type_fact<element_t<Out>>();
    signature.length = {"", to.size()};
    signature.shard_count = {"", table.size()};
    const piece_place place = team.agree(shards.rows());
    if (!numbered && place.total == table.size()) {
      for (std::size_t row = 0; row < shards.rows(); ++row) {
        table[place.offset + row] = shard_entry(team.rank(), row);
      }
    }
    sum_shards<policy>(on, team, as_own(shards), table, place.total, own_view(to));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::mpi::inline SAMEBITS_ABI {

/// out[j] = the sum of element j of all `shard_count` shards, on every rank. The rows of `shards`
/// are those that this rank holds, and row i is shard number `ids[i]`. The arithmetic is done in
/// out's element type, or in `float` for 16 bits. `out` is one of the rows or apart from them.
///
/// Bits:        those of `column_sums` of the matrix whose row s is shard s.
/// Same across: the number of ranks, which rank holds which shards, the other elements and their
///              number, and each rank's schedule.
/// Edges:       a rank may have no rows. An error on any rank is raised on all of them.
template <any_context Context, integer Count, indexed_range Ids, any_matrix Shards,
          writable_range Out>
void allreduce(const Context& ctx, MPI_Comm comm, Count shard_count, Ids&& ids, Shards&& shards,
               Out&& out) {
  detail::run_allreduce(ctx, comm, shard_count, ids, shards, out);
}

/// The same for shards in rank order: rank 0 has the first ones, rank 1 the next, and so on.
template <any_context Context, integer Count, any_matrix Shards, writable_range Out>
void allreduce(const Context& ctx, MPI_Comm comm, Count shard_count, Shards&& shards, Out&& out) {
  const detail::in_rank_order ids;
  detail::run_allreduce(ctx, comm, shard_count, ids, shards, out);
}

}  // namespace samebits::mpi::inline SAMEBITS_ABI
