// What an executor gets to sort: rows whose types are known at run time.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Rows of elements that have `bytes` each. `step` and `row_step` are in bytes too. An output that
/// the call does not have is null.
struct untyped_rows {
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::size_t step = 0;
  std::size_t row_step = 0;

  /// The rows that start `offset` elements on, `stride` elements apart.
  [[nodiscard]] SAMEBITS_HOST_DEVICE untyped_rows from(std::size_t offset,
                                                       std::size_t stride = 0) const noexcept {
    return {data + offset * bytes, bytes, step, stride * bytes};
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::byte* at(std::size_t row, std::size_t i) const noexcept {
    return data + row * row_step + i * step;
  }

  template <class Word>
  [[nodiscard]] SAMEBITS_HOST_DEVICE Word get(std::size_t row, std::size_t i) const noexcept {
#if defined(__CUDA_ARCH__)
    return *reinterpret_cast<const Word*>(at(row, i));
#else
    return scalar::load<Word>(at(row, i));
#endif
  }

  /// The bits of an element of the first row, with the top one repeated to the left.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::int64_t bits(std::size_t i) const noexcept {
    return bytes == 4   ? get<std::int32_t>(0, i)
           : bytes == 2 ? get<std::int16_t>(0, i)
           : bytes == 8 ? get<std::int64_t>(0, i)
                        : get<std::int8_t>(0, i);
  }

  template <class Word>
  SAMEBITS_HOST_DEVICE void put(std::size_t row, std::size_t i, Word word) const noexcept {
#if defined(__CUDA_ARCH__)
    *reinterpret_cast<Word*>(at(row, i)) = word;
#else
    scalar::store(at(row, i), word);
#endif
  }

  /// Gives an element of the first row as many of `bits` as it holds.
  SAMEBITS_HOST_DEVICE void set_bits(std::size_t i, std::int64_t bits) const noexcept {
    if (bytes == 1) put(0, i, static_cast<std::int8_t>(bits));
    if (bytes == 2) put(0, i, static_cast<std::int16_t>(bits));
    if (bytes == 4) put(0, i, static_cast<std::int32_t>(bits));
    if (bytes == 8) put(0, i, bits);
  }
};

/// Each row of `keys` has `length` elements, of which the first `kept` in order go to `values`, and
/// their positions to `positions`. Nothing is empty.
struct sort_job {
  walk<3> rows;  ///< where the rows of the three start
  std::size_t length;
  std::size_t kept;
  key_format format;
  untyped_rows keys;
  untyped_rows values;
  untyped_rows positions;

  /// Writes result `i` of the row at `starts`.
  SAMEBITS_HOST_DEVICE void put(walk<3>::offsets starts, std::size_t i, std::int64_t value,
                                std::uint32_t position) const noexcept {
    if (values.data != nullptr) values.from(starts.of[1]).set_bits(i, value);
    if (positions.data != nullptr) positions.from(starts.of[2]).set_bits(i, position);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
