// What solvers need, beside Eigen and plain loops.
#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <samebits/samebits.hpp>

#include "meshes.hpp"
#include "scaling.hpp"
#include "scatter_peers.hpp"
#include "solvers_peers.hpp"

namespace bench {
namespace solving {
namespace {

/// Numbers of entries or values, by where they lie.
constexpr std::pair<const char*, std::size_t> sizes[] = {
    {"L2", 20'000}, {"L3", 400'000}, {"Memory", 12'000'000}};

using sparsity_maker = std::function<sparsity(std::size_t entries)>;

template <class T, class Index>
struct linear_system {
  explicit linear_system(const sparsity& a)
      : starts(a.starts.begin(), a.starts.end()),
        columns(a.columns.begin(), a.columns.end()),
        in{values<T>(columns.size())},
        x(uniform_values<T>(starts.size() - 1, -1, 1)),
        y(x.size()) {}

  void multiply(int threads) {
    sb::matmul(context_for(threads), sb::csr_view{starts, columns, in.x, x.size()}, x, y);
  }

  std::vector<Index> starts;
  std::vector<Index> columns;
  input<T> in;
  std::vector<T> x;
  std::vector<T> y;
};

template <class T, class Index>
void add_product(const std::string& row, const std::string& variant, const sparsity_maker& make) {
  add("sparse", row, variant, [=](trial& t) {
    for (const auto& [column, entries] : sizes) {
      linear_system<T, Index> p{make(fit(entries))};
      t.compare(ours([&] { p.multiply(1); }), {timed(column, [&] {
                  peers::sparse_product<T, Index>(p.starts, p.columns.data(), p.in.x.data(),
                                                  p.x.data(), p.y.data());
                })});
    }
  });
}

void add_products(const std::string& row, const sparsity_maker& make) {
  add_product<float, std::int32_t>(row, "float", make);
  add_product<double, std::int32_t>(row, "double", make);
  add_product<double, std::int64_t>(row, "double, 64-bit indices", make);
}

template <class T>
void add_assembly(const std::string& row, std::size_t corners, bool of_matrix) {
  add("plan", row, type_name<T>, [=](trial& t) {
    for (const auto& [column, count] : sizes) {
      const mesh m = mesh_of(corners, fit(count) / corners / (of_matrix ? corners : 1));
      const std::vector<int> index = of_matrix ? matrix_entries(m) : m.elements;
      const input<T> in = values<T>(index.size());
      std::vector<T> out(static_cast<std::size_t>(std::ranges::max(index)) + 1);
      const sb::scatter_plan plan{context_for(), index, out.size()};
      t.compare(
          ours([&] { sb::scatter_add(context_for(), plan, in.x, out); }),
          {timed(column, [&] { peers::scatters<T>::add_values(index, in.x.data(), out.data()); })});
    }
  });
}

template <std::size_t... K>
void add_moments(std::index_sequence<K...> /*others*/) {
  constexpr std::size_t count = sizeof...(K) + 1;
  add("sums", std::to_string(count) + " sums of products", "double", [](trial& t) {
    for (const auto& [column, size] : sizes) {
      const std::size_t n = fit(size) / count + 40;  // so that the arrays use different cache sets
      const input<double> in = values<double>(count * n);
      const auto terms = [m = in.x.data(), n](std::size_t i) {
        return std::array{m[i], m[i] * m[(K + 1) * n + i]...};
      };
      std::array<double, count> totals{};
      t.compare(ours([&] { sb::sums_into(context_for(), n, terms, totals); }),
                {timed(column, [&] { peers::moments<count>(n, in.x.data(), totals.data()); })});
    }
  });
}

void add_step() {
  add("sums", "A step of conjugate gradients", "double", [](trial& t) {
    for (const auto& [column, size] : sizes) {
      const std::size_t n = fit(size) / 4;
      std::vector<double> arrays = uniform_values<double>(4 * n, -1, 1);
      double* const p = arrays.data();
      double* const q = p + n;
      double* const x = q + n;
      double* const r = x + n;
      const double alpha = p[0];
      const auto step = [=](std::size_t i) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        return r[i] * r[i];
      };
      t.compare(ours([&] { benchmark::DoNotOptimize(sb::sums(context_for(), n, step)); }),
                {timed(column, [&] { peers::gradient_step(n, alpha, p, q, x, r); })});
    }
  });
}

template <class T>
void add_complex(const std::string& place, std::size_t size) {
  add("complex", place, type_name<T>, [=](trial& t) {
    using peer = peers::complex_sums<T>;
    const std::size_t n = fit(size) / 4;
    const input<T> in = values<T>(4 * n);
    const std::span x{reinterpret_cast<const std::complex<T>*>(in.x.data()), n};
    const std::span y{x.data() + n, n};
    t.compare(ours([&] { benchmark::DoNotOptimize(sb::sum(context_for(), x)); }),
              {timed("`sum`, beside a loop", [&] { peer::loop_sum(x); }),
               timed("`sum`, beside Eigen", [&] { peer::eigen_sum(x); })});
    t.compare(ours([&] { benchmark::DoNotOptimize(sb::dotc(context_for(), x, y)); }),
              {timed("`dotc`, beside a loop", [&] { peer::loop_dot(x, y.data()); }),
               timed("`dotc`, beside Eigen", [&] { peer::eigen_dot(x, y.data()); })});
  });
}

void add_clause(bool all) {
  const std::string row = all ? "OpenMP's clause, all threads" : "OpenMP's clause, one thread";
  add("clause", row, "double", [threads = thread_count(all)](trial& t) {
    for (const auto& [column, size] : sizes) {
      const input<double> in = values<double>(fit(size));
      t.compare(ours([&] { peers::openmp_exact_squares(in.x, threads); }),
                {timed(column, [&] { peers::openmp_squares(in.x, threads); })}, threads);
    }
  });
}

std::function<void()> stencil_product(std::size_t count, int threads) {
  return [threads, p = std::make_shared<linear_system<float, std::int32_t>>(stencil(5, count))] {
    p->multiply(threads);
  };
}

std::function<void()> triangle_assembly(std::size_t count, int threads) {
  const mesh m = mesh_of(3, count / 3);
  return [threads, in = values<float>(m.elements.size()),
          plan = std::make_shared<sb::scatter_plan>(context_for(), m.elements, m.nodes),
          out = std::make_shared<std::vector<float>>(m.nodes)] {
    sb::scatter_add(context_for(threads), *plan, in.x, *out);
  };
}

std::function<void()> triangle_planning(std::size_t count, int threads) {
  return [threads, m = std::make_shared<mesh>(mesh_of(3, count / 3))] {
    benchmark::DoNotOptimize(sb::scatter_plan{context_for(threads), m->elements, m->nodes}.size());
  };
}

}  // namespace
}  // namespace solving

void add_solvers() {
  using namespace solving;
  for (const int points : {5, 7, 27}) {
    add_products("Stencil of " + std::to_string(points),
                 [=](std::size_t entries) { return stencil(points, entries); });
  }
  for (const auto& [low, high] : {std::pair{5, 9}, {1, 32}, {20, 120}}) {
    add_products("Rows of " + std::to_string(low) + " to " + std::to_string(high),
                 [from = low, to = high](std::size_t entries) { return band(from, to, entries); });
  }
  add_products("Rows of 3, and four full ones",
               [](std::size_t entries) { return band(3, 3, entries, 4); });
  for (const auto& [name, corners] :
       {std::pair{"Hexahedra", 8U}, {"Tetrahedra", 4U}, {"Triangles", 3U}}) {
    for (const bool of_matrix : {false, true}) {
      const std::string row = std::string{name} + (of_matrix ? ", matrix" : ", vector");
      add_assembly<float>(row, corners, of_matrix);
      add_assembly<double>(row, corners, of_matrix);
    }
  }
  add_moments(std::make_index_sequence<1>{});
  add_moments(std::make_index_sequence<3>{});
  add_moments(std::make_index_sequence<7>{});
  add_step();
  for (const auto& [place, size] : sizes) {
    add_complex<float>(place, size);
    add_complex<double>(place, size);
  }
  add_clause(false);
  add_clause(true);
  add_scaling("Sparse product, stencil of 5", stencil_product, two_to(20), two_to(23));
  add_scaling("`scatter_add` by a plan, triangles", triangle_assembly, two_to(20), two_to(23));
  add_scaling("Making that plan", triangle_planning, two_to(18), two_to(21));
  add_scaling("`sums`, two", array_to_number([](int threads, std::span<const float> x) {
                return sb::sums(context_for(threads), x.size(),
                                [x](std::size_t i) { return std::array{x[i], x[i] * x[i]}; })[1];
              }));
}

}  // namespace bench
