// Sums and dot products on one thread, beside Eigen's. The data lies where std::vector puts it.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "compare.hpp"
#include "peers.hpp"

namespace bench {
namespace {

namespace sb = samebits;

/// Products of two draws: both signs, all significand bits in use, and some 25 binades of range.
template <class T>
std::vector<T> values(std::size_t bytes, int seed) {
  const sb::context<> ctx{seed};
  std::vector<T> x(bytes / sizeof(T));
  std::vector<T> weights(x.size());
  sb::generate(ctx, ctx.rng("x"), sb::uniform<T>{-1, 1}, x);
  sb::generate(ctx, ctx.rng("weights"), sb::uniform<T>{}, weights);
  sb::transform(ctx, x, weights, x, sb::multiplies{});
  return x;
}

template <class Reduction, class T>
void add_sum_and_dot(const std::string& policy, std::size_t bytes) {
  using context = sb::context<sb::philox4x32, Reduction, sb::sequential>;
  const std::string name = policy + "/" + type_name<T> + "/" + size_name(bytes) + "/vs_eigen";
  add("sum/" + name, [bytes](benchmark::State& state) {
    const std::vector<T> x = values<T>(bytes, 1);
    compare(
        state, bytes, [&] { benchmark::DoNotOptimize(sb::sum(context{}, x)); },
        [&] { benchmark::DoNotOptimize(peers::eigen_sum(x)); });
  });
  add("dot/" + name, [bytes](benchmark::State& state) {
    const std::vector<T> x = values<T>(bytes / 2, 1);
    const std::vector<T> y = values<T>(bytes / 2, 2);
    compare(
        state, bytes, [&] { benchmark::DoNotOptimize(sb::dot(context{}, x, y)); },
        [&] { benchmark::DoNotOptimize(peers::eigen_dot(x, y)); });
  });
}

}  // namespace

void add_reductions() {
  for (const std::size_t bytes : {16 * kib, 512 * kib, 256 * mib}) {
    add_sum_and_dot<sb::fixed_tree, float>("fixed_tree", bytes);
    add_sum_and_dot<sb::fixed_tree, double>("fixed_tree", bytes);
    add_sum_and_dot<sb::exact, float>("exact", bytes);
    add_sum_and_dot<sb::exact, double>("exact", bytes);
  }
}

}  // namespace bench
