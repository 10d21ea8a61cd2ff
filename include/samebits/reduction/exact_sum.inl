// Exact sums at vector speed.
//
// Adding C = 1.5 * 2^(unit + 52) to a double of at most 2^(unit + 51) rounds it to a multiple of
// 2^unit, and that multiple is the difference between the bits of the sum and of C. So the slices
// of a whole tile add up as integers, and what rounding left over is the input of the next slice,
// 52 bits down. A first pass over the tile finds the bits in use, and with them how many slices
// leave nothing over: two for most data.

#if SAMEBITS_VECTOR_BYTES == 0

template <real T, class... Factor>
SAMEBITS_ENTRY void add_tiles(wide_sum<T>& sum, std::size_t count, const T* x,
                              const Factor*... y) noexcept {
  add_one_by_one(sum, count, x, y...);
}

#else

inline constexpr std::size_t exact_tile = 1024;  // at most 2048, or the integer totals overflow
inline constexpr std::size_t exact_step = 16;    // a whole number of cache lines and of vectors
inline constexpr int slice_bits = 52;
inline constexpr int highest_top = 1021;  // keeps C and the sums with it finite
inline constexpr int most_slices =
    3 * static_cast<int>(lanes<double>);  // then one by one is faster

/// A tile's values are below 2^top in magnitude, and multiples of 2^unit.
struct bits_in_use {
  int top;
  int unit;
  bool finite;
  bool all_zero;
};

/// Only the upper 32 bits of a value are compared, since not every set has a 64-bit maximum.
template <real T>
SAMEBITS_LANEWISE bits_in_use survey(const T* x, std::size_t count, const void* next) noexcept {
  using format = float_format<T>;
  u32s most{};
  u32s least = ~u32s{};
  for (std::size_t i = 0; i < count; i += cache_line / sizeof(T)) {
    prefetch(next, i * sizeof(T) / 2);
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < cache_line / sizeof(T); k += lanes<T>) {
      const vec<bits_t<T>> magnitude = load<bits_t<T>>(x + i + k) & ~format::sign;
      const auto upper = as<u32s>(magnitude);
      const auto lower = as<u32s>(magnitude - 1);  // zeros wrap, and drop out of the minimum
      most = most < upper ? upper : most;
      least = lower < least ? lower : least;
    }
  }
  const std::uint32_t high = extreme_lane<true, sizeof(T)>(most);
  const std::uint32_t low = extreme_lane<false, sizeof(T)>(least);
  constexpr int field_shift = format::fraction_bits % 32;
  const int top = static_cast<int>(high >> field_shift) + 2 - format::max_exponent;
  const int unit = format::min_unit + larger(static_cast<int>(low >> field_shift), 1) - 1;
  return {top, unit, top <= format::max_exponent, low == ~std::uint32_t{0}};
}

template <real T>
SAMEBITS_LANEWISE f64s load_doubles(const T* from) noexcept {
  if constexpr (sizeof(T) == 4) {
    return load_widened(from);
  } else {
    return load<double>(from);
  }
}

/// Deposits `Slices` slices from 2^unit down. With `Leftover`, writes what remains to `rest`.
template <int Slices, bool Leftover, real Sum, real T>
SAMEBITS_LANEWISE void peel(wide_sum<Sum>& sum, const T* x, std::size_t count, int unit,
                            [[maybe_unused]] double* rest, const void* next) noexcept {
  f64s rounders[std::size_t{Slices}];
  u64s totals[std::size_t{Slices}];
  SAMEBITS_UNROLL
  for (int s = 0; s < Slices; ++s) {
    const std::uint64_t rounder =
        as<std::uint64_t>(power_of_two<double>(unit - slice_bits * (s - 1))) |
        float_format<double>::hidden_bit >> 1;
    rounders[s] = as<f64s>(broadcast(rounder));
    totals[s] = broadcast(0 - rounder * (count / lanes<double>));
  }
  for (std::size_t i = 0; i < count; i += cache_line / sizeof(T)) {
    prefetch(next, (count + i) * sizeof(T) / 2);
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < cache_line / sizeof(T); k += lanes<double>) {
      f64s value = load_doubles(x + i + k);
      SAMEBITS_UNROLL
      for (int s = 0; s < Slices; ++s) {
        const f64s rounded = add(value, rounders[s]);
        totals[s] += as<u64s>(rounded);
        if (Leftover || s + 1 < Slices) value = subtract(value, subtract(rounded, rounders[s]));
      }
      if constexpr (Leftover) store(rest + i + k, value);
    }
  }
  SAMEBITS_UNROLL
  for (int s = 0; s < Slices; ++s) {
    sum.deposit(static_cast<std::int64_t>(sum_of_lanes(totals[s])), unit - slice_bits * s);
  }
  sum.count_deposits(Slices);
}

template <real Sum, real T>
SAMEBITS_LANEWISE void peel_last(wide_sum<Sum>& sum, const T* x, std::size_t count, int unit,
                                 int slices, const void* next) noexcept {
  if (slices == 1) {
    peel<1, false>(sum, x, count, unit, nullptr, next);
  } else if (slices == 2) {
    peel<2, false>(sum, x, count, unit, nullptr, next);
  } else {
    peel<3, false>(sum, x, count, unit, nullptr, next);
  }
}

/// Adds a tile of whole steps, and meanwhile fetches as many bytes at `next`. If slices do not
/// suit the tile, it adds nothing and returns false. Unless `are_terms`, zeros leave no flag.
template <real Sum, real T>
SAMEBITS_ENTRY bool add_slices(wide_sum<Sum>& sum, const T* x, std::size_t count, bool are_terms,
                               const void* next) noexcept {
  const bits_in_use used = survey(x, count, next);
  if (used.all_zero) {
    if (!are_terms) return true;
    bits_t<T> signs = float_format<T>::sign;
    for (std::size_t i = 0; i < count; ++i) signs &= as<bits_t<T>>(x[i]);
    sum.flags |= signs != 0 ? seen::term : seen::ordinary;
    return true;
  }
  // The slices are counted up from the lowest bit, so none lies below the wide sum.
  const int last_unit = larger(used.unit, wide_sum<Sum>::lowest);
  int slices = (used.top - last_unit + slice_bits) / slice_bits;
  int unit = last_unit + slice_bits * (slices - 1);
  if (!used.finite || unit + slice_bits - 1 > highest_top || slices > most_slices) return false;

  sum.flags |= seen::ordinary;
  if (slices <= 3) {
    peel_last(sum, x, count, unit, slices, next);
    return true;
  }
  alignas(cache_line) double rest[exact_tile];
  peel<3, true>(sum, x, count, unit, rest, next);
  for (slices -= 3, unit -= 3 * slice_bits; slices > 3; slices -= 3, unit -= 3 * slice_bits) {
    peel<3, true>(sum, rest, count, unit, rest, rest);
  }
  peel_last(sum, rest, count, unit, slices, rest);
  return true;
}

template <real T>
SAMEBITS_LANEWISE void add_tile(wide_sum<T>& sum, std::size_t count, const T* x) noexcept {
  if (!add_slices(sum, x, count, true, past(x, 2 * count * sizeof(T))))
    add_one_by_one(sum, count, x);
}

/// A product of floats is a double.
SAMEBITS_LANEWISE void add_tile(wide_sum<float>& sum, std::size_t count, const float* x,
                                const float* y) noexcept {
  alignas(cache_line) double products[exact_tile];
  for (std::size_t i = 0; i < count; i += lanes<double>) {
    prefetch(x + i, exact_tile * sizeof *x);
    prefetch(y + i, exact_tile * sizeof *y);
    store(products + i, multiply(load_widened(x + i), load_widened(y + i)));
  }
  if (!add_slices(sum, products, count, true, products)) add_one_by_one(sum, count, x, y);
}

/// A product of doubles is its rounded value plus an error that is a double, unless either
/// overflows or underflows.
SAMEBITS_LANEWISE void add_tile(wide_sum<double>& sum, std::size_t count, const double* x,
                                const double* y) noexcept {
  const void* const next_x = past(x, count * sizeof *x);
  const void* const next_y = past(y, count * sizeof *y);
  if (survey(x, count, x).unit + survey(y, count, y).unit >= float_format<double>::min_unit) {
    alignas(cache_line) double products[exact_tile];
    alignas(cache_line) double errors[exact_tile];
    for (std::size_t i = 0; i < count; i += lanes<double>) {
      const f64s a = load<double>(x + i);
      const f64s b = load<double>(y + i);
      const f64s product = multiply(a, b);
      store(products + i, product);
      store(errors + i,
            fused_multiply_add(a, b, as<f64s>(as<u64s>(product) ^ float_format<double>::sign)));
    }
    if (add_slices(sum, products, count, true, next_x)) {
      // Errors that slices do not suit are not all zero, so the products have set the flags.
      if (!add_slices(sum, errors, count, false, next_y)) add_one_by_one(sum, count, errors);
      return;
    }
  }
  add_one_by_one(sum, count, x, y);
}

template <real T, class... Factor>
SAMEBITS_ENTRY void add_tiles(wide_sum<T>& sum, std::size_t count, const T* x,
                              const Factor*... y) noexcept {
  const std::size_t whole = count - count % exact_step;
  for (std::size_t first = 0; first < whole; first += exact_tile) {
    add_tile(sum, smaller(exact_tile, whole - first), x + first, y + first...);
  }
  add_one_by_one(sum, count - whole, x + whole, y + whole...);
}

#endif
