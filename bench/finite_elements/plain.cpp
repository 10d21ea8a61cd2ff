// The peer of examples/finite_elements.cpp: the same method on double, with plain loops and plain
// MPI. Usage: plain SIDE
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <numbers>
#include <string>
#include <vector>

namespace plain_elements {
namespace {

using std::size_t;
using std::numbers::pi;

struct point {
  double x, y;
};

double solution(point p) { return std::sin(2 * pi * p.x) * std::cos(4 * pi * p.y); }

double sum_of_ranks(double mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

/// A rank's rows of nodes lie between a row of ghosts below, and one above.
class strip {
 public:
  explicit strip(size_t side) : side_(side) {
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    first_ = side * static_cast<size_t>(rank) / static_cast<size_t>(ranks);
    own_ = side * (side * static_cast<size_t>(rank + 1) / static_cast<size_t>(ranks) - first_);
    below_ = (rank + ranks - 1) % ranks;
    above_ = (rank + 1) % ranks;
    values_.resize(7 * (own_ + side));
    load_.resize(own_ + side);
  }

  void assemble() {
    for (size_t cell = 0; cell < own_; ++cell) {
      add_triangle(cell, {0, 1, 1}, {0, 0, 1});
      add_triangle(cell, {0, 1, 0}, {0, 1, 1});
    }
    add_from_below(values_, 7);
    add_from_below(load_, 1);
    row_starts_.push_back(0);
    for (size_t i = 0; i < own_; ++i) {
      const size_t left = i % side_ == 0 ? i + side_ - 1 : i - 1;
      const size_t right = (i + 1) % side_ == 0 ? i + 1 - side_ : i + 1;
      for (const size_t column :
           {left, i, left + side_, i + side_, right + side_, i + 2 * side_, right + 2 * side_}) {
        columns_.push_back(static_cast<int>(column));
      }
      row_starts_.push_back(static_cast<int>(columns_.size()));
    }
  }

  int solve() {
    unknowns_.resize(own_);
    std::vector<double> direction(own_ + 2 * side_);
    std::vector<double> product(own_);
    double* const u = unknowns_.data();
    double* const r = load_.data();
    double* const p = std::copy_n(r, own_, direction.data() + side_) - own_;
    double* const q = product.data();
    const size_t n = own_;
    double squares = 0;
    for (size_t i = 0; i < n; ++i) squares += r[i] * r[i];
    squares = sum_of_ranks(squares);
    const double goal = 1e-20 * squares;
    int iterations = 0;
    for (; squares > goal; ++iterations) {
      shift(p + n - side_, above_, p - side_, below_, side_);
      shift(p, below_, p + n, above_, side_);
      multiply(direction.data(), q);
      double curvature = 0;
      for (size_t i = 0; i < n; ++i) curvature += p[i] * q[i];
      const double alpha = squares / sum_of_ranks(curvature);
      double mine = 0;
      for (size_t i = 0; i < n; ++i) {
        u[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        mine += r[i] * r[i];
      }
      const double before = squares;
      squares = sum_of_ranks(mine);
      const double beta = squares / before;
      for (size_t i = 0; i < n; ++i) p[i] = r[i] + beta * p[i];
    }
    return iterations;
  }

  [[nodiscard]] double greatest_error() const {
    double error = 0;
    for (size_t i = 0; i < own_; ++i) {
      error = std::max(error, std::fabs(unknowns_[i] - solution(position(i % side_, i / side_))));
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return error;
  }

  [[nodiscard]] bool leads() const { return first_ == 0; }

 private:
  [[nodiscard]] point position(size_t column, size_t row) const {
    const double x = static_cast<double>(column) / static_cast<double>(side_);
    const double y = static_cast<double>(first_ + row) / static_cast<double>(side_);
    return {x + 0.03 * std::sin(2 * pi * y), y + 0.03 * std::sin(2 * pi * x)};
  }

  void add_triangle(size_t cell, const size_t (&right)[3], const size_t (&up)[3]) {
    const size_t column = cell % side_;
    const size_t row = cell / side_;
    point p[3];
    double f[3];
    for (size_t a = 0; a < 3; ++a) {
      p[a] = position(column + right[a], row + up[a]);
      f[a] = (1 + 20 * pi * pi) * solution(p[a]);
    }
    const point edge[] = {{p[2].x - p[1].x, p[2].y - p[1].y},
                          {p[0].x - p[2].x, p[0].y - p[2].y},
                          {p[1].x - p[0].x, p[1].y - p[0].y}};
    const double area = (edge[0].x * edge[1].y - edge[0].y * edge[1].x) / 2;
    for (size_t a = 0; a < 3; ++a) {
      const size_t node = (row + up[a]) * side_ + (column + right[a]) % side_;
      for (size_t b = 0; b < 3; ++b) {
        values_[7 * node + 3 + right[b] - right[a] + 2 * (up[b] - up[a])] +=
            (edge[a].x * edge[b].x + edge[a].y * edge[b].y) / (4 * area) + area / (a == b ? 6 : 12);
      }
      load_[node] += area / 12 * (f[0] + f[1] + f[2] + f[a]);
    }
  }

  static void shift(const double* out, int to, double* in, int from, size_t count) {
    const auto size = static_cast<int>(count);
    MPI_Sendrecv(out, size, MPI_DOUBLE, to, 0, in, size, MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }

  void add_from_below(std::vector<double>& x, size_t width) const {
    std::vector<double> parts(width * side_);
    shift(x.data() + width * own_, above_, parts.data(), below_, parts.size());
    for (size_t i = 0; i < parts.size(); ++i) x[i] += parts[i];
  }

  void multiply(const double* x, double* y) const {
    const int* const starts = row_starts_.data();
    const int* const columns = columns_.data();
    const double* const values = values_.data();
    for (size_t i = 0; i < own_; ++i) {
      double sum = 0;
      for (int k = starts[i]; k < starts[i + 1]; ++k) sum += values[k] * x[columns[k]];
      y[i] = sum;
    }
  }

  size_t side_;
  size_t first_ = 0;
  size_t own_ = 0;
  int below_ = 0;
  int above_ = 0;
  std::vector<int> row_starts_;
  std::vector<int> columns_;
  std::vector<double> values_;
  std::vector<double> load_;
  std::vector<double> unknowns_;
};

}  // namespace
}  // namespace plain_elements

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::size_t side = std::stoul(argv[1]);
  MPI_Init(&argc, &argv);
  const double start = MPI_Wtime();
  plain_elements::strip mine{side};
  mine.assemble();
  const int iterations = mine.solve();
  const double taken = MPI_Wtime() - start;
  const double error = mine.greatest_error();
  if (mine.leads()) {
    std::printf("%zu x %zu nodes, %d iterations, greatest error %.3e\n", side, side, iterations,
                error);
    static_cast<void>(std::fprintf(stderr, "%.3f seconds\n", taken));
  }
  MPI_Finalize();
  return 0;
}
