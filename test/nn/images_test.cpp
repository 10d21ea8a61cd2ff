// The operations and layers of images_kit.hpp.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/nn/checkpoint.hpp>

#include "nn/contexts.hpp"
#include "nn/images_kit.hpp"
#include "nn/recorded.hpp"
#include "reference/xxh64.hpp"
#include "support/allocations.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/scratch.hpp"

namespace nn_images_test {

namespace sb = samebits;
namespace nn = samebits::nn;
using test::bits_of;
using test::nn::image_network;
using test::nn::serial;
using floats = std::vector<float>;
using doubles = std::vector<double>;

TEST_CASE("nn: operations on images, losses and more functions match PyTorch") {
  test::nn::images_kit<double> kit{serial()};
  for (const std::string_view name : test::nn::image_formulas)
    test::nn::check_recorded(name, kit.differentiate(name));
}

TEST_CASE("nn: operations on images have one digest") {
  test::nn::images_kit<float> kit{test::nn::hostile(1)};
  test::for_each_isa([&] {
    floats all;
    for (const std::string_view name : test::nn::image_formulas) {
      for (const float value : kit.differentiate(name)) all.push_back(value);
    }
    CHECK(bits_of(reference::digest(all)) == test::nn::golden_images);
  });
}

TEST_CASE("nn: layers for images have PyTorch's parameters, and train as its do") {
  image_network<double> model{serial()};
  std::string names;
  for (const auto& p : model.all) names += p.name() + p.shape().text();
  CHECK(names ==
        "down.weight(6, 2, 3, 2)batch.weight(6)batch.bias(6)batch.running_mean(6)"
        "batch.running_var(6)up.weight(6, 2, 2, 2)up.bias(4)group.weight(4)group.bias(4)"
        "layer.weight(3)rms.weight(36)");
  std::uint64_t seed = 0;
  for (const auto& [p, fan] :
       {std::pair{&model.down.weight(), 12}, {&model.up.weight(), 8}, {&model.up.bias(), 8}}) {
    const std::string name = p->name().substr(p->name().find('.') + 1);
    const double limit = std::sqrt(1.0 / fan);
    const auto stream = model.root.child(seed == 0 ? 0 : 1).child(name);
    CHECK(p->value().to_vector()[3] == sb::uniform<double>{-limit, limit}(stream, 3));
    p->value().assign(test::order_sensitive<double>(p->shape().count(), seed++, 1));
  }
  while (model.sgd.steps() < 3) model.step();
  doubles results = model.logits(false).to_vector();
  for (const auto& p : model.all) {
    for (const double value : p.value().to_vector()) results.push_back(value);
  }
  test::nn::check_recorded("image_network", results);
}

TEST_CASE("nn: a network for images trains to one digest, and allocates only at first") {
  image_network<float> model{test::nn::on_threads(2)};
  model.step();
  model.step();
  CHECK(test::allocations_in([&] { model.step(); }) == 0);
  CHECK(bits_of(model.all.digest()) == test::nn::golden_image_network);

  const floats values = test::order_sensitive<float>(16, 1, 1);
  const auto step = [&] {
    model.tape.clear();
    const auto x = model.tape.variable(values, {2, 2, 2, 2});
    auto y = grid_sample(pad(resample(x, {5}), {{1}, {1}}), x) + adaptive_average_pool(x, {1});
    y = where(is_less(x, 0), pow(abs(x), x), maximum_of(x, 1)) * product(y, 1, {true});
    model.tape.backward(norm(y) + binary_cross_entropy_with_logits(x, detach(x)));
  };
  step();
  CHECK(test::allocations_in(step) == 0);
}

TEST_CASE("nn: freezing a layer for images changes no other gradient") {
  image_network<float> whole{serial()};
  whole.step();
  for (const nn::parameter<float>& frozen : whole.all) {
    CAPTURE(frozen.name());
    image_network<float> model{serial()};
    model.all.freeze(frozen.name());
    model.step();
    for (const nn::parameter<float>& p : model.all) {
      CHECK(p.gradient().to_vector() == (p.is_frozen()
                                             ? floats(p.shape().count())
                                             : whole.all.at(p.name()).gradient().to_vector()));
    }
  }
}

TEST_CASE("nn: a gradient refuses running statistics that training has changed since") {
  image_network<float> model{serial()};
  const auto x = model.tape.variable(floats(12, 1), {2, 6});
  const auto loss = sum(model.batch(x, false));
  static_cast<void>(model.batch(x, true));
  CHECK(test::message_of([&] { model.tape.backward(loss); }).find("\"batch.running_") !=
        std::string::npos);
}

TEST_CASE("nn: load_weights skips PyTorch's count of batches") {
  image_network<float> model{serial()};
  const test::scratch_folder folder;
  const std::string path = folder / "weights.npz";
  nn::save_weights(path, model.all);
  nn::npz_arrays arrays = nn::load_npz(path);
  arrays["batch.running_var"] = doubles(6, 3);
  arrays["batch.num_batches_tracked"] = std::int64_t{7};
  nn::save_npz(path, arrays);
  nn::load_weights(path, model.all);
  CHECK(model.batch.running_var().value().to_vector() == floats(6, 3));
  arrays["group.num_batches_tracked"] = std::int64_t{7};
  nn::save_npz(path, arrays);
  CHECK_THROWS_AS(nn::load_weights(path, model.all), sb::format_error);
}

#define REFUSED(expression, end) \
  CHECK(test::message_of([&] { static_cast<void>(expression); }).ends_with(end))

TEST_CASE("nn: an operation whose header the tape's file did not see says so") {
  namespace net = sb::detail::net;
  net::graph<float> g{test::nn::on_threads<sb::exact>(1), net::op::list<>{}};
  REFUSED(nn::norm(net::var_of(g, net::zeros(g, {3}))),
          "axis_norm was not built for this context; include the header of its operation in each "
          "file that makes a tape");
}

TEST_CASE("nn: bad arguments of the operations on images are named, and change nothing") {
  image_network<float> model{serial()};
  const std::uint64_t before = model.all.digest();
  const nn::mask stale = is_less(model.tape.zeros({}), 1);
  model.tape.clear();
  const auto x = model.tape.variable(floats(6), {1, 6});
  const auto image = reshape(x, {1, 2, 3});
  using layer = nn::convolution_layer<float>;
  REFUSED(where(stale, x, 0), "or from before the tape was cleared");
  REFUSED(model.batch(x, true), "training needs more than one value in a channel");
  REFUSED(model.batch(image, true), "x is (1, 2, 3) but needs a size of 6 on axis 1");
  REFUSED(batch_norm(x, {.running_mean = &model.batch.bias()}), "which is no buffer");
  REFUSED(batch_norm(x, {}), "are needed unless training is set");
  REFUSED(group_norm(x, 4), "which do not make 4 equal groups");
  REFUSED(model.down.bias(), "convolution_layer: the layer has no bias");
  REFUSED(layer(model.all, "a", model.root, 2, 3, {1}, {.groups = 2}), "2 equal groups");
  REFUSED(layer(model.all, "a", model.root, 2, 3, {}), "taps is () but needs 1 to 3 sizes");
  REFUSED(adaptive_max_pool(image, {1, 1}), "or one for each of 1 spatial axes");
  REFUSED(cross_entropy(x, model.labels), "but there are 3 labels");
  REFUSED(cross_entropy(x, x), "targets cannot get a gradient; use nn::detach");
  CHECK_THROWS_AS(static_cast<void>(cross_entropy(x, std::vector{~std::uint64_t{99}})),
                  sb::argument_error);
  CHECK(model.all.digest() == before);
}

#undef REFUSED

}  // namespace nn_images_test
