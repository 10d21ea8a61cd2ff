// The floating-point modes that a caller, or a library beside it, may have set.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>

namespace test {

struct fp_mode {
  const char* name;
  int rounding;
  bool flushes;  // subnormal inputs and results

  friend bool operator==(const fp_mode& a, const fp_mode& b) {
    return a.rounding == b.rounding && a.flushes == b.flushes;
  }
};

/// The default mode comes first.
inline constexpr std::array<fp_mode, 4> fp_modes{{{"to nearest", FE_TONEAREST, false},
                                                  {"flush to zero", FE_TONEAREST, true},
                                                  {"upward", FE_UPWARD, false},
                                                  {"downward with flushing", FE_DOWNWARD, true}}};

#if defined(__x86_64__)
inline constexpr std::uint64_t flush_bits = 0x8040;
inline std::uint64_t control_register() { return __builtin_ia32_stmxcsr(); }
inline void set_control_register(std::uint64_t bits) {
  __builtin_ia32_ldmxcsr(static_cast<unsigned>(bits));
}
#elif defined(__aarch64__)
inline constexpr std::uint64_t flush_bits = 1 << 24;
inline std::uint64_t control_register() {
  std::uint64_t bits = 0;
  asm volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
inline void set_control_register(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
#error "the tests know how to flush subnormals on x86-64 and AArch64 only"
#endif

[[gnu::noinline]] inline fp_mode current_mode() {
  asm volatile("" : : : "memory");
  return {"current", std::fegetround(), (control_register() & flush_bits) == flush_bits};
}

/// Sets this thread's mode until the end of the scope.
class in_mode {
 public:
  explicit in_mode(const fp_mode& mode) { set(mode); }
  ~in_mode() { set(previous_); }

  in_mode(const in_mode&) = delete;
  in_mode& operator=(const in_mode&) = delete;

 private:
  static void set(const fp_mode& mode) {
    std::fesetround(mode.rounding);
    set_control_register((control_register() & ~flush_bits) | (mode.flushes ? flush_bits : 0));
  }

  fp_mode previous_ = current_mode();
};

}  // namespace test
