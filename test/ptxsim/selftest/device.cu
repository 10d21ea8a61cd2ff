// CUB's device-wide algorithms and Thrust.
#include <thrust/device_vector.h>
#include <thrust/gather.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "check.cuh"

constexpr int kCount = 200003;

template <class F>
void withStorage(F algorithm) {
  size_t bytes = 0;
  CUDA(algorithm(nullptr, bytes));
  Buffer<char> storage(bytes);
  CUDA(algorithm(storage.get(), bytes));
}

template <class T>
void testReduceAndScan() {
  const auto values = wholeNumbers<T>(kCount, 50), sums = prefixSums(values);
  Buffer<T> in(values), total(1), out(kCount);
  withStorage([&](void* p, size_t& n) {
    return cub::DeviceReduce::Sum(p, n, in.get(), total.get(), kCount);
  });
  CHECK(total.host()[0] == sums.back());
  withStorage([&](void* p, size_t& n) {
    return cub::DeviceScan::InclusiveSum(p, n, in.get(), out.get(), kCount);
  });
  CHECK(out.host() == sums);
}

void testSegmentedReduce() {
  const auto values = wholeNumbers<float>(kCount, 50);
  const std::vector<int> starts{0, 0, 1, 40, 5000, kCount};
  std::vector<float> sums;
  for (int s = 0; s < 5; ++s)
    sums.push_back(
        std::accumulate(values.begin() + starts[s], values.begin() + starts[s + 1], 0.f));
  Buffer<float> in(values), out(5);
  Buffer<int> offsets(starts);
  withStorage([&](void* p, size_t& n) {
    return cub::DeviceSegmentedReduce::Sum(p, n, in.get(), out.get(), 5, offsets.get(),
                                           offsets + 1);
  });
  CHECK(out.host() == sums);
}

void testSorts() {
  for (int count : {1000, kCount}) {
    const auto values = wholeNumbers<float>(count, 1 << 30);
    Buffer<float> in(values), out(count);
    withStorage([&](void* p, size_t& n) {
      return cub::DeviceRadixSort::SortKeys(p, n, in.get(), out.get(), count);
    });
    CHECK(out.host() == sorted(values));
    withStorage([&](void* p, size_t& n) {
      return cub::DeviceMergeSort::SortKeys(p, n, in.get(), count, cuda::std::less<>());
    });
    CHECK(in.host() == sorted(values));
  }
}

template <class T>
std::vector<T> toHost(const thrust::device_vector<T>& device) {
  std::vector<T> values(device.size());
  thrust::copy(device.begin(), device.end(), values.begin());
  return values;
}

void testThrust() {
  const auto values = wholeNumbers<int>(kCount, 3000);
  const thrust::device_vector<int> original(values.begin(), values.end());
  CHECK(thrust::reduce(original.begin(), original.end()) == prefixSums(values).back());

  thrust::device_vector<int> keys = original, order(kCount), gathered(kCount);
  std::vector<int> expected(kCount);
  thrust::transform(original.begin() + 1, original.end(), keys.begin(), gathered.begin(),
                    cuda::std::minus<int>());
  std::transform(values.begin() + 1, values.end(), values.begin(), expected.begin(),
                 std::minus<int>());
  CHECK(toHost(gathered) == expected);

  thrust::sequence(order.begin(), order.end());
  thrust::stable_sort_by_key(keys.begin(), keys.end(), order.begin());
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(),
                   [&](int a, int b) { return values[a] < values[b]; });
  CHECK(toHost(order) == expected);

  thrust::gather(order.begin(), order.end(), original.begin(), gathered.begin());
  CHECK(toHost(gathered) == sorted(values));
  keys = original;
  thrust::sort(keys.begin(), keys.end());
  CHECK(toHost(keys) == sorted(values));
}

int main() {
  testReduceAndScan<float>();
  testReduceAndScan<double>();
  testReduceAndScan<int>();
  testSegmentedReduce();
  testSorts();
  testThrust();
  return finish();
}
