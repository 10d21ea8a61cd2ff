#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <vector>

#include <samebits/schedule/threads.hpp>

#include "golden/harness.hpp"
#include "scatter/cell_cases.hpp"

namespace scatter_test {
namespace {

namespace sb = samebits;
using test::message_of;

const golden::platform<sb::threads, std::vector> adders{sb::threads{4}};

TEST_CASE_TEMPLATE("atomic cells have the reference's totals in any order", T, float, double) {
  check_cell_totals<T>(adders, 100'000);
}

TEST_CASE_TEMPLATE("overflow is judged on the final total, and nothing wraps", T, float, double) {
  check_cell_edges<T>(adders);
}

TEST_CASE("totals names the first cell that is not finite") { check_totals_refuse(adders); }

TEST_CASE("cells take strict values") {
  std::vector<std::uint64_t> exact_words(sb::atomic_exact<float>::words_for(1));
  std::vector<std::uint64_t> fixed_words(sb::atomic_fixed<float>::words_for(1));
  const auto total = [](const auto& cells) {
    cells.add(0, sb::strict{1.5F});
    cells.add(0, 2);
    return test::bits_of(cells.total(0));
  };
  CHECK(total(sb::atomic_exact<float>{exact_words}) == test::bits_of(3.5F));
  CHECK(total(sb::atomic_fixed<float>{fixed_words, 0.25F}) == test::bits_of(3.5F));
}

TEST_CASE("atomic cells refuse bad arguments") {
  using exact = sb::atomic_exact<float>;
  using fixed = sb::atomic_fixed<float>;
  std::vector<std::uint64_t> words(4);
  CHECK(
      message_of([&] { return exact{words}; }) ==
      "samebits::atomic_exact: the words are not a whole number of cells: there are 4, and a cell "
      "takes 11");
  CHECK(message_of([] { return exact::words_for(-1); }) ==
        "samebits::words_for: the number of cells is negative: -1");
  CHECK(message_of([] { return exact::words_for(std::uint64_t{1} << 62); }) ==
        "samebits::words_for: the size overflows: 4611686018427387904 cells");
  CHECK(message_of([&] { return fixed{words, 0.75F}; }) ==
        "samebits::atomic_fixed: the resolution is not a power of two in range: 0.75; use one from "
        "2^-126 to 2^64");
  for (const float resolution : {0.0F, -0.0F, -1.0F, 0x1p-127F, 0x1p65F, HUGE_VALF, NAN}) {
    CHECK(
        message_of([&] { return fixed{words, resolution}; }).starts_with("samebits::atomic_fixed"));
  }
  CHECK(fixed{words, 0x1p-126F}.resolution() == 0x1p-126F);

  const fixed cells{words, 0x1p64F};
  CHECK(message_of([&] { cells.add(2, 1); }) ==
        "samebits::atomic_fixed::add: the cell is out of range: 2 of 2");
  CHECK(message_of([&] { return cells.total(-1); }) ==
        "samebits::atomic_fixed::total: the cell is out of range: -1 of 2");
  std::vector<float> out(3);
  CHECK(message_of([&] { sb::totals(adders.context(), cells, out); }) ==
        "samebits::totals: cells has 2 elements but out has 3");
  CHECK(words == std::vector<std::uint64_t>(4));
}

}  // namespace
}  // namespace scatter_test
