// Matrix products on one thread beside OpenBLAS, and 16-bit storage beside floats.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/samebits.hpp>

#include "compare.hpp"
#include "matmul_peers.hpp"

namespace bench {
namespace {

namespace sb = samebits;

constexpr sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> alone{1};

template <class T>
std::vector<T> values(std::size_t count, int stream) {
  std::vector<sb::arithmetic_t<T>> wide(count);
  sb::generate(alone, alone.rng(stream), sb::uniform<sb::arithmetic_t<T>>{-1, 1}, wide);
  std::vector<T> x(count);
  sb::transform(alone, wide, x, std::identity{});
  return x;
}

template <class T>
sb::matrix_view<const T> factor(const std::vector<T>& x, int rows, int columns, bool transposed) {
  return transposed ? sb::matrix_view{x.data(), columns, rows}.transposed()
                    : sb::matrix_view{x.data(), rows, columns};
}

/// Our factors are stored as `Stored`, and OpenBLAS's in the result's type. `orders` has N or T for
/// each factor.
template <class Stored>
void add_product(const std::string& type, int m, int k, int n, std::string_view orders = "NN") {
  using T = sb::arithmetic_t<Stored>;
  const peers::product p{m, k, n, orders[0] == 'T', orders[1] == 'T'};
  const std::string shape = std::to_string(m) + "x" + std::to_string(k) + "x" + std::to_string(n);
  add("matmul/" + type + "/" + shape + "/" + std::string{orders} + "/vs_openblas",
      [p](benchmark::State& state) {
        if (peers::openblas_name().empty()) {
          state.SkipWithError("OpenBLAS is not installed. On Debian: apt-get install libopenblas0");
          return;
        }
        const auto size = [](int rows, int columns) {
          return static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns);
        };
        const std::vector<Stored> a = values<Stored>(size(p.m, p.k), 1);
        const std::vector<Stored> b = values<Stored>(size(p.k, p.n), 2);
        const std::vector<T> peer_a = values<T>(a.size(), 1);
        const std::vector<T> peer_b = values<T>(b.size(), 2);
        std::vector<T> c(size(p.m, p.n));
        const auto left = factor(a, p.m, p.k, p.a_transposed);
        const auto right = factor(b, p.k, p.n, p.b_transposed);
        const sb::matrix_view result{c.data(), p.m, p.n};
        compare(
            state, c.size() * size(2, p.k), [&] { sb::matmul(alone, left, right, result); },
            [&] { peers::openblas_multiply(p, peer_a.data(), peer_b.data(), c.data()); },
            "GFLOP/s");
      });
}

/// The peer is our own sum of as many floats.
template <class Stored>
void add_narrow_sums(const std::string& type, std::size_t count) {
  const std::string name = "/fixed_tree/" + type + "/" + size_name(2 * count) + "/vs_float";
  add("sum" + name, [count](benchmark::State& state) {
    const std::vector<Stored> x = values<Stored>(count, 1);
    const std::vector<float> wide = values<float>(count, 1);
    compare(
        state, count, [&] { benchmark::DoNotOptimize(sb::sum(alone, x)); },
        [&] { benchmark::DoNotOptimize(sb::sum(alone, wide)); }, "G/s");
  });
}

}  // namespace

void add_matmul() {
  if (!peers::openblas_name().empty()) benchmark::AddCustomContext("BLAS", peers::openblas_name());
  for (const int side : {16, 64, 128, 256, 512, 1024, 2048})
    add_product<float>("float", side, side, side);
  for (const int side : {64, 1024}) add_product<double>("double", side, side, side);
  add_product<sb::bfloat16>("bfloat16", 1024, 1024, 1024);
  for (const char* orders : {"NT", "TN"}) add_product<float>("float", 1024, 1024, 1024, orders);
  for (const char* orders : {"NN", "NT", "TN"}) {
    add_product<float>("float", 64, 8, 256, orders);
    add_product<float>("float", 64, 256, 8, orders);
    add_product<float>("float", 64, 256, 1024, orders);
  }
  for (const char* orders : {"NN", "NT"}) {
    for (const int side : {256, 1024, 4096}) add_product<float>("float", 1, side, side, orders);
    add_product<sb::bfloat16>("bfloat16", 1, 4096, 4096, orders);
    add_product<float>("float", 4, 1024, 1024, orders);
    add_product<float>("float", 8, 1'000'000, 8, orders);
  }
  for (const std::size_t count : {128 * kib, 64 * mib}) {
    add_narrow_sums<sb::half>("half", count);
    add_narrow_sums<sb::bfloat16>("bfloat16", count);
  }
}

}  // namespace bench
