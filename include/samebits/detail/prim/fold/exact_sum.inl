// Exact sums at vector speed.
//
// Adding C = 1.5 * 2^(unit + 52) to a double of at most 2^(unit + 51) rounds it to a multiple of
// 2^unit, and that multiple is the difference between the bits of the sum and of C. So the slices
// of a whole tile add up as integers, and what rounding left over is the input of the next slice,
// 52 bits down. A first pass over the tile finds the bits in use, and with them how many slices
// leave nothing over: two for most data. Tiles that would need many go into bins by exponent.

inline constexpr std::size_t exact_step = 16;  // a whole number of cache lines and of vectors
inline constexpr int slice_bits = 52;
inline constexpr int highest_top = 1021;  // keeps C and the sums with it finite
inline constexpr int most_slices =
    3 * static_cast<int>(lanes<double>);  // then one by one is faster

template <real T>
inline constexpr int most_before_bins =
    static_cast<int>(lanes<double>) * (sizeof(T) == 4 ? 2 : 3) / 2;
inline constexpr std::size_t least_for_bins = 128;  // values, to pay for emptying the bins

/// Asks for the line that goes with the step at `position`, which counts on through the two passes
/// over a tile.
template <real T>
SAMEBITS_LANEWISE void fetch_share(later_lines next, std::size_t position) noexcept {
  prefetch(next.first, next.offsets[position * sizeof(T) / (2 * cache_line)]);
}

/// A tile's values are below 2^top in magnitude, and multiples of 2^unit.
struct bits_in_use {
  int top;
  int unit;
  bool finite;
  bool all_zero;
};

/// The greatest or least of the upper 32 bits of each `Width` bytes.
template <bool Greatest, std::size_t Width, std::size_t Bytes = sizeof(u32s) / 2>
SAMEBITS_LANEWISE std::uint32_t extreme_lane(u32s v) noexcept {
  v = Greatest ? greater(v, swap_lanes<Bytes>(v)) : lesser(v, swap_lanes<Bytes>(v));
  if constexpr (Bytes == Width) {
    return v[Width / 4 - 1];
  } else {
    return extreme_lane<Greatest, Width, Bytes / 2>(v);
  }
}

/// Only the upper 32 bits of a value are compared, since not every set has a 64-bit maximum.
template <real T>
SAMEBITS_LANEWISE bits_in_use survey(const T* x, std::size_t count, later_lines next) noexcept {
  using format = float_format<T>;
  // Two of each, since a step would otherwise wait for the one before.
  u32s most[2]{};
  u32s least[2];
  least[0] = least[1] = ~u32s{};  // nvcc fails on such an initialiser
  for (std::size_t i = 0; i < count; i += 2 * exact_step) {
    fetch_share<T>(next, i);
    if constexpr (sizeof(T) == 8) fetch_share<T>(next, i + exact_step);
    const std::size_t starts[2]{i, smaller(i + exact_step, count - exact_step)};  // may be the same
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < exact_step; k += lanes<T>) {
      SAMEBITS_UNROLL
      for (std::size_t j = 0; j < 2; ++j) {
        const vec<bits_t<T>> magnitude = load<bits_t<T>>(x + starts[j] + k) & ~format::sign;
        const auto upper = as<u32s>(magnitude);
        const auto lower = as<u32s>(magnitude - 1);  // zeros wrap, and drop out of the minimum
        most[j] = greater(most[j], upper);
        least[j] = lesser(least[j], lower);
      }
    }
  }
  const std::uint32_t high = extreme_lane<true, sizeof(T)>(greater(most[0], most[1]));
  const std::uint32_t low = extreme_lane<false, sizeof(T)>(lesser(least[0], least[1]));
  constexpr int field_shift = format::fraction_bits % 32;
  const int top = static_cast<int>(high >> field_shift) + 2 - format::max_exponent;
  const int unit = format::min_unit + larger(static_cast<int>(low >> field_shift), 1) - 1;
  return {top, unit, top <= format::max_exponent, low == ~std::uint32_t{0}};
}

/// Deposits `Slices` slices from 2^unit down. With `Leftover`, writes what remains to `rest`.
template <int Slices, bool Leftover, real Sum, real T>
SAMEBITS_LANEWISE void peel(wide_sum<Sum>& sum, const T* x, std::size_t count, int unit,
                            [[maybe_unused]] double* rest, later_lines next) noexcept {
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
  const f64s one = broadcast(1.0);
  constexpr std::size_t vectors = exact_step / lanes<double>;
  for (std::size_t i = 0; i < count; i += exact_step) {
    fetch_share<T>(next, count + i);
    f64s values[vectors];
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < vectors; ++k) values[k] = load_widened(x + i + k * lanes<double>);
    SAMEBITS_UNROLL
    for (int s = 0; s < Slices; ++s) {
      u64s step_total{};
      SAMEBITS_UNROLL
      for (f64s& value : values) {
        // The multiply-adds only add, but on many processors in units of their own.
        if (Leftover || s + 1 < Slices) {
          const f64s rounded = add(value, rounders[s]);
          step_total += as<u64s>(rounded);
          value = fused_multiply_add(subtract(rounders[s], rounded), one, value);
        } else {
          step_total += as<u64s>(fused_multiply_add(rounders[s], one, value));
        }
      }
      totals[s] += step_total;
    }
    if constexpr (Leftover) {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < vectors; ++k) store(rest + i + k * lanes<double>, values[k]);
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
                                 int slices, later_lines next) noexcept {
  if (slices == 1) {
    peel<1, false>(sum, x, count, unit, nullptr, next);
  } else if (slices == 2) {
    peel<2, false>(sum, x, count, unit, nullptr, next);
  } else {
    peel<3, false>(sum, x, count, unit, nullptr, next);
  }
}

/// Adds a tile of finite values, at a cost that does not depend on their range. There is a bin for
/// each sign and 32 exponents, which counts the low 32 bits of its values apart from the rest.
SAMEBITS_ENTRY inline void add_in_bins(wide_sum<double>& sum, const double* x, std::size_t count,
                                       later_lines next) noexcept {
  using format = float_format<double>;
  using bin = vector_of<std::uint64_t, 16>::type;
  constexpr std::size_t per_sign = 64;
  bin bins[2 * per_sign]{};
  const auto* const top_bytes = reinterpret_cast<const unsigned char*>(x) + 7;
  for (std::size_t i = 0; i < count; i += exact_step) {
    fetch_share<double>(next, count + i);
    bin parts[exact_step];
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < exact_step; k += lanes<double>) {
      const u64s magnitude = load<std::uint64_t>(x + i + k) & ~format::sign;
      const auto field = as<u32s>(magnitude >> format::fraction_bits);
      const auto least = as<u32s>(broadcast(std::uint64_t{1}));  // subnormals have the unit of 1
      const auto exponent = as<u64s>(greater(field, least));
      const u64s significand = magnitude - ((exponent - 1) << format::fraction_bits);
      const u64s shift = exponent & 31;
      const vec_pair<std::uint64_t> pairs = interleave<std::uint64_t>(
          (significand << shift) & 0xffffffffU, significand >> (32 - shift));
      store(parts + k, pairs.first);
      store(parts + k + lanes<double> / 2, pairs.second);
    }
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < exact_step; ++k) bins[top_bytes[8 * (i + k)] >> 1] += parts[k];
  }
  std::uint64_t high = 0;
  for (std::size_t k = 0; k <= per_sign; ++k) {
    const bin total = k < per_sign ? bins[k] - bins[per_sign + k] : bin{};
    sum.deposit(static_cast<std::int64_t>(total[0] + high),
                format::min_unit - 1 + 32 * static_cast<int>(k));
    high = total[1];
  }
  sum.count_deposits(per_sign + 1);
}

/// Floats have a bin for each sign and 16 exponents, whose total a double holds exactly. There are
/// several sets of them, so that values of one size do not all wait for each other.
SAMEBITS_ENTRY inline void add_in_bins(wide_sum<float>& sum, const float* x, std::size_t count,
                                       later_lines next) noexcept {
  constexpr std::size_t per_sign = 16;
  constexpr std::size_t sets = 4;
  double bins[sets][2 * per_sign]{};
  const auto* const top_bytes = reinterpret_cast<const unsigned char*>(x) + 3;
  for (std::size_t i = 0; i < count; i += exact_step) {
    fetch_share<float>(next, count + i);
    double values[exact_step];
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < exact_step; k += lanes<double>)
      store(values + k, load_widened(x + i + k));
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < exact_step; ++k)
      bins[k % sets][top_bytes[4 * (i + k)] >> 3] += values[k];
  }
  for (std::size_t k = 0; k < per_sign; ++k) {
    double total = 0;
    for (const auto& set : bins) total += set[k] + set[per_sign + k];
    const int unit = float_format<float>::min_unit - 1 + 16 * static_cast<int>(k);
    sum.deposit(static_cast<std::int64_t>(total * power_of_two<double>(-unit)), unit);
  }
  sum.count_deposits(per_sign);
}

/// Adds a tile of whole steps, and meanwhile fetches as many bytes at `next`. If slices do not
/// suit the tile, it adds nothing and returns false. Unless `are_terms`, zeros leave no flag.
template <real Sum, real T>
SAMEBITS_ENTRY bool add_slices(wide_sum<Sum>& sum, const T* x, std::size_t count, bool are_terms,
                               later_lines next) noexcept {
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
  if (!used.finite) return false;
  const bool too_high = unit + slice_bits - 1 > highest_top;
  if constexpr (std::same_as<Sum, T>) {
    if ((too_high || slices > most_before_bins<T>) && count >= least_for_bins) {
      sum.flags |= seen::ordinary;
      add_in_bins(sum, x, count, next);
      return true;
    }
  }
  if (too_high || slices > most_slices) return false;

  sum.flags |= seen::ordinary;
  if (slices <= 3) {
    peel_last(sum, x, count, unit, slices, next);
    return true;
  }
  alignas(cache_line) double rest[exact_tile];
  peel<3, true>(sum, x, count, unit, rest, next);
  for (slices -= 3, unit -= 3 * slice_bits; slices > 3; slices -= 3, unit -= 3 * slice_bits) {
    peel<3, true>(sum, rest, count, unit, rest, {rest});
  }
  peel_last(sum, rest, count, unit, slices, {rest});
  return true;
}

template <real T>
SAMEBITS_LANEWISE void add_tile(wide_sum<T>& sum, std::size_t count, const T* x) noexcept {
  constexpr std::size_t tiles_ahead = sizeof(T) == 4 ? 3 : 2;
  const later_lines next{past(x, tiles_ahead * count * sizeof(T))};
  if (!add_slices(sum, x, count, true, next)) add_one_by_one(sum, count, x);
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
  if (!add_slices(sum, products, count, true, {products})) add_one_by_one(sum, count, x, y);
}

/// A product of doubles is its rounded value plus an error that is a double, unless either
/// overflows or underflows.
SAMEBITS_LANEWISE void add_tile(wide_sum<double>& sum, std::size_t count, const double* x,
                                const double* y) noexcept {
  const later_lines next_x{past(x, count * sizeof *x)};
  const later_lines next_y{past(y, count * sizeof *y)};
  if (survey(x, count, {x}).unit + survey(y, count, {y}).unit >= float_format<double>::min_unit) {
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

/// Adds nearly all of a long array, and returns how many values that were. Memory delivers the most
/// from several places at once. So parts of the array give a tile in turn, while the lines of the
/// next tile of every part are asked for by turns.
template <real T>
SAMEBITS_LANEWISE std::size_t add_far_tiles(wide_sum<T>& sum, std::size_t count,
                                            const T* x) noexcept {
  constexpr std::size_t parts = 8;
  constexpr std::size_t tile = sizeof(T) == 4 ? exact_tile / 2 : exact_tile;
  constexpr std::size_t lines = tile * sizeof(T) / cache_line;
  const std::size_t part = count / (parts * tile) * tile;
  std::size_t offsets[lines];
  for (std::size_t k = 0; k < lines; ++k) {
    offsets[k] = k % parts * part * sizeof(T) + k / parts * cache_line;
  }
  for (std::size_t i = 0; i < part; i += tile) {
    for (std::size_t p = 0; p < parts; ++p) {
      const T* const from = x + p * part + i;
      const later_lines next{past(x + i + p * tile / parts, tile * sizeof(T)), offsets};
      if (!add_slices(sum, from, tile, true, next)) add_one_by_one(sum, tile, from);
    }
  }
  return parts * part;
}

template <real T, class... Factor>
SAMEBITS_ENTRY void add_tiles(wide_sum<T>& sum, std::size_t count, const T* x,
                              const Factor*... y) noexcept {
  // In a long array, it pays to start the tiles on a cache line.
  const std::size_t head = count < 4 * exact_tile
                               ? 0
                               : (0 - reinterpret_cast<std::uintptr_t>(x)) % cache_line / sizeof(T);
  if (head != 0) add_one_by_one(sum, head, x, y...);
  const std::size_t end = count - (count - head) % exact_step;
  std::size_t first = head;
  if constexpr (sizeof...(y) == 0) {
    if (count >= 64 * exact_tile) first += add_far_tiles(sum, end - head, x + head);
  }
  for (; first < end; first += exact_tile) {
    add_tile(sum, smaller(exact_tile, end - first), x + first, y + first...);
  }
  add_one_by_one(sum, count - end, x + end, y + end...);
}
