#include <doctest/doctest.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <numbers>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/compat/tensorflow.hpp>

#include "compat/library_math.hpp"
#include "compat/recorded.hpp"
#include "reference/frameworks.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace compat_tensorflow_test {
namespace {

namespace sb = samebits;
namespace tf = samebits::tensorflow;
using test::difference;
using test::hostile;
using test::message_of;
using test::recorded;
using test::vector_case;

/// An op, its element type, and its two parameters.
struct call {
  std::string op;
  std::string type;
  std::string a = "0";
  std::string b = "1";
};

/// From a name such as uniform_f32, and the bounds that follow.
call named_call(const std::string& name, vector_case& line) {
  const std::size_t cut = name.rfind('_');
  const std::string op = name.substr(0, cut);
  return {op == "truncnormal" ? "truncated_normal" : op, name.substr(cut + 1), line.word(),
          line.word()};
}

/// The stateless functions, with the members of the classes.
struct stateless {
  tf::stateless_seed seed;

  void uniform(const auto& ctx, auto&&... rest) { tf::stateless_uniform(ctx, seed, rest...); }
  void uniform_full_int(const auto& ctx, auto& out) { tf::stateless_uniform(ctx, seed, out); }
  void normal(const auto& ctx, auto&&... rest) { tf::stateless_normal(ctx, seed, rest...); }
  void truncated_normal(const auto& ctx, auto&&... rest) {
    tf::stateless_truncated_normal(ctx, seed, rest...);
  }
  void dropout(const auto& ctx, auto&&... rest) { tf::stateless_dropout(ctx, seed, rest...); }
};

template <class T, class Source>
void replay_as(Source& source, const call& what, const recorded& result) {
  std::vector<T> out = test::counting<T>(result.size(), -3);
  if constexpr (std::is_integral_v<T>) {
    if (what.op == "uniform") source.uniform(hostile, std::stoll(what.a), std::stoll(what.b), out);
    if constexpr (requires { source.shuffle(out); }) {
      if (what.op == "shuffle") source.shuffle(out);
    } else {
      if (what.op == "bits") source.uniform_full_int(hostile, out);
    }
  } else {
    const double a = std::stod(what.a);
    const double b = std::stod(what.b);
    if (what.op == "uniform") source.uniform(hostile, a, b, out);
    if (what.op == "normal") source.normal(hostile, a, b, out);
    if (what.op == "truncated_normal") source.truncated_normal(hostile, a, b, out);
    if (what.op == "dropout") source.dropout(hostile, out, a, out);
  }
  result.check(out, what.op.ends_with("normal") ? 4 : 0);
}

template <class Source>
void replay(Source&& source, const call& what, vector_case& line) {
  const recorded result{line};
  if (what.type == "f32") {
    replay_as<float>(source, what, result);
  } else if (what.type == "f64") {
    replay_as<double>(source, what, result);
  } else if (what.type == "i64") {
    replay_as<std::int64_t>(source, what, result);
  } else {
    replay_as<std::int32_t>(source, what, result);
  }
}

tf::eager eager_after(const std::string& global) {
  return global == "none" ? tf::eager{} : tf::eager{std::stoll(global)};
}

TEST_CASE("TensorFlow's stateless ops") {
  test::replay_file("tf_stateless.txt", [](vector_case& line) {
    const std::string name = line.word();
    const tf::stateless_seed seed{line.signed_decimal(), line.signed_decimal()};
    replay(stateless{seed}, named_call(name, line), line);
  });
  test::replay_file("tf_dropout.txt", [](vector_case& line) {
    const tf::stateless_seed seed{line.signed_decimal(), line.signed_decimal()};
    const auto rate = line.value<double>();
    recorded{line}.check_filled<float>([&](std::vector<float>& out) {
      std::vector<float> ones(out.size(), 1);
      tf::stateless_dropout(hostile, seed, ones, rate, out);
    });
  });
}

TEST_CASE("TensorFlow's global seed with an op seed") {
  tf::eager eager;
  test::replay_file("tf_stateful.txt", [&](vector_case& line) {
    const std::string name = line.word();
    const std::string global = line.word();
    const std::int64_t seed = line.signed_decimal();
    const call what = named_call(name, line);
    if (line.decimal() == 0) eager = eager_after(global);
    line.decimal();
    replay(eager.with_seed(seed), what, line);
  });
  test::replay_file("tf_shuffle.txt", [&](vector_case& line) {
    const std::string global = line.word();
    const std::int64_t seed = line.signed_decimal();
    if (line.decimal() == 0) eager = eager_after(global);
    const recorded result{line};
    std::vector<std::int32_t> x = test::counting<std::int32_t>(result.size());
    eager.with_seed(seed).shuffle(x);
    result.check(x);
  });
}

TEST_CASE("TensorFlow's global seed alone") {
  std::optional<tf::random_op> op;
  test::replay_file("tf_global_only.txt", [&](vector_case& line) {
    const std::string mode = line.word();
    const std::int64_t global = line.signed_decimal();
    const std::uint64_t extra = line.decimal();
    const bool first_run = line.decimal() == 0;
    tf::eager eager{global};
    tf::graph graph{global};
    std::vector<float> unrelated(1);
    for (std::uint64_t i = 0; i < extra; ++i) {
      eager.normal(hostile, unrelated);
      graph.op().normal(hostile, unrelated);
    }
    if (first_run) op = graph.op();
    recorded{line}.check_filled<float>([&](std::vector<float>& out) {
      mode == "eager" ? eager.uniform(hostile, out) : op.value().uniform(hostile, out);
    });
  });
}

TEST_CASE("TensorFlow's Generator") {
  tf::generator generator = tf::generator::from_seed(0);
  test::replay_file("tf_generator.txt", [&](vector_case& line) {
    const std::string name = line.word();
    const std::int64_t seed = line.signed_decimal();
    const call what = named_call(name, line);
    if (line.decimal() == 0) generator = tf::generator::from_seed(seed);
    for (const std::int64_t word : generator.state()) CHECK(word == line.value<std::int64_t>());
    replay(generator, what, line);
  });
}

TEST_CASE("TensorFlow's Dataset.shuffle") {
  test::replay_file("tf_dataset_shuffle.txt", [](vector_case& line) {
    tf::eager eager = eager_after(line.word());
    const std::int64_t seed = line.signed_decimal();
    const std::uint64_t buffer = line.decimal();
    const tf::shuffled_dataset order =
        eager.with_seed(seed).dataset_shuffle(buffer, line.decimal() != 0);
    const std::uint64_t epoch = line.decimal();
    const recorded result{line};
    std::vector<std::int64_t> x = test::counting<std::int64_t>(result.size());
    order.shuffle(epoch, x);
    result.check(x);
  });
}

void replay_three_epochs(tf::eager& eager, vector_case& line) {
  const std::string seed = line.word();
  const std::uint64_t buffer = line.decimal();
  const tf::shuffled_dataset order =
      seed == "none" ? eager.dataset_shuffle(buffer)
                     : eager.with_seed(std::stoll(seed)).dataset_shuffle(buffer);
  const recorded result{line};
  std::vector<std::int64_t> all;
  for (std::uint64_t epoch = 0; epoch < 3; ++epoch) {
    std::vector<std::int64_t> x = test::counting<std::int64_t>(result.size() / 3);
    order.shuffle(epoch, x);
    all.insert(all.end(), x.begin(), x.end());
  }
  result.check(all);
}

TEST_CASE("TensorFlow sessions with mixed calls and extreme arguments") {
  std::string mode;
  stateless fixed{{0, 0}};
  tf::generator generator = tf::generator::from_seed(0);
  tf::eager eager;
  tf::graph graph;
  test::replay_file("tensorflow_calls.txt", [&](vector_case& line) {
    const auto number = [&] { return line.signed_decimal(); };
    const std::string op = line.word();
    if (op == "stateless" || op == "from_state" || op == "set_seed" || op == "function") {
      mode = op;
      if (op == "stateless") fixed.seed = {number(), number()};
      if (op == "from_state") generator = tf::generator::from_state({number(), number(), number()});
      if (op == "set_seed") eager.set_seed(number());
      if (op == "function") graph = tf::graph{number()};
      return;
    }
    if (op == "dataset") {
      replay_three_epochs(eager, line);
      return;
    }
    const std::string type = line.word();
    const std::string seed = line.word();
    const call what{op, type, line.word(), line.word()};
    if (mode == "stateless") {
      replay(stateless{fixed}, what, line);
    } else if (mode == "from_state") {
      replay(generator, what, line);
    } else if (mode == "function") {
      replay(seed == "none" ? graph.op() : graph.op(std::stoll(seed)), what, line);
    } else if (seed == "none") {
      replay(eager, what, line);
    } else {
      replay(eager.with_seed(std::stoll(seed)), what, line);
    }
  });
}

TEST_CASE_TEMPLATE("TensorFlow's draws have the reference's bits across counter carries", T, float,
                   double) {
  namespace ref = reference::tensorflow;
  using integer = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  test::dice roll{sizeof(T)};
  for (const std::size_t n : {0U, 1U, 2U, 3U, 5U, 31U, 257U, 1025U, 4099U, 70'001U}) {
    CAPTURE(n);
    // The carry runs through one to four words, at some block inside the output.
    const auto back = static_cast<std::uint32_t>(roll.below(n / 4 + 1));
    std::array<std::uint32_t, 6> w{~back, ~0U, ~0U, ~0U, 0, 0};
    for (std::size_t i = 1 + roll.below(4); i < 6; ++i) {
      w[i] = static_cast<std::uint32_t>(roll.next());
    }
    const auto fresh = [&] {
      return tf::generator::from_state(std::bit_cast<tf::generator::state_type>(w));
    };
    const ref::stream start{{w[4], w[5]}, {w[0], w[1], w[2], w[3]}};
    const auto low = static_cast<integer>(-1 - static_cast<integer>(roll.size(8 * sizeof(T) - 1)));
    const auto high = static_cast<integer>(roll.size(8 * sizeof(T) - 1));
    ref::stream words = start;
    const auto uniforms = test::repeated(n, [&] { return ref::uniform<T>(words); });
    words = start;
    const auto integers = test::repeated(n, [&] { return ref::integer(words, low, high); });
    const auto normals = ref::normals<T, test::library_math>(start, n);
    const auto truncated = ref::truncated_normals<T, test::library_math>(start, n);
    test::for_each_isa([&] {
      std::vector<T> out(n);
      fresh().uniform(hostile, out);
      CHECK(difference(out, uniforms) == "");
      fresh().normal(hostile, out);
      CHECK(difference(out, normals) == "");
      fresh().truncated_normal(hostile, out);
      CHECK(difference(out, truncated) == "");
      std::vector<integer> whole(n);
      fresh().uniform(hostile, low, high, whole);
      CHECK(difference(whole, integers) == "");
    });
  }
}

TEST_CASE("the float angle is the double product rounded, for every fraction") {
  std::size_t wrong = 0;
  for (std::uint32_t word = 0; word < 1U << 23; ++word) {
    const float angle = sb::detail::scalar::map_word({}, sb::detail::tf_angle<float>{}, word);
    wrong += angle == static_cast<float>(2 * std::numbers::pi * 0x1p-23 * word) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("TensorFlow's calls take any range and any schedule") {
  const sb::context<> threads{0, sb::threads{3}};
  std::vector<float> x = test::order_sensitive<float>(100'003);
  std::deque<sb::strict<float>> in_pieces(x.begin(), x.end());
  tf::stateless_dropout(threads, {1, 2}, in_pieces, 0.25, in_pieces);
  tf::stateless_dropout(hostile, {1, 2}, x, 0.25, x);
  CHECK(difference(in_pieces, x) == "");

  std::vector<std::string> names{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
  tf::graph{1234}.op(1).shuffle(names);
  CHECK(names == std::vector<std::string>{"g", "d", "j", "b", "c", "e", "h", "a", "f", "i"});
}

TEST_CASE("dropout makes a dropped element +0 and a kept NaN canonical") {
  using special = test::special<float>;
  test::for_each_isa([] {
    std::vector<float> draws(99);
    std::vector<float> x(draws.size(), test::from_bits<float>(special::odd_nan));
    tf::stateless_uniform(hostile, {3, 4}, draws);
    // A rate that equals a draw keeps that element.
    tf::stateless_dropout(hostile, {3, 4}, x, static_cast<double>(draws[0]), x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      CHECK(test::bits_of(x[i]) == (draws[i] >= draws[0] ? special::nan : 0));
    }
  });
}

TEST_CASE("TensorFlow's calls refuse bad arguments, and then nothing has moved") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  tf::eager eager{1};
  std::vector<float> out(4, 7);
  std::vector<float> longer(5);
  std::vector<std::int32_t> whole(4, 7);
  const auto refusal = [](const auto& call) { return message_of(call).substr(22); };
  CHECK(refusal([&] { eager.uniform(hostile, 2.0, 1.0, out); }) ==
        "uniform: minval (2) is above maxval (1)");
  CHECK(refusal([&] { eager.uniform(hostile, 0.0, 1e39, out); }) ==
        "uniform: maxval is 9.9999999999999994e+38; it must be finite in the element type");
  CHECK(refusal([&] { eager.uniform(hostile, -0x1p127, 0x1p127, out); }).ends_with("overflows"));
  CHECK(refusal([&] { eager.uniform(hostile, 3LL, 3LL, whole); }) ==
        "uniform: the range is empty, since minval (3) is not below maxval (3)");
  CHECK(refusal([&] { eager.uniform(hostile, 0LL, 1LL << 31, whole); }) ==
        "uniform: maxval is 2147483648, but it must fit the element type, as in TensorFlow");
  CHECK(refusal([&] { eager.normal(hostile, 0.0, -1.0, out); }) ==
        "normal: stddev is negative: -1");
  CHECK(refusal([&] { eager.truncated_normal(hostile, nan, 1.0, out); }) ==
        "truncated_normal: mean is nan; it must be finite in the element type");
  CHECK(refusal([&] { eager.dropout(hostile, out, 1.0, out); }) ==
        "dropout: rate is 1; it must be at least 0 and below 1");
  CHECK(refusal([&] { eager.dropout(hostile, longer, 0.5, out); }) ==
        "dropout: x has 5 elements but out has 4");
  CHECK(refusal([&] { return eager.dataset_shuffle(0); }) ==
        "dataset_shuffle: buffer_size is 0; it must be at least 1");
  CHECK(refusal([&] { eager.with_seed(1).dataset_shuffle(2).shuffle(-1, whole); }) ==
        "shuffled_dataset: epoch is negative: -1");
  CHECK(refusal([&] { tf::eager{}.uniform(hostile, out); }).starts_with("eager: there is neither"));
  CHECK(refusal([] { return tf::graph{}.op(); }).starts_with("graph::op: there is neither"));
  CHECK(out == std::vector<float>(4, 7));
  CHECK(whole == std::vector<std::int32_t>(4, 7));

  std::vector<float> expected(4);
  tf::eager{1}.uniform(hostile, expected);
  eager.uniform(hostile, out);
  CHECK(difference(out, expected) == "");
}

}  // namespace
}  // namespace compat_tensorflow_test
