// The order of a large permutation.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A Feistel network on a grid of rows * 2^column_bits cells, whose last row may be partly unused.
/// Each round moves a cell within its column, and then within its row.
struct feistel_network {
  static constexpr std::size_t most_rounds = 12;

  std::uint64_t size;  // of the part in use
  std::uint32_t rows;
  std::uint32_t column_bits;
  std::uint32_t rounds;
  std::uint32_t keys[2 * most_rounds];
};

/// The kernel takes cells in aligned runs of this many, which never span rows.
inline constexpr std::size_t cell_run = 16;

namespace scalar::sampling {

SAMEBITS_HOST_DEVICE inline std::uint64_t walk_on(const feistel_network& network,
                                                  std::uint64_t cell) noexcept;

}  // namespace scalar::sampling

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/shuffle/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL::scalar::sampling {

/// Follows the cycle of `cell` to the next cell that is in use.
SAMEBITS_HOST_DEVICE inline std::uint64_t walk_on(const feistel_network& network,
                                                  std::uint64_t cell) noexcept {
  std::uint32_t row[1] = {static_cast<std::uint32_t>(cell >> network.column_bits)};
  std::uint32_t column[1] = {static_cast<std::uint32_t>(cell) & last_column(network)};
  do {
    run_rounds(network, row, column);
    store_cells(&cell, row[0], column[0], network.column_bits);
  } while (cell >= network.size);
  return cell;
}

SAMEBITS_HOST_DEVICE inline std::uint64_t walk_back(const feistel_network& network,
                                                    std::uint64_t cell) noexcept {
  auto row = static_cast<std::uint32_t>(cell >> network.column_bits);
  auto column = static_cast<std::uint32_t>(cell);
  do {
    for (std::size_t round = network.rounds; round-- != 0;) {
      column = (column - column_step(network, round, row)) & last_column(network);
      row = wrapped(network, row + network.rows - row_step(network, round, column));
    }
    store_cells(&cell, row, column, network.column_bits);
  } while (cell >= network.size);
  return cell;
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::sampling
