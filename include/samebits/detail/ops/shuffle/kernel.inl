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
  return multiply_high(scrambled(column + network.keys[2 * round]), network.rows);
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
  return lesser(row, row - network.rows);
}

template <std::size_t Ways>
SAMEBITS_LANEWISE void run_rounds(const feistel_network& network, u32s (&rows)[Ways],
                                  u32s (&columns)[Ways]) noexcept {
  for (std::size_t round = 0; round < network.rounds; ++round) {
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      rows[way] = wrapped(network, rows[way] + row_step(network, round, columns[way]));
    }
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      columns[way] = (columns[way] + column_step(network, round, rows[way])) & last_column(network);
    }
  }
}

SAMEBITS_LANEWISE void store_cells(std::uint64_t* to, u32s row, u32s column,
                                   std::uint32_t column_bits) noexcept {
  struct cells {
    u64s part[sizeof(vec_pair<std::uint32_t>) / sizeof(u64s)];
  };
  const std::uint32_t gap = 32 - column_bits;
  const auto joined = as<cells>(interleave<std::uint32_t>(column << gap, row));
  SAMEBITS_UNROLL
  for (const u64s& part : joined.part) {
    store(to, part >> gap);
    to += lanes<std::uint64_t>;
  }
}

/// Writes the elements at the positions from `first` on, which starts a run. `out` has room for
/// `count` rounded up to 8 runs.
template <class Network>
SAMEBITS_ENTRY void walk_all(Network network, std::uint64_t first, std::size_t count,
                             std::uint64_t* out) noexcept {
  constexpr std::size_t ways = larger<std::size_t>(4, lanes<std::uint32_t> / 2);
  constexpr std::size_t width = lanes<std::uint32_t>;
  const auto last_in_use = static_cast<std::uint32_t>((network.size - 1) & last_column(network));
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
    mask<std::uint32_t> unused{};
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < ways; ++way) {
      store_cells(out + i + way * width, rows[way], columns[way], network.column_bits);
      unused =
          unused | (is_equal(rows[way], network.rows - 1) & is_greater(columns[way], last_in_use));
    }
    if (!any(unused)) continue;
    for (std::size_t j = i; j < smaller(i + ways * width, count); ++j) {
      if (out[j] >= network.size) out[j] = scalar::sampling::walk_on(network, out[j]);
    }
  }
}

}  // namespace sampling
