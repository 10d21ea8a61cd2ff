// NumPy, and the other streams of MT19937: Python's and PyTorch's.
#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <samebits/compat/numpy.hpp>
#include <samebits/compat/python.hpp>
#include <samebits/compat/pytorch.hpp>

#include "compat/recorded.hpp"
#include "reference/frameworks.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace compat_numpy_test {
namespace {

namespace sb = samebits;
namespace np = samebits::numpy;
using test::difference;
using test::hostile;
using test::message_of;
using test::recorded;
using test::repeated;
using test::vector_case;

TEST_CASE("NumPy's SeedSequence") {
  test::replay_file("numpy_seedseq.txt", [](vector_case& line) {
    const std::uint64_t low = line.decimal();
    const std::uint64_t high = line.decimal();
    const std::int64_t child = line.signed_decimal();
    np::seed_sequence sequence =
        high == 0 ? np::seed_sequence{low} : np::seed_sequence{low & 0xffffffff, low >> 32, high};
    if (child >= 0) {
      CHECK(sequence.spawn(child).size() == child);
      sequence = sequence.spawn(1)[0];
    }
    recorded{line}.check_filled<std::uint32_t>([&](auto& out) { sequence.generate_state(out); });
  });
}

void replay(np::generator& g, const std::string& op, const std::string& low,
            const std::string& high, const recorded& result) {
  const auto random = [&](auto& out) { g.random(hostile, out); };
  const auto integers = [&](auto& out) {
    test::with_bounds(low, high, [&](auto a, auto b) { g.integers(hostile, a, b, out); });
  };
  if (op == "raw") {
    result.check_filled<std::uint64_t>([&](auto& out) { g.random_raw(hostile, out); });
  } else if (op == "random_f32") {
    result.check_filled<float>(random);
  } else if (op == "random_f64") {
    result.check_filled<double>(random);
  } else if (op == "integers_i32") {
    result.check_filled<std::int32_t>(integers);
  } else if (op.starts_with("integers")) {
    result.check_filled<std::int64_t>(integers);
  } else if (op == "permutation") {
    result.check_filled<std::int64_t>([&](auto& out) { g.permutation(out); });
  } else {
    REQUIRE(op == "mixed");
    std::size_t i = 0;
    result.check(repeated(result.size(), [&] {
      return i++ % 2 == 0 ? static_cast<double>(g.random<float>()) : g.random();
    }));
  }
}

void replay(np::random_state& g, const std::string& op, const std::string& low,
            const std::string& high, const recorded& result) {
  const auto randint = [&](auto& out) {
    test::with_bounds(low, high, [&](auto a, auto b) { g.randint(a, b, out); });
  };
  if (op == "random") {
    result.check_filled<double>([&](auto& out) { g.random(out); });
  } else if (op == "randint_i32") {
    result.check_filled<std::int32_t>(randint);
  } else if (op == "randint_i64") {
    result.check_filled<std::int64_t>(randint);
  } else if (op == "below") {
    result.check(repeated(result.size(), [&] { return g.randint(0, std::stoll(high)); }));
  } else {
    result.check_filled<std::int64_t>([&](auto& out) { g.permutation(out); });
  }
}

void replay(sb::python::generator& g, const std::string& op, const std::string& a,
            const std::string& b, const recorded& result) {
  if (op == "random") {
    sb::python::generator copy = g;
    result.check(repeated(result.size(), [&] { return copy.random(); }));
    result.check_filled<double>([&](auto& out) { g.random(out); });
  } else if (op == "below") {
    result.check(repeated(result.size(), [&] { return g.randrange(std::stoll(b)); }));
  } else if (op == "randrange") {
    test::with_bounds(a, b, [&](auto start, auto stop) {
      result.check(repeated(result.size(), [&] { return g.randrange(start, stop); }));
    });
  } else if (op == "getrandbits") {
    result.check(repeated(result.size(), [&] { return g.getrandbits(std::stoi(a)); }));
  } else {
    std::vector<std::int64_t> x = test::counting<std::int64_t>(result.size());
    g.shuffle(x);
    result.check(x);
  }
}

void replay(sb::pytorch::generator& g, const std::string& op, const recorded& result) {
  const auto rand = [&](auto& out) { g.rand(out); };
  if (op == "rand_f32") {
    result.check_filled<float>(rand);
  } else if (op == "rand_f64") {
    result.check_filled<double>(rand);
  } else {
    result.check_filled<std::int64_t>([&](auto& out) { g.randperm(out); });
  }
}

TEST_CASE("NumPy's Generator on Philox") {
  test::replay_file("numpy_philox.txt", [](vector_case& line) {
    const std::string op = line.word();
    const bool keyed = line.word() == "key";
    const std::array<std::uint64_t, 2> seed{line.decimal(), line.decimal()};
    np::generator g{keyed ? np::philox::from_key(seed) : np::philox{seed[0]}};
    const std::string low = line.word();
    const std::string high = line.word();
    replay(g, op, low, high, recorded{line});
  });
}

TEST_CASE("np.random.seed and random.seed") {
  test::replay_file("legacy_mt.txt", [](vector_case& line) {
    const bool numpy = line.word() == "numpy";
    const std::string op = line.word();
    const std::uint64_t seed = line.decimal();
    const std::string bound = line.word();
    if (numpy) {
      np::random_state g{seed};
      replay(g, op, "0", bound, recorded{line});
    } else {
      sb::python::generator g{seed};
      replay(g, op, "0", bound, recorded{line});
    }
  });
}

TEST_CASE("NumPy sessions with mixed calls and extreme arguments") {
  bool is_legacy = false;
  np::generator g{np::philox{0}};
  np::random_state legacy{0};
  test::replay_file("numpy_calls.txt", [&](vector_case& line) {
    const auto next = [&] { return line.decimal(); };
    const std::string op = line.word();
    if (op == "philox") {
      const std::array<std::uint64_t, 2> key{next(), next()};
      g = np::generator{np::philox::from_key(key, {next(), next(), next(), next()})};
      is_legacy = false;
    } else if (op == "random_state") {
      legacy = np::random_state{next()};
      is_legacy = true;
    } else if (op == "grandchild") {
      const np::seed_sequence root{repeated(next(), next)};
      recorded{line}.check_filled<std::uint64_t>(
          [&](auto& out) { root.child(2).child(1).generate_state(out); });
    } else {
      const bool bounded = op.starts_with("integers") || op.starts_with("randint");
      const std::string low = bounded ? line.word() : "";
      const std::string high = bounded ? line.word() : "";
      is_legacy ? replay(legacy, op, low, high, recorded{line})
                : replay(g, op, low, high, recorded{line});
    }
  });
}

TEST_CASE("Python sessions with extreme arguments") {
  sb::python::generator g{0};
  test::replay_file("python_calls.txt", [&](vector_case& line) {
    const std::string op = line.word();
    if (op == "seed") {
      g = sb::python::generator{line.signed_decimal()};
    } else {
      const std::string a = op == "randrange" || op == "getrandbits" ? line.word() : "";
      const std::string b = op == "randrange" ? line.word() : "";
      replay(g, op, a, b, recorded{line});
    }
  });
}

TEST_CASE("PyTorch's rand and randperm") {
  sb::pytorch::generator g{0};
  test::replay_file("torch_cpu.txt", [&](vector_case& line) {
    const std::string op = line.word();
    const std::int64_t seed = line.signed_decimal();
    if (line.decimal() == 0) g = sb::pytorch::generator{seed};
    replay(g, op, recorded{line});
  });
  test::replay_file("pytorch_calls.txt", [&](vector_case& line) {
    const std::string op = line.word();
    if (op == "manual_seed") {
      g = sb::pytorch::generator{line.signed_decimal()};
    } else {
      replay(g, op, recorded{line});
    }
  });
}

TEST_CASE("NumPy's Generator follows the reference through any mixture of calls") {
  const sb::context<> threads{0, sb::threads{3}};
  test::dice roll{5};
  const std::array<std::uint64_t, 2> key{roll.next(), roll.next()};
  const std::array<std::uint64_t, 4> counter{0 - std::uint64_t{1000}, ~std::uint64_t{0}, 5, 6};
  np::generator g{np::philox::from_key(key, counter)};
  reference::numpy_generator expected{key, counter};
  for (int step = 0; step < 200; ++step) {
    const bool is_long = step % 50 == 49;
    const std::size_t n = is_long ? 100'001 : roll.size(12);
    // Just above half of a word's values, nearly half of the draws are rejected.
    const std::array<std::int64_t, 4> lows{-1, -(1LL << 31), INT64_MIN,
                                           -1 - static_cast<std::int64_t>(roll.size(62))};
    const std::int64_t low = lows[roll.below(lows.size())];
    const auto high = static_cast<std::int64_t>(roll.below(3));
    INFO("step " << step << ": " << n << " from " << low << " to " << high);
    std::vector<std::int64_t> whole(n);
    is_long ? g.integers(threads, low, high, whole) : g.integers(hostile, low, high, whole);
    CHECK(difference(whole, repeated(n, [&] { return expected.integer(low, high); })) == "");
    CHECK(g.integers(low, high) == expected.integer(low, high));
    std::vector<double> wide(roll.size(5));
    g.random(hostile, wide);
    CHECK(difference(wide, repeated(wide.size(), [&] { return expected.random<double>(); })) == "");
    std::vector<float> narrow(roll.size(12));
    g.random(hostile, narrow);
    CHECK(difference(narrow, repeated(narrow.size(), [&] { return expected.random<float>(); })) ==
          "");
  }
}

TEST_CASE("the twister is std::mt19937, and PyTorch's long shuffle draws 64 bits from it") {
  test::for_each_isa([] {
    sb::detail::twister twister{77};
    std::mt19937 expected{77};
    for (const std::size_t n : test::boundary_sizes(1024)) {
      std::vector<std::uint32_t> words(n);
      twister.write(n, sb::detail::bytes_at(words.data()));
      CHECK(difference(words, repeated(n, [&] { return expected(); })) == "");
    }
    std::vector<std::uint64_t> order = test::counting<std::uint64_t>(1000);
    std::vector<std::uint64_t> inserted(order.size());
    for (std::size_t i = 0; i < inserted.size(); ++i) {
      const std::uint64_t high = expected();
      const std::size_t place = (high << 32 | expected()) % (i + 1);
      inserted[i] = inserted[place];
      inserted[place] = i;
    }
    sb::detail::shuffle_inside_out(twister, sb::detail::view_of(order));
    CHECK(difference(order, inserted) == "");
  });
}

TEST_CASE("the sequential streams refuse bad arguments, and then nothing has moved") {
  np::generator g{np::philox{1}};
  np::random_state legacy{1};
  sb::python::generator python{1};
  sb::pytorch::generator torch{1};
  std::vector<std::int32_t> whole(3, 7);
  std::vector<std::int8_t> bytes(129, 7);
  CHECK(message_of([] { return np::philox{-1}; }) ==
        "samebits::numpy::philox: seed is negative: -1");
  CHECK(message_of([] { return np::seed_sequence{1, -2}; }) ==
        "samebits::numpy::seed_sequence: entropy is negative: -2");
  CHECK(message_of([] { return np::random_state{1LL << 32}; }) ==
        "samebits::numpy::random_state: seed is 4294967296; it must be at most 4294967295");
  CHECK(message_of([&] { g.integers(hostile, 0LL, (1LL << 31) + 1, whole); }) ==
        "samebits::numpy::integers: high is 2147483649, but the element type holds nothing above "
        "2147483647");
  CHECK(message_of([&] { legacy.randint(-(1LL << 31) - 1, 0LL, whole); }) ==
        "samebits::numpy::randint: low is -2147483649, but the element type holds nothing below "
        "-2147483648");
  CHECK(message_of([&] { return python.randrange(0); }) ==
        "samebits::python::randrange: the range is empty, since start (0) is not below stop (0)");
  CHECK(message_of([&] { return python.getrandbits(65); }) ==
        "samebits::python::getrandbits: k is 65; it must be at most 64");
  CHECK(message_of([&] { g.permutation(bytes); }).ends_with("holds nothing above 127"));
  CHECK(message_of([&] { torch.randperm(bytes); }).ends_with("holds nothing above 127"));
  CHECK(whole == std::vector<std::int32_t>(3, 7));
  CHECK(bytes == std::vector<std::int8_t>(129, 7));
  CHECK(g.random() == np::generator{np::philox{1}}.random());
  CHECK(legacy.random() == np::random_state{1}.random());
  CHECK(python.random() == sb::python::generator{1}.random());
}

}  // namespace
}  // namespace compat_numpy_test
