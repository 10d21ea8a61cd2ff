// Applies a dropout mask.

namespace sampling {

/// `dropped` is 0 or 1.
template <real T>
SAMEBITS_LANEWISE vec<T> after_dropout(vec<T> x, vec<bits_t<T>> dropped, T scale) noexcept {
  const vec<T> kept = with_canonical_nans<T>(multiply(x, broadcast(scale)));
  return as<vec<T>>(as<vec<bits_t<T>>>(kept) & (dropped - 1));
}

template <real T>
SAMEBITS_ENTRY void drop_all(const T* x, const bits_t<T>* dropped, T scale, std::size_t count,
                             T* out) noexcept {
  std::size_t i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) {
    prefetch(x + i, 4096);
    prefetch(out + i, 4096);
    store(out + i, after_dropout<T>(load<T>(x + i), load<bits_t<T>>(dropped + i), scale));
  }
  if (has_lanes && i != count)
    scalar::sampling::drop_all(x + i, dropped + i, scale, count - i, out + i);
}

}  // namespace sampling
