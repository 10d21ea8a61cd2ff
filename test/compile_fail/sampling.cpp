// Mistakes with samplers that must not compile, each with the start of its message.
#include <vector>

#include <samebits/algorithm/dropout.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/random/categorical.hpp>

namespace sb = samebits;

void samplers(std::vector<float>& x, std::vector<double>& y) {
  const sb::context<> ctx;
  // error: categorical refers to a table that you keep
  const sb::categorical<> of_weights{x};
  // error: categorical refers to a table that you keep
  const sb::categorical<> dangling{sb::categorical_table(x)};
  // error: x and out must have the same element type
  sb::dropout(ctx, ctx.rng(), 0.5, x, y);
  // error: x and out must have the same element type
  sb::shuffle(ctx, ctx.rng(), x, y);
}
