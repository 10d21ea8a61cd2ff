// scatter_add into nodes that several ranks hold.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <vector>

#include <samebits/core/strict.hpp>
#include <samebits/mpi.hpp>

#include "mpi/grids.hpp"
#include "mpi/world.hpp"
#include "reference/scatter.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace test::assembly {

namespace sb = samebits;

/// One rank's part of a mesh.
struct mesh_part {
  index_list elements;
  index_list nodes;
  index_list index;  // into `nodes`
};

/// `whole` has the global nodes of all elements, in their order.
template <class Reduction, class T, class Plain = T>
void check_assembly(const team& on, const sb::mpi::layout& where, const mesh_part& part,
                    const index_list& whole, std::size_t corners) {
  const auto ctx = context_for<Reduction>(on);
  const auto values = order_sensitive<Plain>(whole.size(), 1);
  auto before = order_sensitive<Plain>(where.global_size(), 2);
  before[0] = from_bits<Plain>(special<Plain>::sign);
  std::vector<T> mine;
  for (const int element : part.elements) {
    for (std::size_t k = 0; k < corners; ++k) {
      mine.push_back(values[static_cast<std::size_t>(element) * corners + k]);
    }
  }
  const sb::mpi::scatter_plan plan{ctx, where, part.elements, part.index};
  const std::vector<Plain> start = elements_at(before, part.nodes);
  std::vector<T> out(start.begin(), start.end());
  for (int step = 0; step < 2; ++step) {
    sb::mpi::scatter_add(ctx, plan, mine, out);
    before = std::same_as<Reduction, sb::exact>
                 ? reference::exact_scatter_add(whole, values, before)
                 : reference::tree_scatter_add(whole, values, before);
    CHECK(difference(std::vector<Plain>(out.begin(), out.end()), elements_at(before, part.nodes)) ==
          "");
  }
}

TEST_CASE("every copy of a shared node gets the bits of one process") {
  for_each_team([](const team& on) {
    for (const grid cells : {grid{{9, 7, 5}}, grid{{2, 1, 1}}}) {
      const box mine = cells.block_of(on);
      mesh_part part{cells.indices_in(mine), cells.corners().indices_in(mine.corners()), {}};
      const index_list whole = cells.corners_of(all_indices(cells.size()));
      const sb::mpi::layout where{on.comm, part.nodes, sb::mpi::shared};
      part.index = places_among(part.nodes, cells.corners_of(part.elements));
      check_assembly<sb::fixed_tree, double>(on, where, part, whole, 8);
      check_assembly<sb::exact, double>(on, where, part, whole, 8);

      dice roll{on.rank};
      part.elements = elements_at(part.elements, shuffled_indices(part.elements.size(), roll));
      part.index = places_among(part.nodes, cells.corners_of(part.elements));
      check_assembly<sb::fixed_tree, sb::strict<float>, float>(on, where, part, whole, 8);
    }
  });
}

TEST_CASE("values may be aimed at ghosts, also at several of one node, and at one node from all") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    constexpr std::size_t n = 200;
    const auto piece = random_piece(on, n, roll);
    mesh_part part{{}, part_of(all_indices(n), piece), {}};
    index_list whole;
    index_list ghosts;
    for (int element = 0; element < 60; ++element) {
      const bool is_mine = roll.below(on.ranks) == on.rank;
      if (is_mine) part.elements.push_back(element);
      for (const std::size_t node : {std::size_t{7}, roll.below(n), roll.below(9)}) {
        whole.push_back(static_cast<int>(node));
        const auto known = std::find(part.nodes.begin(), part.nodes.end(), whole.back());
        const bool is_new = roll.below(4) == 0 || known == part.nodes.end();
        if (!is_mine) continue;
        part.index.push_back(
            static_cast<int>((is_new ? part.nodes.end() : known) - part.nodes.begin()));
        if (!is_new) continue;
        ghosts.push_back(whole.back());
        part.nodes.push_back(whole.back());
      }
    }
    check_assembly<sb::fixed_tree, double>(on, {on.comm, piece.size, ghosts}, part, whole, 3);
  });
}

}  // namespace test::assembly
