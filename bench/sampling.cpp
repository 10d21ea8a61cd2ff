// The distributions, dropout and shuffle on one thread, beside the standard library.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "compare.hpp"
#include "sampling_peers.hpp"

namespace bench {
namespace {

namespace sb = samebits;

constexpr sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> ctx{1};
constexpr std::size_t count = 64 * kib;

/// Both sides get the same array of `size` elements.
template <class T, class Ours, class Peer>
void add_pair(const std::string& name, std::size_t size, Ours ours, Peer peer) {
  add("sampling/" + name + "/vs_std", [=](benchmark::State& state) {
    std::vector<T> values(size);
    const std::span<T> out{values};
    compare(state, out.size_bytes(), [&] { ours(out); }, [&] { peer(out); });
    state.counters["ns/element"] = sizeof(T) / state.counters["GB/s"].value;
  });
}

template <class Dist, class Peer>
void add_draws(const std::string& name, Dist dist, Peer peer) {
  add_pair<typename Dist::result_type>(
      name, count, [dist](auto out) { sb::generate(ctx, ctx.rng(), dist, out); }, peer);
}

template <class T>
void add_reals() {
  const std::string type = type_name<T>;
  add_draws("normal/" + type, sb::normal<T>{}, peers::std_normal<T>);
  add_draws("exponential/" + type, sb::exponential<T>{}, peers::std_exponential<T>);
  for (const char* shape : {"0.5", "2.5"}) {
    const sb::gamma<T> dist{std::stod(shape)};
    add_draws("gamma/" + type + "/" + shape, dist,
              [dist](auto out) { peers::std_gamma(dist.shape(), out); });
  }
}

void add_integers() {
  add_draws("uniform_int", sb::uniform_int{1, 1000},
            [](auto out) { peers::std_uniform_int(1, 1000, out); });
  add_draws("bernoulli", sb::bernoulli<std::uint8_t>{0.3},
            [](auto out) { peers::std_bernoulli(0.3, out); });
  for (const int mean : {4, 30, 1000}) {
    add_draws("poisson/" + std::to_string(mean), sb::poisson{mean},
              [mean](auto out) { peers::std_poisson(mean, out); });
  }
  static std::vector<double> weights(1000);
  sb::generate(ctx, ctx.rng("weights"), sb::exponential<double>{}, weights);
  static const auto table = sb::categorical_table(weights);
  add_draws("categorical/1000", sb::categorical{table},
            [](auto out) { peers::std_discrete(weights, out); });
}

void add_training() {
  static const std::vector<float> x(count, 1);
  add_pair<float>(
      "dropout/float", count, [](auto out) { sb::dropout(ctx, ctx.rng(), 0.1, x, out); },
      [](auto out) { peers::std_dropout(0.1, x, out); });
  for (const std::size_t size : {std::size_t{60'000}, std::size_t{5'000'000}}) {
    add_pair<int>(
        "shuffle/" + std::to_string(size), size, [](auto out) { sb::shuffle(ctx, ctx.rng(), out); },
        peers::std_shuffle);
  }
  add_pair<int>(
      "permutation/60000", 60'000,
      [](auto out) { sb::generate(ctx, sb::permutation{ctx.rng(), out.size()}, out); },
      [](auto out) {
        std::iota(out.begin(), out.end(), 0);
        peers::std_shuffle(out);
      });
}

}  // namespace

void add_sampling() {
  add_reals<float>();
  add_reals<double>();
  add_draws("truncated_normal/float", sb::truncated_normal<float>{0, 1, -2, 2},
            peers::std_truncated_normal);
  add_pair<float>(
      "normal/float/single_draws", count,
      [](auto out) {
        const sb::normal<float> dist;
        const sb::rng<> stream = ctx.rng();
        for (std::size_t i = 0; i < out.size(); ++i) out[i] = dist(stream, i);
      },
      peers::std_normal<float>);
  add_integers();
  add_training();
}

}  // namespace bench
