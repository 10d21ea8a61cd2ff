#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/communicator.hpp>

namespace samebits::mpi {

/// The `size` positions from `offset` on.
struct slice {
  std::uint64_t offset;
  std::size_t size;

  SAMEBITS_API friend bool operator==(const slice&, const slice&) = default;
};

inline namespace SAMEBITS_ABI {

/// This rank's share of `length` positions, in rank order and without communication. The first
/// `length % ranks` ranks get one more than the others. With `offset` as the last argument of
/// `generate`, a rank makes its own part of a random array or a permutation.
template <integer Length>
[[nodiscard]] slice slice_of(MPI_Comm comm, Length length) {
  constexpr const char* call = "mpi::slice_of";
  const std::uint64_t total = detail::checked_size(call, "the length", length);
  const detail::rank_among me = detail::rank_in(call, comm);
  const auto rank = static_cast<std::uint64_t>(me.rank);
  const std::uint64_t each = total / static_cast<std::uint64_t>(me.ranks);
  const std::uint64_t rest = total % static_cast<std::uint64_t>(me.ranks);
  return {rank * each + detail::smaller(rank, rest), each + (rank < rest ? 1 : 0)};
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits::mpi
