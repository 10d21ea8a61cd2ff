#include <doctest/doctest.h>
#include <omp.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include <samebits/reduction/exact_accumulator.hpp>
#include <samebits/schedule/openmp.hpp>

#include "reference/exact.hpp"
#include "runtimes/cases.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"

namespace test::runtimes {

TEST_CASE("openmp opens a region of the size that OpenMP or the user asks for") {
  omp_set_dynamic(0);
  omp_set_num_threads(3);
  CHECK(sb::openmp{}.concurrency() == 3);
  CHECK(sb::openmp{5}.concurrency() == 5);
  CHECK(runs_together(sb::openmp{}, 3));
  CHECK(runs_together(sb::openmp{5}, 5));
  for (const int count : {0, 1, 2, 5}) check_contract(sb::openmp{count});
  CHECK(message_of([] { return sb::openmp{-1}; }) ==
        "samebits::openmp: the thread count is negative: -1");
  CHECK_FALSE(pool_has_started());
}

TEST_CASE("openmp works from every place in the user's region") {
  const sb::openmp how;
  for (const int levels : {1, 2}) {
    omp_set_max_active_levels(levels);
    std::atomic<int> right{0};
    const auto call = [&] { right += sums_right(how) ? 1 : 0; };
#pragma omp parallel num_threads(3)
    {
      const in_mode mode{fp_modes[3]};
      call();
#pragma omp for schedule(dynamic)
      for (int i = 0; i < 5; ++i) call();
#pragma omp critical
      call();
#pragma omp single
      {
        for (int i = 0; i < 8; ++i) {
#pragma omp task
          call();
        }
        call();
      }
#pragma omp parallel num_threads(1)
      call();
    }
    CHECK(right == 3 + 5 + 3 + 9 + 3);
  }
  CHECK_FALSE(pool_has_started());
}

TEST_CASE("the idle threads of the user's region join in") {
  bool together = false;
  std::size_t team = 0;
  std::atomic<std::size_t> arrived{0};
#pragma omp parallel num_threads(3)
  {
    if (omp_get_thread_num() == 0) {
      team = sb::openmp{8}.concurrency();
      together = runs_together(sb::openmp{}, 3, arrived);
      check_contract(sb::openmp{});
    }
    // They reach the barrier once the tasks exist: libomp may not wake a thread that sleeps there.
    while (arrived == 0) std::this_thread::yield();
#pragma omp barrier
  }
  CHECK(team == 3);
  CHECK(together);
}

TEST_CASE("openmp does not need the other threads of the user's region") {
  std::atomic<bool> done{false};
  bool right = false;
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num() == 1) {
    right = sums_right(sb::openmp{});
    done = true;
  } else {
    while (!done) std::this_thread::yield();
  }
  CHECK(right);
}

template <class Total, class Term>
Total reduced(const std::vector<Term>& terms, int team) {
  sb::exact_accumulator<Total> total;
  total += terms[0];  // the value before the loop counts once
#pragma omp parallel for reduction(+ : total) schedule(dynamic, 100) num_threads(team)
  for (std::size_t i = 1; i < terms.size(); ++i) total += terms[i];
  return total.result();
}

TEST_CASE("the user's own reduction clause takes an exact accumulator") {
  const std::vector<double> x = order_sensitive<double>(5000, 1, 40);
  const std::vector<float> few = order_sensitive<float>(700, 1, 40);
  const std::vector<std::int64_t> whole = order_sensitive<std::int64_t>(700);
  const std::vector<sb::strict<double>> strict(x.begin(), x.end());
  const pattern expected = bits_of(reference::exact_sum(x));
  for (const int team : {1, 2, 5}) {
    CHECK(bits_of(reduced<double>(x, team)) == expected);
    CHECK(bits_of(reduced<double>(strict, team)) == expected);
    CHECK(bits_of(reduced<sb::strict<double>>(strict, team)) == expected);
    CHECK(bits_of(reduced<float>(few, team)) == bits_of(reference::exact_sum(few)));
    CHECK(reduced<std::int64_t>(whole, team) == reference::exact_sum(whole));
  }
}

}  // namespace test::runtimes
