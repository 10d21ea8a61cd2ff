// Copies that change the type, from or to a floating-point one.
#include <nanobind/nanobind.h>

#include <cstdint>
#include <type_traits>

#include <samebits/algorithm/gather.hpp>

#include "elements.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

template <class... To, class X>
bool copy_to_one_of(const context& ctx, const X& x, const borrowed_tensor& out) {
  return ((out.dtype() == dtype_of<To>() && (sb::copy(ctx, x, out.view<To>()), true)) || ...);
}

template <class From, class X>
void copy_to(const context& ctx, const X& x, const borrowed_tensor& out) {
  if (copy_to_one_of<float, double, sb::bfloat16, sb::half>(ctx, x, out)) return;
  if constexpr (sb::real<sb::arithmetic_t<From>>) {
    if (copy_to_one_of<bool, std::int32_t, std::int64_t, std::uint64_t>(ctx, x, out)) return;
  }
  throw unsupported{out.dtype()};
}

template <class Number>
void fill(Number x, const tensor& out) {
  run(out, [&](const context& ctx) { copy_to<Number>(ctx, x, out); });
}

const part casts_part{"casts", [](nb::module_& m) {
                        m.def("convert",
                              [](const tensor& x, const tensor& out) { convert(x, out); });
                        m.def("convert", fill<std::int64_t>);
                        m.def("convert", fill<double>);
                      }};

}  // namespace

void convert(const borrowed_tensor& x, const borrowed_tensor& out) {
  compute_one_of<float, double, sb::bfloat16, sb::half, bool, std::int64_t, std::int32_t,
                 std::int16_t, std::int8_t, std::uint64_t, std::uint32_t, std::uint16_t,
                 std::uint8_t>(
      x, [&]<class From>(const context& ctx) { copy_to<From>(ctx, x.view<const From>(), out); });
}

}  // namespace extension::inline EXTENSION_SIDE
