#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/convolution.hpp>

#include "convolution/cases.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace convolution_test {
namespace {

using test::any_host;

/// Each array touches a guard page, by turns at its start and at its end.
template <class Stored>
class guarded_memory {
 public:
  Stored* put(std::size_t i, const std::vector<Stored>& values) {
    if (!pages_[i] || pages_[i]->template all<Stored>().size() < values.size()) {
      pages_[i] = std::make_unique<test::guarded_pages>(values.size() * sizeof(Stored));
    }
    arrays_[i] = ++turn_ % 3 == 0 ? pages_[i]->place(values, 0) : pages_[i]->place_last(values);
    return arrays_[i].data();
  }

  [[nodiscard]] std::span<Stored> get(std::size_t i) const { return arrays_[i]; }

 private:
  std::array<std::unique_ptr<test::guarded_pages>, roles> pages_;
  std::array<std::span<Stored>, roles> arrays_;
  std::size_t turn_ = 0;
};

template <class Stored>
void check_everywhere(trial<Stored> one) {
  guarded_memory<Stored> memory;
  const sb::shuffled shuffled{1};
  const any_host finely{42, {shuffled, ""}};
  test::for_each_isa([&] {
    one.check(any_host{42}, storage::row_major, memory);
    one.check(any_host{42}, storage::channels_last, memory);
    one.check(finely, storage::any, memory);
  });
}

TEST_CASE("convolution: chosen shapes have the bits of the definition") {
  std::size_t number = 0;
  for (const problem& p : chosen_problems()) {
    CAPTURE(++number);
    check_everywhere(trial<float>{p, number, number % 2 == 1});
  }
}

TEST_CASE("convolution: random shapes and special values, in each type") {
  test::dice roll{1};
  for (std::size_t number = 0; number < 100 / test::thrift; ++number) {
    CAPTURE(number);
    const problem p = some_problem(roll, 50000);
    if (number % 4 == 0) {
      check_everywhere(trial<double>{p, number, number % 3 == 0, number % 5 == 0});
    } else if (number % 4 == 1) {
      check_everywhere(trial<sb::half>{p, number, number % 3 == 0});
    } else {
      check_everywhere(trial<float>{p, number, number % 3 == 0, number % 5 == 0});
    }
  }
}

/// The three products of one problem, one after the other.
template <class Context>
std::vector<float> products(const Context& ctx, const problem& p, storage how) {
  const auto shapes = shapes_of(p);
  test::dice roll{1};
  std::array<std::vector<float>, roles> arrays;
  std::array<sb::tensor_view<float>, roles> v;
  std::array<sizes, roles> places;
  for (std::size_t i = 0; i < roles; ++i) {
    const test::placement tensor{shapes[i], how, roll};
    places[i] = tensor.places;
    arrays[i].resize(tensor.room);
    const std::vector<float> values = test::order_sensitive<float>(places[i].size(), i);
    for (std::size_t j = 0; j < values.size(); ++j) arrays[i][places[i][j]] = values[j];
    v[i] = {arrays[i].data(), tensor.shape, tensor.strides};
  }
  sb::convolution(ctx, v[x], v[weight], v[y_bias], v[out], options_of(p));
  sb::convolution_input_gradient(ctx, v[y], v[weight], v[x_out], options_of(p));
  sb::convolution_weight_gradient(ctx, v[x], v[y], v[weight_out], options_of(p));
  std::vector<float> all;
  for (std::size_t i = out; i < roles; ++i) {
    for (const std::size_t place : places[i]) all.push_back(arrays[i][place]);
  }
  return all;
}

TEST_CASE("convolution: layers that threads share keep their bits, in either layout") {
  const reference::convolution_axis plain{32 / (test::thrift == 1 ? 1U : 4U), 3, 1, 1, 1};
  const reference::convolution_axis halving{plain.input, 3, 2, 1, 1};
  for (const problem& p :
       {problem{3, 1, 40, 150, {halving, halving}}, problem{4, 1, 3, 32, {plain, plain}},
        problem{1, 1, 130, 130, {{5, 3, 1, 1, 1}, {5, 3, 1, 1, 1}}},
        problem{3, 48, 1, 1, {plain, halving}}}) {
    CAPTURE(p.channels);
    const std::vector<float> expected = products(any_host{42}, p, storage::row_major);
    test::for_each_schedule([&](const auto& ctx) {
      const any_host erased{42, {ctx.schedule(), ""}};
      CHECK(test::difference(products(erased, p, storage::channels_last), expected) == "");
    });
  }
}

TEST_CASE("convolution: a sample and its gradient are the same alone and in a batch") {
  problem p{3, 2, 40, 33, {{6, 3, 2, 1, 0}, {5, 3, 1, 1, 1}}};
  const std::vector<float> batch = products(any_host{42}, p, storage::channels_last);
  p.samples = 1;
  const std::vector<float> alone = products(any_host{42}, p, storage::row_major);
  constexpr std::size_t of_out = 66 * 3 * 5;
  constexpr std::size_t of_x = 80 * 6 * 5;
  CHECK(test::difference(std::span{alone}.first(of_out), std::span{batch}.first(of_out)) == "");
  CHECK(test::difference(std::span{alone}.subspan(of_out, of_x),
                         std::span{batch}.subspan(3 * of_out, of_x)) == "");
}

TEST_CASE("convolution: the bias gradient is the tree over samples and positions") {
  const std::vector<float> values = test::order_sensitive<float>(3 * 5 * 7 * 2);
  std::vector<float> gradient(2);
  const sb::tensor_view channels_last{values.data(), {3, 2, 5, 7}, {70, 1, 14, 2}};
  sb::convolution_bias_gradient(any_host{42}, channels_last, gradient);
  for (std::size_t c = 0; c < 2; ++c) {
    std::vector<float> terms;
    for (std::size_t i = c; i < values.size(); i += 2) terms.push_back(values[i]);
    CHECK(test::bits_of(gradient[c]) == test::bits_of(reference::tree_sum(terms)));
  }
  gradient.pop_back();
  CHECK(test::message_of([&] {
          sb::convolution_bias_gradient(any_host{42}, channels_last, gradient);
        }) == "samebits::convolution_bias_gradient: bias_gradient is (1) but must be (2)");
}

TEST_CASE("convolution: values and gradients agree with PyTorch") {
  for (test::vector_case& line : test::read_vectors("torch_convolution.txt")) {
    problem p{line.decimal(), line.decimal(), line.decimal(), line.decimal(), {}};
    for (std::size_t rank = line.decimal(); rank != 0; --rank) {
      p.axes.push_back({line.decimal(), line.decimal(), line.decimal(), line.decimal(),
                        line.decimal(), line.decimal()});
    }
    const trial<double> one{p, 1};
    check_everywhere(one);
    for (const role result : {out, x_out, weight_out}) {
      const std::vector<double> expected = line.array<double>();
      REQUIRE(one.values(result).size() == expected.size());
      double error = 0;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        error += std::abs(one.values(result)[i] - expected[i]);
      }
      CHECK(error < 1e-11);
    }
  }
}

TEST_CASE("convolution: an empty batch clears a gradient whose filters are contiguous") {
  std::vector<float> gradient(32 * 2 * 3, 7);
  const float* const none = nullptr;
  sb::convolution_weight_gradient(any_host{42}, sb::tensor_view{none, {0, 2, 4}},
                                  sb::tensor_view{none, {0, 32, 2}},
                                  sb::tensor_view{gradient.data(), {32, 2, 3}, {1, 32, 64}});
  CHECK(test::difference(gradient, std::vector<float>(gradient.size())) == "");
}

TEST_CASE("convolution: a transposed one may be as long as its dilation allows") {
  const std::vector<float> values{1, 2};
  const sb::tensor_view two{values, {1, 1, 2}};
  const sb::convolution_options options{.dilation = {3}};
  std::vector<float> result(7, 9);
  const sb::per_axis<> shape =
      sb::transposed_convolution_shape(two.shape(), two.shape(), options, {2});
  sb::transposed_convolution(any_host{42}, two, two, sb::tensor_view{result, shape}, options);
  CHECK(result == std::vector<float>{1, 2, 0, 2, 4, 0, 0});
}

TEST_CASE("convolution: scratch memory does not grow with the images") {
  const auto scratch_for = [](std::size_t side) {
    std::vector<float> image(side * side);
    std::vector<float> result(side * side);
    std::vector<float> filter(25);
    const sb::tensor_view in{image, {1, 1, side, side}};
    const sb::tensor_view to{result, {1, 1, side, side}};
    const sb::tensor_view taps{filter, {1, 1, 5, 5}};
    sb::detail::trim_workspace(0);
    const std::size_t before = test::heap_used().bytes;
    sb::convolution(any_host{42}, in, taps, to, {.padding = {2}});
    sb::convolution_input_gradient(any_host{42}, in, taps, to, {.padding = {2}});
    sb::convolution_weight_gradient(any_host{42}, in, to, taps, {.padding = {2}});
    return test::heap_used().bytes - before;
  };
  const std::size_t bytes = scratch_for(test::thrift == 1 ? 512 : 64);
  CHECK(bytes > 0);
  CHECK(bytes < 1 << 19);
}

TEST_CASE("convolution: a bad shape or option names itself, and nothing is written") {
  const std::vector<float> ones(100, 1);
  std::vector<float> results(100, 7);
  const auto in = [&](const sb::per_axis<>& shape) { return sb::tensor_view{ones.data(), shape}; };
  const auto to = [&](const sb::per_axis<>& shape) {
    return sb::tensor_view{results.data(), shape};
  };
  const any_host ctx{42};
  const auto refusal = [&](const sb::per_axis<>& of_x, const sb::per_axis<>& of_weight,
                           const sb::per_axis<>& of_out,
                           const sb::convolution_options& options = {}, bool transposed = false) {
    const std::string message = test::message_of([&] {
      if (transposed) {
        sb::transposed_convolution(ctx, in(of_x), in(of_weight), to(of_out), options);
        return;
      }
      sb::convolution(ctx, in(of_x), in(of_weight), in({2}), to(of_out), options);
    });
    return message.substr(message.find(' ') + 1);
  };
  const sb::per_axis<> image{1, 2, 5};
  const sb::per_axis<> filter{2, 2, 3};
  const sb::per_axis<> result{1, 2, 3};
  CHECK(refusal({2, 5}, filter, result) ==
        "x is (2, 5) but needs a batch, channels and 1 to 3 more axes");
  CHECK(refusal(image, {2, 2}, result) == "weight is (2, 2) but needs 3 axes, as x has");
  CHECK(refusal(image, {2, 2, 0}, result) ==
        "weight is (2, 2, 0), but a spatial axis must be from 1 to 2147483647");
  CHECK(refusal(image, filter, {1, 2, 4}) == "out is (1, 2, 4) but must be (1, 2, 3)");
  CHECK(refusal(image, {3, 2, 3}, {1, 3, 3}) == "bias is (2) but must be (3)");
  CHECK(refusal(image, filter, result, {.groups = 0}) ==
        "groups is 0, but must divide the first axis of weight, which is (2, 2, 3)");
  CHECK(refusal(image, filter, result, {.groups = 2}) ==
        "x has 2 channels but needs 4: weight is (2, 2, 3) and groups is 2");
  CHECK(refusal(image, filter, result, {.stride = {0}}) ==
        "stride is (0), but must be from 1 to 2147483647");
  CHECK(refusal(image, filter, result, {.padding_after = {1, 1}}) ==
        "padding_after is (1, 1), but needs one value, or one for each of 1 spatial axes");
  CHECK(refusal(image, filter, result, {.dilation = {3}}) ==
        "weight reaches over 7 positions on axis 2, but x has 5 with its padding");
  CHECK(refusal(image, filter, result, {.padding = {1 << 30}}) ==
        "with its padding an axis has 2147483653 positions, but the limit is 2147483647");
  CHECK(refusal(image, filter, {1, 2, 13}, {.stride = {2}}, true) ==
        "out is (1, 2, 13) but must be (1, 2, 12)");
  CHECK(refusal(image, filter, {1, 2, 10}, {.stride = {2}}, true) ==
        "out is (1, 2, 10) but must be (1, 2, 11)");
  CHECK(refusal(image, filter, result, {.padding = {4}}, true) ==
        "the padding takes all 7 positions of axis 2");
  CHECK(refusal({1, 2, 0}, filter, result, {}, true) == "x is (1, 2, 0), and so has no positions");
  CHECK(
      test::message_of([&] { return sb::transposed_convolution_shape(image, filter, {}, {1}); }) ==
      "samebits::transposed_convolution_shape: output_padding is (1), but must be less than the "
      "stride or the dilation");
  CHECK(test::message_of(
            [&] { sb::convolution_input_gradient(ctx, in(image), in(filter), to(image)); }) ==
        "samebits::convolution_input_gradient: out_gradient is (1, 2, 5) but must be (1, 2, 3)");
  CHECK(test::message_of([&] {
          sb::convolution_weight_gradient(ctx, to(image), in(result), to(filter));
        }).starts_with("samebits::convolution_weight_gradient: weight_gradient overlaps x"));
  CHECK(results == std::vector<float>(100, 7));
}

}  // namespace
}  // namespace convolution_test
