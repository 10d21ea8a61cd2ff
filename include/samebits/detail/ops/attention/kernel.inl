// The work on one query's row, and the products of decoding. Each row that is given here has
// `row_room`, so that its last vector is read and written whole.

namespace attend {

/// How many keys' elements move at once.
template <real T>
inline constexpr std::size_t hole_step = smaller(lanes<T>, 32 / sizeof(T));

/// Moves the words of a step by one of the `hole_orders`.
template <real T>
SAMEBITS_INLINE void move_words(const T* from, std::uint32_t order, T* to) noexcept {
  if constexpr (has_lanes) {
    const u32s sources = broadcast(order) >> lane_numbers<std::uint32_t>() % 8 * 4 & 15;
    const auto moved = as<vec<T>>(select(is_equal(sources, 8), u32s{},
                                         pick(as<u32s>(load<T>(from)), sources % lanes<float>)));
    if constexpr (hole_step<T> == lanes<T>) {
      store(to, moved);
    } else {
      store_partial(to, moved, hole_step<T>);
    }
  } else {
    *to = (order & 8) != 0 ? 0 : *from;
  }
}

/// Moves a list's elements together, in a row that starts at its first key.
template <real T>
SAMEBITS_ENTRY void close_holes(const key_list& keys, T* row) noexcept {
  const key_list list = keys;
  T* to = row;
  for (std::size_t j = list.first; j < list.end; j += hole_step<T>, row += hole_step<T>) {
    const std::uint32_t bits = list.bits_at(j, hole_step<T>);
    move_words(row, orders_for_holes<T>.closing[bits], to);
    to += has_lanes ? __builtin_popcount(bits) : static_cast<int>(bits);
  }
}

/// Moves them back, and leaves zeros between.
template <real T>
SAMEBITS_ENTRY void open_holes(const key_list& keys, T* row) noexcept {
  const key_list list = keys;
  const T* from = row + list.count;
  for (std::size_t at = round_up_to(list.end - list.first, hole_step<T>); at != 0;) {
    at -= hole_step<T>;
    const std::uint32_t bits = list.bits_at(list.first + at, hole_step<T>);
    from -= has_lanes ? __builtin_popcount(bits) : static_cast<int>(bits);
    move_words(from, orders_for_holes<T>.opening[bits], row + at);
  }
}

template <std::size_t Bytes, real T>
SAMEBITS_LANEWISE T greatest_lane(vec<T> v) noexcept {
  if constexpr (Bytes < sizeof(T)) {
    return lane<T>(v, 0);
  } else {
    return greatest_lane<Bytes / 2, T>(greater(v, swap_lanes<Bytes>(v)));
  }
}

template <real T>
SAMEBITS_LANEWISE vec<T> score(const T* products, const T* bias, std::size_t i, T scale) noexcept {
  return fused(load<T>(products + i), broadcast(scale),
               bias == nullptr ? vec<T>{} : load<T>(bias + i));
}

/// Turns a run's products into scores, and returns their peak. `bias` may be null.
template <real T>
SAMEBITS_ENTRY T score_run(T* s, std::size_t count, const T* bias, T scale) noexcept {
  const vec<T> least = broadcast(least_peak<T>());
  vec<T> peak = least;
  std::size_t i = 0;
  for (; i + 2 * lanes<T> <= count; i += 2 * lanes<T>) {
    const vec<T> first = score(s, bias, i, scale);
    const vec<T> second = score(s, bias, i + lanes<T>, scale);
    store(s + i, first);
    store(s + i + lanes<T>, second);
    peak = greater(peak, greater(first, second));
  }
  for (; i < count; i += lanes<T>) {
    const vec<T> last =
        select(first_lanes<T>(smaller(count - i, lanes<T>)), score(s, bias, i, scale), least);
    store(s + i, last);
    peak = greater(peak, last);
  }
  return greatest_lane<sizeof(vec<T>) / 2, T>(plus_zero<T>(peak));
}

/// Writes a run's weights, and returns their total. `count` is not 0.
template <real T>
SAMEBITS_ENTRY T weigh_run(const T* s, std::size_t count, T peak, T* weights) noexcept {
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    store(weights + i, weight<T>(load<T>(s + i), broadcast(peak)));
  }
  return fold_reals<plus>(count, leaves<T, false>{weights, nullptr});
}

/// Merges two subtrees into the first.
template <real T>
SAMEBITS_ENTRY void merge(T* into, const T* other, std::size_t width) noexcept {
  const std::size_t total = total_place<T>(width);
  const vec<T> mine = broadcast(into[total + 1]);
  const vec<T> theirs = broadcast(other[total + 1]);
  const vec<T> factor = merge_factor<T>(mine, theirs);
  const bool is_lower = any(is_less(mine, theirs));
  const T* const low = is_lower ? into : other;
  const T* const high = is_lower ? other : into;
  for (std::size_t i = 0; i < width; i += lanes<T>) {
    store(into + i, fused(load<T>(low + i), factor, load<T>(high + i)));
  }
  into[total] = lane<T>(fused(broadcast(low[total]), factor, broadcast(high[total])), 0);
  into[total + 1] = high[total + 1];
}

/// sums / total * factor + 0, for a `to` that needs no spare room.
template <real T>
SAMEBITS_ENTRY void finish(const T* sums, std::size_t count, T total, T factor, T* to) noexcept {
  const vec<T> by = divisor<T>(broadcast(total));
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    const vec<T> value =
        with_canonical_nans<T>(plus_zero<T>(result<T>(load<T>(sums + i), by, broadcast(factor))));
    if (count - i >= lanes<T>) {
      store(to + i, value);
    } else {
      store_partial(to + i, value, count - i);
    }
  }
}

template <real T>
SAMEBITS_ENTRY bool are_finite(const T* x, std::size_t count) noexcept {
  constexpr bits_t<T> exponent = float_format<T>::infinity;
  vec<bits_t<T>> carries{};
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    const vec<T> some = count - i >= lanes<T> ? load<T>(x + i) : load_partial(x + i, count - i);
    carries |= (bits_of(some) & exponent) + float_format<T>::hidden_bit;
  }
  return !any(is_less(as<signed_lanes<T>>(carries), 0));
}

template <real T>
SAMEBITS_ENTRY void add_row(T* into, const T* other, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    store(into + i, add(load<T>(into + i), load<T>(other + i)));
  }
}

/// Turns scores into the weights of values, and `along_values` into the scores' gradients.
/// `factors` may be null, for ones. `whole` is the query's total and peak.
template <real T>
SAMEBITS_ENTRY void differentiate(T* s, T* along_values, const T* factors, std::size_t count,
                                  const T* whole, T along_out) noexcept {
  const vec<T> one = broadcast(T{1});
  const vec<T> inverse = divide(one, divisor<T>(broadcast(whole[0])));
  const vec<T> peak = broadcast(whole[1]);
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    const vec<T> p = probability<T>(load<T>(s + i), peak, inverse);
    const vec<T> factor = factors == nullptr ? one : load<T>(factors + i);
    store(s + i, multiply(p, factor));
    store(along_values + i,
          score_gradient<T>(p, factor, load<T>(along_values + i), broadcast(along_out)));
  }
}

// A thin product takes three rows at a time, or one. A missing row repeats the last. Where b has no
// gaps, it is fetched in the order of its addresses, which memory serves a third faster.

/// The sums of `Vectors` vectors of columns, in registers.
template <std::size_t Rows, std::size_t Vectors, real T>
struct thin_tile {
  const T* a[Rows];
  T* out[Rows];
  vec<T> sums[Rows][Vectors];

  SAMEBITS_INLINE void start(const thin_product<T>& job, std::size_t column,
                             std::size_t vectors) noexcept {
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < Rows; ++r) {
      a[r] = job.a + smaller(r, job.rows - 1) * job.a_stride;
      out[r] = job.out + smaller(r, job.rows - 1) * job.out_stride + column;
      SAMEBITS_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[r][v] = job.continues && v < vectors ? load<T>(out[r] + v * lanes<T>) : vec<T>{};
      }
    }
  }

  SAMEBITS_INLINE void add(std::size_t v, std::size_t k, vec<T> factor) noexcept {
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < Rows; ++r) {
      sums[r][v] = fused_multiply_add(broadcast(a[r][k]), factor, sums[r][v]);
    }
  }

  SAMEBITS_INLINE void write(std::size_t vectors) const noexcept {
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < Rows * Vectors; ++s) {
      const std::size_t v = s % Vectors;
      if (v < vectors) store(out[s / Vectors] + v * lanes<T>, sums[s / Vectors][v]);
    }
  }
};

/// For a b whose rows are contiguous.
template <std::size_t Rows, stored_real B, real T>
SAMEBITS_ENTRY void thin_by_rows(const thin_product<T>& request) noexcept {
  constexpr std::size_t vectors = 4;
  const thin_product<T> job = request;
  const bool is_dense = job.b_strides.row == job.columns;
  std::size_t j = 0;
  for (; j + vectors * lanes<T> <= job.columns; j += vectors * lanes<T>) {
    thin_tile<Rows, vectors, T> tile;
    tile.start(job, j, vectors);
    const B* b = static_cast<const B*>(job.b) + j;
    const B* later = stepped(b, is_dense ? j * (job.depth - 1) : 0);
    const std::size_t pace = is_dense ? vectors * lanes<T> : job.b_strides.row;
    for (std::size_t k = 0; k < job.depth;
         ++k, b = stepped(b, job.b_strides.row), later = stepped(later, pace)) {
      SAMEBITS_UNROLL
      for (std::size_t v = 0; v < vectors; ++v) {
        if (v * lanes<T> * sizeof(B) % cache_line == 0)
          prefetch(later, job.ahead + v * lanes<T> * sizeof(B));
        vec<T> factor = load_stored(b + v * lanes<T>);
        in_turn(factor);
        tile.add(v, k, factor);
      }
    }
    tile.write(vectors);
  }
  for (; j < job.columns; j += lanes<T>) {
    thin_tile<Rows, 1, T> tile;
    tile.start(job, j, 1);
    const B* b = static_cast<const B*>(job.b) + j;
    const std::size_t left = job.columns - j;
    for (std::size_t k = 0; k < job.depth; ++k, b = stepped(b, job.b_strides.row)) {
      prefetch(b, job.ahead);
      tile.add(0, k, left >= lanes<T> ? load_stored(b) : load_stored(b, left));
    }
    tile.write(1);
  }
}

/// A square at the edge of b, transposed. Its missing columns repeat the last.
template <stored_real B, real T>
SAMEBITS_ENTRY void turn_edge(const B* b, std::size_t stride, std::size_t columns,
                              std::size_t length, T* to) noexcept {
  vec<T> square[lanes<T>];
  for (std::size_t i = 0; i < lanes<T>; ++i) {
    const B* const line = b + smaller(i, columns - 1) * stride;
    square[i] = length == lanes<T> ? load_stored(line) : load_stored(line, length);
  }
  transpose_square<T>(square);
  __builtin_memcpy(to, square, sizeof square);
}

/// For a b whose columns are contiguous. Two vectors of them take turns, so that a chain does not
/// wait for itself.
template <std::size_t Rows, stored_real B, real T>
SAMEBITS_ENTRY void thin_by_columns(const thin_product<T>& request) noexcept {
  constexpr std::size_t side = lanes<T>;
  const thin_product<T> job = request;
  const std::size_t stride = job.b_strides.column;
  for (std::size_t j = 0; j < job.columns; j += 2 * side) {
    const std::size_t columns = smaller(2 * side, job.columns - j);
    const B* const b = static_cast<const B*>(job.b) + j * stride;
    const std::size_t vectors = divide_up(columns, side);
    thin_tile<Rows, 2, T> tile;
    tile.start(job, j, vectors);
    std::size_t k = 0;
    for (; columns == 2 * side && k + side <= job.depth; k += side) {
      const B* line = b + k;
      if (stride != job.depth && k * sizeof(B) % cache_line == 0) {
        const void* later = past(line, job.ahead);
        SAMEBITS_UNROLL
        for (std::size_t i = 0; i < 2 * side; ++i) {
          prefetch(later, 0);
          later = opaque_bits(past(later, stride * sizeof(B)));
        }
      }
      SAMEBITS_UNROLL
      for (std::size_t v = 0; v < 2; ++v) {
        const void* const later = past(b, (2 * k + v * side) * side * sizeof(B) + job.ahead);
        SAMEBITS_UNROLL
        for (std::size_t at = 0; at < side * side * sizeof(B); at += cache_line) {
          if (stride == job.depth) prefetch(later, at);
        }
        vec<T> square[side];
        SAMEBITS_UNROLL
        for (std::size_t i = 0; i < side; ++i, line = stepped(line, stride)) {
          square[i] = load_stored(line);
        }
        transpose_square<T>(square);
        asm volatile("" ::: "memory");  // or a's elements are kept for the next square, and spill
        SAMEBITS_UNROLL
        for (std::size_t i = 0; i < side; ++i) tile.add(v, k + i, square[i]);
      }
    }
    for (; k < job.depth; k += side) {
      const std::size_t length = smaller(side, job.depth - k);
      alignas(cache_line) T edge[2][side * side];
      for (std::size_t v = 0; v < vectors; ++v) {
        turn_edge(b + v * side * stride + k, stride, columns - v * side, length, edge[v]);
      }
      for (std::size_t i = 0; i < length; ++i) {
        tile.add(0, k + i, load<T>(edge[0] + i * side));
        tile.add(1, k + i, load<T>(edge[vectors - 1] + i * side));
      }
    }
    tile.write(vectors);
  }
}

template <stored_real B, real T>
SAMEBITS_INLINE void multiply_thin_as(thin_product<T> job) noexcept {
  for (;; job.rows -= 3, job.a += 3 * job.a_stride, job.out += 3 * job.out_stride) {
    if (job.b_strides.column == 1) {
      job.rows == 1 ? thin_by_rows<1, B>(job) : thin_by_rows<3, B>(job);
    } else {
      job.rows == 1 ? thin_by_columns<1, B>(job) : thin_by_columns<3, B>(job);
    }
    if (job.rows <= 3) return;
  }
}

/// One lane and double have no such kernels, which are slow to compile, and pack b.
template <real T>
inline constexpr bool has_thin_kernels = has_lanes && std::same_as<T, float>;

template <real T>
SAMEBITS_ENTRY void multiply_thin([[maybe_unused]] const thin_product<T>& job) noexcept {
  if constexpr (has_thin_kernels<T>) {
    if (job.kind == element_kind::half) return multiply_thin_as<half>(job);
    if (job.kind == element_kind::bfloat16) return multiply_thin_as<bfloat16>(job);
    multiply_thin_as<T>(job);
  }
}

template <real T>
inline constexpr attention_kernels<T> kernels{
    close_holes<T>,   open_holes<T>,
    score_run<T>,     weigh_run<T>,
    merge<T>,         finish<T>,
    are_finite<T>,    add_row<T>,
    differentiate<T>, has_thin_kernels<T> ? multiply_thin<T> : nullptr};

}  // namespace attend
