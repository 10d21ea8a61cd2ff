// MPI itself, and the communicator that carries the library's messages.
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

#include <atomic>
#include <cstddef>
#include <cstring>
#include <string_view>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/platform/unloading.hpp>

namespace samebits::program_state {

SAMEBITS_PROGRAM_WIDE std::atomic<int> duplicate_key{MPI_KEYVAL_INVALID};

}  // namespace samebits::program_state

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

/// Checks that `comm` can be used. It does not communicate.
inline rank_among rank_in(const char* call, MPI_Comm comm) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0) {
    fail<error>(call, "MPI is not running; call this between MPI_Init and MPI_Finalize");
  }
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

// A handle is a pointer or an integer, and is kept in the attribute's own bytes.
static_assert(sizeof(MPI_Comm) <= sizeof(void*));

inline MPI_Comm handle_in(void* attribute) noexcept {
  MPI_Comm handle{};
  std::memcpy(static_cast<void*>(&handle), static_cast<const void*>(&attribute), sizeof handle);
  return handle;
}

inline int free_duplicate(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*extra*/) {
  int ended = 0;
  MPI_Finalized(&ended);
  MPI_Comm duplicate = handle_in(attribute);
  return ended != 0 ? MPI_SUCCESS : MPI_Comm_free(&duplicate);
}

inline int key_of_duplicates(const char* call) {
  int key = program_state::duplicate_key.load();
  if (key != MPI_KEYVAL_INVALID) return key;
  stay_loaded();  // MPI calls `free_duplicate` as late as MPI_Finalize
  int fresh = MPI_KEYVAL_INVALID;
  check_mpi(call, "MPI_Comm_create_keyval",
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_duplicate, &fresh, nullptr));
  if (program_state::duplicate_key.compare_exchange_strong(key, fresh)) return fresh;
  MPI_Comm_free_keyval(&fresh);
  return key;
}

/// A duplicate starts with the original's error handler, which the user may have changed since.
inline void copy_error_handler(const char* call, MPI_Comm from, MPI_Comm to) {
  MPI_Errhandler handler{};
  check_mpi(call, "MPI_Comm_get_errhandler", MPI_Comm_get_errhandler(from, &handler));
  const int status = MPI_Comm_set_errhandler(to, handler);
  MPI_Errhandler_free(&handler);
  check_mpi(call, "MPI_Comm_set_errhandler", status);
}

/// A duplicate of `comm`, on which no receive of the user's can match a message. The first call
/// for a communicator is collective. The duplicate is freed with it.
inline MPI_Comm private_duplicate(const char* call, MPI_Comm comm) {
  const int key = key_of_duplicates(call);
  void* attribute = nullptr;
  int found = 0;
  check_mpi(call, "MPI_Comm_get_attr",
            MPI_Comm_get_attr(comm, key, static_cast<void*>(&attribute), &found));
  if (found != 0) {
    copy_error_handler(call, comm, handle_in(attribute));
    return handle_in(attribute);
  }
  MPI_Comm duplicate{};
  check_mpi(call, "MPI_Comm_dup", MPI_Comm_dup(comm, &duplicate));
  std::memcpy(static_cast<void*>(&attribute), static_cast<const void*>(&duplicate),
              sizeof duplicate);
  check_mpi(call, "MPI_Comm_set_attr", MPI_Comm_set_attr(comm, key, attribute));
  return duplicate;
}

}  // namespace samebits::SAMEBITS_DETAIL
