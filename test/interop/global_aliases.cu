// Only compiled. nvcc's launch stubs can spell a kernel's template argument with the program's own
// alias, unqualified and inside the kernel's namespace, where `real` and `integer` are concepts.
#include <samebits/compat/jax.hpp>
#include <samebits/compat/numpy.hpp>
#include <samebits/cuda.cuh>

namespace sb = samebits;
using real = float;
using integer = int;
using gpu = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;
using exact_gpu = sb::context<sb::philox4x32, sb::exact, sb::cuda_grid>;
using atomic_gpu = sb::context<sb::philox4x32, sb::fast_atomic, sb::cuda_grid>;

void every_kernel(const real* from, real* to, const integer* indices, integer* results, int n) {
  const gpu ctx;
  const sb::range_view x{from, n};
  const sb::range_view out{to, n};
  const sb::range_view index{indices, n};
  const sb::range_view found{results, n};
  const sb::matrix_view a{from, n, n};
  const sb::matrix_view c{to, n, n};

  sb::generate(ctx, ctx.rng(), sb::uniform<real>{}, out);
  sb::generate(ctx, ctx.rng(), sb::uniform_int<integer>{0, 1}, found);
  sb::generate(ctx, sb::permutation{ctx.rng(), n}, found);
  sb::shuffle(ctx, ctx.rng(), x, out);
  sb::shuffle(ctx, ctx.rng(), found);
  sb::dropout(ctx, ctx.rng(), 0.5, x, out);
  sb::transform(ctx, x, out, [] __device__(real value) { return value; });
  sb::sqrt(ctx, x, out);
  sb::dot_into(ctx, x, x, out);
  sb::sum_into(exact_gpu{}, x, out);
  sb::sum_into(atomic_gpu{}, x, out);
  sb::inclusive_scan(ctx, x, out);
  sb::row_sums(ctx, a, out);
  sb::segment_sum(exact_gpu{}, index, x, out);
  sb::scatter(ctx, index, x, out);
  sb::scatter_add(ctx, index, x, out);
  sb::scatter_add(atomic_gpu{}, index, a, c);
  sb::histogram(ctx, x, x, found);
  sb::argmax_into(ctx, x, found);
  sb::max_into(ctx, x, out);
  sb::mean_into(ctx, x, out);
  sb::row_norms(ctx, a, out);
  sb::softmax(ctx, a, c);
  sb::matmul(ctx, a, a, c);
  sb::numpy::generator{sb::numpy::philox{1}}.integers(ctx, 0, n, found);
  sb::jax::permutation(ctx, sb::jax::key{1, sb::jax::mode::since_0_5}, found);
}
