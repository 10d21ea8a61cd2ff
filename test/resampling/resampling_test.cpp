#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "golden/harness.hpp"
#include "resampling/cases.hpp"
#include "resampling/problems.hpp"
#include "support/allocations.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/vectors.hpp"

namespace resampling_test {
namespace {

using mode = sb::interpolation;
using test::difference;

/// One type of platform serves every host schedule.
using host = golden::platform<sb::detail::executor, std::vector>;
using view = sb::tensor_view<float>;

auto alone() { return host{}.context(); }

template <class Body>
void on_each_schedule(const Body& body) {
  const sb::threads team{3};
  const sb::shuffled hostile{1};
  body(host{}, 0U);
  body(host{sb::detail::executor{team, ""}}, 1U);
  body(host{sb::detail::executor{hostile, ""}}, 2U);
}

TEST_CASE("resampling has the reference's bits, whatever the options, strides and schedule") {
  constexpr std::uint64_t trials = 40 / test::thrift + 8;
  std::uint64_t first = 0;
  test::for_each_isa([&] {
    on_each_schedule([&](const host& on, unsigned /*which*/) {
      check_random(on, first, trials);
      first += trials;
    });
    check_odd(host{});
  });
}

TEST_CASE("resampling has the same bits in many tiles, pieces and tasks") {
  const std::vector<problem> large{
      {operation::resample, {1, 2, 9, 30}, {1, 2, 35, 1100 / test::thrift}, {.mode = mode::cubic}},
      {operation::resample, {1, 1, 1}, {1, 1, 17000}, {.mode = mode::linear}},
      {operation::resample, {1, 1, 1500}, {1, 1, 4200}, {.mode = mode::nearest_exact}},
      padding({3, 5000}, {{1, 4500}, {1, 2}, sb::pad_mode::reflect}),
      padding({2, 3, 600}, {{1, 0}, {1, 0}, sb::pad_mode::constant, 4}),
      sampling({1, 3, 9, 11}, {1, 3, 40, 90})};
  const sb::threads team{3};
  check_odd(host{sb::detail::executor{team, ""}}, large);
  on_each_schedule([](const host& on, unsigned which) {
    if (which != 0) check_odd(on);
  });
}

TEST_CASE("resampling takes bfloat16 beside float, and each of grid_sample's gradients alone") {
  for (std::uint64_t seed = 0; seed < 18; ++seed) {
    CAPTURE(seed);
    const problem p = random_problem(seed);
    inputs<float> in = seeded<float>(p);
    std::vector<sb::bfloat16> narrow[3];
    for (std::size_t i = 0; i < 3; ++i) {
      for (float& value : in.of[i]) value = float(narrow[i].emplace_back(value));
    }
    const auto from = [&](std::size_t i) { return sb::tensor_view{narrow[i].data(), p.shape(i)}; };
    const std::vector<float> wanted = expected(p, in, false);
    std::vector<float> all(wanted.size());
    const view out{all.data(), p.out};
    const view dx{out.data() + in.of[1].size(), p.x};
    if (p.op == operation::resample) {
      sb::resample(alone(), from(0), out, p.resample);
      sb::resample_gradient(alone(), from(1), dx, p.resample);
    } else if (p.op == operation::pad) {
      sb::pad(alone(), view{in.of[0].data(), p.x}, out, p.pad);
      sb::pad_gradient(alone(), from(1), dx, p.pad);
    } else {
      sb::grid_sample(alone(), from(0), from(2), out, p.sample);
      sb::grid_sample_input_gradient(alone(), from(2), from(1), dx, p.sample);
      sb::grid_sample_grid_gradient(alone(), from(0), from(2), from(1),
                                    view{dx.data() + in.of[0].size(), p.shape(2)}, p.sample);
    }
    CHECK(difference(all, wanted) == "");
  }
}

TEST_CASE("resampling stays inside its arrays") {
  for (std::uint64_t seed = 0; seed < 36; ++seed) {
    CAPTURE(seed);
    const problem p = random_problem(seed);
    const inputs<float> in = random_inputs<float>(p, seed);
    const std::size_t bytes = 4 * (in.of[0].size() + in.of[1].size() + in.of[2].size());
    test::guarded_pages pages[6]{test::guarded_pages{bytes}, test::guarded_pages{bytes},
                                 test::guarded_pages{bytes}, test::guarded_pages{bytes},
                                 test::guarded_pages{bytes}, test::guarded_pages{bytes}};
    test::dice roll{seed};
    view at[6];
    for (std::size_t i = 0; i < 6; ++i) {
      const placement where{p.shape(i % 3), storage(seed % 2), roll};
      const std::span<float> memory =
          seed % 4 == 0 ? pages[i].place(in.of[i % 3], 0) : pages[i].place_last(in.of[i % 3]);
      for (std::size_t k = 0; k < memory.size(); ++k) memory[where.places[k]] = in.of[i % 3][k];
      at[i] = {memory.data(), where.shape, where.strides};
    }
    call<decltype(alone()), float>(alone(), p, {at[0], at[1], at[2]}, {at[3], at[4], at[5]});
    if (!at[4].empty()) CHECK(test::bits_of(*at[4].data()) == test::bits_of(expected(p, in)[0]));
  }
}

TEST_CASE("resampling agrees with PyTorch in double") {
  for (test::vector_case& line : test::read_vectors("torch_resampling.txt")) {
    problem p{operation(line.decimal()), sizes(line.decimal()), {}};
    p.out = p.x;
    for (sizes* shape : {&p.x, &p.out}) {
      for (std::size_t& size : *shape) size = line.decimal();
    }
    const std::uint64_t kinds[]{line.decimal(), line.decimal(), line.decimal()};
    p.resample = {mode(kinds[0]), kinds[1] != 0, kinds[2] != 0};
    p.sample = {mode(kinds[0]), sb::grid_padding(kinds[2]), kinds[1] != 0};
    p.pad = {.mode = sb::pad_mode(kinds[0]), .value = 2.5};
    for (std::size_t i = 2; i < p.x.size(); ++i) {
      const std::int64_t number = line.signed_decimal();
      p.resample.scales[i - 2] = double(number) / 100;
      p.pad.before.push_back(number);
      p.pad.after.push_back(std::int64_t(p.out[i]) - std::int64_t(p.x[i]) - number);
    }
    const std::vector<double> all = computed(host{}, p, seeded<double>(p), storage::row_major);
    const std::vector<double> factors = test::order_sensitive<double>(all.size(), 9, 2);
    std::size_t at = 0;
    for (const std::size_t which : {1U, 0U, 2U}) {
      double sum = 0;
      double size = 1;  // some gradients are 0 but for rounding
      for (const std::size_t end = at + ref::product(p.shape(which)); at < end; ++at) {
        sum += all[at] * factors[at];
        size += std::fabs(all[at] * factors[at]);
      }
      CHECK(std::fabs(sum - line.value<double>()) <= 1e-14 * size);
    }
  }
}

TEST_CASE("resample finds its sources on a long axis") {
  if (test::thrift != 1) return;
  constexpr std::size_t size = 100'000'007;
  constexpr std::size_t outputs = 9;
  test::guarded_pages pages{size * sizeof(float)};
  const std::span<float> x = pages.all<float>();
  const view whole{x.data(), {1, 1, size}};
  std::vector<float> out(outputs);
  const auto nearest = [](std::size_t o) { return o * size / outputs; };
  for (std::size_t o = 0; o < outputs; ++o) x[nearest(o)] = float(o + 1);
  sb::resample(alone(), whole, view{out.data(), {1, 1, outputs}});
  for (std::size_t o = 0; o < outputs; ++o) CHECK(out[o] == float(o + 1));

  const auto eighteenths = [](std::size_t o) { return (2 * o + 1) * size - outputs; };
  for (std::size_t o = 0; o < outputs; ++o) x[eighteenths(o) / 18 + 1] = 18;
  sb::resample(alone(), whole, view{out.data(), {1, 1, outputs}}, {.mode = mode::linear});
  for (std::size_t o = 0; o < outputs; ++o) {
    CHECK(out[o] == doctest::Approx(double(eighteenths(o) % 18)).epsilon(1e-6));
  }
}

TEST_CASE("pad takes integers and bool, and converts its value") {
  const std::int8_t bytes[]{1, 2, 3};
  std::vector<std::int8_t> more(4);
  sb::pad(alone(), bytes, more, {.before = {2}, .after = {-1}, .value = -300});
  CHECK(more == std::vector<std::int8_t>{-128, -128, 1, 2});
  const bool flag[]{false};
  bool flags[2]{};
  sb::pad(alone(), flag, flags, {.before = {0}, .after = {1}, .value = 0.5});
  CHECK((!flags[0] && flags[1]));
}

TEST_CASE("resampling needs less scratch memory than its tensors, and a fixed amount") {
  if (test::thrift != 1) return;
  const problem problems[]{
      {operation::resample, {1, 1, 2, 200'000}, {1, 1, 200'000, 2}, {.mode = mode::cubic}},
      {operation::resample, {1, 1, 300'000}, {1, 1, 3}, {.mode = mode::linear, .antialias = true}},
      {operation::resample, {1, 1, 2'000'000}, {1, 1, 3}, {.mode = mode::linear}},
      padding({2, 200'000}, {{1, 1}, {1, 1}, sb::pad_mode::circular}),
      padding({100, 100, 100}, {{1, 1, 1}, {1, 1, 1}, sb::pad_mode::circular}),
      sampling({1, 1, 1500, 1500}, {1, 1, 2, 2}),
      sampling({1, 1, 1, 1}, {1, 1, 400, 400}, {mode::cubic, sb::grid_padding::border})};
  using narrow = sb::bfloat16;
  for (const problem& p : problems) {
    std::vector<narrow> arrays[6];
    sb::tensor_view<narrow> at[6];
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < 6; ++i) {
      arrays[i].assign(ref::product(p.shape(i % 3)), narrow{i == 2 ? 0.5F : 1.0F});
      at[i] = {arrays[i].data(), p.shape(i % 3)};
      if (i < 3) bytes += sizeof(narrow) * arrays[i].size();
    }
    sb::detail::trim_workspace(0);
    const std::size_t before = test::heap_used().bytes;
    call<decltype(alone()), narrow>(alone(), p, {at[0], at[1], at[2]}, {at[3], at[4], at[5]});
    CHECK(test::heap_used().bytes - before < bytes + (3U << 19));
    CHECK(float(arrays[4].back()) == 1);
  }
}

TEST_CASE("resample is consistent where PyTorch is not") {
  const auto resized = [](std::vector<float> x, const sb::per_axis<>& from,
                          const sb::per_axis<>& to, const sb::resample_options& options) {
    std::vector<float> out(to[2] * to[3]);
    sb::resample(alone(), view{x.data(), from}, view{out.data(), to}, options);
    return out;
  };
  const std::vector<float> x{0, 2, 4, 6};
  CHECK(resized(x, {1, 1, 1, 4}, {1, 1, 1, 4}, {.scales = {1, 1.24}}) == x);
  CHECK(resized(x, {1, 1, 1, 4}, {1, 1, 1, 8}, {.scales = {1, 2.24}}) ==
        std::vector<float>{0, 0, 0, 2, 2, 4, 4, 6});
  CHECK(resized(x, {1, 1, 2, 2}, {1, 1, 4, 1}, {.mode = mode::linear, .antialias = true}) ==
        std::vector<float>{1, 2, 4, 5});
}

TEST_CASE("resampling names a bad shape or option, and writes nothing") {
  std::vector<float> memory(64, 7);
  const auto at = [&](std::size_t start, const sb::per_axis<>& shape) {
    return view{&memory[start], shape};
  };
  const view x = at(0, {1, 1, 2, 2});
  const view out = at(16, {1, 1, 3, 3});
  const view grid = at(32, {1, 3, 3, 2});
  const auto refuses = [&](const problem& p, const view& from, const view& to, const view& points,
                           const std::string& words) {
    const std::string message = test::message_of([&] {
      call<decltype(alone()), float>(alone(), p, {from, to, points}, {from, to, points});
    });
    CHECK_MESSAGE(message.find(words) != std::string::npos, message);
  };
  const auto resizing = [](const sb::resample_options& options) {
    return problem{operation::resample, {}, {}, options};
  };
  const auto adding = [](const sb::pad_options& options) {
    return problem{operation::pad, {}, {}, {}, options};
  };
  refuses(resizing({}), at(0, {2, 2}), out, {}, "resample: x is (2, 2) but needs a batch");
  refuses(resizing({}), x, at(16, {1, 2, 3, 3}), {}, "out is (1, 2, 3, 3) but needs the batch");
  refuses(resizing({}), at(0, {1, 1, 0, 2}), out, {}, "nothing to resample");
  refuses(resizing({}), x, at(2, {1, 1, 3, 3}), {}, "overlap");
  refuses(resizing({.align_corners = true}), x, out, {}, "align_corners needs a linear or cubic");
  refuses(resizing({.antialias = true}), x, out, {}, "antialias needs a linear or cubic");
  refuses(resizing({.scales = {1, -1}}), x, out, {}, "scales[1] is -1");
  refuses(resizing({.scales = {std::numeric_limits<double>::quiet_NaN()}}), x, out, {},
          "scales[0] is");
  refuses(resizing({.scales = {1, 1, 1}}), x, out, {}, "scales[2] is given");
  refuses(adding({{1, 1}, {1}}), x, out, {}, "equally many amounts");
  refuses(adding({{1}, {1}}), x, out, {}, "pad: out is (1, 1, 3, 3) but must be (1, 1, 2, 4)");
  refuses(adding({{-2}, {-1}}), x, out, {}, "axis 3 has 2 elements: that crops more");
  refuses(adding({{2}, {0}, sb::pad_mode::reflect}), x, out, {}, "reflect needs more");
  refuses(adding({{-2}, {1}, sb::pad_mode::circular}), x, out, {}, "none is left to repeat");
  refuses(adding({{std::numeric_limits<std::ptrdiff_t>::max()}, {1}}), x, out, {}, "the limit is");
  refuses(sampling({}, {}), at(0, {1, 1, 2}), out, grid, "needs a batch, channels and 2 or 3");
  refuses(sampling({}, {}), x, out, at(32, {1, 3, 3, 3}), "grid is (1, 3, 3, 3) but needs");
  refuses(sampling({}, {}), x, at(16, {1, 1, 3, 2}), grid, "out is (1, 1, 3, 2) but must be");
  refuses(sampling({}, {}), at(0, {1, 1, 0, 2}), out, grid, "which has nothing to sample");
  refuses(sampling({}, {}), {memory.data(), {1, 1, 2, (1U << 22) + 1}, {0, 0, 0, 0}}, out, grid,
          "axis 3 of x has 4194305 elements, but float coordinates serve at most 2^22");
  refuses(sampling({}, {}), {memory.data(), {1, 1, 1U << 20, 1U << 20}, {0, 0, 0, 0}}, out, grid,
          "more than 2^32");
  refuses(sampling({}, {}, {mode::nearest_exact}), x, out, grid, "mode must be");
  CHECK(memory == std::vector<float>(64, 7));
}

TEST_CASE("resampling gives the shapes of its results") {
  CHECK(sb::resampled_shape({2, 3, 5, 7}, {.scales = {2, 0.5}}) == sb::per_axis<>{2, 3, 10, 3});
  CHECK(test::message_of([] { return sb::resampled_shape({2, 3, 5, 7}, {.scales = {2}}); }) ==
        "samebits::resampled_shape: scales[1] is not given");
  CHECK(sb::padded_shape({2, 3, 5}, {{1, -2}, {2, 0}}) == sb::per_axis<>{2, 6, 3});
  CHECK(sb::grid_sample_shape({2, 3, 5, 7}, {2, 4, 6, 2}) == sb::per_axis<>{2, 3, 4, 6});
}

}  // namespace
}  // namespace resampling_test
