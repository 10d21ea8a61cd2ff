#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/dot.hpp>
#include <samebits/context.hpp>
#include <samebits/schedule/threads.hpp>

#include "arrays.hpp"
#include "module.hpp"

namespace extension {
namespace {

template <class Body>
void with_context(bool exact, std::int64_t threads, const Body& body) {
  if (exact) {
    body(sb::context<sb::philox4x32, sb::exact>{0, sb::threads{threads}});
  } else {
    body(sb::context<>{0, sb::threads{threads}});
  }
}

template <class Body>
void with_number(const char* call, const input& x, const Body& body) {
  with_type<sb::half, float, double, std::int64_t, std::uint64_t>(call, x.dtype(), body);
}

void sum(const input& x, const std::vector<std::ptrdiff_t>& axes, const output& out, bool exact,
         std::int64_t threads) {
  with_number("sum", x, [&]<class T>(std::type_identity<T>) {
    with_context(exact, threads, [&](const auto& ctx) {
      sb::axis_sum(ctx, tensor_of<T>(x), axes, tensor_of<sb::arithmetic_t<T>>(out));
    });
  });
}

void dot(const input& x, const input& y, const output& out, bool exact, std::int64_t threads) {
  with_number("dot", x, [&]<class T>(std::type_identity<T>) {
    with_context(exact, threads, [&](const auto& ctx) {
      sb::dot_into(ctx, span_of<T>(x), span_of<T>(y), span_of<sb::arithmetic_t<T>>(out));
    });
  });
}

std::uint64_t digest(const input& bytes) { return sb::digest(span_of<std::uint8_t>(bytes)); }

}  // namespace

void add_sums(nb::module_& core) {
  core.def("sum", sum, without_gil{});
  core.def("dot", dot, without_gil{});
  core.def("digest", digest, without_gil{});
}

}  // namespace extension
