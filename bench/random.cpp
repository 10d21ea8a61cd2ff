// Uniform floats on one thread, beside Random123's Philox.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "compare.hpp"
#include "peers.hpp"

namespace bench {
namespace {

namespace sb = samebits;

template <class Engine, class Peer>
void add_uniform(const std::string& name, std::size_t bytes, Peer peer) {
  add(name, [bytes, peer](benchmark::State& state) {
    const sb::context<Engine, sb::fixed_tree, sb::sequential> ctx{1};
    std::vector<float> out(bytes / sizeof(float));
    compare(
        state, bytes, [&] { sb::generate(ctx, ctx.rng(), sb::uniform<float>{}, out); },
        [&] { peer(1, out); });
  });
}

template <class Engine>
void add_uniform(const std::string& engine, std::size_t bytes) {
  const std::string name = "uniform/" + engine + "/float/" + size_name(bytes) + "/vs_random123";
  add_uniform<Engine>(name, bytes, peers::random123_uniform);
  add_uniform<Engine>(name + "_vectorised", bytes, peers::random123_uniform_vectorised);
}

}  // namespace

void add_random() {
  add_uniform<sb::philox4x32>("philox4x32", 512 * kib);
  add_uniform<sb::philox4x32>("philox4x32", 256 * mib);
  add_uniform<sb::philox4x64>("philox4x64", 512 * kib);
  add_uniform<sb::threefry4x32>("threefry4x32", 512 * kib);
  add_uniform<sb::threefry4x64>("threefry4x64", 512 * kib);
}

}  // namespace bench
