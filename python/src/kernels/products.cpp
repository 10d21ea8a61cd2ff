// Products of vectors, matrices and batches of matrices. All take the order of `sb::matmul`.
#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/core/error.hpp>

#include "elements.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// `x` has an axis for the rows and one for the columns as stated, and before them any batch.
template <class T>
sb::matrix_batch<T> as_matrices(const sb::tensor_view<T>& x, bool has_rows, bool has_columns) {
  std::size_t sizes[3]{1, 1, 1};
  std::size_t strides[3]{0, 1, 1};
  const bool has[3]{x.rank() == 3, has_rows, has_columns};
  for (std::size_t i = 0, axis = 0; i < 3; ++i) {
    if (!has[i]) continue;
    sizes[i] = x.shape()[axis];
    strides[i] = x.strides()[axis++];
  }
  return {{x.data(), sizes[1], sizes[2], strides[1], strides[2]}, sizes[0], strides[0]};
}

sb::per_axis<> shape_of_product(const tensor& a, const tensor& b, std::size_t a_rank,
                                std::size_t b_rank) {
  using sb::detail::fail, sb::detail::shown;
  if (a.rank() != a_rank || b.rank() != b_rank) {
    fail("matmul", "the factors must have ", a_rank, " and ", b_rank, " axes, but are ",
         shown(a.shape()), " and ", shown(b.shape()));
  }
  const sb::per_axis<> left = a.shape();
  const sb::per_axis<> right = b.shape();
  if (left[a_rank - 1] != right[b_rank / 3] || (a_rank == 3 && left[0] != right[0])) {
    fail("matmul", "the shapes cannot be multiplied: ", shown(left), " and ", shown(right));
  }
  sb::per_axis<> shape;
  for (std::size_t i = 0; i + 1 < a_rank; ++i) shape.push_back(left[i]);
  if (b_rank > 1) shape.push_back(right[b_rank - 1]);
  return shape;
}

void check_same_type(const tensor& a, const tensor& other) {
  if (a.dtype() == other.dtype()) return;
  sb::detail::fail("matmul", "the tensors must have the same dtype, but have ",
                   name_of(a.dtype()).c_str(), " and ", name_of(other.dtype()).c_str());
}

nb::object product(const tensor& a, const tensor& b, std::size_t a_rank, std::size_t b_rank,
                   const std::optional<tensor>& addend, double beta, double alpha) {
  const nb::dlpack::dtype type = a.dtype();
  if (is_integral(type)) return nb::not_implemented();
  if (!is_real(type)) throw unsupported{type};
  check_same_type(a, b);
  const sb::per_axis<> shape = shape_of_product(a, b, a_rank, b_rank);
  if (addend) {
    check_same_type(a, *addend);
    if (!sb::detail::broadcasts(addend->shape(), shape)) {
      sb::detail::fail("matmul", "the addend is ", sb::detail::shown(addend->shape()),
                       ", which does not broadcast to ", sb::detail::shown(shape));
    }
  }
  static constexpr char any = 0;
  const sb::per_axis<> strides = sb::tensor_view{&any, shape}.strides();
  const bool adds = addend && beta != 0;
  const bool needs_floats = type.bits == 16 && (adds || alpha != 1);
  nb::object result = new_tensor(shape, strides, type, a);
  const nb::object wide = needs_floats ? new_tensor(shape, strides, dtype_of<float>(), a) : result;
  const borrowed_tensor out = borrow_tensor(result);
  const borrowed_tensor sums = needs_floats ? borrow_tensor(wide) : out;

  compute(a, [&]<class T>(const context& ctx) {
    if (out.view<T>().empty()) return;
    const auto multiply_to = [&](const auto& c) {
      sb::matmul(ctx, as_matrices(a.view<const T>(), a_rank > 1, true),
                 as_matrices(b.view<const T>(), true, b_rank > 1),
                 as_matrices(c, a_rank > 1, b_rank > 1));
    };
    if (!adds && alpha == 1) return multiply_to(out.view<T>());
    const auto c = sums.view<sb::arithmetic_t<T>>();
    multiply_to(c);
    if (!adds) return sb::multiply(ctx, c, alpha, out.view<T>());
    if (alpha != 1) sb::multiply(ctx, c, alpha, c);
    sb::multiply_add(ctx, addend->view<const T>(), beta, c, out.view<T>());
  });
  return result;
}

const part products_part{"products", [](nb::module_& m) {
                           m.def("product", product, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                                 nb::arg("addend") = nb::none(), nb::arg("beta") = 1.0,
                                 nb::arg("alpha") = 1.0);
                         }};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
