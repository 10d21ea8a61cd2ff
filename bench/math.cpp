// The elementary functions on one thread, beside the C library and SLEEF.
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/elementary.hpp>

#include "math_peers.hpp"
#include "scaling.hpp"

namespace bench {
namespace {

template <class T>
using array_call = void (*)(std::span<const T>, std::span<T>);

/// Arguments are uniform in [low, high).
template <class T>
void add_function(const std::string& name, int low, int high, array_call<T> bulk,
                  array_call<T> loop) {
  add("math", "`" + name + "`", type_name<T>, [=](trial& t) {
    const std::vector<T> x = uniform_values<T>(fit(two_to(15)), low, high);
    std::vector<T> out(x.size());
    std::vector<side> sides;
    std::vector<side> scalar;
    for (const auto& peer : peers::elementary_functions<T>()) {
      if (peer.function != name) continue;
      sides.push_back(timed(std::string{peer.library}, [&, peer] { peer.apply(x, out); }));
      if (peer.one_by_one == nullptr) continue;
      scalar.push_back(timed("Scalar", [&, peer] { peer.one_by_one(x, out); }));
    }
    t.note_time(t.compare(ours([&] { bulk(x, out); }), sides), x.size());
    t.compare(ours([&] { loop(x, out); }), scalar);
  });
}

#define SAMEBITS_ADD_ROW(name, low, high)                                              \
  add_function<T>(                                                                     \
      #name, low, high,                                                                \
      [](std::span<const T> x, std::span<T> out) { sb::name(context_for(), x, out); }, \
      [](std::span<const T> x, std::span<T> out) {                                     \
        for (std::size_t i = 0; i < x.size(); ++i) out[i] = sb::name(x[i]);            \
      })

template <class T>
void add_functions() {
  SAMEBITS_ADD_ROW(exp, -10, 10);
  SAMEBITS_ADD_ROW(exp2, -10, 10);
  SAMEBITS_ADD_ROW(expm1, -10, 10);
  SAMEBITS_ADD_ROW(log, 0, 10);
  SAMEBITS_ADD_ROW(log2, 0, 10);
  SAMEBITS_ADD_ROW(log10, 0, 10);
  SAMEBITS_ADD_ROW(log1p, -1, 10);
  SAMEBITS_ADD_ROW(sin, -10, 10);
  SAMEBITS_ADD_ROW(cos, -10, 10);
  SAMEBITS_ADD_ROW(tan, -10, 10);
  SAMEBITS_ADD_ROW(sinpi, -10, 10);
  SAMEBITS_ADD_ROW(cospi, -10, 10);
  SAMEBITS_ADD_ROW(asin, -1, 1);
  SAMEBITS_ADD_ROW(acos, -1, 1);
  SAMEBITS_ADD_ROW(atan, -10, 10);
  SAMEBITS_ADD_ROW(sinh, -10, 10);
  SAMEBITS_ADD_ROW(cosh, -10, 10);
  SAMEBITS_ADD_ROW(tanh, -10, 10);
  SAMEBITS_ADD_ROW(asinh, -10, 10);
  SAMEBITS_ADD_ROW(acosh, 1, 10);
  SAMEBITS_ADD_ROW(atanh, -1, 1);
  SAMEBITS_ADD_ROW(sigmoid, -10, 10);
  SAMEBITS_ADD_ROW(erf, -10, 10);
  SAMEBITS_ADD_ROW(erfc, -10, 10);
  SAMEBITS_ADD_ROW(sqrt, 0, 10);
  SAMEBITS_ADD_ROW(rsqrt, 0, 10);
  SAMEBITS_ADD_ROW(cbrt, -10, 10);
}

}  // namespace

void add_math() {
  add_functions<float>();
  add_functions<double>();
  add_scaling("`exp`", array_to_array([](int threads, auto x, auto out) {
                sb::exp(context_for(threads), x, out);
              }));
}

}  // namespace bench
