// What the compiler, the C library and the processor tell about themselves, for a manifest.
#pragma once

#include <unistd.h>

#include <array>
#include <cfenv>
#include <cstdint>
#include <cstdio>  // also for the standard libraries' version macros
#include <string>
#include <string_view>

#define SAMEBITS_TEXT_OF(tokens) #tokens
#define SAMEBITS_VALUE_OF(macro) SAMEBITS_TEXT_OF(macro)
#define SAMEBITS_DOTTED(major, minor, patch) \
  SAMEBITS_VALUE_OF(major) "." SAMEBITS_VALUE_OF(minor) "." SAMEBITS_VALUE_OF(patch)

#include <samebits/core/config.hpp>
#include <samebits/detail/platform/fp_mode.hpp>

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

inline std::string processor_name() {
  std::array<char, 64> text{};
#if defined(__x86_64__)
  for (std::uint32_t part = 0; part < 3; ++part) {
    std::uint32_t words[4] = {0x80000002 + part, 0, 0, 0};
    asm("cpuid" : "+a"(words[0]), "=b"(words[1]), "+c"(words[2]), "=d"(words[3]));
    __builtin_memcpy(&text[part * sizeof words], words, sizeof words);
  }
#else
  // Arm's processors have a number for a name.
  if (std::FILE* file =
          std::fopen("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "r")) {
    static_cast<void>(!std::fgets(text.data(), static_cast<int>(text.size()), file));
    static_cast<void>(std::fclose(file));
  }
#endif
  const std::string_view name = text.data();
  const std::size_t first = name.find_first_not_of(" \n");
  if (first == std::string_view::npos) return "unknown";
  return std::string{name.substr(first, name.find_last_not_of(" \n") + 1 - first)};
}

#if defined(__x86_64__)
inline constexpr const char* architecture_name = "x86-64";
#elif defined(__aarch64__)
inline constexpr const char* architecture_name = "aarch64";
#else
inline constexpr const char* architecture_name = "other";
#endif

inline std::string c_library_name() {
  std::array<char, 64> library{"unknown"};
#if defined(_CS_GNU_LIBC_VERSION)
  confstr(_CS_GNU_LIBC_VERSION, library.data(), library.size());
#endif
  return library.data();
}

/// Of the calling thread.
inline const char* rounding_direction() noexcept {
  constexpr std::array<const char*, 4> directions{"to nearest", "down", "up", "toward zero"};
#if defined(__x86_64__)
  return directions[fp_mode::current().sse >> 13U & 3U];
#else
  const int mode = std::fegetround();
  return directions[mode == FE_TONEAREST ? 0 : mode == FE_DOWNWARD ? 1 : mode == FE_UPWARD ? 2 : 3];
#endif
}

/// What the calling thread does with them. Null where that is not known.
inline const char* fate_of_subnormals() noexcept {
#if defined(__x86_64__)
  return (fp_mode::current().sse & 0x8040U) != 0 ? "flushed" : "kept";
#elif defined(__aarch64__)
  return (fp_mode::current().fpcr & 0x1000001U) != 0 ? "flushed" : "kept";
#else
  return nullptr;
#endif
}

}  // namespace samebits::SAMEBITS_DETAIL
