#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/algorithm/matmul.hpp>
#include <samebits/context.hpp>
#include <samebits/schedule/threads.hpp>

#include "arrays.hpp"
#include "module.hpp"

namespace extension {
namespace {

template <class T>
sb::matrix_batch<T> batch_of(const sb::tensor_view<T>& x) {
  return {x.select(0, 0).as_matrix(), x.extent(0), x.strides()[0]};
}

/// All three have the same axes before their last two.
template <class T>
void multiply(const sb::context<>& ctx, const sb::tensor_view<const T>& a,
              const sb::tensor_view<const T>& b, const sb::tensor_view<T>& c) {
  if (c.empty()) return;
  if (c.rank() <= 2) return sb::matmul(ctx, a.as_matrix(), b.as_matrix(), c.as_matrix());
  if (c.rank() == 3) return sb::matmul(ctx, batch_of(a), batch_of(b), batch_of(c));
  for (std::size_t i = 0; i < c.extent(0); ++i) {
    multiply(ctx, a.select(0, i), b.select(0, i), c.select(0, i));
  }
}

void matmul(const input& a, const input& b, const output& c, std::int64_t threads) {
  with_type<sb::half, float, double>("matmul", a.dtype(), [&]<class T>(std::type_identity<T>) {
    multiply(sb::context<>{0, sb::threads{threads}}, tensor_of<T>(a), tensor_of<T>(b),
             tensor_of<T>(c));
  });
}

}  // namespace

void add_products(nb::module_& core) { core.def("matmul", matmul, without_gil{}); }

}  // namespace extension
