// Tensors, growth, and what is refused.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <samebits/nn.hpp>

#include "nn/contexts.hpp"
#include "nn/library_kit.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"

namespace nn_tape_test {

namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using var = nn::var<float>;
using floats = std::vector<float>;

/// One function type serves all the calls, which keeps this file quick to compile.
struct refused_call {
  void (*call)(test::nn::library_kit<float>& kit, const var& a);
  const char* message;
};

}  // namespace

TEST_CASE("nn: a tensor owns its elements") {
  const auto ctx = test::nn::serial();
  nn::tensor<int> t{ctx, {2, 2}, std::vector{1, 2, 3, 4}};
  nn::tensor<int> copy = t;
  t.values()[0] = 9;
  CHECK(copy.to_vector() == std::vector{1, 2, 3, 4});
  copy.append(copy);
  copy.append(nn::tensor<int>{ctx, {1, 2}});
  CHECK(copy.shape() == nn::shape{5, 2});
  CHECK(copy.to_vector() == std::vector{1, 2, 3, 4, 1, 2, 3, 4, 0, 0});
  t = std::move(copy);
  CHECK(t.shape().text() == "(5, 2)");
  CHECK(!t.on_device());
  CHECK(nn::tensor<int>{}.shape() == nn::shape{0});
  CHECK(nn::tensor<int>{ctx, {}}.size() == 1);
}

TEST_CASE("nn: a tensor grows in a loop in linear time, if the dimension is dynamic") {
  const auto ctx = test::nn::serial();
  const nn::tensor<float> row{ctx, {1, 3}};
  nn::tensor<float> rows{ctx, {0, 3}};
  const auto grow = [&](const sb::loop_options& options) {
    return sb::while_loop(
        ctx, [](const auto& all) { return all.shape()[0] < 5000; },
        [&](auto& all) { all.append(row); }, rows, options);
  };
  CHECK(test::message_of([&] {
          return grow({.shape_invariants = {{"rows", rows}}});
        }).find("\"rows\" from (0, 3) to (1, 3)") != std::string::npos);
  const std::size_t before = test::heap_used().bytes;
  CHECK(grow({.shape_invariants = {{"rows", rows, {sb::dynamic_size, 3}}}}) == 4999);
  CHECK(test::heap_used().bytes - before < 4 * rows.size() * sizeof(float));
}

TEST_CASE("nn: a var grows in a loop in linear time, forwards and backwards") {
  // Each element that is copied or cleared has memory of its own, so the memory bounds the time.
  const auto ctx = test::nn::serial();
  const auto bytes_for = [&](std::size_t trips, bool whole_first) {
    nn::tape<float> tape{ctx};
    const var x = tape.variable(floats(64, 1), {1, 64});
    var rows = x;
    var lasts = tape.zeros({64});
    sb::while_loop(
        ctx, [&](const var& all) { return all.shape()[0] <= trips; },
        [&](var& all, std::size_t i) {
          lasts += nn::select(all, i);
          all = nn::concatenate(all, x);
        },
        rows, {.shape_invariants = {{"rows", rows, {sb::dynamic_size, 64}}}});
    tape.backward(whole_first ? nn::sum(rows) + nn::sum(lasts) : nn::sum(lasts) + nn::sum(rows));
    CHECK(x.gradient().to_vector() == floats(64, static_cast<float>(2 * trips + 1)));
    return tape.capacity();
  };
  for (const bool whole_first : {false, true}) CHECK(bytes_for(2000, whole_first) < 2000 * 8192);
}

TEST_CASE("nn: views of a growing var cost what is read through them") {
  constexpr std::size_t trips = 1000;
  for (const bool whole_first : {false, true}) {
    nn::tape<float> tape{test::nn::serial()};
    const var x = tape.variable(floats(64, 1), {1, 64});
    var rows = x;
    var reads = tape.zeros({64});
    for (std::size_t i = 0; i < trips; ++i) {
      const var so_far = nn::slice(rows, 0, i + 1);
      const var flat = nn::reshape(so_far, {so_far.size()});
      reads += nn::select(so_far, i) + nn::slice(flat, 64 * i, 64) + nn::slice(flat, 0, 64);
      rows = nn::concatenate(rows, x);
    }
    tape.backward(whole_first ? nn::sum(rows) + nn::sum(reads) : nn::sum(reads) + nn::sum(rows));
    CHECK(x.gradient().to_vector() == floats(64, 4 * trips + 1));
    CHECK(tape.capacity() < trips * 24'000);  // whole gradients would take 128,000 a view
  }
}

TEST_CASE("nn: backward refuses a parameter that has changed, if it needs the value") {
  using kit_type = test::nn::library_kit<float>;
  struct use {
    var (*forward)(kit_type& kit, const var& a, const var& fixed);
    const char* changed;
    bool is_needed;
  };
#define USE(expression, changed, is_needed)                          \
  {[]([[maybe_unused]] kit_type& kit, [[maybe_unused]] const var& a, \
      [[maybe_unused]] const var& fixed) { return expression; },     \
   changed, is_needed}
  // clang-format off
  const use uses[] = {
      USE(a * a, "a", true),
      USE(fixed / a, "a", true),
      USE(nn::log(a), "a", true),
      USE(nn::matmul(a, nn::transpose(kit.use("b"))), "a", true),
      USE(kit.use("b") * nn::detach(a), "a", true),
      USE(kit.use("row") * nn::slice(nn::reshape(a, {12}), 4, 4), "a", true),
      USE(kit.dense(kit.use("h")), "dense.weight", true),
      USE(kit.lstm(a).hidden, "a", true),
      USE(kit.gru(a).hidden, "gru.weight_ih", true),
      USE(kit.gru(fixed, kit.use("h")).hidden, "gru.weight_hh", true),
      USE(nn::custom_operation({}, [](auto y, auto) { y[0] = 0; }, [](auto, auto) {}, a), "a", true),
      USE(nn::gelu(a), "a", true),
      USE(nn::matmul(nn::reshape(a, {2, 2, 3}), nn::reshape(kit.use("b"), {2, 3, 2})), "b", true),
      USE((kit.all.freeze("b"), a * kit.use("b")), "b", true),
      USE((kit.all.freeze("b"), a * kit.use("b")), "a", false),
      USE(a * a, "b", false),
      USE((static_cast<void>(a * a), kit.use("b")), "a", false),
      USE(kit.use("b") * nn::detach(a * a), "a", false),
      USE(a * fixed + a / 3 + nn::tanh(a) + nn::softmax(a), "a", false),
      USE(nn::gather(a, std::vector{2, 0}) * nn::sum(a), "a", false),
      USE(kit.dense(kit.use("h")), "dense.bias", false),
      USE(kit.gru(fixed).hidden, "gru.weight_ih", false),
      USE(kit.gru(fixed).hidden, "gru.weight_hh", false),
  };
  // clang-format on
#undef USE
  for (const use& each : uses) {
    CAPTURE(&each - &uses[0]);
    const auto gradients = [&](bool changes) {
      kit_type kit{test::nn::serial(), {2, 3, 4, 2}};
      const var loss = nn::sum(each.forward(kit, kit.use("a"), kit.tape.zeros({3, 4}) + 2));
      nn::tensor<float>& value = kit.all.at(each.changed).value();
      if (changes) value.assign(floats(value.size(), 7));
      if (changes && each.is_needed) {
        CHECK(test::message_of([&] { kit.tape.backward(loss); })
                  .starts_with(std::string{"samebits::nn::tape::backward: the value of \""} +
                               each.changed + "\" has changed since the forward pass"));
      } else {
        kit.tape.backward(loss);
      }
      floats all;
      for (const auto& p : kit.all)
        all.insert(all.end(), p.gradient().values().begin(), p.gradient().values().end());
      return all;
    };
    const floats found = gradients(true);
    CHECK(found == (each.is_needed ? floats(found.size()) : gradients(false)));
  }
}

TEST_CASE("nn: every way to change a parameter is noticed, and reading it is none") {
  nn::parameters<float> all{test::nn::serial()};
  nn::parameter<float>& w = all.add("w", {});
  nn::sgd<float> sgd{all};
  const auto refuses_after = [&](const std::function<void()>& between) {
    w.value().assign(floats{3});
    w.gradient().assign(floats{1});
    nn::tape<float> tape{test::nn::serial()};
    const var loss = tape.variable(floats{1}, {}) * nn::detach(tape.use(w));
    between();
    return test::message_of([&] { tape.backward(loss); }).find("has changed") != std::string::npos;
  };
  CHECK(refuses_after([&] { sgd.step(); }));
  CHECK(refuses_after([&] { w.value() = w.gradient(); }));
  CHECK(refuses_after([&] { w.value().values()[0] = 2; }));
  CHECK(refuses_after([&] {
    *w.value().data() = 2;
    nn::tape<float> other{test::nn::serial()};
    other.backward(other.use(w) * other.use(w));
  }));
  CHECK(!refuses_after([&] { CHECK(w.value().values()[0] == 3); }));
  CHECK(!refuses_after([&] { all.zero_gradients(); }));
}

TEST_CASE("nn: a write through a pointer is noticed, whenever the pointer was taken") {
  for (const int taken : {0, 1, 2}) {
    for (const float written : {3.0F, -3.0F}) {
      CAPTURE(taken);
      nn::parameters<float> all{test::nn::serial()};
      nn::parameter<float>& w = all.add("w", {});
      nn::tensor<float> three{test::nn::serial(), {}, floats{3}};
      std::span<float> elements;
      if (taken == 0) elements = three.values();
      w.value() = std::move(three);
      nn::tape<float> first{test::nn::serial()};
      nn::tape<float> second{test::nn::serial()};
      const var a = first.use(w) * first.use(w);
      const var b = second.use(w) * second.use(w);
      if (taken == 1) elements = w.value().values();
      first.backward(a);
      if (taken == 2) elements = w.value().values();
      elements[0] = written;
      all.zero_gradients();
      const std::string message = test::message_of([&] { second.backward(b); });
      CHECK((message.find("has changed") != std::string::npos) == (written != 3));
      CHECK(w.gradient().to_vector() == floats{written == 3 ? 6.0F : 0.0F});

      first.clear();
      all.zero_gradients();
      first.backward(first.use(w) * first.use(w));
      CHECK(w.gradient().to_vector() == floats{2 * written});
    }
  }
}

TEST_CASE("nn: the library's own writers leave tapes nothing to compare") {
  test::nn::library_kit<float> kit{test::nn::serial(), {2, 3, 4, 2}};
  for (const bool adam : {false, true}) static_cast<void>(kit.train(adam));
  kit.all.at("a").value() = kit.use("a").to_tensor();
  kit.all[1].value() = nn::tensor<float>{kit.all[1].value()};
  for (const auto& p : kit.all)
    CHECK(!sb::detail::net::access::revision_of(p.value()).is_handed_out());
}

TEST_CASE("nn: a tape's memory follows its largest step, however slowly the steps grow") {
  // Through the arena, whose memory is never touched. These are an LSTM's tensors.
  sb::detail::net::arena memory;
  const auto step = [&](std::size_t length) {
    memory.clear();
    for (const std::size_t width : {128U, 1024U, 256U, 256U})
      static_cast<void>(memory.take<float>(length * 64 * width));
  };
  for (std::size_t length = 64; length <= 100; ++length) step(length);
  CHECK(memory.capacity() < 3 * sizeof(float) * 100 * 64 * 1664);
  for (std::size_t length = 0; length <= 100; ++length)
    CHECK(test::allocations_in([&] { step(length); }) == 0);
}

TEST_CASE("nn: empty tensors pass through the operations") {
  test::nn::library_kit<float> kit{test::nn::serial(), {2, 3, 4, 2}};
  const var none = nn::slice(kit.use("a"), 3, 0);
  const var wide = nn::transpose(nn::softmax(none + kit.use("row")));
  const var results[] = {nn::matmul(wide, none),
                         nn::sum(none, 0),
                         nn::sum(wide, 0),
                         nn::softmax(wide),
                         kit.dense(kit.lstm(none).hidden),
                         kit.embedding({}),
                         nn::concatenate(wide, wide, 1),
                         kit.dropout(none, 1, 1)};
  var total = kit.tape.zeros({});
  for (const var& y : results) total += nn::sum(y);
  kit.tape.backward(total);
  CHECK(results[0].to_vector() == floats(16));
  CHECK(total.item() == 0);
  CHECK(kit.all.gradient_norm() == 0);
}

TEST_CASE("nn: a tape that runs out of memory can be cleared and used again") {
  const std::uint64_t expected =
      test::nn::library_kit<float>{test::nn::serial(), {2, 30, 9, 9}}.train(true);
  int failures = 0;
  for (int nth = 1; failures == nth - 1; ++nth) {
    test::nn::library_kit<float> kit{test::nn::serial(), {2, 30, 9, 9}};
    try {
      const test::failing_allocation failure{nth};
      kit.tape.backward(test::nn::training_loss(kit, 0));
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    CHECK(kit.train(true) == expected);
  }
  CHECK(failures > 4);
}

TEST_CASE("nn: bad arguments are named") {
#define REFUSED(expression, message)                                                       \
  {[]([[maybe_unused]] test::nn::library_kit<float>& kit, [[maybe_unused]] const var& a) { \
     static_cast<void>(expression);                                                        \
   },                                                                                      \
   message}
  // clang-format off
  const refused_call calls[] = {
      REFUSED(nn::shape(2, -1), "shape: a size is negative: -1"),
      REFUSED(nn::shape(1 << 30, 0, 1 << 30), "shape: (1073741824, 0, 1073741824) has too many elements"),
      REFUSED(nn::shape(std::vector<int>(7)), "shape: there are 7 sizes; the most is 6"),
      REFUSED(a.to_tensor().assign(floats(5)), "tensor::assign: the shape (3, 4) has 12 elements but the range has 5"),
      REFUSED(a.to_tensor().append({}), "tensor::append: cannot join (3, 4) and (0) along axis 0"),
      REFUSED(kit.tape.constant(floats(5), {2}), "tape::constant: the shape (2) has 2 elements but the range has 5"),
      REFUSED(a + var{}, "operator+: the var has no value"),
      REFUSED((kit.tape.clear(), nn::tanh(a)), "tanh: the var is from before its tape was cleared; keep values with to_tensor"),
      REFUSED(a * nn::tape<float>{test::nn::serial()}.zeros({}), "operator*: the vars are on different tapes"),
      REFUSED(a - kit.use("h"), "operator-: cannot broadcast (3, 4) and (3, 2); from the last axis on, their sizes must be equal or 1"),
      REFUSED(a.item(), "var::item: the shape is (3, 4); it must have one element"),
      REFUSED((-a).gradient(), "var::gradient: only variables and parameters keep a gradient; see nn::tape::variable"),
      REFUSED(kit.tape.backward(a), "tape::backward: the loss is (3, 4); it must have one element"),
      REFUSED(kit.tape.backward(nn::sum(nn::detach(a))), "tape::backward: no variable or parameter went into the loss, or only frozen ones"),
      REFUSED((kit.tape.backward(nn::sum(a)), kit.tape.backward(nn::sum(a))), "tape::backward: this recording has been differentiated already; clear the tape and record again"),
      REFUSED(nn::matmul(a, a), "matmul: a is (3, 4) and b is (3, 4); a's last axis must match b's last but one, or its only one"),
      REFUSED(nn::linear(a, a, a), "linear: the bias is (3, 4) but must be (3)"),
      REFUSED(kit.dense(a), "dense: x is (3, 4) and the weight is (4, 2); the weight needs two axes, and its last must match x's last"),
      REFUSED(nn::sum(a, 2), "sum: the shape (3, 4) has no axis 2"),
      REFUSED(nn::sum(a, -3), "sum: the shape (3, 4) has no axis -3"),
      REFUSED(nn::mean(a, {1, -1}), "mean: axis 1 comes twice in (1, -1)"),
      REFUSED(nn::softmax(a, 2), "softmax: the shape (3, 4) has no axis 2"),
      REFUSED(a.shape()[-3], "shape: (3, 4) has no axis -3"),
      REFUSED(nn::permute(a, {1}), "permute: the axes (1) are not all those of (3, 4)"),
      REFUSED(nn::transpose(a, 0, 2), "transpose: the shape (3, 4) has no axis 2"),
      REFUSED(nn::flatten(a, -1, 0), "flatten: axis -1 comes after axis 0"),
      REFUSED(nn::reshape(a, {-1, -1}), "reshape: the sizes are (-1, -1); one may be -1, and no other negative"),
      REFUSED(nn::reshape(a, {-1, 5}), "reshape: no single size for the -1 in (-1, 5) suits (3, 4)"),
      REFUSED(nn::reshape(nn::slice(a, 0, 0), {-1, 0}), "reshape: no single size for the -1 in (-1, 0) suits (0, 4)"),
      REFUSED(nn::matmul(kit.use("cube"), nn::reshape(a, {3, 4, 1})), "matmul: cannot broadcast the batches (2) and (3); from the last axis on, their sizes must be equal or 1"),
      REFUSED(nn::where({}, a, 0), "where: the mask has no value"),
      REFUSED(nn::where({std::vector{true}, {2}}, a, 0), "mask: the shape (2) has 2 elements but the range has 1"),
      REFUSED(nn::where({std::vector{true, false}, {2}}, a, 0), "where: cannot broadcast (2) and (3, 4); from the last axis on, their sizes must be equal or 1"),
      REFUSED(kit.all.freeze("lst"), "parameters::freeze: there is no parameter or layer \"lst\""),
      REFUSED(nn::reshape(a, {5}), "reshape: (3, 4) has 12 elements but (5) has 5"),
      REFUSED(nn::slice(a, 2, 2), "slice: 2 positions from 2 pass the end of axis 0 of (3, 4)"),
      REFUSED(nn::select(a, 4, 1), "select: the index 4 passes the end of axis 1 of (3, 4)"),
      REFUSED(nn::concatenate(a, kit.use("h")), "concatenate: cannot join (3, 4) and (3, 2) along axis 0"),
      REFUSED(nn::mse(a, kit.use("row")), "mse: the prediction is (3, 4) but the target is (4)"),
      REFUSED(nn::softmax_cross_entropy(a, std::vector{0}), "softmax_cross_entropy: the logits are (3, 4) but there are 1 labels"),
      REFUSED(nn::softmax_cross_entropy(a, std::vector{0, 4, 0}), "softmax_cross_entropy: labels[1] is 4, but there are 4 classes"),
      REFUSED(kit.embedding({0, -1}), "embedding: tokens[1] is -1, but there are 6 rows"),
      REFUSED(nn::dropout(a, kit.root, 1.5), "dropout: rate must be from 0 to 1, but is 1.5"),
      REFUSED(kit.lstm(kit.use("h")), "lstm: x is (3, 2) but must be (steps, batch, 4) or (batch, 4)"),
      REFUSED(kit.gru(a, a), "gru: the hidden state is (3, 4) but must be (3, 2)"),
      REFUSED(nn::dense<float>(kit.all, "new", kit.root, 0, 1), "dense: inputs must be at least 1, but is 0"),
      REFUSED(kit.all.add("a", {}), "parameters::add: there is a parameter \"a\" already"),
      REFUSED(kit.all.at("z"), "parameters::at: there is no parameter \"z\""),
      REFUSED(kit.all.clip_gradient_norm(0), "parameters::clip_gradient_norm: the limit must be positive, but is 0"),
      REFUSED((kit.all.at("a").gradient() = {}, kit.use("a")), "tape::use: a tensor of \"a\" is (0) but must be (3, 4)"),
      REFUSED((kit.all.at("a").gradient() = a.to_tensor(), kit.tape.backward(nn::sum(a))), "tape::backward: a tensor of \"a\" was replaced after its use; clear the tape and record again"),
      REFUSED([&](const var& h) { kit.gru.bias_hh().value() = kit.gru.bias_ih().value(); kit.tape.backward(nn::sum(h)); }(kit.gru(a).hidden), "tape::backward: a tensor of \"gru.bias_hh\" was replaced after its use; clear the tape and record again"),
      REFUSED(nn::adam<float>(kit.all, {.beta2 = 1}), "adam: beta2 must be from 0 to below 1, but is 1"),
      REFUSED(nn::sgd<float>(kit.all, {.learning_rate = -1}), "sgd: the learning rate must not be negative, but is -1"),
      REFUSED([&](nn::sgd<float>&& sgd) { kit.all.add("late", {}); sgd.step(); }(nn::sgd<float>{kit.all}), "sgd: parameters were added after the optimiser was made"),
  };
  // clang-format on
#undef REFUSED
  for (const refused_call& refused : calls) {
    test::nn::library_kit<float> kit{test::nn::serial(), {2, 3, 4, 2}};
    CHECK(test::message_of([&] { refused.call(kit, kit.use("a")); }) ==
          std::string{"samebits::nn::"} + refused.message);
  }
}

}  // namespace nn_tape_test
