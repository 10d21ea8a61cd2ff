// The bins of many numbers at once, between even edges.

#if SAMEBITS_VECTOR_BYTES != 0

/// `rank` for each lane.
SAMEBITS_LANEWISE vec<std::int64_t> lane_ranks(f64s x) noexcept {
  const auto magnitude = as<vec<std::int64_t>>(as<u64s>(x) & ~float_format<double>::sign);
  return as<vec<std::int64_t>>(x) < 0 ? -magnitude : magnitude;
}

#endif

/// Writes the bins of whole vectors, up to one whose guesses the edges do not all confirm. Returns
/// how many it wrote.
template <real T>
SAMEBITS_ENTRY std::size_t guess_bins([[maybe_unused]] const even_bin_finder& bins,
                                      [[maybe_unused]] const T* x,
                                      [[maybe_unused]] std::size_t count,
                                      [[maybe_unused]] std::uint64_t* out) noexcept {
  std::size_t i = 0;
#if SAMEBITS_VECTOR_BYTES != 0
  const f64s low = broadcast(bins.low);
  const f64s step = broadcast(bins.step);
  const f64s scale = broadcast(bins.scale);
  const f64s shifter = broadcast(0x1.8p52);  // adding it rounds to a whole number
  const u64s none = broadcast(std::uint64_t{bins.count});
  const auto least = lane_ranks(low);
  const auto greatest = lane_ranks(broadcast(bins.high));
  for (; i + lanes<double> <= count; i += lanes<double>) {
    f64s number;
    if constexpr (sizeof(T) == 4) {
      number = load_widened(x + i);
    } else {
      number = load<double>(x + i);
    }
    // Just under a half, so that a number on an edge does not tie.
    const f64s position =
        subtract(multiply(subtract(number, low), scale), broadcast(0x1.ffffffp-2));
    const f64s shifted = add(position, shifter);
    const u64s bin = as<u64s>(shifted) - as<u64s>(shifter);
    const f64s steps = subtract(shifted, shifter);
    const auto key = lane_ranks(number);
    const auto lower = lane_ranks(add(low, multiply(steps, step)));
    const auto upper = lane_ranks(add(low, multiply(add(steps, broadcast(1.0)), step)));
    const auto outside = (key < least) | (key > greatest);
    if (any_set(as<u64s>(~(outside | ((bin < none) & (lower <= key) & (key < upper)))))) break;
    store(out + i, outside != 0 ? none : bin);
  }
#endif
  return i;
}
