#include "random_peers.hpp"

#include <Random123/philox.h>

#include <Random123/uniform.hpp>
#include <cstddef>

namespace bench::peers {
namespace {

template <class T>
[[gnu::always_inline]] inline void write_block(std::uint32_t seed, std::size_t block, T* out) {
  const auto words =
      r123::Philox4x32{}({{static_cast<std::uint32_t>(block), 0, 0, 0}}, {{seed, 0}});
  if constexpr (sizeof(T) == 4) {
    for (std::size_t i = 0; i < 4; ++i) out[4 * block + i] = r123::u01<T>(words[i]);
  } else {
    for (std::size_t i = 0; i < 2; ++i) {
      out[2 * block + i] = r123::u01<T>(std::uint64_t{words[2 * i]} << 32 | words[2 * i + 1]);
    }
  }
}

}  // namespace

template <class T>
void random123<T>::uniform(std::uint32_t seed, std::span<T> out) {
  for (std::size_t block = 0; block < out.size_bytes() / 16; ++block) {
    write_block(seed, block, out.data());
    asm volatile("");  // keeps the vectoriser out
  }
}

template <class T>
void random123<T>::uniform_vectorised(std::uint32_t seed, std::span<T> out) {
  for (std::size_t block = 0; block < out.size_bytes() / 16; ++block) {
    write_block(seed, block, out.data());
  }
}

template struct random123<float>;
template struct random123<double>;

}  // namespace bench::peers
