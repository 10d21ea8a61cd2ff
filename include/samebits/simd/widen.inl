// Floats as doubles. It is a template so that only the programs that use it compile it.

template <std::same_as<float> Float>
SAMEBITS_ENTRY void widen_all(const Float* from, std::size_t count, double* to) noexcept {
  std::size_t i = 0;
#if SAMEBITS_VECTOR_BYTES != 0
  using format = float_format<double>;
  for (; i + lanes<double> <= count; i += lanes<double>) {
    prefetch(from + i, 4096);
    const auto bits = as<u64s>(load_widened(from + i));
    const auto magnitude = as<vec<std::int64_t>>(bits & ~format::sign);
    store(to + i, magnitude > std::int64_t{format::infinity} ? broadcast(format::nan) : bits);
  }
#endif
  for (; i < count; ++i) to[i] = convert<double>(from[i]);
}
