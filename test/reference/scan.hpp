// Scans, axis sums and segment sums, as the specification words them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "reference/tree.hpp"

namespace reference {

/// Element i of the inclusive scan.
template <class T, class Op>
T prefix(const std::vector<T>& x, std::size_t i, const Op& op) {
  return canonical(tree(std::span<const T>{x}.first(i + 1), op));
}

/// Every `prefix`, in less than quadratic time. The tree of a prefix that is longer than m splits
/// at m, so it joins the tree of the first m elements to a prefix of the others.
template <class T, class Op>
std::vector<T> inclusive_scan(std::span<const T> x, const Op& op) {
  if (x.size() <= 1) return x.empty() ? std::vector<T>{} : std::vector<T>{canonical(x[0])};
  std::size_t m = 1;
  while (2 * m < x.size()) m *= 2;
  std::vector<T> out = inclusive_scan(x.first(m), op);
  for (const T& rest : inclusive_scan(x.subspan(m), op)) out.push_back(op(out[m - 1], rest));
  return out;
}

template <class T, class Op>
std::vector<T> exclusive_scan(std::span<const T> x, const T& init, const Op& op) {
  if (x.empty()) return {};
  std::vector<T> out{init};
  for (const T& before : inclusive_scan(x.first(x.size() - 1), op)) out.push_back(op(init, before));
  return out;
}

/// Row i has the elements x[i * row_stride + j * column_stride].
template <class T>
std::vector<std::vector<T>> rows(const std::vector<T>& x, std::size_t count, std::size_t columns,
                                 std::size_t row_stride, std::size_t column_stride) {
  std::vector<std::vector<T>> lines(count, std::vector<T>(columns));
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < columns; ++j) lines[i][j] = x[i * row_stride + j * column_stride];
  }
  return lines;
}

template <class T, class Offset>
std::vector<std::vector<T>> segments(const std::vector<Offset>& offsets, const std::vector<T>& x) {
  std::vector<std::vector<T>> lines;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    lines.emplace_back(x.begin() + static_cast<std::ptrdiff_t>(offsets[s]),
                       x.begin() + static_cast<std::ptrdiff_t>(offsets[s + 1]));
  }
  return lines;
}

/// Each line's `sum`, as if it were alone.
template <class T, class Sum>
auto sum_each(const std::vector<std::vector<T>>& lines, const Sum& sum) {
  std::vector<decltype(sum(lines[0]))> out(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) out[i] = sum(lines[i]);
  return out;
}

}  // namespace reference
