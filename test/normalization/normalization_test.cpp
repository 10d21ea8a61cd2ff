#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "normalization/cases.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/laid_out.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace normalization_test {
namespace {

using test::any_host;
using test::context_on;
using test::difference;
using test::guarded_bytes;
using test::message_of;

const any_host plain{0, sb::detail::executor{}};

template <class T>
norm_results<T> results(const problem<T>& p, const manner& how = {}) {
  return results_of<T, T, guarded_bytes>(plain, p, how);
}

/// Each instruction set takes another schedule and manner.
template <class Large, class Small = Large, class T>
void check_bits(problem<T> p, std::uint64_t seed) {
  CAPTURE(seed);
  const std::vector<T> expected = expected_for<Large, Small>(p).all();
  const sb::threads team{3};
  const sb::shuffled hostile{seed};
  const any_host schedules[] = {plain, context_on(team), context_on(hostile)};
  test::for_each_isa([&] {
    ++seed;
    CHECK(difference(
              results_of<Large, Small, guarded_bytes>(schedules[seed % 3], p, some_manner(seed))
                  .all(),
              expected) == "");
  });
}

TEST_CASE("the norms have the reference's bits, whatever the options, strides and schedule") {
  for (std::uint64_t seed = 0; seed < 210 / test::thrift; ++seed) {
    check_bits<float>(some_problem<float>(seed, 3000), seed);
    if (seed % 2 == 0) check_bits<double>(some_problem<double>(seed + 1000, 2000), seed);
    if (seed % 2 == 1) {
      check_bits<sb::bfloat16, sb::half>(some_problem<float>(seed + 2000, 2000), seed);
    }
  }
}

TEST_CASE("the norms have the reference's bits where tiles, blocks and threads cut them") {
  const sizes shapes[] = {{2, 4, 1, 8999}, {3, 528, 7, 7}, {37, 6, 20, 15}};
  std::uint64_t seed = 0;
  for (const kind what : {kind::batch, kind::group, kind::layer, kind::softmax}) {
    for (const sizes& shape : shapes) {
      if (++seed % 5 == 0 || test::thrift == 1)
        check_bits<float>(ordinary<float>(what, shape, 2), seed);
    }
  }
  check_bits<sb::bfloat16, sb::half>(ordinary<float>(kind::rms, {1, 1, 3, 8300}), 1);
}

TEST_CASE("a sample's norm does not depend on its batch, or on where its channels lie") {
  for (const kind what : {kind::inference, kind::group, kind::layer}) {
    const problem<float> p = ordinary<float>(what, {5, 12, 7, 7}, 3);
    problem<float> one = ordinary<float>(what, {1, 12, 7, 7}, 3);
    const auto last = [&](const std::vector<float>& all) {
      return std::vector<float>(all.end() - static_cast<std::ptrdiff_t>(one.x.size()), all.end());
    };
    one.x = last(p.x);
    one.dy = last(p.dy);
    const norm_results<float> together = results(p);
    const norm_results<float> alone = results(one, {storage::channels_last});
    CHECK(difference(alone.out, last(together.out)) == "");
    CHECK(difference(alone.dx, last(together.dx)) == "");
  }
}

TEST_CASE("instance norm, and group norm of planes of a power of two, have layer_norm's bits") {
  for (const std::size_t size : {1U, 3U}) {
    const std::size_t positions = size == 1 ? 49 : 16;
    problem<float> p = ordinary<float>(kind::group, {2, 6 * size, 1, positions}, 6);
    p.weight = p.bias = {};
    for (std::size_t i = 0; i < p.x.size(); ++i) p.x[i] = hardened(p.x[i], set_at(p, i));
    std::vector<float> rows = p.x;
    const sb::matrix_view matrix{rows.data(), 12, size * positions};
    sb::layer_norm(plain, matrix, matrix);
    CHECK(difference(results(p).out, rows) == "");
  }
}

TEST_CASE("layer_norm and rms_norm take tensors and 16-bit floats in their short forms") {
  problem<float> p = ordinary<float>(kind::layer, {1, 2, 3, 20});
  const std::vector<float> expected = expected_for<sb::half, sb::half>(p).out;
  const std::vector<sb::half> bias(p.bias.begin(), p.bias.end());
  std::vector<sb::half> out(p.x.size());
  sb::layer_norm(plain, sb::tensor_view{p.x, p.shape}, p.weight, bias,
                 sb::tensor_view{out, p.shape});
  CHECK(difference(std::vector<float>(out.begin(), out.end()), expected) == "");
  std::vector<float> wide(20);
  std::vector<float> from_narrow(20);
  sb::rms_norm(plain, p.bias, p.weight, wide);
  sb::rms_norm(plain, bias, p.weight, from_narrow);
  CHECK(difference(from_narrow, wide) == "");
}

TEST_CASE("the softmaxes and their gradients follow the context's reduction") {
  const sb::context<sb::philox4x32, sb::exact, sb::detail::executor> exact{0,
                                                                           sb::detail::executor{}};
  for (const kind what : {kind::softmax, kind::log_softmax}) {
    const problem<float> p = ordinary<float>(what, {2, 3, 2, 70});
    const std::vector<float> expected = reference::normalization<float>{p}.results(true).all();
    CHECK(difference(results_of<float, float, guarded_bytes>(exact, p, {storage::any}).all(),
                     expected) == "");
    CHECK(difference(results(p).all(), expected) != "");
  }
}

/// The greatest error of one set's results and gradients, in units of their greatest size.
template <class T>
long double error_in(const problem<T>& p, const norm_results<T>& r, std::size_t set) {
  sizes places;
  for (std::size_t i = 0; i < p.x.size(); ++i) {
    if (set_at(p, i) == set) places.push_back(i);
  }
  const auto mean = [&](const auto& term) {
    long double total = 0;
    for (const std::size_t i : places) total += term(i);
    return total / static_cast<long double>(places.size());
  };
  const bool centres = p.kind != kind::rms;
  const long double origin = centres ? p.x[places[0]] : 0;
  const long double centre = centres ? mean([&](std::size_t i) { return p.x[i] - origin; }) : 0;
  const auto d = [&](std::size_t i) { return p.x[i] - origin - centre; };
  const long double inverse =
      1 / std::sqrt(mean([&](std::size_t i) { return d(i) * d(i); }) + static_cast<T>(p.epsilon));
  const long double a = centres ? mean([&](std::size_t i) { return p.dy[i]; }) : 0;
  const long double b = mean([&](std::size_t i) { return p.dy[i] * d(i) * inverse; });
  long double worst = 0;
  for (const bool is_gradient : {false, true}) {
    long double error = 0;
    long double size = std::numeric_limits<T>::min();
    for (const std::size_t i : places) {
      const long double h = d(i) * inverse;
      const long double exact = is_gradient ? (p.dy[i] - a - h * b) * inverse : h;
      const T actual = is_gradient ? r.dx[i] : r.out[i];
      error = std::max(error, std::isnan(actual) ? HUGE_VALL : std::abs(actual - exact));
      size = std::max(size, std::abs(exact));
    }
    worst = std::max(worst, error / size);
  }
  return worst;
}

TEST_CASE_TEMPLATE("the norms of constant, nearly constant, huge and tiny sets are right", T, float,
                   double) {
  for (const kind what : {kind::batch, kind::group, kind::layer, kind::rms}) {
    problem<T> p = ordinary<T>(what, {3, 9, 1, 37}, 3);
    p.weight = p.bias = {};
    for (std::size_t i = 0; i < p.x.size(); ++i) p.x[i] = hardened(p.x[i], set_at(p, i));
    const norm_results<T> r = results(p, {storage::channels_last});
    for (std::size_t set = 0; set < 9; ++set) {
      CAPTURE(set);
      CHECK(error_in(p, r, set) < 8 * std::numeric_limits<T>::epsilon());
    }
  }
}

TEST_CASE("saved statistics change no bit on either side of the limits of the plain passes") {
  for (int step = 0; step < 300; step += test::thrift) {
    CAPTURE(step);
    problem<float> p = ordinary<float>(kind::layer, {1, 1, 1, 11});
    p.epsilon = step % 3 == 0 ? 0 : 1e-5;
    const float deviation = std::ldexp(1.0F, step < 200 ? step - 130 : -10);
    const float mean = deviation * static_cast<float>(step < 200 ? 1 : 50 * (step - 200));
    for (float& x : p.x) x = mean + x * deviation;
    CHECK(difference(results(p).dx, reference::normalization<float>{p}.results().dx) == "");
  }
}

TEST_CASE("a row's gradient takes its saved statistics, though a neighbour finds its own again") {
  std::vector<float> x = test::order_sensitive<float>(16, 1, 2);
  std::fill(x.begin() + 8, x.end(), 3.0F);
  const std::vector<float> dy = test::order_sensitive<float>(16, 2, 2);
  const std::vector<float> mean{0.5F, 3};  // the first row's are not those of the tree
  const std::vector<float> inverse{0.25F, 1 / std::sqrt(1e-5F)};
  const auto first_row_of = [&](std::size_t rows) {
    std::vector<float> dx(8 * rows);
    sb::layer_norm_gradient(
        plain, sb::tensor_view{x.data(), {rows, 8}}, sb::tensor_view{dy.data(), {rows, 8}},
        {sb::tensor_view{dx, {rows, 8}}},
        {.mean = std::span{mean}.first(rows), .inverse_deviation = std::span{inverse}.first(rows)});
    dx.resize(8);
    return dx;
  };
  CHECK(difference(first_row_of(2), first_row_of(1)) == "");
}

TEST_CASE_TEMPLATE("the running statistics of constant, nearly constant, huge and tiny sets", T,
                   float, double) {
  using limits = std::numeric_limits<T>;
  problem<T> p = ordinary<T>(kind::batch, {3, 9, 1, 37});
  p.momentum = 1;
  for (std::size_t i = 0; i < p.x.size(); ++i) p.x[i] = hardened(p.x[i], set_at(p, i));
  const norm_results<T> r = results(p);
  for (std::size_t set = 0; set < 9; ++set) {
    CAPTURE(set);
    const long double origin = p.x[set * 37];
    long double total = 0;
    long double squares = 0;
    for (std::size_t i = 0; i < p.x.size(); ++i) {
      const long double d = set_at(p, i) == set ? p.x[i] - origin : 0;
      total += d;
      squares += d * d;
    }
    const long double mean = origin + total / 111;
    const long double variance = (squares - total * total / 111) / 110;
    CHECK(std::abs(r.running_mean[set] - mean) <=
          4 * limits::epsilon() * (std::abs(mean) + std::sqrt(variance)));
    if (variance > limits::max()) {
      CHECK(r.running_variance[set] == limits::infinity());
    } else {
      CHECK(std::abs(r.running_variance[set] - variance) <=
            4 * limits::epsilon() * variance + limits::denorm_min());
    }
  }
}

TEST_CASE("batch_norm in inference does not overflow between x and a huge mean") {
  const std::vector<float> mean{-0x1p127F};
  const std::vector<float> variance{0x1p126F};
  float x = 0x1p127F;
  const sb::tensor_view view{&x, {1, 1}};
  sb::batch_norm(plain, view, view, {.running_mean = mean, .running_variance = variance});
  CHECK(x == 0x1p65F);
}

TEST_CASE("the norms and their gradients agree with PyTorch") {
  for (test::vector_case& line : test::read_vectors("torch_normalization.txt")) {
    const kind what = all_kinds[line.decimal()];
    const sizes shape{line.decimal(), line.decimal(), line.decimal(), line.decimal()};
    CAPTURE(what);
    problem<double> p = ordinary<double>(what, shape, line.decimal());
    if (what == kind::rms) p.bias.clear();
    norm_results<double> r = results(p);
    if (what >= kind::softmax) {
      p.x = r.out;
      r.dx = results(p).dx;
    }
    if (what == kind::rms) r.dbias = r.inverse = {};
    if (what == kind::inference) r.mean = r.inverse = {};
    const std::vector<double> all = r.all();
    const std::vector<double> factors = test::order_sensitive<double>(all.size(), 9, 2);
    const std::vector<double> expected = line.array<double>();
    for (std::size_t first = 0; first < expected.size(); ++first) {
      double total = 0;
      double size = 0;
      for (std::size_t i = first; i < all.size(); i += expected.size()) {
        total += all[i] * factors[i];
        size += std::abs(all[i] * factors[i]);
      }
      CHECK(std::abs(total - expected[first]) <= 1e-14 * size);
    }
  }
}

TEST_CASE("the norms take less scratch memory than their tensors have") {
  const sizes shapes[] = {{8, 16, 32, 32}, {4096, 32, 1, 1}, {2, 2, 1, 32768}, {64, 1024, 2, 1}};
  std::vector<float> x = test::order_sensitive<float>(std::size_t{1} << 17);
  std::vector<float> y(x.size());
  std::vector<float> sums(32768);
  for (const sizes& shape : shapes) {
    const sb::tensor_view from{x, shape};
    const sb::tensor_view to{y, shape};
    for (std::size_t call = 0; call < 3; ++call) {
      const sb::normalization_gradients gradients{to,
                                                  std::span{sums}.first(shape[call < 2 ? 1 : 3])};
      sb::detail::trim_workspace(0);
      const std::size_t before = test::heap_used().bytes;
      if (call == 0) sb::batch_norm_gradient(plain, from, from, gradients, {.training = true});
      if (call == 1) sb::group_norm_gradient(plain, from, 2, from, gradients);
      if (call == 2) sb::layer_norm_gradient(plain, from, from, gradients);
      CHECK(test::heap_used().bytes - before < 2 * x.size() * sizeof(float));
    }
  }
}

TEST_CASE("batch_norm of one sample with many channels takes little scratch memory") {
  std::vector<float> x(std::size_t{1} << 16, 1);
  const std::vector<float> running = x;
  const sb::tensor_view view{x, {1, x.size()}};
  sb::detail::trim_workspace(0);
  const std::size_t before = test::heap_used().bytes;
  sb::batch_norm(plain, view, view, {.running_mean = running, .running_variance = running});
  CHECK(test::heap_used().bytes - before < x.size() * sizeof(float));
}

TEST_CASE("a norm in place that runs out of memory has left its tensor untouched") {
  const std::vector<float> x = test::order_sensitive<float>(std::size_t{6} * 4100);
  const sb::shuffled hostile{1};
  const any_host ctx = context_on(hostile);
  std::vector<float> sums(4100);
  for (int call = 0; call < 3; ++call) {
    CHECK(test::damaged_by_lack_of_memory(x, [&](std::vector<float>& data) {
            const sb::tensor_view from{x, {2, 3, 4100}};
            const sb::tensor_view view{data, from.shape()};
            if (call == 0) sb::group_norm(ctx, view, 3, view);
            if (call == 1) {
              sb::group_norm_gradient(ctx, from, 3, view, {view, std::span{sums}.first(3)});
            }
            if (call == 2) sb::layer_norm_gradient(ctx, from, view, {view, sums});
          }) == 0);
  }
}

TEST_CASE("the norms name a bad argument, and write nothing") {
  std::vector<float> data(24, 1);
  std::vector<float> result(24, 7);
  std::vector<float> four(4, 7);
  std::vector<float> other(4, 7);
  const std::vector<float> fixed(4);
  const std::vector<double> wide(4);
  const sb::tensor_view x{data, {2, 4, 3}};
  const sb::tensor_view out{result, {2, 4, 3}};
  const auto batch = [&](const sb::batch_norm_options& options) {
    return message_of([&] { sb::batch_norm(plain, x, out, options); }).substr(22);
  };
  const auto group = [&](const sb::tensor_view<float>& from, int groups,
                         const sb::normalization_options& options = {}) {
    return message_of([&] { sb::group_norm(plain, from, groups, out, options); }).substr(22);
  };
  const auto rms = [&](const sb::normalization_gradients& to,
                       const sb::normalization_options& options = {}) {
    return message_of([&] { sb::rms_norm_gradient(plain, x, x, to, options); }).substr(29);
  };
  CHECK(batch({}) == "running_mean and running_variance are needed unless training is set");
  CHECK(batch({.running_mean = four}) == "running_mean and running_variance come together");
  CHECK(batch({.running_mean = four, .running_variance = fixed, .training = true}) ==
        "running_variance is written, but its elements are const");
  CHECK(batch({.running_mean = four, .running_variance = four, .training = true})
            .starts_with("running_variance overlaps running_mean"));
  CHECK(batch({.weight = data, .training = true}) == "weight is (24) but must be (4)");
  CHECK(batch({.bias = wide, .training = true}) == "bias holds double, but x does not");
  CHECK(
      batch({.running_mean = four, .running_variance = other, .training = true, .momentum = 1e300})
          .starts_with("momentum must be finite"));
  CHECK(batch({.training = true, .epsilon = -1}).starts_with("epsilon is -1;"));
  CHECK(group(x, 3) == "x has 4 channels, which do not make 3 equal groups");
  CHECK(group(x, 0) == "x has 4 channels, which do not make 0 equal groups");
  CHECK(group(x, -1).starts_with("groups"));
  CHECK(group(x.reshaped({24}), 1) == "x is (24) but needs two axes or more: samples and channels");
  CHECK(group(x.reshaped({2, 4, 1, 3}), 1) == "out is (2, 4, 3) but must be (2, 4, 1, 3)");
  CHECK(group(x, 1, {.mean = four}) ==
        "mean is (4) with strides (1) but must be 2 contiguous elements");
  CHECK(group(x, 2, {.mean = sb::tensor_view{four, {2, 2}}.transposed()})
            .starts_with("mean is (2, 2)"));
  CHECK(rms({.x = out}, {.mean = four}) == "there is no mean to save");
  CHECK(rms({.x = out, .weight = four}) == "the gradient of weight is (4) but must be (3)");
  CHECK(rms({.bias = std::span{data}.first(3)}).starts_with("the gradient of bias overlaps x"));
  CHECK(message_of([&] { sb::softmax_gradient(plain, x, four, out); }) ==
        "samebits::softmax_gradient: out_gradient is (4) but must be (2, 4, 3)");
  CHECK(message_of([&] { sb::layer_norm(plain, other, four, {.weight = four}); }) ==
        "samebits::layer_norm: out overlaps an array among the options");
  CHECK(result == std::vector<float>(24, 7));
  CHECK(four == std::vector<float>(4, 7));
  CHECK(other == four);
}

}  // namespace
}  // namespace normalization_test
