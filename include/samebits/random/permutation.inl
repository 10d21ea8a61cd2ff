// The rounds of a feistel_network.

namespace sampling {

/// MurmurHash3's finaliser without its last step, since only the high bits are used.
SAMEBITS_LANEWISE u32s scrambled(u32s x) noexcept {
  x = (x ^ x >> 16) * 0x85ebca6bU;
  return (x ^ x >> 13) * 0xc2b2ae35U;
}

/// How far a round moves the cells of a column: less than `rows`.
SAMEBITS_LANEWISE u32s row_step(const feistel_network& network, std::size_t round,
                                u32s column) noexcept {
  const u32s fraction = scrambled(column + network.keys[2 * round]);
#if SAMEBITS_VECTOR_BYTES == 0
  return detail::multiply_wide(fraction, network.rows).high;
#else
  const u64s rows = broadcast(std::uint64_t{network.rows});
  const u64s even = multiply_halves(as<u64s>(fraction), rows);
  const u64s odd = multiply_halves(as<u64s>(fraction) >> 32, rows);
  return as<u32s>(even >> 32 | (odd & 0xffffffff00000000U));
#endif
}

SAMEBITS_LANEWISE u32s column_step(const feistel_network& network, std::size_t round,
                                   u32s row) noexcept {
  return scrambled(row + network.keys[2 * round + 1]) >> (32 - network.column_bits);
}

SAMEBITS_LANEWISE std::uint32_t last_column(const feistel_network& network) noexcept {
  return ~0U >> (32 - network.column_bits);
}

/// `row` modulo `rows`, given that it is below twice that.
SAMEBITS_LANEWISE u32s wrapped(const feistel_network& network, u32s row) noexcept {
  const u32s less = row - network.rows;
  return less < row ? less : row;
}

template <std::size_t Ways>
SAMEBITS_LANEWISE void run_rounds(const feistel_network& network, u32s (&rows)[Ways],
                                  u32s (&columns)[Ways]) noexcept {
  for (std::size_t round = 0; round < network.rounds; ++round) {
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      rows[way] = wrapped(network, rows[way] + row_step(network, round, columns[way]));
      columns[way] = (columns[way] + column_step(network, round, rows[way])) & last_column(network);
    }
  }
}

#if SAMEBITS_VECTOR_BYTES == 0

SAMEBITS_LANEWISE std::uint64_t next_cell(const feistel_network& network,
                                          std::uint64_t cell) noexcept {
  u32s row[1] = {static_cast<std::uint32_t>(cell >> network.column_bits)};
  u32s column[1] = {static_cast<std::uint32_t>(cell) & last_column(network)};
  run_rounds(network, row, column);
  return std::uint64_t{row[0]} << network.column_bits | column[0];
}

SAMEBITS_LANEWISE std::uint64_t previous_cell(const feistel_network& network,
                                              std::uint64_t cell) noexcept {
  auto row = static_cast<std::uint32_t>(cell >> network.column_bits);
  auto column = static_cast<std::uint32_t>(cell);
  for (std::size_t round = network.rounds; round-- != 0;) {
    column = (column - column_step(network, round, row)) & last_column(network);
    row = wrapped(network, row + network.rows - row_step(network, round, column));
  }
  return std::uint64_t{row} << network.column_bits | column;
}

#endif

/// Where the cells from `first` on go, which starts a run. `count` is rounded up to at most 4 runs.
template <class Network>
SAMEBITS_ENTRY void move_cells(Network network, std::uint64_t first, std::size_t count,
                               std::uint32_t* rows_out, std::uint32_t* columns_out) noexcept {
  constexpr std::size_t ways = 4;
  constexpr std::size_t width = lanes<std::uint32_t>;
  for (std::size_t i = 0; i < count; i += ways * width) {
    u32s rows[ways];
    u32s columns[ways];
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < ways; ++way) {
      const std::uint64_t cell = first + i + way * width;
      rows[way] = broadcast(static_cast<std::uint32_t>(cell >> network.column_bits));
      columns[way] =
          lane_numbers<std::uint32_t>() + (static_cast<std::uint32_t>(cell) & last_column(network));
    }
    run_rounds(network, rows, columns);
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < ways; ++way) {
      store(rows_out + i + way * width, rows[way]);
      store(columns_out + i + way * width, columns[way]);
    }
  }
}

}  // namespace sampling
