// Sums and scans of an array in pieces, against the references.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <samebits/mpi.hpp>

#include "mpi/world.hpp"
#include "reference/exact.hpp"
#include "reference/scan.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/fp_modes.hpp"

namespace test::arrays {

namespace sb = samebits;

TEST_CASE("sum and dot have the one-process bits for any split") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    const auto ctx = context_for(on);
    for (const std::size_t n : {0U, 1U, 2U, 3U, 7U, 64U, 65U, 1000U, 4099U, 70'001U}) {
      CAPTURE(n);
      const auto x = order_sensitive<float>(n, n);
      const auto y = order_sensitive<float>(n, n + 1);
      const auto piece = random_piece(on, n, roll);
      CHECK(bits_of(sb::mpi::sum(ctx, on.comm, part_of(x, piece))) ==
            bits_of(reference::tree_sum(x)));
      const auto other = random_piece(on, n, roll);
      CHECK(bits_of(sb::mpi::dot(ctx, on.comm, part_of(x, other), part_of(y, other))) ==
            bits_of(reference::tree_dot(x, y)));
    }
  });
}

TEST_CASE("integers cross ranks in 64 bits") {
  for_each_team([](const team& on) {
    const std::vector<std::int8_t> x(1000, -100);
    const auto ranks = static_cast<std::int64_t>(on.ranks);
    CHECK(sb::mpi::sum(context_for(on), on.comm, x) == -100'000 * ranks);
    CHECK(sb::mpi::dot(context_for(on), on.comm, x, x) == 10'000'000 * ranks);
  });
}

TEST_CASE("under exact, any rank may have any element") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    const auto ctx = context_for<sb::exact>(on);
    for (const std::size_t n : {0U, 2U, 900U}) {
      CAPTURE(n);
      const auto x = order_sensitive<double>(n, 1, 300);
      const auto y = order_sensitive<double>(n, 2, 3);
      std::vector<double> own_x;
      std::vector<double> own_y;
      for (std::size_t i = n; i-- != 0;) {
        if (roll.below(on.ranks) != on.rank) continue;
        own_x.push_back(x[i]);
        own_y.push_back(y[i]);
      }
      CHECK(bits_of(sb::mpi::sum(ctx, on.comm, own_x)) == bits_of(reference::exact_sum(x)));
      CHECK(bits_of(sb::mpi::dot(ctx, on.comm, own_x, own_y)) ==
            bits_of(reference::exact_dot(x, y)));
    }
  });
}

TEST_CASE("zeros, NaN and subnormals cross ranks in any floating-point mode") {
  const team on = world();
  using s = special<double>;
  const auto sums_to = [&](const std::vector<std::uint64_t>& terms, std::uint64_t tree,
                           std::uint64_t exact) {
    std::vector<double> x;
    x.reserve(terms.size());
    for (const std::uint64_t bits : terms) x.push_back(from_bits<double>(bits));
    x = part_of(x, sb::mpi::slice_of(on.comm, x.size()));
    const in_mode mode{fp_modes[3 - on.rank % 3]};
    CHECK(bits_of(sb::mpi::sum(context_for(on), on.comm, x)) == tree);
    CHECK(bits_of(sb::mpi::sum(context_for<sb::exact>(on), on.comm, x)) == exact);
  };
  sums_to({s::sign, s::sign}, s::sign, s::sign);
  sums_to({s::one, s::sign | s::one}, 0, 0);
  sums_to({s::odd_nan}, s::nan, s::nan);
  sums_to({s::infinity, s::sign | s::infinity}, s::nan, s::nan);
  sums_to({1, 2, 3}, 6, 6);
  sums_to({s::max, s::max, s::sign | s::max}, s::infinity, s::max);
}

TEST_CASE("ranks may differ in schedule, and fast_atomic takes the tree") {
  const team on = world();
  const auto x = order_sensitive<double>(400'003);
  const auto mine = part_of(x, sb::mpi::slice_of(on.comm, x.size()));
  const sb::context<sb::philox4x32, sb::fast_atomic> threaded{42, sb::threads{2}};
  const double total = on.rank == 0 ? sb::mpi::sum(threaded, on.comm, mine)
                                    : sb::mpi::sum(context_for<sb::fast_atomic>(on), on.comm, mine);
  CHECK(bits_of(total) == bits_of(reference::tree_sum(x)));
}

TEST_CASE("scans have the one-process bits for any split, also in place") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    const auto ctx = context_for(on);
    for (const std::size_t n : {0U, 1U, 3U, 33U, 700U, 20'011U}) {
      CAPTURE(n);
      const auto x = order_sensitive<float>(n, n);
      const auto piece = random_piece(on, n, roll);
      auto mine = part_of(x, piece);
      std::vector<float> out(piece.size);
      sb::mpi::inclusive_scan(ctx, on.comm, mine, out);
      CHECK(difference(
                out, part_of(reference::inclusive_scan<float>(x, reference::plus{}), piece)) == "");
      const float init = n == 3 ? from_bits<float>(special<float>::odd_nan) : 0.3F;
      sb::mpi::exclusive_scan(ctx, on.comm, mine, mine, init);
      CHECK(difference(mine, part_of(reference::exclusive_scan<float>(x, init, reference::plus{}),
                                     piece)) == "");
    }
  });
}

/// Neither associative nor commutative, so that the result names the tree. It refuses `poison`.
struct mix {
  std::uint64_t poison = 0;

  std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    if (a == poison) throw std::domain_error{"poison"};
    return dice{3 * a + b}.next();
  }
};

TEST_CASE("a scan with the user's operator keeps the tree and the order of operands") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    for (const std::size_t n : {5U, 1234U}) {
      CAPTURE(n);
      const auto x = order_sensitive<std::uint64_t>(n);
      const auto piece = random_piece(on, n, roll);
      auto mine = part_of(x, piece);
      std::vector<std::uint64_t> out(piece.size);
      sb::mpi::inclusive_scan(context_for(on), on.comm, mine, out, mix{});
      CHECK(difference(out, part_of(reference::inclusive_scan<std::uint64_t>(x, mix{}), piece)) ==
            "");
      sb::mpi::exclusive_scan(context_for(on), on.comm, mine, out, 7, mix{});
      CHECK(difference(
                out, part_of(reference::exclusive_scan<std::uint64_t>(x, 7, mix{}), piece)) == "");
    }
  });
}

TEST_CASE("slices tile the whole, and differ in size by at most one") {
  for_each_team([](const team& on) {
    for (const std::uint64_t n : {std::uint64_t{0}, std::uint64_t{3}, ~std::uint64_t{0}}) {
      const sb::mpi::slice mine = sb::mpi::slice_of(on.comm, n);
      std::uint64_t end = 0;
      MPI_Scan(&mine.size, &end, 1, MPI_UINT64_T, MPI_SUM, on.comm);
      CHECK(mine.offset + mine.size == end);
      CHECK(mine.size - n / on.ranks <= 1);
      if (on.rank + 1 == on.ranks) CHECK(end == n);
    }
  });
}

}  // namespace test::arrays
