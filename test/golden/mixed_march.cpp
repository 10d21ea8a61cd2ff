// Built twice into one program: with FAST_HALF and the most aggressive flags, and without either.
// The linker keeps one copy of each inline function, and its choice must not change the bits, nor
// give an old processor an instruction that it lacks.
#include <cstdint>
#include <cstdio>
#include <exception>
#include <span>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/random/uniform.hpp>

#include "reference/exact.hpp"
#include "reference/rng.hpp"
#include "reference/xxh64.hpp"

namespace {

namespace sb = samebits;

std::uint64_t compute(const sb::context<>& ctx, std::span<float> x) {
  sb::generate(ctx, ctx.rng(), sb::uniform<float>{-0.3F, 1.7F}, x);
  x[0] = sb::dot(ctx, x, x);
  x[1] = sb::sum(sb::context<sb::philox4x32, sb::exact>{}, x);
  return sb::digest(x);
}

}  // namespace

std::uint64_t compute_in_fast_half(const sb::context<>& ctx, std::span<float> x);

#if defined(FAST_HALF)

std::uint64_t compute_in_fast_half(const sb::context<>& ctx, std::span<float> x) {
  return compute(ctx, x);
}

#else

int main() try {
  constexpr std::size_t count = 100'003;
  const auto stream = reference::stream<>::of_seed(42);
  auto x = reference::tabulate(count, 0,
                               [&](std::uint64_t i) { return stream.uniform(i, -0.3F, 1.7F); });
  x[0] = reference::tree_dot(x, x);
  x[1] = reference::exact_sum(x);
  const std::uint64_t expected = reference::digest(x);
  const sb::context<> ctx{42, sb::threads{3}};
  if (__builtin_cpu_supports("avx2") && compute_in_fast_half(ctx, x) != expected) return 1;
  return compute(ctx, x) == expected ? 0 : 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}

#endif
