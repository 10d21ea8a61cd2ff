// Planted faults and non-portable results. The argument picks one; the script judges the output.
#include <mma.h>

#include <cassert>
#include <string>

#include "check.cuh"

__global__ void write(int* p, int byteOffset) {
  *reinterpret_cast<int*>(reinterpret_cast<char*>(p + threadIdx.x) + byteOffset) = 1;
}

__global__ void overrunShared(int* p) {
  extern __shared__ int shared[];
  p[threadIdx.x] = shared[threadIdx.x];
}

// Right as long as the warps happen to run in order.
__global__ void missingBarrier(int* p) {
  __shared__ int value;
  if (threadIdx.x == 0) value = p[0] * 0 + 42;
  p[threadIdx.x] = *static_cast<volatile int*>(&value);
}

__global__ void spinForever(volatile int* p) {
  while (*p != 1) {
  }
}

// Needs more blocks resident than the device can hold.
__global__ void waitForAllBlocks(unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {
    }
  }
  __syncthreads();
}

__global__ void mismatchedBarrier() {
  if (threadIdx.x < 16)
    __syncthreads();
  else
    __syncwarp();
}

__global__ void tensorCore(const __half* in, float* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  load_matrix_sync(a, in, 16);
  *out = a.x[0];
}

__global__ void speak(int n) {
  printf("%s %d %5.2f %llx\n", "device", n, 1.5, 1ull << 40);
  assert(n < 0);
}

// (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24, but 0 if the product is rounded first.
__global__ void multiplyThenSubtract(float* p) {
  float product;
  asm("mul.f32 %0, %1, %1;" : "=f"(product) : "f"(p[0]));
  p[0] = __fmul_rn(p[0], p[0]) - p[1];
  p[1] = product - p[1];
}

void printAtomicSum() {
  Buffer<float> sum(std::vector<float>{0});
  onDevice<float>(20000, [p = sum.get()] __device__(int i) {
    return atomicAdd(p, (i % 2 ? 1e4f : -1e4f) / (1 + i % 97));
  });
  std::printf("%a\n", sum.host()[0]);
}

void printApproximations() {
  const auto values =
      onDevice<unsigned>(64, [] __device__(int i) { return as<unsigned>(__fdividef(1, i + 3)); });
  std::printf("%x\n", std::accumulate(values.begin(), values.end(), 0u,
                                      [](unsigned h, unsigned v) { return h * 31 + v; }));
}

int main(int, char** argv) {
  const std::string name = argv[1];
  Buffer<int> data(128);
  int onHost[1];
  void* spare;
  if (name == "bounds") write<<<1, 128>>>(data, 4);
  if (name == "misaligned") write<<<1, 1>>>(data, 2);
  if (name == "pageable") write<<<1, 1>>>(onHost, 0);
  if (name == "freed") cudaMalloc(&spare, 4), cudaFree(spare), write<<<1, 1>>>((int*)spare, 0);
  if (name == "shared") overrunShared<<<1, 33, 32 * sizeof(int)>>>(data);
  if (name == "host") std::printf("%d\n", *data.get());
  if (name == "spin") spinForever<<<2, 64>>>(data);
  if (name == "residency")
    waitForAllBlocks<<<1000, 1024>>>(Buffer<unsigned>(std::vector<unsigned>{0}));
  if (name == "barrier") mismatchedBarrier<<<1, 32>>>();
  if (name == "tensor") tensorCore<<<1, 32>>>((__half*)data.get(), (float*)data.get());
  if (name == "texture") cudaDestroyTextureObject(0);
  if (name == "assert") speak<<<1, 1>>>(7);
  if (name == "atomics") printAtomicSum();
  if (name == "approx") printApproximations();
  if (name == "poison") std::printf("%x\n", data.host()[5]);
  if (name == "memory") std::puts(cudaGetErrorName(cudaMalloc(&spare, 2 << 20)));
  if (name == "race") {
    missingBarrier<<<1, 128>>>(data);
    std::puts(data.host() == std::vector<int>(128, 42) ? "right" : "wrong");
  }
  if (name == "fuse") {
    Buffer<float> values(std::vector<float>{1 + 0x1p-12f, 1 + 0x1p-11f});
    multiplyThenSubtract<<<1, 1>>>(values);
    std::printf("explicit %a, plain %a\n", values.host()[0], values.host()[1]);
  }
  if (const cudaError_t error = cudaDeviceSynchronize()) std::puts(cudaGetErrorName(error));
}
