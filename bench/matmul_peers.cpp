#include "matmul_peers.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include <samebits/simd/isa.hpp>

namespace peers {
namespace {

/// OpenBLAS reads its settings as it loads, so it is loaded here, after they are made. Neither its
/// own guess nor the caller's environment may leave it with narrower vectors than ours.
void* load() {
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  if (samebits::active_isa() == samebits::isa::avx512) setenv("OPENBLAS_CORETYPE", "SkylakeX", 1);
  if (samebits::active_isa() == samebits::isa::avx2) setenv("OPENBLAS_CORETYPE", "Haswell", 1);
  return dlopen("libopenblas.so.0", RTLD_NOW);
}

template <class Function>
Function* openblas(const char* name) {
  static void* const library = load();
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}

template <class T>
void multiply(const product& p, const T* a, const T* b, T* c) {
  using gemm_call = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  using gemv_call = void(int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  static auto* const gemm = openblas<gemm_call>(sizeof(T) == 4 ? "cblas_sgemm" : "cblas_dgemm");
  static auto* const gemv = openblas<gemv_call>(sizeof(T) == 4 ? "cblas_sgemv" : "cblas_dgemv");
  constexpr int row_major = 101;
  const auto transposed = [](bool is) { return is ? 112 : 111; };
  const int b_stride = p.b_transposed ? p.k : p.n;
  if (p.m == 1) {
    gemv(row_major, transposed(!p.b_transposed), p.b_transposed ? p.n : p.k, b_stride, 1, b,
         b_stride, a, 1, 0, c, 1);
  } else {
    gemm(row_major, transposed(p.a_transposed), transposed(p.b_transposed), p.m, p.n, p.k, 1, a,
         p.a_transposed ? p.m : p.k, b, b_stride, 0, c, p.n);
  }
}

}  // namespace

const std::string& openblas_name() {
  static auto* const configuration = openblas<const char*()>("openblas_get_config");
  static const std::string name = configuration == nullptr ? "" : configuration();
  return name;
}

void openblas_multiply(const product& p, const float* a, const float* b, float* c) {
  multiply(p, a, b, c);
}
void openblas_multiply(const product& p, const double* a, const double* b, double* c) {
  multiply(p, a, b, c);
}

}  // namespace peers
