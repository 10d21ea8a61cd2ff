// A `scatter_add` whose index is sorted once. A plan has fewer than 2^32 indices and cells. It can
// be moved but not copied, and on the GPU must outlive the work and the graphs that use it.
//
// On the host it holds 4 bytes for each index and about 4 for each cell in use. Making it takes the
// time of 20 to 40 calls, and 18 bytes of scratch memory for each index. A call needs none if
// `values` is contiguous and has out's type. On the GPU it holds 8 bytes for each index, making it
// takes 18 for each and 8 KiB, and a call takes 16 bytes unless a cell has over 16 values.
#pragma once

#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/scatter_add/plan.hpp>
#include <samebits/detail/prim/groups/job.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {
struct plan_access;
}

/// The indices of a `scatter_add`, checked and sorted once for many calls. It keeps no reference to
/// them. A plan that a host context made serves every host context, and likewise on the GPU, with
/// any reduction and element type. Calls only read it, so threads may share one.
class scatter_plan {
 public:
  /// No indices and no cells.
  SAMEBITS_API scatter_plan() = default;

  /// Each index is below `cells`. On the GPU it waits, and throws for a bad index itself.
  template <any_context Context, indexed_range Index, integer Cells>
  SAMEBITS_API scatter_plan(const Context& ctx, Index&& index, Cells cells)
      : sorted_(detail::plan_of(detail::executor_for<Context>{ctx.schedule(), "scatter_plan"},
                                index, detail::checked_size("scatter_plan", "cells", cells))) {}

  SAMEBITS_API scatter_plan(scatter_plan&&) = default;
  SAMEBITS_API scatter_plan& operator=(scatter_plan&&) = default;
  SAMEBITS_API ~scatter_plan() = default;

  /// The number of indices.
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return sorted_.size(); }
  [[nodiscard]] SAMEBITS_API std::size_t cells() const noexcept { return sorted_.cells; }

 private:
  friend struct detail::plan_access;

  detail::sorted_plan sorted_;
};

namespace SAMEBITS_DETAIL {

struct plan_access {
  static const sorted_plan& of(const scatter_plan& plan) noexcept { return plan.sorted_; }
};

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// `scatter_add(ctx, index, values, out)` for the plan's index, with the same bits. `out` has the
/// plan's number of cells.
template <any_context Context, indexed_range Values, writable_range Out>
void scatter_add(const Context& ctx, const scatter_plan& plan, Values&& values, Out&& out) {
  using reduction = typename Context::reduction_type;
  static_assert(detail::allowed_addends<reduction, element_t<Values>, element_t<Out>>());
  const detail::executor_for<Context> on{ctx.schedule(), "scatter_add"};
  const auto from = detail::read_only(detail::own_view(on.view(values, "values")));
  detail::run_planned<reduction>(on, detail::plan_access::of(plan), from,
                                 detail::own_view(on.view(out, "out")));
}

/// The same for rows, such as the components of a node.
template <any_context Context, any_matrix Values, any_matrix Out>
  requires(!indexed_range<Values> || !indexed_range<Out>)
void scatter_add(const Context& ctx, const scatter_plan& plan, Values&& values, Out&& out) {
  const matrix_view from{values};
  const matrix_view to{out};
  using reduction = typename Context::reduction_type;
  static_assert(detail::allowed_addends<reduction, typename decltype(from)::value_type,
                                        typename decltype(to)::value_type>());
  const detail::executor_for<Context> on{ctx.schedule(), "scatter_add"};
  detail::check_rows(on, from, to);
  detail::run_planned<reduction>(on, detail::plan_access::of(plan),
                                 detail::read_only(detail::as_own(from)), detail::as_own(to));
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
