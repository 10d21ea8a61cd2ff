#include "sampling_peers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <span>
#include <type_traits>

namespace bench::peers {
namespace {

template <std::size_t Bytes>
auto& twister() {
  thread_local std::conditional_t<Bytes == 4, std::mt19937, std::mt19937_64> engine;
  return engine;
}

template <std::size_t Bytes, class Dist, class T>
void fill(Dist&& dist, std::span<T> out) {
  auto& engine = twister<Bytes>();
  for (T& value : out) value = dist(engine);
}

}  // namespace

template <class T>
void std_uniform(std::span<T> out) {
  fill<sizeof(T)>(std::uniform_real_distribution<T>{}, out);
}

template <class T>
void std_normal(std::span<T> out) {
  fill<sizeof(T)>(std::normal_distribution<T>{}, out);
}

template <class T>
void std_exponential(std::span<T> out) {
  fill<sizeof(T)>(std::exponential_distribution<T>{}, out);
}

template <class T>
void std_gamma(T shape, std::span<T> out) {
  fill<sizeof(T)>(std::gamma_distribution<T>{shape}, out);
}

template void std_uniform(std::span<float>);
template void std_uniform(std::span<double>);
template void std_normal(std::span<float>);
template void std_normal(std::span<double>);
template void std_exponential(std::span<float>);
template void std_exponential(std::span<double>);
template void std_gamma(float, std::span<float>);
template void std_gamma(double, std::span<double>);

void std_dirichlet(float shape, std::size_t parts, std::span<float> out) {
  std_gamma(shape, out);
  for (std::size_t first = 0; first < out.size(); first += parts) {
    const std::span row = out.subspan(first, parts);
    const float total = std::reduce(row.begin(), row.end());
    for (float& share : row) share /= total;
  }
}

void std_truncated_normal(std::span<float> out) {
  std::normal_distribution<float> dist;
  auto& engine = twister<4>();
  for (float& value : out) {
    value = dist(engine);
    while (std::abs(value) > 2) value = dist(engine);
  }
}

void std_uniform_int(int low, int high, std::span<int> out) {
  fill<4>(std::uniform_int_distribution{low, high}, out);
}

void std_bernoulli(double p, std::span<std::uint8_t> out) {
  fill<8>(std::bernoulli_distribution{p}, out);
}

void std_poisson(double mean, std::span<int> out) { fill<8>(std::poisson_distribution{mean}, out); }

void std_discrete(std::span<const double> weights, std::span<int> out) {
  static std::discrete_distribution<int> dist{weights.begin(), weights.end()};
  fill<8>(dist, out);
}

void std_dropout(double rate, std::span<const float> x, std::span<float> out) {
  const auto threshold = static_cast<std::uint32_t>(rate * 0x1p32);
  const float scales[2] = {static_cast<float>(1 / (1 - rate)), 0};
  auto& engine = twister<4>();
  for (std::size_t i = 0; i < x.size(); ++i) out[i] = x[i] * scales[engine() < threshold ? 1 : 0];
}

void std_shuffle(std::span<int> x) { std::shuffle(x.begin(), x.end(), twister<8>()); }

}  // namespace bench::peers
