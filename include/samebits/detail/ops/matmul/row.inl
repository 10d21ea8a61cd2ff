// One row times a matrix, which is bound by reading the matrix. A load that straddles two cache
// lines costs double, so both kernels take a short piece first.

/// How many elements lie before the next vector boundary, or a whole vector if that would not
/// bring the lines `stride` further on to one too.
template <stored_real B>
SAMEBITS_INLINE std::size_t first_piece(const B* b, std::size_t stride) noexcept {
  constexpr std::size_t side = lanes<arithmetic_t<B>>;
  return stride % side == 0 ? side - reinterpret_cast<std::uintptr_t>(b) / sizeof(B) % side : side;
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
  const std::size_t head = smaller(first_piece(b, stride) % lanes<T>, job.columns);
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

/// Continues a chain for each of `width` columns by `length` steps, transposing in registers.
template <stored_real B, real T>
SAMEBITS_INLINE vec<T> add_square(const T* a, const B* b, std::size_t stride, std::size_t width,
                                  std::size_t length, vec<T> sum) noexcept {
  constexpr std::size_t side = lanes<T>;
  if (width == side && length == side) {
    vec<T> square[side];
    load_square<true>(b, stride, side, side, square);
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < side; ++r)
      sum = fused_multiply_add(broadcast(a[r]), square[r], sum);
  } else {
    vec<T> edge[side];
    load_square<false>(b, stride, width, length, edge);
    for (std::size_t r = 0; r < length; ++r)
      sum = fused_multiply_add(broadcast(a[r]), edge[r], sum);
  }
  return sum;
}

/// For at most two vectors' worth of contiguous columns. The two take turns, so that a chain does
/// not wait for itself.
template <stored_real B, real T>
SAMEBITS_INLINE void multiply_by_columns(const row_product<T>& job) noexcept {
  constexpr std::size_t side = lanes<T>;
  const auto* const b = static_cast<const B*>(job.b);
  const std::size_t stride = job.b_strides.column;
  const bool has_two = job.columns > side;
  vec<T> sum{};
  vec<T> waiting{};
  for (std::size_t k = 0, end = first_piece(b, stride); k < job.depth; k = end, end += side) {
    for (std::size_t j = 0; j < job.columns; j += side) {
      const vec<T> grown =
          add_square(job.a + k, b + j * stride + k, stride, smaller(side, job.columns - j),
                     smaller(end, job.depth) - k, sum);
      sum = has_two ? waiting : grown;
      waiting = grown;
    }
  }
  store(job.out, sum);
  if (has_two) store(job.out + side, waiting);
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
