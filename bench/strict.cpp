// Loops over strict<T> beside the same loops over T, with the same flags.
#include <cstddef>
#include <vector>

#include <samebits/core/strict.hpp>

#include "compare.hpp"
#include "data.hpp"
#include "strict_loops.hpp"

namespace bench {
namespace {

/// Both sides work in the same arrays, so that both meet the same cache sets.
template <class T>
void compare_loops(trial& t, const char* column, int edge, real_loop<sb::strict<T>> strict,
                   real_loop<T> plain) {
  const auto n = static_cast<std::size_t>(edge * edge * edge);
  const std::size_t apart = n + 88;  // or loads would seem to depend on recent stores
  std::vector<T> memory = uniform_values<T>(4 * apart, 1, 2);
  const auto call = [&]<class Real>(real_loop<Real> loop) {
    auto* const at = reinterpret_cast<Real*>(memory.data());
    return [=] {
      loop.run({at, at + apart, at + 2 * apart, at + 3 * apart, edge, Real(0.3), Real(0.6)});
    };
  };
  t.compare(ours(call(strict)), {timed(column, call(plain))});
}

template <class T>
void add_loops() {
  using exact = sb::strict<T>;
  const std::vector<real_loop<T>> loops = real_loops<T, 2>::all();
  for (std::size_t i = 0; i < loops.size(); ++i) {
    add("strict", loops[i].name, type_name<T>, [=](trial& t) {
      const int edge = run.smoke ? 8 : 32;
      compare_loops<T>(t, "Native", edge, native_loops<exact>()[i], native_loops<T>()[i]);
      compare_loops<T>(t, "Native, in L1", 8, native_loops<exact>()[i], native_loops<T>()[i]);
      compare_loops<T>(t, "`-O2`", edge, real_loops<exact, 2>::all()[i], loops[i]);
    });
  }
}

}  // namespace

void add_strict() {
  add_loops<float>();
  add_loops<double>();
}

}  // namespace bench
