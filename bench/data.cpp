#include "data.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <samebits/algorithm/generate.hpp>
#include <samebits/random/uniform.hpp>

#include "compare.hpp"

namespace bench {
namespace {

/// A large array repeats its start, which is too long for any predictor to learn.
constexpr std::size_t data_period = two_to(22);

struct {
  std::shared_ptr<const void> owner;
  const void* first = nullptr;
  std::size_t count = 0;
  std::size_t element_size = 0;
} kept_values;

template <class T>
void repeat(const std::vector<T>& start, T* out, std::size_t count) {
  for (std::size_t i = 0; i < count; i += start.size()) {
    std::copy_n(start.begin(), std::min(start.size(), count - i), out + i);
  }
}

}  // namespace

template <class T>
std::vector<T> uniform_values(std::size_t count, int low, int high, int stream) {
  const auto ctx = context_for();
  std::vector<T> x(count);
  sb::generate(ctx, ctx.rng(stream), sb::uniform<T>{low, high}, std::span{x});
  return x;
}

template <class T>
input<T> values(std::size_t count) {
  if (kept_values.element_size != sizeof(T) || kept_values.count < count) {
    kept_values = {};
    std::vector<T> start = uniform_values<T>(std::min(count, data_period), -1, 1);
    const std::vector<T> weights = uniform_values<T>(start.size(), 0, 1, 1);
    for (std::size_t i = 0; i < start.size(); ++i) start[i] *= weights[i];
    const std::shared_ptr<T[]> memory{new T[count + 64 / sizeof(T)]};
    T* first = memory.get();
    while (reinterpret_cast<std::uintptr_t>(first) % 64 != 16) ++first;
    repeat(start, first, count);
    kept_values = {memory, first, count, sizeof(T)};
  }
  return {kept_values.owner, {static_cast<const T*>(kept_values.first), count}};
}

template <class T>
std::vector<T> wide_values(std::size_t count) {
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  constexpr word exponent_mask = std::bit_cast<word>(std::numeric_limits<T>::infinity());
  std::vector<T> start = uniform_values<T>(std::min(count, data_period), -1, 1);
  const std::vector<double> exponents =
      uniform_values<double>(start.size(), 1, static_cast<int>(exponent_mask >> fraction_bits), 1);
  for (std::size_t i = 0; i < start.size(); ++i) {
    start[i] = std::bit_cast<T>((std::bit_cast<word>(start[i]) & ~exponent_mask) |
                                static_cast<word>(exponents[i]) << fraction_bits);
  }
  std::vector<T> x(count);
  repeat(start, x.data(), count);
  return x;
}

template std::vector<float> uniform_values(std::size_t, int, int, int);
template std::vector<double> uniform_values(std::size_t, int, int, int);
template input<float> values(std::size_t);
template input<double> values(std::size_t);
template std::vector<float> wide_values(std::size_t);
template std::vector<double> wide_values(std::size_t);

}  // namespace bench
