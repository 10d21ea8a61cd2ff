#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <samebits/nn.hpp>

#include "nn/cases.hpp"
#include "nn/contexts.hpp"
#include "nn/library_kit.hpp"
#include "nn/range_cases.hpp"
#include "nn/reference_kit.hpp"
#include "reference/exact.hpp"
#include "support/allocations.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"

namespace nn_training_test {

namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using test::bits_of;
using test::nn::dimensions;
using test::nn::golden_sizes;
using test::nn::hostile;
using test::nn::library_kit;
using test::nn::on_threads;
using test::nn::reference_kit;

/// Enough for threads to share the kernels, the products and the sums.
constexpr dimensions shared_sizes =
    test::thrift == 1 ? dimensions{9, 130, 70, 40} : dimensions{2, 130, 3, 33};

template <class T, class Context>
test::pattern trained(const Context& ctx, const dimensions& d = golden_sizes,
                      bool with_adam = true) {
  return bits_of(library_kit<T>{ctx, d}.train(with_adam));
}

}  // namespace

TEST_CASE_TEMPLATE("nn: training gives the golden weights", T, float, double) {
  for (const bool with_adam : {true, false}) {
    if (test::thrift != 1 && with_adam != (sizeof(T) == 4)) continue;
    CAPTURE(with_adam);
    const std::uint64_t golden = with_adam ? test::nn::golden_adam<T> : test::nn::golden_sgd<T>;
    CHECK(bits_of(reference_kit<T>{golden_sizes}.train(with_adam)) == golden);
    test::for_each_isa(
        [&] { CHECK(trained<T>(on_threads(1), golden_sizes, with_adam) == golden); });
    const test::in_mode mode{test::fp_modes.back()};
    CHECK(trained<T>(hostile(3), golden_sizes, with_adam) == golden);
  }
}

TEST_CASE("nn: training under exact gives its golden weights") {
  reference_kit<float> theirs{golden_sizes, reference::exact_sum<std::vector<float>>};
  CHECK(bits_of(theirs.train(true)) == test::nn::golden_exact);
  CHECK(trained<float>(hostile<sb::exact>(2)) == test::nn::golden_exact);
}

TEST_CASE("nn: the weights do not depend on the thread count") {
  CHECK(trained<float>(on_threads(5), shared_sizes) == trained<float>(on_threads(1), shared_sizes));
}

TEST_CASE("nn: under fast_atomic, runs drift apart unless determinism is enabled") {
  library_kit<float> one{hostile<sb::fast_atomic>(1), golden_sizes};
  library_kit<float> other{hostile<sb::fast_atomic>(2), golden_sizes};
  library_kit<float> ordered{on_threads(1), golden_sizes};
  CHECK(one.train(false) != other.train(false));
  static_cast<void>(ordered.train(false));
  const std::vector<float> drifted = one.all.at("lstm.bias_ih").gradient().to_vector();
  const std::vector<float> expected = ordered.all.at("lstm.bias_ih").gradient().to_vector();
  for (std::size_t i = 0; i < drifted.size(); ++i) {
    CHECK(drifted[i] == doctest::Approx(expected[i]).epsilon(1e-4).scale(1e-3));
  }
  sb::enable_determinism();
  CHECK(trained<float>(hostile<sb::fast_atomic>(1)) == test::nn::golden_adam<float>);
  sb::enable_determinism(false);
}

TEST_CASE("nn: steps after the first allocate nothing") {
  const auto check = [](library_kit<float>&& kit) {
    nn::adam<float> adam{kit.all};
    const dimensions& d = kit.sizes;
    std::vector<std::vector<int>> tokens(3);
    for (std::uint64_t seed = 0; seed < 3; ++seed)
      tokens[seed] = test::nn::indices(d.steps * d.rows, d.tokens(), seed);
    const std::vector<int> labels = test::nn::indices(d.rows, d.columns, 1);
    const std::vector<float> target(d.rows * d.units);
    const auto step = [&] {
      kit.tape.clear();
      kit.all.zero_gradients();
      const nn::var<float> x =
          nn::reshape(kit.table(kit.tape, tokens[adam.steps()]), {d.steps, d.rows, d.columns});
      const nn::var<float> h = kit.dropout(kit.gru(x, kit.lstm(x).hidden).hidden, adam.steps(), 0);
      kit.tape.backward(nn::softmax_cross_entropy(kit.dense(h), labels) +
                        nn::mse(h, kit.tape.constant(target, h.shape())));
      kit.all.clip_gradient_norm(1);
      adam.step();
    };
    CHECK(test::allocations_in(step) > 0);
    CHECK(test::allocations_in(step) == 0);
    CHECK(test::allocations_in(step) == 0);
  };
  check({on_threads(1), shared_sizes});
  check({on_threads(4), shared_sizes});
  check({hostile<sb::exact>(1), golden_sizes});
  check({hostile<sb::fast_atomic>(1), golden_sizes});
}

TEST_CASE("nn: an optimiser's steps and state are all that it needs to resume") {
  const dimensions d{2, 3, 4, 3};
  library_kit<float> first{on_threads(1), d};
  library_kit<float> second{on_threads(1), d};
  nn::adam<float> original{first.all};
  nn::adam<float> resumed{second.all};
  CHECK(original.kind() == "adam");
  CHECK(original.state()[3].name == "lstm.weight_ih.second_moment");
  first.step(original);
  first.step(original);
  for (const auto& p : first.all) second.all.at(p.name()).value() = p.value();
  for (std::size_t i = 0; i < original.state().size(); ++i)
    resumed.state()[i] = original.state()[i];
  resumed.set_steps(original.steps());
  first.step(original);
  second.step(resumed);
  CHECK(first.all.digest() == second.all.digest());
  resumed.set_learning_rate(0);
  second.step(resumed);
  CHECK(first.all.digest() == second.all.digest());
}

TEST_CASE("nn: gradients add up until zeroed, and are clipped only above the limit") {
  nn::parameters<float> all{on_threads(1)};
  nn::parameter<float>& p = all.add("p", {2});
  nn::parameter<float>& q = all.add("q", {});
  nn::tape<float> tape{on_threads(1)};
  for (int pass = 0; pass < 2; ++pass) {
    tape.clear();
    tape.backward(nn::sum(tape.use(p) * tape.constant(std::vector{1.5F, 2.0F}, {2})) +
                  6 * tape.use(q));
  }
  CHECK(all.gradient_norm() == 13);
  all.clip_gradient_norm(13.5);
  CHECK(p.gradient().to_vector() == std::vector{3.0F, 4.0F});
  all.clip_gradient_norm(6.5);
  CHECK(p.gradient().to_vector() == std::vector{1.5F, 2.0F});
  CHECK(q.gradient().to_vector() == std::vector{6.0F});
  all.zero_gradients();
  all.clip_gradient_norm(1);
  CHECK(bits_of(all.gradient_norm()) == 0);
}

TEST_CASE_TEMPLATE("nn: norms, clipping, means and losses leave the range only with their value", T,
                   float, double) {
  test::for_each_isa([] { test::nn::check_range<T>(on_threads(1)); });
  const test::in_mode mode{test::fp_modes.back()};
  test::nn::check_range<T>(hostile(1));
}

TEST_CASE_TEMPLATE("nn: clipping agrees with long double, for all sizes of limits and gradients", T,
                   float, double) {
  using limits = std::numeric_limits<T>;
  if (std::numeric_limits<long double>::max_exponent < 4 * limits::max_exponent) return;
  std::vector<T> sizes{limits::denorm_min(), 1, limits::max()};
  for (int e = limits::min_exponent - limits::digits + 2; e < limits::max_exponent;
       e += limits::max_exponent / 32 - 1) {
    sizes.push_back(std::ldexp(static_cast<T>(1.37), e));
  }
  samebits::nn::parameters<T> all{on_threads(1)};
  samebits::nn::tensor<T>& gradient = all.add("p", {sizes.size() + 1}).gradient();
  long double worst = 0;
  for (const T largest : sizes) {
    std::vector<T> values{-largest};
    for (const T size : sizes) values.push_back(size <= largest ? size : 0);
    long double squares = 0;
    for (const long double g : values) squares += g * g;
    for (const T limit : sizes) {
      gradient.assign(values);
      all.clip_gradient_norm(limit);
      const std::vector<T> clipped = gradient.to_vector();
      const long double factor = std::min(limit / std::sqrt(squares), 1.0L);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const long double right = values[i] * factor;
        const long double unit =
            std::max<long double>(std::abs(right), limits::min()) * limits::epsilon();
        const long double error = std::abs(clipped[i] - right) / unit;
        if (std::isnan(error) || error > worst) worst = error;
      }
    }
  }
  CHECK(worst < 3);
}

TEST_CASE("nn: huge and tiny gradients train with the reference's bits") {
  constexpr std::size_t count = 37;
  const std::vector<float> g = test::order_sensitive<float>(count);
  float largest = 0;
  for (const float each : g) largest = std::max(largest, std::abs(each));
  test::for_each_isa([&] {
    nn::parameters<float> all{on_threads(1)};
    nn::parameter<float>& ours = all.add("p", {count});
    nn::adam<float> adam{all, {.beta2 = 0.001}};
    reference::nn::tape<float> tape{reference::tree_sum<std::vector<float>>, {}};
    const std::vector theirs{tape.make({count}, std::vector<float>(count))};
    reference::nn::optimizer<float> expected{true, 0.001, 0, 0.9, 0.001};
    for (const int exponent : {0, 127, 70, -70, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64}) {
      std::vector<float>& gradient = theirs[0]->gradient;
      for (std::size_t i = 0; i < count; ++i) gradient[i] = std::ldexp(g[i] / largest, exponent);
      ours.gradient().assign(gradient);
      adam.step();
      expected.step(theirs);
      CHECK(test::difference(adam.state()[1].value.to_vector(), expected.v) == "");
      CHECK(test::difference(ours.value().to_vector(), theirs[0]->data) == "");
      all.clip_gradient_norm(1e-25);
      reference::nn::clip(theirs, 1e-25);
      CHECK(test::difference(ours.gradient().to_vector(), gradient) == "");
    }
  });
}

TEST_CASE("nn: a gradient that is infinite or NaN spreads as it is clipped") {
  nn::parameters<float> all{on_threads(1)};
  nn::tensor<float>& gradient = all.add("p", {2}).gradient();
  const auto clipped = [&](std::uint32_t first) {
    gradient.assign(std::vector{test::from_bits<float>(first), -2.0F});
    all.clip_gradient_norm(1);
    return gradient.to_vector();
  };
  test::for_each_isa([&] {
    CHECK(bits_of(clipped(0x7f800000)[0]) == 0x7fc00000);
    CHECK(bits_of(clipped(0x7f800000)[1]) == 0x80000000);
    CHECK(bits_of(clipped(0x7fc00000)[1]) == 0x7fc00000);
  });
}

TEST_CASE("nn: a shard gets its rows of the batch's dropout") {
  nn::tape<float> tape{on_threads(1)};
  const nn::var<float> x = tape.constant(test::order_sensitive<float>(9 * 13), {9, 13});
  const auto stream = on_threads(1).rng("dropout");
  CHECK(nn::dropout(nn::slice(x, 4, 3), stream, 0.5, 4).to_vector() ==
        nn::slice(nn::dropout(x, stream, 0.5), 4, 3).to_vector());
}

TEST_CASE("nn: under exact, the rows that picked one are summed before the gradient gains them") {
  nn::parameters<float> all{on_threads(1)};
  nn::parameter<float>& table = all.add("table", {3});
  table.gradient().assign(std::vector{-0.0F, 1.0F, -0.0F});
  nn::tape<float> tape{hostile<sb::exact>(1)};
  const nn::var<float> rows = nn::gather(tape.use(table), std::vector{1, 2, 1});
  tape.backward(nn::sum(rows * tape.constant(std::vector{0x1p-24F, 5.0F, 0x1p-60F}, {3})));
  CHECK(test::difference(table.gradient().to_vector(), std::vector{-0.0F, 1.0F, 5.0F}) == "");
}

}  // namespace nn_training_test
