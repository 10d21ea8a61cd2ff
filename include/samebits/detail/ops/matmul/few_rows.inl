// One or two rows times a matrix, which is bound by reading the matrix.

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

/// The first or the second bfloat16 of each word.
template <std::size_t Step>
SAMEBITS_LANEWISE f32s from_pairs(u32s words) noexcept {
  return as<f32s>(Step == 0 ? words << 16 : words & 0xffff0000U);
}

/// How many steps a square has. bfloat16 is transposed in pairs.
template <stored_real B>
inline constexpr std::size_t square_steps =
    lanes<arithmetic_t<B>> * (std::same_as<B, bfloat16> ? 2 : 1);

/// Continues each row's chains for a vector's worth of columns, transposing in registers.
template <std::size_t Rows, stored_real B, real T>
SAMEBITS_INLINE void add_square(const T* a, std::size_t a_stride, const B* b, std::size_t stride,
                                vec<T> (&sums)[Rows]) noexcept {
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
    SAMEBITS_UNROLL
    for (std::size_t i = 0; i < Rows; ++i) {
      const T* const row = a + i * a_stride;
      vec<T>& sum = sums[i];
      if constexpr (square_steps<B> == side) {
        sum = fused_multiply_add(broadcast(row[r]), square[r], sum);
      } else {
        sum = fused_multiply_add(broadcast(row[2 * r]), from_pairs<0>(as<u32s>(square[r])), sum);
        sum =
            fused_multiply_add(broadcast(row[2 * r + 1]), from_pairs<1>(as<u32s>(square[r])), sum);
      }
    }
  }
}

/// Where a run of some neighbouring columns starts, and where its vectors of sums go, one for each
/// row.
template <stored_real B, real T>
struct column_run {
  const T* a;
  const B* b;
  T* sums;
};

/// Continues one row's run of `width` columns from step `k` on.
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
template <std::size_t Rows, stored_real B, real T>
SAMEBITS_INLINE void sum_two_runs(const column_run<B, T> (&runs)[2], std::size_t a_stride,
                                  std::size_t stride, std::size_t width,
                                  std::size_t depth) noexcept {
  constexpr std::size_t steps = square_steps<B>;
  vec<T> sums[2][Rows]{};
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
      add_square(runs[turn].a + k, a_stride, b, stride, sums[turn]);
    }
  }
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < Rows; ++i) {
    store(runs[1].sums + i * lanes<T>, sums[1][i]);
    store(runs[0].sums + i * lanes<T>, sums[0][i]);
  }
  if (k == depth) return;
  for (std::size_t turn = runs[1].sums == runs[0].sums ? 1 : 0; turn < 2; ++turn) {
    const auto [a, b, to] = runs[turn];
    for (std::size_t i = 0; i < Rows; ++i) {
      finish_run<B, T>({a + i * a_stride, b, to + i * lanes<T>}, stride, width, k, depth);
    }
  }
}

/// For a b whose columns are contiguous. Two groups of columns go side by side.
///
/// Each lane walks along `spread` neighbouring columns, which the processor sees as one long
/// stream. That number is odd, to share out the sets of the cache. Where the stride defeats that,
/// the second group is a run ahead of the first. The columns left over go in groups of neighbours,
/// and the last overlaps the one before.
template <std::size_t Rows, stored_real B, real T>
SAMEBITS_INLINE void multiply_by_columns(const row_product<T>& job) noexcept {
  constexpr std::size_t side = lanes<T>;
  const auto* const b = static_cast<const B*>(job.b);
  const std::size_t stride = job.b_strides.column;
  const std::size_t width = smaller(side, job.columns);
  const std::size_t whole = job.depth / run_length;
  const std::size_t runs = larger<std::size_t>(divide_up(job.depth, run_length), 1);
  const std::size_t spread = (larger<std::size_t>(job.columns / (2 * side), 1) - 1) | 1;
  const bool shares_sets = side * stride * sizeof(B) % (32 << 10) == 0;
  T sums[2][parallel_runs][Rows * side];
  for (std::size_t j = 0; j < job.columns; j += 2 * side) {
    const std::size_t apart = j < 2 * side * spread ? spread : 1;
    const std::size_t first = apart == 1 ? j : j / (2 * side);
    const std::size_t columns[] = {smaller(first, job.columns - width),
                                   smaller(first + side * apart, job.columns - width)};
    // A single group is its own partner, and needs half as many turns.
    const std::size_t groups = columns[0] == columns[1] ? 1 : 2;
    for (std::size_t run = 0; run < runs;) {
      const std::size_t ahead = run + 1 < whole ? run + 1 : groups == 2 && run < whole ? 0 : run;
      const std::size_t other = groups == 1 || shares_sets ? ahead : run;
      const column_run<B, T> pair[] = {
          {job.a + run * run_length, b + columns[0] * stride + run * run_length, sums[0][run]},
          {job.a + other * run_length, b + columns[1] * stride + other * run_length,
           sums[groups - 1][other]}};
      sum_two_runs<Rows>(pair, job.a_stride, apart * stride, width,
                         smaller(run_length, job.depth - run * run_length));
      run = (groups == 2 ? run : other) + 1;
    }
    for (std::size_t group = 0; group < groups; ++group) {
      auto& tree = sums[group];
      for (std::size_t i = 0; i < Rows; ++i) {
        const std::size_t at = i * side;
        for (std::size_t span = 1; span < runs; span *= 2) {
          for (std::size_t left = 0; left + span < runs; left += 2 * span)
            store(tree[left] + at, add(load<T>(tree[left] + at), load<T>(tree[left + span] + at)));
        }
        T* const out = job.out + i * job.out_stride + columns[group];
        for (std::size_t r = 0; r < side; ++r) out[r * apart] = tree[0][at + r];
      }
    }
  }
}

template <stored_real B, class T = arithmetic_t<B>>
SAMEBITS_ENTRY void multiply_few_rows(const row_product<T>& request) noexcept {
  const row_product<T> job = request;
  if (job.b_strides.column == 1) {
    multiply_by_rows<B>(job);
  } else if (job.rows == 1) {
    multiply_by_columns<1, B>(job);
  } else {
    multiply_by_columns<2, B>(job);
  }
}
