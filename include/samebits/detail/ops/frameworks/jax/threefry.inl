// Threefry2x32-20, which the library has no engine for, on `Ways` independent pairs of words.

template <class V, std::size_t Ways>
SAMEBITS_LANEWISE constexpr void threefry2x32_rounds(word_pair key, V (&x)[Ways][2]) noexcept {
  constexpr int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::uint32_t extended[3] = {key[0], key[1],
                                     threefry_constants<std::uint32_t>::parity ^ key[0] ^ key[1]};
  SAMEBITS_UNROLL
  for (unsigned round = 0; round <= 20; ++round) {
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      if (round % 4 == 0) {
        x[way][0] += extended[round / 4 % 3];
        x[way][1] += extended[(round / 4 + 1) % 3] + round / 4;
      }
      if (round < 20) threefry_mix<std::uint32_t>(x[way][0], x[way][1], rotations[round % 8]);
    }
  }
}

/// Writes the first `count` words of a run. A 64-bit word is both outputs, the first one high.
template <class Word>
SAMEBITS_ENTRY void write_threefry_run(threefry_run run, std::size_t count,
                                       std::byte* out) noexcept {
  constexpr std::size_t ways = has_lanes ? 4 : 1;
  constexpr std::size_t batch = ways * lanes<std::uint32_t>;
  alignas(cache_line) std::byte last[batch * sizeof(Word)];
  u32s steps = lane_numbers<std::uint32_t>();
  for (std::size_t done = 0; done < count; done += batch) {
    u32s x[ways][2];
    SAMEBITS_UNROLL
    for (auto& counter : x) {
      counter[0] = (steps & run.first_counts) + run.counter[0];
      counter[1] = steps + run.counter[1];
      steps += std::uint32_t{lanes<std::uint32_t>};
    }
    threefry2x32_rounds(run.key, x);
    std::byte* const to = count - done < batch ? last : out + done * sizeof(Word);
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < ways; ++way) {
      if constexpr (sizeof(Word) == 4) {
        store(to + way * sizeof(u32s), (x[way][0] & run.keeps[0]) ^ (x[way][1] & run.keeps[1]));
      } else {
        const vec_pair<std::uint32_t> both = interleave<std::uint32_t>(x[way][1], x[way][0]);
        store(to + 2 * way * sizeof(u32s), both.first);
        store(to + (2 * way + 1) * sizeof(u32s), both.second);
      }
    }
    if (to == last)
      __builtin_memcpy(out + done * sizeof(Word), last, (count - done) * sizeof(Word));
  }
}
