// Small matrices, one in each lane, by the definitions as they stand. A matrix is row-major, and
// each of its cells is a vector. There is one group of reflectors, and a product has one run.

namespace factoring {

template <real T>
struct lane_matrix {
  T* cells;
  std::size_t columns;

  [[nodiscard]] SAMEBITS_LANEWISE vec<T> get(std::size_t i, std::size_t j) const noexcept {
    return load<T>(cells + (i * columns + j) * lanes<T>);
  }
  SAMEBITS_LANEWISE void set(std::size_t i, std::size_t j, vec<T> value) const noexcept {
    store(cells + (i * columns + j) * lanes<T>, value);
  }
};

template <real T>
SAMEBITS_ENTRY void small_cholesky(std::size_t n, T* cells) noexcept {
  const lane_matrix<T> u{cells, n};
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = i; j < n; ++j) {
      vec<T> sum = u.get(i, j);
      for (std::size_t k = 0; k < i; ++k) sum = residual(u.get(k, i), u.get(k, j), sum);
      u.set(j, i, vec<T>{});
      u.set(i, j, j == i ? square_root(sum) : divide(sum, u.get(i, i)));
    }
  }
}

template <real T>
SAMEBITS_ENTRY void small_solve(std::size_t n, std::size_t columns, T* triangle, T* cells,
                                bool upper, bool unit_diagonal) noexcept {
  const lane_matrix<T> a{triangle, n};
  const lane_matrix<T> x{cells, columns};
  for (std::size_t turn = 0; turn < n; ++turn) {
    const std::size_t i = upper ? n - 1 - turn : turn;
    for (std::size_t j = 0; j < columns; ++j) {
      vec<T> sum = x.get(i, j);
      for (std::size_t earlier = 0; earlier < turn; ++earlier) {
        const std::size_t k = upper ? n - 1 - earlier : earlier;
        sum = residual(a.get(i, k), x.get(k, j), sum);
      }
      x.set(i, j, unit_diagonal ? sum : divide(sum, a.get(i, i)));
    }
  }
}

/// Column p of `a` times column q of `b`, from row `first` to `end`.
template <real T>
SAMEBITS_LANEWISE vec<T> column_product(lane_matrix<T> a, std::size_t p, lane_matrix<T> b,
                                        std::size_t q, std::size_t first,
                                        std::size_t end) noexcept {
  vec<T> sum{};
  for (std::size_t i = first; i < end; ++i) sum = fused_multiply_add(a.get(i, p), b.get(i, q), sum);
  return sum;
}

/// Moves column j of `r` to its reflector's vector, and returns the weight.
template <real T>
SAMEBITS_LANEWISE vec<T> small_reflector(std::size_t m, std::size_t j, lane_matrix<T> r,
                                         lane_matrix<T> v) noexcept {
  using format = float_format<T>;
  const vec<T> one = broadcast(T{1});
  T zooms[lanes<T>];
  store(zooms, column_product(r, j, r, j, j, m));
  for (T& each : zooms) each = reflector_zoom(each);
  const vec<T> zoom = load<T>(zooms);
  vec<bits_t<T>> below{};
  for (std::size_t i = 0; i < m; ++i) {
    v.set(i, j, i < j ? vec<T>{} : multiply(r.get(i, j), zoom));
    if (i > j) below |= bits_of(r.get(i, j)) & ~format::sign;
  }
  const mask<T> stays = is_equal(below, 0);
  const vec<T> first = v.get(j, j);
  const vec<T> norm = real_of(bits_of(square_root(column_product(v, j, v, j, j, m))) |
                              (bits_of(first) & format::sign));
  const vec<T> divisor = add(first, norm);
  for (std::size_t i = j + 1; i < m; ++i) {
    v.set(i, j, select(stays, r.get(i, j), divide(v.get(i, j), divisor)));
    r.set(i, j, vec<T>{});
  }
  v.set(j, j, select(stays, vec<T>{}, one));
  r.set(j, j, select(stays, r.get(j, j), divide(real_of(bits_of(norm) ^ format::sign), zoom)));
  return select(stays, one, divide(norm, divisor));
}

/// Turns `cells` into r, and gives `columns` of q.
template <real T>
SAMEBITS_ENTRY void small_qr(std::size_t m, std::size_t n, std::size_t columns, T* cells,
                             T* of_q) noexcept {
  const std::size_t count = smaller(m, n);
  T memory[3][small_side * small_side * lanes<T>];
  const lane_matrix<T> r{cells, n};
  const lane_matrix<T> q{of_q, columns};
  const lane_matrix<T> v{memory[0], count};
  const lane_matrix<T> gram{memory[1], count};
  const lane_matrix<T> y{memory[2], columns};
  for (std::size_t j = 0; j < count; ++j) {
    gram.set(j, j, small_reflector(m, j, r, v));
    for (std::size_t k = j + 1; k < n; ++k) {
      const vec<T> factor = divide(column_product(v, j, r, k, j, m), gram.get(j, j));
      for (std::size_t i = j; i < m; ++i) r.set(i, k, residual(v.get(i, j), factor, r.get(i, k)));
    }
    for (std::size_t p = 0; columns != 0 && p < j; ++p) {
      gram.set(p, j, column_product(v, p, v, j, 0, m));
    }
  }
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = 0; i < m; ++i) q.set(i, j, broadcast(i == j ? T{1} : T{0}));
    for (std::size_t p = 0; p < count; ++p) y.set(p, j, column_product(v, p, q, j, 0, m));
  }
  small_solve(count, columns, gram.cells, y.cells, true, false);
  for (std::size_t i = 0; i < m; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      vec<T> sum = q.get(i, j);
      for (std::size_t p = 0; p < count; ++p) sum = residual(v.get(i, p), y.get(p, j), sum);
      q.set(i, j, sum);
    }
  }
}

template <real T>
inline constexpr small_kernels<T> for_small{lanes<T>, small_cholesky<T>, small_solve<T>,
                                            small_qr<T>};

}  // namespace factoring
