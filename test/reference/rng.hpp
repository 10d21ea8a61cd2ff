// Streams, their derivation, raw bits and uniform values.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "reference/engines.hpp"

namespace reference {

template <class Engine = philox4x32>
struct stream {
  std::array<std::uint32_t, 4> identity{};

  static stream of_seed(std::uint64_t seed) { return stream{}.derived(1, seed); }

  template <class Integer>
    requires std::is_integral_v<Integer>
  [[nodiscard]] stream child(Integer number) const {
    return derived(2, number);
  }

  [[nodiscard]] stream child(std::string name) const {
    stream state = derived(3, name.size());
    while (name.size() % 16 != 0) name.push_back('\0');
    for (std::size_t first = 0; first < name.size(); first += 16) {
      std::array<std::uint32_t, 4> chunk{};
      std::memcpy(chunk.data(), &name[first], 16);
      state.identity = threefry4x32::block(state.identity, chunk);
    }
    return state;
  }

  [[nodiscard]] stream retry(std::uint64_t attempt) const {
    return attempt == 0 ? *this : derived(4, attempt);
  }

  /// The key is the identity, cut or padded with zeros. What is cut follows the block's index.
  [[nodiscard]] typename Engine::block_type block(std::uint64_t index) const {
    typename Engine::key_type key{};
    typename Engine::block_type counter{};
    std::memcpy(key.data(), identity.data(), sizeof key < 16 ? sizeof key : 16);
    std::memcpy(counter.data(), &index, 8);
    if constexpr (sizeof key < 16) std::memcpy(&counter[8 / sizeof counter[0]], &identity[2], 8);
    return Engine::block(key, counter);
  }

  /// Element i of the blocks' little-endian bytes, read as an array of `T`.
  template <class T>
  [[nodiscard]] T bits(std::uint64_t i) const {
    std::array<T, sizeof(typename Engine::block_type) / sizeof(T)> elements{};
    std::memcpy(elements.data(), block(i / elements.size()).data(), sizeof elements);
    return elements[i % elements.size()];
  }

  template <class T>
  [[nodiscard]] T uniform(std::uint64_t i, T low = 0, T high = 1) const {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr int precision = std::numeric_limits<T>::digits;
    const word top = bits<word>(i) >> (8 * sizeof(T) - precision);
    const T scaled = std::ldexp(static_cast<T>(top), -precision) * (high - low);
    const T value = scaled + low;
    return value < high ? value : std::nextafter(high, -std::numeric_limits<T>::infinity());
  }

 private:
  /// The label is a signed 96-bit number.
  [[nodiscard]] stream derived(std::uint32_t domain, __int128_t label) const {
    return {threefry4x32::block(
        identity, {static_cast<std::uint32_t>(label), static_cast<std::uint32_t>(label >> 32),
                   static_cast<std::uint32_t>(label >> 64), domain})};
  }
};

/// {element(offset), element(offset + 1), ...}.
template <class Element>
auto tabulate(std::size_t count, std::uint64_t offset, const Element& element) {
  std::vector<decltype(element(offset))> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = element(offset + i);
  return values;
}

}  // namespace reference
