#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>

namespace samebits::numpy {

/// `np.random.SeedSequence`, with the default pool of four words.
class seed_sequence {
 public:
  template <integer Entropy>
  SAMEBITS_API explicit seed_sequence(Entropy entropy) {
    append_entropy(entropy);
  }

  /// `SeedSequence([a, b, ...])`. An integer of more than 64 bits is the same entropy as the list
  /// of its 32-bit words, the least significant first.
  template <indexed_range Entropy>
    requires integer<element_t<const Entropy>>
  SAMEBITS_API explicit seed_sequence(const Entropy& entropy) {
    const auto from = detail::host_view(entropy);
    for (std::size_t i = 0; i < from.size(); ++i) append_entropy(from[i]);
  }

  template <integer Entropy>
  SAMEBITS_API seed_sequence(std::initializer_list<Entropy> entropy) {
    for (const Entropy value : entropy) append_entropy(value);
  }

  /// `spawn(index + 1)[index]` of a fresh sequence. It changes nothing here.
  template <integer Index>
  [[nodiscard]] SAMEBITS_API seed_sequence child(Index index) const {
    seed_sequence result = *this;
    result.spawned_ = 0;
    if (result.words_.size() < pool_size) result.words_.resize(pool_size);
    result.append(detail::checked_size("numpy::seed_sequence::child", "index", index));
    return result;
  }

  /// The next `n_children` children. A later call continues where this one ends.
  template <integer Count>
  SAMEBITS_API std::vector<seed_sequence> spawn(Count n_children) {
    const std::size_t count =
        detail::checked_size("numpy::seed_sequence::spawn", "n_children", n_children);
    std::vector<seed_sequence> children;
    children.reserve(count);
    for (std::size_t i = 0; i < count; ++i) children.push_back(child(spawned_ + i));
    spawned_ += count;
    return children;
  }

  /// `generate_state(n, dtype)`, for 32-bit or 64-bit elements.
  template <detail::word_output Out>
  SAMEBITS_API void generate_state(Out&& out) const {
    const auto to = detail::host_view(out);
    const std::array<std::uint32_t, pool_size> pool = mixed_pool();
    hasher hash{0x8b51f9dd, 0x58f38ded};
    std::size_t taken = 0;
    for (std::size_t i = 0; i < to.size(); ++i) {
      std::uint64_t value = hash(pool[taken++ % pool_size]);
      if constexpr (sizeof(element_t<Out>) == 8) {
        value |= std::uint64_t{hash(pool[taken++ % pool_size])} << 32;
      }
      to[i] = static_cast<element_t<Out>>(value);
    }
  }

 private:
  static constexpr std::size_t pool_size = 4;

  SAMEBITS_API static constexpr std::uint32_t fold(std::uint32_t value) noexcept {
    return value ^ value >> 16;
  }

  struct hasher {
    std::uint32_t state;
    std::uint32_t multiplier;

    SAMEBITS_API std::uint32_t operator()(std::uint32_t value) noexcept {
      value ^= state;
      state *= multiplier;
      return fold(value * state);
    }
  };

  [[nodiscard]] SAMEBITS_API std::array<std::uint32_t, pool_size> mixed_pool() const noexcept {
    std::array<std::uint32_t, pool_size> pool{};
    hasher hash{0x43b0d7e5, 0x931e8875};
    for (std::size_t i = 0; i < pool_size; ++i) pool[i] = hash(i < words_.size() ? words_[i] : 0);
    // Each word of the pool goes into the others, and then each word left over into them all.
    for (std::size_t from = 0; from < detail::larger(pool_size, words_.size()); ++from) {
      for (std::size_t to = 0; to < pool_size; ++to) {
        if (to == from) continue;
        const std::uint32_t value = hash(from < pool_size ? pool[from] : words_[from]);
        pool[to] = fold(0xca01f9ddU * pool[to] - 0x4973f715U * value);
      }
    }
    return pool;
  }

  template <integer Entropy>
  SAMEBITS_API void append_entropy(Entropy value) {
    append(detail::checked_size("numpy::seed_sequence", "entropy", value));
  }

  SAMEBITS_API void append(std::uint64_t value) {
    words_.push_back(static_cast<std::uint32_t>(value));
    if (value >> 32 != 0) words_.push_back(static_cast<std::uint32_t>(value >> 32));
  }

  std::vector<std::uint32_t> words_;  // the entropy, and then the spawn key
  std::uint64_t spawned_ = 0;
};

}  // namespace samebits::numpy
