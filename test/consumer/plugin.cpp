#include <samebits/reduction/policies.hpp>
#include <samebits/simd/isa.hpp>

[[gnu::visibility("default")]] bool plugin_sees_the_switches() {
  return samebits::determinism_enabled() && samebits::active_isa() == samebits::isa::scalar;
}
