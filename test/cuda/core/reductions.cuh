// Reductions on the device have the references' bits.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/cuda.cuh>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/device.cuh"
#include "support/stream_waits.hpp"
#include "support/vectors.hpp"

namespace cuda_reductions {

namespace sb = samebits;
using test::bits_of;
using test::gpu;

/// Checks sums and dot products of `x`, which lies `shift` elements into its allocation.
template <class T>
void check_sums(const std::vector<T>& x, std::size_t shift = 0) {
  CAPTURE(x.size());
  CAPTURE(shift);
  const std::vector<T> y = test::near_one<T>(x.size(), 2);
  std::vector<T> padded(x.size() + shift + 8, test::from_bits<T>(test::special<T>::nan));
  std::copy(x.begin(), x.end(), padded.data() + shift);
  thrust::device_vector<T> memory(padded);
  const std::span<const T> left = test::span_of(memory).subspan(shift, x.size());
  const thrust::device_vector<T> right(y);
  CHECK(bits_of(sb::sum(gpu<>, left)) == bits_of(reference::tree_sum(x)));
  CHECK(bits_of(sb::dot(gpu<>, right, left)) == bits_of(reference::tree_dot(y, x)));
  CHECK(bits_of(sb::sum(gpu<sb::exact>, left)) == bits_of(reference::exact_sum(x)));
  CHECK(bits_of(sb::dot(gpu<sb::exact>, left, right)) == bits_of(reference::exact_dot(x, y)));
}

TEST_CASE_TEMPLATE("sums at boundary sizes and at every alignment", T, float, double) {
  for (const std::size_t n : test::boundary_sizes(16384))
    check_sums(test::order_sensitive<T>(n, n));
  for (std::size_t shift = 1; shift <= 4; ++shift)
    check_sums(test::order_sensitive<T>(17'000, shift), shift);
}

TEST_CASE_TEMPLATE("sums at random sizes and ranges of exponents", T, float, double) {
  test::dice roll{5};
  for (std::uint64_t round = 0; round < 16; ++round) {
    const std::size_t n = roll.size(17);
    check_sums(test::order_sensitive<T>(n, round, roll.below(100)), roll.below(2));
  }
  check_sums(test::order_sensitive<T>(300'001));  // in an emulator, blocks take several tiles
}

TEST_CASE_TEMPLATE("sums of subnormals, zeros, infinities and NaN", T, float, double) {
  using special = test::special<T>;
  check_sums(test::tiny<T>(9000));
  check_sums(test::full_range<T>(5000));
  std::vector<T> zeros(9000, test::from_bits<T>(special::sign));
  check_sums(zeros);
  zeros[8999] = 0;
  check_sums(zeros);
  std::size_t place = 0;
  for (const T edge : test::edge_values<T>()) {
    std::vector<T> x = test::order_sensitive<T>(4100);
    x[place++ * 178] = edge;
    check_sums(x);
    check_sums(std::vector<T>{edge, -edge, edge});
  }
}

TEST_CASE_TEMPLATE("exact sums keep every bit of a long cancellation", T, float, double) {
  // Significands of all ones, over a whole window of exponents, fill each thread's integer most.
  std::vector<T> x;
  for (const std::uint64_t sign : {std::uint64_t{0}, test::special<T>::sign}) {
    for (std::uint64_t i = 0; i < 9000; ++i) {
      const std::uint64_t below = i % 64 == 63 ? i / 64 % 70 : 0;
      x.push_back(test::from_bits<T>(
          sign | (test::special<T>::max - below * test::special<T>::min_normal)));
    }
  }
  x.push_back(test::from_bits<T>(1));
  CHECK(bits_of(sb::sum(gpu<sb::exact>, thrust::device_vector<T>(x))) == 1);
}

TEST_CASE_TEMPLATE("exact sums lose no bit below any greatest exponent", T, float, double) {
  using special = test::special<T>;
  constexpr std::uint64_t exponents = special::max / special::min_normal + 1;
  test::dice roll{8};
  for (std::uint64_t top = 0; top < exponents; top += top < 60 || top + 8 > exponents ? 1 : 17) {
    // Values up to the greatest of that exponent, and their negatives in other warps.
    std::vector<T> x(1, test::from_bits<T>(1));
    for (const std::uint64_t sign : {std::uint64_t{0}, special::sign}) {
      test::dice same{top};
      for (std::uint64_t i = 0; i < 300; ++i) {
        const std::uint64_t below =
            i % 3 == 0 ? 0 : same.below(std::min<std::uint64_t>(top, 110) + 1);
        const std::uint64_t less = i % 2 == 0 ? 0 : same.below(special::min_normal);
        x.push_back(
            test::from_bits<T>(sign | ((top - below + 1) * special::min_normal - 1 - less)));
      }
    }
    CAPTURE(top);
    CHECK(bits_of(sb::sum(gpu<sb::exact>, thrust::device_vector<T>(x))) == 1);
    x.resize(2 + roll.below(500));
    CHECK(bits_of(sb::sum(gpu<sb::exact>, thrust::device_vector<T>(x))) ==
          bits_of(reference::exact_sum(x)));
  }
}

template <class T>
void check_vector(test::vector_case& line, bool is_dot) {
  const std::string name = line.word();
  CAPTURE(name);
  const T expected = reference::canonical(line.value<T>());
  const std::size_t repeat = line.decimal();
  const auto repeated = [&] {
    const std::vector<T> once = line.array<T>();
    std::vector<T> all;
    for (std::size_t i = 0; i < repeat; ++i) all.insert(all.end(), once.begin(), once.end());
    return thrust::device_vector<T>(all);
  };
  const thrust::device_vector<T> x = repeated();
  const T actual = is_dot ? sb::dot(gpu<sb::exact>, x, repeated()) : sb::sum(gpu<sb::exact>, x);
  CHECK(bits_of(actual) == bits_of(expected));
}

TEST_CASE("exact passes the reference vectors") {
  for (const bool is_dot : {false, true}) {
    for (test::vector_case& line : test::read_vectors(is_dot ? "exact_dot.txt" : "exact_sum.txt")) {
      if (line.word() == "f32") {
        check_vector<float>(line, is_dot);
      } else {
        check_vector<double>(line, is_dot);
      }
    }
  }
}

TEST_CASE_TEMPLATE("integers are added in 64 bits under every policy", T, std::int8_t,
                   std::uint16_t, std::int64_t) {
  for (const std::size_t n : {0U, 1U, 33U, 8192U, 20'011U}) {
    const std::vector<T> x = test::order_sensitive<T>(n);
    const thrust::device_vector<T> values(x);
    const auto wide = reference::addends(x);
    CHECK(sb::sum(gpu<>, values) == reference::tree_sum(wide));
    CHECK(sb::sum(gpu<sb::exact>, values) == reference::tree_sum(wide));
    CHECK(sb::sum(gpu<sb::fast_atomic>, values) == reference::tree_sum(wide));
    if constexpr (sizeof(T) == 2)
      CHECK(sb::dot(gpu<>, values, values) == reference::tree_dot(wide, wide));
  }
}

TEST_CASE("init, Thrust's operators and strict elements") {
  const std::vector<float> x = test::order_sensitive<float>(9001);
  const thrust::device_vector<float> values(x);
  const float expected = reference::tree_reduce(x, 0.1F, reference::plus{});
  CHECK(bits_of(sb::reduce(gpu<>, values, 0.1F, thrust::plus<float>{})) == bits_of(expected));
  CHECK(bits_of(sb::reduce(gpu<>, values, 0.1F, std::plus{})) == bits_of(expected));
  CHECK(bits_of(sb::reduce(gpu<>, std::span<const float>{}, -0.0F, sb::plus{})) == 0x80000000);

  std::vector<float> with_init = x;
  with_init.push_back(1e-3F);
  CHECK(bits_of(sb::reduce(gpu<sb::exact>, values, 1e-3F, cuda::std::plus<>{})) ==
        bits_of(reference::exact_sum(with_init)));

  const thrust::device_vector<sb::strict<float>> strict(
      std::vector<sb::strict<float>>(x.begin(), x.end()));
  auto total = test::zeros<sb::strict<float>>(1);
  sb::sum_into(gpu<>, strict, total);
  CHECK(bits_of(test::read(total)[0]) == bits_of(reference::tree_sum(x)));
}

/// A run of positions, with a hash of the tree that made it. It is too large for a thread to hold
/// two, so that a tile is small.
struct interval {
  std::uint64_t first;
  std::uint64_t last;
  std::uint64_t shape;
  std::uint64_t unused[2];
};

struct interval_at {
  SAMEBITS_HOST_DEVICE interval operator()(std::uint64_t i) const { return {i, i + 1, i, {}}; }
};

/// Stops the kernel unless its operands are neighbours, in order.
struct join {
  SAMEBITS_HOST_DEVICE interval operator()(const interval& a, const interval& b) const {
#if defined(__CUDA_ARCH__)
    if (a.last != b.first) __trap();
#endif
    return {a.first, b.last, (a.shape ^ (a.shape >> 29)) * 0x9e3779b97f4a7c15 + b.shape, {}};
  }
};

TEST_CASE("a user's operator sees the tree's nodes and nothing else") {
  // The last size gives each block four tiles, and the last block three.
  for (const std::size_t n :
       {1U, 2U, 31U, 33U, 255U, 256U, 257U, 1000U, 65'537U, (2U << 21) + 600}) {
    CAPTURE(n);
    const sb::range_view positions{thrust::counting_iterator<std::uint64_t>{0}, n};
    std::vector<interval> leaves(n);
    for (std::size_t i = 0; i < n; ++i) leaves[i] = interval_at{}(i);
    const interval actual =
        sb::transform_reduce(gpu<>, positions, interval{}, join{}, interval_at{});
    CHECK(actual.last == n);
    CHECK(actual.shape == join{}(interval{}, reference::tree<interval>(leaves, join{})).shape);
  }
}

struct high_bits {
  SAMEBITS_HOST_DEVICE double operator()(std::uint64_t i) const {
    return static_cast<double>(static_cast<int>(i >> 30));
  }
};

TEST_CASE("more than 2^32 elements" * doctest::skip(test::is_simulated())) {
  const sb::range_view positions{thrust::counting_iterator<std::uint64_t>{0},
                                 (std::uint64_t{1} << 32) + 5};
  const double expected = 6 * 0x1p30 + 4 * 5;
  CHECK(sb::transform_reduce(gpu<>, positions, 0.0, sb::plus{}, high_bits{}) == expected);
  CHECK(sb::transform_reduce(gpu<sb::exact>, positions, 0.0, sb::plus{}, high_bits{}) == expected);
}

TEST_CASE_TEMPLATE("fast_atomic sums what has one answer, and obeys the switch", T, float, double) {
  const auto sum = [](const std::vector<T>& x) {
    return sb::sum(gpu<sb::fast_atomic>, thrust::device_vector<T>(x));
  };
  std::vector<T> x(50'001);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<T>(i % 100);
  CHECK(sum(x) == T{500 * 4950});
  CHECK(bits_of(sum(std::vector<T>(50'001, test::from_bits<T>(1)))) == 50'001);
  CHECK(bits_of(sum(std::vector<T>(50'001, -T{0}))) == test::special<T>::sign);
  x[40'000] = test::from_bits<T>(test::special<T>::odd_nan);
  CHECK(bits_of(sum(x)) == test::special<T>::nan);

  // Any one sum may come out as the tree's by chance.
  std::size_t like_tree = 0;
  std::size_t like_tree_when_told = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    x = test::order_sensitive<T>(100'001, seed);
    const test::pattern tree = bits_of(reference::tree_sum(x));
    like_tree += bits_of(sum(x)) == tree ? 1 : 0;
    sb::enable_determinism();
    like_tree_when_told += bits_of(sum(x)) == tree ? 1 : 0;
    sb::enable_determinism(false);
  }
  CHECK(like_tree < 8);
  CHECK(like_tree_when_told == 8);
}

TEST_CASE("accumulators take pieces from the device and the host") {
  std::vector<double> x = test::order_sensitive<double>(30'001, 3, 60);
  x[20'000] = test::from_bits<double>(test::special<double>::infinity);
  thrust::device_vector<double> values(x);
  const std::span<const double> host{x};
  sb::tree_accumulator<double> tree;
  sb::exact_accumulator<double> exact;
  tree.add(host.first(777));
  exact.add(host.first(777));
  sb::accumulate(gpu<>, test::span_of(values).subspan(777), tree);
  sb::accumulate(gpu<>, test::span_of(values).subspan(777), exact);

  sb::tree_accumulator<double> whole_tree;
  sb::exact_accumulator<double> whole_exact;
  whole_tree.add(host);
  whole_exact.add(host);
  CHECK(test::difference(tree.to_bytes(), whole_tree.to_bytes()) == "");
  CHECK(test::difference(exact.to_bytes(), whole_exact.to_bytes()) == "");
}

TEST_CASE("accumulate waits once, however many subtrees there are") {
  const std::vector<double> x = test::order_sensitive<double>(16'383);
  thrust::device_vector<double> values(x);
  for (const std::size_t count : {0U, 1U, 4096U, 16'383U}) {
    for (const std::uint64_t offset :
         {std::uint64_t{0}, std::uint64_t{1}, ~std::uint64_t{16'383}}) {
      sb::tree_accumulator<double> device;
      sb::tree_accumulator<double> host;
      const int before = test::stream_waits;
      sb::accumulate(gpu<>, test::span_of(values).first(count), device, offset);
      CHECK(test::stream_waits - before == (count == 0 ? 0 : 1));
      host.add(std::span{x}.first(count), offset);
      CHECK(test::difference(device.to_bytes(), host.to_bytes()) == "");
    }
  }
}

}  // namespace cuda_reductions
