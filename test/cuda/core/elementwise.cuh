// generate, transform, for_each and digest on the device, over each kind of range.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <future>
#include <numeric>
#include <span>
#include <vector>

#include <samebits/cuda.cuh>

#include "reference/tree.hpp"
#include "reference/xxh64.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/device.cuh"

namespace cuda_elementwise {

namespace sb = samebits;
using test::bits_of;
using test::difference;
using test::gpu;
using test::read;

/// Writes at each offset and alignment within a block, and nowhere else.
template <class Engine, class D>
void check_generate(const D& dist) {
  using T = typename D::result_type;
  const sb::rng<Engine> stream = sb::rng<Engine>{7}.child("draws");
  for (const std::size_t n : {0U, 1U, 5U, 1031U}) {
    for (const std::uint64_t offset : {std::uint64_t{0}, std::uint64_t{3}, ~std::uint64_t{0} - n}) {
      for (const std::size_t shift : {0U, 3U}) {
        CAPTURE(n);
        CAPTURE(offset);
        CAPTURE(shift);
        std::vector<T> expected(n + 40, T{1});
        thrust::device_vector<T> out(expected);
        for (std::size_t i = 0; i < n; ++i) expected[shift + i] = dist(stream, offset + i);
        sb::generate(gpu<>, stream, dist, test::span_of(out).subspan(shift, n), offset);
        CHECK(difference(read(out), expected) == "");
      }
    }
  }
}

struct own_engine {
  using key_type = sb::words<std::uint32_t, 2>;
  using counter_type = sb::words<std::uint32_t, 6>;

  SAMEBITS_HOST_DEVICE static counter_type block(key_type key, counter_type counter) {
    const auto mixed = sb::philox4x32::block(key, {counter[0], counter[1], counter[2], counter[3]});
    return {mixed[0], mixed[1], mixed[2], mixed[3], mixed[0] + mixed[1], mixed[2] + mixed[3]};
  }
};

struct own_distribution {
  using result_type = int;

  template <class Engine>
  SAMEBITS_HOST_DEVICE int operator()(const sb::rng<Engine>& stream, std::uint64_t i) const {
    sb::bit_generator<Engine> bits{stream.child(i)};
    bits.discard(3);
    return static_cast<int>(bits() % 6 + bits() % 6);
  }
};

TEST_CASE("generate gives the single draws of the host") {
  check_generate<sb::philox4x32>(sb::uniform<float>{-1, 2});
  check_generate<sb::philox4x32>(sb::bits<std::uint8_t>{});
  check_generate<sb::threefry4x64>(sb::uniform<double>{});
  check_generate<own_engine>(sb::bits<std::uint32_t>{});
  check_generate<sb::philox4x32>(own_distribution{});
}

TEST_CASE("transform with a lambda, in place too") {
  for (const std::size_t n : {0U, 1U, 1023U, 1024U, 1025U, 5000U}) {
    std::vector<float> x = test::order_sensitive<float>(n);
    thrust::device_vector<float> values(x);
    sb::transform(gpu<>, values, values, [] __device__(sb::strict<float> v) { return v * v + v; });
    for (float& v : x) v = reference::plus{}(v * v, v);
    CHECK(difference(read(values), x) == "");
  }
}

TEST_CASE("for_each runs each index once") {
  auto counts = test::zeros<unsigned>(1000);
  unsigned* const cells = counts.data().get();
  const auto count = [cells] __device__(std::size_t i) { atomicAdd(&cells[i], 1U); };
  sb::for_each(gpu<>, 0, count);
  sb::for_each(gpu<>, 100, 901, count, 64);
  std::vector<unsigned> expected(1000);
  std::fill(&expected[100], &expected[901], 1U);
  CHECK(difference(read(counts), expected) == "");
}

struct product_of_pair {
  template <class Pair>
  SAMEBITS_HOST_DEVICE float operator()(const Pair& pair) const {
    return sb::multiplies{}(thrust::get<0>(pair), thrust::get<1>(pair));
  }
};

TEST_CASE("Thrust's iterators are ranges") {
  const std::vector<float> x = test::order_sensitive<float>(5003);
  const std::vector<float> reversed(x.rbegin(), x.rend());
  thrust::device_vector<float> values(x);
  const sb::range_view backward{values.rbegin(), values.rend()};
  const test::pattern total = bits_of(reference::tree_sum(x));
  CHECK(bits_of(sb::sum(gpu<>, sb::range_view{values.cbegin(), values.cend()})) == total);
  CHECK(bits_of(sb::sum(gpu<>, sb::range_view{values.data(), x.size()})) == total);
  CHECK(bits_of(sb::sum(gpu<>, backward)) == bits_of(reference::tree_sum(reversed)));
  const sb::range_view pairs{thrust::make_zip_iterator(values.begin(), values.rbegin()), x.size()};
  CHECK(bits_of(sb::transform_reduce(gpu<>, pairs, -0.0F, sb::plus{}, product_of_pair{})) ==
        bits_of(reference::tree_dot(x, reversed)));

  std::vector<float> draws(x.size());
  sb::generate(sb::context<>{}, gpu<>.rng(), sb::uniform<float>{}, draws);
  sb::generate(gpu<>, gpu<>.rng(), sb::uniform<float>{}, backward);
  std::reverse(draws.begin(), draws.end());
  CHECK(difference(read(values), draws) == "");
}

TEST_CASE("managed and page-locked memory are accepted") {
  const std::vector<float> x = test::order_sensitive<float>(100);
  float* managed = nullptr;
  float* locked = nullptr;
  REQUIRE(cudaMallocManaged(&managed, sizeof(float) * x.size()) == cudaSuccess);
  REQUIRE(cudaMallocHost(&locked, sizeof(float)) == cudaSuccess);
  std::copy(x.begin(), x.end(), managed);
  sb::sum_into(gpu<>, std::span{managed, x.size()}, std::span{locked, 1});
  sb::synchronize(gpu<>);
  CHECK(bits_of(*locked) == bits_of(reference::tree_sum(x)));
  CHECK(cudaFree(managed) == cudaSuccess);
  CHECK(cudaFreeHost(locked) == cudaSuccess);
}

TEST_CASE("digest reads the device in pieces") {
  for (const std::size_t n : {0U, 3U, 1U << 18, (1U << 18) + 1, 600'001U}) {
    const std::vector<double> x = test::order_sensitive<double>(n);
    CHECK(sb::digest(gpu<>, thrust::device_vector<double>(x)) == reference::digest(x));
  }
  std::vector<std::uint64_t> positions(40'001);
  std::iota(positions.begin(), positions.end(), 0);
  const sb::range_view counted{thrust::counting_iterator<std::uint64_t>{0}, positions.size()};
  CHECK(sb::digest(gpu<>, counted) == reference::digest(positions));
}

TEST_CASE("threads may take digests at once") {
  const auto is_right = [](std::uint64_t seed) {
    const std::vector<double> x = test::order_sensitive<double>(300'001, seed);
    return sb::digest(gpu<>, thrust::device_vector<double>(x)) == reference::digest(x);
  };
  std::future<bool> other = std::async(std::launch::async, is_right, 1U);
  CHECK(is_right(2));
  CHECK(other.get());
}

}  // namespace cuda_elementwise
