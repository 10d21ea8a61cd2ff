// Attention against the reference and against itself, on a golden::platform of the host or the
// device. The checks that take a problem do as much work as it is large.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <samebits/algorithm/attention.hpp>
#include <samebits/algorithm/synchronize.hpp>

#include "attention/problems.hpp"
#include "golden/harness.hpp"
#include "matmul/stored.hpp"
#include "reference/attention.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace attention_test {

using test::difference;

template <class T>
inline const T nan = test::from_bits<T>(test::special<T>::odd_nan);
template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

template <class Stored, class T>
std::vector<T> rounded(const std::vector<T>& x) {
  return test::values_of(test::stored_as<Stored>(x));
}

/// A problem's results, and the gradient of `out` that gave them.
template <class T>
struct answers {
  std::vector<T> out;
  std::vector<T> out_gradient;
  reference::attention_gradients<T> d;
};

template <class Stored, class Cache = Stored, class T>
answers<T> expected_of(const problem<T>& p) {
  const std::vector<T> out = rounded<Stored>(reference::attention(p));
  const std::vector<T> g = rounded<Stored>(values<T>(out.size(), 77));
  const reference::attention_gradients<T> d = reference::attention_gradient(p, out, g);
  return {out,
          g,
          {rounded<Stored>(d.q), rounded<Cache>(d.k), rounded<Cache>(d.v),
           p.bias.empty() ? std::vector<T>{} : rounded<Stored>(d.bias)}};
}

/// Forwards, and unless there are pages backwards.
template <class Stored, class Cache = Stored, class Platform, class T>
void check_answers(const Platform& on, const problem<T>& p, const answers<T>& expected,
                   const storage& how = {}) {
  call<Stored, Cache, Platform> library{on, p, how};
  CHECK(difference(library.forward(), expected.out) == "");
  if (how.page_size != 0) return;
  const reference::attention_gradients<T> d = library.backward(expected.out, expected.out_gradient);
  CHECK(difference(d.q, expected.d.q) == "");
  CHECK(difference(d.k, expected.d.k) == "");
  CHECK(difference(d.v, expected.d.v) == "");
  CHECK(difference(d.bias, expected.d.bias) == "");
}

/// The problem's values must fit the types.
template <class Stored, class Cache = Stored, class Platform, class T>
void check_against_reference(const Platform& on, const problem<T>& p, const storage& how = {}) {
  check_answers<Stored, Cache>(on, p, expected_of<Stored, Cache>(p), how);
}

/// A mask of one kind, chosen by `roll`: random, the same for all queries, or blocks.
template <class T>
std::vector<std::uint8_t> random_mask(const problem<T>& p, test::dice& roll) {
  std::vector<std::uint8_t> mask(rows_of(p) * p.keys);
  const std::size_t kind = roll.below(3);
  const std::size_t period = 2 + roll.size(5);
  for (std::size_t at = 0; at < mask.size(); ++at) {
    const std::size_t i = at / p.keys % p.queries;
    const std::size_t j = at % p.keys;
    const bool shown = kind == 2             ? (i / period + j / (9 * period)) % 3 != 0
                       : kind == 1 && i != 0 ? mask[j] != 0
                                             : roll.below(period) != 0;
    mask[at] = shown && (kind != 0 || i % 7 != 3) ? 1 : 0;
  }
  return mask;
}

/// Any mixture of the options, with at most about `work` multiply-adds in each product.
template <class T>
problem<T> random_problem(std::uint64_t seed, std::size_t work, int digits = 53) {
  test::dice roll{seed};
  problem<T> p;
  do {
    p.batches = 1 + roll.below(2);
    p.key_heads = 1 + roll.below(2);
    p.heads = p.key_heads * (1 + roll.size(3));
    p.queries = 1 + (roll.below(4) == 0 ? roll.below(900) : roll.size(7));
    p.keys = 1 + (roll.below(2) == 0 ? roll.below(1400) : roll.size(8));
    p.width = 1 + (roll.below(16) == 0 ? roll.below(800) : roll.size(7));
    p.value_width = 1 + (roll.below(16) == 0 ? roll.below(800) : roll.size(7));
  } while (rows_of(p) * p.keys * (8 + std::max(p.width, p.value_width)) > work);
  p.causal = roll.below(2) == 0;
  if (roll.below(3) == 0) p.offset = std::ptrdiff_t(roll.below(p.keys + 9)) - 8;
  if (roll.below(3) == 0) p.window = 1 + roll.below(p.keys);
  if (roll.below(3) == 0) p.scale = roll.below(2) == 0 ? -0.3 : 9;
  if (roll.below(4) == 0) p.dropout = 0.3;
  if (roll.below(3) == 0) p.mask = random_mask(p, roll);
  if (roll.below(3) == 0) {
    p.bias = values<T>(rows_of(p) * p.keys, seed, digits);
    const std::vector<std::uint8_t> shown = random_mask(p, roll);
    for (std::size_t i = roll.below(2) * shown.size(); i < shown.size(); ++i) {
      if (shown[i] == 0) p.bias[i] = -infinity<T>;
    }
  }
  const std::size_t lengths = roll.below(8);
  for (std::size_t b = 0; b < p.batches; ++b) {
    if (lengths < 2) p.query_lengths.push_back(std::int32_t(roll.below(p.queries + 1)));
    if (lengths % 3 == 1) p.key_lengths.push_back(std::int32_t(roll.below(p.keys + 1)));
  }
  return filled(p, seed, digits);
}

inline storage random_storage(std::uint64_t seed) {
  test::dice roll{seed};
  const sb::per_axis<> orders[] = {{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 1, 3, 2}, {3, 2, 0, 1}};
  return {orders[roll.size(2)], orders[roll.below(4)], orders[roll.size(2)],
          roll.below(8) == 0 ? 2U : 1U};
}

/// Some of `x`'s rows of `width`, in each of its blocks of `from` rows. Others are `fill`.
template <class T>
std::vector<T> picked(const std::vector<T>& x, std::size_t from, std::size_t width,
                      const std::vector<std::size_t>& rows, T fill = 0) {
  std::vector<T> result;
  for (std::size_t block = 0; block < x.size(); block += from * width) {
    for (const std::size_t row : rows) {
      for (std::size_t c = 0; c < width; ++c) {
        result.push_back(row < from ? x[block + row * width + c] : fill);
      }
    }
  }
  return result;
}

inline std::vector<std::size_t> counting(std::size_t first, std::size_t end) {
  std::vector<std::size_t> rows;
  while (first < end) rows.push_back(first++);
  return rows;
}

/// `p` has as many queries as keys, and no masks or lengths. Position i of the result is position
/// `from[i]` of `p`, or if there is no such one, padding: NaN that a mask hides.
template <class T>
problem<T> padded(const problem<T>& p, const std::vector<std::size_t>& from) {
  problem<T> wide = p;
  wide.queries = wide.keys = from.size();
  wide.q = picked(p.q, p.keys, p.width, from, nan<T>);
  wide.k = picked(p.k, p.keys, p.width, from, nan<T>);
  wide.v = picked(p.v, p.keys, p.value_width, from, nan<T>);
  for (std::size_t row = 0; row < rows_of(wide); ++row) {
    for (const std::size_t key : from) {
      wide.mask.push_back(key < p.keys && from[row % from.size()] < p.keys ? 1 : 0);
    }
  }
  return wide;
}

/// Padding on the left and the right, as a mask, a bias and lengths, and without a window holes.
/// `p` is as for `padded`.
template <class Platform, class T>
void check_padding(const Platform& on, const problem<T>& p) {
  call<T, T, Platform> library{on, p};
  answers<T> plain{library.forward(), values<T>(rows_of(p) * p.value_width, 5), {}};
  plain.d = library.backward(plain.out, plain.out_gradient);
  const auto spread = [&](const std::vector<std::size_t>& from) {
    return answers<T>{picked(plain.out, p.keys, p.value_width, from),
                      picked(plain.out_gradient, p.keys, p.value_width, from, nan<T>),
                      {picked(plain.d.q, p.keys, p.width, from),
                       picked(plain.d.k, p.keys, p.width, from),
                       picked(plain.d.v, p.keys, p.value_width, from),
                       {}}};
  };

  std::vector<std::size_t> from = counting(0, p.keys + 5);
  problem<T> wide = padded(p, from);
  wide.mask.clear();
  wide.query_lengths = wide.key_lengths = std::vector(p.batches, std::int32_t(p.keys));
  check_answers<T>(on, wide, spread(from));

  from.insert(from.begin(), 13, p.keys);
  check_answers<T>(on, padded(p, from), spread(from));

  for (std::size_t at = 20; p.window == 0 && at < from.size(); at += 37) {
    from.insert(from.begin() + std::ptrdiff_t(at), 1 + at % 3, p.keys);
  }
  wide = padded(p, from);
  check_answers<T>(on, wide, spread(from));

  for (const std::uint8_t shown : wide.mask) {
    wide.bias.push_back(shown != 0                  ? 0
                        : wide.bias.size() % 2 == 0 ? -infinity<T>
                                                    : wide.lowest_bias);
  }
  wide.mask.clear();
  CHECK(difference(call<T, T, Platform>{on, wide}.forward(), spread(from).out) == "");
}

/// Each sequence alone. `p` has no masks or lengths.
template <class Platform, class T>
void check_batch(const Platform& on, const problem<T>& p) {
  call<T, T, Platform> library{on, p};
  const std::vector<T> out = library.forward();
  const std::vector<T> g = values<T>(out.size(), 5);
  const reference::attention_gradients<T> d = library.backward(out, g);
  for (std::size_t b = 0; b < p.batches; ++b) {
    const auto own = [&](const std::vector<T>& x) {
      return picked(x, p.batches, x.size() / p.batches, {b});
    };
    problem<T> one = p;
    one.batches = 1;
    one.q = own(p.q);
    one.k = own(p.k);
    one.v = own(p.v);
    one.seeds = {p.seeds[b]};
    check_answers<T>(on, one, {own(out), own(g), {own(d.q), own(d.k), own(d.v), {}}});
  }
}

/// Chunks of queries from `first` on, against the cache so far: 1 is decoding. `p` is causal, and
/// as for `padded`.
template <class Platform, class T>
void check_chunks(const Platform& on, const problem<T>& p, std::size_t chunk, std::size_t first = 0,
                  const storage& how = {}) {
  const std::vector<T> whole = call<T, T, Platform>{on, p}.forward();
  for (; first < p.queries; first += chunk) {
    const std::vector<std::size_t> rows = counting(first, std::min(first + chunk, p.queries));
    problem<T> part = p;
    part.queries = rows.size();
    part.q = picked(p.q, p.queries, p.width, rows);
    part.key_lengths.assign(p.batches, std::int32_t(rows.back() + 1));
    CAPTURE(first);
    CHECK(difference(call<T, T, Platform>{on, part, how}.forward(),
                     picked(whole, p.queries, p.value_width, rows)) == "");
  }
}

/// Small cases whose answers are known, and special values against the reference.
template <class T, class Platform>
void check_edges(const Platform& on) {
  const auto forward = [&](const problem<T>& p) { return call<T, T, Platform>{on, p}.forward(); };
  problem<T> p{.keys = 2, .q = {1}, .k = {1, nan<T>}, .v = {5, nan<T>}, .mask = {1, 0}};
  CHECK(difference(forward(p), std::vector<T>{5}) == "");
  check_against_reference<T>(on, p);
  p.mask = {0, 0};
  CHECK(difference(forward(p), std::vector<T>{0}) == "");
  check_against_reference<T>(on, p);
  p = problem<T>{.keys = 2, .q = {0}, .k = {1, 2}, .v = {5, 8}, .bias = {T(-1e9), T(-1e9)}};
  CHECK(difference(forward(p), std::vector<T>{6.5}) == "");
  check_against_reference<T>(on, p);
  p = problem<T>{.keys = 3, .q = {T(1e15)}, .k = {T(1e15), T(2e15), T(-3e15)}, .v = {5, 8, 3}};
  CHECK(difference(forward(p), std::vector<T>{8}) == "");
  p.k.assign(3, -infinity<T>);
  CHECK(difference(forward(p), std::vector<T>{0}) == "");

  // The furthest offsets, with windows that end among the keys or nowhere.
  constexpr std::size_t far = 0x7fffffff;
  for (const std::size_t window : {far - 1, far + 2, ~std::size_t{0}}) {
    p = filled(problem<T>{.queries = 3, .keys = 5, .window = window, .dropout = 0.5});
    p.causal = window < far;
    p.offset = p.causal ? std::ptrdiff_t{far} : -std::ptrdiff_t{far};
    check_against_reference<T>(on, p);
  }

  for (std::size_t empty = 0; empty < 6; ++empty) {
    problem<T> none{2, 2, 1, 3, 4, 5, 6};
    *std::vector{&none.batches, &none.heads, &none.queries,
                 &none.keys,    &none.width, &none.value_width}[empty] = 0;
    check_against_reference<T>(on, filled(none));
  }

  const std::vector<T> edges = test::edge_values<T>();
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    test::dice roll{seed};
    p = filled(problem<T>{1, 2, 1, 9, seed % 8 == 0 ? 270U : 11U, 2, 3}, seed);
    p.causal = seed % 2 == 0;
    p.dropout = seed == 5 ? 1 : seed % 5 == 0 ? 0.5 : 0;
    if (seed % 3 == 0) p.mask = random_mask(p, roll);
    if (seed % 4 == 3) p.bias = values<T>(rows_of(p) * p.keys, seed);
    if (seed == 7) p.v = test::tiny<T>(p.v.size());
    for (std::vector<T>* x : {&p.q, &p.k, &p.v, &p.v, &p.bias}) {
      if (!x->empty()) (*x)[x->size() - 1 - roll.below(18)] = edges[roll.below(edges.size())];
    }
    check_against_reference<T>(on, p);
  }
}

/// Lengths and pages that are out of range, which must leave `out` as it was.
template <class Platform>
void check_bad_indices(const Platform& on) {
  const auto x = on.array(values<float>(24, 1));
  const std::vector<float> before(8, 7);
  auto out = on.array(before);
  const auto refusal = [&](const std::vector<std::int32_t>& query_lengths,
                           const std::vector<std::int32_t>& key_lengths,
                           const std::vector<std::int32_t>& pages) {
    const auto arrays =
        std::vector{on.array(query_lengths), on.array(key_lengths), on.array(pages)};
    const sb::tensor_view cache{x, {3, 1, 4, 2}};
    const std::string message = test::message_of([&] {
      sb::attention(on.context(), cache.slice(0, 0, 2).slice(2, 0, 2), cache, cache,
                    sb::tensor_view{out, {2, 1, 2, 2}},
                    {.query_lengths = arrays[0],
                     .key_lengths = arrays[1],
                     .pages = sb::tensor_view{arrays[2], {2, 2}}});
      sb::synchronize(on.context());
    });
    CHECK(difference(on.read(out), before) == "");
    return message.substr(message.find(' ') + 1);
  };
  CHECK(refusal({2, 3}, {8, 8}, {0, 1, 2, 0}) == "query_lengths[1] is 3, but must be from 0 to 2");
  CHECK(refusal({2, 2}, {-1, 9}, {0, 1, 2, 0}) == "key_lengths[0] is -1, but must be from 0 to 8");
  CHECK(refusal({2, 2}, {4, 5}, {0, 7, 2, 3}) == "pages(1, 1) is 3, but the cache has 3 pages");
}

}  // namespace attention_test
