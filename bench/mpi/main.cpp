// Times the MPI calls beside MPI_Allreduce, with one thread on each rank.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <span>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/mpi.hpp>
#include <samebits/random/uniform.hpp>

#include "../compare.hpp"
#include "../reductions_peers.hpp"

namespace {

namespace sb = samebits;

template <class Reduction = sb::fixed_tree>
using context = sb::context<sb::philox4x32, Reduction, sb::sequential>;

struct world {
  int rank = 0;
  int ranks = 0;

  world() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }
};

/// The slowest rank's time, from a common start.
template <class Call>
double seconds_per_call(const Call& call, int calls) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int i = 0; i < calls; ++i) call();
  double seconds = (MPI_Wtime() - start) / calls;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

/// The two sides take turns. The ratio is the median of our time over the peer's.
template <class Ours, class Peer>
void compare(const world& on, const char* name, int calls, const Ours& ours, const Peer& peer) {
  std::vector<double> our_times;
  std::vector<double> peer_times;
  std::vector<double> ratios;
  for (int turn = 0; turn < 41; ++turn) {
    our_times.push_back(seconds_per_call(ours, calls));
    peer_times.push_back(seconds_per_call(peer, calls));
    ratios.push_back(our_times.back() / peer_times.back());
  }
  if (on.rank != 0) return;
  std::printf("%-46s %10.2f %10.2f %8.2f\n", name, bench::median(our_times) * 1e6,
              bench::median(peer_times) * 1e6, bench::median(ratios));
}

template <class T>
std::vector<T> values(const world& on, std::size_t count) {
  const context<> ctx{1};
  std::vector<T> x(count);
  sb::generate(ctx, ctx.rng(on.rank), sb::uniform<T>{-1, 1}, x);
  return x;
}

/// The peer is Eigen's sum on each rank, and then MPI_Allreduce.
template <class Reduction>
void time_sum(const world& on, const char* name, std::size_t count, int calls) {
  const std::vector<double> x = values<double>(on, count);
  compare(
      on, name, calls,
      [&] { benchmark::DoNotOptimize(sb::mpi::sum(context<Reduction>{}, MPI_COMM_WORLD, x)); },
      [&] {
        double total = bench::peers::reductions<double, false>::eigen(x, x);
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      });
}

/// The peer adds up a rank's shards with MPI_Reduce_local, and then calls MPI_Allreduce.
void time_allreduce(const world& on, const char* name, int each, int length, int calls) {
  const auto n = static_cast<std::size_t>(length);
  const std::vector<float> x = values<float>(on, static_cast<std::size_t>(each) * n);
  const sb::matrix_view shards{x.data(), each, n};
  std::vector<float> out(n);
  compare(
      on, name, calls,
      [&] { sb::mpi::allreduce(context<>{}, MPI_COMM_WORLD, each * on.ranks, shards, out); },
      [&] {
        if (each > 1) std::copy_n(x.begin(), n, out.begin());
        for (int s = 1; s < each; ++s) {
          MPI_Reduce_local(&shards(s, 0), out.data(), length, MPI_FLOAT, MPI_SUM);
        }
        MPI_Allreduce(each > 1 ? MPI_IN_PLACE : x.data(), out.data(), length, MPI_FLOAT, MPI_SUM,
                      MPI_COMM_WORLD);
      });
}

/// The peer is Eigen's sum of each field, and then one MPI_Allreduce.
void time_fields(const world& on, const char* name, std::size_t count, int calls) {
  const sb::mpi::layout where{MPI_COMM_WORLD, count};
  const std::vector fields(40, values<double>(on, count));
  compare(
      on, name, calls, [&] { benchmark::DoNotOptimize(sb::mpi::sums(context<>{}, where, fields)); },
      [&] {
        std::array<double, 40> totals{};
        for (std::size_t k = 0; k < totals.size(); ++k) {
          totals[k] = bench::peers::reductions<double, false>::eigen(fields[k], fields[k]);
        }
        MPI_Allreduce(MPI_IN_PLACE, totals.data(), 40, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      });
}

/// The peer is MPI's own call on the one double.
void time_one_double(const world& on) {
  const sb::mpi::layout where{MPI_COMM_WORLD, 1};
  const std::vector<double> x = values<double>(on, 1);
  double total = 0;
  const auto allreduce = [&] {
    MPI_Allreduce(x.data(), &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  compare(
      on, "layout: sum, 1 double per rank", 200,
      [&] { total = sb::mpi::sum(context<>{}, where, x); }, allreduce);
  compare(
      on, "layout: start_sum and wait, 1 double per rank", 200,
      [&] { total = sb::mpi::start_sum(context<>{}, where, x).wait(); },
      [&] {
        MPI_Request request{};
        MPI_Iallreduce(x.data(), &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      });
  compare(
      on, "exact_op, 1 double per rank", 200,
      [&] {
        sb::exact_accumulator<double> sum;
        sum.add(x[0]);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, sb::mpi::exact_type<double>(), sb::mpi::exact_op(),
                      MPI_COMM_WORLD);
        total = sum.result();
      },
      allreduce);
}

/// The ranks' blocks lie side by side along the rows, which is the worst cut for the tree. With an
/// `overlap` of 1, these are the corners of the block's cells.
std::vector<int> block_indices(const world& on, int width, int rows, int overlap = 0) {
  std::vector<int> indices;
  for (int row = 0; row < rows; ++row) {
    for (int x = 0; x < width + overlap; ++x) {
      indices.push_back(row * (on.ranks * width + overlap) + on.rank * width + x);
    }
  }
  return indices;
}

/// The peer is a plain loop, and then MPI_Allreduce.
void time_block_dot(const world& on, const char* name, int width, int rows, int calls) {
  const sb::mpi::layout where{MPI_COMM_WORLD, block_indices(on, width, rows)};
  const std::vector<double> x = values<double>(on, where.size());
  const std::vector<double> y(x.rbegin(), x.rend());
  compare(
      on, name, calls, [&] { benchmark::DoNotOptimize(sb::mpi::dot(context<>{}, where, x, y)); },
      [&] {
        double sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i) sum += x[i] * y[i];
        double total = sum;
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      });
}

/// A cube of hexahedra on each rank, and the exchange of a face that a code would write by hand.
struct mesh {
  const world& on;
  int edge;
  std::vector<int> elements = block_indices(on, edge, edge* edge);
  std::vector<int> nodes = block_indices(on, edge, (edge + 1) * (edge + 1), 1);
  std::vector<int> corners;
  std::array<std::vector<double>, 4> faces;  // out and in, to the left and the right

  mesh(const world& ranks, int cells) : on(ranks), edge(cells) {
    const int side = edge + 1;
    for (int cell = 0; cell < edge * edge * edge; ++cell) {
      const int first = cell % edge + side * (cell / edge % edge + side * (cell / edge / edge));
      for (int k = 0; k < 8; ++k)
        corners.push_back(first + k % 2 + side * (k / 2 % 2 + k / 4 * side));
    }
    faces.fill(std::vector<double>(static_cast<std::size_t>(side * side)));
  }

  /// Calls `use(node, value)` with what each neighbour has for a node. `sides` says which send.
  template <class Use>
  void swap_faces(std::span<double> x, std::array<bool, 2> sides, const Use& use) {
    const auto node = [&](std::size_t side, std::size_t k) -> double& {
      return x[k * static_cast<std::size_t>(edge + 1) + side * static_cast<std::size_t>(edge)];
    };
    const std::array ranks{on.rank - 1, on.rank + 1};
    const auto has = [&](std::size_t side) { return ranks[side] >= 0 && ranks[side] < on.ranks; };
    const auto count = static_cast<int>(faces[0].size());
    std::array<MPI_Request, 4> requests{};
    requests.fill(MPI_REQUEST_NULL);
    for (std::size_t side = 0; side < 2; ++side) {
      if (has(side) && sides[1 - side]) {
        MPI_Irecv(faces[2 + side].data(), count, MPI_DOUBLE, ranks[side], 0, MPI_COMM_WORLD,
                  &requests[2 + side]);
      }
      if (!has(side) || !sides[side]) continue;
      for (std::size_t k = 0; k < faces[side].size(); ++k) faces[side][k] = node(side, k);
      MPI_Isend(faces[side].data(), count, MPI_DOUBLE, ranks[side], 0, MPI_COMM_WORLD,
                &requests[side]);
    }
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);
    for (std::size_t side = 0; side < 2; ++side) {
      if (!has(side) || !sides[1 - side]) continue;
      for (std::size_t k = 0; k < faces[side].size(); ++k) use(node(side, k), faces[2 + side][k]);
    }
  }

  [[nodiscard]] sb::mpi::scatter_plan plan() const {
    return {context<>{}, {MPI_COMM_WORLD, nodes, sb::mpi::shared}, elements, corners};
  }
};

void time_mesh(const world& on) {
  mesh cube{on, 30};
  const sb::mpi::layout nodes{MPI_COMM_WORLD, cube.nodes, sb::mpi::shared};
  const sb::mpi::scatter_plan plan = cube.plan();
  const std::vector<double> forces = values<double>(on, plan.size());
  std::vector<double> x(nodes.size());
  compare(
      on, "scatter_add, 30^3 hexahedra per rank", 2,
      [&] {
        std::fill(x.begin(), x.end(), 0);
        sb::mpi::scatter_add(context<>{}, plan, forces, x);
      },
      [&] {
        std::fill(x.begin(), x.end(), 0);
        for (std::size_t i = 0; i < forces.size(); ++i) {
          x[static_cast<std::size_t>(cube.corners[i])] += forces[i];
        }
        cube.swap_faces(x, {true, true}, [](double& node, double theirs) { node += theirs; });
      });
  compare(
      on, "update_ghosts, a face of 31^2 nodes", 20,
      [&] { sb::mpi::update_ghosts(context<>{}, nodes, x); },
      [&] {
        cube.swap_faces(x, {false, true}, [](double& node, double theirs) { node = theirs; });
      });
  const mesh small{on, 14};  // a tenth of the cells
  compare(
      on, "a layout and a plan, 30^3 beside 14^3", 1, [&] { static_cast<void>(cube.plan()); },
      [&] { static_cast<void>(small.plan()); });
}

}  // namespace

int main() try {
  const world on;
  if (on.rank == 0) {
    std::printf("%2d ranks %37s %10s %10s %8s\n", on.ranks, "", "time, us", "peer, us", "ratio");
  }
  constexpr int large = 1 << 24;
  time_sum<sb::fixed_tree>(on, "sum, 2^24 doubles per rank", large, 1);
  time_sum<sb::fixed_tree>(on, "sum, 2^24 - 1 doubles per rank", large - 1, 1);
  time_sum<sb::exact>(on, "exact sum, 2^24 doubles per rank", large, 1);
  time_sum<sb::fixed_tree>(on, "sum, 1 double per rank", 1, 200);
  time_allreduce(on, "allreduce, 1 shard of 2^22 floats per rank", 1, 1 << 22, 1);
  time_allreduce(on, "allreduce, 4 shards of 2^22 floats per rank", 4, 1 << 22, 1);
  time_allreduce(on, "allreduce, 1 shard of 2^16 floats per rank", 1, 1 << 16, 20);
  time_allreduce(on, "allreduce, 1 shard of 16 floats per rank", 1, 16, 200);
  time_one_double(on);
  time_fields(on, "layout: sums, 40 fields of 1000 per rank", 1000, 20);
  time_block_dot(on, "layout: dot, blocks of 30^3", 30, 30 * 30, 10);
  time_block_dot(on, "layout: dot, blocks of 99^3", 99, 99 * 99, 1);
  time_block_dot(on, "layout: dot, blocks of 500^2", 500, 500, 2);
  time_mesh(on);
  MPI_Finalize();
  return 0;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  return 1;
}
