// Pooling and its gradients, as docs/specification.md words them. Arrays are row-major.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "reference/tree.hpp"

namespace reference {

/// With a size of 0, the axis is adaptive.
struct pool_axis {
  long input;
  long output;
  long size = 0;
  long stride = 1;
  long padding = 0;
  long dilation = 1;
};

struct pool_problem {
  std::size_t batches;
  std::size_t channels;
  std::vector<pool_axis> axes;
  bool ceil_mode = false;
  bool count_include_pad = true;
  long divisor_override = 0;
};

/// Less than 1 if no window fits.
inline long pooled_size(const pool_axis& a, bool ceil_mode) {
  const double steps =
      double(a.input + 2 * a.padding - a.dilation * (a.size - 1) - 1) / double(a.stride);
  const long count = long(ceil_mode ? std::ceil(steps) : std::floor(steps)) + 1;
  return ceil_mode && (count - 1) * a.stride >= a.input + a.padding ? count - 1 : count;
}

struct pool_window {
  std::vector<long> positions{0};
  long divisor = 1;
};

/// Those of one plane, in row-major order.
inline std::vector<pool_window> windows_of(const pool_problem& p) {
  std::vector<pool_window> all(1);
  for (const pool_axis& a : p.axes) {
    std::vector<pool_window> longer;
    for (const pool_window& outer : all) {
      for (long o = 0; o < a.output; ++o) {
        const long first = a.size == 0 ? o * a.input / a.output : o * a.stride - a.padding;
        const long taps = a.size != 0 ? a.size : ((o + 1) * a.input - 1) / a.output + 1 - first;
        pool_window next{{}, 0};
        for (const long position : outer.positions) {
          next.divisor = 0;
          for (long t = 0, i = first; t < taps; ++t, i += a.dilation) {
            const bool is_inside = i >= 0 && i < a.input;
            if (is_inside) next.positions.push_back(position * a.input + i);
            if (is_inside || (p.count_include_pad && i < a.input + a.padding)) ++next.divisor;
          }
        }
        next.divisor = p.divisor_override != 0 ? p.divisor_override : next.divisor * outer.divisor;
        longer.push_back(next);
      }
    }
    all = longer;
  }
  return all;
}

template <class T>
struct pooled {
  std::vector<T> out;
  std::vector<T> gradient;
  std::vector<std::int64_t> positions;
};

template <class T>
pooled<T> pool(const pool_problem& p, bool is_maximum, const std::vector<T>& x,
               const std::vector<T>& out_gradient) {
  const std::vector<pool_window> windows = windows_of(p);
  const std::size_t planes = p.batches * p.channels;
  pooled<T> result;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    const T* const in = x.data() + x.size() / planes * plane;
    std::vector<std::vector<T>> received(x.size() / planes);
    for (const pool_window& window : windows) {
      const T d = out_gradient[result.out.size()];
      long best = -1;
      std::vector<T> terms;
      for (const long i : window.positions) {
        if (best < 0 || in[i] > in[best] || (std::isnan(in[i]) && !std::isnan(in[best]))) best = i;
        if (is_maximum) continue;
        terms.push_back(in[i]);
        received[std::size_t(i)].push_back(d / T(window.divisor));
      }
      if (is_maximum) {
        if (best >= 0) received[std::size_t(best)].push_back(d);
        result.positions.push_back(best);
        result.out.push_back(best < 0 ? -std::numeric_limits<T>::infinity() : canonical(in[best]));
      } else {
        const T zoom = std::isfinite(tree_sum(terms)) ? 1 : T(0x1p-32);
        for (T& term : terms) term *= zoom;
        result.out.push_back(canonical(tree_sum(terms) / T(window.divisor) / zoom));
      }
    }
    for (const std::vector<T>& terms : received) {
      T in_turn = 0;
      for (const T term : terms) in_turn = canonical(in_turn + term);
      result.gradient.push_back(is_maximum ? in_turn : tree_sum(terms));
    }
  }
  return result;
}

}  // namespace reference
