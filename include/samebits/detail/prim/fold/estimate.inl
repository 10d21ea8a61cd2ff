// Estimates of exact sums, one in each lane.

/// The real sum differs from that of the parts by at most about `doubt`.
template <real T>
struct estimate {
  f64s parts[estimate_parts<T>];
  f64s doubt;
};

/// It starts from -0, and so stays -0 only if every term is.
template <real T>
SAMEBITS_LANEWISE estimate<T> empty_estimate() noexcept {
  estimate<T> sum{};
  sum.parts[0] = broadcast(identity<plus, double>());
  return sum;
}

/// Knuth's two-sum. After an overflow, the error is NaN or infinite.
template <class Doubles>
SAMEBITS_LANEWISE Doubles add_and_get_error(Doubles& total, Doubles term) noexcept {
  const Doubles before = total;
  total = add(before, term);
  const Doubles taken = subtract(total, before);
  return add(subtract(before, subtract(total, taken)), subtract(term, taken));
}

template <std::size_t Part = 0, real T>
SAMEBITS_LANEWISE void absorb(estimate<T>& sum, f64s term) noexcept {
  if constexpr (Part == estimate_parts<T>) {
    sum.doubt = add(sum.doubt, as<f64s>(as<u64s>(term) & ~float_format<double>::sign));
  } else {
    absorb<Part + 1>(sum, add_and_get_error(sum.parts[Part], term));
  }
}

template <real T>
SAMEBITS_LANEWISE estimate<T> joined(estimate<T> a, const estimate<T>& b) noexcept {
  absorb(a, b.parts[0]);
  if constexpr (estimate_parts<T> == 2) absorb<1>(a, b.parts[1]);
  a.doubt = add(a.doubt, b.doubt);
  return a;
}

/// The first `count` lanes from `from` as doubles, and -0. `count` is not 0.
template <real T>
SAMEBITS_LANEWISE f64s load_for_estimate(const T* from, std::size_t count) noexcept {
  if (!has_lanes || count >= lanes<double>) return load_widened(from);
  const vec<T> few = load_partial(from, count, broadcast(identity<plus, T>()));
  if constexpr (sizeof(T) == 8) {
    return few;
  } else {
    alignas(cache_line) float floats[lanes<float>];
    store(floats, few);
    return load_widened(floats);
  }
}

template <real T>
SAMEBITS_LANEWISE void store_estimate(const estimate<T>& sum, double* planes,
                                      std::size_t pitch) noexcept {
  SAMEBITS_UNROLL
  for (std::size_t p = 0; p < estimate_parts<T>; ++p) store(planes + p * pitch, sum.parts[p]);
  store(planes + estimate_parts<T> * pitch, sum.doubt);
}

/// Adds `rows` rows to the estimates of `width` columns, whose fields lie `pitch` apart.
template <real T>
SAMEBITS_ENTRY void estimate_columns(const T* x, std::size_t stride, std::size_t rows,
                                     std::size_t width, bool is_first, double* planes,
                                     std::size_t pitch) noexcept {
  constexpr std::size_t parts = estimate_parts<T>;
  const std::size_t ahead = bytes_ahead(stride * sizeof(T));
  for (std::size_t first = 0; first < rows; first += column_step, is_first = false) {
    const std::size_t last = smaller(first + column_step, rows);
    for (std::size_t j = 0; j < width; j += lanes<double>) {
      estimate<T> sum = empty_estimate<T>();
      if (!is_first) {
        SAMEBITS_UNROLL
        for (std::size_t p = 0; p < parts; ++p) sum.parts[p] = load<double>(planes + p * pitch + j);
        sum.doubt = load<double>(planes + parts * pitch + j);
      }
      for (std::size_t i = first; i < last; ++i) {
        read_ahead(x + i * stride + j, ahead);
        absorb(sum, load_for_estimate(x + i * stride + j, width - j));
      }
      store_estimate(sum, planes + j, pitch);
    }
  }
}

/// Joins the lanes that are neighbours at that level of a tree, as `pair_up` has them.
template <int Level, real T>
SAMEBITS_LANEWISE estimate<T> joined_pairs(const estimate<T>& a, const estimate<T>& b) noexcept {
  const vec_pair<double> doubts = pair_up<Level, double>(a.doubt, b.doubt);
  estimate<T> first{{}, doubts.first};
  estimate<T> second{{}, doubts.second};
  SAMEBITS_UNROLL
  for (std::size_t p = 0; p < estimate_parts<T>; ++p) {
    const vec_pair<double> parts = pair_up<Level, double>(a.parts[p], b.parts[p]);
    first.parts[p] = parts.first;
    second.parts[p] = parts.second;
  }
  return joined(first, second);
}

/// Turns `lanes` estimates into the first, whose lane j then has all lanes of estimate j.
template <real T, int Level = 0>
SAMEBITS_LANEWISE void join_sideways([[maybe_unused]] estimate<T>* sums) noexcept {
  if constexpr (Level < lane_levels<double>) {
    for (std::size_t k = 0; k < lanes<double> >> (Level + 1); ++k) {
      sums[k] = joined_pairs<Level>(sums[2 * k], sums[2 * k + 1]);
    }
    join_sideways<T, Level + 1>(sums);
  }
}

/// The lanes share the terms.
template <real T>
SAMEBITS_LANEWISE estimate<T> estimate_lanes(const T* x, std::size_t length) noexcept {
  estimate<T> sum = empty_estimate<T>();
  if (length != 0) sum.parts[0] = load_for_estimate(x, length);
  for (std::size_t i = lanes<double>; i < length; i += lanes<double>) {
    read_ahead(x + i, 4096);
    absorb(sum, load_for_estimate(x + i, length - i));
  }
  return sum;
}

template <int Level = 0, real T>
SAMEBITS_LANEWISE scalar::estimate<T> joined_lanes(const estimate<T>& sum) noexcept {
  if constexpr (Level < lane_levels<double>) {
    return joined_lanes<Level + 1>(joined_pairs<Level>(sum, sum));
  } else {
    scalar::estimate<T> whole{{}, lane<double>(sum.doubt, 0)};
    SAMEBITS_UNROLL
    for (std::size_t p = 0; p < estimate_parts<T>; ++p) {
      whole.parts[p] = lane<double>(sum.parts[p], 0);
    }
    return whole;
  }
}

template <real T>
SAMEBITS_ENTRY scalar::estimate<T> estimate_array(const T* x, std::size_t count) noexcept {
  return joined_lanes(estimate_lanes(x, count));
}

/// Writes the estimates of `count` rows, and of those after them up to a whole vector.
template <real T>
SAMEBITS_ENTRY void estimate_rows(const ragged_rows<T>& rows, std::size_t count, double* planes,
                                  std::size_t pitch) noexcept {
  for (std::size_t j = 0; j < count; j += lanes<double>) {
    estimate<T> sums[lanes<double>];
    for (std::size_t k = 0; k < lanes<double>; ++k) {
      sums[k] = estimate_lanes(rows.starts[j + k], rows.lengths[j + k]);
    }
    join_sideways(sums);
    store_estimate(sums[0], planes + j, pitch);
  }
}
