#include "sorting_peers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace bench::peers {
namespace {

template <class Element, class Less>
void sort_either_way(Element* first, std::size_t count, bool stable, Less less) {
  if (stable) {
#if !defined(__clang_analyzer__)  // clang-tidy 19 objects to the inside of libstdc++ 12's
    std::stable_sort(first, first + count, less);
#endif
    return;
  }
  std::sort(first, first + count, less);
}

/// The positions of a row, with those of the `count` greatest first and in order.
template <class T>
const std::vector<std::uint32_t>& greatest_first(std::span<const T> row, std::size_t count,
                                                 bool partial) {
  static std::vector<std::uint32_t> order;
  order.resize(row.size());
  std::iota(order.begin(), order.end(), 0U);
  const auto greater = [&](std::uint32_t i, std::uint32_t j) { return row[i] > row[j]; };
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(count);
  if (partial) {
    std::partial_sort(order.begin(), end, order.end(), greater);
  } else {
    std::nth_element(order.begin(), end, order.end(), greater);
    std::sort(order.begin(), end, greater);
  }
  return order;
}

}  // namespace

template <class T>
void sorts<T>::sort(std::span<const T> x, std::size_t length, bool stable, std::span<T> out) {
  std::copy(x.begin(), x.end(), out.begin());
  for (std::size_t first = 0; first < x.size(); first += length) {
    sort_either_way(&out[first], length, stable, [](T a, T b) { return a < b; });
  }
}

template <class T>
void sorts<T>::argsort(std::span<const T> x, std::size_t length, bool stable,
                       std::span<std::int64_t> order) {
  static std::vector<std::pair<T, std::uint32_t>> pairs;
  pairs.resize(length);
  for (std::size_t first = 0; first < x.size(); first += length) {
    for (std::uint32_t i = 0; i < length; ++i) pairs[i] = {x[first + i], i};
    sort_either_way(pairs.data(), length, stable,
                    [](const auto& a, const auto& b) { return a.first < b.first; });
    for (std::size_t i = 0; i < length; ++i) order[first + i] = pairs[i].second;
  }
}

template <class T>
void sorts<T>::top_k(std::span<const T> x, std::size_t length, bool partial, std::span<T> values,
                     std::span<std::int64_t> positions) {
  const std::size_t rows = x.size() / length;
  const std::size_t k = values.size() / rows;
  for (std::size_t r = 0; r < rows; ++r) {
    const std::vector<std::uint32_t>& order =
        greatest_first(x.subspan(r * length, length), k, partial);
    for (std::size_t i = 0; i < k; ++i) {
      values[r * k + i] = x[r * length + order[i]];
      positions[r * k + i] = order[i];
    }
  }
}

template struct sorts<float>;
template struct sorts<double>;

std::size_t sample_token(std::span<const float> logits, std::size_t top_k, float top_p,
                         float fraction) {
  const std::size_t count = top_k == 0 ? logits.size() : top_k;
  const bool is_filtered = top_k != 0 || top_p < 1;
  const std::vector<std::uint32_t>& order =
      greatest_first(logits, is_filtered ? count : 1, top_k != 0 || !is_filtered);
  static std::vector<float> sums;
  sums.resize(count);
  float total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    sums[i] = total += std::exp(logits[order[i]] - logits[order[0]]);
  }
  const float kept = *std::lower_bound(sums.begin(), sums.end(), top_p * total);
  return order[static_cast<std::size_t>(
      std::lower_bound(sums.begin(), sums.end(), fraction * kept) - sums.begin())];
}

}  // namespace bench::peers
