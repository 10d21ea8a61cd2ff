// Rows of numbers that are not negative and sum to 1, with means in proportion to their
// concentrations.
//
// Bits:  gamma draws over their sum. Element j of row i reads pair i * size + j of the stream.
// Edges: concentrations must be positive and finite. Neither tiny nor huge ones give NaN.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/dirichlet/definition.hpp>
#include <samebits/detail/ops/dirichlet/host.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// The first pair of `rows` rows from `row` on.
SAMEBITS_HOST_DEVICE inline std::uint64_t first_pair(const char* call, std::uint64_t row,
                                                     std::size_t rows, std::size_t size) {
  if (row > highest<std::uint64_t> / size - rows) {
    fail_anywhere(call, "the positions do not fit in 64 bits", ": from row ", row, ", of size ",
                  size);
  }
  return row * size;
}

template <real T, class Executor, engine Engine>
void check_and_run_dirichlet(const Executor& on, const rng<Engine>& stream,
                             const erased_tensor& concentrations, const erased_tensor& out,
                             std::uint64_t offset) {
  if (out.rank() == 0) fail(on.call(), "out needs at least one axis");
  tensor_arguments all{on};
  const erased_tensor each = all.repeated(concentrations, "concentrations", out.shape, "out's");
  all.output_in_place(out, "out", out.shape);
  if (out.empty()) return;
  const walk places{walk_order::indices, out.shape, each.strides, out.strides};
  const std::size_t size = out.shape[out.rank() - 1];
  const std::size_t rows = places.size() / size;
  run_dirichlet(on, stream,
                dirichlet_job<T>{rows, size, first_pair(on.call(), offset, rows, size),
                                 each.to_read(), out.to_write(), places});
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Fills each row of `out`, along its last axis, with the draw of that row's number plus `offset`.
/// `concentrations` broadcasts to `out`, and may be it. After a bad one nothing is written; on the
/// GPU the call does not wait, and `synchronize` raises the error.
template <any_context Context, engine Engine, any_tensor Concentrations, any_tensor Out,
          integer Offset = int>
void dirichlet(const Context& ctx, const rng<Engine>& stream, Concentrations&& concentrations,
               Out&& out, Offset offset = 0) {
  static_assert(
      detail::alike_reals<Concentrations, Out>,
      "samebits: dirichlet takes tensors of double, or any mixture of float, half and bfloat16");
  const detail::executor_for<Context> on{ctx.schedule(), "dirichlet"};
  detail::check_and_run_dirichlet<detail::tensor_value_t<Out>>(
      on, stream, detail::to_read(concentrations), detail::to_write(out),
      detail::checked_size(on.call(), "offset", offset));
}

/// Row `index` alone, on the host or in a kernel. Both arrays have `size` elements, and are the
/// same or apart.
template <engine Engine, integer Index, real T, integer Size>
SAMEBITS_HOST_DEVICE void dirichlet_row(const rng<Engine>& stream, Index index,
                                        const T* concentrations, Size size, T* out) {
  const char* const call = "dirichlet_row";
  const std::uint64_t row = detail::checked_size(call, "the index", index);
  const std::size_t count = detail::checked_size(call, "size", size);
  if (count == 0) return;
  detail::set_up([&] {
    for (std::size_t j = 0; j < count; ++j) {
      detail::positive_parameter<T>(call, "a concentration", concentrations[j]);
    }
    detail::draw_dirichlet_row(stream, detail::first_pair(call, row, 1, count), concentrations,
                               count, out);
  });
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
