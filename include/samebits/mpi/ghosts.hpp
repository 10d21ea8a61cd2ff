// Updates the copies of elements, which are of any trivially copyable type. A message has 8 bytes
// beyond its values.
#pragma once

#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/neighbours.hpp>
#include <samebits/detail/mpi/signature.hpp>
#include <samebits/detail/mpi/staging.hpp>
#include <samebits/mpi/layout.hpp>

namespace samebits::mpi {

/// For the calls that send only between neighbours.
struct exchange_options {
  /// Whether an error in the call's arguments reaches every rank, for the price of a round. If not,
  /// it is raised on the rank that has it and on that rank's neighbours.
  bool errors_on_all_ranks = false;
};

inline namespace SAMEBITS_ABI {

/// Gives each ghost, and each copy of a shared element, the value that its owner has. `x` has the
/// layout's size. Only ranks that hold the same element send to each other.
///
/// Bits:  copies.
/// Edges: a rank that raises an error has written nothing.
template <any_context Context, writable_range X>
void update_ghosts(const Context& ctx, const layout& where, X&& x, exchange_options options = {}) {
  using T = element_t<X>;
  static_assert(std::is_trivially_copyable_v<T>,
                "samebits: ghosts are sent between ranks as bytes, so their type must be trivially "
                "copyable");
  constexpr const char* call = "mpi::update_ghosts";
  const detail::layout_data& data = *detail::mpi_access::data_of(where);
  const detail::executor_for<Context> on{ctx.schedule(), call};
  detail::check_running(call);
  detail::collective team{call, *data.via, data.way};
  detail::enter_context(team.signature(), ctx);
  team.signature().input_type = detail::type_fact<T>();
  team.signature().layout = {"number ", data.number};
  detail::neighbour_exchange<T> exchange{team, data.ghosts};
  team.attempt([&] {
    const auto elements = on.view(x, "x");
    detail::check_same_size(call, "x", elements.size(), "the layout", data.size);
    exchange.pack(on, detail::read_only(elements));
  });
  const T* const received = exchange.run();
  team.raise_faults(options.errors_on_all_ranks);
  copy_in(on, received, data.ghost_places, on.view(x, "x"));
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits::mpi
