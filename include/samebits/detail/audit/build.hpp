// What the compiler tells about itself and its flags.
#pragma once

#include <cstdio>  // for the standard libraries' version macros
#include <string>
#include <string_view>

#define SAMEBITS_TEXT_OF(tokens) #tokens
#define SAMEBITS_VALUE_OF(macro) SAMEBITS_TEXT_OF(macro)
#define SAMEBITS_DOTTED(major, minor, patch) \
  SAMEBITS_VALUE_OF(major) "." SAMEBITS_VALUE_OF(minor) "." SAMEBITS_VALUE_OF(patch)

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct build_facts {
  const char* compiler;
  const char* flags;  // each after a space
  const char* standard_library;
};

/// Each translation unit has its own. As a default argument, it describes the caller's, whichever
/// copy of the function the linker keeps.
[[maybe_unused]] constexpr build_facts this_build{
#if defined(__NVCC__)
    "nvcc " SAMEBITS_DOTTED(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__) " with "
#endif
#if defined(__clang__)
    "clang " SAMEBITS_DOTTED(__clang_major__, __clang_minor__, __clang_patchlevel__),
#else
    "gcc " SAMEBITS_DOTTED(__GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__),
#endif

#if defined(__OPTIMIZE__)
    " optimized"
#else
    " unoptimized"
#endif
#if defined(__FAST_MATH__)
    " fast-math"
#endif
#if __FINITE_MATH_ONLY__
    " finite-math-only"
#endif
#if defined(__ASSOCIATIVE_MATH__)
    " associative-math"
#endif
#if defined(__RECIPROCAL_MATH__)
    " reciprocal-math"
#endif
#if defined(__NO_SIGNED_ZEROS__)
    " no-signed-zeros"
#endif
#if defined(__ROUNDING_MATH__)
    " rounding-math"
#endif
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    " fma"
#endif
#if defined(__AVX512F__)
    " avx512f"
#elif defined(__AVX2__)
    " avx2"
#elif defined(__AVX__)
    " avx"
#elif defined(__ARM_FEATURE_SVE)
    " sve"
#endif
#if defined(_OPENMP)
    " openmp"
#endif
    ,

#if defined(_LIBCPP_VERSION)
    "libc++ " SAMEBITS_VALUE_OF(_LIBCPP_VERSION)
#elif defined(_GLIBCXX_RELEASE)
    "libstdc++ " SAMEBITS_VALUE_OF(_GLIBCXX_RELEASE)
#else
    "unknown"
#endif
};

/// The type in a signature that ends with "T = type]", without the scopes and spaces that
/// compilers spell differently.
inline std::string type_in_signature(std::string_view signature) {
  signature.remove_prefix(signature.find("T = ") + 4);
  signature.remove_suffix(1);
  std::string name;
  std::size_t word = 0;
  for (const char c : signature) {
    if (c == ':') {
      name.resize(word);
    } else if (c != ' ') {
      name += c;
      if (c == '<' || c == ',') word = name.size();
    }
  }
  return name;
}

template <class T>
const char* signature_with() noexcept {
  return __PRETTY_FUNCTION__;
}

template <class T>
std::string type_name() {
  return type_in_signature(signature_with<T>());
}

}  // namespace samebits::SAMEBITS_DETAIL
