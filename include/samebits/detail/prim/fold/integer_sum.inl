// No lane is ever widened. A vector is read as lanes of twice the terms' width, each a pair of
// terms, whose halves are parted only after many have been added.

/// Sums of pairs of unsigned terms of `Bytes` bytes. Each half has room for 2^(8 Bytes) terms.
template <std::size_t Bytes>
struct pair_sums {
  using pair = unsigned_of_size<2 * Bytes>;

  vec<pair> whole;
  vec<pair> upper;
};

template <std::size_t Bytes, class Terms>
SAMEBITS_LANEWISE void add_pairs(pair_sums<Bytes>& sums, Terms terms) noexcept {
  const auto pairs = as<vec<unsigned_of_size<2 * Bytes>>>(terms);
  sums.whole += pairs;
  sums.upper += pairs >> (8 * Bytes);
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE std::uint64_t total_of(const pair_sums<Bytes>& sums) noexcept {
  const auto lower = sums.whole - (sums.upper << (8 * Bytes));
  if constexpr (Bytes == 4) {
    return sum_of_lanes(lower + sums.upper);
  } else {
    pair_sums<2 * Bytes> wider{};
    add_pairs(wider, lower);
    add_pairs(wider, sums.upper);
    return total_of(wider);
  }
}

/// The lower or upper integer of each pair, extended to the pair's width.
template <integer T, bool Upper, class Pair = unsigned_of_size<2 * sizeof(T)>>
SAMEBITS_LANEWISE vec<Pair> half_of(vec<Pair> pairs) noexcept {
  using extended = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Pair>, Pair>;
  return as<vec<Pair>>(as<vec<extended>>(Upper ? pairs : pairs << bit_count<T>) >> bit_count<T>);
}

/// Products of 32-bit integers, as if unsigned. That makes a negative factor 2^32 too great.
template <integer T>
SAMEBITS_LANEWISE std::uint64_t sum_long_products(std::size_t count, const T* x,
                                                  const T* y) noexcept {
  u64s total{};
  u32s excess{};
  for (std::size_t i = 0; i < count; i += lanes<std::uint32_t>) {
    prefetch(x + i, 4096);
    prefetch(y + i, 4096);
    const u64s a = load_once<std::uint64_t>(x + i);
    const u64s b = load_once<std::uint64_t>(y + i);
    total += multiply_halves(a, b) + multiply_halves(a >> 32, b >> 32);
    if constexpr (std::is_signed_v<T>) {
      using i32s = vec<std::int32_t>;
      excess += as<u32s>((as<i32s>(a) >> 31) & as<i32s>(b));
      excess += as<u32s>((as<i32s>(b) >> 31) & as<i32s>(a));
    }
  }
  return sum_of_lanes(total - ((as<u64s>(excess) + (as<u64s>(excess) >> 32)) << 32));
}

/// One vector of elements, or of products of up to 32 bits. `bias` makes the terms unsigned.
template <bool Products, class Term, integer T>
SAMEBITS_LANEWISE void add_vector(pair_sums<sizeof(Term)>& sums, Term bias, const T* x,
                                  [[maybe_unused]] const T* y, std::size_t i) noexcept {
  const vec<Term> a = load_once<Term>(x + i);
  if constexpr (Products) {
    const vec<Term> b = load_once<Term>(y + i);
    add_pairs(sums, (half_of<T, false>(a) * half_of<T, false>(b)) ^ bias);
    add_pairs(sums, (half_of<T, true>(a) * half_of<T, true>(b)) ^ bias);
  } else {
    add_pairs(sums, a ^ bias);
  }
}

template <integer T, bool Products>
SAMEBITS_LANEWISE std::uint64_t sum_in_pairs(std::size_t count, const T* x, const T* y) noexcept {
  using term = unsigned_of_size<(Products ? 2 : 1) * sizeof(T)>;
  constexpr term bias = std::is_signed_v<T> ? term{1} << (bit_count<term> - 1) : 0;
  constexpr std::size_t step = lanes<bits_t<T>>;
  constexpr std::size_t block = lanes<term> << bit_count<term>;
  std::uint64_t total = 0 - count * bias;
  for (std::size_t i = 0; i < count;) {
    const std::size_t end = smaller(count, i + block);
    pair_sums<sizeof(term)> sums{};
    for (; i + 4 * step <= end; i += 4 * step) {
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < 4 * step; k += step) {
        if (k * sizeof(T) % cache_line == 0) {
          prefetch(x + i + k, 4096);
          if constexpr (Products) prefetch(y + i + k, 4096);
        }
        add_vector<Products>(sums, bias, x, y, i + k);
      }
    }
    for (; i < end; i += step) add_vector<Products>(sums, bias, x, y, i);
    total += total_of(sums);
  }
  return total;
}

template <integer T, bool Products>
SAMEBITS_ENTRY std::uint64_t sum_short_integers(std::size_t count, const T* x,
                                                const T* y = nullptr) noexcept {
  const std::size_t whole = count - count % lanes<bits_t<T>>;
  std::uint64_t total = 0;
  if constexpr (Products && sizeof(T) == 4) {
    total = sum_long_products(whole, x, y);
  } else {
    total = sum_in_pairs<T, Products>(whole, x, y);
  }
  return total + sum_one_by_one<Products>(whole, count, x, y);
}
