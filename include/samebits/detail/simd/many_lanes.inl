// The operations listed in vector.inl that all vector units spell alike, but for the shuffles.

template <class T>
SAMEBITS_LANEWISE T lane(vec<T> v, std::size_t i) noexcept {
  return v[i];
}

template <class V>
SAMEBITS_LANEWISE void set_lane(V& v, std::size_t i, lane_of<V> value) noexcept {
  v[i] = value;
}

template <class Integers>
SAMEBITS_LANEWISE Integers lesser(Integers a, Integers b) noexcept {
  return b < a ? b : a;
}

template <class Integers>
SAMEBITS_LANEWISE Integers greater(Integers a, Integers b) noexcept {
  return a < b ? b : a;
}

// The instructions of `lesser` and `greater` return NaN if their second operand is one.

template <class V>
SAMEBITS_LANEWISE V at_most(V a, lane_of<V> high) noexcept {
  return lesser(broadcast(high), a);
}

template <class V>
SAMEBITS_LANEWISE V clamp(V v, lane_of<V> low, lane_of<V> high) noexcept {
  return lesser(broadcast(high), greater(broadcast(low), v));
}

SAMEBITS_LANEWISE f32s to_real(u32s v) noexcept {
  return __builtin_convertvector(as<vec<std::int32_t>>(v), f32s);
}

SAMEBITS_LANEWISE u32s multiply_high(u32s a, std::uint32_t b) noexcept {
  const u64s factor = broadcast(std::uint64_t{b});
  const u64s even = multiply_halves(as<u64s>(a), factor);
  const u64s odd = multiply_halves(as<u64s>(a) >> 32, factor);
  return as<u32s>(even >> 32 | (odd & 0xffffffff00000000U));
}

struct wide_lanes {
  u64s high;
  u64s low;
};

/// Each word is the low half of a lane, whose high half is ignored.
SAMEBITS_LANEWISE wide_lanes multiply_wide(u64s a, std::uint32_t b) noexcept {
  const u64s product = multiply_halves(a, broadcast(std::uint64_t{b}));
  return {swap_lanes<4>(product), product};
}

SAMEBITS_LANEWISE wide_lanes multiply_wide(u64s a, std::uint64_t b) noexcept {
  constexpr std::uint64_t word = 0xffffffff;
  const u64s bottom = multiply_halves(a, broadcast(b));
  u64s middle = multiply_halves(a >> 32, broadcast(b)) + (bottom >> 32);
  u64s top = middle >> 32;
  if (b > word) {
    middle = multiply_halves(a, broadcast(b >> 32)) + (middle & word);
    top += multiply_halves(a >> 32, broadcast(b >> 32)) + (middle >> 32);
  }
  return {top, middle << 32 | (bottom & word)};
}

template <std::size_t Bytes = sizeof(u64s) / 2>
SAMEBITS_LANEWISE std::uint64_t sum_of_lanes(u64s v) noexcept {
  v += swap_lanes<Bytes>(v);
  if constexpr (Bytes == 8) {
    return v[0];
  } else {
    return sum_of_lanes<Bytes / 2>(v);
  }
}

// A masked access is assembly, into which the address sanitizer cannot see.
template <class T>
inline constexpr bool masks_access = tuning.has_masked_access && !has_address_sanitizer &&
                                     (sizeof(T) >= 4 || SAMEBITS_VECTOR_BYTES == 64);

template <class T, class V>
SAMEBITS_LANEWISE V load_partial(const T* from, std::size_t count, V fill) noexcept {
  if constexpr (masks_access<T>) {
    return masked_load(first_lanes<T>(count), from, fill);
  } else if constexpr (lanes<bits_t<T>> <= 4) {
    auto bits = as<vec<bits_t<T>>>(fill);
    SAMEBITS_UNROLL
    for (std::size_t i = 0; i < lanes<bits_t<T>>; ++i) {
      if (i < count) bits[i] = opaque_bits(as<bits_t<T>>(from[i]));
    }
    return as<V>(bits);
  } else {
    __builtin_memcpy(&fill, static_cast<const void*>(from),
                     smaller(count * sizeof(T), sizeof fill));
    return fill;
  }
}

template <class T, class V = vec<T>>
SAMEBITS_LANEWISE V load_partial(const T* from, std::size_t count) noexcept {
  if constexpr (masks_access<T>) {
    return masked_load<V>(first_lanes<T>(count), from);
  } else {
    return load_partial(from, count, V{});
  }
}

template <class T, class V>
SAMEBITS_LANEWISE void store_partial(T* to, V v, std::size_t count) noexcept {
  if constexpr (masks_access<T>) {
    masked_store(first_lanes<T>(count), to, v);
  } else if constexpr (lanes<bits_t<T>> <= 4) {
    SAMEBITS_UNROLL
    for (std::size_t i = 0; i < lanes<bits_t<T>>; ++i) {
      if (i < count) store(to + i, lane<bits_t<T>>(as<vec<bits_t<T>>>(v), i));
    }
  } else {
    __builtin_memcpy(static_cast<void*>(to), &v, smaller(count * sizeof(T), sizeof v));
  }
}

template <class T>
SAMEBITS_LANEWISE vec<T> load_where(mask<T> where, const T* from) noexcept {
  if constexpr (masks_access<T>) {
    return masked_load<vec<T>>(where, from);
  } else {
    vec<T> v{};
    for (std::size_t i = 0; i < lanes<T>; ++i) {
      if (is_true(where, i)) v[i] = from[i];
    }
    return v;
  }
}

template <class T>
SAMEBITS_LANEWISE void store_where(mask<T> where, T* to, vec<T> v) noexcept {
  if constexpr (masks_access<T>) {
    masked_store(where, to, v);
  } else {
    for (std::size_t i = 0; i < lanes<T>; ++i) {
      if (is_true(where, i)) to[i] = v[i];
    }
  }
}

template <class T>
SAMEBITS_LANEWISE half_vec<T> load_half(const void* from) noexcept {
  half_vec<T> v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

SAMEBITS_LANEWISE f64s load_widened(const float* from) noexcept {
  return extended(load_half<float>(from));
}

SAMEBITS_LANEWISE f64s load_widened(const double* from) noexcept { return load<double>(from); }

SAMEBITS_LANEWISE void store_narrowed(float* to, f64s v) noexcept { store(to, shortened(v)); }

/// GCC vectorises only steps that halve or double the width.
template <class To, class From, std::size_t Count>
SAMEBITS_LANEWISE void store_converted(
    void* to, const typename vector_of<From, Count * sizeof(From)>::type& v) noexcept {
  if constexpr (sizeof(To) != sizeof(From)) {
    constexpr std::size_t bytes = sizeof(To) > sizeof(From) ? 2 * sizeof(From) : sizeof(From) / 2;
    using next = std::make_signed_t<unsigned_of_size<bytes>>;
    store_converted<To, next, Count>(
        to, __builtin_convertvector(v, typename vector_of<next, Count * bytes>::type));
  } else if constexpr (real<To> && integer<From>) {
    const auto reals = __builtin_convertvector(v, typename vector_of<To, sizeof v>::type);
    __builtin_memcpy(to, &reals, sizeof reals);
  } else {
    __builtin_memcpy(to, &v, sizeof v);
  }
}

template <class To, class V>
SAMEBITS_LANEWISE void store_as(To* to, V v) noexcept {
  store_converted<To, lane_of<V>, lanes<lane_of<V>>>(to, v);
}
