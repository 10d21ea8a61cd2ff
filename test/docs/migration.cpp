// Runs the host code of docs/migration.md. Under each heading, block 1 is before and 2 is after.
#include <doctest/doctest.h>

#include <cstddef>
#include <vector>

#include "docs/close.hpp"
#include "migration_host.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace docs_migration_test {

using test::bits_of;

TEST_CASE("std::reduce") {
  const auto x = test::order_sensitive<float>(5001);
  const float total = migration_std_reduce_2::total(x);
  CHECK(bits_of(total) == bits_of(reference::tree_sum(x)));
  CHECK(test::is_close(migration_std_reduce_1::total(x), total));
}

TEST_CASE("<random>") {
  std::vector<float> weights(5001);
  migration_random_1::initialise(weights, 7);
  CHECK(test::has_deviation(weights, 0.02));
  migration_random_2::initialise(weights, 7);
  CHECK(test::has_deviation(weights, 0.02));
  const auto stream = samebits::context<>{7}.rng("weights");
  CHECK(bits_of(weights[5000]) == bits_of(samebits::normal<float>{0, 0.02F}(stream, 5000)));
}

#if defined(_OPENMP)
TEST_CASE("an OpenMP reduction") {
  const auto speeds = test::order_sensitive<double>(50'001);
  std::vector<double> terms = speeds;
  for (double& v : terms) v *= 0.5 * v;
  const double energy = migration_an_openmp_reduction_2::energy(speeds);
  CHECK(bits_of(energy) == bits_of(reference::tree_sum(terms)));
  CHECK(test::is_close(migration_an_openmp_reduction_1::energy(speeds), energy));
}
#endif

#if defined(MPI_VERSION)
TEST_CASE("MPI_Allreduce") {
  MPI_Init(nullptr, nullptr);
  const auto x = test::order_sensitive<double>(5001);
  const samebits::mpi::slice mine = samebits::mpi::slice_of(MPI_COMM_WORLD, x.size());
  const std::vector<double> local(x.data() + mine.offset, x.data() + mine.offset + mine.size);
  const double total = migration_mpi_allreduce_2::total(local, MPI_COMM_WORLD);
  CHECK(bits_of(total) == bits_of(reference::tree_sum(x)));
  CHECK(test::is_close(migration_mpi_allreduce_1::total(local, MPI_COMM_WORLD), total));
  MPI_Finalize();
}
#endif

}  // namespace docs_migration_test
