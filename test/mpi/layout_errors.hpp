// Bad indices, plans and arguments of the calls that take a layout.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <samebits/mpi.hpp>

#include "mpi/errors.hpp"
#include "mpi/grids.hpp"
#include "mpi/world.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"

namespace test::layout_errors {

namespace sb = samebits;
using errors::check_disagreement;
using errors::check_refused;
using std::to_string;

/// Each rank has an element of a line, and the nodes at its two ends.
struct line {
  team on = world();
  int rank = static_cast<int>(on.rank);
  sb::mpi::layout nodes{on.comm, index_list{rank, rank + 1}, sb::mpi::shared};
  sb::mpi::scatter_plan plan{context_for(on), nodes, index_list{rank}, index_list{0, 1}};
};

TEST_CASE("a layout refuses bad indices on every rank, and names the entry") {
  const team on = world();
  const int first = 2 * static_cast<int>(on.rank);
  const std::string here = "layout: on rank 1, ";
  const std::string beyond = ", but the ranks hold " + to_string(2 * on.ranks) + " elements";
  const auto holding = [&](const index_list& own, const index_list& ghosts = {}) {
    return [=] { return sb::mpi::layout{on.comm, own, ghosts}; };
  };
  const auto usual = holding({first, first + 1});
  check_refused(here + "indices[1] is negative: -3", usual, holding({2, -3}));
  check_refused(here + "indices[0] is 2000000000" + beyond, usual, holding({2'000'000'000, 3}));
  check_refused(here + "ghosts[1] is 99" + beyond, usual, holding({2, 3}, {0, 99}));
  check_refused("layout: indices[0] on rank 0 and indices[1] on rank 1 are both 0", usual,
                holding({2, 0}));
  check_refused("layout: indices[0] on rank 1 and indices[1] on rank 1 are both 3", usual,
                holding({3, 3}));
  check_refused(here + "ghosts[64] is 0, which the rank already holds 64 times", usual,
                holding({2, 3}, index_list(100'000)));

  const auto sharing = [&](const index_list& indices) {
    return [=] { return sb::mpi::layout{on.comm, indices, sb::mpi::shared}; };
  };
  check_refused("layout: no rank holds index 1", sharing({0, 0}), sharing({2}));
  const auto counting = [&](int count) { return [=] { return sb::mpi::layout{on.comm, count}; }; };
  check_refused(here + "the count is negative: -1", counting(1), counting(-1));
  check_disagreement(
      "layout: the ranks disagree on the layout or plan: rank 0 has a count but rank 1 has shared "
      "indices",
      counting(1), sharing({0}));
  CHECK(message_of([&] { return sb::mpi::layout{on.comm, ~std::uint64_t{0}}; }) ==
        "samebits::mpi::layout: the number of elements on all ranks does not fit in 64 bits");
  CHECK(usual().global_size() == 2 * on.ranks);
}

TEST_CASE("in a sum over a layout, what goes wrong on one rank reaches all") {
  const team on = world();
  MPI_Comm comm{};
  MPI_Comm_dup(on.comm, &comm);
  const auto ctx = context_for(on);
  const sb::mpi::layout where{comm, 2, index_list{0}};
  const sb::mpi::layout other{comm, 2};
  const std::vector<double> x(2, 1);
  const std::vector<double> wrong(4, 1);
  const std::string disagree = ": the ranks disagree on ";

  const auto sum = [&] { return sb::mpi::sum(ctx, where, x); };
  check_refused("sum: on rank 1, x has 4 elements but the layout has 2, or 3 with its ghosts", sum,
                [&] { return sb::mpi::sum(ctx, where, wrong); });
  check_disagreement(
      "sum" + disagree + "the layout or plan: rank 0 has number 1 but rank 1 has number 2", sum,
      [&] { return sb::mpi::sum(ctx, other, x); });
  check_disagreement(
      "sum" + disagree + "the layout or plan: rank 0 has number 1 but rank 1 has none", sum,
      [&] { return sb::mpi::sum(ctx, comm, x); });
  check_disagreement("sum" + disagree + "the reduction: rank 0 has fixed_tree but rank 1 has exact",
                     sum, [&] { return sb::mpi::sum(context_for<sb::exact>(on), where, x); });

  using fields = std::vector<std::vector<double>>;
  const auto sums = [&](const fields& all) {
    return [&, all] { return sb::mpi::start_sums(ctx, other, all).wait(); };
  };
  check_refused("start_sums: on rank 1, fields[1] has 4 elements but the layout has 2",
                sums(fields(500, x)), sums({x, wrong}));
  check_disagreement(
      "start_sums" + disagree + "the number of sums: rank 0 has 0 but rank 1 has 900", sums({}),
      sums(fields(900, x)));
  CHECK(sums({})().empty());

  CHECK(message_of<sb::error>([&] {
          return sb::mpi::sums(ctx, where, [&](std::size_t) {
            if (on.rank + 1 == on.ranks) throw std::domain_error{"poison"};
            return std::array{1.0};
          });
        }) == "samebits::mpi::sums: on rank " + to_string(on.ranks - 1) + ", poison");

  CHECK_THROWS_AS(on.rank == 0 ? static_cast<void>(sb::mpi::layout(comm, 2))
                               : static_cast<void>(sb::mpi::sum(ctx, comm, x)),
                  sb::argument_error);
  CHECK(sb::mpi::sum(ctx, sb::mpi::layout{comm, 2}, x) == static_cast<double>(2 * on.ranks));

  auto request = sb::mpi::start_sum(ctx, where, x);
  CHECK(request.wait() == sum());
  CHECK(message_of([&] { return request.wait(); }) ==
        "samebits::mpi::request::wait: the request is empty: it was not started, or has given its "
        "result");
  MPI_Comm_free(&comm);
}

TEST_CASE("a plan refuses bad entries on every rank, and names them") {
  const line mesh;
  const auto planning = [&](const index_list& elements, const index_list& index) {
    return [&, elements, index] {
      return sb::mpi::scatter_plan{context_for(mesh.on), mesh.nodes, elements, index};
    };
  };
  const auto usual = planning({mesh.rank}, {0, 1});
  const std::string here = "scatter_plan: on rank 1, ";
  check_refused(here + "index[1] is 2, but the layout has 2 elements", usual,
                planning({1}, {0, 2}));
  check_refused(here + "index[0] is negative: -1", usual, planning({1}, {-1, 1}));
  check_refused(here + "elements[0] is negative: -1", usual, planning({-1}, {0, 1}));
  check_refused(here + "index has 3 entries, which is not a multiple of the 2 elements", usual,
                planning({1, 9}, {0, 1, 1}));
  check_refused("scatter_plan: elements[0] on rank 0 and elements[0] on rank 1 are both 0", usual,
                planning({0}, {0, 1}));
}

TEST_CASE("a bad argument of an exchange reaches the neighbours, or all ranks if asked") {
  const line mesh;
  const team& on = mesh.on;
  const auto ctx = context_for(on);
  const std::vector<double> values(on.rank == 1 ? 3 : 2, 1);
  for (const bool everywhere : {true, false}) {
    CAPTURE(everywhere);
    const auto check = [&](const std::string& expected, std::size_t size, const auto& call) {
      const std::vector<double> before(size, static_cast<double>(on.rank));
      std::vector<double> out = before;
      const bool raises = everywhere || on.rank <= 2;
      CHECK(message_of([&] { call(out); }) ==
            (raises ? "samebits::mpi::" + expected : "nothing was thrown"));
      CHECK((out == before) == raises);
    };
    check("scatter_add: on rank 1, values has 3 elements but the plan has 2", 2,
          [&](auto& out) { sb::mpi::scatter_add(ctx, mesh.plan, values, out, {everywhere}); });
    check("scatter_add: on rank 1, out has 3 elements but the layout has 2", values.size(),
          [&](auto& out) {
            sb::mpi::scatter_add(ctx, mesh.plan, std::vector<double>(2, 1), out, {everywhere});
          });
    check("update_ghosts: on rank 1, x has 3 elements but the layout has 2", values.size(),
          [&](auto& x) { sb::mpi::update_ghosts(ctx, mesh.nodes, x, {everywhere}); });
  }
  std::vector<double> x(2);
  std::vector<std::int64_t> whole(2);
  check_disagreement(
      "update_ghosts: ranks 0 and 1 disagree on the call, the context, the element type, or the "
      "layout or plan",
      [&] { sb::mpi::update_ghosts(ctx, mesh.nodes, x, {true}); },
      [&] { sb::mpi::update_ghosts(ctx, mesh.nodes, whole, {true}); });
}

TEST_CASE("a lack of memory on one rank is raised on all, with nothing written") {
  const team on = world();
  const auto ctx = context_for(on);
  const int rank = static_cast<int>(on.rank);
  const index_list held{rank, rank + 1};
  const index_list index{0, 1};
  const std::array elements{rank};
  const std::vector<double> before(2, 1);
  for (int nth = 1;; ++nth) {
    std::vector<double> out = before;
    try {
      const failing_allocation failure{on.rank == 1 ? nth : 0};
      const sb::mpi::layout nodes{on.comm, held, sb::mpi::shared};
      const sb::mpi::scatter_plan plan{ctx, nodes, elements, index};
      const double total = sb::mpi::start_sum(ctx, nodes, out).wait();
      sb::mpi::scatter_add(ctx, plan, before, out, {.errors_on_all_ranks = true});
      CHECK(total == static_cast<double>(on.ranks + 1));
      CHECK(nth > 1);
      return;
    } catch (const sb::error&) {
      CHECK(out == before);
    }
  }
}

}  // namespace test::layout_errors
