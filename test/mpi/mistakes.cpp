// Calls that must not compile: see compile_fail/check.cmake.
#include <complex>
#include <functional>
#include <string>
#include <vector>

#include <samebits/mpi.hpp>

namespace sb = samebits;

struct own_reduction {
  static constexpr bool reproducible = true;

  template <class T>
  using accumulator = sb::tree_accumulator<T>;
};

struct on_a_device {};
template <>
inline constexpr bool sb::detail::is_device_schedule<on_a_device> = true;

void mistakes(std::vector<float>& x, std::vector<std::string>& words) {
  const sb::context<> ctx;
  const sb::context<sb::philox4x32, own_reduction> own;
  const sb::context<sb::philox4x32, sb::exact> exact;
  const sb::context<sb::philox4x32, sb::fixed_tree, on_a_device> gpu;
  const sb::matrix_view shards{x.data(), 1, x.size()};

  // error: a reduction of your own cannot be sent between ranks
  static_cast<void>(sb::mpi::sum(own, MPI_COMM_WORLD, x));
  // error: a scan follows the fixed tree
  sb::mpi::inclusive_scan(exact, MPI_COMM_WORLD, x, x);
  // error: values are sent between ranks as bytes
  sb::mpi::inclusive_scan(ctx, MPI_COMM_WORLD, words, words, std::plus<>{});
  // error: MPI scans and allreduce work in host memory
  sb::mpi::allreduce(gpu, MPI_COMM_WORLD, 1, shards, x);
  // error: ids are the numbers of the shards
  sb::mpi::allreduce(ctx, MPI_COMM_WORLD, 1, x, shards, x);
  // error: a layout or plan takes the numbers of elements
  const sb::mpi::layout where{MPI_COMM_WORLD, x};
  // error: sums takes a range of ranges, or a callable
  static_cast<void>(sb::mpi::sums(ctx, where, x));
  // error: across ranks, ranges hold real numbers or integers
  static_cast<void>(sb::mpi::sum(ctx, where, std::vector<std::complex<double>>{}));
  // error: ghosts are sent between ranks as bytes
  sb::mpi::update_ghosts(ctx, where, words);
  // error: exact_type<T> describes an exact_accumulator<T>
  static_cast<void>(sb::mpi::exact_type<int>());
}
