// Runs of consecutive engine blocks.

/// Writes the blocks held as four vectors of words, one block after another.
template <class Word>
SAMEBITS_LANEWISE void store_blocks(std::byte* out, const vec<Word> (&x)[4]) noexcept {
  const vec_pair<Word> even = interleave<Word>(x[0], x[2]);
  const vec_pair<Word> odd = interleave<Word>(x[1], x[3]);
  const vec_pair<Word> front = interleave<Word>(even.first, odd.first);
  const vec_pair<Word> back = interleave<Word>(even.second, odd.second);
  store(out, front.first);
  store(out + sizeof x[0], front.second);
  store(out + 2 * sizeof x[0], back.first);
  store(out + 3 * sizeof x[0], back.second);
}

/// The same for 32-bit words that are the low halves of 64-bit lanes.
SAMEBITS_LANEWISE void store_half_blocks(std::byte* out, const u64s (&x)[4]) noexcept {
  const vec_pair<std::uint64_t> blocks = interleave<std::uint64_t>(
      (x[0] & 0xffffffffU) | x[1] << 32, (x[2] & 0xffffffffU) | x[3] << 32);
  store(out, blocks.first);
  store(out + sizeof x[0], blocks.second);
}

/// Writes whole groups of blocks while `count` has room for one, and returns how many blocks.
template <std::size_t Ways, cipher Cipher, class Word, class Key>
SAMEBITS_LANEWISE std::size_t fill_groups(Key key, words<Word, 4> counter, std::size_t count,
                                          std::byte* out, const void* next, Word stride) noexcept {
  using held = std::conditional_t<Cipher == cipher::philox, std::uint64_t, Word>;
  vec<held> indices = lane_numbers<held>() * held{stride} + held{counter[0]};
  std::size_t done = 0;
  for (; done + Ways * lanes<held> <= count; done += Ways * lanes<held>) {
    vec<held> x[Ways][4];
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      x[way][0] = indices;
      indices += held{lanes<held>} * stride;
      x[way][1] = broadcast<held>(counter[1]);
      x[way][2] = broadcast<held>(counter[2]);
      x[way][3] = broadcast<held>(counter[3]);
    }
    SAMEBITS_UNROLL
    for (std::size_t line = 0; line < Ways * lanes<held> * sizeof counter; line += cache_line) {
      read_ahead(next, done * sizeof counter + line);
    }
    if constexpr (Cipher == cipher::philox) {
      philox_rounds(key, x);
    } else {
      threefry_rounds(key, x);
    }
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      std::byte* const to = out + (done + way * lanes<held>)*sizeof counter;
      if constexpr (Cipher == cipher::philox) {
        store_half_blocks(to, x[way]);
      } else {
        store_blocks<Word>(to, x[way]);
      }
    }
  }
  return done;
}

/// Writes the blocks at `count` counters, `stride` apart, among which word 0 does not wrap. The
/// vector code meanwhile fetches as many bytes at `next`.
template <cipher Cipher, class Word>
SAMEBITS_ENTRY void fill_blocks(typename builtin_engine<Cipher, Word>::key_type key,
                                words<Word, 4> counter, std::size_t count, std::byte* out,
                                [[maybe_unused]] const void* next,
                                std::uint32_t stride = 1) noexcept {
  std::size_t done = 0;
  // No vector unit has a 128-bit product, and building one is no faster than the scalar multiplier.
  if constexpr (has_lanes && (Cipher == cipher::threefry || sizeof(Word) == 4)) {
    constexpr std::size_t group = 2 * lanes<Word>;
    constexpr std::size_t ways = Cipher == cipher::threefry ? 2 : 4;  // Philox has wider lanes
    done = fill_groups<ways, Cipher>(key, counter, count, out, next, Word{stride});
    if (count - done > 4) {  // a whole group is quicker than that many single blocks
      std::byte last[group * sizeof counter];
      counter[0] += static_cast<Word>(done * stride);
      fill_blocks<Cipher>(key, counter, group, last, next, stride);
      __builtin_memcpy(out + done * sizeof counter, last,
                       opaque_bits((count - done) * sizeof counter));
      return;
    }
  }
  counter[0] += static_cast<Word>(done * stride);
  for (; done < count; ++done, counter[0] += stride) {
    store(out + done * sizeof counter, builtin_engine<Cipher, Word>::block(key, counter));
  }
}
