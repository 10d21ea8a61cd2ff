// The multiply-adds and the copies of convolution. A lane holds one chain of the definition.

namespace convolve {

/// Where that is dear, only if the total shows that there may be a NaN.
template <real T, std::size_t Count>
SAMEBITS_INLINE void make_canonical(vec<T> (&sums)[Count]) noexcept {
  if constexpr (!tuning.has_cheap_canonical_nans) {
    vec<T> total = sums[0];
    SAMEBITS_UNROLL
    for (std::size_t s = 1; s < Count; ++s) total = add(total, sums[s]);
    if (!any(is_unordered(total, total))) return;
  }
  SAMEBITS_UNROLL
  for (std::size_t s = 0; s < Count; ++s) sums[s] = with_canonical_nans<T>(sums[s]);
}

/// The tiles that start in [row, end). With `ByLane`, each column has its own source.
template <std::size_t Rows, std::size_t Vectors, bool ByLane, real T>
SAMEBITS_ENTRY void multiply_tiles(const table_product<T>& job, const table_row* row,
                                   const table_row* end) noexcept {
  constexpr std::size_t count = Rows * Vectors;
  for (; row < end; row += Rows) {
    if (has_lanes && job.ahead != nullptr) job.ahead->advance();
    vec<T> sums[count];
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < count; ++s) sums[s] = vec<T>{};
    if (job.start != nullptr) {
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < count; ++s) {
        sums[s] = load<T>(job.start + row[s / Vectors].sum + s % Vectors * lanes<T>);
      }
    }

    const T* sources[Rows];
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < Rows; ++r) sources[r] = stepped(job.source, row[r].source);
    const T* const factor = job.factor;
    const table_step* const last = job.steps + job.step_count;
    for (const table_step* step = job.steps; step != last; ++step) {
      const std::size_t at = step->source;
      vec<T> factors[Vectors];
      SAMEBITS_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) {
        factors[v] = load_once<T>(factor + v * lanes<T> + step->factor);
      }
      SAMEBITS_UNROLL
      for (std::size_t r = 0; r < Rows; ++r) {
        const T* const source = sources[r] + at;
        vec<T> element{};
        if constexpr (!ByLane) element = broadcast(*source);
        SAMEBITS_UNROLL
        for (std::size_t v = 0; v < Vectors; ++v) {
          if constexpr (ByLane) element = load<T>(source + v * lanes<T>);
          sums[r * Vectors + v] = fused_multiply_add(factors[v], element, sums[r * Vectors + v]);
        }
      }
    }

    for (std::size_t level = 0; level < job.joins; ++level) {
      const T* const subtree = job.subtree - level * job.level_stride;
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < count; ++s) {
        sums[s] = add(sums[s], load<T>(subtree + row[s / Vectors].sum + s % Vectors * lanes<T>));
      }
    }
    if (job.bias != nullptr) {
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < count; ++s) {
        sums[s] = add(sums[s], load<T>(job.bias + s % Vectors * lanes<T>));
      }
    }
    if (job.is_last) make_canonical<T>(sums);
    T* const out = job.out;
    const bool to_result = job.to_result;
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < Rows; ++r) {
      T* const to = out + (to_result ? row[r].result : row[r].sum);
      SAMEBITS_UNROLL
      for (std::size_t v = 0; v < Vectors; ++v) store(to + v * lanes<T>, sums[r * Vectors + v]);
    }
  }
}

template <std::size_t Vectors, bool ByLane, real T>
SAMEBITS_ENTRY void multiply(const table_product<T>& job) noexcept {
  // By lane, the rows are often 9 or 25 taps, and three of them would wait for their sums.
  constexpr std::size_t tall = !has_lanes ? 2 : Vectors == 1 ? 8 : ByLane ? 5 : 6;
  const table_row* end = job.rows + job.row_count;
  if constexpr (has_lanes && Vectors == 2) {
    constexpr std::size_t lower = ByLane ? 4 : 3;
    if ((job.row_count - 1) % tall < lower) {
      const table_row* const low = end - job.row_count % tall;
      multiply_tiles<lower, Vectors, ByLane>(job, low, end);
      end = low;
    }
  }
  multiply_tiles<tall, Vectors, ByLane>(job, job.rows, end);
}

/// All channels of `Rows` positions, two vectors at a time.
template <std::size_t Rows, real T>
SAMEBITS_INLINE void multiply_positions(const depthwise_line<T>& job, std::size_t first) noexcept {
  constexpr std::size_t width = 2 * lanes<T>;
  const T* panel = job.weights;
  for (std::size_t next = 0; next < job.channels; next += width, panel += job.panel_stride) {
    const std::size_t channel = smaller(next, job.channels - width);
    const std::size_t at = first * job.source_stride + channel;
    if (Rows > 1 && job.fresh_count != 0) {
      constexpr std::size_t ahead = 8;
      SAMEBITS_UNROLL
      for (std::size_t r = ahead; r < ahead + Rows; ++r) {
        prefetch(job.out, ((first + r) * job.out_stride + channel) * sizeof(T));
      }
      for (std::size_t i = 0; i < job.fresh_count; ++i) {
        SAMEBITS_UNROLL
        for (std::size_t r = ahead; r < ahead + Rows; ++r) {
          prefetch(job.fresh[i], (at + r * job.source_stride) * sizeof(T));
        }
      }
    }
    vec<T> sums[2 * Rows];
    SAMEBITS_UNROLL
    for (std::size_t s = 0; s < 2 * Rows; ++s) sums[s] = vec<T>{};
    for (const depthwise_step<T>* step = job.steps; step != job.steps + job.step_count; ++step) {
      const vec<T> weights[] = {load_once<T>(panel + step->weight),
                                load_once<T>(panel + step->weight + lanes<T>)};
      if (step->source == nullptr) [[unlikely]] {
        SAMEBITS_UNROLL
        for (std::size_t s = 0; s < 2 * Rows; ++s) {
          sums[s] = fused_multiply_add(vec<T>{}, weights[s % 2], sums[s]);
        }
        continue;
      }
      const T* const source = stepped(step->source, at);
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < 2 * Rows; ++s) {
        const vec<T> element = load<T>(source + s / 2 * job.source_stride + s % 2 * lanes<T>);
        sums[s] = fused_multiply_add(element, weights[s % 2], sums[s]);
      }
    }
    if (job.has_bias) {
      SAMEBITS_UNROLL
      for (std::size_t s = 0; s < 2 * Rows; ++s) {
        sums[s] = add(sums[s], load<T>(panel + job.panel_stride - width + s % 2 * lanes<T>));
      }
    }
    make_canonical<T>(sums);
    T* out = job.out + first * job.out_stride + channel;
    SAMEBITS_UNROLL
    for (std::size_t r = 0; r < Rows; ++r, out = stepped(out, job.out_stride)) {
      store(out, sums[2 * r]);
      store(out + lanes<T>, sums[2 * r + 1]);
    }
  }
}

template <real T>
SAMEBITS_ENTRY void multiply_line(const depthwise_line<T>& request) noexcept {
  const depthwise_line<T> job = request;
  std::size_t first = 0;
  if constexpr (has_lanes) {
    // The last tile may overlap the one before it.
    for (; job.positions >= 4 && first + 2 < job.positions; first += 4) {
      multiply_positions<4>(job, smaller(first, job.positions - 4));
    }
  }
  for (; first < job.positions; ++first) multiply_positions<1>(job, first);
}

/// One vector of columns, along the last axis of a move.
template <bool ToPanels, real T>
SAMEBITS_INLINE void move_across(T* tensor, T* panel, const move_axis& axis, std::size_t columns,
                                 std::size_t column_stride) noexcept {
  constexpr std::size_t side = lanes<T>;
  const auto [count, stride, pitch] = axis;
  if (!has_lanes || stride != 1 || columns <= side / 4 || (!ToPanels && count < side)) {
    for (std::size_t i = 0; ToPanels && columns < side && i < count; ++i) {
      store(panel + i * pitch, vec<T>{});
    }
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = 0; i < count; ++i) {
        T* const element = tensor + j * column_stride + i * stride;
        T* const staged = panel + i * pitch + j;
        __builtin_memcpy(ToPanels ? staged : element, ToPanels ? element : staged, sizeof(T));
      }
    }
  } else if constexpr (has_lanes) {
    // The last square overlaps the one before it.
    const std::size_t rows = smaller(count, side);
    for (std::size_t next = 0; next < count; next += side) {
      const std::size_t i = smaller(next, count - rows);
      vec<T> square[side];
      T* line = tensor + i;
      T* staged = panel + i * pitch;
      if constexpr (ToPanels) {
        if (rows == side && columns == side) {
          load_square<true>(line, column_stride, side, side, square);
        } else {
          load_square<false>(line, column_stride, columns, rows, square);
        }
        SAMEBITS_UNROLL
        for (std::size_t r = 0; r < side; ++r, staged = stepped(staged, pitch)) {
          if (r < rows) store(staged, square[r]);
        }
      } else {
        load_square<true>(staged, pitch, side, side, square);
        SAMEBITS_UNROLL
        for (std::size_t j = 0; j < side; ++j, line = stepped(line, column_stride)) {
          if (j < columns) store(line, square[j]);
        }
      }
    }
  }
}

/// All columns, which are contiguous or zeros, along the last axis of a move.
template <bool ToPanels, real T>
SAMEBITS_INLINE void move_along(std::size_t offset, T* panel, const panel_move<T>& job) noexcept {
  const auto [count, stride, pitch] = job.axes[3];
  const std::size_t panel_stride = job.panel_stride;
  for (std::size_t j = 0; j < job.columns; j += lanes<T>) {
    const std::size_t columns = job.columns - j;
    const std::size_t v = j / lanes<T>;
    T* staged = panel + (job.width == lanes<T> ? v * panel_stride
                                               : v / 2 * panel_stride + v % 2 * lanes<T>);
    if (ToPanels && job.tensor == nullptr) {
      for (std::size_t i = 0; i < count; ++i) store(staged + i * pitch, vec<T>{});
      continue;
    }
    T* line = static_cast<T*>(job.tensor) + offset + j;
    if (ToPanels && columns >= 2 * lanes<T> && job.width != lanes<T>) {
      for (std::size_t i = 0; i < count; ++i) {
        store(staged + i * pitch, load<T>(line + i * stride));
        store(staged + i * pitch + lanes<T>, load<T>(line + i * stride + lanes<T>));
      }
      j += lanes<T>;
      continue;
    }
    const std::size_t some = smaller(columns, lanes<T>);
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (ToPanels) {
        store(staged + i * pitch, load_partial(line + i * stride, some));
      } else if (some == lanes<T>) {
        store(line + i * stride, load<T>(staged + i * pitch));
      } else {
        store_partial(line + i * stride, load<T>(staged + i * pitch), some);
      }
    }
  }
}

/// Into a panel that is narrower than a vector.
template <real T>
SAMEBITS_INLINE void move_few(std::size_t offset, T* panel, const panel_move<T>& job) noexcept {
  const auto [count, stride, pitch] = job.axes[3];
  const T zero{0};
  for (std::size_t j = 0; j < job.columns; ++j) {
    const T* const line = job.tensor == nullptr
                              ? &zero
                              : static_cast<const T*>(job.tensor) + offset + j * job.column_stride;
    for (std::size_t i = 0; i < count; ++i) {
      __builtin_memcpy(panel + j + i * pitch, line + i * stride, sizeof(T));
    }
  }
}

/// It writes whole vectors to panels that are wide enough.
template <bool ToPanels, real T>
SAMEBITS_ENTRY void move_panels(const panel_move<T>& request) noexcept {
  const panel_move<T> job = request;
  const move_axis* const axes = job.axes;
  const bool along = job.column_stride == 1 || job.tensor == nullptr;
  for (std::size_t j = 0; j < job.columns; j += along ? job.columns : lanes<T>) {
    T* const panel = job.panels + j / job.width * job.panel_stride + j % job.width;
    for (std::size_t a = 0; a < axes[0].count; ++a) {
      for (std::size_t b = 0; b < axes[1].count; ++b) {
        for (std::size_t c = 0; c < axes[2].count; ++c) {
          const std::size_t offset = a * axes[0].stride + b * axes[1].stride + c * axes[2].stride;
          T* const staged = panel + a * axes[0].pitch + b * axes[1].pitch + c * axes[2].pitch;
          if (ToPanels && job.width < lanes<T>) {
            move_few(offset, staged, job);
          } else if (along) {
            move_along<ToPanels>(offset, staged, job);
          } else {
            move_across<ToPanels>(static_cast<T*>(job.tensor) + offset + j * job.column_stride,
                                  staged, axes[3], smaller(job.columns - j, lanes<T>),
                                  job.column_stride);
          }
        }
      }
    }
  }
}

/// `count` is a multiple of the lanes.
template <real T>
SAMEBITS_ENTRY void add_sums(T* to, const T* from, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; i += lanes<T>) {
    store(to + i, with_canonical_nans<T>(add(load<T>(to + i), load<T>(from + i))));
  }
}

template <real T>
inline constexpr convolution_kernels<T> kernels{
    lanes<T>,         multiply<1, false, T>, multiply<2, false, T>, multiply<2, true, T>,
    multiply_line<T>, move_panels<true, T>,  move_panels<false, T>, add_sums<T>};

}  // namespace convolve
