// Pinned answers of the sorts and of sample_tokens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/sample_tokens.hpp>
#include <samebits/algorithm/sort.hpp>

#include "golden/harness.hpp"
#include "reference/rng.hpp"
#include "reference/sorting.hpp"
#include "sorting/logits.hpp"
#include "support/data.hpp"

namespace golden::sorting {

namespace sb = samebits;

template <class Platform>
void sort_cases(Platform& on) {
  std::vector<float> x = test::tiny<float>(300);
  const std::vector<float> edges = test::edge_values<float>();
  for (std::size_t i = 0; i < x.size(); i += 5) x[i] = edges[i % edges.size()];
  const auto stored = on.array(x);
  auto out = on.template zeros<float>(x.size());
  sb::sort(on.context(), stored, out);
  on.check("sort", 0x8246b04b3775a058, out, [&] {
    std::vector<float> sorted;
    for (const std::size_t i : reference::argsort(x, false)) sorted.push_back(x[i]);
    return sorted;
  });
  auto values = on.template zeros<float>(40);
  auto positions = on.template zeros<std::size_t>(40);
  sb::top_k(on.context(), stored, values, positions);
  on.check("top_k", 0xb806ae6ad3389657, positions, [&] {
    std::vector<std::size_t> order = reference::argsort(x, true);
    order.resize(40);
    return order;
  });
}

template <class Platform>
void token_case(Platform& on, std::uint64_t pinned, const sb::sampling_options& options) {
  constexpr std::size_t rows = 12;
  const std::vector<float> x = test::some_logits(203, 1);
  std::vector<sb::rng<>> streams;
  std::vector<std::size_t> positions;
  for (std::size_t r = 0; r < rows; ++r) {
    streams.emplace_back(r / 4);
    positions.push_back(r);
  }
  const auto logits = on.array(x);
  auto tokens = on.template zeros<std::size_t>(rows);
  sb::sample_tokens(on.context(), sb::tensor_view{logits}.broadcast_to({rows, x.size()}),
                    on.array(streams), on.array(positions), tokens, options);
  on.check("sample_tokens", pinned, tokens, [&] {
    const reference::kept_tokens kept{x, options.temperature, options.top_k, options.top_p};
    return reference::tabulate(rows, 0, [&](std::uint64_t r) {
      return kept.draw(reference::stream<>::of_seed(r / 4).child(r));
    });
  });
}

template <class Platform>
void run(Platform& on) {
  sort_cases(on);
  token_case(on, 0x75a8581da848be77, {.temperature = 3.3});
  token_case(on, 0x6055d759eaf3f498, {.temperature = 7, .top_k = 40, .top_p = 0.6});
}

}  // namespace golden::sorting
