// Engines, streams and the standard adaptor.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/random/bit_generator.hpp>
#include <samebits/random/bits.hpp>

#include "reference/rng.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/vectors.hpp"

namespace random_rng_test {
namespace {

namespace sb = samebits;
using test::message_of;

static_assert(sb::philox4x32::block({}, {})[0] == 0x6627e8d5);
static_assert(sb::philox4x64::block({}, {})[0] == 0x16554d9eca36314c);
static_assert(sb::threefry4x32::block({}, {})[0] == 0x9c6ca96a);
static_assert(sb::threefry4x64::block({}, {})[0] == 0x09218ebde6c85537);

static_assert(sizeof(sb::rng<>) == 16 && std::is_trivially_copyable_v<sb::rng<>>);
static_assert(sb::context<>{42}.rng("a").child(1) == sb::rng<>{42}.child("a").child(1U));
static_assert(std::uniform_random_bit_generator<sb::bit_generator<>>);
static_assert(std::uniform_random_bit_generator<sb::bit_generator<sb::threefry4x64>>);

template <class Engine, class Reference>
void check_known_answers(const std::string& name) {
  CAPTURE(name);
  int cases = 0;
  for (test::vector_case& line : test::read_vectors("engines.txt")) {
    if (line.word() != name) continue;
    ++cases;
    typename Engine::counter_type counter{};
    typename Engine::key_type key{};
    typename Reference::block_type expected{};
    for (auto& word : counter.word) word = line.value<typename Reference::word>();
    for (auto& word : key.word) word = line.value<typename Reference::word>();
    for (auto& word : expected) word = line.value<typename Reference::word>();
    CHECK(test::difference(Engine::block(key, counter).word, expected) == "");
    CHECK(test::difference(Reference::block(std::to_array(key.word), std::to_array(counter.word)),
                           expected) == "");
  }
  CHECK(cases == 8);
}

}  // namespace

TEST_CASE("the engines give Random123's blocks") {
  check_known_answers<sb::philox4x32, reference::philox4x32>("philox4x32_10");
  check_known_answers<sb::philox4x64, reference::philox4x64>("philox4x64_10");
  check_known_answers<sb::threefry4x32, reference::threefry4x32>("threefry4x32_20");
  check_known_answers<sb::threefry4x64, reference::threefry4x64>("threefry4x64_20");
}

TEST_CASE("random paths lead to the reference's streams") {
  test::dice roll{1};
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const std::uint64_t seed = roll.next();
    std::string name(roll.below(50), '\0');
    for (char& letter : name) letter = static_cast<char>(roll.next());
    const auto small = static_cast<std::int8_t>(roll.next());
    const std::uint64_t large = roll.next();
    const std::uint64_t attempt = roll.size(40);
    const auto actual = sb::context<>{seed}.rng(name).child(small).child(large).retry(attempt);
    const auto expected =
        reference::stream<>::of_seed(seed).child(name).child(small).child(large).retry(attempt);
    CHECK(test::difference(actual.identity().word, expected.identity) == "");
    CHECK(sb::rng<>{actual.identity()} == actual);
  }
}

TEST_CASE("a label counts by its value, not its type") {
  const sb::rng<> root{7};
  CHECK(root.child(std::int8_t{-3}) == root.child(-3LL));
  CHECK(root.child(std::uint8_t{200}) == root.child(200));
  CHECK(root.child("name") == root.child(std::string{"name"}));
  CHECK(root.child("\xc3\xa9") == root.child(std::string_view{"\xc3\xa9"}));
  CHECK(root.retry(0) == root);
  CHECK(sb::rng<>{-1} == sb::rng<>{UINT64_MAX});
  CHECK(sb::context<>{}.rng() == sb::rng<>{0});
  CHECK(message_of([&] { return root.child(static_cast<const char*>(nullptr)); }) ==
        "samebits::rng::child: the name is a null pointer");
}

TEST_CASE("labels that look alike give different streams") {
  const sb::rng<> root{1};
  std::vector<sb::rng<>> streams{root,
                                 sb::rng<>{0},
                                 sb::rng<>{(1ULL << 32) + 1},
                                 root.child(-1),
                                 root.child(UINT64_MAX),
                                 root.child(UINT32_MAX),
                                 root.child("1"),
                                 root.child("ab"),
                                 root.child("a").child("b"),
                                 root.child(1).child(2),
                                 root.child(2).child(1),
                                 root.child(0).child(0)};
  for (std::size_t i = 0; i < 1000; ++i) {
    streams.insert(streams.end(),
                   {root.child(i), root.retry(i + 1), root.child(std::string(i, '\0'))});
  }
  std::vector<std::array<std::uint32_t, 4>> identities;
  identities.reserve(streams.size());
  for (const sb::rng<>& stream : streams)
    identities.push_back(std::to_array(stream.identity().word));
  std::sort(identities.begin(), identities.end());
  CHECK(std::adjacent_find(identities.begin(), identities.end()) == identities.end());
}

TEST_CASE_TEMPLATE("every bit of the identity reaches the blocks", Engine, sb::philox4x32,
                   sb::philox4x64, sb::threefry4x32, sb::threefry4x64) {
  for (std::size_t bit = 0; bit < 128; ++bit) {
    sb::rng_identity identity{};
    identity[bit / 32] = 1U << (bit % 32);
    CHECK(sb::rng<Engine>{identity}.block(0) != sb::rng<Engine>{sb::rng_identity{}}.block(0));
  }
}

TEST_CASE_TEMPLATE("bit_generator reads the stream in order, and discards at once", Engine,
                   sb::philox4x32, sb::threefry4x64) {
  const sb::rng<Engine> stream{3};
  sb::bit_generator generator{stream};
  const sb::bits<typename decltype(generator)::result_type> word;
  test::dice roll{1};
  std::uint64_t position = 0;
  for (int step = 0; step < 500; ++step) {
    const std::uint64_t skip = step % 50 == 49 ? roll.next() : roll.size(3);
    generator.discard(skip);
    position += skip;
    for (std::size_t draws = roll.below(7); draws != 0; --draws) {
      CHECK(generator() == word(stream, position++));
    }
    CHECK(generator.position() == position);
  }

  sb::bit_generator other{stream};
  CHECK(other != generator);
  other.discard(position);
  CHECK(other == generator);
  CHECK(message_of([&] { other.discard(-2); }) ==
        "samebits::bit_generator::discard: the count is negative: -2");
}

}  // namespace random_rng_test
