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
