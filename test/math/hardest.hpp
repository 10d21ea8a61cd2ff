#pragma once
#include <cstdint>
#include <vector>
namespace math_test {
inline std::vector<std::uint32_t> hardest(float) { return {}; }
inline std::vector<std::uint64_t> hardest(double) { return {}; }
}  // namespace math_test
