#include <vector>

#include <samebits/reduction/policies.hpp>
#include <samebits/simd/isa.hpp>

#include "consumer.hpp"

extern "C" bool plugin_sees_the_switches() {
  return samebits::determinism_enabled() && samebits::active_isa() == samebits::isa::scalar;
}

#if defined(WITH_CUDA)
float sum_on_device_in_plugin(const std::vector<float>& x) { return sum_on_device(x); }
#endif
