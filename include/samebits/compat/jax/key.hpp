#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/jax/threefry.hpp>
#include <samebits/random/engine.hpp>

namespace samebits {
namespace jax {

/// The settings that change JAX's numbers. Version 0.5.0 turned `jax_threefry_partitionable` on, so
/// a program that sets that flag has the other version's mode. `_x64` is `jax_enable_x64`.
enum class mode : std::uint8_t { before_0_5, since_0_5, before_0_5_x64, since_0_5_x64 };

}  // namespace jax

namespace SAMEBITS_DETAIL {

SAMEBITS_HOST_DEVICE constexpr bool is_partitionable(jax::mode mode) noexcept {
  return mode == jax::mode::since_0_5 || mode == jax::mode::since_0_5_x64;
}

SAMEBITS_HOST_DEVICE constexpr bool has_x64(jax::mode mode) noexcept {
  return mode == jax::mode::before_0_5_x64 || mode == jax::mode::since_0_5_x64;
}

}  // namespace SAMEBITS_DETAIL

namespace jax {

/// A key, with the mode that it and the keys made from it are used in. It works on the device too.
class key {
 public:
  /// `jax.random.key(seed)` or `PRNGKey(seed)`. Without x64, only the seed's low 32 bits count.
  template <integer Seed>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr key(Seed seed, jax::mode mode) noexcept
      : data_{detail::has_x64(mode) ? detail::high_word(detail::to_uint64(seed)) : 0,
              detail::low_word(detail::to_uint64(seed))},
        mode_(mode) {}

  /// `wrap_key_data`.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr key from_data(
      words<std::uint32_t, 2> data, jax::mode mode) noexcept {
    key result{0, mode};
    result.data_ = data;
    return result;
  }

  /// `key_data`.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr words<std::uint32_t, 2> data()
      const noexcept {
    return data_;
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr jax::mode mode() const noexcept {
    return mode_;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator==(const key& a,
                                                                     const key& b) noexcept {
    return a.data_ == b.data_ && a.mode_ == b.mode_;
  }

 private:
  words<std::uint32_t, 2> data_;
  jax::mode mode_;
};

struct key_pair {
  key first;
  key second;
};

inline namespace SAMEBITS_ABI {

/// `data` must be from 0 to 2^32 - 1.
template <integer Data>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr key fold_in(const key& parent, Data data) {
  const std::uint64_t label = detail::checked_at_most("jax::fold_in", "data", data, 0xffffffff);
  return key::from_data(detail::threefry2x32(parent.data(), {0, detail::low_word(label)}),
                        parent.mode());
}

/// `split(parent, num)[index]`, in constant time.
template <integer Count, integer Index>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr key subkey(const key& parent, Count num, Index index) {
  const bool partitionable = detail::is_partitionable(parent.mode());
  const std::uint64_t count = detail::checked_at_most(
      "jax::subkey", "num", num, partitionable ? ~std::uint64_t{0} : detail::jax_segment / 2);
  const std::uint64_t i = detail::checked_size("jax::subkey", "index", index);
  if (i >= count)
    detail::fail_anywhere("jax::subkey", "index is not below num", ": ", i, " of ", count);
  return key::from_data(partitionable ? detail::threefry2x32(parent.data(), {detail::high_word(i),
                                                                             detail::low_word(i)})
                                      : detail::halved_subkey(parent.data(), count, i),
                        parent.mode());
}

/// Two keys, as in `auto [next, sub] = split(parent)`.
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr key_pair split(const key& parent) {
  return {subkey(parent, 2, 0), subkey(parent, 2, 1)};
}

/// `num` keys, on the host. `num` must be below 2^31.
template <integer Count>
[[nodiscard]] std::vector<key> split(const key& parent, Count num) {
  const std::size_t count = detail::checked_at_most("jax::split", "num", num, 0x7fffffff);
  std::vector<key> keys;
  keys.reserve(count);
  for (std::size_t i = 0; i < count; ++i) keys.push_back(subkey(parent, count, i));
  return keys;
}

}  // namespace SAMEBITS_ABI
}  // namespace jax

namespace SAMEBITS_DETAIL {

template <class Word>
jax_words<Word> words_of_key(const jax::key& key, std::size_t size) noexcept {
  return {key.data(), is_partitionable(key.mode()), size};
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
