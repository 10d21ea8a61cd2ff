#include "peers.hpp"

#include <Random123/philox.h>

#include <Eigen/Core>
#include <Random123/uniform.hpp>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bench::peers {
namespace {

template <class T>
Eigen::Map<const Eigen::Vector<T, Eigen::Dynamic>> mapped(std::span<const T> x) {
  return {x.data(), static_cast<Eigen::Index>(x.size())};
}

[[gnu::always_inline]] inline void write_block(std::uint32_t seed, std::size_t block,
                                               std::span<float> out) {
  const auto words =
      r123::Philox4x32{}({{static_cast<std::uint32_t>(block), 0, 0, 0}}, {{seed, 0}});
  for (std::size_t i = 0; i < 4; ++i) out[4 * block + i] = r123::u01<float>(words[i]);
}

}  // namespace

float eigen_sum(std::span<const float> x) { return mapped(x).sum(); }
double eigen_sum(std::span<const double> x) { return mapped(x).sum(); }
float eigen_dot(std::span<const float> x, std::span<const float> y) {
  return mapped(x).dot(mapped(y));
}
double eigen_dot(std::span<const double> x, std::span<const double> y) {
  return mapped(x).dot(mapped(y));
}

void random123_uniform(std::uint32_t seed, std::span<float> out) {
  for (std::size_t block = 0; block < out.size() / 4; ++block) {
    write_block(seed, block, out);
    asm volatile("");  // keeps the vectoriser out
  }
}

void random123_uniform_vectorised(std::uint32_t seed, std::span<float> out) {
  for (std::size_t block = 0; block < out.size() / 4; ++block) write_block(seed, block, out);
}

}  // namespace bench::peers
