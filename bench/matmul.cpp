// Matrix products, beside OpenBLAS.
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/packed_matrix.hpp>
#include <samebits/core/half.hpp>

#include "blas_peers.hpp"
#include "scaling.hpp"

namespace bench {
namespace {

template <class T>
sb::matrix_view<const T> factor(const T* x, int rows, int columns, bool transposed = false) {
  return transposed ? sb::matrix_view{x, columns, rows}.transposed()
                    : sb::matrix_view{x, rows, columns};
}

/// Our factors are stored as `Stored`, and OpenBLAS's in the result's type. With `Packs`, our b is
/// packed beforehand, and only it is `Stored`. Returns our GFLOP/s.
template <class Stored, bool Packs = false>
double time_product(trial& t, const std::string& column, peers::product p, int threads = 1) {
  using T = sb::arithmetic_t<Stored>;
  const auto size = [](int length) { return static_cast<std::size_t>(length); };
  for (int* length : {&p.m, &p.k, &p.n}) *length = static_cast<int>(fit(size(*length), 32));
  const std::vector<T> a = uniform_values<T>(size(p.m) * size(p.k), -1, 1, 1);
  const std::vector<T> b = uniform_values<T>(size(p.k) * size(p.n), -1, 1, 2);
  std::vector<T> c(size(p.m) * size(p.n));
  std::vector<side> sides;
  if (!peers::openblas_name().empty()) {
    sides.push_back(
        timed(column, [&] { peers::openblas<T>::multiply(p, a.data(), b.data(), c.data()); }));
  }
  const auto ctx = context_for(threads);
  const auto time_on = [&](const auto& our_a, const auto& right) {
    const auto left = factor(our_a.data(), p.m, p.k, p.a_transposed);
    const sb::matrix_view result{c.data(), p.m, p.n};
    const double seconds =
        t.compare(ours([&] { sb::matmul(ctx, left, right, result); }), sides, threads);
    return 2e-9 * p.m * p.k * p.n / seconds;
  };
  const auto as_b = [&](const std::vector<Stored>& stored) {
    return factor(stored.data(), p.k, p.n, p.b_transposed);
  };
  if constexpr (Packs) {
    return time_on(a, sb::packed_matrix{ctx, as_b({b.begin(), b.end()})});
  } else if constexpr (sb::real<Stored>) {
    return time_on(a, as_b(b));
  } else {
    return time_on(std::vector<Stored>(a.begin(), a.end()), as_b({b.begin(), b.end()}));
  }
}

template <class T>
void add_squares() {
  for (const int n : {16, 64, 128, 256, 512, 1024, 2048}) {
    const std::string row = std::to_string(n) + "³";
    add("matmul", row, type_name<T>,
        [n](trial& t) { t.note("GFLOP/s", time_product<T>(t, "OpenBLAS", {n, n, n})); });
    add("matmul_threads", row, type_name<T>, [n](trial& t) {
      t.note("GFLOP/s", time_product<T>(t, "OpenBLAS", {n, n, n}, run.all_threads));
    });
  }
}

std::string shape_name(int m, int k, int n) {
  return std::to_string(m) + " × " + std::to_string(k) + " × " + std::to_string(n);
}

/// OpenBLAS gets the weight as models store it: a row for each output.
void add_packed(int m, int k, int n) {
  for (const bool all : {false, true}) {
    add(on_threads("packed", all), shape_name(m, k, n), "float", [=](trial& t) {
      const peers::product p{m, k, n, false, true};
      time_product<float, true>(t, "`float`", p, thread_count(all));
      time_product<sb::half, true>(t, "`half`", p, thread_count(all));
      t.note("GFLOP/s", time_product<sb::bfloat16, true>(t, "`bfloat16`", p, thread_count(all)));
    });
  }
}

void add_shape(int m, int k, int n) {
  add("matmul_shapes", shape_name(m, k, n), "float", [=](trial& t) {
    time_product<float>(t, "Plain", {m, k, n});
    time_product<float>(t, "`b` transposed", {m, k, n, false, true});
    if (m > 1) time_product<float>(t, "`a` transposed", {m, k, n, true, false});
    if (k == n) time_product<sb::bfloat16>(t, "`bfloat16`", {m, k, n});
  });
}

}  // namespace

void add_matmul() {
  add_squares<float>();
  add_squares<double>();
  add_shape(1024, 1024, 1024);
  add_shape(64, 8, 256);
  add_shape(64, 256, 8);
  add_shape(64, 256, 1024);
  for (const int n : {256, 1024, 4096}) add_shape(1, n, n);
  for (const int m : {2, 4}) add_shape(m, 1024, 1024);
  add_shape(8, 1'000'000, 8);
  for (const int m : {1, 8, 128}) add_packed(m, 576, 3072);
  add_packed(128, 1536, 576);
  for (const int m : {1, 8}) add_packed(m, 576, 49152);
  const auto tall = [](int threads, std::span<const float> x, std::span<float> out) {
    const auto n = static_cast<int>(fit(512, 32));
    const int m = static_cast<int>(x.size()) / n;
    const auto left = factor(x.data(), m, n);
    const auto right = factor(x.data(), n, n);
    const sb::matrix_view result{out.data(), m, n};
    sb::matmul(context_for(threads), left, right, result);
  };
  add_scaling("`matmul` by 512 × 512", array_to_array(tall), two_to(18), two_to(20));
}

}  // namespace bench
