// How the tree of a spread array is shared out, worked out once.
//
// A rank's elements fall into "pieces": the greatest subtrees that are consecutive both here and in
// the whole array. Each piece gives a row of a table, which has a column for each sum. The rows
// that come from other ranks follow. A list of joins then adds each two siblings as soon as one
// rank has both, so only the nodes whose siblings lie elsewhere travel on.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/route.hpp>
#include <samebits/detail/mpi/subtrees.hpp>
#include <samebits/detail/prim/terms/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A local position or a row.
using local_index = std::uint32_t;

struct tree_node {
  std::uint64_t first;
  std::uint64_t size;
  std::size_t row;
};

class piece_plan {
 public:
  /// Pieces of 1, 2, 4, 8 and 16 elements are five kinds, and the longer ones a sixth.
  static constexpr std::size_t kinds = 6;

  /// Both count from the start of its batch.
  struct piece {
    std::uint16_t start;
    std::uint16_t row;
  };

  /// Consecutive rows with up to `stack_tile` elements, or one piece with more. Its pieces are
  /// sorted by kind, so that no branch follows the size of each.
  struct batch {
    std::size_t row;
    std::array<std::size_t, kinds + 1> pieces;  // where each kind starts
  };

  std::vector<std::size_t> offsets;  // where each row's elements start, and where the last end
  std::vector<piece> pieces;
  std::vector<batch> batches;  // and an empty one at the end

  /// Before the first run. A constructor would allocate where no other rank could learn of failure.
  void open() {
    offsets = {0};
    batches = {batch{}};
  }

  [[nodiscard]] std::size_t rows() const noexcept { return offsets.size() - 1; }
  [[nodiscard]] std::size_t start_of(std::size_t batch_number) const noexcept {
    return offsets[batches[batch_number].row];
  }

  /// The next `count` elements, of which the first is number `first` of the whole array.
  void add_run(std::uint64_t first, std::uint64_t count, std::vector<tree_node>& nodes) {
    for_each_subtree(first, first + count, [&](std::uint64_t start, std::uint64_t size) {
      nodes.push_back({start, size, rows()});
      add_row(size, true);
    });
  }

  /// The next `count` elements are another rank's to add. Their rows stay unused.
  void skip(std::size_t count) {
    for (; count != 0; count -= smaller(count, stack_tile)) {
      add_row(smaller(count, stack_tile), false);
    }
  }

  void close_batch() {
    batch& last = batches.back();
    if (last.row == rows()) return;
    const auto kind = [&](piece part) {
      const std::size_t row = last.row + part.row;
      return smaller(static_cast<std::size_t>(floor_log2(offsets[row + 1] - offsets[row])),
                     kinds - 1);
    };
    const std::span unsorted = std::span{pieces}.subspan(last.pieces[0]);
    piece copies[stack_tile];
    std::copy(unsorted.begin(), unsorted.end(), copies);
    for (std::size_t k = 0, next = last.pieces[0]; k < kinds; last.pieces[++k] = next) {
      for (const piece part : std::span{copies, unsorted.size()}) {
        if (kind(part) == k) pieces[next++] = part;
      }
    }
    batches.push_back({rows(), {pieces.size()}});
  }

 private:
  void add_row(std::size_t size, bool is_piece) {
    if (offsets.back() + size - start_of(batches.size() - 1) > stack_tile) close_batch();
    if (is_piece) {
      pieces.push_back({static_cast<std::uint16_t>(offsets.back() - start_of(batches.size() - 1)),
                        static_cast<std::uint16_t>(rows() - batches.back().row)});
    }
    offsets.push_back(offsets.back() + size);
  }
};

struct join_plan {
  /// Row `left` takes in row `right`.
  struct join {
    local_index left;
    local_index right;
  };

  struct block {
    std::size_t first;
    std::size_t rows;
  };

  std::size_t rows = 0;
  std::array<block, 3> received{};  // on each link but that above
  std::vector<join> before_sending;
  std::vector<local_index> sent;
  std::vector<join> on_a_root;
  std::optional<local_index> total;  // on a root, unless the array is empty

  /// Where order does not matter, a rank has one row, and so has each message.
  static join_plan in_any_order(const route& way) {
    join_plan plan;
    plan.rows = 1;
    plan.sent = {0};
    plan.total = 0;
    for (std::size_t link = 0; link < route::above; ++link) {
      if (!way.has(link)) continue;
      (link == route::across ? plan.on_a_root : plan.before_sending)
          .push_back({0, static_cast<local_index>(plan.rows)});
      plan.received[link] = {plan.rows++, 1};
    }
    return plan;
  }
};

/// Makes a `join_plan`, by doing to the nodes' positions what a round will do to their values.
class join_planner {
 public:
  join_planner(std::vector<tree_node> own, std::size_t rows) : nodes_(std::move(own)) {
    plan_.rows = rows;
    if (!std::is_sorted(nodes_.begin(), nodes_.end(), is_left_of)) {
      std::sort(nodes_.begin(), nodes_.end(), is_left_of);
    }
  }

  /// `theirs` ascend.
  void take(std::size_t link, std::vector<tree_node> theirs) {
    plan_.received[link] = {plan_.rows, theirs.size()};
    if (theirs.empty()) return;
    for (tree_node& node : theirs) node.row = plan_.rows++;
    std::vector<tree_node> both(nodes_.size() + theirs.size());
    std::merge(nodes_.begin(), nodes_.end(), theirs.begin(), theirs.end(), both.begin(),
               is_left_of);
    nodes_ = std::move(both);
  }

  /// After the children's nodes: those that this rank sends.
  const std::vector<tree_node>& part() {
    join_siblings(plan_.before_sending);
    plan_.sent.reserve(nodes_.size());
    for (const tree_node& node : nodes_) plan_.sent.push_back(static_cast<local_index>(node.row));
    return nodes_;
  }

  /// On a root, which has all nodes.
  void conclude() {
    join_siblings(plan_.on_a_root);
    if (nodes_.empty()) return;
    for (std::size_t k = nodes_.size() - 1; k != 0; --k) {
      plan_.on_a_root.push_back(join_of(nodes_[k - 1], nodes_[k]));
    }
    plan_.total = static_cast<local_index>(nodes_[0].row);
  }

  [[nodiscard]] join_plan finished(const char* call) {
    if (plan_.rows > highest<local_index>) {
      fail(call, "the indices form ", plan_.rows, " pieces, which is too many for one rank");
    }
    return std::move(plan_);
  }

 private:
  static constexpr auto is_left_of = [](const tree_node& a, const tree_node& b) {
    return a.first < b.first;
  };

  static join_plan::join join_of(const tree_node& left, const tree_node& right) noexcept {
    return {static_cast<local_index>(left.row), static_cast<local_index>(right.row)};
  }

  /// The joins come level by level, so that none has to wait for the one before it.
  void join_siblings(std::vector<join_plan::join>& joins) {
    std::vector<std::vector<join_plan::join>> levels;
    std::size_t kept = 0;
    for (tree_node node : nodes_) {
      for (; kept != 0; --kept) {
        const tree_node& left = nodes_[kept - 1];
        if (left.size != node.size || (left.first ^ left.size) != node.first) break;
        const auto level = static_cast<std::size_t>(floor_log2(node.size));
        if (levels.size() <= level) levels.resize(level + 1);
        levels[level].push_back(join_of(left, node));
        node = {left.first, 2 * left.size, left.row};
      }
      nodes_[kept++] = node;
    }
    nodes_.resize(kept);
    for (const auto& level : levels) joins.insert(joins.end(), level.begin(), level.end());
  }

  std::vector<tree_node> nodes_;
  join_plan plan_;
};

struct sum_plan {
  std::size_t count = 0;  // of this rank's elements, without ghosts

  /// For each of those, whether another copy counts in its place. It is empty if none does.
  std::vector<std::uint8_t> is_copy;

  piece_plan pieces;
  join_plan in_order;
  join_plan in_any_order;

  [[nodiscard]] bool owns(std::size_t i) const noexcept {
    return i < count && (is_copy.empty() || is_copy[i] == 0);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
