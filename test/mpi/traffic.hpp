// What is sent, as MPI's profiling interface sees it.
#pragma once

#include <doctest/doctest.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/mpi.hpp>
#include <samebits/random/uniform.hpp>

#include "mpi/grids.hpp"
#include "mpi/world.hpp"
#include "support/allocations.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"

namespace test::traffic {

namespace sb = samebits;

/// Of this rank. ranks.cpp counts.
struct counts {
  std::size_t messages = 0;
  std::size_t bytes = 0;
  std::size_t collectives = 0;
  std::size_t duplicates = 0;
  std::size_t frees = 0;
  std::uint64_t receivers = 0;  // a bit for each rank
};
inline counts sent;

/// While this is set, ranks.cpp makes MPI_Allreduce fail.
inline bool allreduce_fails = false;

template <class Call>
counts of(const Call& call) {
  sent = {};
  static_cast<void>(call());
  return sent;
}

inline std::size_t total(const team& on, std::size_t own) {
  PMPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, on.comm);
  return own;
}

TEST_CASE("sums and scans send what the manual says") {
  for_each_team([](const team& on) {
    const auto ctx = context_for(on);
    for (const std::size_t n : {30U, 262'142U}) {
      CAPTURE(n);
      const auto log_n = static_cast<std::size_t>(std::bit_width(n));
      const std::size_t size = sb::mpi::slice_of(on.comm, n).size;
      std::vector<float> x(size);
      const auto check = [&](counts seen, std::size_t rounds, std::size_t most_bytes) {
        CHECK(seen.collectives == 0);
        CHECK(seen.messages <= 3 * rounds);
        CHECK(total(on, seen.messages) == 2 * rounds * (on.ranks - 1));
        CHECK(seen.bytes <= most_bytes);
      };
      check(of([&] { return sb::mpi::sum(ctx, on.comm, x); }), 2, 56 + (2 * log_n + 2) * 4);
      check(of([&] { return sb::mpi::dot(ctx, on.comm, x, x); }), 2, 56 + (2 * log_n + 2) * 4);
      check(of([&] { sb::mpi::inclusive_scan(ctx, on.comm, x, x); }), 3, 132 + 4 * log_n * 4);
      const std::vector<double> y(size);
      check(of([&] { return sb::mpi::sum(context_for<sb::exact>(on), on.comm, y); }), 2, 1160);
    }
  });
}

TEST_CASE("over a layout, the sums of 40 fields take one round and allocate only their result") {
  for_each_team([](const team& on) {
    const auto ctx = context_for(on);
    const grid cells{{12, 10, 8}};
    const sb::mpi::layout where{on.comm, cells.indices_in(cells.block_of(on))};
    const std::vector fields(40, std::vector<double>(where.size()));
    const auto add = [&] { return sb::mpi::sums(ctx, where, fields); };
    for (const counts seen :
         {of(add), of([&] { return sb::mpi::start_sums(ctx, where, fields).wait(); })}) {
      CHECK(seen.collectives == 0);
      CHECK(seen.messages <= 3);
      CHECK(total(on, seen.messages) == 2 * (on.ranks - 1));
    }
    const sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> plain;
    CHECK(allocations_in([&] { static_cast<void>(sb::mpi::sums(plain, where, fields)); }) == 1);
  });
}

TEST_CASE("the order of the ranks changes nothing that a sum over a layout sends") {
  const team all = world();
  const grid cells{{21, 10, 8}};
  const auto bytes_with = [&](std::size_t block) {
    const sb::mpi::layout where{all.comm,
                                cells.indices_in(cells.block_of(team{all.comm, block, all.ranks}))};
    const std::vector<double> x(where.size());
    return total(all, of([&] { return sb::mpi::sum(context_for(all), where, x); }).bytes);
  };
  CHECK(bytes_with(all.rank) == bytes_with((all.rank + 1) % all.ranks));
}

TEST_CASE("ghosts and assembly send one message to each neighbour, and nothing else") {
  const team on = world();
  const auto ctx = context_for(on);
  const int rank = static_cast<int>(on.rank);
  const sb::mpi::layout nodes{on.comm, index_list{rank, rank + 1}, sb::mpi::shared};
  const sb::mpi::scatter_plan plan{ctx, nodes, index_list{rank}, index_list{0, 1}};
  const std::vector<double> values(2);
  std::vector<double> x(2);
  const std::uint64_t beside = (std::uint64_t{5} << rank >> 1) % (std::uint64_t{1} << on.ranks);
  for (const counts seen : {of([&] { sb::mpi::update_ghosts(ctx, nodes, x); }),
                            of([&] { sb::mpi::scatter_add(ctx, plan, values, x); })}) {
    CHECK(seen.collectives == 0);
    CHECK(seen.receivers == beside);
    CHECK(seen.messages == static_cast<std::size_t>(std::popcount(beside)));
    CHECK(seen.bytes <= 16 * seen.messages);
  }
}

TEST_CASE("the ghosts of an element hear only from its owner") {
  const team on = world();
  const sb::mpi::layout where{on.comm, 1, index_list{0}};
  std::vector<double> x(2, static_cast<double>(on.rank + 1));
  const counts seen = of([&] { sb::mpi::update_ghosts(context_for(on), where, x); });
  CHECK(x[1] == 1);
  if (on.rank != 0) CHECK(seen.receivers == 1);
}

TEST_CASE("a layout and a plan take ten times the memory at ten times the size, on any rank") {
  const team on = world();
  const auto bytes_for = [&](int length) {
    const grid cells{{6, 5, length}};
    const box mine = cells.block_of(on);
    const index_list elements = cells.indices_in(mine);
    const index_list held = cells.corners().indices_in(mine.corners());
    const index_list index = places_among(held, cells.corners_of(elements));
    const std::size_t before = heap_used().bytes;
    const sb::mpi::scatter_plan plan{
        context_for(on), {on.comm, held, sb::mpi::shared}, elements, index};
    return heap_used().bytes - before;
  };
  const std::size_t small = bytes_for(20);
  CHECK(bytes_for(200) <= 15 * small);  // vectors grow by doubling
}

TEST_CASE("an allreduce of whole subtrees sends as much as a ring does") {
  const team on = world();
  const std::size_t n = 2000 * on.ranks;
  const std::vector<float> rows(4 * n);
  std::vector<float> out(n);
  const counts seen = of([&] {
    sb::mpi::allreduce(context_for(on), on.comm, 4 * on.ranks, sb::matrix_view{rows.data(), 4, n},
                       out);
  });
  const std::size_t ring = 2 * (on.ranks - 1) * 2000 * sizeof(float);
  CHECK(seen.collectives == 3);
  CHECK(seen.bytes >= ring);
  CHECK(seen.bytes <= ring + 72 + 8 * (4 * on.ranks));
}

TEST_CASE("slices of a random array and of a permutation need no communication") {
  for_each_team([](const team& on) {
    constexpr std::size_t n = 1003;
    const auto ctx = context_for(on);
    const sb::uniform<float> draw;
    const sb::permutation order{ctx.rng("order"), n};
    const counts seen = of([&] {
      const sb::mpi::slice mine = sb::mpi::slice_of(on.comm, n);
      std::vector<float> x(mine.size);
      std::vector<std::uint64_t> places(mine.size);
      sb::generate(ctx, ctx.rng("x"), draw, x, mine.offset);
      sb::generate(ctx, order, places, mine.offset);
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < mine.size; ++i) {
        if (bits_of(x[i]) != bits_of(draw(ctx.rng("x"), mine.offset + i))) ++wrong;
        if (places[i] != order[mine.offset + i]) ++wrong;
      }
      CHECK(wrong == 0);
    });
    CHECK(seen.messages + seen.collectives + seen.duplicates == 0);
  });
}

TEST_CASE("the user's messages and the library's never meet") {
  const team all = world();
  MPI_Comm comm{};
  MPI_Comm_dup(all.comm, &comm);
  const int next = static_cast<int>((all.rank + 1) % all.ranks);
  const std::vector<float> x(2, 1);
  const auto sum = [&] {
    CHECK(sb::mpi::sum(context_for(all), comm, x) == static_cast<float>(2 * all.ranks));
  };
  const int note = 1234;
  int received = 0;
  int done = 1;
  MPI_Request request{};

  // A receive that would take anything is open during the call.
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
  CHECK(of(sum).duplicates == 1);
  MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  CHECK(done == 0);
  MPI_Barrier(comm);
  MPI_Send(&note, 1, MPI_INT, next, 0, comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(received == note);

  // A message is on its way during the call.
  received = 0;
  MPI_Isend(&note, 1, MPI_INT, next, 0, comm, &request);
  CHECK(of(sum).duplicates == 0);
  MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(received == note);

  CHECK(of([&] { MPI_Comm_free(&comm); }).frees == 2);
}

inline int failures_handled = 0;

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): MPI gives handlers this type
inline void count_failure(MPI_Comm* /*comm*/, int* /*code*/, ...) { ++failures_handled; }

TEST_CASE("MPI's failures go to the error handler that the communicator has at the time") {
  const team all = world();
  MPI_Comm comm{};
  MPI_Comm_dup(all.comm, &comm);
  const std::vector<float> row{1};
  std::vector<float> out(1);
  const auto reduce = [&] {
    sb::mpi::allreduce(context_for(all), comm, all.ranks, sb::matrix_view{row.data(), 1, 1}, out);
  };
  const auto fails_under = [&](MPI_Errhandler handler) {
    MPI_Comm_set_errhandler(comm, handler);
    allreduce_fails = true;
    const std::string message = message_of<sb::error>(reduce);
    allreduce_fails = false;
    return message.starts_with("samebits::mpi::allreduce: MPI_Allreduce failed: ");
  };
  MPI_Errhandler counting{};
  MPI_Comm_create_errhandler(count_failure, &counting);

  reduce();  // under the handler that ends the job
  CHECK(fails_under(counting));
  CHECK(failures_handled == 1);
  CHECK(fails_under(MPI_ERRORS_RETURN));
  CHECK(failures_handled == 1);
  reduce();
  CHECK(out[0] == static_cast<float>(all.ranks));

  MPI_Errhandler_free(&counting);
  MPI_Comm_free(&comm);
}

}  // namespace test::traffic
