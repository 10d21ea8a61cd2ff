// The other distributions, dropout and shuffle on one thread, beside the standard library.
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "compare.hpp"
#include "data.hpp"
#include "sampling_peers.hpp"

namespace bench {
namespace {

constexpr std::size_t draw_count = two_to(16);

/// Both sides get the same array of `size` elements.
template <class T, class Ours, class Peer>
void add_pair(const std::string& row, std::size_t size, Ours call, Peer peer) {
  add("sampling", row, sb::real<T> ? type_name<T> : "integer", [=](trial& t) {
    std::vector<T> memory(fit(size));
    const std::span<T> out{memory};
    const auto ctx = context_for();
    t.note_time(t.compare(ours([&] { call(ctx, out); }), {timed("`<random>`", [&] { peer(out); })}),
                out.size());
  });
}

template <class Dist, class Peer>
void add_draws(const std::string& row, Dist dist, Peer peer) {
  add_pair<typename Dist::result_type>(
      row, draw_count,
      [dist](const auto& ctx, auto out) { sb::generate(ctx, ctx.rng(), dist, out); }, peer);
}

template <class T>
void add_reals() {
  add_draws("`exponential`", sb::exponential<T>{}, peers::std_exponential<T>);
  for (const std::string shape : {"0.5", "2.5"}) {
    const sb::gamma<T> dist{std::stod(shape)};
    add_draws("`gamma`, shape " + shape, dist,
              [dist](auto out) { peers::std_gamma(dist.shape(), out); });
  }
}

void add_integers() {
  add_draws("`uniform_int`, 1 to 1,000", sb::uniform_int{1, 1000},
            [](auto out) { peers::std_uniform_int(1, 1000, out); });
  add_draws("`bernoulli`", sb::bernoulli<std::uint8_t>{0.3},
            [](auto out) { peers::std_bernoulli(0.3, out); });
  for (const int mean : {4, 30, 1000}) {
    add_draws("`poisson`, mean " + std::to_string(mean), sb::poisson{mean},
              [mean](auto out) { peers::std_poisson(mean, out); });
  }
  static const std::vector<double> weights = uniform_values<double>(1000, 0, 1);
  static const auto table = sb::categorical_table(weights);
  add_draws("`categorical`, 1,000 weights", sb::categorical{table},
            [](auto out) { peers::std_discrete(weights, out); });
}

void add_dropout_and_shuffles() {
  static const std::vector<float> x(fit(draw_count), 1);
  add_pair<float>(
      "`dropout`", draw_count,
      [](const auto& ctx, auto out) { sb::dropout(ctx, ctx.rng(), 0.1, x, out); },
      [](auto out) { peers::std_dropout(0.1, x, out); });
  for (const std::size_t size : {std::size_t{60'000}, std::size_t{5'000'000}}) {
    add_pair<int>(
        "`shuffle` of " + count_name(size), size,
        [](const auto& ctx, auto out) { sb::shuffle(ctx, ctx.rng(), out); }, peers::std_shuffle);
  }
  add_pair<int>(
      "`permutation` of 60,000", 60'000,
      [](const auto& ctx, auto out) {
        sb::generate(ctx, sb::permutation{ctx.rng(), out.size()}, out);
      },
      [](auto out) {
        std::iota(out.begin(), out.end(), 0);
        peers::std_shuffle(out);
      });
}

}  // namespace

void add_sampling() {
  add_reals<float>();
  add_reals<double>();
  add_draws("`truncated_normal` at ±2", sb::truncated_normal<float>{0, 1, -2, 2},
            peers::std_truncated_normal);
  add_pair<float>(
      "`normal`, a loop of single draws", draw_count,
      [](const auto& ctx, auto out) {
        const sb::normal<float> dist;
        const sb::rng<> stream = ctx.rng();
        for (std::size_t i = 0; i < out.size(); ++i) out[i] = dist(stream, i);
      },
      peers::std_normal<float>);
  add_integers();
  add_dropout_and_shuffles();
}

}  // namespace bench
