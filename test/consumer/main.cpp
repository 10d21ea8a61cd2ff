// Without arguments, checks a sum against its definition. With one, makes a mistake.
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <vector>

#include <samebits/samebits.hpp>

#include "consumer.hpp"

namespace {

float tree(std::span<const float> x) {
  if (x.size() == 1) return x[0];
  const std::size_t left = std::bit_floor(x.size() - 1);
  return tree(x.first(left)) + tree(x.subspan(left));
}

}  // namespace

int main(int argc, char** /*argv*/) {  // NOLINT(bugprone-exception-escape): it is built without any
  if (argc > 1) static_cast<void>(samebits::range_view{&argc, -5});

  std::vector<float> x(70'001);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1 / (static_cast<float>(i % 977) - 488.3F);
  const auto is_right = [expected = tree(x)](float total) {
    return std::bit_cast<std::uint32_t>(total) == std::bit_cast<std::uint32_t>(expected);
  };

  bool passed = is_right(samebits::sum(samebits::context<>{42, samebits::threads{3}}, x));
#if defined(WITH_CUDA)
  passed = passed && is_right(sum_on_device(x)) && is_right(sum_on_device_in_plugin(x));
#endif
  samebits::enable_determinism();
  samebits::limit_isa(samebits::isa::scalar);
  return passed && plugin_sees_the_switches() ? EXIT_SUCCESS : EXIT_FAILURE;
}
