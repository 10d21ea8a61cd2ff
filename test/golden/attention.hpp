// Pinned answers of attention and its gradient.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/attention.hpp>

#include "golden/harness.hpp"
#include "reference/attention.hpp"
#include "support/data.hpp"

namespace golden::attention {

namespace sb = samebits;

/// Two heads share their keys. The result and the gradients of q, k and v make one array.
template <class T, class Platform>
void attention_case(Platform& on, const char* name, std::uint64_t pinned, std::size_t queries,
                    std::size_t keys, bool has_options) {
  constexpr std::size_t width = 3;
  const std::size_t of_q = 2 * queries * width;
  const std::size_t of_k = keys * width;
  const std::vector<T> x = test::order_sensitive<T>(2 * of_q + 2 * of_k + keys, 1, 1);
  const auto inputs = on.array(x);
  const auto streams = on.array(std::vector{sb::rng<>{7}});
  auto results = on.template zeros<T>(2 * of_q + 2 * of_k);
  const auto from = [](auto& array, std::size_t first) {
    return array.data() + static_cast<std::ptrdiff_t>(first);
  };
  const auto by_query = [&](auto& array, std::size_t i) {
    return sb::tensor_view{from(array, i * of_q), {1, 2, queries, width}};
  };
  const auto by_key = [&](auto& array, std::size_t i) {
    return sb::tensor_view{from(array, 2 * of_q + i * of_k), {1, 1, keys, width}};
  };
  sb::attention_options options{.causal = true};
  if (queries > keys) options.offset = 0;
  if (has_options) {
    options.window = 300;
    options.bias = sb::tensor_view{from(inputs, results.size()), {keys}};
    options.dropout = 0.25;
    options.streams = streams;
  }
  sb::attention(on.context(), by_query(inputs, 0), by_key(inputs, 0), by_key(inputs, 1),
                by_query(results, 0), options);
  sb::attention_gradient(on.context(), by_query(inputs, 0), by_key(inputs, 0), by_key(inputs, 1),
                         by_query(results, 0), by_query(inputs, 1), by_query(results, 1),
                         by_key(results, 0), by_key(results, 1), options);
  on.check(name, pinned, results, [&] {
    const auto part = [&](std::size_t first, std::size_t count) {
      return std::vector<T>(x.data() + first, x.data() + first + count);
    };
    reference::attention_problem<T> p{1, 2, 1, queries, keys, width, width};
    p.q = part(0, of_q);
    p.k = part(2 * of_q, of_k);
    p.v = part(2 * of_q + of_k, of_k);
    p.causal = true;
    p.offset = options.offset;
    p.window = options.window;
    p.dropout = options.dropout;
    p.seeds = {7};
    for (std::size_t i = 0; has_options && i < 2 * queries * keys; ++i) {
      p.bias.push_back(x[results.size() + i % keys]);
    }
    std::vector<T> all = reference::attention(p);
    const auto d = reference::attention_gradient(p, all, part(of_q, of_q));
    for (const std::vector<T>* more : {&d.q, &d.k, &d.v}) {
      all.insert(all.end(), more->begin(), more->end());
    }
    return all;
  });
}

template <class Platform>
void run(Platform& on) {
  attention_case<float>(on, "attention, three runs of keys", 0xca6e08673dcc2195, 2, 530, false);
  attention_case<float>(on, "attention, two runs of queries", 0x803f4b329cc517f7, 260, 6, true);
  attention_case<double>(on, "attention of double, with a window, a bias and dropout",
                         0x5b3a66b4cbc53e7c, 3, 310, true);
}

}  // namespace golden::attention
