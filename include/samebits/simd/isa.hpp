// The choice of instruction set. It changes the time taken and never the bits.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/platform/environment.hpp>
#include <samebits/detail/platform/processor.hpp>

namespace samebits {

/// In order of vector width.
enum class isa : std::uint8_t { scalar, neon, avx2, avx512 };

inline constexpr std::array<isa, 4> all_isas{isa::scalar, isa::neon, isa::avx2, isa::avx512};

inline namespace SAMEBITS_ABI {

/// The name that SAMEBITS_ISA takes.
[[nodiscard]] constexpr std::string_view isa_name(isa set) noexcept {
  constexpr std::array<std::string_view, all_isas.size()> names{"scalar", "neon", "avx2", "avx512"};
  return names[static_cast<std::size_t>(set)];
}

}  // namespace SAMEBITS_ABI

namespace program_state {

SAMEBITS_PROGRAM_WIDE std::atomic<int> available_isas{detail::not_yet_read};
SAMEBITS_PROGRAM_WIDE std::atomic<isa> isa_limit{all_isas.back()};

}  // namespace program_state

namespace SAMEBITS_DETAIL {

inline bool processor_has(isa set) noexcept {
#if defined(SAMEBITS_ONE_LANE)  // for the project's checks: a build without vector kernels
  return set == isa::scalar;
#else
  return set == isa::scalar || (set == isa::neon && has_neon) || (set == isa::avx2 && has_avx2()) ||
         (set == isa::avx512 && has_avx512());
#endif
}

/// One bit for each instruction set that the processor has and `cap` allows.
inline int parse_isa_cap(std::string_view cap) {
  int available = 0;
  for (const isa set : all_isas) {
    if (processor_has(set)) available |= 1 << static_cast<int>(set);
    if (isa_name(set) == cap) return available;
  }
  if (!cap.empty()) {
    fail("active_isa", "SAMEBITS_ISA is \"", cap, "\"; use scalar, neon, avx2 or avx512");
  }
  return available;
}

inline constexpr environment_setting available_isas{"SAMEBITS_ISA", parse_isa_cap,
                                                    &program_state::available_isas};

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Whether this processor has `set` and SAMEBITS_ISA allows it.
[[nodiscard]] inline bool isa_available(isa set) {
  return (detail::available_isas.get() >> static_cast<int>(set) & 1) != 0;
}

/// The widest available instruction set within the limit: the one that kernels use.
[[nodiscard]] inline isa active_isa() {
  const int limit = static_cast<int>(program_state::isa_limit.load(std::memory_order_relaxed));
  const int usable = detail::available_isas.get() & ((2 << limit) - 1);
  // Compilers merge these tests with the caller's, and AMD's processors are slow to find a top bit.
  if (usable >= 1 << static_cast<int>(isa::avx2)) [[likely]] {
    return usable >= 1 << static_cast<int>(isa::avx512) ? isa::avx512 : isa::avx2;
  }
  return usable >= 1 << static_cast<int>(isa::neon) ? isa::neon : isa::scalar;
}

/// Keeps every thread's kernels at or below `limit`, and returns the previous limit. It cannot
/// lift the cap of SAMEBITS_ISA.
inline isa limit_isa(isa limit) noexcept {
  return program_state::isa_limit.exchange(limit, std::memory_order_relaxed);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
