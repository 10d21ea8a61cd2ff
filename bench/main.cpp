#include <benchmark/benchmark.h>

#include <cstdio>
#include <exception>
#include <string>

#include <samebits/simd/isa.hpp>

#include "compare.hpp"

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("instruction set",
                              std::string{samebits::isa_name(samebits::active_isa())});
  bench::add_reductions();
  bench::add_random();
  bench::add_compat();
  bench::add_math();
  bench::add_matmul();
  bench::add_nn();
  bench::add_sampling();
  bench::add_scan();
  bench::add_scatter();
  bench::add_statistics();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  return 1;
}
