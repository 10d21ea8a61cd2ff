// The rounds of Philox and Threefry (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as
// easy as 1, 2, 3", 2011), on `Ways` independent sets of four words. `V` is one word or a vector of
// them. Taking the sets together hides the latency of each round.

template <class Word, class V, std::size_t Ways>
SAMEBITS_LANEWISE constexpr void philox_rounds(words<Word, 2> key, V (&x)[Ways][4]) noexcept {
  using constants = philox_constants<Word>;
  SAMEBITS_UNROLL
  for (int round = 0; round < 10; ++round) {
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      V(&w)[4] = x[way];
      const auto a = multiply_wide(w[0], constants::multiplier0);
      const auto b = multiply_wide(w[2], constants::multiplier1);
      w[0] = b.high ^ w[1] ^ key[0];
      w[1] = b.low;
      w[2] = a.high ^ w[3] ^ key[1];
      w[3] = a.low;
      if (round >= 2) {  // the first rounds have parts that all blocks share
        in_turn(w[0]);
        in_turn(w[2]);
      }
    }
    key[0] += constants::increment0;
    key[1] += constants::increment1;
  }
}

template <class Word, class V>
SAMEBITS_LANEWISE constexpr void threefry_mix(V& a, V& b, int rotation) noexcept {
  a += b;
  b = (b << rotation | b >> (bit_count<Word> - rotation)) ^ a;
}

template <class Word, class V, std::size_t Ways>
SAMEBITS_LANEWISE constexpr void threefry_rounds(words<Word, 4> key, V (&x)[Ways][4]) noexcept {
  using constants = threefry_constants<Word>;
  const Word extended[5] = {key[0], key[1], key[2], key[3],
                            constants::parity ^ key[0] ^ key[1] ^ key[2] ^ key[3]};
  SAMEBITS_UNROLL
  for (unsigned round = 0; round <= 20; ++round) {
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way) {
      V(&w)[4] = x[way];
      if (round % 4 == 0) {
        const unsigned injection = round / 4;
        w[0] += extended[injection % 5];
        w[1] += extended[(injection + 1) % 5];
        w[2] += extended[(injection + 2) % 5];
        w[3] += extended[(injection + 3) % 5] + injection;
      }
      if (round < 20) {
        threefry_mix<Word>(w[0], w[round % 2 == 0 ? 1 : 3], constants::rotation(round, 0));
        threefry_mix<Word>(w[2], w[round % 2 == 0 ? 3 : 1], constants::rotation(round, 1));
      }
    }
  }
}
