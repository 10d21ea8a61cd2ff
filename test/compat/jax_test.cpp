#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include <samebits/compat/jax.hpp>

#include "compat/recorded.hpp"
#include "reference/frameworks.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace compat_jax_test {
namespace {

namespace sb = samebits;
namespace jax = samebits::jax;
using test::difference;
using test::hostile;
using test::message_of;
using test::recorded;
using test::vector_case;

jax::key read_key(vector_case& line) {
  const bool partitionable = line.decimal() != 0;
  const bool x64 = line.decimal() != 0;
  const jax::mode before = x64 ? jax::mode::before_0_5_x64 : jax::mode::before_0_5;
  const jax::mode since = x64 ? jax::mode::since_0_5_x64 : jax::mode::since_0_5;
  return {line.signed_decimal(), partitionable ? since : before};
}

std::vector<std::uint32_t> data_of(const std::vector<jax::key>& keys) {
  std::vector<std::uint32_t> words;
  for (const jax::key& key : keys) words.insert(words.end(), {key.data()[0], key.data()[1]});
  return words;
}

/// `a` and `b` are the bounds of `uniform`, or `a` is the probability of `bernoulli`.
void replay(const std::string& op, const jax::key& key, double a, double b,
            const recorded& result) {
  const auto bits = [&](auto& out) { jax::bits(hostile, key, out); };
  const auto uniform = [&](auto& out) { jax::uniform(hostile, key, a, b, out); };
  const auto normal = [&](auto& out) { jax::normal(hostile, key, out); };
  if (op == "bits_u32") {
    result.check_filled<std::uint32_t>(bits);
  } else if (op == "bits_u64") {
    result.check_filled<std::uint64_t>(bits);
  } else if (op == "uniform_f32") {
    result.check_filled<float>(uniform);
  } else if (op == "uniform_f64") {
    result.check_filled<double>(uniform);
  } else if (op == "normal_f32") {
    result.check_filled<float>(normal);
  } else if (op == "normal_f64") {
    result.check_filled<double>(normal, 4);
  } else if (op == "bernoulli_f64") {
    result.check_filled<bool>([&](auto& out) { jax::bernoulli(hostile, key, a, out); });
  } else if (op.starts_with("bernoulli")) {
    result.check_filled<std::uint8_t>(
        [&](auto& out) { jax::bernoulli(hostile, key, static_cast<float>(a), out); });
  } else {
    REQUIRE(op == "permutation");
    result.check_filled<std::int32_t>([&](auto& out) { jax::permutation(hostile, key, out); });
  }
}

TEST_CASE("JAX's keys and samplers, before and since 0.5.0") {
  test::replay_file("jax.txt", [](vector_case& line) {
    const std::string op = line.word();
    const jax::key key = read_key(line);
    const std::uint64_t argument = line.decimal();
    const recorded result{line};
    if (op == "key") {
      result.check(data_of({key}));
    } else if (op == "split") {
      result.check(data_of(jax::split(key, result.size() / 2)));
    } else if (op == "fold_in") {
      result.check(data_of({jax::fold_in(key, argument)}));
    } else {
      replay(op, key, static_cast<double>(argument) / 100, 1, result);
    }
  });
}

TEST_CASE("JAX sessions with derived keys, bounds and tails") {
  jax::key key{0, jax::mode::since_0_5};
  test::replay_file("jax_calls.txt", [&](vector_case& line) {
    const std::string op = line.word();
    if (op == "key") {
      key = read_key(line);
    } else if (op == "fold_in") {
      key = jax::fold_in(key, line.decimal());
    } else if (op == "subkey") {
      const std::uint64_t num = line.decimal();
      key = jax::subkey(key, num, line.decimal());
    } else {
      const bool bounded = op.starts_with("uniform");
      const double a = bounded || op.starts_with("bernoulli") ? std::stod(line.word()) : 0;
      const double b = bounded ? std::stod(line.word()) : 1;
      replay(op, key, a, b, recorded{line});
    }
  });
}

TEST_CASE_TEMPLATE("JAX's bits are the reference's at every size", Word, std::uint32_t,
                   std::uint64_t) {
  test::dice roll{sizeof(Word)};
  for (const jax::mode mode : {jax::mode::before_0_5_x64, jax::mode::since_0_5_x64}) {
    const bool partitionable = mode == jax::mode::since_0_5_x64;
    const jax::key key{roll.next(), mode};
    const auto expected = [&](std::uint64_t n, std::uint64_t i, std::size_t count) {
      return test::repeated(count, [&] {
        return reference::jax::bits<Word>({key.data()[0], key.data()[1]}, partitionable, n, i++);
      });
    };
    test::for_each_isa([&] {
      for (const std::size_t n : test::boundary_sizes(4096)) {
        CAPTURE(n);
        std::vector<Word> out(n);
        jax::bits(hostile, key, out);
        CHECK(difference(out, expected(n, 0, n)) == "");
      }
      // Arrays too long to hold are read in windows: at their ends, their middles, and where a
      // counter carries or a segment ends.
      constexpr std::uint64_t segment = 0xffffffff;
      for (const std::uint64_t n : {segment / 2, segment / 2 + 1, segment - 1, segment, segment + 1,
                                    2 * segment, 3 * segment + 1001}) {
        for (const std::uint64_t middle :
             {std::uint64_t{50}, n / 2, segment / 2, segment, n - 50}) {
          if (middle + 50 > n) continue;
          INFO(n << " elements, near " << middle);
          std::vector<Word> window(100);
          sb::detail::write_tiles(sb::detail::words_of_key<Word>(key, n), middle - 50,
                                  sb::detail::view_of(window));
          CHECK(difference(window, expected(n, middle - 50, 100)) == "");
        }
      }
    });
  }
}

TEST_CASE("JAX's permutation is the reference's") {
  for (const std::size_t n : {2U, 1625U, 1626U, 2'642'245U, 2'642'246U, 0xffffffffU}) {
    CHECK(sb::detail::jax_sort_rounds(n) == reference::jax::sort_rounds(n));
  }
  const sb::context<> threads{0, sb::threads{3}};
  for (const std::size_t n : {0U, 1U, 2U, 255U, 257U, 1626U, 150'001U}) {
    CAPTURE(n);
    std::vector<std::int32_t> out(n);
    jax::permutation(hostile, jax::key{n, jax::mode::before_0_5}, out);
    const reference::jax::pair data{0, static_cast<std::uint32_t>(n)};
    CHECK(difference(out, reference::jax::permutation(data, false, n)) == "");
    jax::permutation(threads, jax::key{n, jax::mode::since_0_5}, out);
    CHECK(difference(out, reference::jax::permutation(data, true, n)) == "");
  }
}

/// No recorded draw is this far out. The slack is for the rounding of x * x, which XLA has too.
TEST_CASE("JAX's double normals invert erf in every tail") {
  std::vector<std::uint64_t> words;
  for (int shift = 12; shift < 62; ++shift) words.push_back(std::uint64_t{5} << shift);
  test::for_each_isa([&] {
    std::vector<std::uint64_t> normals = words;
    sb::detail::map_in_place(sb::detail::jax_normal<double>{}, normals.size(),
                             sb::detail::bytes_at(normals.data()));
    for (std::size_t i = 0; i < words.size(); ++i) {
      const double x = static_cast<double>(words[i] >> 12) * 0x1p-51 + (0x1p-53 - 1);
      const double z = test::from_bits<double>(normals[i]) / std::numbers::sqrt2;
      const double tail = std::erfc(std::abs(z));
      CHECK(tail * (2 - tail) == doctest::Approx(1 - x * x).epsilon(1e-13).scale(0));
    }
  });
}

TEST_CASE("JAX's keys work at compile time") {
  constexpr jax::key_pair keys = jax::split(jax::key{0, jax::mode::since_0_5});
  static_assert(keys.first == jax::key::from_data({0x6b200159, 0x99ba4efe}, jax::mode::since_0_5));
  CHECK(keys.second == jax::split(jax::key{0, jax::mode::since_0_5}, 2)[1]);
}

TEST_CASE("JAX's calls refuse bad arguments before they write") {
  const jax::key key{1, jax::mode::before_0_5};
  std::vector<double> wide(3, 7);
  std::vector<float> narrow(3, 7);
  std::vector<std::uint8_t> bytes(257, 7);
  CHECK(message_of([&] { jax::normal(hostile, key, wide); }) ==
        "samebits::jax::normal: out has 64-bit elements, which JAX makes only with "
        "jax_enable_x64; give the key a mode that ends in _x64");
  CHECK(message_of([&] { jax::uniform(hostile, key, 1.0, 0.0, narrow); }) ==
        "samebits::jax::uniform: minval (1) is above maxval (0)");
  for (const float p : {-0.5F, 1.5F, std::numeric_limits<float>::quiet_NaN()}) {
    CHECK(message_of([&] { jax::bernoulli(hostile, key, p, bytes); }).ends_with("from 0 to 1"));
  }
  CHECK(message_of([&] { jax::permutation(hostile, key, bytes); }) ==
        "samebits::jax::permutation: out has 257 elements, but its element type holds nothing "
        "above 255");
  CHECK(message_of([&] { return jax::fold_in(key, 1LL << 32); }) ==
        "samebits::jax::fold_in: data is 4294967296; it must be at most 4294967295");
  CHECK(message_of([&] { return jax::split(key, -1); }) ==
        "samebits::jax::split: num is negative: -1");
  CHECK(message_of([&] { return jax::subkey(key, 2, 2); }) ==
        "samebits::jax::subkey: index is not below num: 2 of 2");
  CHECK(wide == std::vector<double>(3, 7));
  CHECK(narrow == std::vector<float>(3, 7));
  CHECK(bytes == std::vector<std::uint8_t>(257, 7));

  jax::bernoulli(hostile, key, 0.0F, bytes);
  CHECK(bytes == std::vector<std::uint8_t>(257, 0));
  jax::bernoulli(hostile, key, 1.0F, bytes);
  CHECK(bytes == std::vector<std::uint8_t>(257, 1));
}

}  // namespace
}  // namespace compat_jax_test
