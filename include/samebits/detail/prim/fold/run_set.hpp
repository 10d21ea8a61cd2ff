// The pieces of a tree_accumulator, by position. It is a treap: std::map would serve, but its
// header adds to the time that every file takes to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `size` is a power of two that divides `first`.
template <class T>
struct placed_subtree {
  std::uint64_t first;
  std::uint64_t size;
  T value;
};

template <class T>
std::uint64_t end_of(const std::vector<placed_subtree<T>>& run) noexcept {
  return run.back().first + run.back().size;
}

template <class T>
std::vector<T>& with_room(std::vector<T>& items, std::size_t more) {
  const std::size_t most = items.size() + more;
  if (items.capacity() < most) items.reserve(larger(most, 2 * items.size()));
  return items;
}

/// Runs that are not empty and do not overlap. Finding or placing one takes O(log n).
template <class T>
class run_set {
 public:
  /// The fewest subtrees that cover some adjoining elements, in order of position.
  using run = std::vector<placed_subtree<T>>;

  run_set() = default;
  run_set(const run_set&) = default;
  run_set(run_set&&) noexcept = default;
  ~run_set() = default;

  /// Half a copy would mix the links of two trees.
  run_set& operator=(const run_set& other) {
    if (this != &other) *this = run_set{other};
    return *this;
  }
  run_set& operator=(run_set&&) noexcept = default;

  [[nodiscard]] bool empty() const noexcept { return root() == 0; }

  /// Not of an empty set.
  [[nodiscard]] run& last() noexcept { return slots_[last_slot()].nodes; }
  [[nodiscard]] const run& last() const noexcept { return slots_[last_slot()].nodes; }

  /// The first run that ends after `position`, or null.
  [[nodiscard]] const run* reaching(std::uint64_t position) const noexcept {
    const run* found = nullptr;
    for (std::size_t at = root(); at != 0;) {
      const bool reaches = end_of(slots_[at].nodes) > position;
      if (reaches) found = &slots_[at].nodes;
      at = reaches ? slots_[at].left : slots_[at].right;
    }
    return found;
  }

  [[nodiscard]] const run* first() const noexcept { return reaching(0); }
  [[nodiscard]] const run* after(const run& nodes) const noexcept {
    return reaching(end_of(nodes));
  }

  /// After this, that many calls of `put` cannot fail.
  void reserve(std::size_t more) {
    if (with_room(slots_, more + 1).empty()) slots_.emplace_back();
  }

  /// Takes the place of the runs that it covers.
  void put(run nodes) {
    if (slots_.empty()) reserve(1);
    if (slots_[0].right == 0) {
      slots_.emplace_back();
      slots_[0].right = slots_.size() - 1;
    }
    const std::size_t own = slots_[0].right;
    slots_[0].right = slots_[own].right;
    const auto [before, rest] = split(root(), nodes.front().first);
    const auto [covered, beyond] = split(rest, end_of(nodes));
    release(covered);
    slots_[own] = {std::move(nodes)};
    slots_[0].left = join(join(before, own), beyond);
  }

 private:
  /// Slot 0 stands for none. Its `left` is the root, and its `right` starts a list of free slots.
  struct slot {
    run nodes;
    std::size_t left = 0;
    std::size_t right = 0;
  };

  [[nodiscard]] std::size_t root() const noexcept { return slots_.empty() ? 0 : slots_[0].left; }

  [[nodiscard]] std::size_t last_slot() const noexcept {
    std::size_t at = root();
    while (slots_[at].right != 0) at = slots_[at].right;
    return at;
  }

  [[nodiscard]] std::uint64_t priority(std::size_t at) const noexcept {
    std::uint64_t mixed = slots_[at].nodes.front().first;
    for (int round = 0; round < 3; ++round) mixed = (mixed ^ mixed >> 31) * 0x9e3779b97f4a7c15;
    return mixed;
  }

  /// The trees of the runs that start before `position`, and of the others.
  std::pair<std::size_t, std::size_t> split(std::size_t at, std::uint64_t position) noexcept {
    if (at == 0) return {};
    slot& top = slots_[at];
    if (top.nodes.front().first < position) {
      const auto [low, high] = split(top.right, position);
      top.right = low;
      return {at, high};
    }
    const auto [low, high] = split(top.left, position);
    top.left = high;
    return {low, at};
  }

  std::size_t join(std::size_t low, std::size_t high) noexcept {
    if (low == 0 || high == 0) return low + high;
    if (priority(low) > priority(high)) {
      slots_[low].right = join(slots_[low].right, high);
      return low;
    }
    slots_[high].left = join(low, slots_[high].left);
    return high;
  }

  void release(std::size_t at) noexcept {
    if (at == 0) return;
    release(slots_[at].left);
    release(slots_[at].right);
    slots_[at] = {{}, 0, std::exchange(slots_[0].right, at)};
  }

  std::vector<slot> slots_;
};

}  // namespace samebits::SAMEBITS_DETAIL
