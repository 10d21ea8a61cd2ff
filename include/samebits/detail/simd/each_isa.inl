// Includes SAMEBITS_KERNEL_FILE once for each instruction set. SAMEBITS_VECTOR_BYTES is 0 for the
// one-lane case, which is also device code.

#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // it does not know "GCC unroll", but passes it on
#endif

#define SAMEBITS_VECTOR_BYTES 0
#define SAMEBITS_LANEWISE SAMEBITS_HOST_DEVICE SAMEBITS_INLINE
namespace samebits::SAMEBITS_DETAIL::scalar {
#include SAMEBITS_KERNEL_FILE
}  // namespace samebits::SAMEBITS_DETAIL::scalar
#undef SAMEBITS_LANEWISE
#undef SAMEBITS_VECTOR_BYTES

#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diagnostic pop
#endif

#include <samebits/detail/simd/each_vector_isa.inl>
