#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/nn.hpp>

#include "nn/cases.hpp"
#include "nn/contexts.hpp"
#include "nn/library_kit.hpp"
#include "nn/random_graph.hpp"
#include "nn/reference_kit.hpp"
#include "reference/exact.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"

namespace nn_operations_test {

namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using test::difference;
using test::nn::dimensions;
using test::nn::library_kit;
using test::nn::reference_kit;

/// The digest of all results, which are the reference's on every instruction set.
template <class T>
std::uint64_t check_operations(library_kit<T>&& ours, reference_kit<T>&& theirs) {
  std::vector<T> all;
  for (const std::string_view name : test::nn::operations) {
    CAPTURE(std::string{name});
    const std::vector<T> expected = theirs.differentiate(name);
    test::for_each_isa([&] { CHECK(difference(ours.differentiate(name), expected) == ""); });
    for (const T value : expected) all.push_back(value);
  }
  return reference::digest(all);
}

}  // namespace

TEST_CASE_TEMPLATE("nn: values and gradients have the reference's bits", T, float, double) {
  const dimensions d = test::nn::operation_sizes;
  CHECK(test::bits_of(check_operations<T>({test::nn::serial(), d}, reference_kit<T>{d})) ==
        test::nn::golden_operations<T>);
  // The second has enough units for panels of weights in both directions, and the third few rows.
  for (const dimensions sizes : {dimensions{2, 7, 33, 3},
                                 {2, 3, 3, (test::thrift == 1 ? 280 : 68) / sizeof(T)},
                                 {3, 2, 2, 9}}) {
    check_operations<T>({test::nn::hostile(sizes.rows), sizes}, reference_kit<T>{sizes});
  }
}

TEST_CASE("nn: random formulas have the reference's gradients") {
  for (std::size_t seed = 0; seed < 300 / test::thrift; ++seed) {
    CAPTURE(seed);
    const dimensions d{2, 1 + seed % 4, 1 + seed % 3, 1 + seed % 3};
    library_kit<float> ours{test::nn::hostile(seed), d};
    reference_kit<float> theirs{d};
    CHECK(difference(random_gradients(ours, seed), random_gradients(theirs, seed)) == "");
  }
}

TEST_CASE("nn: under exact, every sum is exact") {
  const dimensions d{3, 19, 18, 2};
  check_operations<float>({test::nn::hostile<sb::exact>(1), d},
                          reference_kit<float>{d, reference::exact_sum<std::vector<float>>});
}

TEST_CASE("nn: the caller's floating-point mode changes nothing") {
  library_kit<float> kit{test::nn::serial(), {2, 3, 4, 3}};
  for (const std::string_view name : test::nn::operations) {
    CAPTURE(std::string{name});
    const std::vector<float> expected = kit.differentiate(name);
    const test::in_mode mode{test::fp_modes.back()};
    CHECK(difference(kit.differentiate(name), expected) == "");
  }
}

TEST_CASE("nn: every operation passes a finite-difference check") {
  library_kit<double> kit{test::nn::serial(), {2, 3, 4, 2}};
  for (const std::string_view name : test::nn::operations) {
    CAPTURE(std::string{name});
    const std::vector<double> analytic = kit.differentiate(name);
    std::size_t at = 1;
    std::size_t moving = 0;
    double worst = 0;
    for (nn::parameter<double>& p : kit.all) {
      for (double& w : p.value().values()) {
        if (test::thrift != 1 && analytic[at] == 0) {  // most belong to other operations
          ++at;
          continue;
        }
        const double start = w;
        const auto loss_at = [&](double shift) {
          w = start + shift;
          kit.tape.clear();
          return test::nn::operation(kit, name).item();
        };
        const double slope = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
        w = start;
        const double error = std::fabs(slope - analytic[at++]) / (1 + std::fabs(slope));
        if (!(error <= worst)) worst = error;
        moving += slope != 0 ? 1 : 0;
      }
    }
    CHECK(worst < 1e-7);
    CHECK(moving > 4);
  }
}

TEST_CASE("nn: gradients do not depend on the order in which operands are evaluated") {
  const std::vector<float> values = test::order_sensitive<float>(100, 1, 2);
  nn::tape<float> tape{test::nn::serial()};
  std::vector<std::vector<float>> gradients;
  for (const bool backwards : {false, true}) {
    tape.clear();
    const nn::var<float> x = tape.variable(values, {100});
    nn::var<float> parts[3];
    for (int turn = 0; turn < 3; ++turn) {
      const int k = backwards ? 2 - turn : turn;
      parts[k] = k == 0 ? nn::tanh(x) : k == 1 ? nn::sigmoid(x) : nn::exp(x);
    }
    tape.backward(nn::sum(parts[0] + parts[1] + parts[2]));
    gradients.push_back(x.gradient().to_vector());
  }
  CHECK(difference(gradients[0], gradients[1]) == "");
}

TEST_CASE_TEMPLATE("nn: special values give the reference's bits", T, float, double) {
  const dimensions d{2, 6, 4, 4};
  library_kit<T> ours{test::nn::serial(), d};
  reference_kit<T> theirs{d};
  const std::vector<T> edges = test::edge_values<T>();
  for (const char* const name : {"a", "h", "c"}) {
    ours.all.at(name).value().assign(edges);
    theirs.use(name)->data = edges;
  }
  const auto results = [](auto& kit) {
    const auto a = kit.use("a");
    const auto b = kit.use("b");
    const auto lstm = kit.lstm(a, b, kit.use("c"));
    return std::vector{a + b,
                       a * b,
                       b / a,
                       -a,
                       relu(a),
                       tanh(a),
                       sqrt(a),
                       log(a),
                       softmax(a),
                       log_softmax(a),
                       sum(a, 1),
                       mean(a, 0),
                       mean(a, 1),
                       mse(a, b),
                       lstm.hidden,
                       lstm.cell,
                       kit.lstm(b, b, kit.use("c")).hidden,
                       kit.gru(a, b).hidden};
  };
  const auto expected = results(theirs);
  test::for_each_isa([&] {
    const auto actual = results(ours);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      CAPTURE(i);
      CHECK(difference(actual[i].to_vector(), expected[i]->data) == "");
    }
    // Moved elements keep their payloads.
    const nn::var<T> a = ours.use("a");
    const nn::var<T> joined = nn::concatenate(a, nn::transpose(nn::transpose(a)), 1);
    CHECK(difference(
              nn::gather(nn::slice(joined, 4, 4, 1), std::vector{0, 1, 2, 3, 4, 5}).to_vector(),
              edges) == "");
  });
}

TEST_CASE("nn: the float cells' sigmoid and tanh are within 2.5 ulp") {
  namespace cells = sb::detail::scalar::lanewise;
  const auto ulps = [](float got, double exact) {
    return std::fabs(static_cast<double>(got) - exact) / std::ldexp(1.0, std::ilogb(exact) - 23);
  };
  double worst = 0;
  for (std::uint32_t bits = 0x00800000; bits < 0x42ae0000; bits += 9973 * test::thrift) {
    const auto size = test::from_bits<float>(bits);
    for (const float x : {size, -size}) {
      const auto wide = static_cast<double>(x);
      worst = std::fmax(worst, ulps(cells::gate_sigmoid<float>(x), 1 / (1 + std::exp(-wide))));
      worst = std::fmax(worst, ulps(cells::gate_tanh<float>(x), std::tanh(wide)));
    }
  }
  CHECK(worst < 2.5);
}

TEST_CASE("nn: a custom operation joins the tape") {
  const auto ctx = test::nn::serial();
  nn::tape<double> tape{ctx};
  const std::vector<double> values{1, -2, 3};
  const nn::var<double> x = tape.variable(values, {3});
  const nn::var<double> fixed = tape.constant(values, {3});
  std::vector<bool> needed;
  const auto weighted_square = [&](const nn::var<double>& left, const nn::var<double>& right) {
    return nn::custom_operation(
        {},
        [](std::span<double> y, std::span<const double> a, std::span<const double> b) {
          y[0] = 0;
          for (std::size_t i = 0; i < a.size(); ++i) y[0] += a[i] * a[i] * b[i];
        },
        [&needed, held = std::vector{2.0}](nn::operand<double> y, nn::operand<double> a,
                                           nn::operand<double> b) {
          needed.push_back(b.needs_gradient);
          for (std::size_t i = 0; i < a.value.size(); ++i) {
            a.gradient[i] += y.gradient[0] * held[0] * a.value[i] * b.value[i];
            b.gradient[i] = y.gradient[0] * a.value[i] * a.value[i];
          }
        },
        left, right);
  };
  nn::var<double> loss = weighted_square(x, x) * 2;
  loss += weighted_square(x, fixed) + nn::sum(nn::detach(x) * nn::detach(x));
  CHECK(loss.item() == 2 * 20 + 20 + 14);
  tape.backward(loss);
  CHECK(x.gradient().to_vector() == std::vector<double>{8, 32, 72});  // 6 x² + 2 x²
  CHECK(needed == std::vector{false, true});
}

}  // namespace nn_operations_test
