// Which rank adds up what in an allreduce. Every rank works out the same plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/subtrees.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// For each shard, its rank * 2^32 + its row there, or else -1.
using shard_table = std::vector<std::int64_t>;

inline std::int64_t shard_entry(std::size_t rank, std::size_t row) noexcept {
  return static_cast<std::int64_t>(rank << 32 | row);
}

/// A rank adds up its shards as far as they form whole subtrees, and sends those "nodes". The
/// nodes of all ranks, in rank order, are the rows of a matrix whose columns are shared out.
struct shard_plan {
  /// Rows of this rank's shards.
  struct node {
    std::size_t first;
    std::size_t size;
  };

  /// Row `left` of the matrix of nodes takes in row `right`.
  struct join {
    std::size_t left;
    std::size_t right;
  };

  std::vector<node> own;
  std::vector<std::size_t> first_row;  // for each rank, and then the number of rows
  std::vector<join> joins;             // in the tree's order; the last gives the result
  std::size_t most_nodes = 0;          // of any rank

  shard_plan() = default;

  /// Unless `may_add`, each shard is a node.
  shard_plan(const shard_table& table, std::size_t rank, std::size_t ranks, bool may_add)
      : first_row(ranks + 1) {
    const auto for_each_node = [&](const auto& use) {
      for (std::size_t first = 0, last = 1; first < table.size(); first = last++) {
        while (may_add && last < table.size() && table[last] == table[last - 1] + 1) ++last;
        for_each_subtree(first, last, [&](std::size_t start, std::size_t size) {
          const auto entry = static_cast<std::size_t>(table[start]);
          use(entry >> 32, node{entry & 0xffffffff, size});
        });
      }
    };
    for_each_node([&](std::size_t holder, node rows) {
      most_nodes = larger(most_nodes, ++first_row[holder + 1]);
      if (holder == rank) own.push_back(rows);
    });
    for (std::size_t r = 0; r < ranks; ++r) first_row[r + 1] += first_row[r];

    const auto record = [this](std::size_t left, std::size_t right) {
      joins.push_back({left, right});
      return left;
    };
    std::vector<std::size_t> next_row = first_row;
    subtree_run<std::size_t> rows;
    for_each_node(
        [&](std::size_t holder, node part) { rows.push(part.size, next_row[holder]++, record); });
    static_cast<void>(rows.tree(record));
  }

  [[nodiscard]] std::size_t rows() const noexcept { return first_row.back(); }
  [[nodiscard]] std::size_t nodes_of(std::size_t rank) const noexcept {
    return first_row[rank + 1] - first_row[rank];
  }
};

/// Fills in the other ranks' entries, and checks that each shard is held once. `held` is the
/// number of rows on all ranks. An error is raised in the next round.
inline void complete_table(collective& team, shard_table& table, std::uint64_t held) {
  if (!table.empty()) {
    check_mpi(team.call(), "MPI_Allreduce",
              MPI_Allreduce(MPI_IN_PLACE, table.data(), static_cast<int>(table.size()), MPI_INT64_T,
                            MPI_MAX, team.comm()));
  }
  team.attempt([&] {
    if (held != table.size()) {
      team.log().refuse("the ranks hold ", held, " shards, but shard_count is ", table.size());
      return;
    }
    for (std::size_t shard = 0; shard < table.size(); ++shard) {
      if (table[shard] >= 0) continue;
      team.log().refuse("no rank holds shard ", shard, ", and another is held twice");
      return;
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
