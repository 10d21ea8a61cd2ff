#include <samebits/audit/check_reproducible.hpp>

namespace audit = samebits::audit;

struct pair_of_floats {
  float a;
  float b;
};

void mistakes() {
  // error: the function must take the context
  static_cast<void>(audit::check_reproducible([] { return 1; }));
  // error: the function must return its result
  static_cast<void>(audit::check_reproducible([](const auto&) {}));
  // error: the function must return a number
  static_cast<void>(audit::check_reproducible([](const auto&) { return pair_of_floats{}; }));
}
