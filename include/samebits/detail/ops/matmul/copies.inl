// Packs and unpacks blocks of matrices.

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

template <stored_real From, stored_real To, class T = arithmetic_t<From>>
SAMEBITS_ENTRY void copy_columns(const From* from, std::size_t from_stride, std::size_t rows,
                                 std::size_t columns, To* to, std::size_t to_stride) noexcept {
  constexpr std::size_t side = lanes<T>;
  // The processor follows long columns by itself.
  const bool fetches = rows <= 64 && from_stride >= 256;
  // A last square overlaps the one before, since some processors are slow at masked stores.
  for (std::size_t j = 0; j < columns; j += side) {
    if (j != 0) j = smaller(j, columns - side);
    const std::size_t width = smaller(side, columns - j);
    for (std::size_t i = 0; i < rows; i += side) {
      if (i != 0) i = smaller(i, rows - side);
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
        for (std::size_t r = 0; r < height; ++r) {
          if (width == side) {
            store_rounded(corner + r * to_stride, edge[r]);
          } else {
            store_rounded(corner + r * to_stride, edge[r], width);
          }
        }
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
