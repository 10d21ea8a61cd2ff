// Built twice: as a shared library that hides its inline functions, and with PROGRAM as its user.
#include <cstdio>
#include <exception>
#include <vector>

#include <samebits/nn.hpp>

#include "support/allocations.hpp"

namespace nn_library {

namespace sb = samebits;
namespace nn = sb::nn;
using var = nn::var<float>;

var formula(const var& a, const var& b);
std::size_t allocations_of_later_steps();

#if !defined(PROGRAM)

var formula(const var& a, const var& b) { return a * b + a / b; }

std::size_t allocations_of_later_steps() {
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> ctx{1};
  nn::parameters<float> weights{ctx};
  auto& table = weights.add("table", {8, 4});
  nn::tape<float> tape{ctx};
  const std::vector<int> index{1, 2, 2, 7};
  const auto steps = [&] {
    for (int step = 0; step < 3; ++step) {
      tape.clear();
      weights.zero_gradients();
      tape.backward(nn::mse(nn::gather(tape.use(table), index), tape.zeros({4, 4})));
      weights.clip_gradient_norm(1);
    }
  };
  steps();
  return test::allocations_in(steps);
}

#endif

}  // namespace nn_library

#if defined(PROGRAM)

int main() try {
  using namespace nn_library;
  const std::size_t allocations = allocations_of_later_steps();
  nn::tape<float> tape{sb::context<>{}};
  const var a = tape.variable(std::vector{3.0F}, {});
  const var b = tape.variable(std::vector{2.0F}, {});
  tape.backward(formula(a, b) + a * 0);  // so that the program has its own copies of the operators
  const double da = a.gradient().to_vector()[0];
  const double db = b.gradient().to_vector()[0];
  std::printf("%zu allocations, and the gradients %g and %g\n", allocations, da, db);
  return allocations == 0 && da == 2.5 && db == 2.25 ? 0 : 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}

#endif
