// grid_sample on a block of points.

namespace resampling {

template <real T>
SAMEBITS_INLINE mask<T> load_flags(const bits_t<T>* flags) noexcept {
  return is_equal(load<bits_t<T>>(flags), bits_t<T>{1});
}

/// Sets `weights` to the products of the axes' weights, but for `axis` takes the slopes.
template <real T>
SAMEBITS_ENTRY void weigh(point_block<T>& block, std::size_t axis) noexcept {
  const std::size_t side = block.rule.side();
  const std::size_t count = block.count;
  const std::size_t pitch = block.pitch;
  for (std::size_t a = 1, taps = side * side; a < block.rule.rank; ++a, taps *= side) {
    for (std::size_t t = taps; t-- > 0;) {
      const std::size_t outer = t >> side / 2;
      const T* const left = a > 1       ? block.weights + outer * pitch
                            : axis == 0 ? block.sides[0].slopes[outer]
                                        : block.sides[0].weights[outer];
      const T* const right =
          (axis == a ? block.sides[a].slopes : block.sides[a].weights)[t & (side - 1)];
      for (std::size_t p = 0; p < count; p += lanes<T>) {
        store(block.weights + t * pitch + p, multiply(load<T>(left + p), load<T>(right + p)));
      }
    }
  }
}

/// Sets `sides`, and then `offsets` and `inside`, from the coordinates. A tap that is outside has
/// the offset of some element.
template <real T>
SAMEBITS_ENTRY void locate(point_block<T>& block, const std::size_t* strides) noexcept {
  const grid_rule rule = block.rule;
  const std::size_t side = rule.side();
  const std::size_t count = divide_up(block.count, lanes<T>) * lanes<T>;
  const std::size_t pitch = block.pitch;
  for (std::size_t a = 0; a < rule.rank; ++a) {
    const grid_axis<T> axis = axis_of<T>(rule, a);
    const auto stride = static_cast<bits_t<T>>(strides[a]);
    auto& to = block.sides[a];
    axis_taps<T> taps{};
    for (std::size_t p = 0; p < count; p += lanes<T>) {
      find_taps<T>(load<T>(block.coordinates[rule.rank - 1 - a] + p), axis, rule, taps);
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < 4; ++k) {
        if (k == side) break;
        const mask<T> inside = is_inside<T>(taps.places[k], axis.last);
        store(to.offsets[k] + p, index_of<T>(taps.places[k], inside) * stride);
        store(to.inside[k] + p, select(inside, broadcast(bits_t<T>{1}), vec<bits_t<T>>{}));
        store(to.weights[k] + p, taps.weights[k]);
        store(to.slopes[k] + p, taps.slopes[k]);
      }
    }
  }
  for (std::size_t a = 1, taps = side * side; a < rule.rank; ++a, taps *= side) {
    for (std::size_t t = taps; t-- > 0;) {
      const std::size_t outer = t >> side / 2;
      const std::size_t k = t & (side - 1);
      const auto* const offsets =
          a > 1 ? block.offsets + outer * pitch : block.sides[0].offsets[outer];
      const auto* const inside =
          a > 1 ? block.inside + outer * pitch : block.sides[0].inside[outer];
      for (std::size_t p = 0; p < count; p += lanes<T>) {
        store(block.offsets + t * pitch + p,
              load<bits_t<T>>(offsets + p) + load<bits_t<T>>(block.sides[a].offsets[k] + p));
        store(block.inside + t * pitch + p,
              load<bits_t<T>>(inside + p) & load<bits_t<T>>(block.sides[a].inside[k] + p));
      }
    }
  }
}

template <real T>
struct lane_offsets {
  std::uint64_t of[lanes<T>];
};

/// `Narrow` says that the elements have 16 bits.
template <real T, bool Narrow>
SAMEBITS_INLINE vec<T> gathered(stored_input x, std::size_t start,
                                const lane_offsets<T>& at) noexcept {
  using word = std::conditional_t<Narrow, std::uint16_t, T>;
  using any_word [[gnu::may_alias]] = word;
  const any_word* const from = opaque_bits(static_cast<const any_word*>(x.data) + start);
  if constexpr (!Narrow) {
    vec<T> v{};
    SAMEBITS_UNROLL
    for (std::size_t i = 0; i < lanes<T>; ++i) set_lane(v, i, T{from[at.of[i]]});
    return v;
  } else if constexpr (has_lanes) {
    vec<word> words{};
    SAMEBITS_UNROLL
    for (std::size_t i = 0; i < lanes<T>; ++i) set_lane(words, i, word{from[at.of[i]]});
    const void* const packed = &words;
    return x.kind == element_kind::half ? load_stored(static_cast<const half*>(packed))
                                        : load_stored(static_cast<const bfloat16*>(packed));
  } else {
    return x.real_at<T>(start + at.of[0]);
  }
}

/// With `Dots` it is `add_dots`, and else `sample`.
template <real T, bool Narrow, bool Dots>
SAMEBITS_INLINE void gather_taps(point_block<T>& block, const channel_group& group) noexcept {
  const channel_group x = group;
  const std::size_t pitch = block.pitch;
  const std::size_t end = block.rule.taps() * pitch;
  for (std::size_t p = 0, count = block.count; p < count; p += lanes<T>) {
    for (std::size_t at = p; at < end; at += pitch) {
      lane_offsets<T> offsets;
      SAMEBITS_UNROLL
      for (std::size_t i = 0; i < lanes<T>; ++i) offsets.of[i] = block.offsets[at + i];
      const mask<T> inside = load_flags<T>(block.inside + at);
      vec<T> held = load<T>((Dots ? block.dots : block.weights) + at);
      for (std::size_t c = 0; c < x.count; ++c) {
        T* const value = block.values + c * point_block<T>::most_points + p;
        const vec<T> elements = gathered<T, Narrow>(x.first, c * x.stride, offsets);
        if constexpr (Dots) {
          held = fused_multiply_add(load<T>(value), elements, held);
        } else {
          const vec<T> sum = at == p ? vec<T>{} : load<T>(value);
          store(value, select(inside, fused_multiply_add(held, elements, sum), sum));
        }
      }
      if constexpr (Dots) store(block.dots + at, held);
    }
  }
}

/// `sample` for the three channels of an image, whose sums stay in registers.
SAMEBITS_INLINE void sample_three(point_block<float>& block, const channel_group& x) noexcept {
  const auto* const first = static_cast<const float*>(x.first.data);
  const float* const planes[]{first, opaque_bits(first + x.stride),
                              opaque_bits(first + 2 * x.stride)};
  const std::size_t pitch = block.pitch;
  const std::size_t end = block.rule.taps() * pitch;
  for (std::size_t p = 0, count = block.count; p < count; p += lanes<float>) {
    f32s sums[3]{};
    for (std::size_t at = p; at < end; at += pitch) {
      f32s first_plane{};
      f32s second_plane{};
      f32s third_plane{};
      SAMEBITS_UNROLL
      for (std::size_t i = 0; i < lanes<float>; ++i) {
        const std::size_t offset = block.offsets[at + i];
        set_lane(first_plane, i, planes[0][offset]);
        set_lane(second_plane, i, planes[1][offset]);
        set_lane(third_plane, i, planes[2][offset]);
      }
      const f32s elements[]{first_plane, second_plane, third_plane};
      const mask<float> inside = load_flags<float>(block.inside + at);
      const f32s weights = load<float>(block.weights + at);
      SAMEBITS_UNROLL
      for (std::size_t c = 0; c < 3; ++c) {
        sums[c] = select(inside, fused(elements[c], weights, sums[c]), sums[c]);
      }
    }
    SAMEBITS_UNROLL
    for (std::size_t c = 0; c < 3; ++c) store(block.values + c * block.most_points + p, sums[c]);
  }
}

/// `sample` sets a row of `values` for each channel. `add_dots` adds the products of those rows and
/// each tap's elements to `dots`.
template <real T, bool Dots>
SAMEBITS_ENTRY void gather_channels(point_block<T>& block, const channel_group& x) noexcept {
  if constexpr (std::same_as<T, float>) {
    if (x.first.kind != element_kind::float32) return gather_taps<T, true, Dots>(block, x);
    if (has_lanes && !Dots && x.count == 3) return sample_three(block, x);
  }
  gather_taps<T, false, Dots>(block, x);
}

/// For each point, the sum of its taps' weights times their dots.
template <real T>
SAMEBITS_ENTRY void sum_dots(const point_block<T>& block, T* to) noexcept {
  const std::size_t end = block.rule.taps() * block.pitch;
  for (std::size_t p = 0; p < block.count; p += lanes<T>) {
    vec<T> sum{};
    for (std::size_t at = p; at < end; at += block.pitch) {
      sum = select(load_flags<T>(block.inside + at),
                   fused_multiply_add(load<T>(block.weights + at), load<T>(block.dots + at), sum),
                   sum);
    }
    store(to + p, with_canonical_nans<T>(sum));
  }
}

template <real T>
SAMEBITS_INLINE void add_term(vec<T> weight, T value, T& sum) noexcept {
  sum = lane<T>(fused_multiply_add(weight, broadcast(value), broadcast(sum)), 0);
}

/// `Width` is that of the cells, or 0 for any.
template <std::size_t Width, real T>
SAMEBITS_INLINE void scatter_rows(const point_block<T>& block, cell_sums<T>& cells) noexcept {
  static_assert(tap_run == 256, "a byte counts the terms of a run");
  const std::size_t width = Width == 0 ? cells.width : Width;
  const std::size_t in_vectors = width / lanes<T> * lanes<T>;
  const std::size_t pitch = block.pitch;
  const std::size_t end = block.rule.taps() * pitch;
  T* const sums = cells.sums;
  std::uint8_t* const terms = cells.terms;
  for (std::size_t p = 0, count = block.count; p < count; ++p) {
    const T* const values = block.values + p * width;
    for (std::size_t at = p; at < end; at += pitch) {
      if (block.inside[at] == 0) continue;
      const std::size_t cell = block.offsets[at];
      const vec<T> weight = broadcast(block.weights[at]);
      T* const row = sums + cell * width;
      for (std::size_t c = 0; c < in_vectors; c += lanes<T>) {
        store(row + c, fused_multiply_add(weight, load<T>(values + c), load<T>(row + c)));
      }
      if constexpr (Width == 0) {
        for (std::size_t c = in_vectors; c < width; ++c) add_term(weight, values[c], row[c]);
      } else {
        SAMEBITS_UNROLL
        for (std::size_t c = in_vectors; c < Width; ++c) add_term(weight, values[c], row[c]);
      }
      if (++terms[cell] == 0) [[unlikely]] {
        __builtin_memcpy(cells.run_sums + cells.run_count * width, row, width * sizeof(T));
        __builtin_memset(row, 0, width * sizeof(T));
        cells.runs[cells.run_count] = {cell, cells.run_count};
        ++cells.run_count;
      }
    }
  }
}

/// Adds each point's row of `values`, times the weights of its taps, to their cells.
template <real T>
SAMEBITS_ENTRY void scatter(const point_block<T>& block, cell_sums<T>& cells) noexcept {
  if constexpr (has_lanes && sizeof(T) == 4) {
    if (cells.width == 1) return scatter_rows<1>(block, cells);
    if (cells.width == 3) return scatter_rows<3>(block, cells);
  }
  scatter_rows<0>(block, cells);
}

/// There is room for a whole last vector.
template <real T>
SAMEBITS_ENTRY void make_canonical(T* values, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    store(values + i, with_canonical_nans<T>(load<T>(values + i)));
  }
}

template <real T>
inline constexpr grid_kernels<T> kernels_for_grids{
    locate<T>,   weigh<T>,   gather_channels<T, false>, gather_channels<T, true>,
    sum_dots<T>, scatter<T>, make_canonical<T>};

}  // namespace resampling
