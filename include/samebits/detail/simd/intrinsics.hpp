// The x86 intrinsics that the kernels use: those up to AVX2, and AVX-512F. They spell the few
// instructions of later extensions in assembly.
#pragma once

// GCC's <immintrin.h> is 60,000 lines, of which the kernels need a third. Its parts ask only for
// its guard and have guards of their own, so the whole can still be included before or after.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ <= 15 && !defined(_IMMINTRIN_H_INCLUDED)
#include <smmintrin.h>
#define _IMMINTRIN_H_INCLUDED
// clang-format off
#include <avxintrin.h>
#include <avx2intrin.h>
#include <avx512fintrin.h>
// clang-format on
#undef _IMMINTRIN_H_INCLUDED
#elif defined(__x86_64__)
#include <immintrin.h>
#endif
