// One part of the pinned answers on the device, for a machine that may have no doctest.
#include <thrust/device_vector.h>

#include <exception>
#include <iostream>

#include <samebits/cuda.cuh>

#include "golden/all.hpp"

#if !defined(GOLDEN_PART)
#define GOLDEN_PART 1
#endif

int main() try {
  golden::platform<samebits::cuda_grid, thrust::device_vector> on;
  golden::run_part<GOLDEN_PART>(on);
  std::cout << on.failures() << on.checks() << " answers were checked\n";
  return on.checks() > 0 && on.failures().empty() ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
