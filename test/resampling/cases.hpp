// The cases that the host and the device share.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include <samebits/core/half.hpp>

#include "reference/float16.hpp"
#include "reference/tensor.hpp"
#include "resampling/problems.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/layouts.hpp"

namespace resampling_test {

using test::placement;
using test::storage;

/// The library's answer. It also checks that the gaps between outputs keep their values.
template <class T, class Platform>
std::vector<T> computed(const Platform& on, const problem& p, const inputs<T>& in, storage how,
                        std::uint64_t seed = 1) {
  test::dice roll{seed};
  placement at[6];
  std::size_t starts[7]{};
  for (std::size_t i = 0; i < 6; ++i) {
    at[i] = {p.shape(i % 3), i % 3 == 2 && how != storage::any ? storage::row_major : how, roll};
    starts[i + 1] = starts[i] + at[i].room + 1;
  }
  std::vector<T> before(starts[6], T(77.0F));
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t k = 0; k < in.of[i].size(); ++k)
      before[starts[i] + at[i].places[k]] = in.of[i][k];
  }
  auto memory = on.array(before);
  const auto view = [&](std::size_t i) {
    return sb::tensor_view<T>{memory.data() + std::ptrdiff_t(starts[i]), at[i].shape,
                              at[i].strides};
  };
  call<decltype(on.context()), T>(on.context(), p, {view(0), view(1), view(2)},
                                  {view(3), view(4), view(5)});
  std::vector<T> after = on.read(memory);
  std::vector<T> all;
  for (const std::size_t i : {4U, 3U, 5U}) {
    for (const std::size_t place : at[i].places) {
      all.push_back(after[starts[i] + place]);
      after[starts[i] + place] = T(77.0F);
    }
  }
  CHECK(test::difference(after, before) == "");
  return all;
}

inline problem padding(const sizes& x, const sb::pad_options& options) {
  const sb::per_axis<> out = sb::padded_shape(x, options);
  return {.op = operation::pad, .x = x, .out = sizes(out.begin(), out.end()), .pad = options};
}

inline problem sampling(const sizes& x, const sizes& out,
                        const sb::grid_sample_options& options = {}) {
  return {.op = operation::grid_sample, .x = x, .out = out, .sample = options};
}

inline problem random_padding(test::dice& roll) {
  const sizes shape = test::some_shape(roll);
  sb::pad_options options{.mode = sb::pad_mode(roll.below(4)), .value = -2.5};
  std::size_t growth = 0;
  for (std::size_t i = roll.below(shape.size() / 2 + 1); i < shape.size(); ++i) {
    const std::size_t reach = ++growth > 4                            ? 0
                              : options.mode == sb::pad_mode::reflect ? shape[i]
                                                                      : 5;
    for (sb::per_axis<std::ptrdiff_t>* side : {&options.before, &options.after}) {
      const bool crops = roll.below(3) == 0;
      const std::size_t limit = crops ? (shape[i] + 1) / 2 : reach;
      const auto amount = std::ptrdiff_t(shape[i] == 0 || limit == 0 ? 0 : roll.below(limit));
      side->push_back(crops ? -amount : amount);
    }
  }
  return padding(shape, options);
}

inline problem random_problem(std::uint64_t seed) {
  test::dice roll{seed};
  const auto op = operation(seed % 3);
  if (op == operation::pad) return random_padding(roll);
  const std::size_t rank = op == operation::resample ? 1 + roll.below(3) : 2 + roll.below(2);
  const std::size_t channels = 1 + roll.below(roll.below(3) == 0 ? 40 : 4);
  problem p{op, {1 + roll.below(2), channels}, {}};
  p.out = p.x;
  const std::size_t most = (rank == 1 ? 90U : rank == 2 ? 16U : 6U) / (channels > 4 ? 2 : 1);
  for (std::size_t i = 0; i < rank; ++i) {
    p.x.push_back(1 + roll.below(most));
    p.out.push_back(1 + roll.below(most));
    if (roll.below(4) == 0) p.resample.scales[i] = double(1 + roll.below(30)) / 8;
  }
  const auto mode = sb::interpolation(roll.below(4));
  p.resample.mode = mode;
  p.resample.align_corners = mode >= sb::interpolation::linear && roll.below(3) == 0;
  p.resample.antialias = mode >= sb::interpolation::linear && roll.below(3) == 0;
  p.sample = {mode == sb::interpolation::nearest_exact ? sb::interpolation::linear : mode,
              sb::grid_padding(roll.below(3)), roll.below(2) == 0};
  return p;
}

/// Now and then with zeros, infinities and NaNs, and with coordinates of any size.
template <class T>
inputs<T> random_inputs(const problem& p, std::uint64_t seed) {
  inputs<T> in = seeded<T>(p, seed);
  test::dice roll{seed};
  if (roll.below(3) != 0) return in;
  const std::vector<T> edges = test::edge_values<T>();
  const std::vector<T> far = test::order_sensitive<T>(edges.size(), seed, 40);
  for (std::size_t i = 0; i < 3; ++i) {
    for (T& value : in.of[i]) {
      if (roll.below(i == 2 ? 3 : 30) == 0)
        value = (roll.below(2) == 0 ? edges : far)[roll.below(edges.size())];
    }
  }
  return in;
}

template <class T, class Platform>
void check_problem(const Platform& on, const problem& p, std::uint64_t seed = 1) {
  const inputs<T> in = random_inputs<T>(p, seed);
  const std::vector<T> wanted = expected(p, in);
  for (const storage how : {storage::row_major, storage::channels_last, storage::any}) {
    CAPTURE(int(how));
    CHECK(test::difference(computed(on, p, in, how, seed), wanted) == "");
  }
}

template <class Narrow, class Platform>
void check_narrow(const Platform& on, const problem& p, const reference::float16& format,
                  std::uint64_t seed) {
  inputs<float> wide = seeded<float>(p, seed);
  inputs<Narrow> in;
  for (std::size_t i = 0; i < 3; ++i) {
    for (float& value : wide.of[i]) {
      in.of[i].push_back(Narrow{value});
      value = float(in.of[i].back());
    }
  }
  std::vector<std::uint16_t> wanted;
  for (const float value : expected(p, wide)) wanted.push_back(format.rounded(value));
  CHECK(test::difference(computed(on, p, in, storage(seed / 3 % 3), seed), wanted) == "");
}

template <class Platform>
void check_random(const Platform& on, std::uint64_t first, std::uint64_t count) {
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    const problem p = random_problem(seed);
    if (seed % 4 == 0) {
      check_problem<double>(on, p, seed);
    } else if (seed % 4 == 1) {
      check_narrow<sb::half>(on, p, reference::half, seed);
    } else {
      check_problem<float>(on, p, seed);
    }
  }
}

/// Sums of several runs, and empty tensors.
inline std::vector<problem> odd_problems() {
  using mode = sb::interpolation;
  return {{operation::resample, {1, 3, 2}, {1, 3, 700}, {.mode = mode::cubic}},
          {operation::resample,
           {1, 1, 600, 2},
           {1, 1, 2, 3},
           {.mode = mode::linear, .antialias = true}},
          {operation::resample, {2, 1, 1, 1}, {2, 1, 1, 1}, {.mode = mode::linear}},
          {operation::resample, {0, 2, 3}, {0, 2, 5}},
          {operation::resample, {1, 2, 3, 2}, {1, 2, 0, 4}, {.mode = mode::cubic}},
          padding({2, 2}, {{600}, {3}, sb::pad_mode::replicate}),
          padding({2, 2}, {{1, 550}, {0, 3}, sb::pad_mode::circular}),
          padding({3, 5}, {{1, -6}, {2, 4}, sb::pad_mode::reflect}),
          padding({2, 0}, {{1, 1}, {0, 2}, sb::pad_mode::constant, 3}),
          padding({2, 3}, {{-1, 1}, {-1, 2}, sb::pad_mode::replicate}),
          padding({}, {}),
          sampling({2, 3, 1, 1}, {2, 3, 16, 32}, {mode::nearest, sb::grid_padding::border}),
          sampling({1, 1, 2, 1}, {1, 1, 7, 23}, {mode::cubic, sb::grid_padding::reflection}),
          sampling({1, 520, 2, 2}, {1, 520, 1, 2}),
          sampling({1, 0, 2, 2}, {1, 0, 2, 2}),
          sampling({1, 2, 2, 2}, {1, 2, 0, 2}),
          sampling({0, 2, 2, 2}, {0, 2, 1, 2})};
}

template <class Platform>
void check_odd(const Platform& on, const std::vector<problem>& problems = odd_problems()) {
  for (std::size_t i = 0; i < problems.size(); ++i) {
    CAPTURE(i);
    const inputs<float> in = seeded<float>(problems[i]);
    const std::vector<float> wanted = expected(problems[i], in);
    for (const storage how : {storage::row_major, storage::channels_last}) {
      CHECK(test::difference(computed(on, problems[i], in, how), wanted) == "");
    }
  }
}

}  // namespace resampling_test
