// Lets MPI's own collectives merge exact accumulators.
//
// The two serve any of MPI's reductions, with any count, for float, double and their strict forms.
// Given a datatype of another size, the operator calls the error handler of MPI_COMM_WORLD.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/communicator.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/unloading.hpp>
#include <samebits/reduction/exact_accumulator.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// MPI promises no alignment for its own buffers.
template <real T>
bool merge_if_sized(int size, const std::byte* from, std::byte* into, int count) noexcept {
  if (size != sizeof(exact_accumulator<T>)) return false;
  for (; count > 0; --count, from += size, into += size) {
    exact_accumulator<T> both[2];
    std::memcpy(static_cast<void*>(&both[0]), into, sizeof both[0]);
    std::memcpy(static_cast<void*>(&both[1]), from, sizeof both[1]);
    both[0].merge(both[1]);
    std::memcpy(into, static_cast<const void*>(&both[0]), sizeof both[0]);
  }
  return true;
}

inline void merge_accumulators(void* in, void* totals, int* count, MPI_Datatype* type) noexcept {
  int size = 0;
  MPI_Type_size(*type, &size);
  const auto* const from = static_cast<const std::byte*>(in);
  auto* const into = static_cast<std::byte*>(totals);
  if (!merge_if_sized<double>(size, from, into, *count) &&
      !merge_if_sized<float>(size, from, into, *count)) {
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_TYPE);  // an operator can return nothing
  }
}

/// They are made on first use, and freed when MPI ends.
struct exact_handles {
  MPI_Op op{};
  MPI_Datatype of_float{};
  MPI_Datatype of_double{};

  static const exact_handles& get(const char* call) {
    check_running(call);
    static exact_handles handles{call};
    return handles;
  }

 private:
  explicit exact_handles(const char* call) {
    stay_loaded();
    check_mpi(call, "MPI_Op_create", MPI_Op_create(merge_accumulators, 1, &op));
    make_type<float>(call, of_float);
    make_type<double>(call, of_double);
    int key = MPI_KEYVAL_INVALID;
    check_mpi(call, "MPI_Comm_create_keyval",
              MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &key, nullptr));
    check_mpi(call, "MPI_Comm_set_attr", MPI_Comm_set_attr(MPI_COMM_SELF, key, this));
    MPI_Comm_free_keyval(&key);
  }

  template <real T>
  static void make_type(const char* call, MPI_Datatype& type) {
    check_mpi(call, "MPI_Type_contiguous",
              MPI_Type_contiguous(sizeof(exact_accumulator<T>), MPI_BYTE, &type));
    check_mpi(call, "MPI_Type_commit", MPI_Type_commit(&type));
  }

  static int release(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*extra*/) {
    auto& handles = *static_cast<exact_handles*>(attribute);
    MPI_Type_free(&handles.of_float);
    MPI_Type_free(&handles.of_double);
    return MPI_Op_free(&handles.op);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::mpi::inline SAMEBITS_ABI {

/// The datatype of one `exact_accumulator<T>`. It belongs to the library, and is not collective.
template <class T>
[[nodiscard]] MPI_Datatype exact_type() {
  static_assert(real<detail::plain_t<T>>,
                "samebits: exact_type<T> describes an exact_accumulator<T> of float, double or "
                "strict; for integers, MPI_SUM is exact already");
  const auto& handles = detail::exact_handles::get("mpi::exact_type");
  return sizeof(T) == sizeof(float) ? handles.of_float : handles.of_double;
}

/// The operator that merges values of an `exact_type`.
///
/// Bits: those of one accumulator that was given every term, in whatever order MPI merges.
[[nodiscard]] inline MPI_Op exact_op() { return detail::exact_handles::get("mpi::exact_op").op; }

}  // namespace samebits::mpi::inline SAMEBITS_ABI
