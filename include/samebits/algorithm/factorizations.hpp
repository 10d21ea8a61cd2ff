// QR, Cholesky and triangular solves, of the matrices on the last two axes of tensors with any
// strides. All hold double, or any mixture of float, half and bfloat16, which are worked on as
// float. On the GPU the calls do not wait.
//
// Same across: schedule, instruction set, device, strides, the batch and the context's reduction.
//
// `status` holds integers of 32 or 64 bits. Scratch memory is about a copy of the matrices. For
// random float matrices of side 1,024, residuals are within 1e-6 of the input's norm, which is 2 to
// 6 times PyTorch's.
#pragma once

#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/factor/host.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits {

struct cholesky_options {
  /// Reads the upper triangle of `a`, and gives the upper factor.
  bool upper = false;
};

struct triangular_solve_options {
  /// Reads the upper triangle of `a`, and not the lower.
  bool upper = false;
  /// Takes ones for the diagonal, whatever it holds.
  bool unit_diagonal = false;
};

namespace SAMEBITS_DETAIL {

/// A shape as its batch axes and the last two.
struct stack_shape {
  [[gnu::noinline]] stack_shape(const char* call, const erased_tensor& x, const char* name) {
    if (x.rank() < 2) fail(call, name, " is ", shown(x.shape), " but needs at least two axes");
    for (std::size_t i = 0; i + 2 < x.rank(); ++i) {
      batch.push_back(x.shape[i]);
      batches *= x.shape[i];
    }
    rows = x.shape[x.rank() - 2];
    columns = x.shape[x.rank() - 1];
  }

  [[nodiscard]] per_axis<> with(std::size_t down, std::size_t across) const {
    per_axis<> shape = batch;
    shape.push_back(down);
    shape.push_back(across);
    return shape;
  }

  /// `x` has these batch axes and two more, or none more, or has no value.
  template <class Void>
  [[nodiscard, gnu::noinline]] matrix_stack<Void> stack(stored_array<Void> elements,
                                                        const erased_tensor& x) const noexcept {
    const bool has_matrices = x.rank() > batch.size();
    return {elements,
            {walk_order::indices, batch, x.strides},
            has_matrices ? x.strides[batch.size()] : 0,
            has_matrices ? x.strides[batch.size() + 1] : 0};
  }

  per_axis<> batch;
  std::size_t batches = 1;
  std::size_t rows;
  std::size_t columns;
};

inline stack_shape square_shape(const char* call, const erased_tensor& a) {
  const stack_shape shape{call, a, "a"};
  if (shape.rows != shape.columns) {
    fail(call, "a is ", shown(a.shape), " but its matrices must be square");
  }
  return shape;
}

template <class First, class... Others>
consteval bool allowed_factors() noexcept {
  static_assert(alike_reals<First, Others...>,
                "samebits: factorizations and solves take tensors of double, or any mixture of "
                "float, half and bfloat16");
  return true;
}

template <real T, class Executor>
void check_and_run_qr(const Executor& on, const erased_tensor& a, const erased_tensor& q,
                      const erased_tensor& r) {
  const stack_shape shape{on.call(), a, "a"};
  const std::size_t m = shape.rows;
  const std::size_t n = shape.columns;
  const bool is_complete = r.rank() == a.rank() && r.shape[r.rank() - 2] == m;
  const std::size_t inner = is_complete ? m : smaller(m, n);
  tensor_arguments all{on};
  all.input(a, "a");
  all.output_in_place(r, "r", shape.with(inner, n));
  all.output_in_place(q, "q", shape.with(m, inner));
  if (q.empty() && r.empty()) return;
  run_factoring(on, qr_job<T>{shape.batches, m, n, inner, shape.stack(a.to_read(), a),
                              shape.stack(q.to_write(), q), shape.stack(r.to_write(), r)});
}

template <real T, class Executor>
void check_and_run_cholesky(const Executor& on, const erased_tensor& a, const erased_tensor& l,
                            const erased_tensor& status, const cholesky_options& options) {
  const stack_shape shape = square_shape(on.call(), a);
  tensor_arguments all{on};
  all.input(a, "a");
  all.output_in_place(l, "l", a.shape);
  all.output(status, "status", shape.batch);
  if (l.empty() && status.empty()) return;
  const input_stack from = shape.stack(a.to_read(), a);
  const output_stack to = shape.stack(l.to_write(), l);
  run_factoring(on,
                cholesky_job<T>{shape.batches, shape.rows, options.upper ? from : from.transposed(),
                                options.upper ? to : to.transposed(),
                                shape.stack(status.to_write(), status)});
}

template <real T, class Executor>
void check_and_run_solve(const Executor& on, const erased_tensor& a, const erased_tensor& b,
                         const erased_tensor& x, const triangular_solve_options& options) {
  const std::size_t n = square_shape(on.call(), a).rows;
  const stack_shape given{on.call(), b, "b"};
  if (given.rows != n) fail(on.call(), "b has ", given.rows, " rows, but a has ", n);
  const stack_shape shape{on.call(), x, "x"};
  const per_axis<> result = shape.with(n, given.columns);
  tensor_arguments all{on};
  const erased_tensor each_a = all.repeated(a, "a", shape.with(n, n), "the batch of x in");
  const erased_tensor each_b = all.repeated(b, "b", result, "x's");
  all.output_in_place(x, "x", result);
  if (x.empty()) return;
  check_apart(on.call(), "x", footprint_of(x), "a", footprint_of(a));
  run_factoring(on, solve_job<T>{shape.batches, n, given.columns, shape.stack(a.to_read(), each_a),
                                 shape.stack(b.to_read(), each_b), shape.stack(x.to_write(), x),
                                 options.upper, options.unit_diagonal});
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// a = q r, where q has orthonormal columns and r is upper triangular. For `a` of m x n, `q` is
/// m x k and `r` is k x n, where k is min(m, n), or m for the complete form. Either may be `a`.
///
/// Bits:  Householder's reflectors with LAPACK's signs, in groups of 32: see docs/specification.md.
/// Edges: any rank will do. A column whose norm is within a factor of 4 of overflow may overflow.
template <any_context Context, any_tensor A, any_tensor Q, any_tensor R>
void qr(const Context& ctx, A&& a, Q&& q, R&& r) {
  static_assert(detail::allowed_factors<A, Q, R>());
  detail::check_and_run_qr<detail::tensor_value_t<A>>(
      detail::executor_for<Context>{ctx.schedule(), "qr"}, detail::to_read(a), detail::to_write(q),
      detail::to_write(r));
}

/// The same `r` alone, for half the work.
template <any_context Context, any_tensor A, any_tensor R>
void qr(const Context& ctx, A&& a, R&& r) {
  static_assert(detail::allowed_factors<A, R>());
  detail::check_and_run_qr<detail::tensor_value_t<A>>(
      detail::executor_for<Context>{ctx.schedule(), "qr"}, detail::to_read(a), {},
      detail::to_write(r));
}

/// a = l lᵀ, from the lower triangle of `a`. `l` gets zeros above its diagonal, and may be `a`.
///
/// Bits:  a cell is one chain of fused multiply-adds, and then a root or a quotient.
/// Edges: a pivot that is not positive, or is NaN, is an error that names the first such matrix,
///        and nothing is written. On the GPU, `synchronize` raises it.
template <any_context Context, any_tensor A, any_tensor L>
void cholesky(const Context& ctx, A&& a, L&& l, const cholesky_options& options = {}) {
  static_assert(detail::allowed_factors<A, L>());
  detail::check_and_run_cholesky<detail::tensor_value_t<A>>(
      detail::executor_for<Context>{ctx.schedule(), "cholesky"}, detail::to_read(a),
      detail::to_write(l), {}, options);
}

/// The same without that error. `status` has the batch's shape, and gets 0 or the number of the
/// first bad pivot, counted from 1. The triangle of a matrix that fails is filled with NaN.
template <any_context Context, any_tensor A, any_tensor L, any_tensor Status>
void cholesky(const Context& ctx, A&& a, L&& l, Status&& status,
              const cholesky_options& options = {}) {
  static_assert(detail::allowed_factors<A, L>());
  constexpr auto kind = detail::element_kind_of<detail::view_element_t<Status>>;
  static_assert(kind == detail::element_kind::int32 || kind == detail::element_kind::int64,
                "samebits: cholesky's status holds integers of 32 or 64 bits");
  detail::check_and_run_cholesky<detail::tensor_value_t<A>>(
      detail::executor_for<Context>{ctx.schedule(), "cholesky"}, detail::to_read(a),
      detail::to_write(l), detail::to_write(status), options);
}

/// Solves a x = b with one triangle of `a`. The batch axes of `a` and `b` broadcast to those of
/// `x`, which may be `b`. For x a = b, pass all three transposed, and name the other triangle.
///
/// Bits:  a cell is one chain of fused multiply-adds, and then a quotient. A column does not depend
///        on the others.
/// Edges: a zero on the diagonal gives infinities or NaN.
template <any_context Context, any_tensor A, any_tensor B, any_tensor X>
void triangular_solve(const Context& ctx, A&& a, B&& b, X&& x,
                      const triangular_solve_options& options = {}) {
  static_assert(detail::allowed_factors<A, B, X>());
  detail::check_and_run_solve<detail::tensor_value_t<A>>(
      detail::executor_for<Context>{ctx.schedule(), "triangular_solve"}, detail::to_read(a),
      detail::to_read(b), detail::to_write(x), options);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
