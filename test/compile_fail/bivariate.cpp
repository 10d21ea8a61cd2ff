// Mixed precisions in the functions of two arguments, each with the start of its message.
#include <cmath>
#include <vector>

#include <samebits/algorithm/bivariate.hpp>

namespace sb = samebits;

void mistakes(sb::strict<float> x, std::vector<float>& floats) {
  using std::pow;
  // error: pow takes two floats or two doubles, plain or strict, or one of those and an integer
  x = pow(x, 1.5);
  // error: hypot takes two floats or two doubles
  sb::hypot(1.5F, 2.0);
  // error: atan2 takes two floats or two doubles
  sb::atan2(1.5L, 2);
  // error: x, y and out must all hold float or all hold double
  sb::pow(sb::context<>{}, floats, 1.5, floats);
}
