#pragma once

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/signature.hpp>

namespace samebits::mpi::inline SAMEBITS_ABI {

/// Raises one error on every rank unless all have the same seed, engine, reduction and `length`.
/// The other collective calls check for themselves; this is for work that does not communicate,
/// such as generating slices.
template <any_context Context, integer Length = int>
void check_agreement(const Context& ctx, MPI_Comm comm, Length length = 0) {
  detail::collective team{"mpi::check_agreement", comm};
  team.attempt([&] {
    detail::enter_context(team.signature(), ctx);
    team.signature().length = {"", detail::checked_size(team.call(), "the length", length)};
  });
  team.agree(0);
}

}  // namespace samebits::mpi::inline SAMEBITS_ABI
