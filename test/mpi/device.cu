// Sums, ghosts and assembly where some ranks have their elements on the GPU and the first on the
// host.
#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <vector>

#include <samebits/detail/mpi/device.cuh>
#include <samebits/mpi.hpp>

#include "mpi/grids.hpp"
#include "reference/exact.hpp"
#include "reference/scatter.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace {

namespace sb = samebits;

struct place_in_world {
  std::size_t rank;
  std::size_t ranks;
};

struct value_and_double {
  const float* x;

  __host__ __device__ std::array<float, 2> operator()(std::size_t i) const {
    return {x[i], 2 * x[i]};
  }
};

/// `Vector` is where `Schedule` runs. Returns the number of wrong results.
template <class Reduction, class Schedule, class Vector>
int faults_across_ranks(place_in_world on) {
  constexpr bool is_exact = std::same_as<Reduction, sb::exact>;
  const sb::context<sb::philox4x32, Reduction, Schedule> ctx;
  int faults = 0;
  const auto expect = [&](float found, float expected) {
    faults += test::bits_of(found) != test::bits_of(expected) ? 1 : 0;
  };
  const auto sum_of = [](const auto& x) {
    return is_exact ? reference::exact_sum(x) : reference::tree_sum(x);
  };
  const auto squares_of = [](const auto& x) {
    return is_exact ? reference::exact_dot(x, x) : reference::tree_dot(x, x);
  };
  const auto copy_of = [](const std::vector<float>& x) { return Vector(x.begin(), x.end()); };

  const auto line = test::order_sensitive<float>(10'007);
  const sb::mpi::slice mine = sb::mpi::slice_of(MPI_COMM_WORLD, line.size());
  const Vector piece(line.data() + mine.offset, line.data() + mine.offset + mine.size);
  expect(sb::mpi::sum(ctx, MPI_COMM_WORLD, piece), sum_of(line));
  expect(sb::mpi::dot(ctx, MPI_COMM_WORLD, piece, piece), squares_of(line));

  const test::grid cells{{21, 9, 7}};
  const test::box block = cells.block_of(on);
  const test::index_list held = cells.corners().indices_in(block.corners());
  const sb::mpi::layout nodes{MPI_COMM_WORLD, held, sb::mpi::shared};
  const auto whole = test::order_sensitive<float>(cells.corners().size());
  std::vector<float> own = test::elements_at(whole, held);
  for (std::size_t i = 0; i < own.size(); ++i) own[i] = nodes.owns(i) ? own[i] : 1;
  Vector x = copy_of(own);
  expect(sb::mpi::start_sum(ctx, nodes, x).wait(), sum_of(whole));
  expect(sb::mpi::dot(ctx, nodes, x, x), squares_of(whole));
  const auto both = sb::mpi::sums(ctx, nodes, value_and_double{thrust::raw_pointer_cast(x.data())});
  expect(both[0], sum_of(whole));
  expect(both[1], 2 * sum_of(whole));

  test::dice roll{on.rank};
  test::index_list elements = cells.indices_in(block);
  elements = test::elements_at(elements, test::shuffled_indices(elements.size(), roll));
  const auto values = test::order_sensitive<float>(8 * cells.size(), 2);
  test::index_list positions;
  for (const int element : elements) {
    for (int k = 0; k < 8; ++k) positions.push_back(8 * element + k);
  }
  const sb::mpi::scatter_plan plan{ctx, nodes, elements,
                                   test::places_among(held, cells.corners_of(elements))};
  sb::mpi::update_ghosts(ctx, nodes, x);
  sb::mpi::scatter_add(ctx, plan, copy_of(test::elements_at(values, positions)), x);
  const test::index_list aims = cells.corners_of(test::all_indices(cells.size()));
  const auto expected =
      test::elements_at(is_exact ? reference::exact_scatter_add(aims, values, whole)
                                 : reference::tree_scatter_add(aims, values, whole),
                        held);
  thrust::copy(x.begin(), x.end(), own.begin());
  for (std::size_t i = 0; i < own.size(); ++i) expect(own[i], expected[i]);
  return faults;
}

template <class Reduction>
int faults_under(place_in_world on) {
  return on.rank == 0
             ? faults_across_ranks<Reduction, sb::sequential, std::vector<float>>(on)
             : faults_across_ranks<Reduction, sb::cuda_grid, thrust::device_vector<float>>(on);
}

}  // namespace

int main() try {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const place_in_world on{static_cast<std::size_t>(rank), static_cast<std::size_t>(ranks)};
  int faults = faults_under<sb::fixed_tree>(on);
  faults += faults_under<sb::exact>(on);
  MPI_Finalize();
  std::puts(faults == 0 ? "passed" : "FAILED");
  return faults == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::printf("FAILED: %s\n", failure.what());
  return 1;
}
