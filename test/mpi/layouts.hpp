// Sums over layouts, blocking and not, and the values of ghosts.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/strict.hpp>
#include <samebits/mpi.hpp>

#include "mpi/grids.hpp"
#include "mpi/world.hpp"
#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/fp_modes.hpp"

namespace test::layouts {

namespace sb = samebits;

template <class Reduction>
double sum_under(const std::vector<double>& x) {
  return std::same_as<Reduction, sb::exact> ? reference::exact_sum(x) : reference::tree_sum(x);
}

/// `held` has the global index of each local element. Any copy that does not count is spoilt.
template <class Reduction>
void check_sums(const team& on, const sb::mpi::layout& where, const index_list& held,
                std::size_t n) {
  const auto ctx = context_for<Reduction>(on);
  const auto x = order_sensitive<double>(n, n);
  const auto y = order_sensitive<double>(n, n + 1);
  std::array fields{elements_at(x, held), elements_at(y, held)};
  for (std::size_t i = 0; i < held.size(); ++i) {
    if (!where.owns(i)) fields[0][i] = fields[1][i] = from_bits<double>(special<double>::nan);
  }
  const std::vector<double> expected{sum_under<Reduction>(x), sum_under<Reduction>(y)};
  CHECK(where.size() == held.size());
  CHECK(where.global_size() == n);
  CHECK(bits_of(sb::mpi::sum(ctx, where, fields[0])) == bits_of(expected[0]));
  CHECK(bits_of(sb::mpi::dot(ctx, where, fields[0], fields[1])) ==
        bits_of(std::same_as<Reduction, sb::exact> ? reference::exact_dot(x, y)
                                                   : reference::tree_dot(x, y)));
  CHECK(difference(sb::mpi::sums(ctx, where, fields), expected) == "");
  const auto [first, second] = sb::mpi::sums(
      ctx, where, [&](std::size_t i) { return std::array{fields[0][i], fields[1][i]}; });
  CHECK(difference(std::vector{first, second}, expected) == "");
}

inline void check_all_sums(const team& on, const sb::mpi::layout& where, const index_list& held,
                           std::size_t n) {
  check_sums<sb::fixed_tree>(on, where, held, n);
  check_sums<sb::exact>(on, where, held, n);
}

/// Owners hold their global index, and all copies must come to.
inline void check_ghosts(const team& on, const sb::mpi::layout& where, const index_list& held) {
  index_list x = held;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!where.owns(i)) x[i] = -1;
  }
  sb::mpi::update_ghosts(context_for(on), where, x);
  CHECK(x == held);
}

TEST_CASE("a layout in rank order gives the one-process bits for any split") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    for (const std::size_t n : {0U, 1U, 3U, 65U, 9001U}) {
      CAPTURE(n);
      const auto piece = random_piece(on, n, roll);
      index_list held = part_of(all_indices(n), piece);
      check_all_sums(on, {on.comm, piece.size}, held, n);

      index_list ghosts;
      for (dice own{on.rank}; n != 0 && ghosts.size() < 5 * on.rank;) {
        ghosts.push_back(static_cast<int>(own.below(n)));
      }
      held.insert(held.end(), ghosts.begin(), ghosts.end());
      const sb::mpi::layout haloed{on.comm, piece.size, ghosts};
      check_all_sums(on, haloed, held, n);
      check_ghosts(on, haloed, held);
    }
  });
}

TEST_CASE("blocks of a grid give the bits of the whole, in any order of ranks") {
  for_each_team([](const team& on) {
    for (const grid cells : {grid{{37, 11, 7}}, grid{{2500, 3, 1}}, grid{{2, 2, 1}}}) {
      CAPTURE(cells.extents[0]);
      const box mine = cells.block_of(on);
      const index_list held = cells.indices_in(mine);
      check_all_sums(on, {on.comm, held}, held, cells.size());

      const grid nodes = cells.corners();
      const index_list corners = nodes.indices_in(mine.corners());
      const sb::mpi::layout shared{on.comm, corners, sb::mpi::shared};
      check_all_sums(on, shared, corners, nodes.size());
      check_ghosts(on, shared, corners);
    }
  });
}

TEST_CASE("any rank may hold any indices, in any order, with any ghosts") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    constexpr std::size_t n = 3001;
    index_list own;
    index_list ghosts;
    for (const int index : shuffled_indices(n, roll)) {
      if (roll.below(on.ranks) == on.rank) own.push_back(index);
      if (roll.below(4 * on.ranks) == on.rank) ghosts.push_back(index);
    }
    const sb::mpi::layout where{on.comm, own, ghosts};
    index_list held = own;
    held.insert(held.end(), ghosts.begin(), ghosts.end());
    check_all_sums(on, where, held, n);
    check_ghosts(on, where, held);

    // A range may end before the ghosts, and integers cross ranks in 64 bits.
    CHECK(sb::mpi::dot(context_for(on), where, own, held) == (n - 1) * n * (2 * n - 1) / 6);
  });
}

TEST_CASE("sums over a layout share long pieces and many short ones among threads") {
  const team on = world();
  const sb::context<sb::philox4x32, sb::fast_atomic> ctx{sb::threads{2}};
  const auto x = order_sensitive<double>(150'000);
  index_list held;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if ((i < 70'000 ? 0 : i / 99 % 2) == on.rank) held.push_back(static_cast<int>(i));
  }
  const std::vector<double> mine = elements_at(x, held);
  CHECK(bits_of(sb::mpi::dot(ctx, {on.comm, held}, mine, mine)) ==
        bits_of(reference::tree_dot(x, x)));
}

TEST_CASE("a shared element may lie among many that another rank owns") {
  const team on = world();
  const index_list held = all_indices(1500 * (on.rank + 1));
  const sb::mpi::layout where{on.comm, held, sb::mpi::shared};
  CHECK(where.owns(0) == (on.rank == 0));
  check_all_sums(on, where, held, 1500 * on.ranks);

  std::vector<int> calls(held.size());
  static_cast<void>(sb::mpi::sums(context_for(on), where, [&](std::size_t i) {
    ++calls[i];
    return std::array{0.0, 0.0};
  }));
  CHECK(calls == std::vector<int>(held.size(), 1));
}

TEST_CASE("strict values, zeros, NaN and subnormals cross a layout in any floating-point mode") {
  using s = special<float>;
  using real = sb::strict<float>;
  const team on = world();
  const sb::mpi::layout where{on.comm, std::array{on.ranks - 1 - on.rank}};
  const auto sums_to = [&](std::uint64_t term, std::uint64_t total) {
    const std::array x{real{from_bits<float>(term)}};
    const in_mode mode{fp_modes[3 - on.rank % 3]};
    CHECK(bits_of(sb::mpi::sum(context_for(on), where, x).value()) == total);
    const std::array<real, 1> computed =
        sb::mpi::start_sums(context_for(on), where, [&](std::size_t) { return x; }).wait();
    CHECK(bits_of(computed[0].value()) == total);
  };
  sums_to(s::sign, s::sign);
  sums_to(s::odd_nan, s::nan);
  sums_to(1, on.ranks);
}

TEST_CASE("requests may overlap each other and other calls, and end in any order") {
  for_each_team([](const team& on) {
    const auto ctx = context_for(on);
    const grid cells{{33, 40, 9}};
    const index_list held = cells.indices_in(cells.block_of(on));
    std::optional<sb::mpi::layout> where{std::in_place, on.comm, held};
    std::vector<sb::mpi::request<double>> requests;
    std::vector<double> expected;
    for (std::size_t k = 0; k < 4; ++k) {
      const auto x = order_sensitive<double>(cells.size(), k);
      const auto mine = elements_at(x, held);
      requests.push_back(k % 2 == 0 ? sb::mpi::start_sum(ctx, *where, mine)
                                    : sb::mpi::start_dot(ctx, *where, mine, mine));
      expected.push_back(k % 2 == 0 ? reference::tree_sum(x) : reference::tree_dot(x, x));
    }
    static_cast<void>(sb::mpi::start_sum(ctx, *where, std::vector<double>(held.size())));
    where.reset();

    if (on.rank % 2 == 1) {
      while (!requests[2].test()) {
      }
    }
    sb::mpi::check_agreement(ctx, on.comm);
    for (std::size_t turn = 0; turn < 4; ++turn) {
      const std::size_t k = (turn + on.rank) % 4;
      CHECK(bits_of(requests[k].wait()) == bits_of(expected[k]));
    }
  });
}

TEST_CASE("starting a sum waits for no other rank, and a layout outlives its communicator") {
  const team all = world();
  MPI_Comm comm{};
  MPI_Comm_dup(all.comm, &comm);
  const sb::mpi::layout where{comm, 1};
  MPI_Comm_free(&comm);
  const std::vector<double> one{1};
  if (all.rank != 0) MPI_Barrier(all.comm);
  auto request = sb::mpi::start_sum(context_for(all), where, one);
  if (all.rank == 0) {
    CHECK(!request.test());
    MPI_Barrier(all.comm);
  }
  CHECK(request.wait() == static_cast<double>(all.ranks));
}

TEST_CASE("testing a request does not wait for a long message whose sender is busy") {
  for_each_team([](const team& on) {
    if (on.ranks != 2) return;
    // The sender stays out of MPI until rank 0 has set this.
    MPI_Win window{};
    void* memory = nullptr;
    MPI_Aint size = on.rank == 0 ? sizeof(std::atomic<int>) : 0;
    int unit = 1;
    MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, on.comm, static_cast<void*>(&memory),
                            &window);
    MPI_Win_shared_query(window, 0, &size, &unit, static_cast<void*>(&memory));
    auto& stage = *static_cast<std::atomic<int>*>(memory);
    if (on.rank == 0) stage = 0;
    const sb::mpi::layout where{on.comm, 1};
    const std::vector fields(100, std::vector<double>{1});
    const auto await = [&](int wanted) {
      while (stage != wanted) std::this_thread::yield();
    };
    if (on.rank == 0) await(1);
    auto request = sb::mpi::start_sums(context_for<sb::exact>(on), where, fields);
    if (on.rank == 0) {
      for (int turn = 0; turn < 100; ++turn) static_cast<void>(request.test());
    }
    ++stage;
    await(2);
    CHECK(request.wait() == std::vector<double>(100, 2));
    MPI_Win_free(&window);
  });
}

TEST_CASE_TEMPLATE("MPI's own collectives merge exact accumulators", T, float, sb::strict<double>) {
  using plain = std::conditional_t<sizeof(T) == 4, float, double>;
  const team on = world();
  constexpr std::size_t count = 70;  // enough for MPI to cut the message
  std::vector<sb::exact_accumulator<T>> totals(count);
  std::vector<plain> expected;
  for (std::size_t k = 0; k < count; ++k) {
    const auto x = order_sensitive<plain>(k, k, 100);
    for (std::size_t i = on.rank; i < k; i += on.ranks) totals[k].add(x[i]);
    expected.push_back(reference::exact_sum(x));
  }
  sb::exact_accumulator<T> last;
  MPI_Reduce(&totals.back(), &last, 1, sb::mpi::exact_type<T>(), sb::mpi::exact_op(), 0, on.comm);
  if (on.rank == 0) CHECK(bits_of(static_cast<plain>(last.result())) == bits_of(expected.back()));
  MPI_Allreduce(MPI_IN_PLACE, totals.data(), count, sb::mpi::exact_type<T>(), sb::mpi::exact_op(),
                on.comm);
  std::vector<plain> found;
  found.reserve(count);
  for (const auto& total : totals) found.push_back(static_cast<plain>(total.result()));
  CHECK(difference(found, expected) == "");
}

}  // namespace test::layouts
