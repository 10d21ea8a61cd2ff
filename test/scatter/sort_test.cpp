#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/sort/host.hpp>

#include "scatter/sort_cases.hpp"
#include "support/schedules.hpp"

namespace sort_test {
namespace {

namespace detail = samebits::detail;

TEST_CASE("the sort gives the order of the standard library's stable sort") {
  test::for_each_schedule([](const auto& ctx) {
    const detail::executor on{ctx.schedule(), "sort"};
    const auto sort = [&]<class Entry>(std::vector<Entry>& x, int low, int bits) {
      const detail::scratch<std::byte> memory{on, detail::sort_bytes<Entry>(on, x.size())};
      auto arrays = detail::sort_arrays_at<Entry>(memory.data(), x.size());
      std::copy(x.begin(), x.end(), arrays.entries);
      radix_sort(on, arrays, x.size(), low, bits);
      std::copy_n(arrays.entries, x.size(), x.begin());
    };
    for (const std::size_t count : {0U, 1U, 2U, 3U, 5U, 16U, 255U, 1023U, 1024U, 4099U}) {
      for (const std::size_t distinct : {1U, 7U, 3000U}) test::check_sorts(sort, count, distinct);
    }
    if (test::thrift == 1 || on.concurrency() == 5) test::check_sorts(sort, 70'001, 20'000);
  });
}

}  // namespace
}  // namespace sort_test
