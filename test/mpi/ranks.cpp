// The MPI tests, as one file so that the kernels are compiled once. They need two ranks or more.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include <samebits/mpi.hpp>

#include "mpi/arrays.hpp"
#include "mpi/assembly.hpp"
#include "mpi/errors.hpp"
#include "mpi/layout_errors.hpp"
#include "mpi/layouts.hpp"
#include "mpi/shards.hpp"
#include "mpi/traffic.hpp"
#include "mpi/world.hpp"
#include "support/errors.hpp"

namespace {

using test::traffic::sent;

std::size_t bytes_in(int count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  return static_cast<std::size_t>(count) * static_cast<std::size_t>(size);
}

const std::string before_mpi_starts =
    test::message_of<samebits::error>([] { return samebits::mpi::slice_of(MPI_COMM_WORLD, 1); });

}  // namespace

TEST_CASE("a call before MPI_Init is refused") {
  CHECK(before_mpi_starts ==
        "samebits::mpi::slice_of: MPI is not running; call this between MPI_Init and MPI_Finalize");
}

// Every function with which the library sends, except while it makes a layout or plan.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++sent.messages;
  sent.receivers |= std::uint64_t{1} << to % 64;
  sent.bytes += bytes_in(count, type);
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++sent.collectives;
  sent.bytes += bytes_in(count, type);
  return PMPI_Allreduce(in, out, count, type, test::traffic::allreduce_fails ? MPI_OP_NULL : op,
                        comm);
}

int MPI_Alltoallv(const void* in, const int* in_counts, const int* in_places, MPI_Datatype in_type,
                  void* out, const int* counts, const int* places, MPI_Datatype type,
                  MPI_Comm comm) {
  ++sent.collectives;
  for (std::size_t rank = 0; rank < test::team_of(comm).ranks; ++rank) {
    sent.bytes += bytes_in(in_counts[rank], in_type);
  }
  return PMPI_Alltoallv(in, in_counts, in_places, in_type, out, counts, places, type, comm);
}

int MPI_Allgatherv(const void* in, int in_count, MPI_Datatype in_type, void* out, const int* counts,
                   const int* places, MPI_Datatype type, MPI_Comm comm) {
  ++sent.collectives;
  const test::team on = test::team_of(comm);
  sent.bytes += (on.ranks - 1) * bytes_in(counts[on.rank], type);
  return PMPI_Allgatherv(in, in_count, in_type, out, counts, places, type, comm);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* duplicate) {
  ++sent.duplicates;
  return PMPI_Comm_dup(comm, duplicate);
}

int MPI_Comm_free(MPI_Comm* comm) {
  ++sent.frees;
  return PMPI_Comm_free(comm);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
