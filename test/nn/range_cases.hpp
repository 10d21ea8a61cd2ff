// Values near the ends of the range, whose right results are exact, for the host and the GPU.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include <samebits/nn.hpp>

#include "support/bits.hpp"

namespace test::nn {

template <class T>
inline constexpr int top_exponent = std::numeric_limits<T>::max_exponent;

/// Each of `values` times 2^exponent.
template <class T>
std::vector<T> scaled(std::vector<T> values, int exponent) {
  for (T& value : values) value = std::ldexp(value, exponent);
  return values;
}

template <class T>
void check_clipping(samebits::nn::parameters<T>& all) {
  constexpr int top = top_exponent<T>;
  samebits::nn::tensor<T>& first = all.add("first", {3}).gradient();
  samebits::nn::tensor<T>& second = all.add("second", {2}).gradient();
  // The norm is 4 times 2^exponent. In the last case it overflows, and the clipped values do not.
  for (const int exponent : {0, top / 2, top - 3, -top / 2 - 20, 30 - top, top - 2}) {
    for (const int limit : {0, 8 - top}) {
      CAPTURE(exponent);
      CAPTURE(limit);
      first.assign(scaled<T>({1, -1, 2}, exponent));
      second.assign(scaled<T>({3, 1}, exponent));
      const T norm =
          exponent == top - 2 ? std::numeric_limits<T>::infinity() : std::ldexp(T{4}, exponent);
      CHECK(bits_of(all.gradient_norm()) == bits_of(norm));
      all.clip_gradient_norm(std::ldexp(T{4}, limit));
      const int clipped = exponent < limit ? exponent : limit;
      CHECK(difference(first.to_vector(), scaled<T>({1, -1, 2}, clipped)) == "");
      CHECK(difference(second.to_vector(), scaled<T>({3, 1}, clipped)) == "");
    }
  }
}

/// Small gradients beside a norm that overflows, with a factor that is normal and one that is not.
template <class T>
void check_small_clipped(samebits::nn::parameters<T>& all) {
  constexpr int top = top_exponent<T>;
  samebits::nn::tensor<T>& gradient = all.add("mixed", {5}).gradient();
  all.zero_gradients();
  for (const int limit : {top - 20, 20, 1}) {
    CAPTURE(limit);
    std::vector<T> values(5, std::ldexp(T{1}, top - 1));
    values[4] = std::ldexp(T{1} + std::numeric_limits<T>::epsilon(), 3 - limit);
    gradient.assign(values);
    all.clip_gradient_norm(std::ldexp(T{1}, limit));
    CHECK(difference(gradient.to_vector(), scaled(values, limit - top)) == "");
  }
}

template <class T>
void check_means(samebits::nn::tape<T>& tape) {
  namespace nn = samebits::nn;
  constexpr int top = top_exponent<T>;
  const auto is = [](const nn::var<T>& y, const std::vector<T>& values, int exponent) {
    return difference(y.to_vector(), scaled(values, exponent)).empty();
  };
  const nn::var<T> x = tape.constant(scaled<T>({6, 7, -7, -5, 0, 1, 7, 7}, top - 3), {4, 2});
  CHECK(is(nn::mean(x), {2}, top - 3));
  CHECK(is(nn::mean(x, 0), {1.5, 2.5}, top - 3));
  CHECK(is(nn::mean(x, 1), {6.5, -6, 0.5, 7}, top - 3));
  constexpr T most = std::numeric_limits<T>::max();
  CHECK(is(nn::mean(tape.constant(std::vector<T>(2, -most), {2})), {-most}, 0));

  const nn::var<T> error = tape.variable(scaled<T>({3, 0, 0, 1}, top / 2 - 1), {4});
  const nn::var<T> loss = nn::mse(error, tape.zeros({4}));
  CHECK(is(loss, {2.5}, top - 2));
  CHECK(is(nn::mse(error * 1.5, tape.zeros({4})), {std::numeric_limits<T>::infinity()}, 0));
  const nn::var<T> logits = tape.constant(scaled<T>({0, 3, 2, 0}, top - 2), {2, 2});
  CHECK(is(nn::softmax_cross_entropy(logits, std::vector{0, 1}), {2.5}, top - 2));
  // The last row's loss is past the range, and the mean is unless there are enough rows.
  const nn::var<T> wide = tape.constant(scaled<T>({0, 0, 0, 1, 0, 0, -3, 3}, top - 2), {4, 2});
  CHECK(is(nn::softmax_cross_entropy(wide, std::vector{0, 0, 0, 0}), {1.75}, top - 2));
  CHECK(is(nn::softmax_cross_entropy(nn::slice(wide, 3, 1), std::vector{0}),
           {std::numeric_limits<T>::infinity()}, 0));
  tape.backward(loss);
  CHECK(difference(error.gradient().to_vector(), scaled<T>({1.5, 0, 0, 0.5}, top / 2 - 1)) == "");
}

/// Adam's steps do not depend on the gradients' scale, where epsilon is negligible.
template <class T>
void check_adam(samebits::nn::parameters<T>& all) {
  constexpr int top = top_exponent<T>;
  samebits::nn::parameter<T>& p = all.add("p", {3});
  samebits::nn::adam<T> adam{all, {.beta2 = 0.5}};
  for (int step = 0; step < 40; ++step) {
    // The second moment of the second passes the range, and comes back.
    const int size = step == 1 ? 8 : 0;
    const T g = step % 3 == 0 ? -5 : 7;
    p.gradient().assign(std::vector{std::ldexp(g, size + top / 2 - 20),
                                    std::ldexp(g, size + top / 2 - 4),
                                    std::ldexp(g, size + top - 12)});
    adam.step();
  }
  const std::vector<T> weights = p.value().to_vector();
  CHECK(weights[0] < 0);
  CHECK(difference(weights, std::vector<T>(3, weights[0])) == "");
  const std::vector<T> moments = adam.state()[1].value.to_vector();
  CHECK(bits_of(moments[1]) == bits_of(std::ldexp(moments[0], 32)));
}

template <class T, class Context>
void check_range(const Context& ctx) {
  samebits::nn::parameters<T> clipped{ctx};
  check_clipping(clipped);
  check_small_clipped(clipped);
  samebits::nn::tape<T> tape{ctx};
  check_means(tape);
  samebits::nn::parameters<T> trained{ctx};
  check_adam(trained);
}

}  // namespace test::nn
