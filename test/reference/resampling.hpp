// resample, pad and grid_sample, as the specification words them. All tensors are row-major.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "reference/matmul.hpp"
#include "reference/tree.hpp"

namespace reference::resampling {

/// The modes have the numbers of the library's enumerations.
inline constexpr int nearest = 0, nearest_exact = 1, linear = 2, cubic = 3;
inline constexpr int constant = 0, reflect = 1, replicate = 2, circular = 3;
inline constexpr int zeros = 0, border = 1, reflection = 2;

using sizes = std::vector<std::size_t>;

inline std::size_t product(const sizes& shape, std::size_t first = 0) {
  std::size_t count = 1;
  for (std::size_t i = first; i < shape.size(); ++i) count *= shape[i];
  return count;
}

/// The factors of one cell of matmul.
template <class T>
struct cell {
  std::vector<T> a;
  std::vector<T> b;

  void add(T left, T right) {
    a.push_back(left);
    b.push_back(right);
  }
  [[nodiscard]] T result() const { return matmul(a, b, 1, a.size(), 1)[0]; }
};

struct tap {
  std::size_t output;
  std::size_t input;
  double weight;
};

/// The taps ascend by output, and then by input.
struct axis {
  std::size_t inputs;
  std::size_t outputs;
  bool is_mapped = false;
  std::vector<tap> taps{};  // NOLINT(readability-redundant-member-init): or GCC warns
};

template <class T>
T near(T d, T a) {
  return std::fma(std::fma(d, a + 2, -3 - a) * d, d, T{1});
}

template <class T>
T cubic_weight(int k, T t) {
  const T a = -0.75;
  const T u = 1 - t;
  return k == 0 ? a * t * u * u : k == 1 ? near(t, a) : k == 2 ? near(u, a) : a * u * t * t;
}

inline void add_filter(axis& result, std::size_t o, int mode, double centre, double step) {
  const double s = std::max(step, 1.0);
  const double reach = mode == linear ? s : 2 * s;
  const std::size_t start = result.taps.size();
  double total = 0;
  for (auto i = std::size_t(std::max(centre - reach + 0.5, 0.0));
       i < result.inputs && double(i) < std::floor(centre + reach + 0.5); ++i) {
    const double d = std::fabs(double(i) + 0.5 - centre) / s;
    const double curved = d < 1 ? near(d, -0.5) : d < 2 ? -0.5 * (d - 1) * (2 - d) * (2 - d) : 0;
    result.taps.push_back({o, i, mode == linear ? std::max(1 - d, 0.0) : curved});
    total += result.taps.back().weight;
  }
  for (std::size_t k = start; k < result.taps.size(); ++k) {
    result.taps[k].weight /= total == 0 ? 1 : total;
  }
}

inline axis resampled(std::size_t n, std::size_t m, int mode, bool corners = false,
                      bool antialias = false, double scale = 0) {
  const bool is_scaled = !corners && scale != 0 && scale != 1;
  axis result{n, m,
              n != m || (is_scaled && !antialias && (mode == nearest_exact || mode == cubic))};
  const auto last = double(n) - 1;
  const double a = corners ? (m == 1 ? 0 : last) : scale != 0 ? 1 : double(n);
  const double b = corners ? std::max(double(m) - 1, 1.0) : scale != 0 ? scale : double(m);
  for (std::size_t o = 0; o < m; ++o) {
    const double centre = (double(o) + 0.5) * a / b;
    const double p = corners ? double(o) * a / b : centre - 0.5;
    if (mode < linear) {
      const double at = double(o) + (mode == nearest ? 0 : 0.5);
      const double place =
          std::max(n, m) <= 1U << 20 ? double(float(at) * float(a / b)) : at * a / b;
      result.taps.push_back({o, std::size_t(std::min(place, last)), 1});
    } else if (antialias) {
      add_filter(result, o, mode, centre, a / b);
    } else if (mode == linear) {
      const double q = std::clamp(p, 0.0, last);
      const auto j = std::size_t(q);
      result.taps.push_back({o, j, 1 - (q - double(j))});
      if (j + 1 < n) result.taps.push_back({o, j + 1, q - double(j)});
    } else {
      const double q = std::min(p, double(n));
      for (int k = 0; k < 4; ++k) {
        const auto i = std::size_t(std::clamp(std::floor(q) - 1 + k, 0.0, last));
        if (k == 0 || result.taps.back().input != i) result.taps.push_back({o, i, 0});
        result.taps.back().weight += cubic_weight(k, q - std::floor(q));
      }
    }
  }
  return result;
}

inline axis padded(std::size_t size, long before, long after, int mode) {
  const auto n = long(size);
  axis result{size, std::size_t(n + before + after), before != 0 || after != 0};
  const long first = std::max(-before, 0L);
  const long kept = n - first + std::min(after, 0L);
  for (std::size_t o = 0; o < result.outputs; ++o) {
    long i = long(o) - before;
    if (mode == reflect) i = i < 0 ? -i : i >= n ? 2 * (n - 1) - i : i;
    if (mode == replicate) i = std::clamp(i, 0L, n - 1);
    if (mode == circular) i = first + ((i - first) % kept + kept) % kept;
    if (i >= 0 && i < n) result.taps.push_back({o, std::size_t(i), 1});
  }
  return result;
}

/// One axis of `x` goes through its taps. With `filling` it copies, and else it sums.
template <class T>
std::vector<T> pass(const std::vector<T>& x, sizes& shape, std::size_t which, const axis& map,
                    bool backwards, const T* filling) {
  const std::size_t inner = product(shape, which + 1);
  const std::size_t from = shape[which];
  const std::size_t to = shape[which] = backwards ? map.inputs : map.outputs;
  std::vector<T> y(product(shape), filling != nullptr ? *filling : T{0});
  for (std::size_t line = 0; to != 0 && line < y.size() / to; ++line) {
    const std::size_t outer = line / inner;
    std::vector<cell<T>> cells(to);
    for (const tap& t : map.taps) {
      cells[backwards ? t.input : t.output].add(
          T(t.weight), x[(outer * from + (backwards ? t.output : t.input)) * inner + line % inner]);
    }
    for (std::size_t i = 0; i < to; ++i) {
      if (cells[i].b.empty()) continue;
      y[(outer * to + i) * inner + line % inner] =
          filling != nullptr ? cells[i].b[0] : cells[i].result();
    }
  }
  return y;
}

template <class T>
std::vector<T> mapped(std::vector<T> x, const std::vector<axis>& axes, bool backwards,
                      const T* filling = nullptr) {
  sizes shape;
  for (const axis& map : axes) shape.push_back(backwards ? map.outputs : map.inputs);
  for (std::size_t turn = 0; turn < 2 * axes.size(); ++turn) {
    const bool is_early = turn < axes.size();
    const std::size_t i = is_early ? turn : 2 * axes.size() - 1 - turn;
    const bool shrinks =
        backwards ? axes[i].inputs < axes[i].outputs : axes[i].outputs < axes[i].inputs;
    if (axes[i].is_mapped && shrinks == is_early)
      x = pass(x, shape, i, axes[i], backwards, filling);
  }
  if (filling == nullptr &&
      std::none_of(axes.begin(), axes.end(), [](const axis& map) { return map.is_mapped; })) {
    for (T& value : x) value = canonical(value + 0);
  }
  return x;
}

struct grid_rule {
  int mode;
  int padding;
  bool corners;
};

template <class T>
struct grid_tap {
  std::size_t index;
  T weight;
  T slopes[3];  // for each axis
};

/// Moves `p`, and changes its slope.
template <class T>
void bound(T& p, T& slope, std::size_t size, const grid_rule& rule) {
  if (rule.padding == zeros) return;
  const T last = T(size - 1);
  const T start = rule.corners ? T{0} : T{-0.5};
  const T period = 2 * (rule.corners ? last : T(size));
  if (rule.padding == reflection && period != 0) {
    const T r = std::fma(-std::nearbyint((p - start) / period), period, p - start);
    if (r < 0) slope = -slope;
    p = std::fabs(r) + start;
  }
  if (p <= 0 || p >= last) slope = 0;
  p = p <= 0 ? 0 : std::min(p, last);
}

/// The taps that are inside, in row-major order. The shape has a batch and channels.
template <class T>
std::vector<grid_tap<T>> taps_of(const T* point, const sizes& shape, const grid_rule& rule) {
  std::vector<grid_tap<T>> all{{0, 1, {1, 1, 1}}};
  for (std::size_t a = 0; a + 2 < shape.size(); ++a) {
    const std::size_t size = shape[2 + a];
    const T given = point[shape.size() - 3 - a];
    const T g = std::isnan(given) ? -1 : std::clamp(given, T(-0x1p30), T(0x1p30));
    T s = T(rule.corners ? size - 1 : size) / 2;
    T p = std::fma(g + 1, s, rule.corners ? T{0} : T{-0.5});
    if (rule.mode != cubic) bound(p, s, size, rule);
    const T t = p - std::floor(p);
    const T u = 1 - t;
    const T curves[]{std::fma(t, T(2.25), T(-0.75)) * u * s, std::fma(t, T(3.75), T(-4.5)) * t * s,
                     std::fma(u, T(3.75), T(-4.5)) * u * -s,
                     std::fma(u, T(2.25), T(-0.75)) * t * -s};
    std::vector<grid_tap<T>> more;
    for (const grid_tap<T>& outer : all) {
      for (int k = 0; k < (rule.mode == nearest ? 1 : rule.mode == linear ? 2 : 4); ++k) {
        T place = std::nearbyint(p);
        T weight = 1;
        T slope = 0;
        if (rule.mode == linear) {
          place = std::floor(p) + T(k);
          weight = k == 0 ? u : t;
          slope = k == 0 ? -s : s;
        } else if (rule.mode == cubic) {
          place = std::floor(p) + T(k - 1);
          bound(place, slope, size, rule);
          weight = cubic_weight(k, t);
          slope = curves[k];
        }
        if (place < 0 || place > T(size - 1)) continue;
        more.push_back(
            {outer.index * size + std::size_t(std::nearbyint(place)), outer.weight * weight, {}});
        for (std::size_t b = 0; b < 3; ++b) {
          more.back().slopes[b] = outer.slopes[b] * (a == b ? slope : weight);
        }
      }
    }
    all = more;
  }
  return all;
}

/// The result, the gradient of x, and that of the grid, in one array.
template <class T>
std::vector<T> grid_sample(const std::vector<T>& x, const sizes& shape, const std::vector<T>& grid,
                           std::size_t points, const std::vector<T>& g, const grid_rule& rule) {
  const std::size_t rank = shape.size() - 2;
  const std::size_t channels = shape[1];
  const std::size_t plane = product(shape, 2);
  std::vector<cell<T>> cells(g.size() + x.size() + grid.size());
  for (std::size_t point = 0; point < shape[0] * points; ++point) {
    for (const grid_tap<T>& t : taps_of(&grid[point * rank], shape, rule)) {
      cell<T> dot;
      for (std::size_t c = 0; c < channels; ++c) {
        const std::size_t row = point / points * channels + c;
        const std::size_t out = row * points + point % points;
        cells[out].add(t.weight, x[row * plane + t.index]);
        cells[g.size() + row * plane + t.index].add(t.weight, g[out]);
        dot.add(g[out], x[row * plane + t.index]);
      }
      for (std::size_t a = 0; a < rank && rule.mode != nearest; ++a) {
        cells[g.size() + x.size() + point * rank + rank - 1 - a].add(t.slopes[a], dot.result());
      }
    }
  }
  std::vector<T> all(cells.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = cells[i].result();
  return all;
}

}  // namespace reference::resampling
