// The stable order, and the drawing of a token, as the specification words them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <type_traits>
#include <vector>

#include "reference/nn_training.hpp"
#include "reference/sampling.hpp"
#include "reference/variates.hpp"

namespace reference {

template <class T>
bool sorts_below(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(b)) return !std::isnan(a);
  }
  return a < b;
}

/// `below(i, j)` compares the elements at two positions.
inline std::vector<std::size_t> argsort(
    std::size_t count, bool descending,
    const std::function<bool(std::size_t, std::size_t)>& below) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t i, std::size_t j) {
    if (below(i, j)) return !descending;
    return below(j, i) ? descending : i < j;
  });
  return order;
}

template <class T>
std::vector<std::size_t> argsort(const std::vector<T>& x, bool descending) {
  return argsort(x.size(), descending,
                 [&](std::size_t i, std::size_t j) { return sorts_below(x[i], x[j]); });
}

/// The tokens of a row that the filters keep, in order.
class kept_tokens {
 public:
  template <class T>
  kept_tokens(const std::vector<T>& logits, double temperature, std::size_t top_k, double top_p)
      : tokens_(argsort(logits, true)) {
    const auto divisor = static_cast<T>(temperature);
    if (divisor == 0) top_k = 1;
    if (top_k != 0 && top_k < tokens_.size()) tokens_.resize(top_k);
    const T greatest = logits[tokens_[0]];
    std::vector<std::uint64_t> sums{0};
    for (const std::size_t token : tokens_) {
      const T x = logits[token];
      gaps_.push_back(x == greatest ? 0 : static_cast<float>((x - greatest) / divisor));
      const float weight = nn::exp_plus(std::max(gaps_.back(), -32.0F), 0);
      sums.push_back(sums.back() + static_cast<std::uint64_t>(std::nearbyint(weight * 0x1p40F)));
    }
    if (top_p == 1) return;
    const auto wanted = static_cast<std::uint64_t>(top_p * static_cast<double>(sums.back()));
    std::size_t count = 1;
    while (sums[count] < wanted) ++count;
    tokens_.resize(count);
  }

  [[nodiscard]] const std::vector<std::size_t>& tokens() const { return tokens_; }

  /// `noise` is the row's stream's child for its position.
  template <class Stream>
  [[nodiscard]] std::size_t draw(const Stream& noise) const {
    std::size_t winner = 0;
    double best = 0;
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      const double score = gaps_[i] - frozen_log(exponential<double>{1}(noise, tokens_[i]));
      if (i == 0 || score > best || (score == best && tokens_[i] < winner)) {
        winner = tokens_[i];
        best = score;
      }
    }
    return winner;
  }

 private:
  std::vector<std::size_t> tokens_;
  std::vector<float> gaps_;
};

}  // namespace reference
