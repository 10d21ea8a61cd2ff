#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <samebits/algorithm/attention.hpp>

#include "attention/cases.hpp"
#include "attention/problems.hpp"
#include "golden/harness.hpp"
#include "reference/attention.hpp"
#include "support/allocations.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace attention_test {

/// One type of platform serves every host schedule.
using host = golden::platform<sb::detail::executor, std::vector>;
const host alone;

template <class Body>
void on_each_schedule(const Body& body) {
  test::for_each_schedule(
      [&](const auto& ctx) { body(host{sb::detail::executor{ctx.schedule(), ""}}); });
}

template <class Stored, class Cache = Stored, class T>
void check_everywhere(const problem<T>& p, const storage& how = {}) {
  const answers<T> expected = expected_of<Stored, Cache>(p);
  test::for_each_isa([&] { check_answers<Stored, Cache>(alone, p, expected, how); });
  const sb::shuffled hostile{p.keys};
  check_answers<Stored, Cache>(host{sb::detail::executor{hostile, ""}}, p, expected, how);
  storage paged = how;
  paged.page_size = p.mask.empty() && p.bias.empty() ? 1 + p.keys % 23 : p.keys / (2 - p.keys % 2);
  check_answers<Stored, Cache>(alone, p, expected, paged);
}

TEST_CASE("attention has the reference's bits, whatever the options and strides") {
  for (std::uint64_t seed = 0; seed < 120 / test::thrift; ++seed) {
    CAPTURE(seed);
    const std::size_t work = seed % 8 == 7 ? 2'000'000 : 150'000;
    if (seed % 5 == 0) {
      check_everywhere<double>(random_problem<double>(seed, work), random_storage(seed));
    } else {
      check_everywhere<float>(random_problem<float>(seed, work), random_storage(seed));
    }
  }
}

TEST_CASE("attention on 16-bit floats is attention on float, rounded") {
  for (std::uint64_t seed = 200; seed < 200 + 24 / test::thrift; ++seed) {
    CAPTURE(seed);
    check_everywhere<sb::half, sb::bfloat16>(random_problem<float>(seed, 100'000, 8),
                                             random_storage(seed));
  }
}

TEST_CASE("decoding has the reference's bits with each layout, format and page size") {
  for (std::size_t heads = 1; heads <= 9; heads += test::thrift) {
    CAPTURE(heads);
    const problem<float> p =
        filled(problem<float>{1, heads, 1, 1, 250 + 67 * heads, 48 + heads / 2 * 8, 64 + heads % 2},
               heads, 8);
    const std::vector<float> expected = reference::attention(p);
    for (const std::size_t page_size : {0U, 16U, 100U}) {
      storage how{.page_size = page_size};
      if ((heads + page_size / 16) % 2 == 0) how.key_order = {0, 1, 3, 2};
      call<float, float, host> wide{alone, p, how};
      call<float, sb::half, host> narrow{alone, p, how};
      test::for_each_isa([&] {
        CHECK(difference(wide.forward(), expected) == "");
        CHECK(difference(narrow.forward(), expected) == "");
      });
    }
  }
}

TEST_CASE("attention's bits do not depend on the schedule") {
  problem<float> prefill = filled(problem<float>{1, 3, 1, 530 / test::thrift, 540, 4, 3});
  prefill.causal = true;
  for (const problem<float>& p : {prefill, filled(problem<float>{1, 3, 1, 1, 1700, 16, 16})}) {
    const answers<float> expected = expected_of<float>(p);
    on_each_schedule([&](const host& on) { check_answers<float>(on, p, expected); });
  }
}

TEST_CASE("attention's bits do not depend on the caller's floating-point mode") {
  problem<float> p = filled(problem<float>{1, 2, 1, 2, 600, 2, 2});
  p.scale = 30.1;
  p.dropout = 0.3;
  p.v = test::tiny<float>(p.v.size());
  const answers<float> expected = expected_of<float>(p);
  const sb::shuffled hostile{1};
  for (const test::fp_mode& mode : test::fp_modes) {
    const test::in_mode scope{mode};
    check_answers<float>(host{sb::detail::executor{hostile, ""}}, p, expected);
  }
}

TEST_CASE("the keys' gradients join runs and heads that see different keys") {
  problem<float> p = filled(problem<float>{1, 1, 1, 800, 830, 2, 2});
  p.causal = true;
  p.window = 9;
  check_everywhere<float>(p);

  // The heads see keys 30 to 34, 10 to 14, 50 to 54, and none.
  p = filled(problem<float>{1, 4, 1, 2, 60, 2, 2});
  const std::size_t firsts[] = {30, 10, 50, 60};
  for (std::size_t at = 0; at < rows_of(p) * 60; ++at) {
    p.mask.push_back(at % 60 - firsts[at / 120] < 5 ? 1 : 0);
  }
  check_everywhere<float>(p);
}

TEST_CASE("padding, holes, the batch, chunks and pages change no bit of attention") {
  for (std::size_t kind = 0; kind < 4; kind += test::thrift) {
    CAPTURE(kind);
    problem<float> p = filled(problem<float>{2, 2, 1, 290, 290, 5, 9});
    p.causal = kind != 2;
    p.window = kind == 3 ? 270 : 0;
    p.dropout = kind == 0 ? 0 : 0.2;
    check_padding(alone, p);
    check_batch(alone, p);
    if (!p.causal) continue;
    check_chunks(alone, p, 100);
    check_chunks(alone, p, 37, 0, {.page_size = 1 + 8 * kind});
    check_chunks(alone, p, 1, 250, {.page_size = 16 * kind});
  }
}

TEST_CASE("decoding with dropout from a cache with padding and a hole agrees with prefill") {
  problem<float> p = filled(problem<float>{1, 2, 1, 20, 20, 4, 4});
  p.causal = true;
  p.dropout = 0.5;
  std::vector<std::size_t> from = counting(0, 20);
  from.insert(from.begin() + 11, 2, 20);
  from.insert(from.begin(), 5, 20);
  problem<float> last = padded(p, from);
  last.q = picked(last.q, 27, 4, {26});
  last.mask = picked(last.mask, 27, 27, {26});
  last.queries = 1;
  CHECK(difference(call<float, float, host>{alone, last}.forward(),
                   picked(call<float, float, host>{alone, p}.forward(), 20, 4, {19})) == "");
}

TEST_CASE("attention's edges: hidden NaN, no keys, huge scores, no elements") {
  test::for_each_isa([] {
    check_edges<float>(alone);
    check_edges<double>(alone);
  });
}

TEST_CASE("masks and biases broadcast, and the lowest value of each format hides a key") {
  problem<double> p = filled(problem<double>{2, 2, 1, 3, 70, 4, 4});
  std::vector<std::uint8_t> by_sequence(2 * 70, 2);
  std::vector<sb::half> halves(70, sb::half{0.5F});
  std::vector<sb::bfloat16> brains(70, sb::bfloat16{0.5F});
  std::vector<float> floats(70, 0.5F);
  by_sequence[3] = by_sequence[70 + 68] = 0;
  halves[9] = sb::half{-65504};
  brains[9] = sb::bfloat16::from_bits(0xff7f);
  floats[9] = std::numeric_limits<float>::lowest();
  p.v[9 * 4] = nan<double>;
  call<double, double, host> library{alone, p};
  for (std::size_t at = 0; at < rows_of(p) * 70; ++at) {
    p.mask.push_back(at % 70 == 9 ? 0 : by_sequence[at / 420 * 70 + at % 70]);
    p.bias.push_back(0.5);
  }
  sb::attention_options options{.mask = sb::tensor_view{by_sequence, {2, 1, 1, 70}}};
  for (const auto& bias : std::vector<decltype(options.bias)>{halves, brains, floats}) {
    options.bias = bias;
    CHECK(difference(library.forward(options), reference::attention(p)) == "");
  }
}

/// The greatest difference from the recorded sums, over the root of the sum of their terms'
/// squares.
template <class T>
double distance(const std::vector<T>& x, const std::vector<double>& recorded) {
  const std::vector<double> weights = values<double>(x.size(), 9, 24);
  std::vector<double> left = recorded;
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double term = double{x[i]} * weights[i];
    left[i % left.size()] -= term;
    squares += term * term / static_cast<double>(left.size());
  }
  double worst = 0;
  for (const double rest : left) worst = std::max(std::abs(rest), worst);
  return worst / std::sqrt(squares);
}

TEST_CASE_TEMPLATE("attention and its gradients agree with PyTorch in double", T, float, double) {
  const auto seeded = [](std::size_t n, std::uint64_t seed) {
    const std::vector<double> wide = values<double>(n, seed, 24);
    return std::vector<T>(wide.begin(), wide.end());
  };
  for (test::vector_case& line : test::read_vectors("torch_attention.txt")) {
    problem<T> p{line.decimal(), line.decimal(), line.decimal(), line.decimal(),
                 line.decimal(), line.decimal(), line.decimal()};
    if (test::thrift != 1 && p.queries > 100) continue;
    CAPTURE(p.keys);
    p.q = seeded(rows_of(p) * p.width, 3);
    p.k = seeded(p.batches * p.key_heads * p.keys * p.width, 4);
    p.v = seeded(p.batches * p.key_heads * p.keys * p.value_width, 5);
    p.causal = line.decimal() != 0;
    p.offset = line.signed_decimal();
    p.window = line.decimal();
    const std::size_t period = line.decimal();
    for (std::size_t at = 0; period != 0 && at < rows_of(p) * p.keys; ++at) {
      p.mask.push_back((at / p.keys % p.queries + at % p.keys) % period != 0 ? 1 : 0);
    }
    if (line.decimal() != 0) p.bias = seeded(rows_of(p) * p.keys, 6);
    call<T, T, host> library{alone, p};
    const std::vector<T> out = library.forward();
    const reference::attention_gradients<T> d = library.backward(out, seeded(out.size(), 7));
    for (const std::vector<T>* x : {&out, &d.q, &d.k, &d.v, &d.bias}) {
      if (!x->empty()) CHECK(distance(*x, line.array<double>()) < (sizeof(T) == 4 ? 2e-6 : 2e-14));
    }
  }
}

TEST_CASE("attention's float exponential is close to the true one") {
  CHECK(reference::attending::x(0.0F) == 1);
  CHECK(reference::attending::x(87.7F) == 0);
  double worst = 0;
  for (std::uint64_t bits = 0x30000000; bits < 0x42ae0000; bits += 1009 * test::thrift) {
    const auto d = test::from_bits<float>(bits);
    const double error = double{reference::attending::x(d)} * std::exp(double{d}) - 1;
    worst = std::max(worst, std::abs(error) - 1.4e-8 * double{d});
  }
  CHECK(worst < 2e-7);
}

TEST_CASE("dropout keeps the mean, and its gradient is that of the same mask") {
  problem<double> p = filled(problem<double>{1, 1, 1, 4, 4000, 1, 1});
  p.dropout = 0.25;
  p.scale = 0;
  p.v.assign(4000, 1);
  for (const double mean : call<double, double, host>{alone, p}.forward()) {
    CHECK(std::abs(mean - 1) < 0.04);
    CHECK(mean != 1);
  }

  p = filled(problem<double>{.heads = 2, .queries = 3, .keys = 7, .width = 2, .dropout = 0.4});
  call<double, double, host> library{alone, p};
  const reference::attention_gradients<double> d =
      library.backward(library.forward(), std::vector<double>(6, 1));
  for (const auto& [x, slopes] : {std::pair{&p.q, &d.q}, {&p.k, &d.k}, {&p.v, &d.v}}) {
    for (std::size_t i = 0; i < x->size(); ++i) {
      double change = 0;
      const double before = (*x)[i];
      for (const double sign : {1, -1}) {
        (*x)[i] = before + sign * 1e-5;
        for (const double y : call<double, double, host>{alone, p}.forward()) change += sign * y;
      }
      (*x)[i] = before;
      CHECK(std::abs(change / 2e-5 - (*slopes)[i]) < 1e-8);
    }
  }
}

TEST_CASE("attention touches nothing beyond its tensors") {
  for (const std::size_t queries : {1U, 11U}) {
    const problem<float> p = filled(problem<float>{1, 1, 1, queries, 37, 19, 21});
    test::guarded_pages pages[4]{test::guarded_pages{4000}, test::guarded_pages{4000},
                                 test::guarded_pages{4000}, test::guarded_pages{4000}};
    const std::vector<float> expected = reference::attention(p);
    test::for_each_isa([&] {
      const auto out = pages[3].place_last(std::vector<float>(expected.size()));
      sb::attention(test::alone<>, sb::tensor_view{pages[0].place_last(p.q), {1, 1, queries, 19}},
                    sb::tensor_view{pages[1].place_last(p.k), {1, 1, 37, 19}},
                    sb::tensor_view{pages[2].place_last(p.v), {1, 1, 37, 21}},
                    sb::tensor_view{out, {1, 1, queries, 21}});
      CHECK(difference(out, expected) == "");
    });
  }
}

TEST_CASE("attention's memory does not grow with queries times keys") {
  const auto bytes_for = [](std::size_t n, bool backwards) {
    std::vector<float> x = values<float>(5 * n, 1);
    const sb::tensor_view all{x, {5, 1, 1, n, 1}};
    const auto in = all.select(0, 0);
    {
      const test::failing_allocation frees_the_workspace{0};
    }
    const std::size_t before = test::heap_used().bytes;
    if (backwards) {
      sb::attention_gradient(test::alone<>, in, in, in, in, in, all.select(0, 1), all.select(0, 2),
                             all.select(0, 3), {.window = 300});
    } else {
      sb::attention(test::alone<>, in, in, in, all.select(0, 4), {.window = 300});
    }
    return test::heap_used().bytes - before;
  };
  CHECK(bytes_for(700, false) > 0);
  CHECK(bytes_for(2800, false) == bytes_for(700, false));
  CHECK(bytes_for(2800, true) < 6 * bytes_for(700, true));
}

TEST_CASE("attention refuses bad arguments") {
  check_bad_indices(alone);

  std::vector<float> memory(400, 7);
  const auto at = [&](std::size_t first, const sb::per_axis<>& shape) {
    return sb::tensor_view{memory.data() + first, shape};
  };
  const auto q = at(0, {2, 4, 3, 2});
  const auto k = at(100, {2, 2, 5, 2});
  const auto out = at(200, {2, 4, 3, 2});
  const auto refusal = [&](sb::tensor_view<float> keys, sb::tensor_view<float> values,
                           sb::tensor_view<float> to, const sb::attention_options& options = {}) {
    const std::string message =
        test::message_of([&] { sb::attention(test::alone<>, q, keys, values, to, options); });
    return message.substr(message.find(' ') + 1);
  };
  const auto with = [&](const sb::attention_options& options) {
    return refusal(k, k, out, options);
  };
  const std::vector<std::int32_t> three(3);
  const std::vector<double> wide(5);
  CHECK(refusal(k.select(0, 0), k, out) ==
        "k is (2, 5, 2) but needs four axes: batch, heads, positions and width");
  CHECK(refusal(k.slice(3, 0, 1), k, out) == "k is (2, 2, 5, 1) but must be (2, 2, 5, 2)");
  CHECK(refusal(k, k.slice(2, 0, 4), out) == "v is (2, 2, 4, 2) but must be (2, 2, 5, 2)");
  CHECK(refusal(at(100, {2, 3, 5, 2}), at(100, {2, 3, 5, 2}), out) ==
        "q has 4 heads, which is no multiple of k's 3");
  CHECK(refusal(k, k, out.slice(0, 0, 1)) == "out is (1, 4, 3, 2) but must be (2, 4, 3, 2)");
  CHECK(refusal(k, k, q) == "out overlaps q at a distance of 0 bytes; they must be apart");
  CHECK(refusal(k, k, at(200, {2}).broadcast_to({2, 4, 3, 2})) ==
        "elements of out share memory: it is (2, 4, 3, 2) with strides (0, 0, 0, 1)");
  CHECK(with({.offset = std::ptrdiff_t{1} << 31}) ==
        "offset is 2147483648, but must be from -2147483647 to 2147483647");
  CHECK(with({.scale = 1e300}) == "scale must be finite, but is inf");
  CHECK(with({.bias = at(300, {4, 5})}) ==
        "bias is (4, 5), which does not broadcast to the scores' (2, 4, 3, 5)");
  CHECK(with({.bias = at(201, {5})}) ==
        "out overlaps bias at a distance of -4 bytes; they must be apart");
  CHECK(with({.bias = wide}) == "bias holds double, but q does not");
  CHECK(with({.key_lengths = three}) == "key_lengths is (3) but must be (2)");
  CHECK(with({.pages = three}) == "pages is (3) but needs a row for each sequence");
  CHECK(with({.dropout = 1.5}) == "dropout must be from 0 to 1, but is 1.5");
  CHECK(with({.dropout = 0.5}) == "dropout needs streams, one for each sequence");

  const auto gradient = [&](sb::tensor_view<float> of_v, const sb::attention_options& options) {
    return test::message_of([&] {
      sb::attention_gradient(test::alone<>, q, k, k, out, out, at(250, q.shape()),
                             at(300, k.shape()), of_v, options);
    });
  };
  CHECK(gradient(at(339, k.shape()), {}) ==
        "samebits::attention_gradient: v_gradient overlaps k_gradient at a distance of 156 bytes; "
        "they must be apart");
  CHECK(gradient(at(340, k.shape()), {.pages = three}) ==
        "samebits::attention_gradient: a paged cache has no gradient");
  CHECK(memory == std::vector<float>(400, 7));
}

}  // namespace attention_test
