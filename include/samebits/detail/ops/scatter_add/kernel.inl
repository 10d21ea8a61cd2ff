// The sums of scatter_add. Each lane has a tree of its own.

// Sums down the layers of cells.

/// The trees of the first `counts` of `Depth` layers.
template <int Depth, real T>
SAMEBITS_LANEWISE vec<T> fold_some_layers(const T* values, std::size_t pitch,
                                          signed_lanes<T> counts) noexcept {
  if constexpr (Depth == 1) {
    const auto padding = as<signed_lanes<T>>(broadcast(identity<plus, T>()));
    return as<vec<T>>(select(is_greater(counts, 0), as<signed_lanes<T>>(load<T>(values)), padding));
  } else {
    constexpr int half = Depth / 2;
    const vec<T> upper = fold_some_layers<half>(values, pitch, counts);
    if (Depth == 8 && !any(is_greater(counts, half))) return upper;
    return add(upper, fold_some_layers<half>(values + half * pitch, pitch, counts - half));
  }
}

template <real T>
SAMEBITS_ENTRY std::size_t fold_layers(const layered_cells<T>& given, T* out) noexcept {
  static_assert(most_layers == 32);
  const layered_cells<T> cells = given;  // a copy that the stores cannot change
  std::size_t added = 0;
  for (std::size_t k = 0; k < cells.span; k += lanes<T>) {
    const auto counts = as<signed_lanes<T>>(load<bits_t<T>>(cells.counts + k));
    const vec<T> padding = broadcast(identity<plus, T>());
    vec<T> eights[4] = {padding, padding, padding, padding};
    signed_lanes<T> left = counts;
    for (std::size_t e = 0; any(is_greater(left, 0)); ++e, left -= 8) {
      eights[e] = fold_some_layers<8>(cells.values + 8 * e * cells.pitch + k, cells.pitch, left);
    }
    const vec<T> tree = add(add(eights[0], eights[1]), add(eights[2], eights[3]));
    if (tuning.has_masked_access && out != nullptr && k + lanes<T> <= cells.span) {
      const mask<T> wanted = is_greater(counts, 0);
      read_ahead(out + k, 2048);
      if (all(wanted)) {  // a masked store is slow
        store(out + k, with_canonical_nans<T>(add(load<T>(out + k), tree)));
      } else {
        store_where(wanted, out + k,
                    with_canonical_nans<T>(add(load_where(wanted, out + k), tree)));
      }
      added += lanes<T>;
    } else {
      store(cells.values + k, tree);
    }
  }
  return added;
}

// Sums of rows that are picked from a matrix by their numbers.

template <class T>
using picked_lanes = vec<lane_t<arithmetic_t<T>>>;

/// A vector of a row, or unless `Whole` its first `count` lanes.
template <bool Whole, class T>
SAMEBITS_LANEWISE picked_lanes<T> load_columns(const T* from, std::size_t count) noexcept {
  if constexpr (integer<T>) {
    return Whole ? load<lane_t<T>>(from) : load_first(from, count);
  } else {
    return Whole ? load_stored(from) : load_stored(from, count);
  }
}

template <bool Whole, class T>
SAMEBITS_LANEWISE void store_columns(T* to, picked_lanes<T> v, std::size_t count) noexcept {
  if constexpr (integer<T>) {
    Whole ? store(to, v) : store_partial(to, v, count);
  } else if constexpr (Whole) {
    store_rounded(to, with_canonical_nans<arithmetic_t<T>>(v));
  } else {
    store_rounded(to, with_canonical_nans<arithmetic_t<T>>(v), count);
  }
}

template <class T>
SAMEBITS_LANEWISE std::size_t rows_ahead(std::size_t columns) noexcept {
  return larger<std::size_t>(4096 / larger<std::size_t>(columns * sizeof(T), 256), column_step);
}

/// Asks for the start of a row. The processor finds the rest of a long one by itself.
template <class T>
SAMEBITS_LANEWISE void fetch_row([[maybe_unused]] const T* row,
                                 [[maybe_unused]] std::size_t columns) noexcept {
#if !defined(__CUDA_ARCH__)
  const std::size_t bytes = smaller<std::size_t>(columns * sizeof(T), 1024);
  for (std::size_t done = 0; done < bytes; done += cache_line) prefetch(row, done);
  prefetch(row, bytes - 1);
#endif
}

template <std::size_t Rows, bool Whole, class T>
SAMEBITS_LANEWISE picked_lanes<T> fold_picked(const T* const* rows, std::size_t column,
                                              std::size_t count) noexcept {
  if constexpr (Rows == 1) {
    return load_columns<Whole>(rows[0] + column, count);
  } else {
    const auto upper = fold_picked<Rows / 2, Whole>(rows, column, count);
    const auto lower = fold_picked<Rows / 2, Whole>(rows + Rows / 2, column, count);
    return combine_lanes<plus, lane_t<arithmetic_t<T>>>(upper, lower);
  }
}

/// Joins the tree of `Rows` rows to `joins` subtrees, and puts it in the first one's place, or if
/// `Last` adds it to `out`.
template <std::size_t Rows, bool Last, bool Whole, class T, class Out>
SAMEBITS_LANEWISE void step_vector(const T* const* rows, std::size_t column, std::size_t count,
                                   arithmetic_t<T>* subtrees, std::size_t joins, std::size_t pitch,
                                   Out* out) noexcept {
  const auto tree = join_subtrees<plus>(fold_picked<Rows, Whole>(rows, column, count),
                                        subtrees + column, joins, pitch);
  if constexpr (Last) {
    const auto before = load_columns<Whole>(out + column, count);
    store_columns<Whole>(out + column, combine_lanes<plus, lane_t<arithmetic_t<T>>>(before, tree),
                         count);
  } else {
    store(subtrees + column, tree);
  }
}

/// Takes the `count` rows from item `i` on, and pads them to `Rows`. Between the additions it asks
/// for as many from item `later` on: all at once they would hold the processor up.
template <std::size_t Rows, bool Last, class T, class Out>
SAMEBITS_LANEWISE void step_rows(const picked_rows<T>& from, std::size_t i, std::size_t count,
                                 std::size_t later, arithmetic_t<T>* subtrees, std::size_t joins,
                                 Out* out) noexcept {
  constexpr std::size_t step = lanes<lane_t<arithmetic_t<T>>>;
  constexpr std::size_t line = larger(cache_line / sizeof(T), step);
  const T* rows[Rows];
  const T* wanted[Rows];
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < Rows; ++k) {
    const T* const row = from.row(i + smaller(k, count - 1));
    rows[k] = k < count ? row : from.padding;
    wanted[k] = from.row(later + smaller(k, count - 1));
    read_ahead(wanted[k] + from.columns - 1, 0);
  }
  std::size_t column = 0;
  for (; column + step <= from.columns; column += step) {
    if (column % line == 0) {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < Rows; ++k) read_ahead(wanted[k] + column, 0);
    }
    step_vector<Rows, Last, true>(rows, column, step, subtrees, joins, from.pitch, out);
  }
  if (step > 1 && column != from.columns) {
    step_vector<Rows, Last, false>(rows, column, from.columns - column, subtrees, joins, from.pitch,
                                   out);
  }
}

/// Adds to row cells[g] of `out` the tree of the items from offsets[g] to below offsets[g + 1].
/// `subtrees` has a row for each bit of the number of steps in the longest group.
template <class T, class Out>
SAMEBITS_ENTRY void add_picked_trees(const picked_rows<T>& given, const std::size_t* offsets,
                                     const std::size_t* cells, std::size_t groups, Out* out,
                                     std::size_t out_stride, arithmetic_t<T>* subtrees) noexcept {
  const picked_rows<T> from = given;  // a copy that the stores cannot change
  const std::size_t lead = rows_ahead<T>(from.columns);
  const std::size_t end = offsets[groups];
  for (std::size_t g = 0; g < groups; ++g) {
    if (g + lead / 2 < groups) fetch_row(out + cells[g + lead / 2] * out_stride, from.columns);
    Out* const to = out + cells[g] * out_stride;
    std::size_t depth = 0;
    for (std::size_t i = offsets[g], steps = 0;; i += column_step, ++steps) {
      const std::size_t left = offsets[g + 1] - i;
      const std::size_t later = smaller(i + lead, end - smaller(left, column_step));
      if (left <= column_step) {
        if (left <= 2) {
          step_rows<2, true>(from, i, left, later, subtrees, depth, to);
        } else if (left <= 4) {
          step_rows<4, true>(from, i, left, later, subtrees, depth, to);
        } else {
          step_rows<column_step, true>(from, i, left, later, subtrees, depth, to);
        }
        break;
      }
      const auto joins = static_cast<std::size_t>(__builtin_ctzll(~steps));
      depth -= joins;
      step_rows<column_step, false>(from, i, column_step, later, subtrees + depth++ * from.pitch,
                                    joins, to);
    }
  }
}

/// Adds each of `count` rows to row index[i] of `out`, in source order. With `is_far` it asks for
/// later rows of `out`.
template <integer Index, real T>
SAMEBITS_ENTRY void add_each_row(std::size_t columns, const Index* index, std::size_t count,
                                 const T* row, std::size_t stride, T* out, std::size_t out_stride,
                                 bool is_far) noexcept {
  constexpr std::size_t step = lanes<T>;
  const std::size_t lead = rows_ahead<T>(columns);
  for (std::size_t i = 0; i < count; ++i) {
    if (is_far && i + lead < count) {
      fetch_row(out + to_uint64(index[i + lead]) * out_stride, columns);
    }
    const T* const from = row + i * stride;
    T* const to = out + to_uint64(index[i]) * out_stride;
    std::size_t column = 0;
    for (; column + 4 * step <= columns; column += 4 * step) {
      vec<T> sums[4];
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < 4; ++k) {
        sums[k] = add(load<T>(from + column + k * step), load<T>(to + column + k * step));
      }
      // A NaN is left to the next loop, which makes it canonical.
      if (any(is_unordered(sums[0], sums[1]) | is_unordered(sums[2], sums[3]))) break;
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < 4; ++k) store(to + column + k * step, sums[k]);
    }
    for (; column + step <= columns; column += step) {
      store_columns<true>(to + column, add(load<T>(from + column), load<T>(to + column)), step);
    }
    if (const std::size_t rest = columns - column; rest != 0) {
      store_columns<false>(
          to + column,
          add(load_columns<false>(from + column, rest), load_columns<false>(to + column, rest)),
          rest);
    }
  }
}

/// Widens a row, and pads it with zeros to a whole vector.
template <stored_real T>
SAMEBITS_LANEWISE void copy_row(const T* row, std::size_t columns, arithmetic_t<T>* to) noexcept {
  constexpr std::size_t step = lanes<arithmetic_t<T>>;
  std::size_t column = 0;
  for (; column + step <= columns; column += step) store(to + column, load_stored(row + column));
  if (column != columns) store(to + column, load_stored(row + column, columns - column));
}

/// Copies `count` items from `first` on to rows that lie `from.pitch` apart, and asks for the next
/// ones, up to `end`.
template <stored_real T>
SAMEBITS_ENTRY void copy_picked(const picked_rows<T>& given, std::size_t first, std::size_t count,
                                std::size_t end, arithmetic_t<T>* to) noexcept {
  const picked_rows<T> from = given;
  for (std::size_t i = first; i < first + count; ++i, to += from.pitch) {
    if (i + 3 * column_step < end) fetch_row(from.row(i + 3 * column_step), from.columns);
    copy_row(from.row(i), from.columns, to);
  }
}

/// Stores the sums, rounded to `T`. Returns zeros where that is the exact sum rounded once, and
/// with `Exactly` has not rounded at all.
template <bool Exactly, real T>
SAMEBITS_LANEWISE u64s store_certain(estimate<T> sum, T* to) noexcept {
  using format = float_format<double>;
  u64s open = as<u64s>(sum.doubt);
  if constexpr (sizeof(T) == 8) {
    const u64s total = as<u64s>(add(sum.parts[0], sum.parts[1]));
    store(to, select(is_equal(as<u64s>(sum.parts[1]) & ~format::sign, 0), as<u64s>(sum.parts[0]),
                     total));
  } else {
    store_narrowed(to, sum.parts[0]);
    if constexpr (Exactly) open |= as<u64s>(load_widened(to)) ^ as<u64s>(sum.parts[0]);
  }
  return open;
}

/// Adds `count` > 0 rows of `tile` exactly to `out`, and returns true, if the estimates of all
/// columns have no doubt. An infinity or NaN makes the doubt NaN. The row after them is scratch.
template <stored_real Out>
SAMEBITS_ENTRY bool add_if_certain(arithmetic_t<Out>* tile, std::size_t pitch, std::size_t count,
                                   std::size_t columns, Out* out) noexcept {
  using held = arithmetic_t<Out>;
  held* const sums = tile + count * pitch;
  copy_row(out, columns, sums);
  u64s open{};
  for (std::size_t column = 0; column < columns; column += lanes<double>) {
    estimate<held> sum{{load_widened(sums + column)}, f64s{}};
    for (std::size_t i = 0; i < count; ++i) {
      absorb(sum, load_widened(tile + i * pitch + column));
    }
    open |= store_certain<real16<Out>>(sum, sums + column);
  }
  if (!all(is_equal(open, 0))) return false;
  std::size_t column = 0;
  for (; column + lanes<held> <= columns; column += lanes<held>) {
    store_rounded(out + column, load<held>(sums + column));
  }
  if (column != columns) store_rounded(out + column, load<held>(sums + column), columns - column);
  return true;
}

// Estimates of the exact sums of rows of floats. Doubles add 32 floats without error if their
// exponents differ by at most 24, which is cheaper to check than each error is to find.

/// The vectors of doubles that one of floats fills.
inline constexpr std::size_t float_parts = lanes<float> / lanes<double>;

/// Sets the estimates of a vector of columns of `count` rows, and meanwhile asks for `later` ones.
SAMEBITS_LANEWISE void estimate_block(const float* const* rows, const float* const* later,
                                      std::size_t count, std::size_t column,
                                      estimate<float> (&sums)[float_parts]) noexcept {
  SAMEBITS_UNROLL
  for (estimate<float>& sum : sums) sum = empty_estimate<float>();
  u32s greatest{};
  u32s least = ~greatest;  // but for zeros
  for (std::size_t i = 0; i < count; ++i) {
    const float* const x = rows[i] + column;
    read_ahead(later[i] + column, 0);
    const u32s magnitude = load<std::uint32_t>(x) << 1;
    greatest = greater(greatest, magnitude);
    least = lesser(least, magnitude - 1);
    SAMEBITS_UNROLL
    for (std::size_t part = 0; part < float_parts; ++part) {
      sums[part].parts[0] = add(sums[part].parts[0], load_widened(x + part * lanes<double>));
    }
  }
  if (!any(is_greater(as<signed_lanes<float>>((greatest >> 24) - (least >> 24)), 24))) return;
  SAMEBITS_UNROLL
  for (estimate<float>& sum : sums) sum = empty_estimate<float>();
  for (std::size_t i = 0; i < count; ++i) {
    SAMEBITS_UNROLL
    for (std::size_t part = 0; part < float_parts; ++part) {
      absorb(sums[part], load_widened(rows[i] + column + part * lanes<double>));
    }
  }
}

/// Writes the sums of the first `count` > 0 of `known` items, in whole vectors, and `from.pitch`
/// further on their doubts. Returns true if it has added them to `out`, which may be null.
template <std::same_as<float> T>
SAMEBITS_ENTRY bool estimate_floats(const picked_rows<T>& given, std::size_t count,
                                    std::size_t known, double* planes, T* out) noexcept {
  constexpr std::size_t block = 32;
  const picked_rows<T> from = given;  // a copy that the stores cannot change
  for (std::size_t first = 0; first < count; first += block) {
    const std::size_t n = smaller(block, count - first);
    const T* rows[block];
    const T* later[block];
    for (std::size_t i = 0; i < n; ++i) {
      rows[i] = from.row(first + i);
      later[i] = from.row(smaller(first + i + block, known - 1));
      read_ahead(later[i] + from.columns - 1, 0);
    }
    for (std::size_t column = 0; column < from.columns; column += lanes<T>) {
      estimate<T> sums[float_parts];
      estimate_block(rows, later, n, column, sums);
      SAMEBITS_UNROLL
      for (std::size_t part = 0; part < float_parts; ++part) {
        double* const at = planes + column + part * lanes<double>;
        if (first != 0) {
          sums[part] = joined(sums[part], {{load<double>(at)}, load<double>(at + from.pitch)});
        }
        store_estimate(sums[part], at, from.pitch);
      }
    }
  }
  if (out == nullptr) return false;
  alignas(cache_line) T results[picked_strip];
  u64s open{};
  for (std::size_t column = 0; column < from.columns; column += lanes<double>) {
    estimate<T> sum{{load<double>(planes + column)}, load<double>(planes + from.pitch + column)};
    absorb(sum, load_widened(out + column));
    open |= store_certain<false>(sum, results + column);
  }
  if (!all(is_equal(open, 0))) return false;
  for (std::size_t column = 0; column < from.columns; column += lanes<T>) {
    store(out + column, load<T>(results + column));
  }
  return true;
}
