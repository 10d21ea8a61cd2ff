// What the processor, the C library and the environment tell about a run.
#pragma once

#include <unistd.h>

#include <array>
#include <cfenv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include <samebits/audit/manifest/entries.hpp>
#include <samebits/core/fp_scope.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The first argument of `add_device`, by which a later include's overload is found.
struct for_manifest {
  audit::manifest& run;
};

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

inline void add_machine(audit::manifest& run) {
  std::array<char, 64> library{"unknown"};
#if defined(_CS_GNU_LIBC_VERSION)
  confstr(_CS_GNU_LIBC_VERSION, library.data(), library.size());
#endif
  run.set("c_library", library.data());
#if defined(__x86_64__)
  run.set("architecture", "x86-64");
#elif defined(__aarch64__)
  run.set("architecture", "aarch64");
#else
  run.set("architecture", "other");
#endif
  run.set("cpu", processor_name());
}

/// The calling thread's mode.
inline void add_fp_mode(audit::manifest& run) {
  constexpr std::array<const char*, 4> directions{"to nearest", "down", "up", "toward zero"};
#if defined(__x86_64__)
  const std::uint32_t mode = fp_mode::current().sse;
  run.set("fp.rounding", directions[mode >> 13U & 3U]);
  run.set("fp.subnormals", (mode & 0x8040U) != 0 ? "flushed" : "kept");
#else
  const int mode = std::fegetround();
  run.set("fp.rounding", directions[mode == FE_TONEAREST  ? 0
                                    : mode == FE_DOWNWARD ? 1
                                    : mode == FE_UPWARD   ? 2
                                                          : 3]);
#if defined(__aarch64__)
  run.set("fp.subnormals", (fp_mode::current().fpcr & 0x1000001U) != 0 ? "flushed" : "kept");
#endif
#endif
}

inline void add_environment(audit::manifest& run) {
  for (const char* name : recorded_variables) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0')
      run.set(std::string{"env."} + name, std::string_view{value}.substr(0, 1024));
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
