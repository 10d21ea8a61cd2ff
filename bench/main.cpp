// Usage: bench [--figures=FILE] [--smoke] [Google Benchmark's options]
#include <benchmark/benchmark.h>

#include <cstdio>
#include <exception>
#include <fstream>
#include <string>
#include <string_view>

#include <samebits/schedule/threads.hpp>
#include <samebits/simd/isa.hpp>

#include "blas_peers.hpp"
#include "compare.hpp"
#include "peers.hpp"

namespace {

/// Takes our options out, and returns how many arguments are left.
int take_options(int argc, char** argv) {
  constexpr std::string_view figures = "--figures=";
  int left = 1;
  for (int i = 1; i < argc; ++i) {
    const std::string_view option = argv[i];
    if (option == "--smoke") {
      bench::run.smoke = true;
    } else if (option.starts_with(figures)) {
      bench::run.figures = option.substr(figures.size());
    } else {
      argv[left++] = argv[i];
    }
  }
  return left;
}

std::string processor_name() {
  std::ifstream facts{"/proc/cpuinfo"};
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

void describe_machine() {
  std::string caches;
  for (const auto& cache : benchmark::CPUInfo::Get().caches) {
    if (cache.type == "Instruction") continue;
    caches += (caches.empty() ? "L" : ", L") + std::to_string(cache.level) + " " +
              std::to_string(cache.size / 1024) + " KiB";
  }
  if (bench::run.smoke) bench::describe("Smoke run", "the figures mean nothing");
  bench::describe("Processor", processor_name());
  bench::describe("Caches", caches);
  bench::describe("All threads", std::to_string(bench::run.all_threads));
  bench::describe("Instruction set", bench::run.isa);
#if defined(__clang__)
  bench::describe("Compiler", __VERSION__);
#else
  bench::describe("Compiler", "GCC " __VERSION__);
#endif
  bench::describe("Peers", bench::peers::versions());
  const std::string& blas = bench::peers::openblas_name();
  bench::describe("BLAS", blas.empty() ? "none" : blas);
}

}  // namespace

int main(int argc, char** argv) try {
  argc = take_options(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  if (!bench::peers::have_avx512()) samebits::limit_isa(samebits::isa::avx2);
  bench::run.isa = samebits::isa_name(samebits::active_isa());
  bench::run.all_threads = static_cast<int>(samebits::threads{}.concurrency());
  bench::peers::load_openblas(bench::run.isa, bench::run.all_threads);
  describe_machine();
  bench::add_reductions();
  bench::add_random();
  bench::add_sampling();
  bench::add_compat();
  bench::add_math();
  bench::add_bivariate();
  bench::add_strict();
  bench::add_scan();
  bench::add_scatter();
  bench::add_matmul();
  bench::add_solvers();
  bench::add_statistics();
  bench::add_axes();
  bench::add_activations();
  bench::add_sorting();
  bench::add_attention();
  bench::add_linalg();
  bench::add_resampling();
  bench::add_elementwise();
  bench::add_convolution();
  bench::add_normalization();
  bench::add_pooling();
  bench::add_losses();
  bench::add_nn();
  bench::add_networks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  return 1;
}
