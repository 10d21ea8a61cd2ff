// The positions of maxima, between the caller's integers and the words of the kernels.

namespace pool {

constexpr std::uint32_t even_word(std::uint32_t j) noexcept { return 2 * j; }
constexpr std::uint32_t odd_word(std::uint32_t j) noexcept { return 2 * j + 1; }
constexpr std::uint32_t each_twice(std::uint32_t j) noexcept { return j / 2; }
constexpr std::uint32_t low_twice(std::uint32_t j) noexcept { return j & ~1U; }
constexpr std::uint32_t high_twice(std::uint32_t j) noexcept { return j | 1U; }

template <real T>
SAMEBITS_INLINE mask<T> finite_lanes(vec<T> x) noexcept {
  return is_less(bits_of(x) << 1, float_format<T>::infinity << 1);
}

/// Writes `count` positions from `at` on as words. One that does not fit becomes -1.
template <real T>
SAMEBITS_ENTRY void narrow_positions(const stored_output& given, std::size_t at, std::size_t step,
                                     std::size_t count, T* to) noexcept {
  using word = position_word<T>;
  const stored_output positions = given;
  std::size_t i = 0;
  if constexpr (has_lanes && sizeof(word) == 4) {
    if (step == 1 && positions.kind == element_kind::int64) {
      for (; i + lanes<T> <= count; i += lanes<T>) {
        const auto* const from = static_cast<const std::int64_t*>(positions.data) + at + i;
        read_ahead(from, 4096);
        const auto first = load<word>(from);
        const auto second = load<word>(from + lanes<T> / 2);
        const mask<T> fits = is_equal(shuffle<odd_word>(first, second), 0);
        store(to + i, select(fits, shuffle<even_word>(first, second), broadcast(word{-1})));
      }
    }
  }
  for (; i < count; ++i) {
    const std::int64_t position = positions.integer_at(at + i * step);
    const auto held = static_cast<word>(position);
    store(to + i, held == position ? held : word{-1});
  }
}

/// Writes `count` words as positions of 64 bits.
template <real T>
SAMEBITS_ENTRY void widen_positions(const T* from, std::size_t count, std::int64_t* to) noexcept {
  using word = position_word<T>;
  std::size_t i = 0;
  for (; has_lanes && i + lanes<T> <= count; i += lanes<T>) {
    read_ahead(to + i, 2048);
    store_as(to + i, load<word>(from + i));
  }
  for (; i < count; ++i) store(to + i, std::int64_t{scalar::load<word>(from + i)});
}

/// The gradient of a maximum for `planes` of `T` that are one contiguous array. Going through the
/// outputs in order gives each input the terms that a gather would.
template <real T>
SAMEBITS_ENTRY void add_to_planes(const pooling_layout& job, const window_table<T>& table,
                                  std::size_t batch, std::size_t channel,
                                  std::size_t planes) noexcept {
  using word = bits_t<T>;
  constexpr std::size_t run = 256;
  const window_table<T> windows = table;
  const std::size_t width = job.cells(2);
  const std::size_t inputs = planes * job.cells(1) * width;
  const std::size_t outputs = planes * job.sources(1) * job.sources(2);
  const T* const from =
      static_cast<const T*>(job.from.elements.data) + job.from.plane(batch, channel);
  T* const to = static_cast<T*>(job.to.elements.data) + job.to.plane(batch, channel);
  __builtin_memset(to, 0, inputs * sizeof(T));
  T chosen[run];
  T terms[run];
  mask<T> are_finite = first_lanes<T>(lanes<T>);
  for (std::size_t first = 0; first < outputs; first += run) {
    const std::size_t count = smaller(run, outputs - first);
    store(chosen + (count - 1) / lanes<T> * lanes<T>, vec<word>{});
    narrow_positions(job.positions.elements, job.positions.plane(batch, channel) + first, 1, count,
                     chosen);
    for (std::size_t i = 0, o = first; i < count; i += lanes<T>, o += lanes<T>) {
      const vec<word> position = load<word>(chosen + i);
      const vec<word> offset = position - load<word>(windows.firsts + o);
      vec<word> column = offset;
      for (std::size_t line = 1; line < windows.most_lines; ++line) {
        column = lesser(column, offset - static_cast<word>(line * width));
      }
      const mask<T> is_inside = is_less(offset, load<word>(windows.spans + o)) &
                                is_less(column, load<word>(windows.widths + o));
      read_ahead(from + o, 2048);
      const vec<T> term =
          i + lanes<T> <= count ? load<T>(from + o) : load_partial(from + o, count - i);
      are_finite = are_finite & finite_lanes<T>(term);
      store(terms + i, select(is_inside, term, real_of(vec<word>{})));
      store(chosen + i, select(is_inside, position + load<word>(windows.planes + o), vec<word>{}));
    }
    for (std::size_t i = 0; i < count; ++i) {
      // Scalar arithmetic has the older encoding, which stalls among vectors.
      T& sum = to[scalar::load<word>(chosen + i)];
      sum = lane<T>(add(broadcast(sum), broadcast(terms[i])), 0);
    }
  }
  for (std::size_t i = all(are_finite) ? 0 : inputs; i-- > 0;) to[i] = canonical(to[i]);
}

/// The same for one contiguous plane of floats that windows tile, each two wide and one or two
/// high. A line of inputs fills a vector.
template <real T>
SAMEBITS_ENTRY void spread_over_pairs([[maybe_unused]] const pooling_layout& job,
                                      [[maybe_unused]] std::size_t batch,
                                      [[maybe_unused]] std::size_t channel) noexcept {
  if constexpr (has_lanes && sizeof(T) == 4) {
    using word = bits_t<T>;
    constexpr std::size_t half = lanes<T> / 2;
    const std::size_t length = job.sources(2);
    const std::size_t outputs = job.sources(1) * length;
    const std::size_t height = job.axes[1].taps;
    const bool is_wide = job.positions.elements.kind == element_kind::int64;
    const word* const positions = static_cast<const word*>(job.positions.elements.data) +
                                  job.positions.plane(batch, channel) * (is_wide ? 2 : 1);
    const T* const from =
        static_cast<const T*>(job.from.elements.data) + job.from.plane(batch, channel);
    T* const to = static_cast<T*>(job.to.elements.data) + job.to.plane(batch, channel);
    const vec<T> zero = real_of(vec<word>{});
    for (std::size_t line = 0; line < outputs; line += length) {
      for (std::size_t next = 0; next < length; next += half) {
        const std::size_t k = smaller(next, length - half);
        vec<word> chosen;
        if (is_wide) {
          const vec<word> both = load<word>(positions + 2 * (line + k));
          chosen = select(is_equal(shuffle<high_twice>(both), 0), shuffle<low_twice>(both),
                          broadcast(highest<word>));
        } else {
          chosen = shuffle<each_twice>(load_partial(positions + line + k, half));
        }
        const vec<T> term = with_canonical_nans<T>(
            add(zero, shuffle<each_twice>(load_partial(from + line + k, half))));
        const std::size_t at = 2 * (line * height + k);
        const vec<word> offset = chosen - lane_numbers<word>() - static_cast<word>(at);
        read_ahead(to + at, 2048);
        store(to + at, select(is_equal(offset, 0), term, zero));
        if (height == 1) continue;
        read_ahead(to + at + 2 * length, 2048);
        store(to + at + 2 * length, select(is_equal(offset, 2 * length), term, zero));
      }
    }
  }
}

}  // namespace pool
