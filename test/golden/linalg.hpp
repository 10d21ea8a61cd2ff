// Pinned answers of factorizations, solves, and orthogonal, Dirichlet and beta draws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/factorizations.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/random/beta.hpp>
#include <samebits/random/dirichlet.hpp>
#include <samebits/random/orthogonal.hpp>

#include "golden/harness.hpp"
#include "reference/linalg.hpp"
#include "support/data.hpp"

namespace golden::linalg {

namespace sb = samebits;

template <class T, class Platform>
void factor_cases(Platform& on, std::size_t batches, std::size_t m, std::size_t n,
                  const std::uint64_t (&pinned)[4]) {
  std::vector<T> x = test::order_sensitive<T>(m * n, 1, 1);
  for (std::size_t i = 0; i < n; ++i) x[i * n + i] = 200;
  const reference::matrix<T> whole{m, n, x};
  const reference::matrix<T> top{n, n, {x.data(), x.data() + n * n}};
  const auto repeated = [&](const reference::matrix<T>& one) {
    std::vector<T> all;
    for (std::size_t b = 0; b < batches; ++b)
      all.insert(all.end(), one.cells.begin(), one.cells.end());
    return all;
  };
  const auto input = on.array(x);
  auto tall = on.template zeros<T>(batches * m * n);
  auto square = on.template zeros<T>(batches * n * n);
  const auto a = sb::tensor_view{input, {m, n}}.broadcast_to({batches, m, n});
  const sb::tensor_view out{square, {batches, n, n}};
  sb::qr(on.context(), a, sb::tensor_view{tall, {batches, m, n}}, out);
  on.check("qr's q", pinned[0], tall,
           [&] { return repeated(reference::householder{whole, n}.q()); });
  on.check("qr's r", pinned[1], square,
           [&] { return repeated(reference::householder{whole, n}.r()); });
  sb::cholesky(on.context(), a.slice(1, 0, n), out);
  on.check("cholesky", pinned[2], square, [&] {
    int status = 0;
    return repeated(reference::cholesky(top, status));
  });
  sb::triangular_solve(on.context(), a.slice(1, 0, n), a.slice(1, 0, n), out, {.upper = true});
  on.check("triangular_solve", pinned[3], square,
           [&] { return repeated(reference::triangular_solve(top, top, true, false)); });
}

template <class T, class Platform>
void draw_cases(Platform& on, const std::uint64_t (&pinned)[3]) {
  const sb::rng<> stream{5};
  const auto plain = reference::stream<>::of_seed(5);
  auto out = on.template zeros<T>(60);
  sb::orthogonal(on.context(), stream, sb::tensor_view{out, {5, 12}}, 2);
  on.check("orthogonal", pinned[0], out,
           [&] { return reference::orthogonal<T>(plain, 5, 12, 2).cells; });
  const std::vector<T> shapes{0x1p-7, 0.5, 0.125, 1, 40};
  const auto concentrations = on.array(shapes);
  sb::dirichlet(on.context(), stream, concentrations, sb::tensor_view{out, {12, 5}}, 3);
  on.check("dirichlet", pinned[1], out, [&] {
    return reference::tabulate(
        60, 15, [&](std::uint64_t i) { return reference::dirichlet(plain, shapes, i / 5)[i % 5]; });
  });
  sb::generate(on.context(), stream, sb::beta_distribution<T>{0.25, 3}, out, 7);
  on.check("beta_distribution", pinned[2], out, [&] {
    return reference::tabulate(
        60, 7, [&](std::uint64_t i) { return reference::dirichlet<T>(plain, {0.25, 3}, i)[0]; });
  });
}

template <class Platform>
void run(Platform& on) {
  factor_cases<float>(
      on, 1, 260, 34,
      {0x16e2d7281da325ca, 0xee5259995e5b48b7, 0x876af7c07716a4ca, 0x47ac55862c25522a});
  factor_cases<float>(
      on, 4, 5, 4,
      {0x9369e30b75629142, 0xba4834f53da7fba8, 0x40d8ccc102d16874, 0x6e2fe35a2abcdd57});
  draw_cases<float>(on, {0xbbc2a70987811bca, 0xf5d3852a96bed1a2, 0x767094b76edd23da});
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  factor_cases<double>(
      on, 1, 36, 34,
      {0x057297289fc4e637, 0xbd91048a5d020beb, 0x5224741ddcb1b02c, 0x8a6fe1512a6cad2d});
  draw_cases<double>(on, {0x3598bf77fd0d0637, 0x5a20d51f5eb84404, 0x44f1a33182dbcff0});
#endif
}

}  // namespace golden::linalg
