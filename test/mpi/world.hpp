// Every rank runs every case. Cases use CHECK and never REQUIRE, so that a rank that fails stays in
// step with the others.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/mpi.hpp>
#include <samebits/schedule/shuffled.hpp>

#include "support/data.hpp"

namespace test {

struct team {
  MPI_Comm comm;
  std::size_t rank;
  std::size_t ranks;
};

inline team team_of(MPI_Comm comm) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  return {comm, static_cast<std::size_t>(rank), static_cast<std::size_t>(ranks)};
}

/// Starts MPI on first use.
inline team world() {
  [[maybe_unused]] static const int started = [] {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    return std::atexit([] { MPI_Finalize(); });
  }();
  return team_of(MPI_COMM_WORLD);
}

/// Calls `body(team)` with teams of every size up to the world's. Two teams run at once, and their
/// ranks are in the reverse of the world's order.
template <class Body>
void for_each_team(const Body& body) {
  const team all = world();
  for (std::size_t size = all.ranks; 2 * size >= all.ranks; --size) {
    MPI_Comm comm{};
    MPI_Comm_split(all.comm, all.rank < size ? 0 : 1, -static_cast<int>(all.rank), &comm);
    const team part = team_of(comm);
    CAPTURE(part.ranks);
    CAPTURE(part.rank);
    body(part);
    MPI_Comm_free(&comm);
  }
}

/// This rank's piece of `n` elements. Every rank rolls alike. One cut in three repeats another or
/// lies at an end, which leaves a piece empty.
inline samebits::mpi::slice random_piece(const team& on, std::size_t n, dice& roll) {
  std::vector<std::size_t> cuts{0, n};
  while (cuts.size() <= on.ranks) {
    cuts.push_back(roll.below(3) == 0 ? cuts[roll.below(cuts.size())] : roll.below(n + 1));
  }
  std::sort(cuts.begin(), cuts.end());
  return {cuts[on.rank], cuts[on.rank + 1] - cuts[on.rank]};
}

template <class T>
std::vector<T> part_of(const std::vector<T>& x, samebits::mpi::slice piece) {
  const auto elements = std::span{x}.subspan(piece.offset, piece.size);
  return {elements.begin(), elements.end()};
}

template <class Reduction = samebits::fixed_tree, class Engine = samebits::philox4x32>
using mpi_context = samebits::context<Engine, Reduction, samebits::shuffled>;

/// Each rank has another order of many small tasks.
template <class Reduction = samebits::fixed_tree, class Engine = samebits::philox4x32>
mpi_context<Reduction, Engine> context_for(const team& on, std::size_t seed = 42) {
  return mpi_context<Reduction, Engine>{seed, samebits::shuffled{on.rank}};
}

}  // namespace test
