// Plain arithmetic in a program that asks for fast math, and links samebits::strict_flags. Compiled
// as CUDA, it runs on the device too.
#include <cstring>

#if defined(__CUDACC__)
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

namespace {

struct numbers {
  float near_one = 1 + 0x1p-12F;
  float large = 0x1p30F;
  float five = 5;
  float least_normal = 0x1p-126F;
  float factors[4] = {near_one, near_one, near_one, near_one};
  float terms[4] = {1, -1, 1, -1};
  float results[8] = {};
};

/// As in a complex product.
__attribute__((noinline)) ANYWHERE void alternate(const float* x, const float* y,
                                                  float* __restrict out) {
  out[0] = x[0] * x[0] - y[0];
  out[1] = x[1] * x[1] + y[1];
  out[2] = x[2] * x[2] - y[2];
  out[3] = x[3] * x[3] + y[3];
}

ANYWHERE void compute(numbers& given) {
  given.results[0] = given.near_one * given.near_one - 1;
  given.results[1] = (given.near_one + given.large) - given.large;
  given.results[2] = given.five / 3;
  given.results[3] = given.least_normal / 2;
  alternate(given.factors, given.terms, &given.results[4]);
}

bool are_right(const numbers& given) {
  const float expected[] = {0x1p-11F, 0,        0x1.aaaaaap0F, 0x1p-127F,
                            0x1p-11F, 0x1p-11F, 0x1p-11F,      0x1p-11F};
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what counts
  return std::memcmp(given.results, expected, sizeof expected) == 0;
}

#if defined(__CUDACC__)
__global__ void compute_on_device(numbers* given) { compute(*given); }
#endif

}  // namespace

int main() {
  numbers given;
  asm volatile("" : "+m"(given));
  compute(given);
  if (!are_right(given)) return 1;
#if defined(__CUDACC__)
  numbers* there = nullptr;
  if (cudaMalloc(&there, sizeof given) != cudaSuccess) return 77;
  given = {};
  cudaMemcpy(there, &given, sizeof given, cudaMemcpyHostToDevice);
  compute_on_device<<<1, 1>>>(there);
  cudaMemcpy(&given, there, sizeof given, cudaMemcpyDeviceToHost);
  cudaFree(there);
#endif
  return are_right(given) ? 0 : 1;
}
