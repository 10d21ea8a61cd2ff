// Mistakes with activations and rotary embeddings that must not compile, each with its message.
#include <vector>

#include <samebits/algorithm/activations.hpp>
#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/elementary.hpp>
#include <samebits/algorithm/rotary.hpp>

namespace sb = samebits;

void activations(std::vector<float>& x, std::vector<double>& y, std::vector<int>& counts) {
  const sb::context<> ctx;
  // error: out must be writable, and hold float, double, half or bfloat16
  sb::gelu(ctx, counts, counts);
  // error: the inputs must have the element type of out
  sb::gated_silu(ctx, x, y, x);
  // error: the table must hold doubles if out does, and otherwise floats
  sb::rotary(ctx, x, y, y, x);
  // error: positions are integers, and frequencies are floats or doubles
  sb::rotary_table(ctx, y, 1e4, x, x);
}

void elements(std::vector<float>& x, std::vector<double>& y, sb::tensor_view<float> cube) {
  const sb::context<> ctx;
  // error: the inputs must have the element type of out, or be single numbers
  sb::where(ctx, x, y, 0, x);
  // error: a comparison takes floating-point inputs of one precision, and out holds bool or bytes
  sb::is_less(ctx, x, 0, x);
  // error: beside a tensor, x and out must both lie in memory
  sb::exp(ctx, cube, y);
}
