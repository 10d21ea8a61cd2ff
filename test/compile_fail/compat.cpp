// Calls of the frameworks' streams that must not compile, each with the start of its message.
#include <vector>

#include <samebits/compat/cxx26.hpp>
#include <samebits/compat/tensorflow/stateless.hpp>

namespace sb = samebits;

void mistakes(std::vector<int>& integers, std::vector<float>& floats,
              std::vector<double>& doubles) {
  // error: out has integer elements, so the bounds must be integers
  sb::tensorflow::stateless_uniform(sb::context<>{}, {1, 2}, 0.5, 9.5, integers);
  // error: x and out must both hold float or both hold double
  sb::tensorflow::stateless_dropout(sb::context<>{}, {1, 2}, floats, 0.5, doubles);
  // error: a philox_engine needs at least one round
  sb::cxx26::philox_engine<unsigned, 32, 2, 0, 1, 2> no_rounds;
}
