// block_reduce in users' kernels: the references' bits, whatever the block's size and shape.
#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include <samebits/cuda/block_reduce.cuh>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/device.cuh"

namespace block_test {
namespace {

namespace sb = samebits;
using test::difference;

template <int Items, int X, int Y = 1, int Z = 1>
struct layout {
  static constexpr int items = Items;
  static constexpr int x = X;
  static constexpr int y = Y;
  static constexpr int z = Z;
  static constexpr int size = Items * X * Y * Z;
};

struct use_sum {};

/// Neither commutative nor associative, so it shows the whole shape of the tree.
struct mingle {
  SAMEBITS_HOST_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return (a ^ (a >> 29)) * 0x9e3779b97f4a7c15 + b;
  }
};

/// Block b reduces the first valid[b] elements of `x`. Each has them all, and reuses its storage.
template <class Layout, class Reduction, class T, class Op>
__global__ void reduce_kernel(const T* x, const int* valid, T* out, Op op) {
  using reducer = sb::block_reduce<T, Layout::x, Reduction, Layout::y, Layout::z>;
  __shared__ typename reducer::temp_storage storage;
  const unsigned thread = (threadIdx.z * Layout::y + threadIdx.y) * Layout::x + threadIdx.x;
  T items[Layout::items];
  for (unsigned i = 0; i < Layout::items; ++i) items[i] = x[thread * Layout::items + i];
  T total{};
#pragma unroll 1
  for (const int count : {Layout::size, valid[blockIdx.x]}) {
    if constexpr (std::is_same_v<Op, use_sum>) {
      total = reducer{storage}.sum(items, count);
    } else {
      total = reducer{storage}.reduce(items, op, count);
    }
    __syncthreads();
  }
  if (thread == 0) out[blockIdx.x] = total;
}

template <class Layout, class Reduction, class T, class Op, class Reference>
void check(const std::vector<T>& x, Op op, const Reference& reference) {
  CAPTURE(Layout::items);
  CAPTURE(Layout::x);
  std::vector<int> valid{Layout::size, Layout::size - 1, Layout::size + 1};
  for (const std::size_t n : test::boundary_sizes(Layout::size))
    valid.push_back(static_cast<int>(n));
  std::erase_if(valid, [](int n) { return n == 0 && !std::is_same_v<Op, use_sum>; });
  std::vector<T> expected;
  expected.reserve(valid.size());
  for (const int n : valid) {
    expected.push_back(reference(std::vector<T>(x.begin(), x.begin() + std::min(n, Layout::size))));
  }
  const thrust::device_vector<T> values(x);
  const thrust::device_vector<int> counts(valid);
  auto out = test::zeros<T>(valid.size());
  reduce_kernel<Layout, Reduction>
      <<<static_cast<unsigned>(valid.size()), dim3{Layout::x, Layout::y, Layout::z}>>>(
          values.data().get(), counts.data().get(), out.data().get(), op);
  CHECK(difference(test::read(out), expected) == "");
}

template <class Reduction, class T, class... Layouts>
void check_sums() {
  constexpr std::size_t n = 3072;
  std::vector<T> with_nan = test::order_sensitive<T>(n);
  with_nan[40] = test::from_bits<T>(test::special<T>::odd_nan);
  const auto reference = [](const std::vector<T>& x) {
    return std::is_same_v<Reduction, sb::exact> ? reference::exact_sum(x) : reference::tree_sum(x);
  };
  for (const std::vector<T>& x : {test::order_sensitive<T>(n), test::order_sensitive<T>(n, 2, 40),
                                  test::tiny<T>(n), std::vector<T>(n, -T{0}), with_nan}) {
    (check<Layouts, Reduction>(x, use_sum{}, reference), ...);
  }
}

TEST_CASE("tree sums") {
  check_sums<sb::fixed_tree, float, layout<1, 1024>, layout<4, 256>, layout<32, 32>, layout<3, 96>,
             layout<2, 10, 5, 2>, layout<5, 1>>();
  check_sums<sb::fixed_tree, double, layout<8, 128>, layout<7, 33>>();
  check_sums<sb::fast_atomic, float, layout<2, 64>>();
}

TEST_CASE("exact sums") {
  check_sums<sb::exact, float, layout<1, 1024>, layout<3, 10, 5, 2>, layout<4, 7>>();
  check_sums<sb::exact, double, layout<4, 128>, layout<1, 33>>();
}

TEST_CASE("other operators") {
  const auto words = test::order_sensitive<std::uint64_t>(3072);
  const auto shape = [](const auto& x) { return reference::tree<std::uint64_t>(x, mingle{}); };
  check<layout<1, 20>, sb::fixed_tree>(words, mingle{}, shape);
  check<layout<3, 1024>, sb::fixed_tree>(words, mingle{}, shape);
  check<layout<2, 200>, sb::fixed_tree>(words, mingle{}, shape);
  check<layout<2, 64>, sb::exact>(words, use_sum{},
                                  [](const auto& x) { return reference::tree_sum(x); });

  check<layout<2, 64>, sb::fixed_tree>(
      test::near_one<float>(128), std::multiplies<float>{},
      [](const auto& x) { return reference::tree<float>(x, reference::multiplies{}); });
  check<layout<1, 24>, sb::fixed_tree>(
      test::edge_values<double>(), sb::minimum{},
      [](const auto& x) { return reference::tree<double>(x, reference::minimum{}); });
}

__global__ void single_values_kernel(const float* x, float* out) {
  const sb::strict<float> mine = x[threadIdx.x];
  const sb::strict<float> all = sb::block_reduce<sb::strict<float>, 96>{}.sum(mine);
  const float some = sb::block_reduce<float, 96>{}.reduce(mine.value(), sb::maximum{}, 50);
  if (threadIdx.x != 0) return;
  out[0] = all.value();
  out[1] = some;
}

TEST_CASE("one value for each thread, in storage of the reducer's own") {
  const std::vector<float> x = test::order_sensitive<float>(96);
  const thrust::device_vector<float> values(x);
  auto out = test::zeros<float>(2);
  single_values_kernel<<<1, 96>>>(values.data().get(), out.data().get());
  const std::vector<float> expected{
      reference::tree_sum(x), reference::tree<float>(std::span{x}.first(50), reference::maximum{})};
  CHECK(difference(test::read(out), expected) == "");
}

}  // namespace
}  // namespace block_test
