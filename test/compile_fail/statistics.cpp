// Mistakes with the statistics that must not compile, each with the start of its message.
#include <vector>

#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/statistics.hpp>

namespace sb = samebits;

void statistics(std::vector<float>& x, std::vector<double>& y, std::vector<int>& counts) {
  const sb::context<> ctx;
  // error: the statistics take float, double or strict<T>
  static_cast<void>(sb::variance(ctx, counts));
  // error: the mean of integers needs an out of float or double
  sb::axis_mean(ctx, counts, {0}, counts);
  // error: this call takes float, double, half, bfloat16 or strict<T>
  sb::axis_variance(ctx, counts, {0}, counts);
  // error: out must hold an integer
  sb::argmax_into(ctx, x, y);
  // error: out must be writable, and have the element type of x
  sb::rms_norm(ctx, x, y);
  // error: weight and bias must have the element type of x
  sb::layer_norm(ctx, x, y, x);
  // error: this call takes tensors of double, or any mixture of float, half and bfloat16
  sb::layer_norm_gradient(ctx, x, y, {});
}
