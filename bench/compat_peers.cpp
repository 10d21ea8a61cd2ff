#include "compat_peers.hpp"

#include <Random123/philox.h>
#include <Random123/threefry.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <random>

namespace bench::peers {
namespace {

std::array<float, 4> uniform_block(std::uint32_t seed, std::size_t index) {
  const auto block =
      r123::Philox4x32{}({{static_cast<std::uint32_t>(index), 0, 0, 0}}, {{seed, 0}});
  std::array<float, 4> values{};
  for (std::size_t i = 0; i < 4; ++i)
    values[i] = static_cast<float>(block[i] & 0x7fffff) * 0x1p-23F;
  return values;
}

std::array<float, 4> normal_block(std::uint32_t seed, std::size_t index) {
  std::array<float, 4> values = uniform_block(seed, index);
  for (std::size_t i = 0; i < 4; i += 2) {
    const float radius = std::sqrt(-2 * std::log(std::max(values[i], 1e-7F)));
    const auto angle = static_cast<float>(2 * std::numbers::pi * values[i + 1]);
    values[i] = radius * std::sin(angle);
    values[i + 1] = radius * std::cos(angle);
  }
  return values;
}

}  // namespace

void tensorflow_uniform(std::uint32_t seed, std::span<float> out) {
  for (std::size_t i = 0; i < out.size() / 4; ++i) {
    const std::array<float, 4> values = uniform_block(seed, i);
    for (std::size_t k = 0; k < 4; ++k) out[4 * i + k] = values[k];
  }
}

void tensorflow_normal(std::uint32_t seed, std::span<float> out) {
  for (std::size_t i = 0; i < out.size() / 4; ++i) {
    std::ranges::copy(normal_block(seed, i), &out[4 * i]);
  }
}

void tensorflow_truncated_normal(std::uint32_t seed, std::span<float> out) {
  for (std::size_t first = 0; first < out.size(); first += 4) {
    for (std::size_t block = 64 * first, i = first; i < first + 4; ++block) {
      for (const float value : normal_block(seed, block)) {
        if (std::abs(value) < 2 && i < first + 4) out[i++] = value;
      }
    }
  }
}

void jax_uniform(std::uint32_t seed, std::span<float> out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    const auto pair = r123::Threefry2x32{}({{0, static_cast<std::uint32_t>(i)}}, {{0, seed}});
    out[i] = static_cast<float>((pair[0] ^ pair[1]) >> 9) * 0x1p-23F;
  }
}

void pytorch_rand(std::uint32_t seed, std::span<float> out) {
  std::mt19937 engine{seed};
  for (float& value : out) value = static_cast<float>(engine() & 0xffffff) * 0x1p-24F;
}

}  // namespace bench::peers
