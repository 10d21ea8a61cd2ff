#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/nn/indices.hpp>
#include <samebits/nn/tape.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// The places that picked one row of a table: `size` of a sorted list, from `start` on.
struct row_group {
  std::size_t size;
  std::size_t start;
};

/// Adds to each row of `table` the sum of the `count` rows of `dy` that picked it.
///
/// `scatter_add` would allocate. Here, groups of one size are put side by side as the columns of a
/// matrix, and there are at most sqrt(2 count) sizes.
template <real T>
void add_by_index(graph<T>& g, const std::size_t* index, std::size_t count, std::size_t width,
                  const T* dy, T* table) {
  arena& host = g.records();
  auto* const places = host.take<std::size_t>(count);
  for (std::size_t i = 0; i < count; ++i) places[i] = i;
  std::sort(places, places + count, [&](std::size_t a, std::size_t b) {
    return index[a] != index[b] ? index[a] < index[b] : a < b;
  });
  auto* const groups = host.take<row_group>(count);
  std::size_t distinct = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (i == 0 || index[places[i]] != index[places[i - 1]]) groups[distinct++] = {0, i};
    ++groups[distinct - 1].size;
  }
  std::sort(groups, groups + distinct, [](row_group a, row_group b) { return a.size < b.size; });
  const auto for_sizes = [&](const auto& use) {
    for (std::size_t first = 0, last = 0, done = 0; first < distinct; first = last) {
      while (last < distinct && groups[last].size == groups[first].size) ++last;
      use(first, last - first, done);
      done += (last - first) * groups[first].size;
    }
  };

  // Sizes depend on `count` alone, so that other indices fit in the same memory.
  auto* const plan = host.take<std::size_t>(2 * count);
  std::size_t* const targets = plan + count;
  for_sizes([&](std::size_t first, std::size_t alike, std::size_t done) {
    for (std::size_t k = 0; k < alike; ++k) {
      const row_group group = groups[first + k];
      targets[first + k] = index[places[group.start]];
      for (std::size_t i = 0; i < group.size; ++i)
        plan[done + i * alike + k] = places[group.start + i];
    }
  });
  const std::size_t* const sources = g.uploaded(plan, 2 * count);
  T* const sorted = g.borrow(count * width);
  T* const sums = g.borrow(count * width);
  g.on().run(indexed_rows_job<T>{count, width, write::replace, sources, dy, sorted});
  for_sizes([&](std::size_t first, std::size_t alike, std::size_t done) {
    g.on().sum_columns({sorted + done * width, groups[first].size, alike * width},
                       sums + first * width);
  });
  g.on().run(indexed_rows_job<T>{distinct, width, write::add, sources + count, sums, table});
}

template <real T, indexed_range Indices>
nn::var<T> gather(const char* call, const char* name, graph<T>& g, node<T>* table,
                  Indices& indices) {
  if (table->sizes.rank() == 0) fail(call, "x is a scalar; it needs an axis");
  const auto count = static_cast<std::size_t>(std::size(indices));
  const std::size_t width = table->sizes.count(1, table->sizes.rank());
  const std::size_t* const index =
      checked_indices(call, name, indices, table->sizes[0], "rows", g.records());
  node<T>* const y = g.make(table->sizes.with(0, count), table->needs_gradient);
  g.on().run(indexed_rows_job<T>{count, width, write::replace, g.uploaded(index, count),
                                 table->value, y->value});
  g.record(y, std::array{table}, [=](graph<T>& back) {
    add_by_index(back, index, count, width, y->gradient, back.gradient_of(table));
  });
  return var_of(g, y);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// Row i of the result is row `index[i]` of `x`, on axis 0. `index` has integers, on the host.
///
/// Bits: a row's gradient gains the context's sum over the rows that picked it, in their order.
template <real T, indexed_range Indices>
[[nodiscard]] var<T> gather(const var<T>& x, Indices&& index) {
  constexpr const char* call = "nn::gather";
  detail::net::graph<T>& g = detail::net::graph_of(call, x);
  return detail::net::gather(call, "index", g, node_of(call, g, x), index);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
