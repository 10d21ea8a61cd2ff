// MPI itself, and the checks on a user's communicator.
#pragma once

#if !__has_include(<mpi.h>)
#error "samebits: <samebits/mpi.hpp> needs MPI; compile with mpicxx, or link CMake's MPI::MPI_CXX"
#endif

// Without the C++ bindings that MPI 3 removed, which need exceptions and a library of their own.
#pragma push_macro("OMPI_SKIP_MPICXX")
#pragma push_macro("MPICH_SKIP_MPICXX")
#undef OMPI_SKIP_MPICXX
#undef MPICH_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>
#pragma pop_macro("MPICH_SKIP_MPICXX")
#pragma pop_macro("OMPI_SKIP_MPICXX")

#include <string_view>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// MPI returns a failure only if the user has given the communicator such an error handler.
inline void check_mpi(const char* call, const char* function, int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING]{};
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail<error>(call, function, " failed: ", std::string_view{text});
}

struct rank_among {
  int rank;
  int ranks;
};

inline bool is_mpi_over() noexcept {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

inline void check_running(const char* call) {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0 || is_mpi_over()) {
    fail<error>(call, "MPI is not running; call this between MPI_Init and MPI_Finalize");
  }
}

/// Checks that `comm` can be used. It does not communicate.
inline rank_among rank_in(const char* call, MPI_Comm comm) {
  check_running(call);
  if (comm == MPI_COMM_NULL) fail(call, "comm is MPI_COMM_NULL");
  int joins_two_groups = 0;
  check_mpi(call, "MPI_Comm_test_inter", MPI_Comm_test_inter(comm, &joins_two_groups));
  if (joins_two_groups != 0) {
    fail(call, "comm is an intercommunicator; make one group of it with MPI_Intercomm_merge");
  }
  rank_among me{};
  check_mpi(call, "MPI_Comm_rank", MPI_Comm_rank(comm, &me.rank));
  check_mpi(call, "MPI_Comm_size", MPI_Comm_size(comm, &me.ranks));
  return me;
}

}  // namespace samebits::SAMEBITS_DETAIL
