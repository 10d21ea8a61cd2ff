#include "blas_peers.hpp"

#include <dlfcn.h>

#include <cstddef>
#include <cstdlib>
#include <string>
#include <vector>

namespace bench::peers {
namespace {

void* blas_library = nullptr;

template <class Function>
Function* blas_function(const char* name) {
  return blas_library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(blas_library, name));
}

}  // namespace

/// OpenBLAS reads its settings as it loads, so it is loaded here, after they are made. Neither its
/// own guess nor the caller's environment may leave it with other vectors than ours.
void load_openblas(const std::string& isa, int most_threads) {
  setenv("OPENBLAS_NUM_THREADS", std::to_string(most_threads).c_str(), 1);
  setenv("OPENBLAS_THREAD_TIMEOUT", "22", 1);  // idle threads spin for 2^22 cycles
  if (isa == "avx512") setenv("OPENBLAS_CORETYPE", "SkylakeX", 1);
  if (isa == "avx2") setenv("OPENBLAS_CORETYPE", "Haswell", 1);
  blas_library = dlopen("libopenblas.so.0", RTLD_NOW);
  // They are not meant for the PyTorch process.
  for (const char* name : {"OPENBLAS_NUM_THREADS", "OPENBLAS_THREAD_TIMEOUT"}) unsetenv(name);
}

const std::string& openblas_name() {
  static auto* const configuration = blas_function<const char*()>("openblas_get_config");
  static const std::string name = configuration == nullptr ? "" : configuration();
  return name;
}

void openblas_use_threads(int threads) {
  if (auto* const set = blas_function<void(int)>("openblas_set_num_threads")) set(threads);
}

template <class T>
void openblas<T>::multiply(const product& p, const T* a, const T* b, T* c) {
  using gemm_call = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  using gemv_call = void(int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  static auto* const gemm =
      blas_function<gemm_call>(sizeof(T) == 4 ? "cblas_sgemm" : "cblas_dgemm");
  static auto* const gemv =
      blas_function<gemv_call>(sizeof(T) == 4 ? "cblas_sgemv" : "cblas_dgemv");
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

template <class T>
T openblas<T>::dot(std::span<const T> x, std::span<const T> y) {
  using dot_call = T(int, const T*, int, const T*, int);
  static auto* const call = blas_function<dot_call>(sizeof(T) == 4 ? "cblas_sdot" : "cblas_ddot");
  return call(static_cast<int>(x.size()), x.data(), 1, y.data(), 1);
}

template <class T>
void openblas<T>::qr(int m, int n, T* a) {
  using geqrf_call = void(int*, int*, T*, int*, T*, T*, int*, int*);
  using orgqr_call = void(int*, int*, int*, T*, int*, T*, T*, int*, int*);
  static auto* const geqrf = blas_function<geqrf_call>(sizeof(T) == 4 ? "sgeqrf_" : "dgeqrf_");
  static auto* const orgqr = blas_function<orgqr_call>(sizeof(T) == 4 ? "sorgqr_" : "dorgqr_");
  static std::vector<T> work;
  int room = 64 * n;
  int status = 0;
  work.resize(65 * static_cast<std::size_t>(n));
  geqrf(&m, &n, a, &m, work.data() + room, work.data(), &room, &status);
  orgqr(&m, &n, &n, a, &m, work.data() + room, work.data(), &room, &status);
}

template <class T>
void openblas<T>::cholesky(int n, T* a) {
  using potrf_call = void(const char*, int*, T*, int*, int*);
  static auto* const potrf = blas_function<potrf_call>(sizeof(T) == 4 ? "spotrf_" : "dpotrf_");
  int status = 0;
  potrf("L", &n, a, &n, &status);
}

template <class T>
void openblas<T>::solve(int m, int n, const T* a, T* b) {
  using trsm_call = void(int, int, int, int, int, int, int, T, const T*, int, T*, int);
  static auto* const trsm =
      blas_function<trsm_call>(sizeof(T) == 4 ? "cblas_strsm" : "cblas_dtrsm");
  constexpr int row_major = 101;
  constexpr int left = 141;
  constexpr int lower = 122;
  constexpr int as_stored = 111;
  constexpr int divides = 131;
  trsm(row_major, left, lower, as_stored, divides, m, n, 1, a, m, b, n);
}

template struct openblas<float>;
template struct openblas<double>;

}  // namespace bench::peers
