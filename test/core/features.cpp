// Prints the instruction set in use, after a sum of `half`s on it. It is for emulated processors
// that lack one feature.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <samebits/algorithm/sum.hpp>
#include <samebits/core/half.hpp>

int main() {  // NOLINT(bugprone-exception-escape): that fails the check
  const std::vector<samebits::half> x(1000, samebits::half{0.5F});
  if (static_cast<float>(samebits::sum(x)) != 500) return EXIT_FAILURE;
  std::puts(std::string{samebits::isa_name(samebits::active_isa())}.c_str());
  return EXIT_SUCCESS;
}
