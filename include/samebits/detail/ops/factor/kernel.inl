// Substitution and reflection on panels. A lane holds one column, so the width of a vector cannot
// change a result.

namespace factoring {

/// A tile of four or six rows has this many vectors, and a narrow tile has one.
template <real T>
inline constexpr std::size_t wide_vectors = smaller(tile_vectors, factor_side / lanes<T>);
inline constexpr std::size_t narrow_rows = has_lanes ? 8 : 4;

/// The tiles of `rows` rows from `row` on, between two columns. Missing rows repeat the last one.
template <std::size_t Rows, std::size_t Vectors, real T>
SAMEBITS_ENTRY void subtract_tiles(const elimination<T>& job, std::size_t row, std::size_t rows,
                                   std::size_t column, std::size_t end,
                                   std::size_t depth) noexcept {
  std::ptrdiff_t a_offsets[Rows];
  T* c[Rows];
  SAMEBITS_UNROLL
  for (std::size_t r = 0; r < Rows; ++r) {
    a_offsets[r] = static_cast<std::ptrdiff_t>(opaque_bits(smaller(r, rows - 1) * job.a_row));
    c[r] = stepped(job.c, (row + smaller(r, rows - 1)) * job.c_step);
  }
  const std::size_t a_step = job.a_step;
  const std::size_t b_step = job.b_step;
  for (; column < end; column += Vectors * lanes<T>) {
    const bool is_partial = has_lanes && Vectors == 1 && end - column < lanes<T>;
    vec<T> sums[Rows * Vectors];
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < Rows * Vectors; ++s) {
      sums[s] = load<T>(c[s / Vectors] + column + s % Vectors * lanes<T>);
    }
    const T* a = stepped(job.a, row * job.a_row);
    const T* b = job.b + column;
    for (std::size_t left = depth; left != 0; --left) {
      vec<T> factors[Vectors];
      SAMEBITS_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) factors[v] = load_once<T>(b + v * lanes<T>);
      SAMEBITS_UNROLL
      for (std::size_t r = 0; r < Rows; ++r) {
        const vec<T> element = broadcast(a[r == 0 ? 0 : a_offsets[r]]);
        SAMEBITS_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v) {
          sums[r * Vectors + v] = residual(element, factors[v], sums[r * Vectors + v]);
        }
      }
      a = stepped(a, a_step);
      b = stepped(b, b_step);
    }
    T edge[Rows][lanes<T>];
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < Rows * Vectors; ++s) {
      store(is_partial ? edge[s / Vectors] : c[s / Vectors] + column + s % Vectors * lanes<T>,
            sums[s]);
    }
    for (std::size_t r = 0; is_partial && r < rows; ++r) {
      store_partial(c[r] + column, load<T>(edge[r]), end - column);
    }
  }
}

/// Completes the chains of `rows` rows from `row` on, with the terms that they have among them.
template <real T>
SAMEBITS_ENTRY void finish_rows(const elimination<T>& request, std::size_t row, std::size_t rows,
                                std::size_t first) noexcept {
  const elimination<T> job = request;
  T* const top = stepped(job.c, row * job.c_step);
  for (std::size_t r = 0; r < rows; ++r) {
    const T* const a = stepped(job.a, (row + r) * job.a_row + (job.depth + row) * job.a_step);
    T* const c = stepped(top, r * job.c_step);
    T divisor = job.ending == row_ending::divide ? *stepped(a, r * job.a_step) : T{1};
    if (job.ending == row_ending::root) {
      vec<T> pivot = broadcast(c[row + r]);
      for (std::size_t k = 0; k < r; ++k) {
        const vec<T> element = broadcast(*stepped(a, k * job.a_step));
        pivot = residual(element, element, pivot);
      }
      divisor = lane<T>(square_root(pivot), 0);
    }
    for (std::size_t column = first; column < job.columns; column += lanes<T>) {
      vec<T> sum = load<T>(c + column);
      const T* element = a;
      const T* b = top + column;
      for (std::size_t k = 0; k < r; ++k) {
        sum = residual(broadcast(*element), load<T>(b), sum);
        element = stepped(element, job.a_step);
        b = stepped(b, job.c_step);
      }
      store(c + column, divide(sum, broadcast(divisor)));
    }
    if (job.ending == row_ending::root) c[row + r] = divisor;
  }
}

template <real T>
SAMEBITS_ENTRY void eliminate(const elimination<T>& job) noexcept {
  constexpr std::size_t wide = wide_vectors<T> * lanes<T>;
  const std::size_t whole = job.columns / wide * wide;
  const bool finishes = job.ending != row_ending::unfinished;
  for (std::size_t row = 0, rows = 0; row < job.rows; row += rows) {
    const std::size_t left = job.rows - row;
    rows = smaller(left, whole == 0 ? narrow_rows : has_lanes && left > 8 ? 6 : 4);
    const std::size_t depth = job.depth + (finishes ? row : 0);
    const std::size_t first = job.is_symmetric ? row / wide * wide : 0;
    if (depth != 0 && rows == 6 && first < whole) {
      if constexpr (has_lanes)
        subtract_tiles<6, wide_vectors<T>>(job, row, rows, first, whole, depth);
    } else if (depth != 0 && first < whole) {
      subtract_tiles<4, wide_vectors<T>>(job, row, rows, first, whole, depth);
    }
    if (depth != 0 && whole != job.columns) {
      subtract_tiles<narrow_rows, 1>(job, row, rows, whole, job.columns, depth);
    }
    if (finishes) finish_rows(job, row, rows, job.is_symmetric ? row / lanes<T> * lanes<T> : 0);
  }
}

/// `eliminate` for column 0 of unfinished rows, with a row in each lane. Either the rows of a or
/// its columns are contiguous, and only its columns may go back. `depth` is in whole vectors.
template <real T>
SAMEBITS_ENTRY void eliminate_column(const elimination<T>& request) noexcept {
  constexpr std::size_t width = lanes<T>;
  elimination<T> job = request;
  const bool goes_back = job.a_step + 1 == 0;
  for (; has_lanes && job.rows >= 2 * width; job.rows -= 2 * width) {
    T cells[2 * width];
    for (std::size_t r = 0; r < 2 * width; ++r) cells[r] = job.c[r * job.c_step];
    vec<T> sums[]{load<T>(cells), load<T>(cells + width)};
    for (std::size_t k = 0; job.a_row == 1 && k < job.depth; ++k) {
      const vec<T> x = broadcast(*stepped(job.b, k * job.b_step));
      const T* const a = stepped(job.a, k * job.a_step);
      sums[0] = residual(load<T>(a), x, sums[0]);
      sums[1] = residual(load<T>(a + width), x, sums[1]);
    }
    for (std::size_t k = 0; job.a_row != 1 && k < job.depth; k += width) {
      const T* a = goes_back ? job.a - (k + width - 1) : job.a + k;
      SAMEBITS_UNROLL
      for (std::size_t half = 0; half < 2; ++half) {
        vec<T> square[width];
        SAMEBITS_UNROLL
        for (std::size_t r = 0; r < width; ++r)
          square[r] = load<T>(a + (half * width + r) * job.a_row);
        transpose_square<T>(square);
        SAMEBITS_UNROLL
        for (std::size_t s = 0; s < width; ++s) {
          sums[half] = residual(goes_back ? square[width - 1 - s] : square[s],
                                broadcast(*stepped(job.b, (k + s) * job.b_step)), sums[half]);
        }
      }
    }
    store(cells, sums[0]);
    store(cells + width, sums[1]);
    for (std::size_t r = 0; r < 2 * width; ++r) job.c[r * job.c_step] = cells[r];
    job.a = stepped(job.a, job.rows == 2 * width ? 0 : 2 * width * job.a_row);
    job.c += 2 * width * job.c_step;
  }
  eliminate(job);
}

/// Their chains go side by side, to hide each other's latency.
template <real T>
SAMEBITS_INLINE vec<T> multiply_four_runs(const T* v, const T* c, std::size_t pitch) noexcept {
  vec<T> sums[4]{};
  for (std::size_t i = 0; i < run_length; ++i) {
    SAMEBITS_UNROLL
    for (std::size_t run = 0; run < 4; ++run) {
      const std::size_t row = run * run_length + i;
      sums[run] = fused_multiply_add(broadcast(v[row]), load<T>(c + row * pitch), sums[run]);
    }
  }
  return add(add(sums[0], sums[1]), add(sums[2], sums[3]));
}

/// The cells of `matmul` for the row v and some vectors of columns.
template <std::size_t Vectors, real T>
SAMEBITS_ENTRY void multiply_columns(const T* v, std::size_t rows, const T* c, std::size_t pitch,
                                     T* out) noexcept {
  vec<T> subtrees[56][Vectors];
  for (std::size_t first = 0, end = 0; first < rows; first = end) {
    const std::size_t runs = has_lanes && Vectors == 1 && rows - first >= 4 * run_length ? 4 : 1;
    end = smaller(first + runs * run_length, rows);
    vec<T> sums[Vectors]{};
    if (runs == 4) sums[0] = multiply_four_runs(v + first, c + first * pitch, pitch);
    for (std::size_t i = first; runs == 1 && i < end; ++i) {
      const vec<T> element = broadcast(v[i]);
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < Vectors; ++k) {
        sums[k] = fused_multiply_add(element, load<T>(c + i * pitch + k * lanes<T>), sums[k]);
      }
    }
    const tree_step step = step_at(first / run_length, runs, end == rows);
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < Vectors; ++k) {
      for (std::size_t level = step.height; level-- > step.height - step.joins;) {
        sums[k] = add(subtrees[level][k], sums[k]);
      }
      subtrees[step.height - step.joins][k] = sums[k];
      store(out + k * lanes<T>, sums[k]);
    }
  }
}

/// A cell of `matmul`. A vector's room follows `y`.
template <real T>
SAMEBITS_ENTRY T multiply_pair(const T* x, const T* y, std::size_t count) noexcept {
  T cells[lanes<T>];
  multiply_columns<1>(x, count, y, 1, cells);
  return cells[0];
}

/// Turns the column in `v` into its reflector's vector. Zeros follow it.
template <real T>
SAMEBITS_ENTRY reflector<T> make_reflector(T* v, std::size_t rows) noexcept {
  std::size_t below = 1;
  while (below < rows && magnitude_bits(v[below]) == 0) ++below;
  if (below == rows) return {1, 1, std::exchange(v[0], T{0})};
  T squares = multiply_pair(v, v, rows);
  const T zoom = reflector_zoom(squares);
  if (to_bits(zoom) != float_format<T>::one) {
    for (std::size_t i = 0; i < rows; ++i) v[i] = pinned::multiply(v[i], zoom);
    squares = multiply_pair(v, v, rows);
  }
  const reflector<T> h = reflector_for(v[0], squares, zoom);
  for (std::size_t i = 0; i < rows; i += lanes<T>) {
    store(v + i, divide(load<T>(v + i), broadcast(h.divisor)));
  }
  v[0] = 1;
  return h;
}

template <real T>
SAMEBITS_ENTRY void reflect_panel(const panel_reflection<T>& job) noexcept {
  const std::size_t pitch = job.pitch;
  const std::size_t whole = pitch / lanes<T> * lanes<T>;
  for (std::size_t j = 0; j < job.count; ++j) {
    const std::size_t rows = job.rows - j;
    T* const c = job.panel + j * pitch;
    T* const v = job.v + j * job.v_stride + j;
    for (T* above = v - j; above < v; above += lanes<T>) store(above, vec<T>{});
    store(v + rows, vec<T>{});
    for (std::size_t i = 0; i < rows; ++i) v[i] = c[i * pitch + j];
    const reflector<T> h = make_reflector(v, rows);
    job.weights[j] = h.weight;

    // Finished columns that share a vector with others are spoilt, but only from row j down.
    const std::size_t first = j + 1 == pitch ? pitch : (j + 1) / lanes<T> * lanes<T>;
    T y[factor_side];
    std::size_t column = first;
    if constexpr (has_lanes) {
      if constexpr (4 * lanes<T> <= factor_side) {
        for (; column + 4 * lanes<T> <= pitch; column += 4 * lanes<T>)
          multiply_columns<4>(v, rows, c + column, pitch, y + column);
      }
      for (; column + 2 * lanes<T> <= pitch; column += 2 * lanes<T>)
        multiply_columns<2>(v, rows, c + column, pitch, y + column);
    }
    for (; column < pitch; column += lanes<T>)
      multiply_columns<1>(v, rows, c + column, pitch, y + column);
    for (column = first; column < pitch; column += lanes<T>) {
      const vec<T> factor = divide(load<T>(y + column), broadcast(h.weight));
      T* cell = c + column;
      for (std::size_t i = 0; column < whole && i < rows; ++i, cell += pitch) {
        store(cell, residual(broadcast(v[i]), factor, load<T>(cell)));
      }
      for (std::size_t i = 0; has_lanes && column == whole && i < rows; ++i, cell += pitch) {
        store_partial(cell, residual(broadcast(v[i]), factor, load_partial(cell, pitch - whole)),
                      pitch - whole);
      }
    }
    c[j] = h.diagonal;
  }
}

template <real T>
SAMEBITS_ENTRY void make_canonical(T* x, std::size_t count) noexcept {
  std::size_t i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) store(x + i, with_canonical_nans<T>(load<T>(x + i)));
  for (; i < count; ++i) x[i] = canonical(x[i]);
}

template <real T>
inline constexpr factor_kernels<T> kernels{
    kernels_for_products<T>, eliminate<T>,     eliminate_column<T>, reflect_panel<T>,
    make_reflector<T>,       multiply_pair<T>, make_canonical<T>};

}  // namespace factoring
