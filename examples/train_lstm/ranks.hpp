// The processes that share a run: MPI's ranks under SAMEBITS_EXAMPLE_MPI, and otherwise this one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>

#if defined(SAMEBITS_EXAMPLE_MPI)
#include <samebits/mpi.hpp>
#else
#include <samebits/algorithm/axis_sum.hpp>
#endif

namespace train_lstm {

namespace sb = samebits;

/// The shards of each batch that this process works on.
struct shard_range {
  std::size_t first;
  std::size_t count;
};

#if defined(SAMEBITS_EXAMPLE_MPI)

class ranks {
 public:
  static constexpr std::size_t default_shards = 4;

  ranks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
  }
  ranks(const ranks&) = delete;
  ranks& operator=(const ranks&) = delete;
  ~ranks() { MPI_Finalize(); }

  [[nodiscard]] int count() const { return count_; }

  /// Only the first rank prints and writes files.
  [[nodiscard]] bool leads() const { return rank_ == 0; }

  [[nodiscard]] static shard_range share_of(std::size_t shards) {
    const sb::mpi::slice mine = sb::mpi::slice_of(MPI_COMM_WORLD, shards);
    return {mine.offset, mine.size};
  }

  static void add_up(const sb::any_context auto& ctx, std::size_t shards,
                     const sb::matrix_view<const float>& mine, std::span<float> total) {
    sb::mpi::allreduce(ctx, MPI_COMM_WORLD, shards, mine, total);
  }

  [[nodiscard]] static bool agree_on(std::uint64_t value) {
    const std::uint64_t mine[] = {value, ~value};
    std::uint64_t common[2] = {};
    MPI_Allreduce(mine, common, 2, MPI_UINT64_T, MPI_BAND, MPI_COMM_WORLD);
    return common[0] == ~common[1];
  }

  /// After a failure that may be this rank's alone, for which the others would wait forever.
  void stop_all(int status) const {
    if (count_ > 1) MPI_Abort(MPI_COMM_WORLD, status);
  }

 private:
  int rank_ = 0;
  int count_ = 1;
};

#else

// NOLINTBEGIN(readability-convert-member-functions-to-static): as in the other form
class ranks {
 public:
  static constexpr std::size_t default_shards = 1;

  [[nodiscard]] int count() const { return 1; }
  [[nodiscard]] bool leads() const { return true; }
  [[nodiscard]] static shard_range share_of(std::size_t shards) { return {0, shards}; }

  static void add_up(const sb::any_context auto& ctx, std::size_t /*shards*/,
                     const sb::matrix_view<const float>& mine, std::span<float> total) {
    sb::column_sums(ctx, mine, total);
  }

  [[nodiscard]] static bool agree_on(std::uint64_t /*value*/) { return true; }
  void stop_all(int /*status*/) const {}
};
// NOLINTEND(readability-convert-member-functions-to-static)

#endif

}  // namespace train_lstm
