// Element-wise calls on tensors of any strides and storage.
#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include <samebits/algorithm/activations.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "elementwise/cases.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/laid_out.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace elementwise_test {

using test::any_host;
using test::guarded_bytes;

const any_host alone{0, sb::detail::executor{}};

TEST_CASE("each element-wise formula has the reference's bits") {
  test::for_each_isa([] {
    check_formulas<guarded_bytes, float>(alone);
    check_formulas<guarded_bytes, double>(alone);
  });
}

TEST_CASE("formulas read every second element, and nothing after the last") {
  const std::vector<float> rows = hard_inputs<float>();
  const std::size_t n = rows.size() / 3;
  std::vector<float> spread(2 * rows.size() - 1);
  for (std::size_t i = 0; i < rows.size(); ++i) spread[2 * i] = rows[i];
  const array<guarded_bytes, float> inputs{spread, placing{{{3, n}, {2 * n, 2}}, {3, n}}};
  const std::vector<float> expected = all_results(rows);
  std::vector<std::uint8_t> flags(n);
  test::for_each_isa([&] {
    std::vector<float> out(formula_count * n);
    call_all(alone, inputs.view, sb::tensor_view{out, {formula_count, n}}, sb::tensor_view{flags});
    CHECK(test::difference(out, expected) == "");
  });
}

TEST_CASE("copy converts between number types, and keeps the bits within one") {
  test::for_each_isa([] { check_conversions<guarded_bytes>(alone); });
}

TEST_CASE("no stride, storage type or schedule changes an element") {
  const sb::shuffled hostile{1};
  const sb::threads team{3};
  std::uint64_t seed = 0;
  const auto check = [&](const sb::detail::executor& how, int rounds, std::size_t most) {
    const any_host ctx{0, how};
    rounds = rounds / test::thrift + 8;
    check_layouts<guarded_bytes, float, float>(ctx, ++seed, rounds, most);
    check_layouts<guarded_bytes, double, double>(ctx, ++seed, rounds, most);
    check_layouts<guarded_bytes, sb::bfloat16, sb::half>(ctx, ++seed, rounds, most);
  };
  test::for_each_isa([&] { check(sb::detail::executor{}, 240, 8000); });
  check({hostile, ""}, 80, 3000);
  check({team, ""}, 8, 160000 / test::thrift);
}

TEST_CASE("functions of tensors have the bits of those of ranges, and allocate nothing") {
  const std::vector<float> x = test::order_sensitive<float>(37 * 41, 1, 2);
  std::vector<float> flat(x.size());
  std::vector<float> turned(x.size());
  const sb::tensor_view from = sb::tensor_view{x, {37, 41}}.transposed();
  const sb::tensor_view to{turned, {41, 37}};
  const auto differences = [&] {
    std::size_t count = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      count += test::bits_of(flat[i]) != test::bits_of(to(i % 41, i / 41)) ? 1U : 0U;
    }
    return count;
  };
  sb::log(alone, x, flat);
  CHECK(test::allocations_in([&] { sb::log(alone, from, to); }) == 0);
  CHECK(differences() == 0);
  sb::pow(alone, x, 3, flat);
  sb::pow(alone, from, 3, to);
  CHECK(differences() == 0);

  const std::vector<sb::half> gate(x.begin(), x.end());
  std::vector<sb::bfloat16> fused(x.size());
  std::vector<sb::bfloat16> apart(x.size());
  sb::gated_silu(alone, gate, x, fused);
  sb::silu(alone, gate, apart);
  sb::multiply(alone, apart, x, apart);
  CHECK(test::difference(fused, apart) == "");
}

TEST_CASE("element-wise formulas give PyTorch's values") {
  auto lines = test::read_vectors("torch_elementwise.txt");
  std::vector<double> rows = lines[0].array<double>();
  const std::size_t n = rows.size() / 3;
  std::vector<double> out(formula_count * n);
  std::vector<std::uint8_t> flags(n);
  call_all(alone, sb::tensor_view{rows, {3, n}}, sb::tensor_view{out, {formula_count, n}},
           sb::tensor_view{flags});
  std::size_t line = 1;
  for (std::size_t row = 0; row < formula_count; ++row) {
    const std::string name{reference::elementwise::formulas<double>[row].name};
    if (name == "round") continue;  // PyTorch has none that takes ties away from 0
    CAPTURE(name);
    REQUIRE(lines.at(line).word() == name);
    const std::vector<double> theirs = lines[line++].array<double>();
    const double tolerance = name == "multiply_add" || name.ends_with("_gradient") ? 1e-14 : 0;
    for (std::size_t i = 0; i < n; ++i) {
      const double ours = out[row * n + i];
      CAPTURE(i);
      CHECK((ours == theirs[i] || (std::isnan(ours) && std::isnan(theirs[i])) ||
             std::fabs(ours - theirs[i]) < tolerance * std::fabs(ours)));
    }
  }
}

TEST_CASE("element-wise calls name a bad argument, and write nothing") {
  std::vector<float> x(12, 1);
  const sb::tensor_view rows{x, {3, 4}};
  const sb::tensor_view<float> three{x.data(), {3}};
  const sb::tensor_view<float> repeated{x.data(), {3, 4}, {0, 1}};
  const auto row = rows.select(0, 0);
  CHECK(test::message_of([&] { sb::clamp(alone, rows, 2, three, rows); }) ==
        "samebits::clamp: high is (3), which does not broadcast to out's (3, 4)");
  CHECK(test::message_of([&] { sb::copy(alone, 0, repeated); }) ==
        "samebits::copy: elements of out share memory: it is (3, 4) with strides (0, 1)");
  CHECK(test::message_of([&] { sb::log(alone, row, rows); }) ==
        "samebits::log: out overlaps x at a distance of 0 bytes; it must be the same elements or "
        "apart");
  CHECK(test::message_of([&] { sb::pow(alone, rows, 16777217, rows); }) ==
        "samebits::pow: the exponent 16777217 is odd, but in the elements' type it would be even");
  CHECK(x == std::vector<float>(12, 1));
  sb::copy(alone, 5, rows.slice(1, 1, 2, 2));
  sb::negative(alone, rows.slice(1, 1, 2, 2), rows.slice(1, 0, 2, 2));  // interleaved is apart
  CHECK(x == std::vector<float>{-5, 5, -5, 5, -5, 5, -5, 5, -5, 5, -5, 5});
}

}  // namespace elementwise_test
