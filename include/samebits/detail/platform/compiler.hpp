// The compilers and targets that the library refuses, and what the others spell differently.
#pragma once

#if __cplusplus < 202002L
#error "samebits needs C++20: compile with -std=c++20"
#endif
#if !defined(__GNUC__)
#error "samebits pins its arithmetic with GNU inline assembly: compile with GCC or Clang"
#endif
#if __FLT_EVAL_METHOD__ == 2
#error "samebits cannot round x87 arithmetic as written: compile with -mfpmath=sse"
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_SIZE_T__ != 8
#error "samebits needs a 64-bit little-endian target"
#endif

#include <cstddef>  // for the standard library's macros

// Of <functional>, only std::plus and std::multiplies are needed, and the rest is slow to compile.
#if defined(__GLIBCXX__) && __has_include(<bits/stl_function.h>)
#include <bits/stl_function.h>
#else
#include <functional>
#endif

#define SAMEBITS_INLINE __attribute__((always_inline)) inline

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SAMEBITS_UNROLL _Pragma("unroll")
#else
#define SAMEBITS_UNROLL _Pragma("GCC unroll 32")
#endif

// Whether the file's macros show fast-math, so that its program may flush subnormals to zero.
#if defined(__FAST_MATH__) || (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0) || __FINITE_MATH_ONLY__
#define SAMEBITS_FAST_MATH 1
#else
#define SAMEBITS_FAST_MATH 0
#endif

// Whether `strict<T>` does without plain operators. Clang has unsafe flags that define no macro,
// and obeys the pragma that undoes them on some targets only.
#if SAMEBITS_FAST_MATH || defined(SAMEBITS_GUARDED_STRICT) || __FLT_EVAL_METHOD__ < 0 || \
    (defined(__clang__) && !defined(__x86_64__) &&                                       \
     !(defined(__aarch64__) && __clang_major__ >= 16))
#define SAMEBITS_GUARDS 1
#else
#define SAMEBITS_GUARDS 0
#endif

// Clang's OpenMP reduces any class that has the operator, starting each thread from whatever the
// default constructor leaves. It does so under -fopenmp-simd too, which defines no macro.
#if defined(__clang__) && !defined(__NVCC__)
#define SAMEBITS_OPENMP_REDUCES_CLASSES 1
#else
#define SAMEBITS_OPENMP_REDUCES_CLASSES 0
#endif

// State that a program shares with its shared libraries, also under -fvisibility=hidden. A program
// defines it even if only its plugins use it.
#define SAMEBITS_PROGRAM_WIDE __attribute__((used, visibility("default"))) inline constinit
