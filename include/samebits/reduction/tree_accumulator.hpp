#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/convert.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/reduction/saved_bytes.hpp>
#include <samebits/reduction/tree.hpp>

namespace samebits {
namespace detail {
struct accumulator_access;
}  // namespace detail

/// Builds the fixed tree of a sequence from pieces of any size, given in any order.
///
/// Bits:  those of `sum`, or of `tree` under `Op`, over the whole sequence.
/// Size:  at most 2 log2(n) subtrees for each run of adjoining elements.
/// Edges: a piece that overlaps an earlier one is an error. A call that throws changes nothing.
template <std::copyable T, class Op = plus>
class tree_accumulator {
  using operation = detail::pinned_t<Op, T>;
  static constexpr bool pinned = detail::pinned_operator<operation>;
  using held = std::conditional_t<pinned, detail::plain_t<T>, T>;

 public:
  using value_type = T;

  tree_accumulator()
    requires std::default_initializable<Op>
      : tree_accumulator(Op{}) {}

  explicit tree_accumulator(const Op& op) : op_(detail::pin<T>(op)) {}

  /// Adds the elements at positions `offset` and up.
  template <integer Offset>
  void add(std::span<const T> values, Offset offset) {
    constexpr const char* call = "tree_accumulator::add";
    add_subtrees(call, detail::checked_offset(call, offset, values.size()), values.size(),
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
  void add(std::span<const T> values) { add(values, next_offset()); }
  void add(const T& value) { add(std::span<const T>{&value, 1}); }

  /// Adds the elements that `other` holds, at their positions.
  void merge(const tree_accumulator& other) {
    for (const subtree& node : other.nodes_)
      check_free("tree_accumulator::merge", node.first, node.size);
    grow(other.nodes_.size(), [&](tree_accumulator& grown) {
      for (const subtree& node : other.nodes_) grown.insert(node);
    });
  }

  /// The tree of the elements, which must leave no gap from position 0 on. An empty sum is +0.
  [[nodiscard]] T result() const {
    constexpr const char* call = "tree_accumulator::result";
    std::uint64_t covered = 0;
    for (const subtree& node : nodes_) {
      if (node.first != covered)
        detail::fail(call, "elements ", covered, " to ", node.first - 1, " are missing");
      covered += node.size;
    }
    if (nodes_.empty()) {
      if constexpr (std::same_as<operation, plus>) {
        return T{};
      } else {
        detail::fail(call, "there are no elements, and only a sum has a value without any");
      }
    }
    return detail::in_default_mode([&]() -> T {
      held total = nodes_.back().value;
      for (std::size_t i = nodes_.size() - 1; i-- != 0;) {
        total = detail::combine<held>(op_, nodes_[i].value, std::move(total));
      }
      return T(detail::finished<operation>(std::move(total)));
    });
  }

  /// The position after the last element so far.
  [[nodiscard]] std::uint64_t next_offset() const noexcept {
    return nodes_.empty() ? 0 : nodes_.back().first + nodes_.back().size;
  }

  /// The same elements give the same bytes, however they were cut and merged.
  [[nodiscard]] std::vector<std::byte> to_bytes() const
    requires pinned
  {
    detail::byte_writer<> writer{detail::saved_kind_of<'t', held, operation>};
    for (const subtree& node : nodes_) {
      writer.put(node.first);
      writer.put(static_cast<std::uint8_t>(detail::floor_log2(node.size)));
      writer.put(detail::canonical(node.value));
    }
    return writer.seal();
  }

  /// Throws `format_error` if the bytes are damaged or come from another kind of accumulator.
  [[nodiscard]] static tree_accumulator from_bytes(std::span<const std::byte> bytes)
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
      if (size == 0 || first % size != 0 || first + size == 0 || first < loaded.next_offset() ||
          (!loaded.nodes_.empty() && are_siblings(loaded.nodes_.back(), node))) {
        reader.refuse("the subtree of level ", level, " at element ", first, " is out of place");
      }
      loaded.nodes_.push_back(node);
    }
    return loaded;
  }

 private:
  friend struct detail::accumulator_access;

  /// `size` is a power of two that divides `first`.
  struct subtree {
    std::uint64_t first;
    std::uint64_t size;
    held value;
  };

  static bool are_siblings(const subtree& left, const subtree& right) noexcept {
    return left.size == right.size && (left.first ^ left.size) == right.first;
  }

  /// The index of the first subtree that ends after `position`.
  [[nodiscard]] std::size_t place_of(std::uint64_t position) const noexcept {
    std::size_t low = 0;
    for (std::size_t high = nodes_.size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (nodes_[middle].first + nodes_[middle].size > position) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  void check_free(const char* call, std::uint64_t first, std::uint64_t count) const {
    const std::size_t place = place_of(first);
    if (count != 0 && place < nodes_.size() && nodes_[place].first < first + count) {
      detail::fail(call, "element ", detail::larger(first, nodes_[place].first),
                   " is already there; give each piece its own offset");
    }
  }

  /// Runs `body`, which makes up to `inserts` calls of `insert`. If it throws, nothing changes:
  /// room is made first, and a user's operator, which may throw part-way, works on a copy.
  template <class Body>
  void grow(std::size_t inserts, const Body& body) {
    if (pinned || inserts <= 1) {
      const std::size_t most = nodes_.size() + inserts;
      if (nodes_.capacity() < most) nodes_.reserve(detail::larger(most, 2 * nodes_.size()));
      detail::in_default_mode([&] { body(*this); });
    } else {
      tree_accumulator copy = *this;
      detail::in_default_mode([&] { body(copy); });
      nodes_.swap(copy.nodes_);
    }
  }

  /// Cuts `count` elements at `offset` into subtrees, whose values `tree(first, count)` gives.
  template <class Tree>
  void add_subtrees(const char* call, std::uint64_t offset, std::size_t count, const Tree& tree) {
    check_free(call, offset, count);
    const auto levels = static_cast<std::size_t>(detail::floor_log2(count | 1));
    grow(detail::smaller(count, 2 * levels + 1), [&](tree_accumulator& grown) {
      for (std::size_t done = 0; done < count;) {
        const std::uint64_t limits = (offset + done) | detail::floor_power_of_two(count - done);
        const std::uint64_t size = limits & (0 - limits);
        grown.insert({offset + done, size, tree(done, size)});
        done += size;
      }
    });
  }

  /// Joins `node` with its sibling for as long as that is there, and then replaces them.
  void insert(subtree node) {
    std::size_t low = place_of(node.first);
    std::size_t high = low;
    for (;; node.size *= 2) {
      if (low > 0 && are_siblings(nodes_[low - 1], node)) {
        node.first = nodes_[--low].first;
        node.value = detail::combine<held>(op_, nodes_[low].value, std::move(node.value));
      } else if (high < nodes_.size() && are_siblings(node, nodes_[high])) {
        node.value = detail::combine<held>(op_, std::move(node.value), nodes_[high++].value);
      } else {
        break;
      }
    }
    const auto place = nodes_.begin() + static_cast<std::ptrdiff_t>(low);
    nodes_.insert(nodes_.erase(place, place + static_cast<std::ptrdiff_t>(high - low)),
                  std::move(node));
  }

  [[no_unique_address]] operation op_;
  std::vector<subtree> nodes_;  // in order of position
};

}  // namespace samebits
