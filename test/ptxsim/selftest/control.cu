// Divergence, calls, collectives, synchronisation and the runtime API.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda_pipeline.h>

#include <cuda/atomic>

#include "check.cuh"

namespace cg = cooperative_groups;

template <class T, class F>
bool allEqual(const std::vector<T>& got, F want) {
  for (size_t i = 0; i < got.size(); ++i)
    if (got[i] != T(want(int(i)))) return false;
  return true;
}

struct Pair {
  int whole;
  double part;
};

__host__ __device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ __noinline__ Pair twice(Pair p) { return {2 * p.whole, 2 * p.part}; }
__device__ __noinline__ Pair negated(Pair p) { return {-p.whole, -p.part}; }
__device__ __noinline__ int neighbour(int x) { return __shfl_xor_sync(~0u, x, 1); }

__device__ Pair (*operations[2])(Pair) = {twice, negated};
__device__ int table[4] = {5, 6, 7};
__device__ int* intoTable = table + 2;
__constant__ int scale[2] = {3, 4};
__managed__ int managed = 11;

__device__ int jump(int which) {
  int result;
  asm("{ targets: .branchtargets A, B, C; brx.idx %1, targets;\n"
      "A: mov.u32 %0, 10; bra END; B: mov.u32 %0, 20; bra END; C: mov.u32 %0, 30; END: }"
      : "=r"(result)
      : "r"(which));
  return result;
}

void testCallsAndVariables() {
  const auto recursive = onDevice<int>(100, [] __device__(int i) { return fibonacci(i % 13); });
  CHECK(allEqual(recursive, [](int i) { return fibonacci(i % 13); }));
  const auto indirect = onDevice<double>(100, [] __device__(int i) {
    const Pair p = operations[i % 2]({i, 0.25});
    return p.whole + p.part;
  });
  CHECK(allEqual(indirect, [](int i) { return (i + 0.25) * (i % 2 ? -1 : 2); }));
  const auto jumped = onDevice<int>(100, [] __device__(int i) { return jump(i % 3); });
  CHECK(allEqual(jumped, [](int i) { return 10 + i % 3 * 10; }));

  const int nine = 9;
  CUDA(cudaMemcpyToSymbol(scale, &nine, sizeof nine, sizeof nine));
  managed += 1;
  const auto read = onDevice<int>(
      2, [] __device__(int i) { return scale[i] * 1000 + intoTable[i] * 100 + managed; });
  CHECK(read == std::vector<int>{3712, 9012});

  // One generic pointer per lane, into three different spaces.
  const auto generic = onDevice<int>(96, [] __device__(int i) {
    __shared__ int shared[128];
    int local[3] = {i, i, i};
    shared[i] = -i;
    int* volatile p = i % 3 == 0 ? table : i % 3 == 1 ? shared + i : local + i % 2;
    return *p * 8 + __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p);
  });
  CHECK(allEqual(generic, [](int i) {
    return i % 3 == 0 ? 41 : i % 3 == 1 ? 2 - 8 * i : 4 + 8 * i;
  }));
}

void testCollectives() {
  const auto rejoined = onDevice<unsigned>(64, [] __device__(int i) {
    if (i % 3) atomicAdd(table + 3, fibonacci(i % 7) * 0);
    return __activemask();
  });
  CHECK(allEqual(rejoined, [](int) { return ~0u; }));
  const auto apart = onDevice<int>(64, [] __device__(int i) {
    return i % 2 ? neighbour(i) : fibonacci(1) * __shfl_xor_sync(~0u, -i, 1);
  });
  CHECK(allEqual(apart, [](int i) { return i % 2 ? 1 - i : i + 1; }));
  const auto matched = onDevice<unsigned>(64, [] __device__(int i) {
    return __match_any_sync(~0u, i % 4ll) & __ballot_sync(~0u, i % 32 < 16);
  });
  CHECK(allEqual(matched, [](int i) { return 0x1111 << i % 4; }));
  const auto counted = onDevice<int>(128, [] __device__(int i) {
    return __syncthreads_count(i % 3 == 0) * 4 + !!__syncthreads_or(i == 77) * 2 +
           !!__syncthreads_and(i != 77);
  });
  CHECK(allEqual(counted, [](int) { return 43 * 4 + 2; }));
  const auto tiles = onDevice<int>(128, [] __device__(int i) {
    return cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), i, cg::plus<int>());
  });
  CHECK(allEqual(tiles, [](int i) { return i / 8 * 64 + 28; }));
  const auto wide = onDevice<int>(128, [] __device__(int i) {
    __shared__ cg::block_tile_memory<128> scratch;
    return cg::reduce(cg::tiled_partition<64>(cg::this_thread_block(scratch)), i, cg::plus<int>());
  });
  CHECK(allEqual(wide, [](int i) { return i / 64 * 4096 + 2016; }));
}

void testAtomicsAndCopies() {
  Buffer<int> cells(std::vector<int>(6, 0));
  onDevice<int>(1000, [p = cells.get()] __device__(int i) {
    cuda::atomic_ref<int, cuda::thread_scope_device> lock(p[0]);
    while (lock.exchange(1, cuda::memory_order_acquire)) {
    }
    p[1] += 1;
    lock.store(0, cuda::memory_order_release);
    return atomicMin(p + 2, -i) + atomicXor(p + 3, i + 1) + atomicInc((unsigned*)p + 4, 6) +
           atomicCAS(p + 5, 0, 8);
  });
  CHECK(cells.host() == std::vector<int>{0, 1000, -999, 1000, 1000 % 7, 8});

  const auto values = wholeNumbers<int>(256, 1000);
  Buffer<int> in(values);
  const auto staged = onDevice<int>(128, [p = in.get()] __device__(int i) {
    __shared__ int stage[256];
    __pipeline_memcpy_async(stage + i, p + i, sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    cg::memcpy_async(cg::this_thread_block(), stage + 128, p + 128, 128 * sizeof(int));
    cg::wait(cg::this_thread_block());
    return stage[127 - i] + stage[255 - i];
  });
  CHECK(allEqual(staged, [&](int i) { return values[127 - i] + values[255 - i]; }));
}

__global__ void sumAcrossGrid(int* total, int* seen) {
  atomicAdd(total, 1);
  cg::this_grid().sync();
  seen[cg::this_grid().thread_rank()] = *total;
}

// Each block waits for the one before it, with a barrier inside the spin loop.
__global__ void relay(volatile int* turn) {
  while (!__syncthreads_or(threadIdx.x == 0 && *turn == blockIdx.x)) {
  }
  if (threadIdx.x == 0) *turn = blockIdx.x + 1;
}

void testAcrossBlocks() {
  int sms;
  CUDA(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  Buffer<int> total(std::vector<int>{0}), seen(3 * sms * 64), turn(std::vector<int>{0});
  int *first = total, *second = seen;
  void* arguments[] = {&first, &second};
  CUDA(cudaLaunchCooperativeKernel(sumAcrossGrid, 3 * sms, 64, arguments));
  CHECK(allEqual(seen.host(), [&](int) { return 3 * sms * 64; }));
  CHECK(cudaLaunchCooperativeKernel(sumAcrossGrid, 100 * sms, 64, arguments) ==
        cudaErrorCooperativeLaunchTooLarge);
  cudaGetLastError();
  relay<<<300, 96>>>(turn);
  CHECK(turn.host()[0] == 300);
}

__global__ void __launch_bounds__(256) increment(int* p) { atomicAdd(p, 1); }

void testLimits() {
  Buffer<int> cell(1);
  const auto errorOf = [&](dim3 grid, dim3 block, size_t shared) {
    increment<<<grid, block, shared>>>(cell);
    return cudaGetLastError();
  };
  CHECK(errorOf(0, 1, 0) == cudaErrorInvalidConfiguration);
  CHECK(errorOf(1, 1025, 0) == cudaErrorInvalidConfiguration);
  CHECK(errorOf({1, 65536}, 1, 0) == cudaErrorInvalidConfiguration);
  CHECK(errorOf(1, 257, 0) == cudaErrorInvalidValue);
  CHECK(errorOf(1, 1, 50000) == cudaErrorInvalidValue);
  CUDA(cudaFuncSetAttribute(increment, cudaFuncAttributeMaxDynamicSharedMemorySize, 50000));
  CUDA(errorOf(1, 1, 50000));
  CHECK(cudaMemset(cell, 0, 5) == cudaErrorInvalidValue);
  cudaGetLastError();

  cudaDeviceProp properties;
  CUDA(cudaGetDeviceProperties(&properties, 0));
  CHECK(std::strcmp(properties.name, "ptxsim") == 0);
  cudaPointerAttributes attributes;
  CUDA(cudaPointerGetAttributes(&attributes, cell.get()));
  CHECK(attributes.type == cudaMemoryTypeDevice);
}

void testStreamsAndGraphs() {
  cudaStream_t stream, other;
  cudaEvent_t event;
  int *pinned, *scratch;
  CUDA(cudaStreamCreate(&stream));
  CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  CUDA(cudaEventCreate(&event));
  CUDA(cudaMallocHost(&pinned, sizeof(int)));
  *pinned = 0;
  increment<<<1, 5, 0, stream>>>(pinned);
  CUDA(cudaEventRecord(event, stream));
  CUDA(cudaStreamSynchronize(other));
  CHECK(*pinned == 0);  // nothing has waited for it yet
  CUDA(cudaStreamWaitEvent(other, event));
  CUDA(cudaStreamSynchronize(other));
  CHECK(*pinned == 5);

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaMallocAsync(&scratch, sizeof(int), stream));
  CUDA(cudaMemcpyAsync(scratch, pinned, sizeof(int), cudaMemcpyDefault, stream));
  increment<<<2, 5, 0, stream>>>(scratch);
  CUDA(cudaMemcpyAsync(pinned, scratch, sizeof(int), cudaMemcpyDefault, stream));
  CUDA(cudaFreeAsync(scratch, stream));
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph));
  CUDA(cudaGraphDestroy(graph));
  for (int i = 0; i < 2; ++i) CUDA(cudaGraphLaunch(executable, stream));
  CUDA(cudaGraphExecDestroy(executable));
  CUDA(cudaStreamSynchronize(stream));
  CHECK(*pinned == 25);

  for (bool allocate : {false, true}) {
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK((allocate ? cudaMalloc(&scratch, 4) : cudaStreamSynchronize(stream)) ==
          cudaErrorStreamCaptureUnsupported);
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
  }
  cudaGetLastError();
  CUDA(cudaFreeHost(pinned));
}

int main() {
  testCallsAndVariables();
  testCollectives();
  testAtomicsAndCopies();
  testAcrossBlocks();
  testLimits();
  testStreamsAndGraphs();
  return finish();
}
