// Moves into contiguous lines. At an edge, the last vector overlaps the one before it.

namespace lanewise {

template <stored_real S, class T = arithmetic_t<S>>
SAMEBITS_LANEWISE vec<T> repeat(const S* from) noexcept {
  S value;
  __builtin_memcpy(&value, from, sizeof value);
  return broadcast(widened(value));
}

template <stored_real S, class T = arithmetic_t<S>>
SAMEBITS_LANEWISE void transpose_block(const block_move& job, const S* from, S* to) noexcept {
  constexpr std::size_t side = lanes<T>;
  for (std::size_t left = 0; left < job.columns; left += side) {
    const std::size_t j = smaller(left, job.columns - side);
    for (std::size_t top = 0; top < job.rows; top += side) {
      const std::size_t i = smaller(top, job.rows - side);
      vec<T> square[side];
      const void* source = from + j * job.from.step + i;
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < side; ++k) {
        square[k] = load_stored(static_cast<const S*>(source));
        prefetch(source, job.rows * sizeof(S));  // for the block below
        source = opaque_bits(past(source, job.from.step * sizeof(S)));
      }
      transpose_square<T>(square);
      const void* target = to + i * job.to.row_stride + j;
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < side; ++k) {
        store_rounded(static_cast<S*>(const_cast<void*>(target)), square[k]);
        target = opaque_bits(past(target, job.to.row_stride * sizeof(S)));
      }
    }
  }
}

/// The lower halves of the 16-byte pieces, and then the upper ones.
constexpr std::uint32_t by_halves(std::uint32_t j) noexcept {
  return j % (word_count / 2) / 2 * 4 + j / (word_count / 2) * 2 + j % 2;
}

/// Within each piece, the even elements of a and then the odd ones of b.
template <std::uint32_t Run>
constexpr std::uint32_t even_then_odd(std::uint32_t j) noexcept {
  return unzipped<4, Run, 0>(j) + j % 4 / 2 * Run;
}

/// It reads nothing after the last element that it returns.
template <stored_real S, class T = arithmetic_t<S>>
SAMEBITS_LANEWISE vec<T> every_second(const S* from) noexcept {
  return shuffle<by_halves>(
      shuffle<even_then_odd<sizeof(T) / 4>>(load_stored(from), load_stored(from + lanes<T> - 1)));
}

template <std::uint32_t Part>
constexpr std::uint32_t word_of_byte(std::uint32_t j) noexcept {
  return (Part * word_count + j) / 4;
}

/// A vector of bytes as four of floats: 1 where a byte is not 0, and else +0.
template <std::uint32_t Part = 0>
SAMEBITS_LANEWISE void spread_flags(const void* from, f32s (&to)[4]) noexcept {
  const u32s own_byte = broadcast(0xffU) << lane_numbers<std::uint32_t>() % 4 * 8;
  const u32s flags = shuffle<word_of_byte<Part>>(load<std::uint32_t>(from)) & own_byte;
  to[Part] = real_of(select(is_equal(flags, 0), u32s{}, broadcast(float_format<float>::one)));
  if constexpr (Part < 3) spread_flags<Part + 1>(from, to);
}

/// Returns whether it has a way for these strides.
template <stored_real S, class T = arithmetic_t<S>>
SAMEBITS_ENTRY bool move_vectors(const block_move& request) noexcept {
  constexpr std::size_t width = lanes<T>;
  const block_move job = request;
  const auto* const from = static_cast<const S*>(job.from.first);
  auto* const to = static_cast<S*>(job.to.first);
  const std::size_t step = job.from.step;
  if (job.columns < width) {
    if (step != 0 || job.to.row_stride != job.columns) return false;
    // Each line's vector runs into the lines after it, which are written later.
    const std::size_t count = job.rows * job.columns;
    for (std::size_t i = 0, at = 0; at < count; ++i, at += job.columns) {
      const S* const value = from + i * job.from.row_stride;
      if (at + width <= count) {
        store_rounded(to + at, repeat(value));
      } else {
        store_rounded(to + at, repeat(value), job.columns);
      }
    }
    return true;
  }
  if (step > 1 && job.from.row_stride == 1 && job.rows >= width) {
    transpose_block(job, from, to);
    return true;
  }
  if (step > 2) return false;
  const std::size_t last = job.columns - width;
  for (std::size_t i = 0; i < job.rows; ++i) {
    const S* const source = from + i * job.from.row_stride;
    S* const target = to + i * job.to.row_stride;
    if (step == 0) {
      const vec<T> value = repeat(source);
      for (std::size_t j = 0; j < last; j += width) store_rounded(target + j, value);
      store_rounded(target + last, value);
    } else if (step == 1) {
      for (std::size_t j = 0; j < last; j += width)
        store_rounded(target + j, load_stored(source + j));
      store_rounded(target + last, load_stored(source + last));
    } else {
      for (std::size_t j = 0; j < last; j += width) {
        prefetch(source + 2 * j, 2048);
        store_rounded(target + j, every_second(source + 2 * j));
      }
      store_rounded(target + last, every_second(source + 2 * last));
    }
  }
  return true;
}

}  // namespace lanewise
