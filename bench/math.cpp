// The elementary functions on one thread, beside the C library and SLEEF.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/algorithm/elementary.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/random/uniform.hpp>
#include <samebits/schedule/sequential.hpp>

#include "compare.hpp"
#include "math_peers.hpp"

namespace bench {
namespace {

namespace sb = samebits;

using one_thread = sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential>;

/// Arguments are uniform in [low, 10).
template <class T>
void add_beside_peer(const char* how, int low, void (*ours)(std::span<const T>, std::span<T>),
                     const peers::array_function<T>& peer) {
  constexpr std::size_t bytes = 128 * kib;
  add("math/" + std::string{peer.function} + "/" + type_name<T> + "/" + how + "/vs_" +
          std::string{peer.library},
      [=](benchmark::State& state) {
        const one_thread ctx{1};
        std::vector<T> x(bytes / sizeof(T));
        std::vector<T> out(x.size());
        sb::generate(ctx, ctx.rng(), sb::uniform<T>{low, 10}, x);
        compare(state, bytes, [&] { ours(x, out); }, [&] { peer.apply(x, out); });
      });
}

template <class T, class Bulk, class Scalar>
void add_function(std::string_view name, int low, Bulk bulk, Scalar /*one*/) {
  const auto loop = [](std::span<const T> x, std::span<T> out) {
    for (std::size_t i = 0; i < x.size(); ++i) out[i] = Scalar{}(x[i]);
  };
  for (const auto& peer : peers::elementary_functions<T>()) {
    if (peer.function != name) continue;
    add_beside_peer<T>("bulk", low, bulk, peer);
    if (peer.library == "libm") add_beside_peer<T>("scalar", low, loop, peer);
  }
}

#define SAMEBITS_ADD(name, low)                                                                   \
  add_function<T>(                                                                                \
      #name, low, [](std::span<const T> x, std::span<T> out) { sb::name(one_thread{}, x, out); }, \
      [](T x) { return sb::name(x); })

template <class T>
void add_functions() {
  SAMEBITS_ADD(exp, -10);
  SAMEBITS_ADD(expm1, -10);
  SAMEBITS_ADD(log, 0);
  SAMEBITS_ADD(log1p, -1);
  SAMEBITS_ADD(sin, -10);
  SAMEBITS_ADD(cos, -10);
  SAMEBITS_ADD(sinpi, -10);
  SAMEBITS_ADD(cospi, -10);
  SAMEBITS_ADD(tanh, -10);
  SAMEBITS_ADD(sigmoid, -10);
  SAMEBITS_ADD(erf, -10);
  SAMEBITS_ADD(sqrt, 0);
  SAMEBITS_ADD(rsqrt, 0);
}

}  // namespace

void add_math() {
  add_functions<float>();
  add_functions<double>();
}

}  // namespace bench
