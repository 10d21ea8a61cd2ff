// The one-lane case of the operations listed in vector.inl: the portable path and the device.

using pinned::add;
using pinned::divide;
using pinned::fused_multiply_add;
using pinned::multiply;
using pinned::square_root;
using pinned::subtract;

template <class T>
SAMEBITS_LANEWISE T lane(T v, std::size_t /*i*/) noexcept {
  return v;
}

template <class T>
SAMEBITS_LANEWISE void set_lane(T& v, std::size_t /*i*/, T value) noexcept {
  v = value;
}

template <real T>
SAMEBITS_LANEWISE T fused(T a, T b, T c) noexcept {
  return fused_multiply_add(a, b, c);
}

template <real T>
SAMEBITS_LANEWISE T residual(T a, T b, T c) noexcept {
  return fused_multiply_add(real_of(bits_of(a) ^ float_format<T>::sign), b, c);
}

/// An integer that is ordered as `v` is.
template <number T>
SAMEBITS_LANEWISE auto order_of(T v) noexcept {
  if constexpr (real<T>) {
    return rank(v);
  } else {
    return v;
  }
}

template <number T>
SAMEBITS_LANEWISE T lesser(T a, T b) noexcept {
  return order_of(b) < order_of(a) ? b : a;
}

template <number T>
SAMEBITS_LANEWISE T greater(T a, T b) noexcept {
  return order_of(a) < order_of(b) ? b : a;
}

template <real T>
SAMEBITS_LANEWISE T at_most(T a, std::type_identity_t<T> high) noexcept {
  if (bits_of(a) <= as<bits_t<T>>(high) || is_nan(a)) [[likely]] {
    return a;
  }
  return pinned::opaque(high);  // which also keeps this a branch, off the critical path
}

template <real T>
SAMEBITS_LANEWISE T clamp(T v, std::type_identity_t<T> low, std::type_identity_t<T> high) noexcept {
  if (magnitude_bits(v) <= as<bits_t<T>>(smaller(-low, high))) [[likely]] {
    return v;
  }
  const T size = at_most(from_bits<T>(magnitude_bits(v)), has_sign_bit(v) ? -low : high);
  return real_of(bits_of(size) | (bits_of(v) & float_format<T>::sign));
}

template <real T>
SAMEBITS_LANEWISE T with_canonical_nans(T v) noexcept {
  return canonical(v);
}

SAMEBITS_LANEWISE float to_real(std::uint32_t v) noexcept {
  return static_cast<float>(static_cast<std::int32_t>(v));
}

SAMEBITS_LANEWISE double to_real(std::uint64_t v) noexcept {
  return static_cast<double>(static_cast<std::int64_t>(v));
}

SAMEBITS_LANEWISE float narrowed(double v) noexcept { return pinned::round_to<float>(v); }

SAMEBITS_LANEWISE double look_up(const double* table, std::uint64_t index) noexcept {
  return table[index % 16];
}

SAMEBITS_LANEWISE std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) noexcept {
  return multiply_wide(a, b).high;
}

SAMEBITS_LANEWISE std::uint64_t sum_of_lanes(std::uint64_t v) noexcept { return v; }

template <relation Relation, number T>
SAMEBITS_LANEWISE mask<T> compare(T a, T b) noexcept {
  if constexpr (real<T>) {
    const bool has_nan = is_nan(a) || is_nan(b);
    if constexpr (Relation == relation::unordered) {
      return {has_nan};
    } else {
      return {!has_nan && compare<Relation>(rank(a), rank(b)).bits};
    }
  } else {
    return {Relation == relation::equal ? a == b : Relation == relation::less ? a < b : a <= b};
  }
}

template <integer T>
SAMEBITS_LANEWISE T select_bits(mask<T> where, T yes, T no) noexcept {
  return where.bits ? yes : no;
}

template <class T>
SAMEBITS_LANEWISE mask<T> mask_from(std::uint64_t bits) noexcept {
  return {(bits & 1) != 0};
}

template <std::size_t Bytes>
inline constexpr std::size_t flags_per_lane = 1;

template <std::size_t Bytes>
SAMEBITS_LANEWISE std::uint32_t flags_of(lane_mask<Bytes> m) noexcept {
  return m.bits ? 1 : 0;
}

template <class T, class V = T>
SAMEBITS_LANEWISE V load_partial(const T* from, std::size_t count, V fill = {}) noexcept {
  return count == 0 ? fill : *from;
}

template <class T, class V>
SAMEBITS_LANEWISE void store_partial(T* to, V v, std::size_t count) noexcept {
  if (count != 0) *to = v;
}

template <class T>
SAMEBITS_LANEWISE T load_where(mask<T> where, const T* from) noexcept {
  return where.bits ? *from : T{};
}

template <class T>
SAMEBITS_LANEWISE void store_where(mask<T> where, T* to, T v) noexcept {
  if (where.bits) *to = v;
}

template <real T>
SAMEBITS_LANEWISE double load_widened(const T* from) noexcept {
  return pinned::round_to<double>(*from);
}

SAMEBITS_LANEWISE void store_narrowed(float* to, double v) noexcept { *to = narrowed(v); }

template <class To, class From>
SAMEBITS_LANEWISE void store_as(To* to, From v) noexcept {
  *to = static_cast<To>(v);
}

template <integer T>
SAMEBITS_LANEWISE vec_pair<T> interleave(T a, T b) noexcept {
  return {a, b};
}

template <int Level, real T>
SAMEBITS_LANEWISE vec_pair<T> pair_up(T a, T b) noexcept {
  return {a, b};
}

template <real T>
SAMEBITS_LANEWISE void transpose_square(T (& /*rows*/)[1]) noexcept {}

// A template may name these, in code that only vectors instantiate.
template <auto Source, class... V>
void shuffle(V...) = delete;
template <std::size_t Bytes, class V>
V swap_lanes(V v) = delete;
template <class T>
T minimum_of(T a, T b) = delete;
