// What the networks' kernels need of a vector. Choices are made on the bits, where no fast-math
// mode can reason about them.

template <real T>
using words_of = vec<bits_t<T>>;

template <real T>
SAMEBITS_LANEWISE vec<T> get(const T* from, [[maybe_unused]] std::size_t count) noexcept {
  if constexpr (lanes<T> == 1) {
    return *from;
  } else {
    return count == lanes<T> ? load<T>(from) : load_stored(from, count);
  }
}

/// Stores values that were only copied.
template <real T>
SAMEBITS_LANEWISE void put_bits(T* to, vec<T> v, [[maybe_unused]] std::size_t count) noexcept {
  if constexpr (lanes<T> == 1) {
    *to = v;
  } else if (count == lanes<T>) {
    store(to, v);
  } else {
    store_rounded(to, v, count);
  }
}

/// Stores values that were computed.
template <real T>
SAMEBITS_LANEWISE void put(T* to, vec<T> v, std::size_t count) noexcept {
  put_bits<T>(to, with_canonical_nans<T>(v), count);
}

template <real T>
SAMEBITS_LANEWISE words_of<T> to_words(vec<T> v) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return to_bits(v);
#else
  return as<words_of<T>>(math::hidden(as<u64s>(v)));
#endif
}

template <real T>
SAMEBITS_LANEWISE vec<T> from_words(words_of<T> bits) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return from_bits<T>(bits);
#else
  return as<vec<T>>(math::hidden(as<u64s>(bits)));
#endif
}

/// Whether any lane of either is infinite or NaN, or has its sign bit set.
template <real T>
SAMEBITS_LANEWISE bool any_special(vec<T> a, vec<T> b) noexcept {
  constexpr bits_t<T> limit = float_format<T>::infinity;
#if SAMEBITS_VECTOR_BYTES == 0
  return to_words<T>(a) >= limit || to_words<T>(b) >= limit;
#else
  return any_set(as<u64s>((to_words<T>(a) >= limit) | (to_words<T>(b) >= limit)));
#endif
}

/// `yes` in the lanes where the bits of `x` are below `limit`, and else `no`.
template <real T>
SAMEBITS_LANEWISE vec<T> if_bits_below(vec<T> x, bits_t<T> limit, vec<T> yes, vec<T> no) noexcept {
  return from_words<T>(to_words<T>(x) < limit ? to_words<T>(yes) : to_words<T>(no));
}

template <real T>
SAMEBITS_LANEWISE vec<T> negated(vec<T> x) noexcept {
  return from_words<T>(to_words<T>(x) ^ float_format<T>::sign);
}

/// The smaller of `limit` and `a`, which is not negative. NaN stays NaN.
template <real T>
SAMEBITS_LANEWISE vec<T> capped(vec<T> a, T limit) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return from_bits<T>(is_nan(a) ? to_bits(a) : smaller(to_bits(a), to_bits(limit)));
#else
  return lesser(broadcast(limit), a);
#endif
}

/// `gradient` times the slope of tanh where its value is y.
template <real T>
SAMEBITS_LANEWISE vec<T> through_tanh(vec<T> gradient, vec<T> y) noexcept {
  return multiply(gradient, subtract(broadcast(T{1}), multiply(y, y)));
}

template <real T>
SAMEBITS_LANEWISE vec<T> through_sigmoid(vec<T> gradient, vec<T> y) noexcept {
  return multiply(gradient, multiply(y, subtract(broadcast(T{1}), y)));
}
