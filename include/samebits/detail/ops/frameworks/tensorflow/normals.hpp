// TensorFlow's standard normals, plain and truncated, as draws of their bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/maps.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/math/functions.hpp>
#include <samebits/random/engine.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Replaces each of `pairs` pairs of words by two normals, by Box and Muller's method.
template <real T>
void box_muller(bits_t<T>* data, std::size_t pairs) {
  alignas(cache_line) T first[draw_tile / 2];
  alignas(cache_line) T second[draw_tile / 2];
  alignas(cache_line) T sine[draw_tile / 2];
  for (std::size_t i = 0; i < pairs; ++i) {
    std::memcpy(first + i, data + 2 * i, sizeof(T));
    std::memcpy(second + i, data + 2 * i + 1, sizeof(T));
  }
  // Whole vectors cost less than a scalar tail.
  const std::size_t padded = divide_up(pairs, 8) * 8;
  for (std::size_t i = pairs; i < padded; ++i) first[i] = second[i] = 0;
  map_in_place(tf_radius_argument<T>{}, padded, bytes_at(first));
  map_in_place(tf_angle<T>{}, padded, bytes_at(second));
  apply_to_array<log_function, T>(first, padded, first);
  apply_to_array<sin_function, T>(second, padded, sine);
  apply_to_array<cos_function, T>(second, padded, second);
  SAMEBITS_DISPATCH(write_polar_pairs<T>(first, sine, second, pairs, data));
}

template <real T>
struct tf_normals {
  using result_type = bits_t<T>;
  static constexpr std::size_t group = tf_words<T>::group;

  tf_stream stream;

  [[nodiscard]] SAMEBITS_HOST_DEVICE words<result_type, group> few(std::uint64_t first) const {
    using result = words<result_type, group>;
    auto values = __builtin_bit_cast(result, stream.block(first / group));
    for (std::size_t i = 0; i < group; i += 2) {
      const T u = scalar::map_word({}, tf_radius_argument<T>{}, values[i]);
      const T t = scalar::map_word({}, tf_angle<T>{}, values[i + 1]);
      const auto pair = scalar::polar_pair<T>(samebits::log(u), samebits::sin(t), samebits::cos(t));
      values[i] = pair.first;
      values[i + 1] = pair.second;
    }
    return values;
  }

  void many(std::uint64_t first, std::size_t count, std::byte* out) const {
    alignas(cache_line) result_type values[draw_tile];
    stream.write(first / group, divide_up(count, group), bytes_at(values),
                 past(out, sizeof values));
    box_muller<T>(values, divide_up(count, 2));
    std::memcpy(out, values, count * sizeof(T));
  }
};

/// Each group has blocks of its own, and keeps their normals of magnitude below 2 until it is full.
template <real T>
struct tf_truncated_normals {
  using result_type = bits_t<T>;
  static constexpr std::size_t group = tf_words<T>::group;
  static constexpr std::uint32_t blocks_per_group = tf_reserved_blocks * group / 4;

  tf_stream stream;

  [[nodiscard]] SAMEBITS_HOST_DEVICE static bool is_kept(result_type normal) noexcept {
    constexpr result_type two = float_format<T>::one + float_format<T>::hidden_bit;
    return (normal & ~float_format<T>::sign) < two;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE words<result_type, group> few(std::uint64_t first) const {
    words<result_type, group> values{};
    std::size_t filled = 0;
    for (std::uint64_t at = first * blocks_per_group; filled < group; at += group) {
      const words<result_type, group> normals = tf_normals<T>{stream}.few(at);
      for (std::size_t i = 0; i < group; ++i) {
        if (filled == group || !is_kept(normals[i])) continue;
        // Shifting in, where indexing would do, keeps the values in a GPU's registers.
        for (std::size_t k = 0; k + 1 < group; ++k) values[k] = values[k + 1];
        values[group - 1] = normals[i];
        ++filled;
      }
    }
    return values;
  }

  /// Every group that is still short takes its next block in the same round.
  void many(std::uint64_t first, std::size_t count, std::byte* out) const {
    constexpr std::size_t row = 2 * group;  // room for a block more, so that no store needs a test
    alignas(cache_line) result_type normals[draw_tile];
    result_type rows[2 * draw_tile];
    std::size_t next[draw_tile / group];  // for each short group, the place in `rows` to fill
    const std::size_t groups = divide_up(count, group);
    const std::uint64_t start = first / group * blocks_per_group;
    stream.write(start, groups, bytes_at(normals), past(out, sizeof normals), blocks_per_group);
    for (std::size_t k = 0; k < groups; ++k) next[k] = k * row;
    for (std::size_t open = groups, round = 1; open != 0; ++round) {
      box_muller<T>(normals, open * group / 2);
      const std::size_t served = std::exchange(open, 0);
      for (std::size_t k = 0; k < served; ++k) {
        std::size_t place = next[k];
        for (std::size_t i = k * group; i < (k + 1) * group; ++i) {
          rows[place] = normals[i];
          place += is_kept(normals[i]) ? 1U : 0U;
        }
        next[open] = place;
        open += place % row < group ? 1U : 0U;
      }
      for (std::size_t k = 0; k < open; ++k) {
        const std::uint64_t block = start + next[k] / row * blocks_per_group + round;
        scalar::store(normals + k * group, stream.block(block));
      }
    }
    for (std::size_t k = 0; k < groups; ++k) {
      std::memcpy(normals + k * group, rows + k * row, group * sizeof(T));
    }
    std::memcpy(out, normals, count * sizeof(T));
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
