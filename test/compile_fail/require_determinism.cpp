#define SAMEBITS_REQUIRE_DETERMINISM
#include <span>

#include <samebits/algorithm/sum.hpp>

float total(std::span<const float> x) {
  // error: SAMEBITS_REQUIRE_DETERMINISM forbids this reduction
  return samebits::sum(samebits::context<samebits::philox4x32, samebits::fast_atomic>{}, x);
}
