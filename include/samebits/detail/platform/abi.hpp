// Keeps apart the code of files that are built with different flags.
//
// The linker keeps one copy of each inline function, and it may pick one that was built for a newer
// processor, or with fast math. So the symbol of every function has the file's flags in it:
//
//   namespace SAMEBITS_DETAIL        all that is private; `detail` is an alias of it
//   inline namespace SAMEBITS_ABI    every public function that is no member
//   SAMEBITS_API                     a public type's member or friend, unless it is
//                                    SAMEBITS_INLINE or for the device alone
//
// Public types are outside of these namespaces, so that such files can pass them to each other.
// That is why members are tagged one by one: a tag on the class would rename the type, and a
// private base with the members would give one type two definitions, which link-time optimisation
// may take for types that never alias. The check `every_function_is_tagged` names any omission.
//
// Public types have no virtual function but a destructor, since the table of those is shared too.
// One that owns private objects has SAMEBITS_SPECIAL_MEMBERS, as those that the compiler makes
// would have no tag.
#pragma once

#include <samebits/detail/platform/compiler.hpp>

#if defined(__APX_F__)
#define SAMEBITS_ABI_VECTOR _apx
#elif defined(__AVX512FP16__)
#define SAMEBITS_ABI_VECTOR _avx512fp16
#elif defined(__AVX512BF16__)
#define SAMEBITS_ABI_VECTOR _avx512bf16
#elif defined(__AVX512VBMI__)
#define SAMEBITS_ABI_VECTOR _avx512vbmi
#elif defined(__AVX512VNNI__)
#define SAMEBITS_ABI_VECTOR _avx512vnni
#elif defined(__AVX512VL__) || defined(__AVX512BW__) || defined(__AVX512DQ__)
#define SAMEBITS_ABI_VECTOR _avx512vl
#elif defined(__AVX512F__)
#define SAMEBITS_ABI_VECTOR _avx512f
#elif defined(__AVXVNNI__) || defined(__GFNI__)
#define SAMEBITS_ABI_VECTOR _avxvnni
#elif defined(__AVX2__)
#define SAMEBITS_ABI_VECTOR _avx2
#elif defined(__AVX__)
#define SAMEBITS_ABI_VECTOR _avx
#elif defined(__SSE4_2__)
#define SAMEBITS_ABI_VECTOR _sse4_2
#elif defined(__SSE4_1__)
#define SAMEBITS_ABI_VECTOR _sse4_1
#elif defined(__SSSE3__)
#define SAMEBITS_ABI_VECTOR _ssse3
#elif defined(__SSE3__)
#define SAMEBITS_ABI_VECTOR _sse3
#elif defined(__ARM_FEATURE_SVE2)
#define SAMEBITS_ABI_VECTOR _sve2
#elif defined(__ARM_FEATURE_SVE)
#define SAMEBITS_ABI_VECTOR _sve
#elif defined(__ARM_FEATURE_MATMUL_INT8)
#define SAMEBITS_ABI_VECTOR _armv8_6
#elif defined(__ARM_FEATURE_COMPLEX) || defined(__ARM_FEATURE_SHA3)
#define SAMEBITS_ABI_VECTOR _armv8_3
#elif defined(__ARM_FEATURE_DOTPROD) || defined(__ARM_FEATURE_FP16_SCALAR_ARITHMETIC)
#define SAMEBITS_ABI_VECTOR _armv8_2
#elif defined(__ARM_FEATURE_ATOMICS)
#define SAMEBITS_ABI_VECTOR _armv8_1
#else
#define SAMEBITS_ABI_VECTOR _base
#endif

#if defined(__FMA__)
#define SAMEBITS_ABI_FMA _fma
#else
#define SAMEBITS_ABI_FMA
#endif

#if defined(__BMI2__)
#define SAMEBITS_ABI_BITS _bmi2
#elif defined(__BMI__) || defined(__LZCNT__) || defined(__MOVBE__)
#define SAMEBITS_ABI_BITS _bmi
#elif defined(__POPCNT__)
#define SAMEBITS_ABI_BITS _popcnt
#else
#define SAMEBITS_ABI_BITS
#endif

#if defined(__SSE4A__)
#define SAMEBITS_ABI_AMD _amd
#else
#define SAMEBITS_ABI_AMD
#endif

#if SAMEBITS_FAST_MATH
#define SAMEBITS_ABI_MATH _fast
#elif SAMEBITS_GUARDS
#define SAMEBITS_ABI_MATH _guarded
#else
#define SAMEBITS_ABI_MATH
#endif

// Some functions of such a file only pass the call on: see prebuilt.hpp.
#if defined(SAMEBITS_COMPILED) && !defined(SAMEBITS_IMPLEMENT)
#define SAMEBITS_ABI_NAME(name) name##_compiled
#else
#define SAMEBITS_ABI_NAME(name) name
#endif

#define SAMEBITS_PASTE(a, b, c, d, e, f) a##b##c##d##e##f
#define SAMEBITS_QUOTE(name) #name
#define SAMEBITS_EXPAND(macro, ...) macro(__VA_ARGS__)
#define SAMEBITS_TAGGED(name) __attribute__((abi_tag(SAMEBITS_QUOTE(name))))
#define SAMEBITS_WITH_FLAGS(name)                                                                 \
  SAMEBITS_EXPAND(SAMEBITS_PASTE, name, SAMEBITS_ABI_VECTOR, SAMEBITS_ABI_FMA, SAMEBITS_ABI_BITS, \
                  SAMEBITS_ABI_AMD, SAMEBITS_ABI_MATH)

#define SAMEBITS_DETAIL SAMEBITS_WITH_FLAGS(SAMEBITS_ABI_NAME(detail))
#define SAMEBITS_ABI SAMEBITS_WITH_FLAGS(SAMEBITS_ABI_NAME(built_for))
#define SAMEBITS_API SAMEBITS_TAGGED(SAMEBITS_ABI)

// NOLINTBEGIN(bugprone-macro-parentheses): it names a class
#define SAMEBITS_SPECIAL_MEMBERS(name)                 \
  SAMEBITS_API name(const name&) = default;            \
  SAMEBITS_API name(name&&) = default;                 \
  SAMEBITS_API name& operator=(const name&) = default; \
  SAMEBITS_API name& operator=(name&&) = default;      \
  SAMEBITS_API ~name() = default
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diag_suppress 2648, \
    2651  // it takes a member template's tag for a second one, but keeps it
#endif

namespace samebits {
namespace SAMEBITS_DETAIL {}
namespace detail = SAMEBITS_DETAIL;
}  // namespace samebits
