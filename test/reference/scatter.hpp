// scatter_add, scatter, histogram and the fixed-point cells, as docs/specification.md words them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "reference/exact.hpp"
#include "reference/tree.hpp"

namespace reference {

/// `values` and `out` are row-major, with `width` columns. `add(cell, addends)` is the new cell.
template <class Index, class T, class Out, class Add>
std::vector<Out> scatter_with(const std::vector<Index>& index, const std::vector<T>& values,
                              std::vector<Out> out, std::size_t width, const Add& add) {
  std::vector<std::pair<std::size_t, std::size_t>> aims;  // cell, then source position
  aims.reserve(index.size());
  for (std::size_t i = 0; i < index.size(); ++i) aims.emplace_back(+index[i], i);
  std::sort(aims.begin(), aims.end());
  std::vector<T> addends;
  for (std::size_t first = 0, last = 0; first < aims.size(); first = last) {
    const std::size_t cell = aims[first].first;
    while (last < aims.size() && aims[last].first == cell) ++last;
    for (std::size_t column = 0; column < width; ++column) {
      addends.clear();
      for (std::size_t k = first; k < last; ++k) {
        addends.push_back(values.at(aims[k].second * width + column));
      }
      out.at(cell * width + column) = add(out.at(cell * width + column), addends);
    }
  }
  return out;
}

template <class Index, class T>
std::vector<T> tree_scatter_add(const std::vector<Index>& index, const std::vector<T>& values,
                                const std::vector<T>& out, std::size_t width = 1) {
  return scatter_with(index, values, out, width, [](T cell, const std::vector<T>& addends) {
    return plus{}(cell, tree_sum(addends));
  });
}

template <class Index, class T>
std::vector<T> exact_scatter_add(const std::vector<Index>& index, const std::vector<T>& values,
                                 const std::vector<T>& out, std::size_t width = 1) {
  return scatter_with(index, values, out, width, [](T cell, std::vector<T> addends) {
    addends.push_back(cell);
    return exact_sum(addends);
  });
}

template <class Index, class T>
std::vector<T> scatter(const std::vector<Index>& index, const std::vector<T>& values,
                       const std::vector<T>& out, std::size_t width = 1) {
  return scatter_with(index, values, out, width,
                      [](const T& /*cell*/, const std::vector<T>& aimed) { return aimed.back(); });
}

inline std::vector<double> even_edges(double low, double high, std::size_t bins) {
  const double step = (high - low) / static_cast<double>(bins);
  std::vector<double> edges(bins + 1, high);
  for (std::size_t j = 0; j < bins; ++j) edges[j] = low + static_cast<double>(j) * step;
  return edges;
}

/// The bin of each x, or the number of bins for none.
template <class X>
std::vector<std::size_t> bins_of(const std::vector<X>& x, const std::vector<double>& edges) {
  const std::size_t bins = edges.size() - 1;
  std::vector<std::size_t> found(x.size(), bins);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto value = static_cast<double>(x[i]);
    for (std::size_t j = 0; j < bins; ++j) {
      if (edges[j] <= value && value <= edges[bins]) found[i] = j;
    }
  }
  return found;
}

template <class X, class T>
std::vector<T> histogram(const std::vector<X>& x, const std::vector<double>& edges,
                         const std::vector<T>& weights, bool exact = false) {
  const std::vector<T> zeros(edges.size());
  std::vector<T> out = exact ? exact_scatter_add(bins_of(x, edges), weights, zeros)
                             : tree_scatter_add(bins_of(x, edges), weights, zeros);
  out.pop_back();
  return out;
}

/// The totals of fixed-point cells that are given finite values. Overflow gives NaN.
template <class Index, class T>
std::vector<T> fixed_totals(const std::vector<Index>& index, const std::vector<T>& values,
                            std::size_t cells, T resolution) {
  const auto total = [&](T /*zero*/, const std::vector<T>& addends) {
    constexpr T overflow = std::numeric_limits<T>::quiet_NaN();
    __int128_t sum = 0;
    for (const T value : addends) {
      const T steps = std::nearbyint(value / resolution);
      if (std::fabs(steps) >= T{0x1p63}) return overflow;
      sum += static_cast<std::int64_t>(steps);
    }
    if (sum != static_cast<std::int64_t>(sum)) return overflow;
    return static_cast<T>(static_cast<std::int64_t>(sum)) * resolution;
  };
  return scatter_with(index, values, std::vector<T>(cells), 1, total);
}

}  // namespace reference
