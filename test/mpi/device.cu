// Sums of an array of which some ranks have their piece on the GPU and the others on the host.
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdio>
#include <exception>
#include <span>
#include <vector>

#include <samebits/detail/prim/fold/device.cuh>
#include <samebits/mpi/slice.hpp>
#include <samebits/mpi/sum.hpp>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace {

namespace sb = samebits;

template <class Reduction>
bool gives(const std::vector<float>& whole, float sum, float dot) {
  const sb::mpi::slice mine = sb::mpi::slice_of(MPI_COMM_WORLD, whole.size());
  const auto run = [&](auto schedule, const auto& x) {
    const sb::context<sb::philox4x32, Reduction, decltype(schedule)> ctx{schedule};
    const float found_sum = sb::mpi::sum(ctx, MPI_COMM_WORLD, x);
    const float found_dot = sb::mpi::dot(ctx, MPI_COMM_WORLD, x, x);
    return test::bits_of(found_sum) == test::bits_of(sum) &&
           test::bits_of(found_dot) == test::bits_of(dot);
  };
  const auto piece = std::span{whole}.subspan(mine.offset, mine.size);
  if (mine.offset == 0) return run(sb::sequential{}, piece);
  const thrust::device_vector<float> copy(piece.data(), piece.data() + piece.size());
  return run(sb::cuda_grid{}, copy);
}

}  // namespace

int main() try {
  MPI_Init(nullptr, nullptr);
  const auto x = test::order_sensitive<float>(10'007);
  const bool tree = gives<sb::fixed_tree>(x, reference::tree_sum(x), reference::tree_dot(x, x));
  const bool exact = gives<sb::exact>(x, reference::exact_sum(x), reference::exact_dot(x, x));
  MPI_Finalize();
  std::puts(tree && exact ? "passed" : "FAILED");
  return tree && exact ? 0 : 1;
} catch (const std::exception& failure) {
  std::printf("FAILED: %s\n", failure.what());
  return 1;
}
