// Finds out which ranks hold the same element. Each rank looks after an equal range of indices, so
// none needs memory for the whole array.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/delivery.hpp>
#include <samebits/detail/mpi/sum_plan.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Element `here` of this rank and element `there` of `rank` are one. That may be this rank too, as
/// on a periodic grid.
struct element_copy {
  enum class owner : std::uint32_t { here, there, neither };  // NOLINT(performance-enum-size): sent

  local_index here;
  local_index there;
  std::uint32_t rank;
  owner owned;
};

/// By the other rank, and then in the owner's order.
inline void sort_copies(std::vector<element_copy>& copies) {
  const auto key = [](const element_copy& copy) {
    return copy.owned == element_copy::owner::there ? std::array{copy.rank, copy.there, copy.here}
                                                    : std::array{copy.rank, copy.here, copy.there};
  };
  std::sort(copies.begin(), copies.end(),
            [&](const element_copy& a, const element_copy& b) { return key(a) < key(b); });
}

/// `with_owners`, and also the pairs of which neither is the owner: k (k - 1) in all for k holders.
inline std::vector<element_copy> among_all_holders(collective& team,
                                                   const std::vector<element_copy>& with_owners) {
  std::vector<element_copy> lent;
  team.attempt([&] {
    for (const element_copy& copy : with_owners) {
      if (copy.owned == element_copy::owner::here) lent.push_back(copy);
    }
  });
  const auto has_lower_element = [](const element_copy& a, const element_copy& b) {
    return a.here < b.here;
  };
  std::sort(lent.begin(), lent.end(), has_lower_element);
  std::vector<element_copy> all = deliver<element_copy>(team, [&](const auto& post) {
    for (const element_copy& a : lent) {
      const auto [first, last] = std::equal_range(lent.begin(), lent.end(), a, has_lower_element);
      for (auto b = first; b != last; ++b) {
        if (&*b != &a)
          post(a.rank, element_copy{a.there, b->there, b->rank, element_copy::owner::neither});
      }
    }
  });
  team.attempt([&] { all.insert(all.end(), with_owners.begin(), with_owners.end()); });
  sort_copies(all);
  return all;
}

class directory {
 public:
  /// In a plan, every two copies of an element know of each other, so there must be a limit.
  static constexpr std::size_t most_copies_on_a_rank = 64;

  /// `indices` are below `length`, and from `held` on they are ghosts.
  directory(collective& team, std::span<const std::uint64_t> indices, std::size_t held,
            std::uint64_t length)
      : team_(team), width_(larger<std::size_t>(divide_up(length, team.ranks()), 1)) {
    const std::vector<entry> unsorted = deliver<entry>(team, [&](const auto& post) {
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const auto number = static_cast<std::uint32_t>(i < held ? i : ghost_mark | (i - held));
        post(indices[i] / width_,
             entry{static_cast<std::uint32_t>(indices[i] % width_),
                   static_cast<std::uint32_t>(team.rank()), static_cast<local_index>(i), number});
      }
    });
    team.attempt([&] {
      starts_.resize(smaller<std::uint64_t>(width_, length - smaller(length, first())) + 2);
      for (const entry& each : unsorted) ++starts_[std::size_t{each.index} + 2];
      for (std::size_t k = 2; k < starts_.size(); ++k) starts_[k] += starts_[k - 1];
      entries_.resize(unsorted.size());
      for (const entry& each : unsorted) entries_[starts_[std::size_t{each.index} + 1]++] = each;
      starts_.pop_back();
    });
  }

  /// The pairs of an owner and another holder that this rank is part of, sorted.
  /// Unless `may_share`, an element is on one rank apart from its ghosts.
  std::vector<element_copy> copies(bool may_share) {
    team_.attempt([&] {
      for (std::size_t k = 0; k + 1 < starts_.size(); ++k) {
        if (!is_sound(k, may_share)) return;
      }
    });
    std::vector<element_copy> found = deliver<element_copy>(team_, [&](const auto& post) {
      for (std::size_t k = 0; k + 1 < starts_.size(); ++k) {
        if (holders_of(k).size() > 1) introduce(holders_of(k), post);
      }
    });
    sort_copies(found);
    return found;
  }

 private:
  static constexpr std::uint32_t ghost_mark = 1U << 31;

  struct entry {
    std::uint32_t index;  // within the range
    std::uint32_t rank;
    local_index local;
    std::uint32_t number;  // in the list that the user gave

    [[nodiscard]] bool is_ghost() const noexcept { return number >= ghost_mark; }
    [[nodiscard]] const char* list() const noexcept { return is_ghost() ? "ghosts[" : "indices["; }
  };

  [[nodiscard]] std::uint64_t first() const noexcept { return team_.rank() * width_; }

  /// In order of rank.
  [[nodiscard]] std::span<const entry> holders_of(std::size_t k) const noexcept {
    return std::span{entries_}.subspan(starts_[k], starts_[k + 1] - starts_[k]);
  }

  bool is_sound(std::size_t k, bool may_share) {
    const std::span<const entry> holders = holders_of(k);
    const entry* owner = nullptr;
    for (std::size_t i = 0; i < holders.size(); ++i) {
      const entry& each = holders[i];
      if (i >= most_copies_on_a_rank && holders[i - most_copies_on_a_rank].rank == each.rank) {
        team_.log().refuse("on rank ", each.rank, ", ", each.list(), each.number % ghost_mark,
                           "] is ", first() + k, ", which the rank already holds ",
                           most_copies_on_a_rank, " times");
        return false;
      }
      if (each.is_ghost()) continue;
      if (owner != nullptr && !may_share) {
        team_.log().refuse("indices[", owner->number, "] on rank ", owner->rank, " and indices[",
                           each.number, "] on rank ", each.rank, " are both ", first() + k);
        return false;
      }
      owner = &each;
    }
    // Without sharing, a gap means that some index is there twice, which says more.
    if (owner != nullptr || !may_share) return true;
    team_.log().refuse("no rank holds index ", first() + k);
    return false;
  }

  template <class Post>
  static void introduce(std::span<const entry> holders, const Post& post) {
    using side = element_copy::owner;
    const auto owner = std::find_if(holders.begin(), holders.end(),
                                    [](const entry& each) { return !each.is_ghost(); });
    if (owner == holders.end()) return;  // some rank refuses the layout
    for (const entry& other : holders) {
      if (&other == &*owner) continue;
      post(owner->rank, element_copy{owner->local, other.local, other.rank, side::here});
      post(other.rank, element_copy{other.local, owner->local, owner->rank, side::there});
    }
  }

  collective& team_;
  std::size_t width_;
  std::vector<std::uint32_t> starts_;  // of each index's entries
  std::vector<entry> entries_;
};

}  // namespace samebits::SAMEBITS_DETAIL
