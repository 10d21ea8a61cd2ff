// Products of dense matrices, and of a sparse matrix and a vector.
//
// `c` is never read, and `a` and `b` may overlap each other. One row is fastest against a `b` with
// contiguous rows. Contiguous columns must be transposed, since a run cannot be split across lanes,
// so pack such a `b` if it fits the cache.
//
// Scratch memory on the host comes from the calling thread, which keeps it. Each worker needs at
// most 0.7 MiB for packed blocks, and a tile of `c` of up to 1.1 MiB for each of log2(k / 256) + 1
// levels. Small row-major products need none. Where there are too few outputs to share, threads
// share k, and each part takes a copy of `c`.
//
// The GPU requires none. Where blocks share k, the copies of `c` take at most 64 KiB for each
// multiprocessor, or 128 KiB for doubles; a smaller workspace gives fewer parts and the same bits.
// The kernels keep about 1.5 KiB of local memory for each thread.
//
// A sparse product on the host takes a copy of `y`, and of an `x` that is not contiguous. Threads
// share even one long row. A part of `row_starts` gives some of the rows, but on the GPU the
// launch's size still follows all of `values`.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/csr_view.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/matrix_batch.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/host.hpp>
#include <samebits/detail/ops/sparse/host.hpp>
#include <samebits/detail/ops/sparse/job.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/footprint.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class M>
inline constexpr bool is_batch = false;
template <class T>
inline constexpr bool is_batch<matrix_batch<T>> = true;

/// A matrix or a `matrix_batch`.
template <class M>
concept matrix_operand = any_matrix<M> || detail::is_batch<std::remove_cvref_t<M>>;

/// An operand of any type. One matrix stands for as many as the product needs.
struct operand_layout {
  std::size_t rows;
  std::size_t columns;
  matrix_strides strides;
  footprint memory;
  bool is_batch;
  std::size_t count;
};

template <class T>
operand_layout layout_of(const matrix_view<T>& view) noexcept {
  const matrix_strides strides{0, view.row_stride(), view.column_stride()};
  return {view.rows(),        view.columns(), view.empty() ? matrix_strides{} : strides,
          footprint_of(view), false,          1};
}

template <class T>
operand_layout layout_of(const matrix_batch<T>& batch) noexcept {
  operand_layout layout = layout_of(batch.first());
  if (!batch.first().empty()) layout.strides.batch = batch.stride();
  layout.memory = footprint_of(batch);
  layout.is_batch = true;
  layout.count = batch.count();
  return layout;
}

template <matrix_operand M>
auto operand_of(M& operand) {
  if constexpr (any_matrix<M>) {
    return matrix_view{operand};
  } else {
    return operand;
  }
}

/// The type that kernels are built for, of elements of type `T`.
template <class T>
using product_element = own_t<plain_t<std::remove_const_t<T>>>;

template <class T>
auto first_matrix(const matrix_view<T>& view) noexcept {
  using element =
      std::conditional_t<std::is_const_v<T>, const product_element<T>, product_element<T>>;
  return view.over(reinterpret_cast<element*>(view.data()));
}

template <class T>
auto first_matrix(const matrix_batch<T>& batch) noexcept {
  return first_matrix(batch.first());
}

/// A range as a matrix of one column.
template <class Executor, indexed_range Range>
auto column_of(const Executor& on, Range& range, const char* name) {
  const auto view = on.view(range, name);
  static_assert(addressed<decltype(view.begin())>,
                "samebits: matmul needs a vector that is in memory; copy the range first");
  if constexpr (is_strided<decltype(view.begin())>) {
    return matrix_view{view.begin().get(), view.size(), 1, view.begin().stride(), 1};
  } else {
    return matrix_view{view.begin(), view.size(), 1};
  }
}

inline void check_factor(const char* name, const operand_layout& factor, const operand_layout& c) {
  if (factor.is_batch && factor.count != c.count) {
    fail("matmul", name, " has ", factor.count, " matrices but c has ", c.count);
  }
  if (overlap(c.memory, factor.memory)) check_apart("matmul", "c", c.memory, name, factor.memory);
}

inline product_shape checked_shape(const operand_layout& a, const operand_layout& b,
                                   const operand_layout& c) {
  if (a.columns != b.rows) {
    fail("matmul", "a is ", a.rows, " x ", a.columns, " and b is ", b.rows, " x ", b.columns,
         "; a needs a column for each row of b");
  }
  if (c.rows != a.rows || c.columns != b.columns) {
    fail("matmul", "c is ", c.rows, " x ", c.columns, " but must be ", a.rows, " x ", b.columns);
  }
  check_factor("a", a, c);
  check_factor("b", b, c);
  if (overlaps_itself(c.memory)) {
    if (c.is_batch) {
      fail("matmul", "elements of c share memory: it is ", c.count, " x ", c.rows, " x ", c.columns,
           " with strides ", c.strides.batch, ", ", c.strides.row, " and ", c.strides.column);
    }
    fail("matmul", "elements of c share memory: it is ", c.rows, " x ", c.columns, " with strides ",
         c.strides.row, " and ", c.strides.column);
  }
  return {c.count, c.rows, c.columns, a.columns};
}

/// Evenly spaced rows that all meet the same b are one tall product.
inline void stack_rows(product_shape& shape, matrix_strides& a, const matrix_strides& b,
                       matrix_strides& c) noexcept {
  if (shape.batches == 1 || b.batch != 0) return;
  if (shape.m == 1) {
    a.row = a.batch;
    c.row = c.batch;
  }
  if (a.batch == shape.m * a.row && c.batch == shape.m * c.row) {
    shape.m *= shape.batches;
    shape.batches = 1;
  }
}

template <class Reduction, class A, class B, class C>
consteval bool allowed_product() noexcept {
  static_assert(suits_products<Reduction>,
                "samebits: matmul has one order of its own; use a context with "
                "samebits::fixed_tree, or samebits::dot for an exact product of two vectors");
  static_assert(!std::is_const_v<C>, "samebits: matmul writes to c, whose elements are const");
  using value = arithmetic_t<product_element<C>>;
  static_assert(real<value> && std::same_as<value, arithmetic_t<product_element<A>>> &&
                    std::same_as<value, arithmetic_t<product_element<B>>>,
                "samebits: matmul takes three matrices of double, or any mixture of float, half "
                "and bfloat16; convert the others first, with samebits::transform");
  return allowed_reduction<Reduction>();
}

/// The product with the elements at `b`, whose memory is for the caller to check.
template <any_context Context, class A, class B, class C>
SAMEBITS_INLINE auto checked_product(const executor_for<Context>& on, const A& a, const B* b,
                                     const operand_layout& right, const C& c) {
  static_assert(allowed_product<typename Context::reduction_type, typename A::element_type, B,
                                typename C::element_type>());
  operand_layout left = layout_of(a);
  operand_layout result = layout_of(c);
  product_shape shape = checked_shape(left, right, result);
  if (shape.has_outputs()) {
    stack_rows(shape, left.strides, right.strides, result.strides);
    on.check_reachable(first_matrix(a), "a");
    on.check_reachable(first_matrix(c), "c");
  }
  using product = matrix_product<product_element<typename A::element_type>, B,
                                 product_element<typename C::element_type>>;
  return product{shape,
                 {first_matrix(a).data(), left.strides},
                 {b, right.strides},
                 {first_matrix(c).data(), result.strides}};
}

template <any_context Context, class A, class B, class C>
void run_product(const Context& ctx, const A& a, const B& b, const C& c) {
  const executor_for<Context> on{ctx.schedule(), "matmul"};
  const auto product = checked_product<Context>(on, a, first_matrix(b).data(), layout_of(b), c);
  if (!product.shape.has_outputs()) return;
  on.check_reachable(first_matrix(b), "b");
  multiply_matrices(on, product);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Overwrites `c` with the product of `a` and `b`. If `c` is a batch, each of `a` and `b` is a
/// batch of as many matrices, or one matrix that serves for all.
///
/// Bits:        for each element, every run of 256 consecutive k is acc = fma(a, b, acc) from +0 in
///              ascending k, and the runs combine by the tree. 16-bit elements are combined as
///              float, and rounded once on output.
/// Same across: schedule, instruction set, device, strides, and the rows and columns around it.
/// Edges:       k = 0 gives +0, and a NaN is the canonical one. `c` is apart from `a` and `b`.
template <any_context Context, detail::matrix_operand A, detail::matrix_operand B,
          detail::matrix_operand C>
void matmul(const Context& ctx, A&& a, B&& b, C&& c) {
  detail::run_product(ctx, detail::operand_of(a), detail::operand_of(b), detail::operand_of(c));
}

/// The product of a matrix and a vector: the ranges `b` and `c` each count as one column.
template <any_context Context, any_matrix A, indexed_range B, indexed_range C>
  requires(!any_matrix<B> || !any_matrix<C>)
void matmul(const Context& ctx, A&& a, B&& b, C&& c) {
  const detail::executor_for<Context> on{ctx.schedule(), "matmul"};
  detail::run_product(ctx, matrix_view{a}, detail::column_of(on, b, "b"),
                      detail::column_of(on, c, "c"));
}

/// Overwrites `y` with the product of a sparse matrix and the vector `x`.
///
/// Bits:        y[i] is `dot` of row i's stored values, in their order, with the elements of `x`
///              that they pick, under the context's reduction.
/// Same across: schedule, instruction set, device, the type of the indices, and the other rows.
/// Edges:       an empty row gives +0. `y` is apart from the inputs. A row start or column out of
///              range is an error, and nothing is written. On the GPU the call does not wait, and
///              `synchronize` raises it.
template <any_context Context, class Start, class Index, class T, indexed_range X, writable_range Y>
void matmul(const Context& ctx, const csr_view<Start, Index, T>& a, X&& x, Y&& y) {
  const detail::executor_for<Context> on{ctx.schedule(), "matmul"};
  detail::run_sparse_product<typename Context::reduction_type>(on, a, x, y);
}

template <class Start, class Index, class T, indexed_range X, writable_range Y>
void matmul(const csr_view<Start, Index, T>& a, X&& x, Y&& y) {
  samebits::matmul(context<>{}, a, x, y);
}

template <detail::matrix_operand A, class B, class C>
  requires(detail::matrix_operand<B> && detail::matrix_operand<C>) ||
          (any_matrix<A> && indexed_range<B> && indexed_range<C>)
void matmul(A&& a, B&& b, C&& c) {
  samebits::matmul(context<>{}, a, b, c);
}

}  // namespace samebits::inline SAMEBITS_ABI
