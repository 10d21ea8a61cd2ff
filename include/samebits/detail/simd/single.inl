// Includes SAMEBITS_KERNEL_FILE in `scalar::single`, where that has code of its own: see
// single.hpp.

#if defined(SAMEBITS_SINGLE_KERNELS)

#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // it does not know "GCC unroll", but passes it on
#endif

#define SAMEBITS_LANEWISE SAMEBITS_INLINE
namespace samebits::SAMEBITS_DETAIL::scalar::single {
#include SAMEBITS_KERNEL_FILE
}  // namespace samebits::SAMEBITS_DETAIL::scalar::single
#undef SAMEBITS_LANEWISE

#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diagnostic pop
#endif

#endif

#undef SAMEBITS_KERNEL_FILE
