// The thread's floating-point mode, as each processor keeps it.
#pragma once

#include <cstdint>

#if !defined(__x86_64__) && !defined(__aarch64__)
#include <cfenv>
#endif

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

#if defined(__x86_64__)

/// The control bits of MXCSR and the x87 control word, which the C library also consults.
struct fp_mode {
  std::uint32_t sse = 0x1f80;
  std::uint16_t x87 = 0x037f;

  static constexpr std::uint32_t sticky_flags = 0x3f;

  static fp_mode current() noexcept {
    fp_mode mode;
    asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(mode.sse), "=m"(mode.x87) : : "memory");
    return mode;
  }

  /// Whether the kernels can run as things are. They make no use of the x87 unit.
  static bool suits_kernels() noexcept {
    std::uint32_t now;
    asm volatile("stmxcsr %0" : "=m"(now) : : "memory");
    return (now & ~sticky_flags) == fp_mode{}.sse;
  }

  /// Writing the registers is slow, so it happens only on a change.
  void replace(const fp_mode& now) const noexcept {
    if (((sse ^ now.sse) & ~sticky_flags) != 0) {
      const std::uint32_t merged = (sse & ~sticky_flags) | (now.sse & sticky_flags);
      asm volatile("ldmxcsr %0" : : "m"(merged) : "memory");
    }
    // A pending x87 flag would trap as soon as the caller's mode unmasks it.
    if (x87 != now.x87) asm volatile("fnclex\n\tfldcw %0" : : "m"(x87) : "memory");
  }
};

#elif defined(__aarch64__)

struct fp_mode {
  std::uint64_t fpcr = 0;

  static fp_mode current() noexcept {
    fp_mode mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode.fpcr) : : "memory");
    return mode;
  }

  static bool suits_kernels() noexcept { return current().fpcr == 0; }

  void replace(const fp_mode& now) const noexcept {
    if (fpcr != now.fpcr) asm volatile("msr fpcr, %0" : : "r"(fpcr) : "memory");
  }
};

#else

struct fp_mode {
  std::fenv_t environment{};
  bool is_default = true;

  static fp_mode current() noexcept {
    fp_mode mode{{}, false};
    std::fegetenv(&mode.environment);
    return mode;
  }

  static bool suits_kernels() noexcept { return false; }

  void replace(const fp_mode& /*now*/) const noexcept {
    std::fesetenv(is_default ? FE_DFL_ENV : &environment);
  }
};

#endif

/// Makes the compiler have `bits` ready here, before any later change of the mode.
template <class Bits>
SAMEBITS_INLINE void finish_in_this_mode(Bits bits) noexcept {
  asm volatile("" : : "r"(bits));
}

}  // namespace samebits::SAMEBITS_DETAIL
