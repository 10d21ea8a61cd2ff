// Eigen's types where they do not fit, each with the start of its message.
#include <Eigen/Core>

#include <samebits/samebits.hpp>

namespace sb = samebits;

float matrices(Eigen::MatrixXf& m, Eigen::VectorXf& v) {
  const sb::context<> ctx;
  // error: a matrix must be in memory, and this is an Eigen expression; pass x.eval()
  sb::matmul(ctx, m + m, m, m);
  // error: weight and bias must be contiguous
  sb::rms_norm(ctx, v, m.row(0), v);
  // error: this call takes a range, and a matrix has no one order
  return sb::sum(ctx, m);
}
