// Runs the CUDA code of docs/migration.md. Under each heading, block 1 is before and 2 is after.
#include <doctest/doctest.h>

#include <cstddef>
#include <vector>

#include "device_snippets.cuh"
#include "docs/close.hpp"
#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/device.cuh"

namespace docs_migration_device_test {

using test::bits_of;

TEST_CASE("thrust::reduce and cub::BlockReduce") {
  const auto x = test::order_sensitive<float>(256);
  const float expected = reference::tree_sum(x);
  const thrust::device_vector<float> device(x);
  CHECK(test::is_close(migration_thrust_reduce_1::total(device), expected));
  CHECK(bits_of(migration_thrust_reduce_2::total(device)) == bits_of(expected));

  auto out = test::zeros<float>(2);
  migration_cub_blockreduce_1::block_totals<<<1, 256>>>(device.data().get(), out.data().get());
  migration_cub_blockreduce_2::block_totals<<<1, 256>>>(device.data().get(), out.data().get() + 1);
  CHECK(test::is_close(test::read(out)[0], expected));
  CHECK(bits_of(test::read(out)[1]) == bits_of(expected));
}

TEST_CASE("atomicAdd") {
  const auto x = test::order_sensitive<float>(512);
  const thrust::device_vector<float> charge(x);
  const thrust::device_vector<int> cell(std::vector<int>(x.size(), 1));
  auto before = test::zeros<float>(2);
  auto after = test::zeros<float>(2);
  migration_atomicadd_1::deposit(2, cell.data().get(), charge.data().get(), before);
  migration_atomicadd_2::deposit(2, cell.data().get(), charge.data().get(), after);
  const float expected = reference::exact_sum(x);
  CHECK(test::is_close(test::read(before)[1], expected));
  CHECK(test::difference(test::read(after), std::vector<float>{0, expected}) == "");
}

TEST_CASE("cuRAND") {
  constexpr unsigned count = 3000;
  auto out = test::zeros<float>(count);
  migration_curand_1::noise<<<2, 64>>>(out.data().get(), count, 7);
  CHECK(test::has_deviation(test::read(out), 1));

  std::vector<float> expected(count);
  const auto stream = samebits::context<>{7}.rng("noise");
  for (std::size_t i = 0; i < count; ++i) expected[i] = samebits::normal<float>{}(stream, i);
  CHECK(test::has_deviation(expected, 1));
  migration_curand_2::noise<<<3, 32>>>(out.data().get(), count, 7);
  CHECK(test::difference(test::read(out), expected) == "");
}

}  // namespace docs_migration_device_test
