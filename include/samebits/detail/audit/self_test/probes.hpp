// Plain arithmetic, compiled with the caller's flags, beside what IEEE 754 says it should give.
#pragma once

#include <cmath>
#include <cstddef>

#include <samebits/audit/self_test/report.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

// NOLINTNEXTLINE(misc-anonymous-namespace-in-header): each file must have a type of its own
namespace {
struct this_file {};
}  // namespace

/// `Local` is `this_file`. The linker keeps one copy of an inline function, perhaps
/// from a file with other flags, but it cannot merge these.
template <class Local>
struct probes {
  /// What the compiler does. On the host it needs the default mode.
  SAMEBITS_HOST_DEVICE static unsigned of_code() {
    return of_code_in<float>() | of_code_in<double>();
  }

  /// What the floating-point mode does, which on the device is also the compiler's choice.
  SAMEBITS_HOST_DEVICE static unsigned of_mode() {
    const float least = unknown(from_bits<float>(1));
    const float least_normal = unknown(0x1p-126F);
    const bool flushes = differ(least * unknown(0x1p30F), 0x1p-119F) ||
                         differ(least_normal * unknown(0.5F), from_bits<float>(0x0040'0000));
    const bool misrounds = differ(unknown(1.0F) + unknown(0x1p-25F), 1.0F) ||
                           differ(unknown(1.0F) - unknown(0x1p-26F), 1.0F);
    return flag(flushes, symptom::flushed) | flag(misrounds, symptom::misrounded);
  }

 private:
  template <real T>
  SAMEBITS_HOST_DEVICE static unsigned of_code_in() {
    bool fuses = false;
    bool regroups = false;
    bool approximates = false;
    for (int i = 1; i <= 64; ++i) {
      const T a = pinned::divide(static_cast<T>(i), T{7});
      const T b = pinned::divide(T{3001}, static_cast<T>(i + 10));
      const T product = pinned::multiply(a, b);
      const T sum = unknown(a) * unknown(b) + unknown(a);
      const T same = unknown(b);
      fuses |= differ(sum, pinned::add(product, a));
      regroups |= differ((unknown(a) + same) - same, pinned::subtract(pinned::add(a, b), b));
      approximates |= differ(unknown(a) / T{3}, pinned::divide(a, T{3})) ||
                      differ(unknown(a) / unknown(b), pinned::divide(a, b)) ||
                      differ(root(unknown(b)), pinned::square_root(b));
    }
    const T nan = unknown(from_bits<T>(float_format<T>::nan));
    return flag(fuses, symptom::fused) | flag(regroups, symptom::reassociated) |
           flag(approximates, symptom::approximated) | flag(nan == nan, symptom::finite_only);
  }

  /// The same value, of which the compiler knows nothing.
  template <real T>
  SAMEBITS_HOST_DEVICE static T unknown(T value) {
    const volatile T hidden = value;
    return hidden;
  }

  template <real T>
  SAMEBITS_HOST_DEVICE static bool differ(T plain, T expected) {
    return to_bits(unknown(plain)) != to_bits(expected);
  }

  SAMEBITS_HOST_DEVICE static float root(float x) { return ::sqrtf(x); }
  SAMEBITS_HOST_DEVICE static double root(double x) { return ::sqrt(x); }

  SAMEBITS_HOST_DEVICE static unsigned flag(bool seen, symptom kind) {
    return seen ? bit_of(kind) : 0;
  }
};

template <class Local>
unsigned host_symptoms() {
  return probes<Local>::of_mode() | in_default_mode([] { return probes<Local>::of_code(); });
}

/// The body of a loop of one turn, on the device.
template <class Local>
struct probe_into {
  unsigned* symptoms;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t /*turn*/) const {
    *symptoms = probes<Local>::of_code() | probes<Local>::of_mode();
  }
};

}  // namespace samebits::SAMEBITS_DETAIL::self_test
