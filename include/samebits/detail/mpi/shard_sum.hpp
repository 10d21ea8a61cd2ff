// The exchange of an allreduce. In each step every rank is given some columns: it receives them
// from all nodes, adds them up, and sends the results to all. Steps are small enough for the cache.
// No step allocates, since the result may replace a shard.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <vector>

#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/shard_plan.hpp>
#include <samebits/detail/prim/lines/fold_across.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many columns a rank is given in one step. A message has up to 256 KiB, or less if those to
/// all ranks would pass 64 MiB. A short vector goes to few ranks.
inline std::size_t columns_per_rank(std::size_t length, std::size_t ranks,
                                    std::size_t column_bytes) noexcept {
  const std::size_t message = smaller<std::size_t>(1U << 18, (1U << 26) / ranks);
  return smaller(larger<std::size_t>(message / column_bytes, 1),
                 larger<std::size_t>(divide_up(length, ranks), 1024));
}

/// `Reduction` is fixed_tree or exact. Shards hold `In`, and are added as `working_t<Out>`.
template <class Reduction, class In, class Out>
class shard_sum {
  using value = working_t<Out>;

 public:
  shard_sum(const executor& on, collective& team, const matrix_view<const In>& shards,
            const shard_table& table, std::size_t length)
      : on_(on),
        team_(team),
        shards_(shards),
        plan_(table, team.rank(), team.ranks(), std::same_as<Reduction, fixed_tree>),
        length_(length),
        share_(columns_per_rank(length, team.ranks(), plan_.most_nodes * sizeof(value))),
        scratch_(on, checked_scratch_size()),
        layouts_(4 * team.ranks()) {
    keep_scratch(scratch_.size() * sizeof(value));
    // These may throw on first use, and must do so before the first step.
    static_cast<void>(active_isa());
    static_cast<void>(on.concurrency());
  }

  /// A rank that fails goes on communicating, and the next round raises its error.
  void write_to(Out* out) {
    for (std::size_t first = 0; first < length_; first += share_ * team_.ranks()) {
      team_.attempt([&] { add_own_shards(first); });
      exchange_nodes(first);
      const std::size_t width = width_of(team_.rank(), first);
      if (width != 0) team_.attempt([&] { add_nodes(width, out + first + team_.rank() * share_); });
      gather_results(first, out + first);
    }
  }

 private:
  /// MPI counts in int.
  [[nodiscard]] std::size_t checked_scratch_size() const {
    if (plan_.most_nodes * team_.ranks() * share_ * sizeof(value) > std::size_t{highest<int>}) {
      fail(team_.call(), "a rank has ", plan_.most_nodes,
           " shards that it cannot add up alone, which is too many for ", team_.ranks(), " ranks");
    }
    return (plan_.rows() + plan_.own.size() * team_.ranks()) * share_;
  }

  /// How many columns `rank` is given in the step that starts at column `first`.
  [[nodiscard]] std::size_t width_of(std::size_t rank, std::size_t first) const noexcept {
    return smaller(share_, length_ - smaller(length_, first + rank * share_));
  }

  [[nodiscard]] value* inbox() const noexcept { return scratch_.data(); }
  [[nodiscard]] value* outbox() const noexcept { return inbox() + plan_.rows() * share_; }
  [[nodiscard]] int* layout(std::size_t k) noexcept { return layouts_.data() + k * team_.ranks(); }

  /// `fold_across` in whole columns, which needs no memory.
  template <class Policy, class Terms, class Sum>
  void add_columns(const Terms& terms, const even_lines& columns, Sum* sums) const {
    const std::size_t share = on_.chunk_size(columns.count * columns.length, kernel_grain);
    const std::size_t chunk = larger(divide_up(share, columns.length), cache_line);
    on_.for_chunks(columns.count, chunk, [&](std::size_t first, std::size_t count) {
      typename piece_state<Policy, value>::type* const no_pieces = nullptr;
      fold_panel<Policy, plus>(terms, columns, first, first + count, 0, columns.length, no_pieces,
                               sums);
    });
  }

  void add_own_shards(std::size_t first) const {
    for (std::size_t rank = 0; rank < team_.ranks(); ++rank) {
      const std::size_t width = width_of(rank, first);
      if (width == 0) return;
      value* to = rank == team_.rank() ? inbox() + plan_.first_row[rank] * width
                                       : outbox() + rank * plan_.own.size() * share_;
      for (const shard_plan::node& rows : plan_.own) {
        const In* const corner = &shards_(rows.first, first + rank * share_);
        const even_lines columns{width, rows.size, shards_.column_stride(), shards_.row_stride()};
        // A copy may keep a NaN as it is, so long as an addition follows.
        if (std::same_as<In, value> && rows.size == 1 && columns.spacing == 1 && plan_.rows() > 1) {
          std::memcpy(to, static_cast<const void*>(corner), width * sizeof(value));
        } else {
          add_columns<fixed_tree>(terms_of<value>(range_view{corner, 1}), columns, to);
        }
        to += width;
      }
    }
  }

  void exchange_nodes(std::size_t first) {
    const auto bytes = [](std::size_t count) { return static_cast<int>(count * sizeof(value)); };
    const std::size_t width = width_of(team_.rank(), first);
    for (std::size_t rank = 0; rank < team_.ranks(); ++rank) {
      const bool stays = rank == team_.rank();
      layout(0)[rank] = stays ? 0 : bytes(plan_.own.size() * width_of(rank, first));
      layout(1)[rank] = bytes(rank * plan_.own.size() * share_);
      layout(2)[rank] = stays ? 0 : bytes(plan_.nodes_of(rank) * width);
      layout(3)[rank] = bytes(plan_.first_row[rank] * width);
    }
    check_mpi(team_.call(), "MPI_Alltoallv",
              MPI_Alltoallv(outbox(), layout(0), layout(1), MPI_BYTE, inbox(), layout(2), layout(3),
                            MPI_BYTE, team_.comm()));
  }

  void add_nodes(std::size_t width, Out* out) const {
    if constexpr (std::same_as<Reduction, exact>) {
      add_columns<exact>(stored_terms<value>{inbox()}, even_lines{width, plan_.rows(), 1, width},
                         out);
    } else {
      on_.for_chunks(width, on_.chunk_size(width, kernel_grain),
                     [&](std::size_t first, std::size_t count) {
                       for (const std::size_t last = first + count; first < last;
                            first += panel_width<value>) {
                         join_panel(inbox() + first, width,
                                    smaller(panel_width<value>, last - first), out + first);
                       }
                     });
    }
  }

  void join_panel(value* nodes, std::size_t stride, std::size_t width, Out* out) const {
    if (plan_.joins.empty()) store_results(nodes, width, out);
    for (const shard_plan::join& join : plan_.joins) {
      // Addition commutes, so the two rows may be taken in the order in which they lie.
      const std::size_t upper = smaller(join.left, join.right);
      column_trees<plus, value> sums{width, 2};
      sums.add(nodes + upper * stride, (larger(join.left, join.right) - upper) * stride, 2);
      if (&join == &plan_.joins.back()) {
        store_results(sums.results(), width, out);
      } else {
        store_results(sums.results(), width, nodes + join.left * stride);
      }
    }
  }

  void gather_results(std::size_t first, Out* out) {
    for (std::size_t rank = 0; rank < team_.ranks(); ++rank) {
      layout(0)[rank] = static_cast<int>(width_of(rank, first) * sizeof(Out));
      layout(1)[rank] = static_cast<int>(smaller(rank * share_, length_ - first) * sizeof(Out));
    }
    check_mpi(team_.call(), "MPI_Allgatherv",
              MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, out, layout(0), layout(1), MPI_BYTE,
                             team_.comm()));
  }

  const executor& on_;
  collective& team_;
  matrix_view<const In> shards_;
  shard_plan plan_;
  std::size_t length_;
  std::size_t share_;
  scratch<value> scratch_;
  std::vector<int> layouts_;  // counts and displacements, for each rank
};

}  // namespace samebits::SAMEBITS_DETAIL
