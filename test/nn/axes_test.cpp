// Operations on any axes, attention, and frozen parameters.
#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/nn.hpp>
#include <samebits/nn/attention.hpp>
#include <samebits/nn/statistics.hpp>

#include "nn/axes_cases.hpp"
#include "nn/axes_kit.hpp"
#include "nn/contexts.hpp"
#include "nn/library_kit.hpp"
#include "nn/recorded.hpp"
#include "nn/transformer.hpp"
#include "reference/exact.hpp"
#include "reference/nn_axes.hpp"
#include "reference/xxh64.hpp"
#include "support/allocations.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"

namespace nn_axes_test {

namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using test::bits_of;
using test::difference;
using test::nn::check_recorded;
using test::nn::serial;
using floats = std::vector<float>;
using doubles = std::vector<double>;

template <class T>
struct reference_kit {
  using var = reference::nn::var<T>;
  using list = std::vector<T>;
  using shape = reference::nn::sizes;
  using flags = std::vector<std::uint8_t>;
  using curve = reference::activations::curve;

  reference::nn::tape<T> tape;
  std::vector<var> variables;
  list results;
  var loss = tape.make({}, {0});

  explicit reference_kit(T (*sum)(const list&) = reference::tree_sum<list>) : tape{sum, {}} {}

  var variable(const shape& of) {
    const list values = test::order_sensitive<T>(reference::nn::count(of), variables.size(), 1);
    return variables.emplace_back(tape.make(of, values));
  }

  void count(var y) {
    for (const std::size_t size : y.shape()) results.push_back(static_cast<T>(size));
    for (const T value : y->data) results.push_back(value);
    loss = loss + sum(y * tape.make(y.shape(), test::order_sensitive<T>(y.size(), y.size(), 1)));
  }

  list differentiate(std::string_view name) {
    test::nn::axes_formula(*this, name);
    tape.backward(loss);
    for (const var x : variables) {
      for (const T value : x->gradient) results.push_back(value);
    }
    return results;
  }

  static var matmul(var a, var b) { return batched_matmul(a, b); }
  static var log_softmax(var x, int axis) { return softmax(x, axis, true); }

  static var softmax(var x, int axis, bool logarithm = false) {
    return transpose(reference::nn::softmax(transpose(x, axis, -1), logarithm), axis, -1);
  }

  static var activations(var x) {
    return activated(x, curve::gelu) * activated(activated(x, curve::silu), curve::gelu_tanh);
  }

  static var joined(var x) {
    return reshape(select(concatenate(slice(x, 1, 3, 3), x, 3), 1, 2), {55, 6});
  }

  static var where(const flags& mask, const shape& of, var a, var b) {
    using reference::nn::where;
    return where(mask, of, a, b) * where(mask, of, number(a, 3), a);
  }

  static var reduce(std::string_view name, var x, const std::vector<int>& axes, bool keep) {
    const auto with = [&](bool least) {
      return over(x, axes, keep, [&](var rows) {
        if (name == "sums") return sum(rows, 1);
        if (name == "means") return mean(rows, 1);
        if (name == "variances") return variance(rows, keep ? 1 : 0);
        return least ? extreme(rows, reference::minimum{}) : extreme(rows, reference::maximum{});
      });
    };
    return name == "extremes" ? with(false) * with(true) : with(false);
  }

  var causal(var q, var k, var v) {
    return attend(q, k, v, tape.make({0}, {}), {.causal = true, .offset = 0});
  }

  static var masked(var q, var k, var v, const flags& mask, var bias) {
    flags all;
    for (std::size_t i = 0; i < 8 * mask.size(); ++i) all.push_back(mask[i % mask.size()]);
    return attend(q, k, v, bias, {.scale = 0.25, .mask = all});
  }

  var side_by_side(var q, var k, var v) {
    const auto apart = [](var x, std::size_t heads) {
      return transpose(reshape(x, {2, x.shape()[1], heads, x.shape()[2] / heads}), 1, 2);
    };
    const var y = attend(apart(q, 4), apart(k, 2), apart(v, 2), tape.make({0}, {}),
                         {.causal = true, .window = 6});
    return reshape(transpose(y, 1, 2), {2, 5, 12});
  }
};

doubles seeded(std::size_t count, std::uint64_t seed) {
  return test::order_sensitive<double>(count, seed, 1);
}

void append(doubles& all, const doubles& more) { all.insert(all.end(), more.begin(), more.end()); }

}  // namespace

TEST_CASE_TEMPLATE("nn: operations on any axes have the reference's bits", T, float, double) {
  test::nn::axes_kit<T> kit{test::nn::hostile(1)};
  std::vector<T> all;
  for (const std::string_view name : test::nn::axes_formulas) {
    CAPTURE(std::string{name});
    const std::vector<T> expected = reference_kit<T>{}.differentiate(name);
    test::for_each_isa([&] { CHECK(difference(kit.differentiate(name), expected) == ""); });
    for (const T value : expected) all.push_back(value);
  }
  CHECK(bits_of(reference::digest(all)) == test::nn::golden_axes<T>);
}

TEST_CASE("nn: under exact, sums over any axes are exact") {
  test::nn::axes_kit<float> kit{test::nn::hostile<sb::exact>(1)};
  for (const std::string_view name : test::nn::axes_formulas) {
    CAPTURE(std::string{name});
    CHECK(difference(kit.differentiate(name),
                     reference_kit<float>{reference::exact_sum<floats>}.differentiate(name)) == "");
  }
}

TEST_CASE("nn: operations on any axes match PyTorch") {
  test::nn::axes_kit<double> kit{serial()};
  for (const std::string_view name : test::nn::axes_formulas)
    check_recorded(name, kit.differentiate(name));
}

TEST_CASE("nn: multi_head_attention matches PyTorch") {
  nn::parameters<double> all{serial()};
  const nn::multi_head_attention<double> layer{all, "a", serial().rng(), 12, 3};
  std::string names;
  for (std::size_t i = 0; i < all.size(); ++i) {
    doubles values = seeded(all[i].shape().count(), i);
    for (double& value : values) value /= 8;
    all[i].value().assign(values);
    names += all[i].name() + all[i].shape().text();
  }
  CHECK(names ==
        "a.in_proj_weight(36, 12)a.in_proj_bias(36)a.out_proj.weight(12, 12)a.out_proj.bias(12)");
  nn::tape<double> tape{serial()};
  const auto x = tape.variable(seeded(120, 10), {2, 5, 12});
  const auto memory = tape.variable(seeded(168, 11), {2, 7, 12});
  const auto y = layer(layer(x, {.causal = true}), memory, memory,
                       {.mask = {test::nn::holes(14, 3), {2, 1, 1, 7}}});
  tape.backward(sum(y * tape.constant(seeded(120, 120), y.shape())));
  doubles results = y.to_vector();
  for (const auto& input : {x, memory}) append(results, input.gradient().to_vector());
  for (const auto& p : all) append(results, p.gradient().to_vector());
  check_recorded("layer", results);
}

TEST_CASE("nn: attention's dropout takes a stream for each row of the whole batch") {
  const sb::rng<> stream{5};
  const floats values = test::order_sensitive<float>(120, 1, 1);
  const sb::tensor_view x{values.data(), {2, 3, 5, 4}};
  const std::vector streams{stream.child(7), stream.child(8)};
  const sb::attention_options options{.dropout = 0.5, .streams = streams};
  std::vector<floats> expected(4, floats(120));
  const auto out = [&](std::size_t i) { return sb::tensor_view{expected[i].data(), x.shape()}; };
  sb::attention(serial(), x, x, x, out(0), options);
  sb::attention_gradient(serial(), x, x, x, out(0), x, out(1), out(2), out(3), options);

  nn::tape<float> tape{serial()};
  const auto fixed = tape.constant(values, {2, 3, 5, 4});
  const auto k = tape.variable(values, fixed.shape());
  const auto y = attention(fixed, k, fixed, {.dropout = 0.5, .stream = stream, .first_row = 7});
  tape.backward(sum(y * fixed));
  CHECK(y.to_vector() == expected[0]);
  CHECK(k.gradient().to_vector() == expected[2]);
}

TEST_CASE("nn: a transformer trains to one digest, and only its first step allocates") {
  const auto check = [](test::nn::transformer&& model) {
    model.step();
    CHECK(test::allocations_in([&] { model.step(); }) == 0);
    model.step();
    CHECK(bits_of(model.all.digest()) == test::nn::golden_transformer);
  };
  check(test::nn::transformer{serial()});
  check(test::nn::transformer{test::nn::hostile(2)});
}

TEST_CASE("nn: operations on any axes allocate only in their first step") {
  nn::tape<float> tape{test::nn::on_threads(2)};
  const floats values = test::order_sensitive<float>(6000, 1, 1);
  const auto step = [&] {
    tape.clear();
    const auto x = tape.variable(values, {3, 5, 20, 20});
    const auto y = matmul(softmax(x, 1), mean(x, 0)) - max(x, {0, 2}, {.keep_axes = true});
    tape.backward(sum(variance(cumulative_sum(y, 1), {1, -1})));
  };
  step();
  CHECK(test::allocations_in(step) == 0);
}

TEST_CASE("nn: optimisers pass frozen parameters by, as PyTorch's do") {
  for (const bool with_adam : {true, false}) {
    nn::parameters<double> all{serial()};
    nn::parameter<double>& a = all.add("a", {5});
    nn::parameter<double>& buffer = all.add_buffer("buffer", {});
    nn::parameter<double>& b = all.add("b", {5});
    a.value().assign(seeded(5, 0));
    b.value().assign(seeded(5, 1));
    buffer.value().assign(doubles{1});
    nn::adam<double> adam{all, {.learning_rate = 0.1, .weight_decay = 0.2}};
    nn::sgd<double> sgd{all, {.momentum = 0.9}};
    nn::tape<double> tape{serial()};
    for (int step = 0; step < 6; ++step) {
      all.unfreeze();
      if (step == 0 || step == 2 || step == 3) b.freeze();
      tape.clear();
      all.zero_gradients();
      const auto y = tape.use(a) * tape.use(b) * tape.use(b) * tape.use(buffer);
      tape.backward(sum(y * tape.constant(seeded(5, 5), {5})));
      CHECK((b.gradient().to_vector() == doubles(5)) == b.is_frozen());
      (with_adam ? static_cast<nn::optimizer<double>&>(adam) : sgd).step();
    }
    doubles results = a.value().to_vector();
    append(results, b.value().to_vector());
    check_recorded(with_adam ? "adam" : "sgd", results);
    CHECK(buffer.value().to_vector() == doubles{1});
    CHECK(sgd.state().size() == 2);
  }
}

TEST_CASE("nn: freezing a layer changes no other gradient, and leaves it out of the norm") {
  test::nn::library_kit<float> whole{serial(), {2, 3, 4, 3}};
  static_cast<void>(whole.gradients_of(test::nn::training_loss(whole, 0)));
  test::nn::library_kit<float> kit{serial(), whole.sizes};
  for (const char* const name : {"table", "lstm", "gru", "gru.bias_ih", "dense.weight", "h"}) {
    kit.all.unfreeze();
    kit.all.freeze(name);
    kit.tape.clear();
    static_cast<void>(kit.gradients_of(test::nn::training_loss(kit, 0)));
    for (const auto& p : kit.all) {
      const floats full = whole.all.at(p.name()).gradient().to_vector();
      CHECK(p.is_frozen() == p.name().starts_with(name));
      CHECK(difference(p.gradient().to_vector(), p.is_frozen() ? floats(full.size()) : full) == "");
    }
  }
  kit.all.freeze();
  CHECK(test::message_of([&] {
          kit.tape.backward(test::nn::training_loss(kit, 0));
        }).ends_with("or only frozen ones"));
  CHECK(kit.all.gradient_norm() == 0);
  kit.all.unfreeze("one");
  kit.all.at("one").gradient().assign(floats{-4});
  const floats before = kit.dense.bias().gradient().to_vector();
  CHECK(kit.all.gradient_norm() == 4);
  kit.all.clip_gradient_norm(1);
  CHECK(kit.all.at("one").gradient().to_vector() == floats{-1});
  CHECK(kit.dense.bias().gradient().to_vector() == before);
}

TEST_CASE("nn: a gradient starts as +0, wherever that shows") {
  nn::parameters<float> all{serial()};
  nn::parameter<float>& p = all.add("p", {});
  nn::tape<float> tape{serial()};
  for (const bool by_pointer : {false, true}) {
    tape.clear();
    all.zero_gradients();
    if (by_pointer) *p.gradient().data() = -0.0F;
    if (!by_pointer) p.gradient().assign(floats{-0.0F});
    tape.backward(tape.use(p) * 2 * -0.0F);
    CHECK(bits_of(p.gradient().to_vector()[0]) == 0);
  }
  tape.clear();
  float seen = 1;
  tape.backward(-0.0F * nn::custom_operation(
                            {}, [](auto y, auto /*x*/) { y[0] = 0; },
                            [&](auto y, auto /*x*/) { seen = y.gradient[0]; },
                            tape.variable(floats{1}, {})));
  CHECK(bits_of(seen) == 0);
}

TEST_CASE("nn: where and the extremes keep hidden and infinite elements out of gradients") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  nn::tape<float> tape{serial()};
  const auto x = tape.variable(floats{-infinity, -infinity, 1, infinity}, {2, 2});
  const auto y = tape.variable(floats{std::numeric_limits<float>::quiet_NaN(), 2}, {2});
  const auto chosen = nn::where({std::vector{false, true}, {2}}, y, 5);
  CHECK(chosen.to_vector() == floats{5, 2});
  tape.backward(sum(max(x, 1)) + sum(chosen));
  CHECK(x.gradient().to_vector() == floats{0.5, 0.5, 0, 1});
  CHECK(y.gradient().to_vector() == floats{0, 1});
  CHECK(sum(y, {}).shape() == y.shape());
  CHECK(flatten(min(x)).to_vector() == floats{-infinity});
}

TEST_CASE("nn: bad arguments of attention and the statistics are named") {
  nn::tape<float> tape{serial()};
  nn::parameters<float> all{serial()};
  const nn::multi_head_attention<float> layer{all, "a", serial().rng(), 4, 2};
  const auto stale = tape.zeros({});
  tape.clear();
  const auto x = tape.zeros({2, 3, 4});
  const auto odd = tape.zeros({2, 3, 3});
#define REFUSED(expression, end) \
  CHECK(test::message_of([&] { static_cast<void>(expression); }).ends_with(end))
  REFUSED(attention(x, x, x), "each must be (batch, heads, positions, width)");
  REFUSED(attention(x, x, x, {.heads = 3}), "q does not hold 3 heads");
  REFUSED(attention(x, odd, x, {.heads = 2}), "k does not hold heads of width 2");
  REFUSED(attention(x, x, odd, {.heads = 2}), "v does not hold k's 2 heads");
  REFUSED(layer(x, {.bias = stale}), "keep values with to_tensor");
  REFUSED(layer(x, {.dropout = 0.5}), "multi_head_attention: dropout needs a stream");
  REFUSED(layer(x, {.heads = 4}), "the option heads is 4 but the layer has 2");
  REFUSED(layer(x, odd, x), "the key is (2, 3, 3) but must be (batch, positions, 4)");
  REFUSED(nn::multi_head_attention<float>(all, "b", serial().rng(), 4, 3), "no multiple of 3");
  REFUSED(max(slice(x, 0, 0), 0), "max: the axes of (0, 3, 4) that it reduces have no elements");
  REFUSED(cumulative_sum(x, 3), "cumulative_sum: the shape (2, 3, 4) has no axis 3");
#undef REFUSED
}

}  // namespace nn_axes_test
