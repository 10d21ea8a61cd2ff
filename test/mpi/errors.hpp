// Whatever goes wrong on one rank, all get the same error, and the next call works.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/mpi.hpp>

#include "mpi/arrays.hpp"
#include "mpi/world.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"

namespace test::errors {

namespace sb = samebits;

/// Rank 1 makes the odd call. Every rank must get `expected`.
template <class Usual, class Odd>
void check_refused(const std::string& expected, const Usual& usual, const Odd& odd) {
  const team on = world();
  CHECK((on.rank == 1 ? message_of(odd) : message_of(usual)) == "samebits::mpi::" + expected);
}

/// Rank 0 makes the first call and the others the second, which fixes the pair that is named.
template <class First, class Rest>
void check_disagreement(const std::string& expected, const First& first, const Rest& rest) {
  CHECK((world().rank == 0 ? message_of(first) : message_of(rest)) == "samebits::mpi::" + expected);
}

struct other_engine : sb::philox4x32 {};

TEST_CASE("ranks that disagree all get the same error") {
  const team on = world();
  const auto ctx = context_for(on);
  const std::vector<float> x(4, 1);
  const std::vector<double> wide(4, 1);
  std::vector<float> out(4, 9);
  const std::string disagree = ": the ranks disagree on ";

  const auto sum = [&] { return sb::mpi::sum(ctx, on.comm, x); };
  check_disagreement(
      "sum" + disagree + "the seed: rank 0 has 42 but rank 1 has 18446744073709551615", sum,
      [&] { return sb::mpi::sum(context_for(on, ~std::size_t{0}), on.comm, x); });
  check_disagreement("sum" + disagree + "the reduction: rank 0 has fixed_tree but rank 1 has exact",
                     sum, [&] { return sb::mpi::sum(context_for<sb::exact>(on), on.comm, wide); });
  check_disagreement(
      "sum" + disagree + "the engine: rank 0 has philox4x32 but rank 1 has threefry4x64", sum,
      [&] { return sb::mpi::sum(context_for<sb::fixed_tree, sb::threefry4x64>(on), on.comm, x); });
  check_disagreement("sum" + disagree + "the element type: rank 0 has float but rank 1 has double",
                     sum, [&] { return sb::mpi::sum(ctx, on.comm, wide); });
  check_disagreement(
      "sum" + disagree + "the call: rank 0 has mpi::sum but rank 1 has mpi::exclusive_scan", sum,
      [&] { sb::mpi::exclusive_scan(ctx, on.comm, x, out); });
  check_disagreement(
      "exclusive_scan" + disagree + "init: rank 0 has bits 0x0 but rank 1 has bits 0x3f800000",
      [&] { sb::mpi::exclusive_scan(ctx, on.comm, x, out); },
      [&] { sb::mpi::exclusive_scan(ctx, on.comm, x, out, 1); });
  check_disagreement(
      "check_agreement" + disagree + "the length: rank 0 has 10 but rank 1 has 11",
      [&] { sb::mpi::check_agreement(ctx, on.comm, 10); },
      [&] { sb::mpi::check_agreement(ctx, on.comm, 11U); });

  const auto allreduce = [&](std::size_t count, std::size_t n) {
    return [&, count, n] {
      sb::mpi::allreduce(ctx, on.comm, count, sb::matrix_view{x.data(), 1, n},
                         std::span{out}.first(n));
    };
  };
  check_disagreement("allreduce" + disagree + "the length: rank 0 has 4 but rank 1 has 3",
                     allreduce(on.ranks, 4), allreduce(on.ranks, 3));
  check_disagreement("allreduce" + disagree + "shard_count: rank 0 has 8 but rank 1 has 9",
                     allreduce(8, 4), allreduce(9, 4));
  CHECK(out == std::vector<float>(4, 9));
  CHECK(sum() == static_cast<float>(4 * on.ranks));
  CHECK_NOTHROW(sb::mpi::check_agreement(context_for<sb::exact, other_engine>(on), on.comm));
}

TEST_CASE("a bad argument on any one rank reaches all") {
  const team on = world();
  const std::vector<float> x(3);
  for (std::size_t culprit = 0; culprit < on.ranks; ++culprit) {
    const std::vector<float> y(on.rank >= culprit ? 4 + on.rank - culprit : 3);
    CHECK(message_of([&] { return sb::mpi::dot(context_for(on), on.comm, x, y); }) ==
          "samebits::mpi::dot: on rank " + std::to_string(culprit) +
              ", x has 3 elements but y has 4");
    const std::size_t seed = on.rank == culprit ? 1 : 2;
    CHECK(message_of([&] {
            sb::mpi::check_agreement(context_for(on, seed), on.comm);
          }).starts_with("samebits::mpi::check_agreement: the ranks disagree on the seed"));
  }
}

TEST_CASE("allreduce refuses shards that are not each held once") {
  const team on = world();
  std::vector<float> x(8);
  std::vector<float> out(4, 9);
  const std::string ranks = std::to_string(on.ranks);
  const auto holding = [&](const std::vector<int>& ids, std::size_t rows, std::span<float> to) {
    return [&, ids, rows, to] {
      sb::mpi::allreduce(context_for(on), on.comm, on.ranks, ids,
                         sb::matrix_view{x.data(), rows, 4}, to);
    };
  };
  const auto usual = holding({static_cast<int>(on.rank)}, 1, out);
  const std::string here = "allreduce: on rank 1, ";
  check_refused("allreduce: no rank holds shard 1, and another is held twice", usual,
                holding({0}, 1, out));
  check_refused("allreduce: the ranks hold " + std::to_string(on.ranks - 1) +
                    " shards, but shard_count is " + ranks,
                usual, holding({}, 0, out));
  check_refused(here + "ids[0] is -1, but shard_count is " + ranks, usual, holding({-1}, 1, out));
  check_refused(here + "shard 1 is in ids twice", usual, holding({1, 1}, 2, out));
  check_refused(here + "shards has 2 rows but ids has 1 elements", usual, holding({1}, 2, out));
  check_refused(here + "a shard has 4 elements but out has 8", usual, holding({1}, 1, x));
  check_refused(here +
                    "out overlaps shards at a distance of 4 bytes; it must be one of their rows "
                    "or apart",
                usual, holding({1}, 1, std::span{x}.subspan(1, 4)));
  CHECK(out == std::vector<float>(4, 9));
}

TEST_CASE("an exception at any stage of a scan reaches all") {
  const team on = world();
  const auto x = order_sensitive<std::uint64_t>(3 * on.ranks);
  const auto mine = part_of(x, {3 * on.rank, 3});
  std::vector<std::uint64_t> out(3);
  // Each is a left operand somewhere: within a rank, between ranks on the way up or down, or last.
  std::vector<std::uint64_t> poisons{7};
  for (std::size_t size = 1; size < x.size(); size *= 2) {
    for (std::size_t first = 0; first + size + 1 < x.size(); first += 2 * size) {
      poisons.push_back(
          reference::tree<std::uint64_t>(std::span{x}.subspan(first, size), arrays::mix{}));
    }
  }
  for (const std::uint64_t poison : poisons) {
    const std::string message = message_of<sb::error>([&] {
      sb::mpi::exclusive_scan(context_for(on), on.comm, mine, out, 7, arrays::mix{poison});
    });
    std::string first = message;
    first.resize(80);
    MPI_Bcast(first.data(), 80, MPI_CHAR, 0, on.comm);
    CHECK(first.starts_with(message));
    CHECK(message.starts_with("samebits::mpi::exclusive_scan: on rank "));
    CHECK(message.ends_with(", poison"));
  }
}

/// Lets each of rank 1's allocations in `call(data)` fail in turn, until the call ends.
template <class Data, class Call>
void check_lack_of_memory(const Data& before, const Call& call) {
  for (int nth = 1;; ++nth) {
    Data data = before;
    try {
      const failing_allocation failure{world().rank == 1 ? nth : 0};
      call(data);
      CHECK(nth > 1);
      return;
    } catch (const sb::error&) {
      CHECK(data == before);
    }
  }
}

TEST_CASE("a lack of memory on one rank leaves the input of all as it was") {
  const team on = world();
  const auto ctx = context_for(on);
  check_lack_of_memory(order_sensitive<std::uint64_t>(7), [&](auto& x) {
    sb::mpi::exclusive_scan(ctx, on.comm, x, x, 7, arrays::mix{});
  });
  check_lack_of_memory(order_sensitive<float>(4321),
                       [&](const auto& x) { static_cast<void>(sb::mpi::sum(ctx, on.comm, x)); });
  constexpr std::size_t rows = 32;
  constexpr std::size_t n = 1024;
  check_lack_of_memory(order_sensitive<float>(rows * n), [&](auto& x) {
    sb::mpi::allreduce(ctx, on.comm, rows * on.ranks, sb::matrix_view{x.data(), rows, n},
                       std::span{x}.first(n));
  });
}

TEST_CASE("a communicator that cannot be used is refused") {
  const team on = world();
  CHECK(message_of([] { return sb::mpi::slice_of(MPI_COMM_NULL, 1); }) ==
        "samebits::mpi::slice_of: comm is MPI_COMM_NULL");
  CHECK(message_of([&] { return sb::mpi::slice_of(on.comm, -1); }) ==
        "samebits::mpi::slice_of: the length is negative: -1");
  MPI_Comm half{};
  MPI_Comm both{};
  MPI_Comm_split(on.comm, static_cast<int>(on.rank % 2), 0, &half);
  MPI_Intercomm_create(half, 0, on.comm, static_cast<int>(1 - on.rank % 2), 0, &both);
  CHECK(message_of([&] {
          sb::mpi::check_agreement(context_for(on), both);
        }).starts_with("samebits::mpi::check_agreement: comm is an intercommunicator"));
  MPI_Comm_free(&both);
  MPI_Comm_free(&half);
}

}  // namespace test::errors
