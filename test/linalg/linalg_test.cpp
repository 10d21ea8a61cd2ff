#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "golden/harness.hpp"
#include "linalg/cases.hpp"
#include "sampling/fit.hpp"
#include "support/allocations.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace linalg_test {
namespace {

using cpu = golden::platform<sb::sequential, std::vector>;
using test::any_host;
using body_type = std::function<void(const any_host&)>;
using test::message_of;

any_host alone() { return any_host{42, sb::detail::executor{}}; }

/// Each instruction set on one thread, and each schedule.
void each(const body_type& body) {
  test::for_each_isa([&] { body(alone()); });
  test::for_each_schedule(
      [&](const auto& ctx) { body(any_host{42, sb::detail::executor{ctx.schedule(), ""}}); });
}

/// For large cases: one thread, and tasks in a shuffled order.
void twice(const body_type& body) {
  const sb::shuffled how{1};
  body(alone());
  body(any_host{42, sb::detail::executor{how, ""}});
}

TEST_CASE_TEMPLATE("qr has the reference's bits in any batch, layout and schedule", T, float,
                   double) {
  const shape shapes[] = {{0, 3, 3},  {2, 0, 3},   {2, 3, 0},  {1, 1, 1},  {5, 1, 4},
                          {19, 3, 3}, {9, 12, 7},  {4, 5, 12}, {2, 13, 9}, {3, 33, 17},
                          {1, 7, 70}, {1, 32, 32}, {1, 35, 40}};
  for (const shape& s : shapes) {
    for (const bool complete : {false, true}) check_qr<T, cpu>(each, s, complete, seeded<T>(s, 1));
  }
  for (const shape& s : {shape{8, 5, 4}, {8, 14, 13}, {8, 257, 3}})
    check_qr<T, cpu>(each, s, false, hard<T>(s));
  for (const shape& s :
       {shape{1, 100, 131}, {1, 530, 35}, {1, 4400, 3}, {2, 1300, 1}, {1, 300, 7}, {1, 4100, 11}}) {
    if (test::thrift == 1 || s.columns == 3) check_qr<T, cpu>(twice, s, false, seeded<T>(s, 2));
  }
}

TEST_CASE_TEMPLATE("cholesky has the reference's bits, statuses and errors", T, float, double) {
  const shape shapes[] = {{0, 3, 3},   {2, 0, 0},   {1, 1, 1},   {19, 3, 3}, {5, 12, 12},
                          {3, 13, 13}, {1, 32, 32}, {2, 33, 33}, {1, 70, 70}};
  for (const shape& s : shapes) {
    for (const bool upper : {false, true}) {
      check_cholesky<T, cpu>(each, s, upper, dominant<T>(s.batches, s.rows, 1));
    }
  }
  for (const std::size_t n : {3U, 37U})
    check_cholesky<T, cpu>(each, {5, n, n}, false, indefinite<T>(n));
  check_cholesky<T, cpu>(twice, {1, 139, 139}, false, dominant<T>(1, 139, 2));
}

TEST_CASE_TEMPLATE("triangular_solve has the reference's bits, and uses one triangle", T, float,
                   double) {
  const shape shapes[] = {{0, 3, 2},  {2, 0, 2},  {2, 3, 0},   {1, 1, 1},   {19, 3, 2},
                          {5, 12, 3}, {2, 70, 1}, {2, 33, 18}, {1, 5, 290}, {1, 32, 41}};
  for (const bool upper : {false, true}) {
    for (const shape& s : shapes) {
      for (const bool unit : {false, true}) check_solve<T, cpu>(each, s, {upper, unit});
    }
    for (const shape& s : {shape{9, 3, 4}, {1, 3, 40}}) check_solve<T, cpu>(each, s, {upper}, true);
    check_solve<T, cpu>(twice, {1, 163, 35}, {upper});
    check_solve<T, cpu>(each, {1, 229, 1}, {upper});
  }
}

TEST_CASE("factorizations work on 16-bit floats as float") {
  check_16_bits<cpu>(alone(), 5, 3);
  check_16_bits<cpu>(alone(), 2, 37);
}

TEST_CASE("cholesky holds no copy of a 16-bit batch, and still writes nothing if one fails") {
  for (const std::size_t n : {3U, 17U}) {
    const shape s{200'000 / test::thrift / (n * n), n, n};
    auto values = converted<sb::bfloat16>(dominant<float>(s.batches, n, 1));
    values.back() = sb::bfloat16{-1.0F};
    stored<sb::bfloat16, cpu> a{s, 0, values};
    sb::detail::trim_workspace(0);
    const std::size_t before = test::heap_used().bytes;
    const std::string message = message_of([&] { sb::cholesky(alone(), a.view(), a.view()); });
    CHECK(test::heap_used().bytes - before < (16 << 10));
    CHECK(message.find("matrix " + std::to_string(s.batches - 1) + " of") != std::string::npos);
    check_same(a.values(), values);
  }
}

/// The greatest error of qᵀ q = gain² I and of q r = a, the second relative to `size`.
double qr_error(const matrix<float>& a, const matrix<float>& q, const matrix<float>& r, double size,
                double gain = 1) {
  double worst = 0;
  const auto note = [&](double error) {
    worst = std::abs(error) <= worst ? worst : std::abs(error);
  };
  for (std::size_t j = 0; j < q.columns; ++j) {
    for (std::size_t k = 0; k <= j; ++k) {
      double sum = j == k ? -gain * gain : 0;
      for (std::size_t i = 0; i < q.rows; ++i) sum += double{q(i, j)} * q(i, k);
      note(sum);
      REQUIRE(std::isfinite(sum));
    }
  }
  for (std::size_t at = 0; at < a.cells.size(); ++at) {
    double sum = -double{a.cells[at]};
    for (std::size_t k = 0; k < q.columns; ++k) {
      sum += double{q(at / a.columns, k)} * r(k, at % a.columns);
    }
    note(sum / size);
    REQUIRE(std::isfinite(sum));
  }
  return worst;
}

sb::tensor_view<float> view_of(matrix<float>& x) { return {x.cells, {x.rows, x.columns}}; }

TEST_CASE("qr is right for huge, tiny, graded and rank-deficient matrices") {
  const shape s{7, 45, 37};
  const std::vector<float> all = hard<float>(s);
  for (std::size_t b = 0; b < s.batches; ++b) {
    CAPTURE(b);
    matrix<float> a = matrix_of(all, s, b);
    matrix<float> q{s.rows, s.columns};
    matrix<float> r{s.columns, s.columns};
    sb::qr(alone(), view_of(a), view_of(q), view_of(r));
    double size = 0x1p-124;  // subnormals have fewer digits
    for (const float cell : a.cells) size = std::max(size, double{std::abs(cell)});
    CHECK(qr_error(a, q, r, size) < 3e-6);
  }
}

TEST_CASE("orthogonal has the reference's bits, is orthogonal, and favours no sign") {
  check_orthogonal<float, cpu>(each, 5, 40);
  check_orthogonal<double, cpu>(each, 37, 34);
  check_orthogonal<float, cpu>(each, 0, 4);
  check_orthogonal<float, cpu>(each, 2, 257);
  matrix<float> q{70, 40};
  sb::orthogonal(alone(), sb::rng<>{1}, view_of(q), 2);
  CHECK(qr_error({0, 0}, q, q, 1, 2) < 4e-6);
  // In three dimensions each element is uniform from -1 to 1.
  std::vector<std::vector<double>> counts(9, std::vector<double>(8));
  q = {3, 3};
  for (int seed = 0; seed < 2000 / test::thrift; ++seed) {
    sb::orthogonal(alone(), sb::rng<>{seed}, view_of(q));
    for (std::size_t at = 0; at < 9; ++at) ++counts[at][std::size_t(3.9999F * (q.cells[at] + 1))];
  }
  for (const auto& cell : counts) CHECK(test::misfit(cell) < test::fit_limit);
}

TEST_CASE("factorizations and solves give PyTorch's values") {
  for (test::vector_case& line : test::read_vectors("torch_linalg.txt")) {
    const std::string call = line.word();
    const shape s{line.decimal(), line.decimal(), line.decimal()};
    const bool first = line.decimal() != 0;
    const bool second = line.decimal() != 0;
    INFO(call, " ", s.rows, " x ", s.columns);
    const auto compare = [&](const std::vector<double>& result) {
      const std::vector<double> weights = seeded<double>({1, 1, result.size()}, 9);
      std::vector<double> sums = line.array<double>();
      for (std::size_t i = 0; i < result.size(); ++i)
        sums[i % sums.size()] -= result[i] * weights[i];
      for (const double error : sums) CHECK(std::abs(error) < 2e-11);
    };
    std::vector<double> values = seeded<double>(s, 1);
    for (std::size_t at = 0; call == "qr" && second && at < values.size(); ++at) {
      if (at / s.columns % s.rows > at % s.columns) values[at] = 0;
    }
    stored<double, cpu> x{s, 0, values};
    if (call == "qr") {
      const std::size_t inner = first ? s.rows : std::min(s.rows, s.columns);
      stored<double, cpu> q{{s.batches, s.rows, inner}, 0};
      stored<double, cpu> r{{s.batches, inner, s.columns}, 0};
      sb::qr(alone(), x.view(), q.view(), r.view());
      compare(q.values());
      compare(r.values());
      continue;
    }
    stored<double, cpu> a{{s.batches, s.rows, s.rows}, 0, dominant<double>(s.batches, s.rows, 2)};
    if (call == "cholesky") {
      sb::cholesky(alone(), a.view(), x.view(), {first});
    } else {
      sb::triangular_solve(alone(), a.view(), x.view(), x.view(), {first, second});
    }
    compare(x.values());
  }
}

TEST_CASE("factorizations stay within their tensors, and take any batch axes") {
  test::guarded_pages in_pages{1 << 17};
  test::guarded_pages out_pages{1 << 17};
  for (const std::size_t n : {3U, 13U, 67U}) {
    const std::vector<float> values = dominant<float>(6, n, 1);
    stored<float, cpu> flat{{6, n, n}, 0, values};
    stored<float, cpu> expected{{6, n, n}, 0};
    using view = const sb::tensor_view<float>&;
    const auto compare = [&](void (*call)(view, view)) {
      call(flat.view(), expected.view());
      for (const bool last : {false, true}) {
        const auto in = last ? in_pages.place_last(values) : in_pages.place(values, 0);
        const auto out = last ? out_pages.place_last(values) : out_pages.place(values, 0);
        call(sb::tensor_view{in, {2, 3, n, n}}.transposed(0, 1),
             sb::tensor_view{out, {2, 3, n, n}}.transposed(0, 1));
        check_same(std::vector(out.begin(), out.end()), expected.values());
      }
    };
    compare([](view a, view r) { sb::qr(alone(), a, r); });
    compare([](view a, view l) { sb::cholesky(alone(), a, l); });
    compare([](view a, view x) { sb::triangular_solve(alone(), a, a, x); });
    compare([](view a, view x) { sb::triangular_solve(alone(), a.transposed(), a, x, {true}); });
  }
}

TEST_CASE("factorizations take less scratch memory than their tensors, and a fixed amount") {
  const auto check = [](std::size_t elements, const std::function<void()>& call) {
    sb::detail::trim_workspace(0);
    const std::size_t before = test::heap_used().bytes;
    call();
    CHECK(test::heap_used().bytes - before < elements * sizeof(float) + (160 << 10));
  };
  const std::size_t many = 100'000 / test::thrift;
  for (const shape& s : {shape{1, many, 1}, {1, 1, many}, {many / 500, 17, 17}, {1, 70, 70}}) {
    const std::size_t k = std::min(s.rows, s.columns);
    stored<float, cpu> a{s, 0};
    stored<float, cpu> q{{s.batches, s.rows, k}, 0};
    stored<float, cpu> r{{s.batches, k, s.columns}, 0};
    check(2 * s.size(), [&] { sb::qr(alone(), a.view(), q.view(), r.view()); });
    stored<float, cpu> l{{s.batches, k, k}, 0, dominant<float>(s.batches, k, 1)};
    check(s.batches * k * k, [&] { sb::cholesky(alone(), l.view(), l.view()); });
    check(s.size(), [&] { sb::triangular_solve(alone(), l.view(), r.view(), r.view()); });
  }
}

TEST_CASE("factorizations and draws name a bad argument, and write nothing") {
  std::vector<float> memory(400, 1);
  std::vector<std::int64_t> status(3);
  const std::function at = [&](std::size_t i, const sb::per_axis<>& sizes) {
    return sb::tensor_view{&memory[100 * i], sizes};
  };
  const auto check = [](const std::function<void()>& call, const std::string& part) {
    const std::string message = message_of(call);
    CHECK_MESSAGE(message.find(part) != std::string::npos, message);
  };
  const any_host ctx = alone();
  const sb::rng<> stream{1};
  const auto a = at(0, {3, 3});
  const auto tall = at(1, {3, 2});
  check([&] { sb::qr(ctx, at(0, {3}), tall); }, "qr: a is (3) but needs at least two axes");
  check([&] { sb::qr(ctx, tall, a, at(2, {2, 2})); }, "q is (3, 3) but must be (3, 2)");
  check([&] { sb::qr(ctx, tall, a, at(2, {1, 2})); }, "r is (1, 2) but must be (2, 2)");
  check([&] { sb::qr(ctx, a, a, a); }, "q overlaps r");
  check([&] { sb::cholesky(ctx, tall, tall); }, "a is (3, 2) but its matrices must be square");
  check([&] { sb::cholesky(ctx, a, tall); }, "l is (3, 2) but must be (3, 3)");
  check([&] { sb::cholesky(ctx, a, a, status); }, "status is (3) but must be ()");
  check([&] { sb::triangular_solve(ctx, a, tall.transposed(), tall); },
        "b has 2 rows, but a has 3");
  check([&] { sb::triangular_solve(ctx, a, tall, at(2, {3, 3})); },
        "x is (3, 3) but must be (3, 2)");
  check([&] { sb::triangular_solve(ctx, at(0, {2, 3, 3}), tall, tall); }, "does not broadcast");
  check([&] { sb::triangular_solve(ctx, a, at(2, {3, 3}), a); }, "x overlaps a");
  check([&] { sb::orthogonal(ctx, stream, at(0, {2, 3, 3})); }, "must be a matrix");
  check([&] { sb::orthogonal(ctx, stream, a, INFINITY); }, "gain must be finite");
  check([&] { sb::dirichlet(ctx, stream, a, tall); }, "concentrations is (3, 3), which does not");
  check([&] { sb::dirichlet(ctx, stream, a, at(1, {})); }, "out needs at least one axis");
  check([&] { sb::dirichlet(ctx, stream, a, a, -1); }, "offset is negative");
  check([&] { sb::dirichlet(ctx, stream, a, a, std::uint64_t{1} << 63); }, "do not fit in 64 bits");
  check([] { sb::beta_distribution{1, 0}; }, "beta_distribution: b must be positive, but is 0");
  const float bad[] = {1, -2};
  check([&] { sb::dirichlet_row(stream, 0, bad, 2, memory.data()); },
        "must be positive, but is -2");
  check_same(memory, std::vector<float>(400, 1));
  check_bad_concentration<cpu>(ctx);
  sb::cholesky(ctx, a, at(2, {3, 3}), sb::tensor_view{&status[1], {}});
  CHECK(status == std::vector<std::int64_t>{0, 2, 0});
}

TEST_CASE_TEMPLATE("dirichlet and beta draws have the reference's bits", T, float, double) {
  for (const std::size_t size : {0U, 1U, 2U, 3U, 6U, 13U, 34U}) {
    check_dirichlet<T, cpu>(each, size == 0 ? 0 : 13, size, size);
  }
  check_dirichlet<T, cpu>(each, 400, 3, (std::uint64_t{1} << 33) / 3 - 100);
  check_dirichlet<T, cpu>(each, 2, 1100, 0);
  for (std::size_t first = 0; first < 13; ++first) {
    const std::vector<T> shapes = concentrations<T>(11, first);
    check_beta<T, cpu>(each, shapes[0], shapes[1], first == 0 ? 1100 : 20, first << 59 | first);
    std::vector<T> row = shapes;
    sb::dirichlet_row(sb::rng<>{3}, first, row.data(), row.size(), row.data());
    check_same(row, reference::dirichlet(reference::stream<>::of_seed(3), shapes, first));
  }
}

TEST_CASE("beta draws in bulk are the single ones, also on another engine") {
  const sb::rng<sb::threefry4x64> stream{1};
  const sb::beta_distribution dist{0.5F, 2};
  std::vector<float> out(40);
  sb::generate(alone(), stream, dist, out, 3);
  for (std::size_t i = 0; i < out.size(); ++i) CHECK(out[i] == dist(stream, 3 + i));
}

TEST_CASE_TEMPLATE("beta draws and parts of Dirichlet rows fit mpmath's distribution", T, float,
                   double) {
  constexpr std::size_t count = 40'000 / test::thrift;
  for (test::vector_case& line : test::read_vectors("mpmath_beta.txt")) {
    const auto a = line.value<double>();
    const auto b = line.value<double>();
    const std::vector<double> edges = line.array<double>();
    const std::vector<double> chances = line.array<double>();
    INFO(a, " and ", b);
    const auto misfit = [&](const std::vector<T>& values) {
      std::vector<double> counts(chances.size());
      for (const T x : values) {
        ++counts[std::size_t(std::upper_bound(edges.begin(), edges.end(), x) - edges.begin())];
      }
      return test::misfit(counts, chances);
    };
    std::vector<T> x(count);
    sb::generate(alone(), sb::rng<>{1}, sb::beta_distribution<T>{a, b}, x);
    CHECK(misfit(x) < test::fit_limit);
    const double mean = a / (a + b);
    const double variance = mean * (1 - mean) / (a + b + 1);
    double moments[3]{};
    for (const T value : x) {
      const double z = (value - mean) / std::sqrt(variance);
      moments[0] += z / count;
      moments[1] += z * z / count;
      moments[2] += (z * z - 1) * (z * z - 1) / count;
    }
    CHECK(std::abs(moments[0]) < 4 / std::sqrt(count));
    CHECK(std::abs(moments[1] - 1) < 4 * std::sqrt(moments[2] / count));

    // The sum of some parts is a beta draw.
    const T shapes[] = {T(a / 4), T(b), T(3 * a / 4)};
    std::vector<T> rows(3 * count);
    sb::dirichlet(alone(), sb::rng<>{2}, shapes, sb::tensor_view{rows, {count, 3}});
    for (std::size_t i = 0; i < count; ++i) x[i] = rows[3 * i] + rows[3 * i + 2];
    CHECK(misfit(x) < test::fit_limit);
    if (test::thrift != 1) continue;
    sb::generate(alone(), sb::rng<>{1}, sb::beta_distribution<T>{1.25 * a, b}, x);
    CHECK(misfit(x) > 2 * test::fit_limit);
  }
}

}  // namespace
}  // namespace linalg_test
