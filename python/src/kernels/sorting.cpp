// Sorting and selection along the last axis.
#include <nanobind/nanobind.h>

#include <cstdint>

#include <samebits/algorithm/sort.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

void select_top(const tensor& rows, const tensor& values, const tensor& positions, bool greatest) {
  compute_one_of<float, double, sb::bfloat16, sb::half, std::int64_t, std::int32_t, std::int16_t,
                 std::int8_t, std::uint64_t, std::uint32_t, std::uint16_t, std::uint8_t>(
      rows, [&]<class T>(const context& ctx) {
        sb::top_k(ctx, rows.view<const T>(), values.view<T>(), positions.view<std::int64_t>(),
                  {.least = !greatest});
      });
}

const part sorting_part{"sorting", [](nb::module_& m) { m.def("top_k", select_top); }};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
