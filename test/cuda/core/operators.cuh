// CCCL's operators stand for the pinned ones, in each of its releases.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/functional.h>

#include <concepts>
#include <cstdint>
#include <vector>

#include <cuda/functional>

#include <samebits/cuda.cuh>

#include "support/bits.hpp"
#include "support/device.cuh"

namespace cuda_operators {

namespace sb = samebits;
using test::bits_of;

template <class Pinned, template <class> class Op>
constexpr bool stands_for = std::same_as<sb::detail::pinned_t<Op<float>, float>, Pinned> &&
                            std::same_as<sb::detail::pinned_t<Op<void>, double>, Pinned>;

static_assert(stands_for<sb::plus, thrust::plus> && stands_for<sb::plus, cuda::std::plus>);
static_assert(stands_for<sb::multiplies, thrust::multiplies> &&
              stands_for<sb::multiplies, cuda::std::multiplies>);
static_assert(stands_for<sb::minimum, thrust::minimum> && stands_for<sb::minimum, cuda::minimum>);
static_assert(stands_for<sb::maximum, thrust::maximum> && stands_for<sb::maximum, cuda::maximum>);

// Integers compare alike in every release, so this one may still differ from the type of init.
static_assert(
    std::same_as<sb::detail::pinned_t<thrust::maximum<int>, std::int64_t>, thrust::maximum<int>>);

TEST_CASE("Thrust's operators treat NaN and the zeros as the pinned ones do") {
  using special = test::special<float>;
  const auto reduced = [](const std::vector<float>& x, float init, auto op) {
    return bits_of(sb::reduce(test::gpu<>, thrust::device_vector<float>(x), init, op));
  };
  const auto odd_nan = test::from_bits<float>(special::odd_nan);
  CHECK(reduced({odd_nan, 1}, 2, thrust::plus<float>{}) == special::nan);
  CHECK(reduced({odd_nan, 1}, 2, thrust::minimum<float>{}) == special::nan);
  CHECK(reduced({-0.0F, 0}, 2, thrust::minimum<float>{}) == special::sign);
}

}  // namespace cuda_operators
