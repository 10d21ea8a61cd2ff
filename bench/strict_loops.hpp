// Loops of a simulation code, for any real type. `Level` keeps apart the copies of files that have
// different flags.
#pragma once

#include <cmath>
#include <vector>

namespace bench {

/// Each array is a cube with `side` elements along an edge.
template <class Real>
struct fields {
  const Real* x;
  const Real* y;
  const Real* z;
  Real* out;
  int side;
  Real a;
  Real b;
};

template <class Real>
struct real_loop {
  const char* name;
  void (*run)(fields<Real>);
};

template <class Real, int Level>
class real_loops {
 public:
  static std::vector<real_loop<Real>> all() {
    return {{"7-point stencil", stencil},
            {"Products and sums", formula},
            {"`y += a * x`", axpy},
            {"`fabs`, comparisons and selects", cutoffs},
            {"`sqrt` and a quotient", root},
            {"`fmin`", least},
            {"Volumes of hexahedra", volumes},
            {"Sparse rows of 27", sparse_rows}};
  }

 private:
  static int count(const fields<Real>& f) { return f.side * f.side * f.side; }

  static void stencil(fields<Real> f) {
    const int n = f.side;
    const Real* const u = f.x;
    for (int k = 1; k < n - 1; ++k) {
      for (int j = 1; j < n - 1; ++j) {
        for (int i = 1; i < n - 1; ++i) {
          const int c = (k * n + j) * n + i;
          f.out[c] = f.a * u[c] + f.b * (u[c - 1] + u[c + 1] + u[c - n] + u[c + n] + u[c - n * n] +
                                         u[c + n * n]);
        }
      }
    }
  }

  static void formula(fields<Real> f) {
    for (int i = 0; i < count(f); ++i) {
      const Real x = f.x[i];
      const Real y = f.y[i];
      const Real z = f.z[i];
      f.out[i] = f.a * x * x + f.b * x * y - Real(0.5) * y * z + (x - z) * (y + 2);
    }
  }

  static void axpy(fields<Real> f) {
    for (int i = 0; i < count(f); ++i) f.out[i] += f.a * f.x[i];
  }

  static void cutoffs(fields<Real> f) {
    using std::fabs;
    for (int i = 0; i < count(f); ++i) {
      Real pressure = f.a * f.x[i] - f.y[i];
      if (fabs(pressure) < Real(0.1)) pressure = 0;
      if (pressure < -f.b) pressure = -f.b;
      f.out[i] = pressure;
    }
  }

  static void root(fields<Real> f) {
    using std::sqrt;
    for (int i = 0; i < count(f); ++i) f.out[i] = sqrt(f.x[i] * f.x[i] + f.y[i] * f.y[i]) / f.z[i];
  }

  static void least(fields<Real> f) {
    using std::fmin;
    for (int i = 0; i < count(f); ++i) f.out[i] = fmin(f.a * f.x[i], f.y[i]);
  }

  struct vector {
    Real x;
    Real y;
    Real z;

    vector operator+(const vector& v) const { return {x + v.x, y + v.y, z + v.z}; }
    vector operator-(const vector& v) const { return {x - v.x, y - v.y, z - v.z}; }
  };

  static Real triple(const vector& u, const vector& v, const vector& w) {
    return u.x * (v.y * w.z - v.z * w.y) + u.y * (v.z * w.x - v.x * w.z) +
           u.z * (v.x * w.y - v.y * w.x);
  }

  /// Grandy's formula, "Efficient computation of volume of hexahedral cells", 1997.
  static void volumes(fields<Real> f) {
    const int n = f.side;
    for (int c = 0; c < count(f) - n * n - n - 1; ++c) {
      vector p[8];
      for (int corner = 0; corner < 8; ++corner) {
        const int at = c + corner % 2 + corner / 2 % 2 * n + corner / 4 * n * n;
        p[corner] = {f.x[at], f.y[at], f.z[at]};
      }
      f.out[c] = (triple((p[7] - p[1]) + (p[6] - p[0]), p[7] - p[2], p[3] - p[0]) +
                  triple(p[6] - p[0], (p[7] - p[2]) + (p[5] - p[0]), p[7] - p[4]) +
                  triple(p[7] - p[1], p[5] - p[0], (p[7] - p[4]) + (p[3] - p[0]))) *
                 Real(1.0 / 12);
    }
  }

  static void sparse_rows(fields<Real> f) {
    const int length = f.side < 27 ? f.side : 27;
    for (int row = 0; row < count(f) / length; ++row) {
      Real total = 0;
      for (int k = row * length; k < (row + 1) * length; ++k) total += f.x[k] * f.y[k ^ 21];
      f.out[row] = total;
    }
  }
};

/// Those of strict_peers.cpp, which has the best flags for this processor.
template <class Real>
std::vector<real_loop<Real>> native_loops();

}  // namespace bench
