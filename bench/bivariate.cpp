// pow, hypot and atan2 on one thread, beside the C library and SLEEF.
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/bivariate.hpp>

#include "bivariate_peers.hpp"
#include "compare.hpp"
#include "data.hpp"

namespace bench {
namespace {

/// The first argument is uniform in [low, 10), and the second in [-10, 10).
template <class T>
void add_pair_function(const std::string& name, int low, peers::call_on_pairs<T> bulk,
                       peers::call_on_pairs<T> loop) {
  add("math", "`" + name + "`", type_name<T>, [=](trial& t) {
    const std::size_t n = fit(two_to(15));
    const std::vector<T> a = uniform_values<T>(n, low, 10);
    const std::vector<T> b = uniform_values<T>(n, -10, 10, 1);
    std::vector<T> out(n);
    std::vector<side> sides;
    for (const auto& peer : peers::pair_functions<T>()) {
      if (peer.function != name) continue;
      sides.push_back(timed(std::string{peer.library}, [&, peer] { peer.apply(a, b, out); }));
    }
    t.note_time(t.compare(ours([&] { bulk(a, b, out); }), sides), n);
    t.compare(ours([&] { loop(a, b, out); }), {{"Scalar", sides.front().seconds}});
  });
}

#define SAMEBITS_ADD_OF_TWO(name, low)                                            \
  add_pair_function<T>(                                                           \
      #name, low,                                                                 \
      [](std::span<const T> a, std::span<const T> b, std::span<T> out) {          \
        sb::name(context_for(), a, b, out);                                       \
      },                                                                          \
      [](std::span<const T> a, std::span<const T> b, std::span<T> out) {          \
        for (std::size_t i = 0; i < a.size(); ++i) out[i] = sb::name(a[i], b[i]); \
      })

template <class T>
void add_pair_functions() {
  SAMEBITS_ADD_OF_TWO(pow, 0);
  SAMEBITS_ADD_OF_TWO(hypot, -10);
  SAMEBITS_ADD_OF_TWO(atan2, -10);
}

}  // namespace

void add_bivariate() {
  add_pair_functions<float>();
  add_pair_functions<double>();
}

}  // namespace bench
