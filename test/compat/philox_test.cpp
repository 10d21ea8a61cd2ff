// cuRAND's Philox and C++26's.
#include <doctest/doctest.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <ios>
#include <random>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/compat/curand.hpp>
#include <samebits/compat/cxx26.hpp>

#include "compat/recorded.hpp"
#include "reference/frameworks.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace compat_philox_test {
namespace {

namespace cxx26 = samebits::cxx26;
using samebits::curand::philox_state;
using test::difference;
using test::hostile;
using test::message_of;
using test::recorded;
using test::repeated;
using test::vector_case;

/// The first `n` values of calls that give several each.
template <class Draw>
auto flattened(std::size_t n, const Draw& draw) {
  std::vector<typename decltype(draw())::word_type> values;
  while (values.size() < n) {
    for (const auto value : draw().word) values.push_back(value);
  }
  values.resize(n);
  return values;
}

TEST_CASE("cuRAND's Philox, singly and in bulk") {
  test::replay_file("curand_philox.txt", [](vector_case& line) {
    const std::string op = line.word();
    philox_state single{line.decimal(), line.decimal(), line.decimal()};
    philox_state bulk = single;
    const recorded result{line};
    const std::size_t n = result.size();
    if (op == "curand4") {
      result.check(flattened(n, [&] { return single.next4(); }));
      return;
    }
    if (op == "curand") {
      result.check(repeated(n, [&] { return single.next(); }));
      result.check_filled<std::uint32_t>([&](auto& out) { bulk.next(hostile, out); });
    } else if (op == "curand_uniform") {
      result.check(repeated(n, [&] { return single.uniform(); }));
      result.check_filled<float>([&](auto& out) { bulk.uniform(hostile, out); });
    } else if (op == "curand_uniform_double") {
      result.check(repeated(n, [&] { return single.uniform_double(); }));
      result.check_filled<double>([&](auto& out) { bulk.uniform_double(hostile, out); });
    } else {
      result.check(flattened(n, [&] { return single.uniform2_double(); }));
      result.check_filled<double>([&](auto& out) { bulk.uniform2_double(hostile, out); });
    }
    CHECK(bulk.next4() == single.next4());
  });
}

TEST_CASE("cuRAND's Philox is the reference's from any offset") {
  test::dice roll{3};
  for (const std::size_t n : test::boundary_sizes(16384)) {
    // A counter word carries within the output; with the last subsequence, so do they all.
    const std::uint64_t offset = (n % 2 == 0 ? 0 : std::uint64_t{1} << 34) - 1 - roll.below(n + 1);
    const std::uint64_t subsequence = n % 3 == 0 ? ~std::uint64_t{0} : roll.next();
    const std::uint64_t seed = roll.next();
    INFO(n << " words from " << offset);
    philox_state start{seed, subsequence - 1, offset};
    start.skipahead_sequence(1);
    reference::philox_words<std::uint32_t> words{
        {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)}, {}};
    words.skip_blocks((__uint128_t{subsequence} << 64) + offset / 4);
    for (std::uint64_t i = 0; i < offset % 4; ++i) words();
    for (int quarter = 0; quarter < 3; ++quarter) {
      start.skipahead(std::uint64_t{1} << 63);
      start.skipahead(std::uint64_t{1} << 63);
      words.skip_blocks(std::uint64_t{1} << 62);
    }
    const std::vector<std::uint32_t> expected = repeated(n, [&] { return words(); });
    std::size_t i = 0;
    const std::vector<float> uniforms =
        repeated(n, [&] { return static_cast<float>(expected[i++]) * 0x1p-32F + 0x1p-33F; });
    test::for_each_isa([&] {
      std::vector<std::uint32_t> bits(n);
      std::vector<float> out(n);
      philox_state{start}.next(hostile, bits);
      philox_state{start}.uniform(hostile, out);
      CHECK(difference(bits, expected) == "");
      CHECK(difference(out, uniforms) == "");
    });
  }
}

TEST_CASE("cuRAND's state refuses negative positions") {
  CHECK(message_of([] { return philox_state{1, -1}; }) ==
        "samebits::curand::philox_state: subsequence is negative: -1");
  CHECK(message_of([] { return philox_state{1, 0, -2}; }) ==
        "samebits::curand::philox_state: offset is negative: -2");
  CHECK(message_of([] { philox_state{1}.skipahead(-3); }) ==
        "samebits::curand::skipahead: n is negative: -3");
}

static_assert(std::uniform_random_bit_generator<cxx26::philox4x32>);
static_assert(cxx26::philox4x32::max() == 0xffffffff && cxx26::philox4x32{0}() == 0x6627e8d5);
static_assert(cxx26::philox4x32::multipliers[1] == 0xd2511f53);

TEST_CASE("C++26's required values") {
  test::replay_file("std_philox.txt", [](vector_case& line) {
    const auto check = [&](auto engine) {
      CHECK(engine.default_seed == line.decimal());
      const std::size_t calls = line.decimal();
      CHECK(repeated(calls, [&] { return engine(); }).back() == line.decimal());
    };
    line.word() == "philox4x32" ? check(cxx26::philox4x32{}) : check(cxx26::philox4x64{});
  });
}

TEST_CASE_TEMPLATE("C++26's engines are the reference's Philox", Word, std::uint32_t,
                   std::uint64_t) {
  using engine = std::conditional_t<sizeof(Word) == 4, cxx26::philox4x32, cxx26::philox4x64>;
  constexpr Word last = ~Word{0};
  std::seed_seq sequence{1, 2, 3};
  std::array<Word, 2> key{};
  std::array<std::uint32_t, sizeof key / 4> parts{};
  sequence.generate(parts.begin(), parts.end());
  key = std::bit_cast<std::array<Word, 2>>(parts);

  engine actual{sequence};
  actual();
  actual.set_counter({last, last, last, last - 2});
  reference::philox_words<Word> expected{key, {last - 2, last, last, last}};
  CHECK(difference(repeated(30, [&] { return actual(); }),
                   repeated(30, [&] { return expected(); })) == "");
}

using philox2x32 = cxx26::philox_engine<std::uint32_t, 32, 2, 10, 0xd256d193, 0x9e3779b9>;
using philox2x64 =
    cxx26::philox_engine<std::uint64_t, 64, 2, 10, 0xd2b74407b1ce6e93, 0x9e3779b97f4a7c15>;

/// Its counter wraps after 2^20 blocks.
using narrow_philox = cxx26::philox_engine<std::uint32_t, 5, 4, 7, 13, 21, 27, 7>;

TEST_CASE("C++26's engine gives the known answers for other parameters") {
  narrow_philox narrow{5};
  CHECK(repeated(8, [&] { return narrow(); }) ==
        std::vector<std::uint32_t>{7, 2, 22, 26, 11, 7, 2, 15});  // GCC 16's
  CHECK(philox2x32{0}() == 0xff1dae59);                           // Random123's
  CHECK(philox2x64{0}() == 0xca00a0459843d731);
}

TEST_CASE_TEMPLATE("discard, generate and the text form agree with single calls", Engine,
                   cxx26::philox4x32, cxx26::philox4x64, philox2x32, narrow_philox) {
  Engine single{5};
  std::array<typename Engine::result_type, Engine::word_count> near_the_end{};
  near_the_end.fill(Engine::max());
  near_the_end.back() -= 20;
  single.set_counter(near_the_end);
  for (const std::size_t n : test::boundary_sizes(2048)) {
    CAPTURE(n);
    Engine skipping = single;
    Engine bulk = single;
    std::stringstream text;
    text << std::hex << single;
    Engine read;
    text >> read;
    CHECK((text.flags() & std::ios_base::hex) != 0);
    CHECK(read == single);

    const auto expected = repeated(n, [&] { return single(); });
    std::vector<typename Engine::result_type> out(n);
    bulk.generate(hostile, out);
    skipping.discard(n);
    CHECK(difference(out, expected) == "");
    CHECK(difference(repeated(n, [&] { return read(); }), expected) == "");
    CHECK(bulk == single);
    CHECK(skipping == single);
    CHECK(skipping() == Engine{single}());
  }
}

TEST_CASE("C++26's text form, and bad text") {
  cxx26::philox4x32 engine{9};
  engine.discard(6);
  std::ostringstream text;
  text << engine;
  CHECK(text.str() == "9 0 2 0 0 0 1");
  for (const char* bad : {"9 0 2 0 0 0", "9 0 2 0 0 0 4", "4294967296 0 2 0 0 0 1", "9 x"}) {
    cxx26::philox4x32 kept = engine;
    std::istringstream in{bad};
    CHECK((in >> kept).fail());
    CHECK(kept == engine);
  }
}

}  // namespace
}  // namespace compat_philox_test
