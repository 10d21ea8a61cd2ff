// Floats as doubles, and 16-bit floats as floats.

template <stored_real From, real To>
SAMEBITS_ENTRY void widen_all(const From* from, std::size_t count, To* to) noexcept {
  std::size_t i = 0;
  for (; i + lanes<To> <= count; i += lanes<To>) {
    read_ahead(from + i, 4096);
    if constexpr (real16<From>) {
      store(to + i, with_canonical_nans<To>(load_stored(from + i)));
    } else {
      store(to + i, with_canonical_nans<To>(load_widened(from + i)));
    }
  }
  for (; i < count; ++i) to[i] = convert<To>(from[i]);
}
