// Products with packed panels, and packing. A lane holds one chain of matmul's definition.

template <real T>
inline constexpr std::size_t panel_vectors = packed_width<T> / lanes<T>;

/// As many as leave a quarter of the registers to the factors.
template <real T>
consteval std::size_t panels_for(std::size_t rows) {
  const std::size_t fit = tuning.registers * 3 / 4 / (rows * panel_vectors<T>);
  return floor_power_of_two(smaller(larger<std::size_t>(fit, 1), panel_streams));
}

/// Vector `v` of the first or the second step of a pair.
template <std::size_t Step, stored_real B, class T = arithmetic_t<B>>
SAMEBITS_LANEWISE vec<T> load_step(const B* pair, std::size_t v) noexcept {
  if constexpr (host_layout<B>::group == 2) {
    return from_pairs<Step>(load<std::uint32_t>(pair + 2 * v * lanes<T>));
  } else {
    return load_stored(pair + Step * packed_width<T> + v * lanes<T>);
  }
}

/// The factors of whichever side has fewer wait in registers.
template <std::size_t Step, std::size_t Rows, std::size_t Panels, stored_real B, real T>
SAMEBITS_INLINE void add_step(const T* a, const std::size_t (&a_offsets)[Rows], const B* b,
                              const std::size_t (&b_offsets)[Panels],
                              vec<T> (&sums)[Rows * Panels * panel_vectors<T>]) noexcept {
  constexpr std::size_t vectors = Panels * panel_vectors<T>;
  constexpr bool holds_b = vectors <= Rows;
  vec<T> column[Rows];
  vec<T> row[vectors];
  SAMEBITS_UNROLL
  for (std::size_t s = 0; s < Rows * vectors; ++s) {
    const std::size_t r = holds_b ? s / vectors : s % Rows;
    const std::size_t v = holds_b ? s % vectors : s / Rows;
    if (r == 0) row[v] = load_step<Step>(b + b_offsets[v / panel_vectors<T>], v % panel_vectors<T>);
    if (v == 0) column[r] = broadcast(a[a_offsets[r]]);
    sums[r * vectors + v] = fused_multiply_add(column[r], row[v], sums[r * vectors + v]);
  }
  asm volatile("");  // on AArch64, GCC would load two steps at once, and spill the sums
}

/// Copies the finished sums, in rows of `panels` panels, from the bottom of the stack to `out`.
template <real T>
SAMEBITS_ENTRY void write_panels(const panel_product<T>& job, std::size_t panels) noexcept {
  const std::size_t rows = job.rows;
  const std::size_t stride = job.out_stride;
  for (std::size_t p = 0; p < job.b.count; ++p) {
    const std::size_t width = smaller(packed_width<T>, job.columns - p * job.out_apart);
    for (std::size_t j = 0; j < width; j += lanes<T>) {
      const T* const from = job.stack + p * packed_width<T> + j;
      T* const to = job.out + p * job.out_apart + j;
      for (std::size_t r = 0; r < rows; ++r) {
        const vec<T> sum = with_canonical_nans<T>(load<T>(from + r * panels * packed_width<T>));
        if (width - j >= lanes<T>) {
          store(to + r * stride, sum);
        } else {
          store_partial(to + r * stride, sum, width - j);
        }
      }
    }
  }
}

/// Asks for the lines that `write_panels` will need: two for a panel's row, unless it is aligned.
template <real T>
SAMEBITS_INLINE void fetch_outputs(const panel_product<T>& job) noexcept {
  for (std::size_t p = 0; p < job.b.count; ++p) {
    for (std::size_t r = 0; r < job.rows; ++r) {
      const T* const row = job.out + p * job.out_apart + r * job.out_stride;
      read_ahead(row, 0);
      read_ahead(row, cache_line - 1);
    }
  }
}

/// Rows and panels past the job's last repeat that one.
template <stored_real B, std::size_t Rows, std::size_t Panels, real T>
SAMEBITS_ENTRY void multiply_panels(const panel_product<T>& job) noexcept {
  constexpr std::size_t count = Rows * Panels * panel_vectors<T>;
  std::size_t a_offsets[Rows]{};
  std::size_t b_offsets[Panels]{};
  SAMEBITS_UNROLL
  for (std::size_t r = 1; r < Rows; ++r)
    a_offsets[r] = opaque_bits(smaller(r, job.rows - 1) * job.a_stride);
  SAMEBITS_UNROLL
  for (std::size_t p = 1; p < Panels; ++p)
    b_offsets[p] = opaque_bits(smaller(p, job.b.count - 1) * job.b.apart / sizeof(B));
  const T* a = job.a;
  const auto* b = static_cast<const B*>(job.b.first);
  const void* ahead = job.ahead;
  const std::size_t apart = job.ahead_apart;
  const std::size_t pace = Rows == 1 && tuning.streams_on_amd && is_amd() ? 0 : job.pace;
  if (Rows > 2 && job.end == job.k) fetch_outputs(job);

  std::size_t k = job.first;
  do {
    const std::size_t depth = smaller(job.end - k, run_length);
    vec<T> sums[count];
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < count; ++s) sums[s] = vec<T>{};
    for (std::size_t pairs = depth / 2; pairs != 0; --pairs) {
      if (Rows > 1 || pace != 0) {
        SAMEBITS_UNROLL
        for (std::size_t p = 0; p < Panels; ++p)
          read_ahead(ahead, (pairs * Panels + p) % panel_streams * apart);
        ahead = past(ahead, pace);
      }
      add_step<0>(a, a_offsets, b, b_offsets, sums);
      a = stepped(a, 1);
      b = stepped(b, 0);  // there are no registers to keep the words in
      add_step<1>(a, a_offsets, b, b_offsets, sums);
      a = stepped(a, 1);
      b = stepped(b, 2 * packed_width<T>);
    }
    if (depth % 2 != 0) add_step<0>(a, a_offsets, b, b_offsets, sums);

    const tree_step step = step_at(k / run_length, 1, k + depth == job.k);
    T* level = job.stack + step.height * count * lanes<T>;
    for (std::size_t joins = step.joins; joins != 0; --joins) {
      level -= count * lanes<T>;
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < count; ++s) sums[s] = add(load<T>(level + s * lanes<T>), sums[s]);
    }
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < count; ++s) store(level + s * lanes<T>, sums[s]);
    k += depth;
  } while (k != job.end);
  if (k == job.k) write_panels(job, Panels);
}

/// Each panel at `to` has room for a run.
template <stored_real B, real T>
SAMEBITS_ENTRY void widen_panels(const spaced_panels& b, std::size_t depth, T* to) noexcept {
  constexpr std::size_t width = packed_width<T>;
  for (std::size_t p = 0; p < b.count; ++p, to += run_length * width) {
    const auto* const from = static_cast<const B*>(past(b.first, p * b.apart));
    for (std::size_t at = 0; at < depth * width; at += 2 * width) {
      SAMEBITS_UNROLL
      for (std::size_t v = 0; v < panel_vectors<T>; ++v) {
        const vec<T> first = load_step<0>(from + at, v);
        const vec<T> second = load_step<1>(from + at, v);
        store(to + at + v * lanes<T>, first);
        store(to + at + width + v * lanes<T>, second);
      }
    }
  }
}

/// One lane has only the tile of one row.
template <stored_real B, std::size_t Rows, std::size_t Height = has_lanes ? Rows : 1,
          class T = arithmetic_t<B>>
inline constexpr panel_tile<T> tile_of{Height, panels_for<T>(Height),
                                       multiply_panels<B, Height, panels_for<T>(Height), T>};

template <stored_real B, class T = arithmetic_t<B>>
consteval panel_kernels<T> choose_panel_kernels() {
  panel_kernels<T> kernels{tile_of<B, 1>, tile_of<B, 2>, {tile_of<B, 4>, tile_of<B, 6>}, {}, {}};
  if constexpr (real16<B> && !tuning.widens_on_spare_ports) {
    kernels.widened = {tile_of<T, 4>, tile_of<T, 6>};
    kernels.widen = widen_panels<B, T>;
  }
  return kernels;
}

template <stored_real B>
inline constexpr panel_kernels<arithmetic_t<B>> kernels_for_panels = choose_panel_kernels<B>();

/// Packs the panel that starts at `column`. Contiguous columns are transposed in words of a lane's
/// size, which only move.
template <stored_real B, class T = arithmetic_t<B>>
SAMEBITS_ENTRY void fill_panel(const unpacked_matrix<B>& b, std::size_t column, B* to) noexcept {
  using layout = host_layout<B>;
  constexpr std::size_t width = layout::width;
  const matrix_strides strides = b.elements.strides;
  const B* const from = b.elements.data + column * strides.column;
  const std::size_t rows = b.rows;
  const std::size_t columns = smaller(width, b.columns - column);
  std::size_t i = 0;
  if constexpr (has_lanes) {
    constexpr std::size_t steps = sizeof(T) / sizeof(B);  // in a word
    for (; strides.row == 1 && columns == width && rows - i >= steps * lanes<T>;
         i += steps * lanes<T>) {
      for (std::size_t j = 0; j < width; j += lanes<T>) {
        vec<T> square[lanes<T>];
        SAMEBITS_UNROLL
        for (std::size_t r = 0; r < lanes<T>; ++r)
          square[r] = load<T>(from + (j + r) * strides.column + i);
        transpose_square<T>(square);
        for (std::size_t r = 0; r < lanes<T>; ++r) {
          B* const place = to + (i + r * steps) * width + j * layout::group;
          if constexpr (steps == layout::group) {
            store(place, square[r]);
          } else {
            store_as(reinterpret_cast<std::uint16_t*>(place), as<u32s>(square[r]));
            store_as(reinterpret_cast<std::uint16_t*>(place + width), as<u32s>(square[r]) >> 16);
          }
        }
      }
    }
  }
  for (; i * width < layout::panel_size(rows); ++i) {
    B* const row = to + layout::offset(rows, i, 0);
    const std::size_t present = i < rows ? columns : 0;
    for (std::size_t j = 0; j < present; ++j)
      row[j * layout::group] = from[strides.offset(0, i, j)];
    for (std::size_t j = present; j < width; ++j) row[j * layout::group] = B{};
  }
}
