// Includes SAMEBITS_KERNEL_FILE once for each instruction set that has vectors, in that set's
// namespace and with its target options.

#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // it does not know "GCC unroll", but passes it on
#endif

#define SAMEBITS_LANEWISE SAMEBITS_INLINE

#if defined(SAMEBITS_X86_KERNELS)

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif
#define SAMEBITS_VECTOR_BYTES 32
namespace samebits::SAMEBITS_DETAIL::avx2 {
#include SAMEBITS_KERNEL_FILE
}  // namespace samebits::SAMEBITS_DETAIL::avx2
#undef SAMEBITS_VECTOR_BYTES

#if !defined(SAMEBITS_WITHOUT_AVX512)
#if defined(__clang__)
#pragma clang attribute pop
#pragma clang attribute push( \
    __attribute__((target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vl")
#endif
#define SAMEBITS_VECTOR_BYTES 64
namespace samebits::SAMEBITS_DETAIL::avx512 {
#include SAMEBITS_KERNEL_FILE
}  // namespace samebits::SAMEBITS_DETAIL::avx512
#undef SAMEBITS_VECTOR_BYTES
#endif

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#elif defined(SAMEBITS_NEON_KERNELS)

#define SAMEBITS_VECTOR_BYTES 16
namespace samebits::SAMEBITS_DETAIL::neon {
#include SAMEBITS_KERNEL_FILE
}  // namespace samebits::SAMEBITS_DETAIL::neon
#undef SAMEBITS_VECTOR_BYTES

#endif

#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diagnostic pop
#endif

#undef SAMEBITS_LANEWISE
#undef SAMEBITS_KERNEL_FILE
