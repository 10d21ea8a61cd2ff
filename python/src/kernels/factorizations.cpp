// QR, Cholesky and triangular solves.
#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>

#include <samebits/algorithm/factorizations.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

void factor_qr(const tensor& a, const std::optional<tensor>& q, const tensor& r) {
  compute_one_of<float, double>(a, [&]<class T>(const context& ctx) {
    if (q) {
      sb::qr(ctx, a.view<const T>(), q->view<T>(), r.view<T>());
    } else {
      sb::qr(ctx, a.view<const T>(), r.view<T>());
    }
  });
}

void factor_cholesky(const tensor& a, const tensor& l, const tensor& status, bool upper) {
  compute_one_of<float, double>(a, [&]<class T>(const context& ctx) {
    sb::cholesky(ctx, a.view<const T>(), l.view<T>(), status.view<std::int32_t>(),
                 {.upper = upper});
  });
}

void solve_triangle(const tensor& a, const tensor& b, const tensor& x, bool upper, bool unit) {
  compute_one_of<float, double>(a, [&]<class T>(const context& ctx) {
    sb::triangular_solve(ctx, a.view<const T>(), b.view<const T>(), x.view<T>(),
                         {.upper = upper, .unit_diagonal = unit});
  });
}

void add_factorizations(nb::module_& m) {
  m.def("qr", factor_qr, nb::arg(), nb::arg().none(), nb::arg());
  m.def("cholesky", factor_cholesky);
  m.def("triangular_solve", solve_triangle);
}

const part factorizations_part{"factorizations", add_factorizations};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
