// The bins of many numbers at once, between even edges.

/// Writes the bins of whole vectors, up to one whose guesses the edges do not all confirm. Returns
/// how many it wrote.
template <real T>
SAMEBITS_ENTRY std::size_t guess_bins(const even_bin_finder& bins, const T* x, std::size_t count,
                                      std::uint64_t* out) noexcept {
  std::size_t i = 0;
  const f64s low = broadcast(bins.low);
  const f64s step = broadcast(bins.step);
  const f64s scale = broadcast(bins.scale);
  const f64s shifter = broadcast(0x1.8p52);  // adding it rounds to a whole number
  const u64s none = broadcast(std::uint64_t{bins.count});
  for (; has_lanes && i + lanes<double> <= count; i += lanes<double>) {
    const f64s number = load_widened(x + i);
    // Just under a half, so that a number on an edge does not tie.
    const f64s position =
        subtract(multiply(subtract(number, low), scale), broadcast(0x1.ffffffp-2));
    const f64s shifted = add(position, shifter);
    const u64s bin = as<u64s>(shifted) - as<u64s>(shifter);
    const f64s steps = subtract(shifted, shifter);
    const f64s lower = add(low, multiply(steps, step));
    const f64s upper = add(low, multiply(add(steps, broadcast(1.0)), step));
    const mask<double> inside = is_at_least(number, low) & is_at_most(number, bins.high);
    const mask<double> in_bin =
        is_less(bin, none) & is_at_least(number, lower) & is_less(number, upper);
    if (any(inside & !in_bin)) break;
    store(out + i, select(inside, bin, none));
  }
  return i;
}
