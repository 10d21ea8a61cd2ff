#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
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
#include <samebits/detail/prim/fold/run_set.hpp>
#include <samebits/detail/prim/fold/tree.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

struct accumulator_access;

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
    const run* const lowest = other.runs_.first();
    if (lowest == nullptr) return;
    for (const run* each = lowest; each != nullptr; each = other.runs_.after(*each)) {
      const std::uint64_t first = each->front().first;
      check_free("tree_accumulator::merge", first, detail::end_of(*each) - first);
    }
    detail::in_default_mode([&] {
      if (pinned && lowest == &other.runs_.last() && continues(lowest->front().first)) {
        run& last = detail::with_room(runs_.last(), lowest->size());
        for (const subtree& node : *lowest) append(last, node);
      } else {
        std::vector<run> joined;
        for (const run* each = lowest; each != nullptr; each = other.runs_.after(*each))
          join(joined, *each);
        keep(joined);
      }
    });
  }

  /// The tree of the elements, which must leave no gap from position 0 on. An empty sum is +0.
  [[nodiscard]] SAMEBITS_API T result() const {
    constexpr const char* call = "tree_accumulator::result";
    std::uint64_t covered = 0;
    for (const run* each = runs_.first(); each != nullptr; each = runs_.after(*each)) {
      if (const std::uint64_t first = each->front().first; first != covered)
        detail::fail(call, "elements ", covered, " to ", first - 1, " are missing");
      covered = detail::end_of(*each);
    }
    if (runs_.empty()) {
      if constexpr (std::same_as<operation, plus>) {
        return T{};
      } else {
        detail::fail(call, "there are no elements, and only a sum has a value without any");
      }
    }
    return detail::in_default_mode([&]() -> T {
      const run& nodes = runs_.last();
      held total = nodes.back().value;
      for (std::size_t i = nodes.size() - 1; i-- != 0;) {
        total = detail::combine<held>(op_, nodes[i].value, std::move(total));
      }
      return T(detail::finished<operation>(std::move(total)));
    });
  }

  /// The position after the last element so far.
  [[nodiscard]] SAMEBITS_API std::uint64_t next_offset() const noexcept {
    return runs_.empty() ? 0 : detail::end_of(runs_.last());
  }

  /// The same elements give the same bytes, however they were cut and merged.
  [[nodiscard]] SAMEBITS_API std::vector<std::byte> to_bytes() const
    requires pinned
  {
    detail::byte_writer<> writer{detail::saved_kind_of<'t', held, operation>};
    for (const run* each = runs_.first(); each != nullptr; each = runs_.after(*each)) {
      for (const subtree& node : *each) {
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
          (adjoins && are_siblings(loaded.runs_.last().back(), node))) {
        reader.refuse("the subtree of level ", level, " at element ", first, " is out of place");
      }
      if (adjoins) {
        loaded.runs_.last().push_back(node);
      } else {
        loaded.runs_.put({node});
      }
    }
    return loaded;
  }

 private:
  friend struct detail::accumulator_access;

  using subtree = detail::placed_subtree<held>;
  using run = std::vector<subtree>;

  SAMEBITS_API static bool are_siblings(const subtree& left, const subtree& right) noexcept {
    return left.size == right.size && (left.first ^ left.size) == right.first;
  }

  /// Whether the last run ends at `position`.
  [[nodiscard]] SAMEBITS_API bool continues(std::uint64_t position) const noexcept {
    return !runs_.empty() && position == next_offset();
  }

  SAMEBITS_API void check_free(const char* call, std::uint64_t first, std::uint64_t count) const {
    const run* const next = runs_.reaching(first);
    if (count != 0 && next != nullptr && next->front().first < first + count) {
      detail::fail(call, "element ", detail::larger(first, next->front().first),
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
    run piece;
    const auto levels = static_cast<std::size_t>(detail::floor_log2(count));
    run& nodes = detail::with_room(in_place ? runs_.last() : piece, 2 * levels + 1);
    detail::in_default_mode([&] {
      for (std::size_t done = 0; done < count;) {
        const std::uint64_t limits = (offset + done) | detail::floor_power_of_two(count - done);
        const std::uint64_t size = limits & (0 - limits);
        append(nodes, {offset + done, size, tree(done, size)});
        done += size;
      }
      if (runs_.empty()) {
        runs_.put(std::move(piece));
      } else if (!in_place) {
        std::vector<run> joined;
        join(joined, piece);
        keep(joined);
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

  /// Puts `piece`, which overlaps no run, at the end of `joined`, with copies of the runs that it
  /// adjoins. So nothing changes until nothing can fail.
  SAMEBITS_API void join(std::vector<run>& joined, const run& piece) {
    const std::uint64_t first = piece.front().first;
    if (joined.empty() || detail::end_of(joined.back()) != first) {
      const run* const left = first == 0 ? nullptr : runs_.reaching(first - 1);
      joined.push_back(left != nullptr && detail::end_of(*left) == first ? *left : run{});
    }
    for (const subtree& node : piece) append(joined.back(), node);
    const run* const right = runs_.after(piece);
    if (right != nullptr && right->front().first == detail::end_of(piece)) {
      for (const subtree& node : *right) append(joined.back(), node);
    }
  }

  SAMEBITS_API void keep(std::vector<run>& joined) {
    runs_.reserve(joined.size());
    for (run& each : joined) runs_.put(std::move(each));
  }

  [[no_unique_address]] operation op_;
  detail::run_set<held> runs_;  // there is a gap between each two
};

}  // namespace samebits
