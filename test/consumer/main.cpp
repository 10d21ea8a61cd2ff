#include <cstdlib>
#include <vector>

#include <samebits/samebits.hpp>

bool plugin_sees_the_switches();

int main() {  // NOLINT(bugprone-exception-escape): it is built without exceptions
  const samebits::context<> ctx{42, samebits::threads{3}};
  const std::vector<int> x(100'000, 2);
  samebits::enable_determinism();
  samebits::limit_isa(samebits::isa::scalar);
  if (samebits::sum(ctx, x) != 200'000 || !plugin_sees_the_switches()) return EXIT_FAILURE;

  // Without exceptions, this prints its message and aborts.
  samebits::for_each(ctx, -5, [](std::size_t) {});
}
