#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/io/saved_accumulator.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/tree.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

struct accumulator_access;

/// `size` is a power of two that divides `first`.
template <class T>
struct placed_subtree {
  std::uint64_t first;
  std::uint64_t size;
  T value;
};

}  // namespace SAMEBITS_DETAIL

/// Builds the fixed tree of a sequence from pieces of any size, given in any order.
///
/// Bits:  those of `sum`, or of `tree` under `Op`, over the whole sequence.
/// Size:  at most 2 log2(n) subtrees for each run of adjoining elements.
/// Time:  beyond its own elements, a piece takes O(log n), whatever was added before it.
/// Edges: a piece that overlaps an earlier one is an error. A call that throws changes nothing.
template <std::copyable T, class Op = plus>
class tree_accumulator {
  using operation = detail::pinned_t<Op, T>;
  static constexpr bool pinned = detail::pinned_operator<operation>;
  using held = std::conditional_t<pinned, detail::plain_t<T>, T>;

 public:
  using value_type = T;

  SAMEBITS_API tree_accumulator()
    requires std::default_initializable<Op>
      : tree_accumulator(Op{}) {}

  SAMEBITS_API explicit tree_accumulator(const Op& op) : op_(detail::pin<T>(op)) {}

  SAMEBITS_SPECIAL_MEMBERS(tree_accumulator);

  /// Adds the elements at positions `offset` and up.
  template <integer Offset>
  SAMEBITS_API void add(std::span<const T> values, Offset offset) {
    constexpr const char* call = "tree_accumulator::add";
    add_subtrees(call, detail::checked_offset(call, offset, values.size()), values.size(), !pinned,
                 [&](std::size_t first, std::size_t count) -> held {
                   if constexpr (pinned && number<T>) {
                     return detail::tree_of<operation>(count, values.data() + first);
                   } else {
                     return detail::tree_of_each<held>(
                         op_, first, count,
                         [&](std::size_t i) -> held { return static_cast<held>(values[i]); });
                   }
                 });
  }

  /// Adds the elements after the last one so far.
  SAMEBITS_API void add(std::span<const T> values) { add(values, next_offset()); }
  SAMEBITS_API void add(const T& value) { add(std::span<const T>{&value, 1}); }

  /// Adds the elements that `other` holds, at their positions.
  SAMEBITS_API void merge(const tree_accumulator& other) {
    for (const auto& [first, nodes] : other.runs_)
      check_free("tree_accumulator::merge", first, end_of(nodes) - first);
    detail::in_default_mode([&] {
      if (pinned && other.runs_.size() == 1 && continues(other.runs_.begin()->first)) {
        const run& piece = other.runs_.begin()->second;
        run& last = with_room(runs_.rbegin()->second, piece.size());
        for (const subtree& node : piece) append(last, node);
      } else {
        absorb(other.runs_);
      }
    });
  }

  /// The tree of the elements, which must leave no gap from position 0 on. An empty sum is +0.
  [[nodiscard]] SAMEBITS_API T result() const {
    constexpr const char* call = "tree_accumulator::result";
    std::uint64_t covered = 0;
    for (const auto& [first, nodes] : runs_) {
      if (first != covered)
        detail::fail(call, "elements ", covered, " to ", first - 1, " are missing");
      covered = end_of(nodes);
    }
    if (runs_.empty()) {
      if constexpr (std::same_as<operation, plus>) {
        return T{};
      } else {
        detail::fail(call, "there are no elements, and only a sum has a value without any");
      }
    }
    return detail::in_default_mode([&]() -> T {
      const run& nodes = runs_.begin()->second;
      held total = nodes.back().value;
      for (std::size_t i = nodes.size() - 1; i-- != 0;) {
        total = detail::combine<held>(op_, nodes[i].value, std::move(total));
      }
      return T(detail::finished<operation>(std::move(total)));
    });
  }

  /// The position after the last element so far.
  [[nodiscard]] SAMEBITS_API std::uint64_t next_offset() const noexcept {
    return runs_.empty() ? 0 : end_of(runs_.rbegin()->second);
  }

  /// The same elements give the same bytes, however they were cut and merged.
  [[nodiscard]] SAMEBITS_API std::vector<std::byte> to_bytes() const
    requires pinned
  {
    detail::byte_writer<> writer{detail::saved_kind_of<'t', held, operation>};
    for (const auto& each : runs_) {
      for (const subtree& node : each.second) {
        writer.put(node.first);
        writer.put(static_cast<std::uint8_t>(detail::floor_log2(node.size)));
        writer.put(detail::canonical(node.value));
      }
    }
    return writer.seal();
  }

  /// Throws `format_error` if the bytes are damaged or come from another kind of accumulator.
  [[nodiscard]] SAMEBITS_API static tree_accumulator from_bytes(std::span<const std::byte> bytes)
    requires pinned
  {
    detail::byte_reader<> reader{"tree_accumulator::from_bytes", bytes,
                                 detail::saved_kind_of<'t', held, operation>};
    tree_accumulator loaded;
    while (!reader.at_end()) {
      const auto first = reader.take<std::uint64_t>();
      const auto level = reader.take<std::uint8_t>();
      const std::uint64_t size = level < 64 ? std::uint64_t{1} << level : 0;
      const subtree node{first, size, reader.take<held>()};
      const bool adjoins = loaded.continues(first);
      if (size == 0 || first % size != 0 || first + size == 0 || first < loaded.next_offset() ||
          (adjoins && are_siblings(loaded.runs_.rbegin()->second.back(), node))) {
        reader.refuse("the subtree of level ", level, " at element ", first, " is out of place");
      }
      (adjoins ? loaded.runs_.rbegin()->second : loaded.runs_[first]).push_back(node);
    }
    return loaded;
  }

 private:
  friend struct detail::accumulator_access;

  using subtree = detail::placed_subtree<held>;

  SAMEBITS_API static bool are_siblings(const subtree& left, const subtree& right) noexcept {
    return left.size == right.size && (left.first ^ left.size) == right.first;
  }

  /// The fewest subtrees that cover some adjoining elements, in order of position.
  using run = std::vector<subtree>;
  /// By first position. No run is empty, and there is a gap between each two.
  using run_map = std::map<std::uint64_t, run>;

  SAMEBITS_API static std::uint64_t end_of(const run& nodes) noexcept {
    return nodes.back().first + nodes.back().size;
  }

  SAMEBITS_API static run& with_room(run& nodes, std::size_t more) {
    const std::size_t most = nodes.size() + more;
    if (nodes.capacity() < most) nodes.reserve(detail::larger(most, 2 * nodes.size()));
    return nodes;
  }

  /// Whether the last run ends at `position`.
  [[nodiscard]] SAMEBITS_API bool continues(std::uint64_t position) const noexcept {
    return !runs_.empty() && position == next_offset();
  }

  /// The run that ends at `position`, or null.
  SAMEBITS_API static run* ending_at(run_map& runs, std::uint64_t position) noexcept {
    const auto after = runs.lower_bound(position);
    if (after == runs.begin()) return nullptr;
    run& before = std::prev(after)->second;
    return end_of(before) == position ? &before : nullptr;
  }

  SAMEBITS_API void check_free(const char* call, std::uint64_t first, std::uint64_t count) const {
    auto next = runs_.upper_bound(first);
    if (next != runs_.begin() && end_of(std::prev(next)->second) > first) --next;
    if (count != 0 && next != runs_.end() && next->first < first + count) {
      detail::fail(call, "element ", detail::larger(first, next->first),
                   " is already there; give each piece its own offset");
    }
  }

  /// Cuts `count` elements at `offset` into subtrees, whose values `tree(first, count)` gives.
  /// `may_throw` says whether that or the operator can fail.
  template <class Tree>
  SAMEBITS_API void add_subtrees(const char* call, std::uint64_t offset, std::size_t count,
                                 bool may_throw, const Tree& tree) {
    if (count == 0) return;
    // A stream grows the last run in place, unless it could be left half done.
    const bool in_place = (!may_throw || count == 1) && continues(offset);
    if (!in_place) check_free(call, offset, count);
    run_map piece;
    const auto levels = static_cast<std::size_t>(detail::floor_log2(count));
    run& nodes = with_room(in_place ? runs_.rbegin()->second : piece[offset], 2 * levels + 1);
    detail::in_default_mode([&] {
      for (std::size_t done = 0; done < count;) {
        const std::uint64_t limits = (offset + done) | detail::floor_power_of_two(count - done);
        const std::uint64_t size = limits & (0 - limits);
        append(nodes, {offset + done, size, tree(done, size)});
        done += size;
      }
      if (runs_.empty()) {
        runs_.swap(piece);
      } else if (!in_place) {
        absorb(piece);
      }
    });
  }

  /// Joins `node` with its left sibling for as long as that is there, and then replaces them.
  SAMEBITS_API void append(run& nodes, subtree node) {
    auto kept = nodes.end();
    for (; kept != nodes.begin() && are_siblings(*std::prev(kept), node); node.size *= 2) {
      node.first = (--kept)->first;
      node.value = detail::combine<held>(op_, kept->value, std::move(node.value));
    }
    nodes.erase(kept, nodes.end());
    nodes.push_back(std::move(node));
  }

  /// Adds runs that overlap none of its own. They are joined with copies of their neighbours, so
  /// nothing changes until nothing can fail.
  SAMEBITS_API void absorb(const run_map& pieces) {
    run_map joined;
    for (const auto& [first, nodes] : pieces) {
      run* grown = ending_at(joined, first);
      if (grown == nullptr) {
        const run* const left = ending_at(runs_, first);
        grown = left == nullptr ? &joined[first] : &(joined[left->front().first] = *left);
      }
      for (const subtree& node : nodes) append(*grown, node);
      if (const auto right = runs_.find(end_of(nodes)); right != runs_.end()) {
        for (const subtree& node : right->second) append(*grown, node);
      }
    }
    for (const auto& [first, nodes] : joined)
      runs_.erase(runs_.lower_bound(first), runs_.lower_bound(end_of(nodes)));
    runs_.merge(joined);
  }

  [[no_unique_address]] operation op_;
  run_map runs_;
};

}  // namespace samebits
