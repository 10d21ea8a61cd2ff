// Mistakes with factorizations and Dirichlet draws that must not compile, each with the start of
// its message.
#include <vector>

#include <samebits/algorithm/factorizations.hpp>
#include <samebits/random/dirichlet.hpp>

namespace sb = samebits;

void linalg(std::vector<float>& x, std::vector<double>& y) {
  const sb::context<> ctx;
  // error: factorizations and solves take tensors of double
  sb::qr(ctx, x, y);
  // error: cholesky's status holds integers
  sb::cholesky(ctx, x, x, y);
  // error: dirichlet takes tensors of double
  sb::dirichlet(ctx, ctx.rng(), x, y);
}
