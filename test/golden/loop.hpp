// Pinned answers of the overlapped loop and the input pipeline.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/while_loop.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/nn/pipeline.hpp>
#include <samebits/random/uniform.hpp>

#include "golden/harness.hpp"
#include "reference/loop.hpp"

namespace golden::loop {

namespace sb = samebits;

struct draw {
  SAMEBITS_HOST_DEVICE float operator()(std::size_t i, sb::rng<> stream) const {
    return sb::uniform<float>{}(stream, i);
  }
};

/// Notes each row's sample, and the first word of its stream.
struct note {
  std::uint32_t* out;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t row, std::size_t sample, sb::rng<> own) const {
    out[2 * row] = static_cast<std::uint32_t>(sample);
    out[2 * row + 1] = own.block(0)[0];
  }
};

template <class Platform>
void run(Platform& on) {
  const auto ctx = on.context(7);
  const auto low = [](float total) { return total < 50; };
  const auto add = [](float& total, float x) { total = sb::plus{}(total, x); };
  float total = 0;
  const std::size_t trips =
      sb::while_loop(ctx, ctx.rng(), low, draw{}, add, total, {.parallel_iterations = 40});
  const auto plainly = [&](float& sum) {
    return reference::while_loop(
        reference::stream<>::of_seed(7), low,
        [](std::uint64_t i, const reference::stream<>& own) { return own.uniform<float>(i); },
        [](float& so_far, float x) { so_far += x; }, sum, 1000);
  };
  float expected = 0;
  on.check("while_loop's trip count", 97, trips, [&] { return plainly(expected); });
  on.check("while_loop's state", 0x424833d2, total, [&] { return expected; });

  sb::nn::pipeline data{ctx, 1000, 50};
  data.restore({.seed = 9, .epoch = 3, .position = 130});
  auto notes = on.template zeros<std::uint32_t>(100);
  sb::nn::map_samples(ctx, data.next(), note{sb::detail::view_of(notes).begin()});
  on.check("pipeline", 0x4648bacade41123d, notes, [] {
    std::vector<std::uint32_t> list;
    for (std::uint64_t position = 130; position < 180; ++position) {
      const std::uint64_t sample = reference::sample_at(9, 3, 1000, position);
      list.push_back(static_cast<std::uint32_t>(sample));
      list.push_back(reference::sample_stream(9, 3, sample).bits<std::uint32_t>(0));
    }
    return list;
  });
}

}  // namespace golden::loop
