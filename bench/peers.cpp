#include "peers.hpp"

#include <Eigen/src/Core/util/Macros.h>
#include <gnu/libc-version.h>
#include <omp.h>
#include <tbb/global_control.h>
#include <tbb/version.h>

#include <algorithm>
#include <optional>

#include "blas_peers.hpp"

#if defined(SAMEBITS_HAVE_SLEEF)
#include <sleef.h>
#endif

namespace bench::peers {

bool have_avx512() {
#if defined(__AVX512F__)
  return true;
#else
  return false;
#endif
}

std::string versions() {
  const auto dotted = [](int a, int b) { return std::to_string(a) + "." + std::to_string(b); };
  std::string text = "Eigen " + dotted(EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION) + ", oneTBB " +
                     dotted(TBB_VERSION_MAJOR, TBB_VERSION_MINOR) + ", glibc " +
                     gnu_get_libc_version();
#if defined(SAMEBITS_HAVE_SLEEF)
  text += ", SLEEF " + dotted(SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR);
#endif
  return text;
}

void use_threads(int threads) {
  static std::optional<tbb::global_control> limit;
  limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
  omp_set_num_threads(threads);
  openblas_use_threads(threads);
}

void in_slices(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
#pragma omp parallel
  {
    const auto threads = static_cast<std::size_t>(omp_get_num_threads());
    const std::size_t each = (count + 64 * threads - 1) / (64 * threads) * 64;
    const std::size_t first = each * static_cast<std::size_t>(omp_get_thread_num());
    if (first < count) body(first, std::min(each, count - first));
  }
}

}  // namespace bench::peers
