// One generation of MT19937 (Matsumoto and Nishimura, 1998).

/// Replaces the state by the next, and writes its tempered words.
SAMEBITS_ENTRY inline void twist_state(std::uint32_t* state, std::uint32_t* tempered) noexcept {
  // Laid end to end, the two generations need no wrapping index. A word depends on none that is
  // nearer than 227 places, so whole vectors can be made at once.
  alignas(cache_line) std::uint32_t both[2 * twister_size];
  __builtin_memcpy(both, state, twister_size * sizeof *state);
  for (std::size_t i = 0; i < twister_size; i += lanes<std::uint32_t>) {
    const u32s joined = (load<std::uint32_t>(both + i) & 0x80000000U) |
                        (load<std::uint32_t>(both + i + 1) & 0x7fffffffU);
    u32s y = load<std::uint32_t>(both + i + 397) ^ joined >> 1 ^ (-(joined & 1) & 0x9908b0dfU);
    store(both + twister_size + i, y);
    store(state + i, y);
    y ^= y >> 11;
    y ^= y << 7 & 0x9d2c5680U;
    y ^= y << 15 & 0xefc60000U;
    store(tempered + i, y ^ y >> 18);
  }
}
