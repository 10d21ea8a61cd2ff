// CUB's block and warp primitives.
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "check.cuh"

constexpr int kThreads = 128, kItems = 4, kTile = kThreads * kItems;

// Adds to every item its place among the threads' registers, so the arrangement is checked too.
template <class T, cub::BlockLoadAlgorithm L, cub::BlockStoreAlgorithm S>
__global__ void copyTiles(T* in, T* out, int count) {
  using Load = cub::BlockLoad<T, kThreads, kItems, L>;
  using Store = cub::BlockStore<T, kThreads, kItems, S>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Store::TempStorage store;
  } temp;
  T items[kItems];
  const int start = blockIdx.x * kTile, valid = count - start;
  if (valid >= kTile)
    Load(temp.load).Load(in + start, items);
  else
    Load(temp.load).Load(in + start, items, valid, T(0));
  __syncthreads();
  for (int k = 0; k < kItems; ++k)
    items[k] +=
        L == cub::BLOCK_LOAD_STRIPED ? k * kThreads + threadIdx.x : threadIdx.x * kItems + k;
  if (valid >= kTile)
    Store(temp.store).Store(out + start, items);
  else
    Store(temp.store).Store(out + start, items, valid);
}

template <class T, cub::BlockLoadAlgorithm L, cub::BlockStoreAlgorithm S>
void testCopy() {
  auto values = wholeNumbers<T>(2 * kTile + 77, 1000);
  Buffer<T> in(values), out(values.size());
  copyTiles<T, L, S><<<3, kThreads>>>(in, out, values.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] += i % kTile;
  CHECK(out.host() == values);
}

template <class T>
void testCopies() {
  testCopy<T, cub::BLOCK_LOAD_DIRECT, cub::BLOCK_STORE_DIRECT>();
  testCopy<T, cub::BLOCK_LOAD_STRIPED, cub::BLOCK_STORE_STRIPED>();
  testCopy<T, cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_VECTORIZE>();
  testCopy<T, cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_TRANSPOSE>();
  testCopy<T, cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>();
  testCopy<T, cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
           cub::BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED>();
}

// Every item holds its own index; counts those that end up in the wrong place.
template <bool TimeSliced>
__global__ void exchange(int* wrong) {
  using Exchange = cub::BlockExchange<int, kThreads, kItems, TimeSliced>;
  __shared__ typename Exchange::TempStorage temp;
  const int t = threadIdx.x;
  int items[kItems], ranks[kItems];
  const auto expect = [&](int first, int step) {
    for (int k = 0; k < kItems; ++k)
      atomicAdd(wrong, items[k] != first + k * step), ranks[k] = kTile - 1 - items[k];
    __syncthreads();
  };
  for (int k = 0; k < kItems; ++k) items[k] = t * kItems + k;
  Exchange(temp).BlockedToStriped(items, items), expect(t, kThreads);
  Exchange(temp).StripedToBlocked(items, items), expect(t * kItems, 1);
  Exchange(temp).BlockedToWarpStriped(items, items), expect(t / 32 * 32 * kItems + t % 32, 32);
  Exchange(temp).WarpStripedToBlocked(items, items), expect(t * kItems, 1);
  Exchange(temp).ScatterToBlocked(items, items, ranks), expect(kTile - 1 - t * kItems, -1);
  Exchange(temp).ScatterToStriped(items, items, ranks), expect(kTile - 1 - t, -kThreads);
}

template <class T, int Threads, cub::BlockReduceAlgorithm A>
__global__ void reduce(const T* in, T* out, int valid) {
  using Reduce = cub::BlockReduce<T, Threads, A>;
  __shared__ typename Reduce::TempStorage temp[2];
  const T all = Reduce(temp[0]).Sum(in[threadIdx.x]),
          some = Reduce(temp[1]).Sum(in[threadIdx.x], valid);
  if (threadIdx.x == 0) out[0] = all, out[1] = some;
}

template <class T, int Threads, cub::BlockScanAlgorithm A>
__global__ void scan(T* data) {
  T items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, data, items);
  cub::BlockScan<T, Threads, A>().InclusiveSum(items, items);
  cub::StoreDirectBlocked(threadIdx.x, data, items);
}

template <class T, int Threads>
void testReduceAndScan() {
  const auto values = wholeNumbers<T>(Threads * kItems, 1000), sums = prefixSums(values);
  for (auto kernel : {reduce<T, Threads, cub::BLOCK_REDUCE_RAKING>,
                      reduce<T, Threads, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>,
                      reduce<T, Threads, cub::BLOCK_REDUCE_WARP_REDUCTIONS>}) {
    Buffer<T> in(values), out(2);
    kernel<<<1, Threads>>>(in, out, 45);
    CHECK(out.host() == std::vector<T>{sums[Threads - 1], sums[44]});
  }
  for (auto kernel :
       {scan<T, Threads, cub::BLOCK_SCAN_RAKING>, scan<T, Threads, cub::BLOCK_SCAN_RAKING_MEMOIZE>,
        scan<T, Threads, cub::BLOCK_SCAN_WARP_SCANS>}) {
    Buffer<T> data(values);
    kernel<<<1, Threads>>>(data);
    CHECK(data.host() == sums);
  }
}

template <class T>
__global__ void sort(T* data) {
  T items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, data, items);
  cub::BlockRadixSort<T, kThreads, kItems>().Sort(items);
  cub::StoreDirectBlocked(threadIdx.x, data, items);
}

template <class T>
void testSort() {
  const auto values = wholeNumbers<T>(kTile, 1 << 30);
  Buffer<T> data(values);
  sort<T><<<1, kThreads>>>(data);
  CHECK(data.host() == sorted(values));
}

template <class T, int Width>
__global__ void warpReduce(const T* in, T* out) {
  using Reduce = cub::WarpReduce<T, Width>;
  __shared__ typename Reduce::TempStorage temp[32];
  const T sum = Reduce(temp[threadIdx.x / Width]).Sum(in[threadIdx.x]);
  if (threadIdx.x % Width == 0) out[threadIdx.x / Width] = sum;
}

template <class T, int Width>
void testWarpReduce(int groups) {
  const auto values = wholeNumbers<T>(groups * Width, 1000);
  std::vector<T> sums(groups);
  for (size_t i = 0; i < values.size(); ++i) sums[i / Width] += values[i];
  Buffer<T> in(values), out(groups);
  warpReduce<T, Width><<<1, groups * Width>>>(in, out);
  CHECK(out.host() == sums);
}

int main() {
  testCopies<float>();
  testCopies<double>();
  testCopies<short>();
  for (auto kernel : {exchange<false>, exchange<true>}) {
    Buffer<int> wrong(std::vector<int>{0});
    kernel<<<1, kThreads>>>(wrong);
    CHECK(wrong.host()[0] == 0);
  }
  testReduceAndScan<int, 256>();
  testReduceAndScan<float, 100>();
  testReduceAndScan<double, 128>();
  testSort<int>();
  testSort<double>();
  testWarpReduce<int, 32>(4);
  testWarpReduce<int, 8>(12);
  testWarpReduce<double, 16>(3);
  testWarpReduce<float, 7>(1);
  return finish();
}
