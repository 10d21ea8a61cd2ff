// Runs the golden cases on the host: on each instruction set, and in each floating-point mode that
// a caller may have set. It needs no test framework, so any compiler builds it in one command:
//
//   c++ -std=c++20 -Ofast -Iinclude -Itest test/golden/main.cpp && ./a.out
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <samebits/schedule/threads.hpp>
#include <samebits/simd/isa.hpp>

#include "golden/all.hpp"
#include "support/fp_modes.hpp"

namespace {

bool passes(samebits::isa set, const test::fp_mode& mode, int threads, bool confirm) {
  samebits::limit_isa(set);
  golden::platform<samebits::threads, std::vector> on{samebits::threads{threads}, confirm};
  const test::in_mode scope{mode};
  golden::run_all(on);
  const bool kept = test::current_mode() == mode;
  std::printf("%s, %s, threads{%d}: %zu checks\n%s%s", std::string{samebits::isa_name(set)}.c_str(),
              mode.name, threads, on.checks(), on.failures().c_str(),
              kept ? "" : "the caller's mode was not restored\n");
  return kept && on.failures().empty();
}

}  // namespace

int main() try {
  bool passed = true;
  bool first = true;
  for (const samebits::isa set : samebits::all_isas) {
    if (!samebits::isa_available(set)) continue;
    int threads = 1;
    for (const test::fp_mode& mode : test::fp_modes) {
      passed = passes(set, mode, threads++, first) && passed;
      first = false;
    }
  }
  std::puts(passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
} catch (const std::exception& failure) {
  std::printf("FAILED: %s\n", failure.what());
  return 1;
}
