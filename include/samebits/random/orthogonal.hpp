#pragma once

#include <cstddef>
#include <type_traits>

#include <samebits/algorithm/factorizations.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/generate/host.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Fills the matrix `out` with orthonormal columns, or rows if those are fewer, times `gain`. All
/// such matrices are equally likely (Saxe, McClelland and Ganguli, 2014).
///
/// Bits:        the q of `qr` for a matrix of normal draws, with the signs that make r's diagonal
///              positive: see docs/specification.md.
/// Same across: schedule, instruction set, device and strides.
/// Edges:       `out` has two axes, and `gain` is finite.
template <any_context Context, engine Engine, any_tensor Out, number Gain = int>
void orthogonal(const Context& ctx, const rng<Engine>& stream, Out&& out, Gain gain = 1) {
  static_assert(detail::allowed_factors<Out>());
  using T = detail::tensor_value_t<Out>;
  const detail::executor_for<Context> on{ctx.schedule(), "orthogonal"};
  const detail::erased_tensor to = detail::to_write(out);
  if (to.rank() != 2) {
    detail::fail(on.call(), "out is ", detail::shown(to.shape),
                 " but must be a matrix; reshape it");
  }
  detail::tensor_arguments{on}.output(to, "out", to.shape);
  const T scale = detail::in_default_mode(
      [&] { return detail::finite_parameter<T>("orthogonal", "gain", gain); });
  if (to.empty()) return;

  const detail::stack_shape shape{on.call(), to, "out"};
  const detail::scratch<T> draws{on, shape.rows * shape.columns};
  write_by_method(on, stream, detail::normal_method<T>{}, 0,
                  range_view{draws.data(), draws.size()});
  const auto a = detail::packed_stack<const void>(draws.data(), 1, shape.rows, shape.columns);
  const detail::output_stack q = shape.stack(to.to_write(), to);
  const bool is_wide = shape.rows < shape.columns;
  const std::size_t n = detail::smaller(shape.rows, shape.columns);
  run_factoring(on, detail::qr_job<T>{1, detail::larger(shape.rows, shape.columns), n, n,
                                      is_wide ? a.transposed() : a, is_wide ? q.transposed() : q,
                                      shape.stack(detail::stored_output{}, {}), scale, true});
}

}  // namespace samebits::inline SAMEBITS_ABI
