// Pinned answers of resample, pad and grid_sample, and of their gradients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "golden/harness.hpp"
#include "resampling/problems.hpp"

namespace golden::resampling {

namespace sb = samebits;
using resampling_test::operation;
using resampling_test::problem;

template <class T, class Platform>
void resampling_case(Platform& on, const char* name, std::uint64_t pinned, const problem& p) {
  const resampling_test::inputs<T> in = resampling_test::seeded<T>(p);
  const auto x = on.array(in.of[0]);
  const auto g = on.array(in.of[1]);
  const auto grid = on.array(in.of[2]);
  auto results = on.template zeros<T>(x.size() + g.size() + grid.size());
  const auto part = [&](std::size_t first, std::size_t which) {
    return sb::tensor_view<T>{results.data() + static_cast<std::ptrdiff_t>(first), p.shape(which)};
  };
  resampling_test::call<decltype(on.context()), T>(
      on.context(), p, {{x.data(), p.x}, {g.data(), p.out}, {grid.data(), p.shape(2)}},
      {part(g.size(), 0), part(0, 1), part(g.size() + x.size(), 2)});
  on.check(name, pinned, results, [&] { return resampling_test::expected(p, in); });
}

template <class Platform>
void run(Platform& on) {
  using mode = sb::interpolation;
  using padding = sb::grid_padding;
  const auto of_float = [&](const char* name, std::uint64_t pinned, const problem& p) {
    resampling_case<float>(on, name, pinned, p);
  };
  of_float("resample, nearest", 0xd272e0f4a5ac34ab,
           {operation::resample, {1, 2, 14, 2}, {1, 2, 5, 82}});
  of_float("resample, linear", 0x59df89e9418e2413,
           {operation::resample, {1, 1, 3, 7, 2}, {1, 1, 5, 4, 9}, {mode::linear, true}});
  of_float("resample, cubic, with scales", 0x2b4d08d9f6d2053f,
           {operation::resample, {1, 2, 5, 2}, {1, 2, 8, 300}, {mode::cubic, false, false, {1.7}}});
  of_float("resample, antialiased", 0x1f10be71aeafb28e,
           {operation::resample, {1, 2, 29, 4}, {1, 2, 6, 9}, {mode::cubic, false, true}});
  of_float("pad, reflecting", 0xa187ccc0e419cf45,
           {operation::pad, {2, 4, 5}, {2, 9, 7}, {}, {{3, -2}, {2, 4}, sb::pad_mode::reflect}});
  of_float("grid_sample, linear", 0x8224c329665922b0,
           {operation::grid_sample, {1, 2, 2, 3, 4}, {1, 2, 3, 3, 3}, {}, {}, {mode::linear}});
  of_float("grid_sample, cubic, with crowded cells", 0x8f0968318453618b,
           {operation::grid_sample,
            {1, 3, 2, 3},
            {1, 3, 9, 17},
            {},
            {},
            {mode::cubic, padding::reflection}});
  of_float("grid_sample, nearest", 0x66f3105de670903a,
           {operation::grid_sample,
            {1, 9, 4, 3},
            {1, 9, 5, 5},
            {},
            {},
            {mode::nearest, padding::border, true}});
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  resampling_case<double>(
      on, "resample of double", 0xa484279d62473217,
      {operation::resample, {1, 2, 29, 4}, {1, 2, 6, 9}, {mode::linear, false, true}});
  resampling_case<double>(
      on, "grid_sample of double", 0x1729a855fe928664,
      {operation::grid_sample, {1, 2, 5, 3}, {1, 2, 4, 7}, {}, {}, {mode::cubic}});
#endif
}

}  // namespace golden::resampling
