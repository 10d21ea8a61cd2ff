// QR, Cholesky, triangular solves and Dirichlet draws, as the specification words them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "reference/sampling.hpp"
#include "reference/tree.hpp"

namespace reference {

/// Row-major.
template <class T>
struct matrix {
  std::size_t rows;
  std::size_t columns;
  std::vector<T> cells = std::vector<T>(rows * columns);

  T& operator()(std::size_t i, std::size_t j) { return cells[i * columns + j]; }
  T operator()(std::size_t i, std::size_t j) const { return cells[i * columns + j]; }

  [[nodiscard]] matrix transposed() const {
    matrix other{columns, rows};
    for (std::size_t at = 0; at < cells.size(); ++at) other(at % columns, at / columns) = cells[at];
    return other;
  }

  matrix& made_canonical() {
    for (T& cell : cells) cell = canonical(cell);
    return *this;
  }
};

template <class T>
matrix<T> triangular_solve(const matrix<T>& a, matrix<T> x, bool upper, bool unit_diagonal) {
  const std::size_t n = a.rows;
  for (std::size_t turn = 0; turn < n; ++turn) {
    const std::size_t i = upper ? n - 1 - turn : turn;
    for (std::size_t earlier = 0; earlier < turn; ++earlier) {
      const std::size_t k = upper ? n - 1 - earlier : earlier;
      for (std::size_t j = 0; j < x.columns; ++j) x(i, j) = std::fma(-a(i, k), x(k, j), x(i, j));
    }
    for (std::size_t j = 0; !unit_diagonal && j < x.columns; ++j) x(i, j) /= a(i, i);
  }
  return x.made_canonical();
}

template <class T>
matrix<T> cholesky(const matrix<T>& a, int& status) {
  matrix<T> l{a.rows, a.rows};
  status = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      T s = a(i, j);
      for (std::size_t k = 0; k < j; ++k) s = std::fma(-l(i, k), l(j, k), s);
      if (i == j && status == 0 && !(s > 0)) status = static_cast<int>(i + 1);
      l(i, j) = i == j ? std::sqrt(s) : s / l(j, j);
    }
  }
  for (std::size_t i = 0; status != 0 && i < a.rows; ++i) {
    std::fill_n(&l(i, 0), i + 1, std::numeric_limits<T>::quiet_NaN());
  }
  return l.made_canonical();
}

/// Here a row of a matrix holds a column of the specification.
template <class T>
class householder {
 public:
  householder(const matrix<T>& a, std::size_t inner)
      : m_(a.rows),
        inner_(inner),
        r_(a.transposed()),
        v_{std::min(a.rows, a.columns), m_},
        gram_{v_.rows, v_.rows} {
    for (std::size_t j = 0; j < a.columns; ++j) {
      const std::size_t own = j / 32 * 32;
      for (std::size_t first = 0; first < std::min(own, v_.rows); first += 32) {
        reflect(&r_(j, 0), first, std::min(first + 32, v_.rows), false);
      }
      for (std::size_t p = own; p < std::min(j, v_.rows); ++p) reflect(&r_(j, 0), p, p + 1, false);
      if (j < v_.rows) find_reflector(j);
    }
  }

  [[nodiscard]] matrix<T> r() const {
    matrix<T> result{inner_, r_.rows};
    for (std::size_t i = 0; i < inner_; ++i) {
      for (std::size_t j = i; j < r_.rows; ++j) result(i, j) = r_(j, i);
    }
    return result.made_canonical();
  }

  matrix<T> q(T gain = 1, bool corrects_signs = false) {
    matrix<T> result{inner_, m_};
    for (std::size_t j = 0; j < inner_; ++j) {
      result(j, j) = corrects_signs && std::signbit(r_(j, j)) ? -gain : gain;
      for (std::size_t group = j / 32 + 1; group-- > 0;) {
        if (32 * group >= v_.rows) continue;
        reflect(&result(j, 0), 32 * group, std::min(32 * group + 32, v_.rows), true);
      }
    }
    return result.made_canonical().transposed();
  }

 private:
  T product(const T* x, const T* y, std::size_t first) const {
    std::vector<T> runs((m_ - first + 255) / 256);
    for (std::size_t i = first; i < m_; ++i) {
      T& run = runs[(i - first) / 256];
      run = std::fma(x[i], y[i], run);
    }
    return tree_sum(runs);
  }

  void reflect(T* c, std::size_t first, std::size_t end, bool backwards) {
    matrix<T> g{end - first, end - first};
    matrix<T> w{end - first, 1};
    for (std::size_t p = first; p < end; ++p) {
      w(p - first, 0) = product(&v_(p, 0), c, first);
      std::copy_n(&gram_(p, first), end - first, &g(p - first, 0));
    }
    const matrix<T> y = triangular_solve(g, w, backwards, false);
    for (std::size_t p = first; p < end; ++p) {
      for (std::size_t i = first; i < m_; ++i) c[i] = std::fma(-v_(p, i), y(p - first, 0), c[i]);
    }
  }

  void find_reflector(std::size_t j) {
    T* const x = &v_(j, 0);
    std::copy(&r_(j, j), &r_(j, 0) + m_, x + j);
    if (std::all_of(x + j + 1, x + m_, [](T cell) { return cell == 0; })) {
      x[j] = 0;
      gram_(j, j) = 1;
    } else {
      const T big = std::ldexp(T{1}, sizeof(T) == 4 ? 96 : 768);
      const T squares = product(x, x, j);
      const bool is_tiny = squares < std::ldexp(T{1}, sizeof(T) == 4 ? -80 : -640);
      const T zoom = std::isinf(squares) ? 1 / big : is_tiny ? big : 1;
      for (std::size_t i = j; i < m_; ++i) x[i] *= zoom;
      const T norm = std::copysign(std::sqrt(product(x, x, j)), x[j]);
      const T divisor = x[j] + norm;
      for (std::size_t i = j; i < m_; ++i) x[i] = i == j ? 1 : x[i] / divisor;
      gram_(j, j) = norm / divisor;
      r_(j, j) = -norm / zoom;
    }
    for (std::size_t p = j / 32 * 32; p < j; ++p) {
      gram_(p, j) = gram_(j, p) = product(&v_(p, 0), x, j / 32 * 32);
    }
  }

  std::size_t m_;
  std::size_t inner_;
  matrix<T> r_;
  matrix<T> v_;
  matrix<T> gram_;
};

template <class T>
matrix<T> orthogonal(const stream<>& random, std::size_t rows, std::size_t columns, T gain) {
  matrix<T> a{rows, columns};
  for (std::size_t i = 0; i < a.cells.size(); ++i) a.cells[i] = normal<T>{0, 1}(random, i);
  if (rows >= columns) return householder<T>{a, columns}.q(gain, true);
  return householder<T>{a.transposed(), rows}.q(gain, true).transposed();
}

template <class T, class Stream>
std::vector<T> dirichlet(const Stream& random, const std::vector<T>& shapes, std::uint64_t row) {
  std::vector<T> x;
  std::vector<T> powers;
  for (std::size_t j = 0; j < shapes.size(); ++j) {
    const auto [value, excess] = gamma<T>{shapes[j], 1}.accepted(random, row * shapes.size() + j);
    const T log2_e = std::ldexp(static_cast<T>(std::numbers::log2e), -64);
    x.push_back(value);
    powers.push_back(shapes[j] < 1 ? excess * (log2_e / shapes[j]) : 0);
  }
  const T least = *std::min_element(powers.begin(), powers.end());
  for (std::size_t j = 0; j < x.size(); ++j) {
    x[j] = gamma<T>::shrunk(x[j], std::ldexp(powers[j] - least, 64));
  }
  const T shrink = std::isinf(tree_sum(x)) ? T{0x1p-64} : 1;
  for (T& share : x) share *= shrink;
  const T total = tree_sum(x);
  for (T& share : x) share /= total;
  return x;
}

}  // namespace reference
