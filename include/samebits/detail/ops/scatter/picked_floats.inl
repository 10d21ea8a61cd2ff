// Estimates of the exact sums of rows of floats. Doubles add 32 floats without error if their
// exponents differ by at most 24, which is cheaper to check than each error is to find.

#if SAMEBITS_VECTOR_BYTES != 0

/// Sets the estimates of a vector of columns of `count` rows, and meanwhile asks for `later` ones.
SAMEBITS_LANEWISE void estimate_block(const float* const* rows, const float* const* later,
                                      std::size_t count, std::size_t column,
                                      estimate<float> (&sums)[2]) noexcept {
  f64s low = empty_estimate<float>().parts[0];
  f64s high = low;
  u32s greatest{};
  u32s least = ~greatest;  // but for zeros
  for (std::size_t i = 0; i < count; ++i) {
    const float* const x = rows[i] + column;
    prefetch(later[i] + column, 0);
    const u32s magnitude = load<std::uint32_t>(x) << 1;
    const u32s below = magnitude - 1;
    greatest = greatest < magnitude ? magnitude : greatest;
    least = below < least ? below : least;
    low = add(low, load_widened(x));
    high = add(high, load_widened(x + lanes<double>));
  }
  sums[0] = {{low}, f64s{}};
  sums[1] = {{high}, f64s{}};
  if (any_set(as<u64s>(as<vec<std::int32_t>>((greatest >> 24) - (least >> 24)) > 24))) {
    sums[0] = sums[1] = empty_estimate<float>();
    for (std::size_t i = 0; i < count; ++i) {
      absorb(sums[0], load_widened(rows[i] + column));
      absorb(sums[1], load_widened(rows[i] + column + lanes<double>));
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
      prefetch(later[i] + from.columns - 1, 0);
    }
    for (std::size_t column = 0; column < from.columns; column += lanes<T>) {
      estimate<T> sums[2];
      estimate_block(rows, later, n, column, sums);
      SAMEBITS_UNROLL
      for (std::size_t half = 0; half < 2; ++half) {
        double* const at = planes + column + half * lanes<double>;
        if (first != 0) {
          sums[half] = joined(sums[half], {{load<double>(at)}, load<double>(at + from.pitch)});
        }
        store_estimate(sums[half], at, from.pitch);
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
  if (any_set(open)) return false;
  for (std::size_t column = 0; column < from.columns; column += lanes<T>) {
    store(out + column, load<T>(results + column));
  }
  return true;
}

#else

template <std::same_as<float> T>
SAMEBITS_ENTRY bool estimate_floats(const picked_rows<T>& from, std::size_t count,
                                    std::size_t /*known*/, double* planes, T* /*out*/) noexcept {
  for (std::size_t column = 0; column < from.columns; ++column) {
    estimate<T> sum = empty_estimate<T>();
    for (std::size_t i = 0; i < count; ++i) absorb(sum, load_for_estimate(from.row(i) + column, 1));
    store_estimate(sum, planes + column, from.pitch);
  }
  return false;
}

#endif
