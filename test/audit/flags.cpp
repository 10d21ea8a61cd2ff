// Compiled once for each set of flags, by the host's compilers and by nvcc, and linked into one
// program: see .ci/checks/audit.cmake. Each copy must see its own flags, whatever the link order.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <samebits/detail/audit/self_test/probes.hpp>

#if defined(WITH_STATISTICS)
#include "audit/statistics_cases.hpp"
#endif

#if !defined(EXPECTED)
#define FLAGS ""
#define EXPECTED ""
#endif

inline std::vector<bool (*)()>& flag_sets() {
  static std::vector<bool (*)()> all;
  return all;
}

namespace {

namespace cases = samebits::detail::self_test;

#if defined(__CUDACC__)
__global__ void probe(cases::probe_into<cases::this_file> body) { body(0); }

unsigned symptoms() {
  unsigned* found = nullptr;
  if (cudaMallocManaged(&found, sizeof *found) != cudaSuccess) std::exit(77);
  probe<<<1, 1>>>({found});
  return cudaDeviceSynchronize() == cudaSuccess ? *found : ~0U;
}
#else
unsigned symptoms() { return cases::host_symptoms<cases::this_file>(); }
#endif

bool is_as_expected() {
  std::string seen;
  const unsigned found = symptoms();
  unsigned bit = 1;
  for (const char* name :
       {"fused", "reassociated", "approximated", "finite_only", "flushed", "misrounded"}) {
    bit *= 2;
    if ((found & bit) != 0) seen.append(seen.empty() ? "" : " ").append(name);
  }
#if defined(WITH_STATISTICS)
  if (audit_test::digest_of_statistics() != audit_test::pinned_statistics) seen += " STATISTICS";
#endif
  std::printf("%s: '%s'%s\n", FLAGS, seen.c_str(), seen == EXPECTED ? "" : ", not '" EXPECTED "'");
  return seen == EXPECTED;
}

const bool is_listed = flag_sets().emplace_back(is_as_expected) != nullptr;

}  // namespace

[[gnu::weak]] int main() {
  bool passed = is_listed;
  for (const auto check : flag_sets()) passed = check() && passed;
  return passed ? 0 : 1;
}
