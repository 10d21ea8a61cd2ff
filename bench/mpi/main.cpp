// Times the MPI calls beside MPI_Allreduce, with one thread on each rank.
#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <exception>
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
  std::printf("%-46s %10.1f %10.1f %8.2f\n", name, bench::median(our_times) * 1e6,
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
  MPI_Finalize();
  return 0;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  return 1;
}
