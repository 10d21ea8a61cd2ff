// Attention and its gradients, as the specification words them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "reference/math.hpp"
#include "reference/rng.hpp"
#include "reference/sampling.hpp"
#include "reference/tree.hpp"

namespace reference {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// Each tensor is row-major. The mask and the bias are empty, or have an element for each score.
template <class T>
struct attention_problem {
  std::size_t batches = 1, heads = 1, key_heads = 1, queries = 1, keys = 1;
  std::size_t width = 1, value_width = 1;
  std::vector<T> q{}, k{}, v{};
  bool causal = false;
  std::optional<std::ptrdiff_t> offset{};
  std::size_t window = 0;
  std::optional<double> scale{};
  std::vector<std::uint8_t> mask{};
  std::vector<T> bias{};
  T lowest_bias = std::numeric_limits<T>::lowest();  ///< of the type in which it was stored
  std::vector<std::int32_t> query_lengths{}, key_lengths{};
  double dropout = 0;
  std::vector<std::uint64_t> seeds{};  ///< of the sequences' streams
};
// NOLINTEND(readability-redundant-member-init)

template <class T>
struct attention_gradients {
  std::vector<T> q, k, v, bias;
};

namespace attending {

inline float x(float d) {
  if (std::isnan(d)) return d;
  d = std::min(d, 88.0F);
  const float n = std::fma(d, -0x1.715476p+0F, 0x1.8p23F + 127) - (0x1.8p23F + 127);
  const float r = std::fma(d, -0x1.715476p+0F, -n);
  float p = 0x1.5bfd58p-10F;
  for (const float c : {0x1.3ceaf8p-7F, 0x1.c6b69ap-5F, 0x1.ebf9bap-3F, 0x1.62e42ap-1F, 1.0F}) {
    p = std::fma(p, r, c);
  }
  return n == -127 ? 0 : std::ldexp(p, static_cast<int>(n));
}

inline double x(double d) { return math::call(math::exp, -d); }

/// A cell of `matmul`, of the factors `a(p)` and `b(p)`.
template <class T, class A, class B>
T cell(std::size_t depth, const A& a, const B& b) {
  T run = 0;
  std::vector<T> runs;
  for (std::size_t p = 0; p < depth; ++p) {
    run = std::fma(a(p), b(p), p % 256 == 0 ? T{0} : run);
    if (depth > 256 && (p % 256 == 255 || p + 1 == depth)) runs.push_back(run);
  }
  return runs.empty() ? run : tree_sum(runs);
}

template <class T>
T product(std::size_t depth, const T* a, const T* b) {
  return cell<T>(depth, [&](std::size_t p) { return a[p]; }, [&](std::size_t p) { return b[p]; });
}

template <class T>
struct part {
  T m;
  T l;
  std::vector<T> o;
};

template <class T>
part<T> merged(const part<T>& a, const part<T>& b) {
  const part<T>& low = a.m < b.m ? a : b;
  part<T> high = a.m < b.m ? b : a;
  const T factor = x(high.m - low.m);
  high.l = std::fma(low.l, factor, high.l);
  for (std::size_t c = 0; c < high.o.size(); ++c) high.o[c] = std::fma(low.o[c], factor, high.o[c]);
  return high;
}

/// A query that sees keys.
template <class T>
struct query {
  std::size_t row;                ///< among all queries
  std::vector<std::size_t> list;  ///< of rows among all keys
  std::vector<T> s;
  std::vector<bool> dropped;
  part<T> whole;
};

template <class T>
std::vector<std::size_t> visible(const attention_problem<T>& p, std::size_t row,
                                 std::size_t window) {
  const std::size_t b = row / p.queries / p.heads;
  const auto i = static_cast<std::ptrdiff_t>(row % p.queries);
  const auto queries = static_cast<std::ptrdiff_t>(
      p.query_lengths.empty() ? p.queries : static_cast<std::size_t>(p.query_lengths[b]));
  const std::size_t keys =
      p.key_lengths.empty() ? p.keys : static_cast<std::size_t>(p.key_lengths[b]);
  const std::ptrdiff_t own = i + p.offset.value_or(static_cast<std::ptrdiff_t>(keys) - queries);
  std::vector<std::size_t> list;
  for (std::size_t j = 0; i < queries && j < keys; ++j) {
    const std::ptrdiff_t ahead = static_cast<std::ptrdiff_t>(j) - own;
    if (p.causal && ahead > 0) continue;
    if (window != 0 && static_cast<std::size_t>(std::abs(ahead)) >= window) continue;
    if (!p.mask.empty() && p.mask[row * p.keys + j] == 0) continue;
    if (!p.bias.empty() && p.bias[row * p.keys + j] <= p.lowest_bias) continue;
    list.push_back(j);
  }
  return list;
}

template <class T>
T scale_of(const attention_problem<T>& p) {
  const auto width = static_cast<double>(std::max<std::size_t>(p.width, 1));
  return static_cast<T>(p.scale.value_or(1 / std::sqrt(width)));
}

template <class T>
T kept_of(const attention_problem<T>& p) {
  return static_cast<T>(p.dropout == 1 ? 1 : 1 / (1 - p.dropout));
}

template <class T>
part<T> run_of(const attention_problem<T>& p, const query<T>& row, std::size_t first) {
  const std::size_t end = std::min(first + 256, row.list.size());
  part<T> run{std::numeric_limits<T>::lowest(), 0, std::vector<T>(p.value_width)};
  for (std::size_t n = first; n < end; ++n) run.m = std::max(run.m, row.s[n]);
  std::vector<T> e;
  for (std::size_t n = first; n < end; ++n) {
    e.push_back(x(run.m - row.s[n]));
    const T w = row.dropped[n] ? 0 : e.back();
    const T* const value = p.v.data() + row.list[n] * p.value_width;
    for (std::size_t c = 0; c < p.value_width; ++c) run.o[c] = std::fma(w, value[c], run.o[c]);
  }
  run.l = tree_sum(e);
  return run;
}

/// Those of one head, where `head` counts through all sequences.
template <class T>
std::vector<query<T>> queries_of(const attention_problem<T>& p, std::size_t head) {
  const std::size_t first_key = head / (p.heads / p.key_heads) * p.keys;
  const stream<> random =
      stream<>::of_seed(p.dropout == 0 ? 0 : p.seeds[head / p.heads]).child(head % p.heads);
  std::vector<query<T>> all;
  std::uint64_t start = 0;
  for (std::size_t at = head * p.queries; at < (head + 1) * p.queries; ++at) {
    query<T> row{at, {}, {}, {}, {}};
    for (const std::size_t j : visible(p, at, p.window)) {
      if (p.causal && all.empty() && row.list.empty()) start = visible(p, at, 0).size() - 1;
      const std::uint64_t draw = ((start + all.size()) << 32) + row.list.size();
      row.dropped.push_back(p.dropout != 0 && bernoulli<>{p.dropout}(random, draw));
      row.list.push_back(first_key + j);
      const T dot =
          product(p.width, p.q.data() + at * p.width, p.k.data() + row.list.back() * p.width);
      row.s.push_back(std::fma(dot, scale_of(p), p.bias.empty() ? 0 : p.bias[at * p.keys + j]));
    }
    if (row.list.empty()) continue;
    std::vector<part<T>> runs;
    for (std::size_t n = 0; n < row.list.size(); n += 256) runs.push_back(run_of(p, row, n));
    row.whole = tree<part<T>>(runs, merged<T>);
    if (row.whole.l == 0) row.whole.l = 1;
    all.push_back(row);
  }
  return all;
}

}  // namespace attending

template <class T>
std::vector<T> attention(const attention_problem<T>& p) {
  std::vector<T> out(p.batches * p.heads * p.queries * p.value_width);
  for (std::size_t head = 0; head < p.batches * p.heads; ++head) {
    for (const attending::query<T>& row : attending::queries_of(p, head)) {
      for (std::size_t c = 0; c < p.value_width; ++c) {
        out[row.row * p.value_width + c] =
            canonical(row.whole.o[c] / row.whole.l * attending::kept_of(p) + 0);
      }
    }
  }
  return out;
}

template <class T>
attention_gradients<T> attention_gradient(const attention_problem<T>& p, const std::vector<T>& out,
                                          const std::vector<T>& out_gradient) {
  using namespace attending;
  const std::size_t group = p.heads / p.key_heads;
  const std::size_t both = p.width + p.value_width;
  const T scale = scale_of(p);
  attention_gradients<T> d{std::vector<T>(p.q.size()), std::vector<T>(p.k.size()),
                           std::vector<T>(p.v.size()),
                           std::vector<T>(p.batches * p.heads * p.queries * p.keys)};
  // For each element of a key and then of its value, a sum from each head.
  std::vector<std::vector<T>> by_head(p.batches * p.key_heads * p.keys * both);
  for (std::size_t head = 0; head < p.batches * p.heads; ++head) {
    const std::vector<query<T>> rows = queries_of(p, head);
    std::vector<std::vector<T>> runs(p.keys * both, std::vector<T>((rows.size() + 255) / 256));
    for (std::size_t number = 0; number < rows.size(); ++number) {
      const query<T>& row = rows[number];
      const T* const q = p.q.data() + row.row * p.width;
      const T* const g = out_gradient.data() + row.row * p.value_width;
      const T delta = product(p.value_width, g, out.data() + row.row * p.value_width);
      std::vector<T> ds;
      for (std::size_t n = 0; n < row.list.size(); ++n) {
        const std::size_t j = row.list[n] % p.keys;
        const T share = x(row.whole.m - row.s[n]) * (1 / row.whole.l);
        const T f = row.dropped[n] ? 0 : kept_of(p);
        const T dp = product(p.value_width, g, p.v.data() + row.list[n] * p.value_width);
        ds.push_back(share * std::fma(dp, f, -delta));
        d.bias[row.row * p.keys + j] = canonical(ds[n] + 0);
        for (std::size_t c = 0; c < both; ++c) {
          T& run = runs[j * both + c][number / 256];
          run = c < p.width ? std::fma(ds[n], q[c], run) : std::fma(share * f, g[c - p.width], run);
        }
      }
      for (std::size_t c = 0; c < p.width; ++c) {
        const T sum = cell<T>(
            ds.size(), [&](std::size_t n) { return ds[n]; },
            [&](std::size_t n) { return p.k[row.list[n] * p.width + c]; });
        d.q[row.row * p.width + c] = canonical(sum * scale + 0);
      }
    }
    for (std::size_t at = 0; at < runs.size(); ++at) {
      by_head[head / group * runs.size() + at].push_back(tree_sum(runs[at]));
    }
  }
  for (std::size_t at = 0; at < by_head.size(); ++at) {
    const std::size_t c = at % both;
    if (c < p.width) {
      d.k[at / both * p.width + c] = canonical(tree_sum(by_head[at]) * scale + 0);
    } else {
      d.v[at / both * p.value_width + c - p.width] = canonical(tree_sum(by_head[at]) + 0);
    }
  }
  return d;
}

}  // namespace reference
