// Sums and dot products.
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/core/half.hpp>

#include "blas_peers.hpp"
#include "reductions_peers.hpp"
#include "scaling.hpp"

namespace bench {
namespace {

template <class T, bool Dot>
struct summands {
  using peer = peers::reductions<T, Dot>;

  std::span<const T> x;
  std::span<const T> y;

  template <class Reduction>
  [[nodiscard]] side library(const std::string& column, int threads) const {
    return timed(column, [*this, ctx = context_for<Reduction>(threads)] {
      if constexpr (Dot) {
        benchmark::DoNotOptimize(sb::dot(ctx, x, y));
      } else {
        benchmark::DoNotOptimize(sb::sum(ctx, x));
      }
    });
  }

  [[nodiscard]] side other(const std::string& column, decltype(&peer::loop) call) const {
    return timed(column, [*this, call] { benchmark::DoNotOptimize(call(x, y)); });
  }

  /// Where threads are allowed, a peer may still be at its best without them.
  [[nodiscard]] std::vector<side> order_free(int threads) const {
    std::vector<side> sides{other("Eigen", peer::eigen)};
    if (threads > 1) sides.push_back(other("Eigen", peer::eigen_threads));
    const bool small = x.size() <= two_to(20);
    if (threads == 1 || small) {
      sides.push_back(other("`std::reduce`", peer::standard));
      sides.push_back(other("OpenMP", peer::openmp));
    }
    if (threads > 1) {
      sides.push_back(other("`std::reduce`", peer::standard_threads));
      sides.push_back(other("OpenMP", peer::openmp_threads));
    }
    if (Dot && !peers::openblas_name().empty()) {
      sides.push_back(other("OpenBLAS", peers::openblas<T>::dot));
    }
    return sides;
  }

  void time_tree(trial& t, int threads) const {
    std::vector<side> sides = order_free(threads);
    for (side& each : sides) each.order_free = true;
    sides.push_back(library<sb::fast_atomic>("`fast_atomic`", threads));
    sides.push_back(other("TBB", peer::tbb_of_loops));
    sides.push_back(other("TBB of Eigen", peer::tbb_of_eigen));
    if (threads == 1) sides.push_back(other("Loop", peer::loop));
    t.note_time(t.compare(library<sb::fixed_tree>("", threads), sides, threads), x.size());
  }

  template <class Reduction>
  void time_beside_order_free(trial& t, const std::string& column, int threads) const {
    std::vector<side> sides = order_free(threads);
    for (side& each : sides) each.column = column;
    t.compare(library<Reduction>("", threads), sides, threads);
  }
};

template <class T>
void add_sums_of(std::size_t size, bool all) {
  const std::size_t count = fit(size);
  const int threads = thread_count(all);
  const auto add_row = [=](const char* table, auto body) {
    add(on_threads(table, all), count_name(size), type_name<T>, [=](trial& t) {
      const input<T> in = values<T>(2 * count);
      const std::span<const T> x = in.x.first(count);
      body(t, summands<T, false>{x, x}, summands<T, true>{x, in.x.last(count)});
    });
  };
  add_row("sum", [=](trial& t, auto sum, auto) { sum.time_tree(t, threads); });
  add_row("dot", [=](trial& t, auto, auto dot) { dot.time_tree(t, threads); });
  add_row("fast_atomic", [=](trial& t, auto sum, auto dot) {
    sum.template time_beside_order_free<sb::fast_atomic>(t, "`sum`", threads);
    dot.template time_beside_order_free<sb::fast_atomic>(t, "`dot`", threads);
  });
  if (all && size != two_to(20) && size != two_to(26)) return;
  add_row("exact", [=](trial& t, auto sum, auto dot) {
    sum.template time_beside_order_free<sb::exact>(t, "`sum`", threads);
    dot.template time_beside_order_free<sb::exact>(t, "`dot`", threads);
    if (size > two_to(26)) return;
    const std::vector<T> wide = wide_values<T>(count);
    summands<T, false>{wide, wide}.template time_beside_order_free<sb::exact>(t, "Wide `sum`",
                                                                              threads);
  });
}

template <class T>
void add_sums() {
  for (const std::size_t size :
       {two_to(4), std::size_t{100}, two_to(11), two_to(15), two_to(20), two_to(26), two_to(28)}) {
    add_sums_of<T>(size, false);
    if (size != two_to(4) && size != two_to(11)) add_sums_of<T>(size, true);
  }
}

/// The peer is our own sum of as many floats.
template <class Stored>
void add_narrow_sums(const std::string& type) {
  for (const std::size_t size : {two_to(15), two_to(26)}) {
    add("narrow_sum", count_name(size), type, [=](trial& t) {
      const input<float> in = values<float>(fit(size));
      const std::vector<Stored> narrow(in.x.begin(), in.x.end());
      const auto ctx = context_for();
      t.compare(ours([&] { benchmark::DoNotOptimize(sb::sum(ctx, narrow)); }),
                {summands<float, false>{in.x, in.x}.library<sb::fixed_tree>("`float`", 1)});
    });
  }
}

}  // namespace

void add_reductions() {
  using floats = std::span<const float>;
  add_sums<float>();
  add_sums<double>();
  add_narrow_sums<sb::half>("half");
  add_narrow_sums<sb::bfloat16>("bfloat16");
  const auto sum = [](int threads, floats x) { return sb::sum(context_for(threads), x); };
  const auto dot = [](int threads, floats x) {
    return sb::dot(context_for(threads), x.first(x.size() / 2), x.last(x.size() / 2));
  };
  const auto exact = [](int threads, floats x) {
    return sb::sum(context_for<sb::exact>(threads), x);
  };
  add_scaling("`sum`", array_to_number(sum), two_to(21), two_to(25));
  add_scaling("`dot`", array_to_number(dot), two_to(21), two_to(25));
  add_scaling("`exact` sum", array_to_number(exact), two_to(21), two_to(25));
}

}  // namespace bench
