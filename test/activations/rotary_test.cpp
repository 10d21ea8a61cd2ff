// Rotary embeddings and their table on the host.
#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <samebits/algorithm/rotary.hpp>

#include "activations/inputs.hpp"
#include "reference/activations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/layouts.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"
#if defined(SAMEBITS_HAVE_MPFR)
#include "activations/oracle.hpp"
#endif

namespace rotary_test {

namespace sb = samebits;
namespace defined = reference::activations;
using places = std::vector<std::int64_t>;

/// Each row has its cosines, and then its sines.
template <class T>
struct table {
  table(std::size_t height, std::size_t width)
      : rows(height), pairs(width), values(2 * height * width) {}

  sb::tensor_view<T> cosines() { return {values.data(), {rows, pairs}, {2 * pairs, 1}}; }
  sb::tensor_view<T> sines() { return {values.data() + pairs, {rows, pairs}, {2 * pairs, 1}}; }

  std::size_t rows;
  std::size_t pairs;
  std::vector<T> values;
};

template <class T>
table<T> table_of(const places& positions, double base, std::size_t pairs,
                  sb::rotary_table_options options = {}) {
  table<T> made{positions.size(), pairs};
  sb::rotary_table(test::alone<>, positions, base, made.cosines(), made.sines(), options);
  return made;
}

TEST_CASE_TEMPLATE("the rotary table has the reference's bits", T, float, double) {
  const places positions{0, 1, -7, 2, 3, 999, 100'000, 131'071, 16'777'217, 5'000'000'000};
  constexpr std::size_t pairs = 12;
  for (const defined::rotary_table how : {defined::rotary_table{}, {1.25, true}}) {
    std::vector<double> frequencies(pairs);
    for (std::size_t j = 0; j < pairs; ++j) frequencies[j] = how.frequency(5e5, j, pairs);
    table<T> wanted{positions.size(), pairs};
    for (std::size_t i = 0; i < positions.size(); ++i) {
      for (std::size_t j = 0; j < pairs; ++j) {
        const auto [c, s] = how.at<T>(static_cast<double>(positions[i]), frequencies[j]);
        wanted.cosines()(i, j) = c;
        wanted.sines()(i, j) = s;
      }
    }
    const sb::rotary_table_options options{how.scale, how.float_angles};
    CHECK(test::difference(table_of<T>(positions, 5e5, pairs, options).values, wanted.values) ==
          "");
    table<T> listed{positions.size(), pairs};
    sb::rotary_table(test::alone<>, positions, frequencies, listed.cosines(), listed.sines(),
                     options);
    CHECK(test::difference(listed.values, wanted.values) == "");
  }
}

constexpr std::size_t room = 1 << 14;

/// Seeded shapes and strides, and where they put each element and pair.
struct trial {
  struct turn {
    std::size_t from[2];
    std::size_t to[2];
    std::size_t angle;
  };

  explicit trial(std::size_t number)
      : interleaved((number & 1) != 0), backwards((number & 2) != 0), in_place((number & 4) != 0) {
    test::dice roll{number};
    const std::size_t pairs = number % 3 == 0 ? 16 + roll.below(19) : roll.below(10);
    reference::sizes shape{1 + roll.below(2), 1 + roll.below(3), 1 + roll.below(3),
                           2 * pairs + ((number & 8) != 0 ? roll.below(20) : 0)};
    to = test::some_layout(roll, shape);
    from = in_place ? to : test::some_layout(roll, shape);
    rows = test::some_layout(roll, roll.below(2) == 0
                                       ? reference::sizes{shape[2], pairs}
                                       : reference::sizes{shape[0], 1, shape[2], pairs});
    read = from.places(shape);
    written = to.places(shape);
    const std::size_t width = std::exchange(shape[3], pairs);
    for (const std::size_t angle : rows.places(shape)) {
      const std::size_t i =
          turns.size() / pairs * width + turns.size() % pairs * (interleaved ? 2 : 1);
      const std::size_t j = i + (interleaved ? 1 : pairs);
      turns.push_back({{read[i], read[j]}, {written[i], written[j]}, angle});
    }
  }

  bool interleaved;
  bool backwards;
  bool in_place;
  reference::layout to;
  reference::layout from;
  reference::layout rows;
  reference::sizes read;
  reference::sizes written;
  std::vector<turn> turns;
};

TEST_CASE_TEMPLATE("rotary has the reference's bits, whatever the strides", S, float, double,
                   sb::half, sb::bfloat16) {
  using T = sb::arithmetic_t<S>;
  std::vector<S> x = activations_test::stored_arguments<S>(room);
  x[2] = std::bit_cast<S>(static_cast<sb::detail::bits_t<S>>(-3));  // a copy keeps a NaN's payload
  const std::vector<T> angles = test::order_sensitive<T>(2 * room, 2, 1);
  for (std::size_t number = 0; number < (test::thrift == 1 ? 96 : 16); ++number) {
    CAPTURE(number);
    const trial t{number};
    std::vector<S> wanted = x;
    for (std::size_t i = 0; i < t.read.size(); ++i) wanted[t.written[i]] = x[t.read[i]];
    for (const trial::turn& each : t.turns) {
      const T s = angles[room + each.angle];
      const auto [a, b] = defined::turned(T(x[each.from[0]]), T(x[each.from[1]]),
                                          angles[each.angle], t.backwards ? -s : s);
      wanted[each.to[0]] = S(a);
      wanted[each.to[1]] = S(b);
    }
    test::for_each_isa([&] {
      std::vector<S> out = x;
      const sb::tensor_view<const S> input{t.in_place ? out.data() : x.data(), t.from.shape,
                                           t.from.strides};
      const sb::tensor_view output{out.data(), t.to.shape, t.to.strides};
      const sb::tensor_view c{angles.data(), t.rows.shape, t.rows.strides};
      const sb::tensor_view s{angles.data() + room, t.rows.shape, t.rows.strides};
      if (t.backwards) {
        sb::rotary_gradient(test::alone<>, input, c, s, output, {t.interleaved});
      } else {
        sb::rotary(test::alone<>, input, c, s, output, {t.interleaved});
      }
      CHECK(test::difference(out, wanted) == "");
    });
  }
}

TEST_CASE("rotary touches nothing past its arrays") {
  test::guarded_pages pages[2]{test::guarded_pages{512}, test::guarded_pages{512}};
  for (std::size_t pairs = 1; pairs < 19; ++pairs) {
    const std::vector<float> x = test::order_sensitive<float>(2 * pairs);
    const std::span ones = pages[0].place_last(std::vector<float>(pairs, 1));
    const std::vector<float> zeros(pairs);
    test::for_each_isa([&] {
      const std::span last = pages[1].place_last(x);
      sb::rotary(test::alone<>, last, ones, zeros, last);
      sb::rotary(test::alone<>, last, ones, zeros, last, {.interleaved = true});
      CHECK(test::difference(last, x) == "");
    });
  }
}

TEST_CASE("chunks, decoding, padding and schedules change no bit of a turned token") {
  constexpr std::size_t tokens = 300 / test::thrift;
  constexpr std::size_t heads = 4;
  constexpr std::size_t pairs = 32;
  constexpr std::size_t size = heads * 2 * pairs;
  const std::vector<float> x = test::order_sensitive<float>(tokens * size);
  const auto turn = [](const auto& ctx, const auto& positions, float* first, std::size_t count) {
    table<float> angles{count, pairs};
    sb::rotary_table(ctx, positions, 10'000, angles.cosines(), angles.sines());
    const auto some = sb::tensor_view{first, {1, count, heads, 2 * pairs}}.transposed(1, 2);
    sb::rotary(ctx, some, angles.cosines(), angles.sines(), some);
  };
  std::vector<float> whole = x;
  turn(test::alone<>, 0, whole.data(), tokens);
  test::for_each_schedule([&](const auto& ctx) {
    std::vector<float> out = x;
    turn(ctx, 0, out.data(), tokens);
    CHECK(test::difference(out, whole) == "");
  });
  for (const std::size_t chunk : {1U, 6U}) {
    std::vector<float> out = x;
    for (std::size_t i = 0; i < tokens; i += chunk) turn(test::alone<>, i, &out[i * size], chunk);
    CHECK(test::difference(out, whole) == "");
  }
  std::vector<float> padded(3 * size);
  padded.insert(padded.end(), x.begin(), x.end());
  places positions(3);
  for (std::size_t i = 0; i < tokens; ++i) positions.push_back(static_cast<std::int64_t>(i));
  turn(test::alone<>, positions, padded.data(), tokens + 3);
  CHECK(test::difference(std::span{padded}.last(x.size()), whole) == "");
}

TEST_CASE("rotary and its gradient agree with PyTorch's in double") {
  test::vector_case line = std::move(test::read_vectors("torch_layers.txt")[2]);
  const std::vector<float> given = line.array<float>();
  const std::vector<double> x(given.begin(), given.end());
  table<double> angles = table_of<double>({3, 100'000}, 1e4, 4);
  std::vector<double> out(x.size());
  const sb::tensor_view from{x, {2, 8}};
  const sb::tensor_view to{out, {2, 8}};
  const auto compare = [&] {
    const std::vector<double> theirs = line.array<double>();
    // PyTorch rounds the angles, which are up to 100,000.
    for (std::size_t i = 0; i < x.size(); ++i) CHECK(std::abs(out[i] - theirs[i]) <= 1e-11);
  };
  for (const bool interleaved : {false, true}) {
    sb::rotary(test::alone<>, from, angles.cosines(), angles.sines(), to, {interleaved});
    compare();
    sb::rotary_gradient(test::alone<>, from, angles.cosines(), angles.sines(), to, {interleaved});
    compare();
  }
}

TEST_CASE("float_angles gives the table that PyTorch computes in float") {
  const std::vector<float> theirs = test::read_vectors("torch_layers.txt")[3].array<float>();
  const table<float> ours = table_of<float>({100'000}, 1e5, 32, {.float_angles = true});
  REQUIRE(theirs.size() == ours.values.size());
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    CHECK(std::abs(ours.values[i] - theirs[i]) <= 0x1p-24F);
  }
}

#if defined(SAMEBITS_HAVE_MPFR)
TEST_CASE("rotary angles stay accurate at late positions") {
  using activations_test::precise;
  constexpr std::size_t pairs = 48;
  const places positions{100'000, 9'999'991};
  std::vector<precise> exact;
  std::vector<double> frequencies;
  for (std::size_t j = 0; j < pairs; ++j) {
    exact.push_back(
        (precise{5e5}.then(mpfr_log) * static_cast<double>(j) / -double{pairs}).then(mpfr_exp));
    frequencies.push_back(exact.back().rounded());
  }
  table<float> of_base = table_of<float>(positions, 5e5, pairs);
  table<double> listed{2, pairs};
  sb::rotary_table(test::alone<>, positions, frequencies, listed.cosines(), listed.sines());
  for (std::size_t i = 0; i < 2; ++i) {
    const precise position = static_cast<double>(positions[i]);
    for (std::size_t j = 0; j < pairs; ++j) {
      CHECK((position * exact[j]).then(mpfr_cos).ulps_from(of_base.cosines()(i, j), 0.5) <= 0.6);
      CHECK((position * exact[j]).then(mpfr_sin).ulps_from(of_base.sines()(i, j), 0.5) <= 0.6);
      const precise angle = position * frequencies[j];
      CHECK(angle.then(mpfr_cos).ulps_from(listed.cosines()(i, j), 0.5) <= 1.5);
      CHECK(angle.then(mpfr_sin).ulps_from(listed.sines()(i, j), 0.5) <= 1.5);
    }
  }
}
#endif

TEST_CASE("rotary and its table refuse bad arguments, and write nothing") {
  const std::vector<float> before = test::order_sensitive<float>(64);
  std::vector<float> all = before;
  using view = sb::tensor_view<float>;
  const auto at = [&](std::size_t first, const sb::per_axis<>& shape) {
    return view{all.data() + first, shape};
  };
  const auto turning = [](const view& x, const view& c, const view& s, const view& out) {
    return test::message_of([&] { sb::rotary(test::alone<>, x, c, s, out); });
  };
  const view x = at(0, {2, 2, 2, 4});
  CHECK(turning(x, at(32, {2, 2}), at(48, {2, 1}), x) ==
        "samebits::rotary: cosines is (2, 2) and sines is (2, 1); they need one shape, whose last "
        "axis has the pairs");
  CHECK(turning(x, at(32, {2, 3}), at(48, {2, 3}), x) ==
        "samebits::rotary: out is (2, 2, 2, 4), whose last axis is too short for 3 pairs");
  CHECK(
      turning(x, at(32, {2, 2, 2}), at(48, {2, 2, 2}), x) ==
      "samebits::rotary: the table is (2, 2, 2), but must broadcast to (2, 2, 2, 2), with as many "
      "axes or at most two");
  CHECK(
      turning(x, at(32, {3, 2}), at(48, {3, 2}), x).starts_with("samebits::rotary: the table is"));
  CHECK(turning(x, at(32, {2}), at(0, {2}), x).starts_with("samebits::rotary: out overlaps sines"));
  CHECK(turning(x, at(48, {2}), at(48, {2}), at(1, x.shape()))
            .starts_with("samebits::rotary: out overlaps x"));

  const auto making = [](const places& positions, const auto& rates, const view& c, const view& s) {
    return test::message_of([&] { sb::rotary_table(test::alone<>, positions, rates, c, s); });
  };
  const view c = at(0, {2, 4});
  const view s = at(8, {2, 4});
  CHECK(making({1}, 1e4, c, s) ==
        "samebits::rotary_table: the table has 2 rows but there are 1 positions");
  CHECK(making({1, 2}, std::vector<double>(3), c, s) ==
        "samebits::rotary_table: the table has 4 pairs but there are 3 frequencies");
  CHECK(making({1, 2}, 0.0, c, s) ==
        "samebits::rotary_table: the base is 0; it must be finite and positive");
  CHECK(making({1, 2}, 1e4, c, c).starts_with("samebits::rotary_table: sines overlaps cosines"));
  CHECK(making({1, 2}, 1e4, at(0, {4}).broadcast_to({2, 4}), s)
            .starts_with("samebits::rotary_table: elements of cosines share memory"));
  CHECK(test::difference(all, before) == "");
}

}  // namespace rotary_test
