#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/shuffle/network.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/random/uniform_int.hpp>

namespace samebits {

namespace SAMEBITS_DETAIL {

template <class Order>
struct permutation_kernel;

}  // namespace SAMEBITS_DETAIL

/// A random order of 0 to size - 1 that is never stored: each position takes constant expected
/// time, whatever the size. It is trivially copyable, and works on the device.
///
/// Bits:  up to 64 elements, the Fisher-Yates shuffle, under which every order is exactly as
///        likely. Beyond, a Feistel network keyed by the stream's first words. It is no cipher.
/// Edges: the size is from 0 to 2^63, and positions must be below it.
class permutation {
 public:
  template <engine Engine, integer Size>
  SAMEBITS_API SAMEBITS_HOST_DEVICE permutation(const rng<Engine>& stream, Size size) {
    network_.size = detail::checked_size("permutation", "the size", size);
    if (network_.size > std::uint64_t{1} << 63) {
      detail::fail_anywhere("permutation", "the size is above 2^63", ": ", network_.size);
    } else if (is_listed()) {
      shuffle_list(stream);
    } else {
      key_network(stream);
    }
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr std::uint64_t size() const noexcept {
    return network_.size;
  }

  /// The element at `position`.
  template <integer Position>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::uint64_t operator[](
      Position position) const {
    const std::uint64_t i = checked("the position", position);
    return is_listed() ? list_[i] : detail::scalar::sampling::walk_on(network_, i);
  }

  /// The inverse: order[order.position_of(e)] is e.
  template <integer Element>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::uint64_t position_of(Element element) const {
    const std::uint64_t cell = checked("the element", element);
    if (is_listed()) {
      std::uint64_t i = 0;
      while (list_[i] != cell) ++i;
      return i;
    }
    return detail::scalar::sampling::walk_back(network_, cell);
  }

 private:
  friend struct detail::permutation_kernel<permutation>;

  static constexpr std::size_t longest_list = 64;

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr bool is_listed() const noexcept {
    return network_.size <= longest_list;
  }

  template <integer Index>
  SAMEBITS_API SAMEBITS_HOST_DEVICE std::uint64_t checked(const char* name, Index index) const {
    const std::uint64_t i = detail::checked_size("permutation", name, index);
    if (i >= network_.size)
      detail::fail_anywhere("permutation", name, " is ", i, ", but the size is ", network_.size);
    return i;
  }

  template <engine Engine>
  SAMEBITS_API SAMEBITS_HOST_DEVICE void shuffle_list(const rng<Engine>& stream) {
    for (std::size_t i = 0; i < network_.size; ++i) {
      const std::size_t j = uniform_int<std::size_t>{0, i}(stream, i);
      list_[i] = list_[j];
      list_[j] = static_cast<std::uint8_t>(i);
    }
  }

  /// Two cells can keep their distance through a round, the more often the smaller the grid, so a
  /// small grid gets more rounds.
  template <engine Engine>
  SAMEBITS_API SAMEBITS_HOST_DEVICE void key_network(const rng<Engine>& stream) {
    const auto bits = static_cast<std::uint32_t>(detail::floor_log2(network_.size - 1) / 2 + 1);
    network_.column_bits = bits;
    network_.rows = static_cast<std::uint32_t>(((network_.size - 1) >> bits) + 1);
    network_.rounds = detail::larger((48 + bits - 1) / bits, 4U);
    constexpr std::size_t per_block = detail::words_per_block<std::uint32_t, Engine>;
    typename Engine::counter_type block{};
    for (std::size_t i = 0; i < 2 * std::size_t{network_.rounds}; ++i) {
      if (i % per_block == 0) block = stream.block(i / per_block);
      network_.keys[i] = detail::piece_of<std::uint32_t>(block, i % per_block);
    }
  }

  detail::feistel_network network_{};
  std::uint8_t list_[longest_list]{};
};

namespace SAMEBITS_DETAIL {

/// A template, so that only the programs that use it compile it.
template <class Order>
struct permutation_kernel {
  static void walk_all(const Order& order, std::uint64_t first, std::size_t count,
                       std::uint64_t* out) {
    SAMEBITS_DISPATCH(sampling::walk_all(order.network_, first, count, out));
  }

  /// Calls `use(i, order[first + i])` for each i below `count`.
  template <class Use>
  SAMEBITS_INLINE static void each(const Order& order, std::uint64_t first, std::size_t count,
                                   Use use) {
    if (order.is_listed()) {
      for (std::size_t i = 0; i < count; ++i) use(i, std::uint64_t{order.list_[first + i]});
      return;
    }
    constexpr std::size_t tile = 64 * cell_run;
    alignas(cache_line) std::uint64_t elements[tile];
    for (std::size_t done = 0; done < count;) {
      const std::size_t skipped = (first + done) % cell_run;
      const std::size_t end = smaller(tile, skipped + count - done);
      walk_all(order, first + done - skipped, end, elements);
      for (std::size_t i = skipped; i < end; ++i, ++done) use(done, elements[i]);
    }
  }
};

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
