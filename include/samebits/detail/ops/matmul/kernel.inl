// The multiply-adds of matrix products. A lane holds one chain of the definition, so neither the
// width of a vector nor the shape of a register tile can change a result.

/// The widest register tile leaves room for a row of b and an element of a.
inline constexpr std::size_t tile_vectors = tuning.registers / 8;

/// The fewest rows whose chains hide the latency of a multiply-add, and the most that fit.
template <std::size_t Vectors>
inline constexpr std::size_t low_tile = has_lanes ? divide_up(8, Vectors) : 2;
template <std::size_t Vectors>
inline constexpr std::size_t tall_tile = has_lanes ? larger<std::size_t>(6, low_tile<Vectors>) : 2;

/// Vector `v` of a tile's row. At the matrix's `Edge`, the last has only `tail` lanes.
template <std::size_t Vectors, bool Edge, real T>
SAMEBITS_LANEWISE vec<T> load_in_tile(const T* row, std::size_t v, std::size_t tail) noexcept {
  if constexpr (Edge) {
    if (v + 1 == Vectors) return load_stored(row + v * lanes<T>, tail);
  }
  return load<T>(row + v * lanes<T>);
}

inline constexpr std::size_t fetch_interval = 32;

template <std::size_t Count, real T>
SAMEBITS_INLINE void fetch_elements(const T* from, std::size_t first) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t at = 0; at < Count * sizeof(T); at += cache_line)
    read_ahead(from, first * sizeof(T) + at);
}

/// Every `fetch_interval` steps, a tile asks for one row of what it will join and write. The first
/// tiles of a strip also ask for a row of a each, for the strip below.
template <std::size_t Rows, real T>
SAMEBITS_INLINE void fetch_for_tile(const block_product<T>& job, std::size_t row,
                                    std::size_t column, std::size_t k) noexcept {
  constexpr std::size_t panel = tile_vectors * lanes<T>;
  if (const std::size_t r = row + k / fetch_interval; r < row + Rows) {
    // A row of `out` need not start at a cache line.
    fetch_elements<panel + 1>(job.out, r * job.out_stride + column);
    for (std::size_t level = 0; level < job.joins; ++level) {
      fetch_elements<panel>(job.subtree - level * job.level_stride, r * job.sums_stride + column);
    }
  }
  if (column / panel < Rows) {
    fetch_elements<fetch_interval>(job.a, (row + Rows + column / panel) * job.a_row_stride + k);
  }
}

/// The tiles of `Rows` rows from `row` on, between two columns. Rows past the end of the block
/// repeat the last one, which saves building a kernel for every height.
template <std::size_t Rows, std::size_t Vectors, bool Edge, real T>
SAMEBITS_ENTRY void multiply_tiles(const block_product<T>& job, std::size_t row, std::size_t column,
                                   std::size_t end) noexcept {
  constexpr std::size_t panel = tile_vectors * lanes<T>;
  constexpr bool is_main = !Edge && Rows == tall_tile<Vectors>;
  constexpr std::size_t stretch = is_main ? fetch_interval : run_length;
  std::size_t rows[Rows];
  std::size_t a_offsets[Rows];
  SAMEBITS_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    rows[r] = is_main ? row + r : smaller(row + r, job.rows - 1);
    a_offsets[r] = opaque_bits((rows[r] - row) * job.a_row_stride);
  }

  for (; column < end; column += panel) {
    const std::size_t tail = end - column - (Vectors - 1) * lanes<T>;
    vec<T> sums[Rows * Vectors];
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < Rows * Vectors; ++s) sums[s] = vec<T>{};
    if (job.start != nullptr) {
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < Rows * Vectors; ++s) {
        sums[s] = load_in_tile<Vectors, Edge>(
            job.start + column + rows[s / Vectors] * job.sums_stride, s % Vectors, tail);
      }
    }

    const T* a = job.a + row * job.a_row_stride;
    const T* b = job.b + column / panel * job.b_panel_stride;
    for (std::size_t k = 0; k < job.depth; k += stretch) {
      if constexpr (is_main) {
        if (job.depth > 64) fetch_for_tile<Rows>(job, row, column, k);
      }
      for (std::size_t left = smaller(stretch, job.depth - k); left != 0; --left) {
        if constexpr (Edge && Vectors == 1)
          prefetch(b, 2048);  // masked loads do not set off the prefetcher
        vec<T> factors[Vectors];
        SAMEBITS_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v)
          factors[v] = load_in_tile<Vectors, Edge>(b, v, tail);
        SAMEBITS_UNROLL
        for (std::size_t r = 0; r < Rows; ++r) {
          const vec<T> element = broadcast(a[r == 0 ? 0 : a_offsets[r]]);
          SAMEBITS_UNROLL
          for (std::size_t v = 0; v < Vectors; ++v) {
            sums[r * Vectors + v] = fused_multiply_add(element, factors[v], sums[r * Vectors + v]);
          }
        }
        a = stepped(a, job.a_step);
        b = stepped(b, job.b_step);
      }
    }

    for (std::size_t level = 0; level < job.joins; ++level) {
      const T* const subtree = job.subtree - level * job.level_stride + column;
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < Rows * Vectors; ++s) {
        sums[s] = add(load_in_tile<Vectors, Edge>(subtree + rows[s / Vectors] * job.sums_stride,
                                                  s % Vectors, tail),
                      sums[s]);
      }
    }

    const std::size_t out_stride = job.out_stride;
    T* const out = job.out + column;
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < Rows * Vectors; ++s) {
      T* const to = out + rows[s / Vectors] * out_stride + s % Vectors * lanes<T>;
      if (Edge && s % Vectors + 1 == Vectors) {
        store_rounded(to, with_canonical_nans<T>(sums[s]), tail);
      } else {
        store(to, with_canonical_nans<T>(sums[s]));
      }
    }
  }
}

/// The columns from `column` on, which fill at most `Vectors` vectors.
template <std::size_t Vectors, real T>
SAMEBITS_INLINE void multiply_edge(const block_product<T>& job, std::size_t column) noexcept {
  constexpr std::size_t low = low_tile<Vectors>;
  constexpr std::size_t tall = tall_tile<Vectors>;
  if (job.columns - column <= (Vectors - 1) * lanes<T>) {
    if constexpr (Vectors > 1) multiply_edge<Vectors - 1>(job, column);
    return;
  }
  std::size_t row = 0;
  for (; row + (tall - 1) / low * low < job.rows; row += tall) {
    multiply_tiles<tall, Vectors, true>(job, row, column, job.columns);
  }
  for (; row < job.rows; row += low)
    multiply_tiles<low, Vectors, true>(job, row, column, job.columns);
}

template <real T>
SAMEBITS_ENTRY void multiply_block(const block_product<T>& job) noexcept {
  constexpr std::size_t panel = tile_vectors * lanes<T>;
  constexpr std::size_t low = low_tile<tile_vectors>;
  constexpr std::size_t tall = tall_tile<tile_vectors>;
  const std::size_t whole = job.columns / panel * panel;
  if (whole != 0) {
    std::size_t row = 0;
    for (; row + tall <= job.rows; row += tall)
      multiply_tiles<tall, tile_vectors, false>(job, row, 0, whole);
    if constexpr (low < 4 && tall > 4) {
      // A low tile is bound by its loads.
      for (; row + 4 <= job.rows; row += 4)
        multiply_tiles<4, tile_vectors, false>(job, row, 0, whole);
    }
    for (; row + 1 < job.rows; row += low)
      multiply_tiles<low, tile_vectors, false>(job, row, 0, whole);
    if (row < job.rows) multiply_tiles<1, tile_vectors, false>(job, row, 0, whole);
  }
  multiply_edge<has_lanes ? tile_vectors : tile_vectors - 1>(job, whole);
}

/// The tree of `parallel_runs` whole runs of one output. Row i of `a` and `b` holds factor i of
/// each.
template <real T>
SAMEBITS_ENTRY T multiply_runs(const T* a, const T* b) noexcept {
  constexpr std::size_t vectors = parallel_runs / lanes<T>;
  constexpr std::size_t unrolled = has_lanes ? vectors : 1;
  vec<T> chains[vectors]{};
  for (std::size_t i = 0; i < run_length * parallel_runs; i += parallel_runs) {
    for (std::size_t first = 0; first < vectors; first += unrolled) {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < unrolled; ++k) {
        const std::size_t at = i + (first + k) * lanes<T>;
        chains[first + k] = fused_multiply_add(load<T>(a + at), load<T>(b + at), chains[first + k]);
      }
    }
  }
  T sums[parallel_runs];
  __builtin_memcpy(sums, chains, sizeof sums);
  for (std::size_t count = parallel_runs / 2; count != 0; count /= 2) {
    for (std::size_t i = 0; i < count; ++i) sums[i] = pinned::add(sums[2 * i], sums[2 * i + 1]);
  }
  return sums[0];
}

template <real T>
inline constexpr product_kernels<T> kernels_for_products{lanes<T>, tile_vectors* lanes<T>,
                                                         multiply_block<T>, multiply_runs<T>};
