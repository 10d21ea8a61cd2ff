// Assembly across ranks. Element numbers may have gaps and any order, and no element is on two
// ranks. That is checked within a rank, and between ranks where elements touch a shared node. Nodes
// may be ghosts. Copies of a node stay equal if they were.
#pragma once

#include <cstddef>
#include <memory>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/assembly.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/signature.hpp>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/mpi/ghosts.hpp>
#include <samebits/mpi/layout.hpp>

namespace samebits::mpi {

/// How a mesh's elements add to its nodes, where ranks may hold the same nodes. Making one is
/// collective. It never changes, and copies of it are cheap.
class scatter_plan {
 public:
  /// `elements` has the global number of each of this rank's elements, which only gives their
  /// order. `index` has equally many local nodes for each of them. Both are in host memory. The
  /// plan serves every host context, or if `ctx` is for the GPU, every context for that.
  ///
  /// Edges: a bad entry is an error on every rank, which names it.
  template <any_context Context, indexed_range Elements, indexed_range Index>
  SAMEBITS_API scatter_plan(const Context& ctx, const layout& nodes, Elements&& elements,
                            Index&& index)
      : data_(
            detail::make_assembly_plan(ctx, detail::mpi_access::data_of(nodes), elements, index)) {}

  // Moving copies, so that no plan is ever empty.
  SAMEBITS_API scatter_plan(const scatter_plan&) = default;
  SAMEBITS_API scatter_plan& operator=(const scatter_plan&) = default;
  SAMEBITS_API ~scatter_plan() = default;

  /// The number of this rank's values.
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return data_->local.size(); }

 private:
  friend struct detail::mpi_access;

  std::shared_ptr<const detail::assembly_plan> data_;
};

inline namespace SAMEBITS_ABI {

/// Adds values[i] of every rank to every copy of node index[i]. `out` has the layout's size. Only
/// ranks that hold the same node send to each other.
///
/// Bits:        those of `samebits::scatter_add` of all elements' values, in the order of their
///              numbers, in one process.
/// Same across: the number of ranks, which of them holds what, and each rank's schedule.
/// Edges:       a rank that raises an error has written nothing.
template <any_context Context, indexed_range Values, writable_range Out>
void scatter_add(const Context& ctx, const scatter_plan& plan, Values&& values, Out&& out,
                 exchange_options options = {}) {
  using reduction = typename Context::reduction_type;
  static_assert(detail::allowed_across_ranks<reduction>());
  static_assert(detail::allowed_addends<reduction, element_t<Values>, element_t<Out>>());
  constexpr const char* call = "mpi::scatter_add";
  const detail::assembly_plan& data = *detail::mpi_access::data_of(plan);
  detail::check_running(call);
  detail::collective team{call, *data.layout->via, data.layout->way};
  detail::enter_context(team.signature(), ctx);
  team.signature().input_type = detail::type_fact<element_t<Values>>();
  team.signature().other_type = detail::type_fact<element_t<Out>>();
  team.signature().layout = {"number ", data.number};
  detail::assemble<reduction>(detail::executor_for<Context>{ctx.schedule(), call}, team, data,
                              values, out, options.errors_on_all_ranks);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits::mpi
