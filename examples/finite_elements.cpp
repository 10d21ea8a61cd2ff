// Solves u - Δu = f on the periodic unit square, by linear finite elements on a bent mesh of
// triangles and by conjugate gradients. It checks the error against the known solution, and prints
// one digest on any ranks, threads, compiler and processor.
//
// With SAMEBITS_EXAMPLE_MPI, each rank takes some rows of the mesh. Compiled as CUDA, with
// --extended-lambda, the work is done on the GPU. docs/strict.md goes through the program.
#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstddef>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include <samebits/samebits.hpp>

#include "input/arguments.hpp"

#if defined(__CUDACC__)
#include <thrust/device_vector.h>

#include <samebits/cuda.cuh>
#endif
#if defined(SAMEBITS_EXAMPLE_MPI)
#include <samebits/mpi.hpp>
#endif

namespace finite_elements {

namespace sb = samebits;
using real = sb::strict<double>;
using indices = std::vector<int>;

// The host or the GPU.

#if defined(__CUDACC__)
using context = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;
template <class T>
using array = thrust::device_vector<T>;
inline context context_with(int /*threads*/) { return {}; }
inline real* address_of(array<real>& x) { return x.data().get(); }
inline void copy_to_host(const array<real>& x, int count, real* to) {
  thrust::copy_n(x.begin(), count, to);
}
#else
using context = sb::context<>;
template <class T>
using array = std::vector<T>;
inline context context_with(int threads) { return context{0, sb::threads{threads}}; }
inline real* address_of(array<real>& x) { return x.data(); }
inline void copy_to_host(const array<real>& x, int count, real* to) {
  std::copy_n(x.begin(), count, to);
}
#endif

// Many ranks or one process. A layout has a rank's own elements, and then ghosts of others'.

#if defined(SAMEBITS_EXAMPLE_MPI)
using sb::mpi::layout, sb::mpi::sums, sb::mpi::update_ghosts;

inline std::pair<int, int> my_share_of(int rows) {
  const sb::mpi::slice mine = sb::mpi::slice_of(MPI_COMM_WORLD, rows);
  return {static_cast<int>(mine.offset), static_cast<int>(mine.size)};
}
inline layout layout_of(int own, const indices& ghosts) { return {MPI_COMM_WORLD, own, ghosts}; }
inline void assemble(const context& ctx, const layout& where, const indices& elements,
                     const indices& index, const array<real>& values, array<real>& out) {
  sb::mpi::scatter_add(ctx, sb::mpi::scatter_plan{ctx, where, elements, index}, values, out);
}
/// Each rank has zeros but for its own part, and gets all parts.
inline void share(std::vector<real>& x) {
  MPI_Allreduce(MPI_IN_PLACE, x.data(), static_cast<int>(x.size()), MPI_UINT64_T, MPI_BOR,
                MPI_COMM_WORLD);
}
#else
using layout = int;
using sb::sums;

inline std::pair<int, int> my_share_of(int rows) { return {0, rows}; }
inline layout layout_of(int own, const indices& /*ghosts*/) { return own; }
inline void assemble(const context& ctx, layout /*where*/, const indices& /*elements*/,
                     const indices& index, const array<real>& values, array<real>& out) {
  const array<int>& where_it_runs = index;
  sb::scatter_add(ctx, sb::scatter_plan{ctx, where_it_runs, out.size()}, values, out);
}
inline void update_ghosts(const context& /*ctx*/, layout /*where*/, array<real>& /*x*/) {}
inline void share(std::vector<real>& /*x*/) {}
#endif

// The problem.

struct point {
  real x, y;
};

SAMEBITS_HOST_DEVICE inline real solution(point p) {
  return sb::sinpi(2 * p.x) * sb::cospi(4 * p.y);
}

SAMEBITS_HOST_DEVICE inline real source(point p) {
  constexpr real pi = std::numbers::pi;
  return (1 + 20 * pi * pi) * solution(p);
}

struct node {
  int column, row;
};

/// A grid of side x side nodes, with two triangles in the cell above and right of each. A rank has
/// `rows` rows of them from `first_row` on, and after those the rows above and below as ghosts.
struct mesh {
  static constexpr int neighbours = 7;  // of a node, with itself

  int side, first_row, rows;

  [[nodiscard]] int own_nodes() const { return rows * side; }
  [[nodiscard]] int local_nodes() const { return (rows + 2) * side; }
  [[nodiscard]] int wrapped(int k) const { return k < 0 ? k + side : k >= side ? k - side : k; }

  [[nodiscard]] int local_index(node n) const {
    const int row = wrapped(n.row) - first_row;
    return (row >= 0 && row < rows ? row
            : n.row < first_row    ? rows + 1
                                   : rows) *
               side +
           wrapped(n.column);
  }

  /// For an array with `width` numbers at each node.
  [[nodiscard]] layout layout_for(int width) const {
    indices ghosts;
    for (const int row : {first_row + rows, first_row - 1}) {
      for (int k = 0; k < side * width; ++k) ghosts.push_back(wrapped(row) * side * width + k);
    }
    return layout_of(own_nodes() * width, ghosts);
  }

  /// Of a local triangle, anticlockwise.
  [[nodiscard]] SAMEBITS_HOST_DEVICE node corner(int triangle, int k) const {
    const int cell = triangle / 2;
    const int turn = k == 0 ? 0 : k + triangle % 2;  // around the cell
    return {cell % side + (turn == 1 || turn == 2 ? 1 : 0), first_row + cell / side + turn / 2};
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE point position(node n) const {
    const real x = real{n.column} / side;
    const real y = real{n.row} / side;
    return {x + 0.03 * sb::sinpi(2 * y), y + 0.03 * sb::sinpi(2 * x)};
  }

  /// Where `to` stands in the matrix row of its neighbour `from`.
  static int slot(node from, node to) {
    return 3 + to.column - from.column + 2 * (to.row - from.row);
  }
};

/// A triangle's 3 x 3 entries of the matrix, and its 3 of the load.
SAMEBITS_HOST_DEVICE inline void integrate(const mesh& grid, int triangle, real* entries,
                                           real* loads) {
  point p[3];
  for (int a = 0; a < 3; ++a) p[a] = grid.position(grid.corner(triangle, a));
  const point edge[] = {{p[2].x - p[1].x, p[2].y - p[1].y},
                        {p[0].x - p[2].x, p[0].y - p[2].y},
                        {p[1].x - p[0].x, p[1].y - p[0].y}};
  const real area = (edge[0].x * edge[1].y - edge[0].y * edge[1].x) / 2;
  const real f[] = {source(p[0]), source(p[1]), source(p[2])};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      const real stiffness = (edge[a].x * edge[b].x + edge[a].y * edge[b].y) / (4 * area);
      entries[3 * a + b] = stiffness + area / (a == b ? 6 : 12);
    }
    loads[a] = area / 12 * (f[0] + f[1] + f[2] + f[a]);
  }
}

/// The rank's rows of A u = b.
struct equations {
  layout nodes;
  array<int> row_starts, columns;
  array<real> values, load;
};

inline equations assemble_equations(const context& ctx, const mesh& grid) {
  const int triangles = 2 * grid.own_nodes();
  indices elements(static_cast<std::size_t>(triangles));
  std::iota(elements.begin(), elements.end(), 2 * grid.first_row * grid.side);
  indices node_of_load;
  indices place_of_entry;
  for (int t = 0; t < triangles; ++t) {
    for (int a = 0; a < 3; ++a) {
      const node from = grid.corner(t, a);
      node_of_load.push_back(grid.local_index(from));
      for (int b = 0; b < 3; ++b) {
        place_of_entry.push_back(mesh::neighbours * node_of_load.back() +
                                 mesh::slot(from, grid.corner(t, b)));
      }
    }
  }
  indices row_starts{0};
  indices columns;
  for (int i = 0; i < grid.own_nodes(); ++i) {
    for (const node step : {node{-1, -1}, {0, -1}, {-1, 0}, {0, 0}, {1, 0}, {0, 1}, {1, 1}}) {
      columns.push_back(grid.local_index(
          {i % grid.side + step.column, grid.first_row + i / grid.side + step.row}));
    }
    row_starts.push_back(static_cast<int>(columns.size()));
  }

  array<real> entries(place_of_entry.size());
  array<real> loads(node_of_load.size());
  real* const to_entries = address_of(entries);
  real* const to_loads = address_of(loads);
  sb::for_each(ctx, triangles, [=] SAMEBITS_HOST_DEVICE(std::size_t t) {
    integrate(grid, static_cast<int>(t), to_entries + 9 * t, to_loads + 3 * t);
  });
  const auto size = static_cast<std::size_t>(grid.local_nodes());
  array<real> values(mesh::neighbours * size);
  array<real> load(size);
  const layout nodes = grid.layout_for(1);
  assemble(ctx, grid.layout_for(mesh::neighbours), elements, place_of_entry, entries, values);
  assemble(ctx, nodes, elements, node_of_load, loads, load);
  values.resize(columns.size());  // without the ghosts' rows
  return {nodes, std::move(row_starts), std::move(columns), std::move(values), std::move(load)};
}

/// Conjugate gradients from u = 0, until the residual has fallen to 1e-10 of its size. Returns the
/// number of iterations.
inline int solve(const context& ctx, const equations& system, array<real>& unknowns) {
  const sb::csr_view a{system.row_starts, system.columns, system.values, system.load.size()};
  array<real> residual = system.load;
  array<real> direction = system.load;
  array<real> product(a.rows());
  real* const u = address_of(unknowns);
  real* const r = address_of(residual);
  real* const p = address_of(direction);
  const real* const q = address_of(product);

  real squares =
      sums(ctx, system.nodes, [=] SAMEBITS_HOST_DEVICE(std::size_t i) { return r[i] * r[i]; });
  const real goal = 1e-20 * squares;
  int iterations = 0;
  for (; squares > goal; ++iterations) {
    update_ghosts(ctx, system.nodes, direction);
    sb::matmul(ctx, a, direction, product);
    const real alpha = squares / sums(ctx, system.nodes, [=] SAMEBITS_HOST_DEVICE(std::size_t i) {
                         return p[i] * q[i];
                       });
    const real before = squares;
    squares = sums(ctx, system.nodes, [=] SAMEBITS_HOST_DEVICE(std::size_t i) {
      u[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      return r[i] * r[i];
    });
    const real beta = squares / before;
    sb::for_each(ctx, a.rows(),
                 [=] SAMEBITS_HOST_DEVICE(std::size_t i) { p[i] = r[i] + beta * p[i]; });
  }
  return iterations;
}

/// Whether the error is as small as the theory says: of second order in the cells' size.
inline bool run(int side, int threads) {
  const auto start = std::chrono::steady_clock::now();
  const context ctx = context_with(threads);
  const auto [first_row, rows] = my_share_of(side);
  const mesh grid{side, first_row, rows};
  array<real> mine(static_cast<std::size_t>(grid.own_nodes()));
  const int iterations = solve(ctx, assemble_equations(ctx, grid), mine);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

  std::vector<real> u(static_cast<std::size_t>(side * side));
  copy_to_host(mine, grid.own_nodes(), u.data() + first_row * side);
  share(u);
  real error = 0;
  for (int i = 0; const real value : u) {
    const real off = fabs(value - solution(grid.position({i % side, i / side})));
    if (!(off <= error)) error = off;
    ++i;
  }
  if (first_row == 0) {
    std::printf("%d x %d nodes, %d iterations, greatest error %.3e, digest %016" PRIx64 "\n", side,
                side, iterations, error.value(), sb::digest(u));
    static_cast<void>(std::fprintf(stderr, "%.3f seconds\n", taken.count()));
  }
  return error * side * side < 40;
}

constexpr const char* usage = R"(Usage: finite_elements [--side N] [--threads N]

  --side N     nodes along each side of the mesh (default 64)
  --threads N  threads of each process (default 1)

The exit status is 0 if the error is as small as it should be, 1 if not, and 2 after a failure.
)";

inline int run_with(const examples::command_line& line) {
  int side = 64;
  int threads = 1;
  if (!line.file.empty()) throw examples::usage_error{"it takes no file"};
  for (const examples::option& option : line.options) {
    if (option.name == "--side") {
      side = static_cast<int>(option.number(8, 8192));
    } else if (option.name == "--threads") {
      threads = static_cast<int>(option.number(1, 1024));
    } else {
      throw option.unknown();
    }
  }
  return run(side, threads) ? 0 : 1;
}

}  // namespace finite_elements

int main(int argc, char** argv) {
#if defined(SAMEBITS_EXAMPLE_MPI)
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
#endif
  const int status = examples::run_program("finite_elements", finite_elements::usage, argc, argv,
                                           finite_elements::run_with);
#if defined(SAMEBITS_EXAMPLE_MPI)
  if (status == 2) MPI_Abort(MPI_COMM_WORLD, status);  // the others may be waiting for this rank
  MPI_Finalize();
#endif
  return status;
}
