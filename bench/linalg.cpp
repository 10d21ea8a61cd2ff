// Factorizations and solves beside PyTorch and OpenBLAS, and Dirichlet draws beside PyTorch and
// <random>.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/factorizations.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/random/beta.hpp>
#include <samebits/random/dirichlet.hpp>

#include "blas_peers.hpp"
#include "compare.hpp"
#include "data.hpp"
#include "sampling_peers.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

enum class factoring : std::uint8_t { qr, cholesky, solve };

/// QR takes m x n. The others take a triangle of m x m, and a solve n columns.
template <class T>
void compare_factoring(trial& t, factoring what, std::size_t batch, std::size_t m, std::size_t n,
                       int threads) {
  const std::size_t side_of_square = what == factoring::qr ? n : m;
  const std::vector<T> x = uniform_values<T>(batch * m * n, -1, 1);
  std::vector<T> square = uniform_values<T>(batch * side_of_square * side_of_square, -1, 1, 1);
  for (std::size_t i = 0; i < batch * side_of_square; ++i) {
    square[i * side_of_square + i % side_of_square] = static_cast<T>(2 * m);
  }
  std::vector<T> result(x.size());
  const sb::tensor_view in{x, {batch, m, n}};
  const sb::tensor_view out{result, {batch, m, n}};
  const sb::tensor_view a{square, {batch, side_of_square, side_of_square}};
  const auto ctx = context_for(threads);
  const side our_side = ours([&] {
    if (what == factoring::qr) sb::qr(ctx, in, out, a);
    if (what == factoring::cholesky) sb::cholesky(ctx, a, out);
    if (what == factoring::solve) sb::triangular_solve(ctx, a, in, out);
  });

  std::vector<side> others = torch_sides("linalg.factor", threads,
                                         {static_cast<std::size_t>(what), sizeof(T), batch, m, n});
  // LAPACK works in place, so it needs a copy first.
  const auto lapack = [&] {
    using blas = peers::openblas<T>;
    std::ranges::copy(what == factoring::cholesky ? square : x, result.begin());
    for (std::size_t b = 0; b < batch; ++b) {
      T* const cells = result.data() + b * m * n;
      const auto rows = static_cast<int>(m);
      if (what == factoring::qr) blas::qr(rows, static_cast<int>(n), cells);
      if (what == factoring::cholesky) blas::cholesky(rows, cells);
      if (what == factoring::solve) blas::solve(rows, static_cast<int>(n), &a(b, 0, 0), cells);
    }
  };
  if (!peers::openblas_name().empty()) {
    peers::openblas_use_threads(threads);
    others.push_back(timed("OpenBLAS", lapack));
  }
  t.note("µs", 1e6 * t.compare(our_side, others, threads));
}

template <class T>
void add_factoring(factoring what, const std::string& row, std::size_t batch, std::size_t m,
                   std::size_t n) {
  for (const bool all : {false, true}) {
    add(on_threads("linalg", all), row, type_name<T>, [=](trial& t) {
      compare_factoring<T>(t, what, fit(batch, 8), fit(m, 8), fit(n, 8), thread_count(all));
    });
  }
}

/// With two parts, it times `beta_distribution`.
void add_dirichlet_row(const std::string& row, std::size_t parts, std::size_t thousandths) {
  add("dirichlet", row, "float", [=](trial& t) {
    const std::size_t rows = fit(two_to(15) / parts);
    const std::vector<float> shapes(parts, static_cast<float>(thousandths) / 1000);
    std::vector<float> out(rows * parts);
    const auto ctx = context_for();
    const side our_side = ours([&] {
      if (parts == 2) {
        sb::generate(ctx, ctx.rng(), sb::beta_distribution{shapes[0], shapes[1]},
                     std::span{out}.first(rows));
      } else {
        sb::dirichlet(ctx, ctx.rng(), shapes, sb::tensor_view{out, {rows, parts}});
      }
    });
    std::vector<side> others = torch_sides("linalg.dirichlet", 1, {rows, parts, thousandths});
    others.push_back(
        timed("`<random>`", [&] { peers::std_dirichlet(shapes[0], parts, std::span{out}); }));
    t.note_time(t.compare(our_side, others), rows);
  });
}

}  // namespace

void add_linalg() {
  for (const factoring what : {factoring::qr, factoring::cholesky, factoring::solve}) {
    const std::string name = what == factoring::qr         ? "QR, "
                             : what == factoring::cholesky ? "Cholesky, "
                                                           : "Solve, ";
    for (const std::size_t n : {64U, 256U, 1024U}) {
      add_factoring<float>(what, name + count_name(n), 1, n, n);
      add_factoring<double>(what, name + count_name(n), 1, n, n);
    }
    add_factoring<float>(what, name + "2,000 of 4", 2000, 4, 4);
    add_factoring<float>(what, name + "500 of 16", 500, 16, 16);
  }
  add_factoring<float>(factoring::qr, "QR, 20,000 × 8", 1, 20000, 8);
  add_factoring<float>(factoring::solve, "Solve, 1,024, one column", 1, 1024, 1);
  add_dirichlet_row("Beta, both 0.2", 2, 200);
  add_dirichlet_row("Beta, both 2.5", 2, 2500);
  add_dirichlet_row("Dirichlet, 100 of 0.5", 100, 500);
}

}  // namespace bench
