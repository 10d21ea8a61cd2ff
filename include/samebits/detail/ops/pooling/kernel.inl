// The cells of a tile. A cell's last vector may overlap the one before, so none is partial.

namespace pool {

/// The tree of the first `count` of `Most` taps.
template <std::size_t Most, bool Zooms, real T>
SAMEBITS_INLINE vec<T> short_sum(const T* x, const box_tap* taps, std::size_t count) noexcept {
  if constexpr (Most == 1) {
    const vec<T> term = load<T>(x + taps->offset);
    return Zooms ? multiply(term, broadcast(window_zoom<T>)) : term;
  } else {
    constexpr std::size_t half = Most / 2;
    const vec<T> left = short_sum<half, Zooms>(x, taps, count);
    return count <= half ? left : add(left, short_sum<half, Zooms>(x, taps + half, count - half));
  }
}

template <bool Zooms = false, real T>
SAMEBITS_INLINE vec<T> box_sum(const T* x, const box_tap* taps, std::size_t count) noexcept {
  constexpr std::size_t size = Zooms ? 1 : 8;  // of a group of taps
  vec<T> subtrees[24];
  std::size_t depth = 0;
  for (std::size_t group = 0; count > size; ++group, taps += size, count -= size) {
    vec<T> sum = short_sum<size, Zooms>(x, taps, size);
    for (std::size_t pairs = group; pairs % 2 == 1; pairs /= 2) sum = add(subtrees[--depth], sum);
    subtrees[depth++] = sum;
  }
  vec<T> sum = short_sum<size, Zooms>(x, taps, count);
  while (depth != 0) sum = add(subtrees[--depth], sum);
  return sum;
}

template <real T>
SAMEBITS_INLINE signed_lanes<T> position_lanes(std::size_t position) noexcept {
  return broadcast(static_cast<position_word<T>>(position));
}

/// One vector of a cell whose box is not empty. `position` is that of the box's first element, or
/// for a gradient that of the cell.
template <pooling Task, real T>
SAMEBITS_INLINE vec<T> gathered(const T* x, const box_tap* taps, std::size_t count,
                                [[maybe_unused]] T* positions,
                                [[maybe_unused]] signed_lanes<T> position,
                                [[maybe_unused]] vec<T> divisor) noexcept {
  if constexpr (Task == pooling::maximum) {
    vec<T> best = load<T>(x);
    vec<T> peak = best;  // equal to it, but ready sooner
    signed_lanes<T> place{};
    mask<T> has_nan = is_unordered(best, best);
    for (std::size_t k = 1; k < count; ++k) {
      const vec<T> next = load_once<T>(x + taps[k].offset);
      const mask<T> wins = is_less(peak, next);
      has_nan = has_nan | is_unordered(next, next);
      peak = greater(peak, next);
      best = select(wins, next, best);
      place = select(wins, position_lanes<T>(taps[k].position), place);
    }
    for (std::size_t k = any(has_nan) ? count : 0; k-- > 0;) {
      const vec<T> next = load<T>(x + taps[k].offset);
      best = select(is_unordered(next, next), next, best);
      place = select(is_unordered(next, next), position_lanes<T>(taps[k].position), place);
    }
    store(positions, place + position);
    return best;
  } else if constexpr (Task == pooling::maximum_gradient) {
    const vec<T> zero = real_of(vec<bits_t<T>>{});
    vec<T> sum = zero;
    for (std::size_t k = 0; k < count; ++k) {
      const mask<T> chosen = is_equal(load<position_word<T>>(positions + taps[k].offset), position);
      sum = add(sum, select(chosen, load<T>(x + taps[k].offset), zero));
    }
    return sum;
  } else if constexpr (Task == pooling::average) {
    const vec<T> sum = box_sum(x, taps, count);
    const vec<T> average = divide(sum, divisor);
    const mask<T> is_plain = finite_lanes<T>(sum);
    if (all(is_plain)) [[likely]]
      return average;
    return select(
        is_plain, average,
        divide(divide(box_sum<true>(x, taps, count), divisor), broadcast(window_zoom<T>)));
  } else {
    return box_sum(x, taps, count);
  }
}

template <real T>
SAMEBITS_INLINE void list_taps(const pooling_tile<T>& tile, box_side a, box_side b,
                               box_side c) noexcept {
  const pooling_layout& job = *tile.job;
  const std::size_t step = job.step(2);
  const std::size_t stride = step * tile.axes[2].from_stride;
  box_tap* tap = tile.taps;
  for (std::size_t i = 0; i < a.count; ++i) {
    for (std::size_t j = 0; j < b.count; ++j) {
      const std::size_t sheet = i * job.step(0);
      const std::size_t line = j * job.step(1);
      const box_tap first{sheet * tile.axes[0].from_stride + line * tile.axes[1].from_stride,
                          job.position(sheet, line, 0)};
      for (std::size_t k = 0; k < c.count; ++k) {
        *tap++ = {first.offset + k * stride, first.position + k * step};
      }
    }
  }
}

/// The cells (i, j, ...) of the tile. Unless `Count` is 0, it is the size of each of their boxes.
template <pooling Task, std::size_t Count, real T>
SAMEBITS_ENTRY void gather_line(const pooling_tile<T>& tile, std::size_t i,
                                std::size_t j) noexcept {
  constexpr bool is_gradient = Task >= pooling::maximum_gradient;
  constexpr bits_t<T> of_nothing =
      Task == pooling::maximum ? float_format<T>::sign | float_format<T>::infinity : 0;
  const auto& [sheets, lines, places] = tile.axes;
  const box_side a = sheets.sides[i];
  const box_side b = lines.sides[j];
  const std::size_t first_tap = a.first * sheets.from_stride + b.first * lines.from_stride;
  const std::size_t first_position =
      is_gradient ? tile.job->position(sheets.first + i, lines.first + j, places.first)
                  : tile.job->position(sheets.first_source + a.first, lines.first_source + b.first,
                                       places.first_source);
  const tile_axis along = places;  // copies that the stores cannot change
  const std::size_t last = tile.width - lanes<T>;
  const std::size_t pitch = tile.pitch;
  const box_tap only{};
  const box_tap* const taps = Count == 1 ? &only : tile.taps;
  const T* const from = tile.from;
  T* const all_positions = tile.positions;
  T* to = tile.to + i * sheets.to_stride + j * lines.to_stride;
  std::uint32_t listed = 0;
  for (std::size_t k = 0; k < along.cells; ++k, to += along.to_stride) {
    const box_side c = along.sides[k];
    const std::size_t count = Count != 0 ? Count : std::size_t{a.count} * b.count * c.count;
    if (Count == 0 && c.count != listed) list_taps(tile, a, b, c);
    listed = c.count;
    const std::size_t offset = first_tap + c.first * along.from_stride;
    T* positions = all_positions;
    if (Task == pooling::maximum) positions += ((i * lines.cells + j) * along.cells + k) * pitch;
    if (Task == pooling::maximum_gradient) positions += offset;
    const auto position = position_lanes<T>(first_position + (is_gradient ? k : c.first));
    vec<T> divisor{};
    if constexpr (Task == pooling::average) {
      divisor = broadcast(pinned::round_to<T>(tile.job->divisor_of(a, b, c)));
    }
    for (std::size_t n = 0;; n = smaller(n + lanes<T>, last)) {
      if (count != 0) {
        read_ahead(to + n, 2048);
        if constexpr (!is_gradient) {  // the lines that the cells above did not read
          read_ahead(from + offset + n + taps[count / 2].offset, 2048);
          read_ahead(from + offset + n + taps[count - 1].offset, 2048);
        }
        store(to + n, with_canonical_nans<T>(gathered<Task>(from + offset + n, taps, count,
                                                            positions + n, position, divisor)));
      } else {
        store(to + n, broadcast(of_nothing));
        if (Task == pooling::maximum) store(positions + n, broadcast(position_word<T>{-1}));
      }
      if (n == last) break;
    }
  }
}

/// The gradients of windows that do not overlap have boxes of one element.
template <pooling Task, real T>
SAMEBITS_ENTRY void gather(const pooling_tile<T>& tile) noexcept {
  const auto& [sheets, lines, places] = tile.axes;
  constexpr std::size_t special = has_lanes && Task >= pooling::maximum_gradient ? 1 : 0;
  bool are_single = true;
  for (std::size_t k = 0; k < places.cells; ++k) are_single &= places.sides[k].count == 1;
  for (std::size_t i = 0; i < sheets.cells; ++i) {
    for (std::size_t j = 0; j < lines.cells; ++j) {
      if (are_single && sheets.sides[i].count == 1 && lines.sides[j].count == 1) {
        gather_line<Task, special>(tile, i, j);
      } else {
        gather_line<Task, 0>(tile, i, j);
      }
    }
  }
}

/// Divides the gradient of each output, which `x` holds `pitch` apart, by its window's divisor.
template <real T>
SAMEBITS_ENTRY void divide_sources(const pooling_tile<T>& tile, T* x) noexcept {
  const auto& [sheets, lines, places] = tile.axes;
  const std::size_t pitch = tile.pitch;
  for (std::size_t i = 0; i < sheets.sources; ++i) {
    for (std::size_t j = 0; j < lines.sources; ++j) {
      for (std::size_t k = 0; k < places.sources; ++k, x += pitch) {
        const vec<T> divisor = broadcast(pinned::round_to<T>(
            tile.job->divisor_of(sheets.windows[i], lines.windows[j], places.windows[k])));
        for (std::size_t n = 0; n < pitch; n += lanes<T>) {
          store(x + n, divide(load<T>(x + n), divisor));
        }
      }
    }
  }
}

template <real T>
inline constexpr pooling_kernels<T> kernels{
    lanes<T>,
    {gather<pooling::maximum, T>, gather<pooling::average, T>, gather<pooling::maximum_gradient, T>,
     gather<pooling::average_gradient, T>},
    divide_sources<T>,
    narrow_positions<T>,
    widen_positions<T>,
    add_to_planes<T>,
    has_lanes && sizeof(T) == 4 ? spread_over_pairs<T> : nullptr};

}  // namespace pool
