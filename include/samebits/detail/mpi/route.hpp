// Who sends to whom in a round.
//
// The ranks stand in a row. Each half of it is a binary tree in preorder: a rank, its left subtree
// and its right subtree are consecutive. Parts are joined on the way up, the two roots swap theirs,
// and an answer comes down. So a rank sends at most three messages, and two ranks meet just once.
#pragma once

#include <array>
#include <cstddef>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct route {
  /// The links. 0 and 1 lead to the children.
  static constexpr std::size_t across = 2;
  static constexpr std::size_t above = 3;

  std::array<int, 4> ranks{-1, -1, -1, -1};  // at the end of each link, if there is one
  bool is_second_half = false;

  /// For the rank that has this place in a row of `count`, where a rank's place is its number.
  route(int place, int count) noexcept : is_second_half(place >= count - count / 2) {
    const int middle = count - count / 2;
    int root = is_second_half ? middle : 0;
    if (root == place && count > 1) ranks[across] = middle - root;
    for (int end = is_second_half ? count : middle;;) {
      const int right = root + 1 + (end - root) / 2;
      if (root == place) {
        if (root + 1 < right) ranks[0] = root + 1;
        if (right < end) ranks[1] = right;
        return;
      }
      ranks[above] = root;
      if (place < right) end = right;
      root = place < right ? root + 1 : right;
    }
  }

  [[nodiscard]] bool has(std::size_t link) const noexcept { return ranks[link] >= 0; }
  [[nodiscard]] bool is_root() const noexcept { return !has(above); }
};

}  // namespace samebits::SAMEBITS_DETAIL
