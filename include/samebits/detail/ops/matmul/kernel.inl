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

/// Every `fetch_interval` steps, a tile asks for its share of what the strip below will need: a
/// piece of the subtrees, which are contiguous, and of one row of a.
template <std::size_t Rows, real T>
SAMEBITS_INLINE void fetch_next_strip(const block_product<T>& job, std::size_t row,
                                      std::size_t column, std::size_t k) noexcept {
  constexpr std::size_t panel = tile_vectors * lanes<T>;
  constexpr std::size_t pace = Rows * panel * sizeof(T) * fetch_interval / run_length;
  const void* const sums = past(
      job.joins != 0 ? job.subtree : job.out,
      ((row + Rows) * job.sums_stride + column * Rows) * sizeof(T) + k / fetch_interval * pace);
  SAMEBITS_UNROLL
  for (std::size_t at = 0; at < pace; at += cache_line) read_ahead(sums, at);
  const void* const a =
      past(job.a, ((row + Rows + column / panel) * job.a_row_stride + k) * sizeof(T));
  SAMEBITS_UNROLL
  for (std::size_t at = 0; at < fetch_interval * sizeof(T); at += cache_line) read_ahead(a, at);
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
        if (job.depth > 64) fetch_next_strip<Rows>(job, row, column, k);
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

// One row times a matrix, which is bound by reading the matrix.

/// How many elements lie before the next vector boundary, if that also brings the lines `stride`
/// further on to one. A load that straddles two cache lines costs double.
template <stored_real B>
SAMEBITS_INLINE std::size_t first_piece(const B* b, std::size_t stride) noexcept {
  constexpr std::size_t side = lanes<arithmetic_t<B>>;
  return stride % side == 0 ? (0 - reinterpret_cast<std::uintptr_t>(b) / sizeof(B)) % side : 0;
}

/// `add_rows` for fewer columns than a vector has lanes.
template <stored_real B, real T>
SAMEBITS_ENTRY void add_short_rows(const T* a, std::size_t rows, const B* b, std::size_t stride,
                                   std::size_t columns, T* sums) noexcept {
  vec<T> sum = load_stored(sums, columns);
  for (std::size_t r = 0; r < rows; ++r) {
    sum = fused_multiply_add(broadcast(a[r]), load_stored(b + r * stride, columns), sum);
  }
  store_rounded(sums, sum, columns);
}

/// Adds `Rows` rows of b, each times its element of a, to `sums`.
template <std::size_t Rows, stored_real B, real T>
SAMEBITS_INLINE void add_rows(const T* a, const B* b, std::size_t stride, std::size_t columns,
                              T* sums) noexcept {
  vec<T> factors[Rows];
  std::size_t offsets[Rows];
  SAMEBITS_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    factors[r] = broadcast(a[r]);
    offsets[r] = opaque_bits(r * stride);
  }
  for (std::size_t j = 0; j < columns; j += lanes<T>, b = stepped(b, lanes<T>)) {
    vec<T> sum = load<T>(sums + j);
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < Rows; ++r) {
      sum = fused_multiply_add(factors[r], load_stored(b + offsets[r]), sum);
    }
    store(sums + j, sum);
  }
}

/// For a b whose rows are contiguous.
template <stored_real B, real T>
SAMEBITS_INLINE void multiply_by_rows(const row_product<T>& job) noexcept {
  constexpr std::size_t rows = has_lanes ? 8 : 1;
  const auto* const b = static_cast<const B*>(job.b);
  const std::size_t stride = job.b_strides.row;
  const std::size_t head = smaller(first_piece(b, stride), job.columns);
  const std::size_t body = (job.columns - head) / lanes<T> * lanes<T>;
  const std::size_t tail = job.columns - head - body;
  for (std::size_t j = 0; j < job.columns; j += lanes<T>) store(job.out + j, vec<T>{});
  for (std::size_t k = 0, count = 0; k < job.depth; k += count) {
    count = job.depth - k >= rows ? rows : 1;
    const B* const row = b + k * stride;
    if (head != 0) add_short_rows(job.a + k, count, row, stride, head, job.out);
    if (count == rows) {
      add_rows<rows>(job.a + k, row + head, stride, body, job.out + head);
    } else {
      add_rows<1>(job.a + k, row + head, stride, body, job.out + head);
    }
    if (tail != 0)
      add_short_rows(job.a + k, count, row + head + body, stride, tail, job.out + head + body);
  }
}

/// Transposes `lines` lines of `length` elements, `from_stride` apart: square[i] gets element i of
/// each.
template <bool Whole, stored_real From, class T = arithmetic_t<From>>
SAMEBITS_INLINE void load_square(const From* from, std::size_t from_stride, std::size_t lines,
                                 std::size_t length, vec<T> (&square)[lanes<T>]) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < lanes<T>; ++i) {
    if constexpr (Whole) {
      square[i] = load_stored(from);
      from = stepped(from, from_stride);
    } else {
      square[i] = load_stored(from, length);
      from = stepped(from, i + 1 < lines ? from_stride : 0);
    }
  }
  transpose_square<T>(square);
}

/// The first or the second bfloat16 of each word.
template <std::size_t Step>
SAMEBITS_LANEWISE f32s from_pairs(u32s words) noexcept {
  return as<f32s>(Step == 0 ? words << 16 : words & 0xffff0000U);
}

/// How many steps a square has. bfloat16 is transposed in pairs.
template <stored_real B>
inline constexpr std::size_t square_steps =
    lanes<arithmetic_t<B>> * (std::same_as<B, bfloat16> ? 2 : 1);

/// Continues a chain for each of a vector's worth of columns, transposing in registers.
template <stored_real B, real T>
SAMEBITS_INLINE vec<T> add_square(const T* a, const B* b, std::size_t stride, vec<T> sum) noexcept {
  constexpr std::size_t side = lanes<T>;
  vec<T> square[side];
  if constexpr (square_steps<B> == side) {
    load_square<true>(b, stride, side, side, square);
  } else {
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < side; ++r, b = stepped(b, stride)) square[r] = load<T>(b);
    transpose_square<T>(square);
  }
  SAMEBITS_UNROLL
  for (std::size_t r = 0; r < side; ++r) {
    if constexpr (square_steps<B> == side) {
      sum = fused_multiply_add(broadcast(a[r]), square[r], sum);
    } else {
      sum = fused_multiply_add(broadcast(a[2 * r]), from_pairs<0>(as<u32s>(square[r])), sum);
      sum = fused_multiply_add(broadcast(a[2 * r + 1]), from_pairs<1>(as<u32s>(square[r])), sum);
    }
  }
  return sum;
}

/// Where a run of some neighbouring columns starts, and where its vector of sums goes.
template <stored_real B, real T>
struct column_run {
  const T* a;
  const B* b;
  T* sums;
};

/// Continues a run of `width` columns from step `k` on.
template <stored_real B, real T>
SAMEBITS_ENTRY void finish_run(const column_run<B, T>& run, std::size_t stride, std::size_t width,
                               std::size_t k, std::size_t depth) noexcept {
  vec<T> sum = load<T>(run.sums);
  for (; k < depth; k += lanes<T>) {
    const std::size_t length = smaller(lanes<T>, depth - k);
    vec<T> edge[lanes<T>];
    load_square<false>(run.b + k, stride, width, length, edge);
    for (std::size_t r = 0; r < length; ++r)
      sum = fused_multiply_add(broadcast(run.a[k + r]), edge[r], sum);
  }
  store(run.sums, sum);
}

/// Two runs take turns, so that a chain does not wait for itself.
template <stored_real B, real T>
SAMEBITS_INLINE void sum_two_runs(const column_run<B, T> (&runs)[2], std::size_t stride,
                                  std::size_t width, std::size_t depth) noexcept {
  constexpr std::size_t steps = square_steps<B>;
  vec<T> sums[2]{};
  std::size_t k = 0;
  for (; width == lanes<T> && k + steps <= depth; k += steps) {
    SAMEBITS_UNROLL
    for (std::size_t turn = 0; turn < 2; ++turn) {
      const B* const b = runs[turn].b + k;
      if (k * sizeof(B) % cache_line == 0) {
        const B* line = b;
        SAMEBITS_UNROLL
        for (std::size_t r = 0; r < lanes<T>; ++r, line = stepped(line, stride))
          read_ahead(line, 4 * cache_line);
      }
      sums[turn] = add_square(runs[turn].a + k, b, stride, sums[turn]);
    }
  }
  store(runs[1].sums, sums[1]);
  store(runs[0].sums, sums[0]);
  if (k == depth) return;
  finish_run(runs[0], stride, width, k, depth);
  if (runs[1].sums != runs[0].sums) finish_run(runs[1], stride, width, k, depth);
}

/// For a b whose columns are contiguous. Two groups of columns go side by side, and the last
/// overlaps the one before. The second is a run ahead of the first: otherwise, with a stride of a
/// whole page, they would compete for one set of the cache.
template <stored_real B, real T>
SAMEBITS_INLINE void multiply_by_columns(const row_product<T>& job) noexcept {
  constexpr std::size_t side = lanes<T>;
  const auto* const b = static_cast<const B*>(job.b);
  const std::size_t stride = job.b_strides.column;
  const std::size_t width = smaller(side, job.columns);
  const std::size_t whole = job.depth / run_length;
  const std::size_t runs = larger<std::size_t>(divide_up(job.depth, run_length), 1);
  T sums[2][parallel_runs][side];
  for (std::size_t j = 0; j < job.columns; j += 2 * side) {
    const std::size_t columns[] = {smaller(j, job.columns - width),
                                   smaller(j + side, job.columns - width)};
    // A single group is its own partner, and needs half as many turns.
    const std::size_t groups = columns[0] == columns[1] ? 1 : 2;
    for (std::size_t run = 0; run < runs;) {
      const std::size_t other = run + 1 < whole ? run + 1 : groups == 2 && run < whole ? 0 : run;
      const column_run<B, T> pair[] = {
          {job.a + run * run_length, b + columns[0] * stride + run * run_length, sums[0][run]},
          {job.a + other * run_length, b + columns[1] * stride + other * run_length,
           sums[groups - 1][other]}};
      sum_two_runs(pair, stride, width, smaller(run_length, job.depth - run * run_length));
      run = (groups == 2 ? run : other) + 1;
    }
    for (std::size_t group = 0; group < groups; ++group) {
      const auto& tree = sums[group];
      for (std::size_t span = 1; span < runs; span *= 2) {
        for (std::size_t left = 0; left + span < runs; left += 2 * span)
          store(sums[group][left], add(load<T>(tree[left]), load<T>(tree[left + span])));
      }
      store(job.out + columns[group], load<T>(tree[0]));
    }
  }
}

template <stored_real B, class T = arithmetic_t<B>>
SAMEBITS_ENTRY void multiply_one_row(const row_product<T>& request) noexcept {
  const row_product<T> job = request;
  if (job.b_strides.column == 1) {
    multiply_by_rows<B>(job);
  } else {
    multiply_by_columns<B>(job);
  }
}

// Packs and unpacks blocks of matrices.

template <stored_real From, stored_real To, class T = arithmetic_t<From>>
SAMEBITS_ENTRY void copy_columns(const From* from, std::size_t from_stride, std::size_t rows,
                                 std::size_t columns, To* to, std::size_t to_stride) noexcept {
  constexpr std::size_t side = lanes<T>;
  // The processor follows long columns by itself.
  const bool fetches = rows <= 64 && from_stride >= 256;
  for (std::size_t j = 0; j < columns; j += side) {
    const std::size_t width = smaller(side, columns - j);
    for (std::size_t i = 0; i < rows; i += side) {
      const std::size_t height = smaller(side, rows - i);
      vec<T> square[side];
      To* corner = to + i * to_stride + j;
      if (width == side && height == side) {
        for (std::size_t r = 0; fetches && r < side; ++r) {
          prefetch(from + i, (j + side + r) * from_stride * sizeof(From));
        }
        load_square<true>(from + j * from_stride + i, from_stride, side, side, square);
        SAMEBITS_UNROLL
        for (std::size_t r = 0; r < side; ++r, corner = stepped(corner, to_stride))
          store_rounded(corner, square[r]);
      } else {
        vec<T> edge[side];
        load_square<false>(from + j * from_stride + i, from_stride, width, height, edge);
        for (std::size_t r = 0; r < height; ++r)
          store_rounded(corner + r * to_stride, edge[r], width);
      }
    }
  }
}

template <stored_real From, stored_real To>
SAMEBITS_ENTRY void copy_panels(const block_copy& request) noexcept {
  using T = arithmetic_t<From>;
  const block_copy job = request;
  const auto* const from = static_cast<const From*>(job.from);
  auto* const to = static_cast<To*>(job.to);
  const bool to_rows = job.to_strides.column == 1;
  if (to_rows && job.from_strides.column == 1) {
    const std::size_t ahead = 4 * job.from_strides.row * sizeof(From);
    for (std::size_t i = 0; i < job.rows; ++i) {
      for (std::size_t first = 0, panel = 0; first < job.columns; first += job.panel, ++panel) {
        const From* const source = from + i * job.from_strides.row + first;
        To* const target = to + i * job.to_strides.row + panel * job.panel_stride;
        const std::size_t width = smaller(job.panel, job.columns - first);
        std::size_t j = 0;
        for (; j + lanes<T> <= width; j += lanes<T>) {
          prefetch(source + j, ahead);
          store_rounded(target + j, load_stored(source + j));
        }
        if (j != width) store_rounded(target + j, load_stored(source + j, width - j), width - j);
      }
    }
    return;
  }
  for (std::size_t first = 0, panel = 0; first < job.columns; first += job.panel, ++panel) {
    const From* const source = from + first * job.from_strides.column;
    To* const target = to + panel * job.panel_stride;
    const std::size_t width = smaller(job.panel, job.columns - first);
    if (to_rows && job.from_strides.row == 1) {
      copy_columns(source, job.from_strides.column, job.rows, width, target, job.to_strides.row);
      continue;
    }
    for (std::size_t i = 0; i < job.rows; ++i) {
      for (std::size_t j = 0; j < width; ++j) {
        scalar::store_rounded(target + job.to_strides.offset(0, i, j),
                              scalar::load_stored(source + job.from_strides.offset(0, i, j)));
      }
    }
  }
}
