// Data parallelism with the same bits. A batch is cut into a fixed number of shards, and their
// gradients are added in a fixed order, whichever process computed them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/schedule/sequential.hpp>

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

/// The processes that share a run.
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

/// Without MPI, there is only this one.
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

class shard_gradients {
 public:
  shard_gradients(const ranks& team, std::size_t shards, bool exact,
                  sb::nn::parameters<float>& weights)
      : weights_(&weights),
        shards_(shards),
        mine_(ranks::share_of(shards)),
        exact_(exact),
        alone_(shards == 1 && team.count() == 1) {
    std::size_t width = 1;
    for (const sb::nn::parameter<float>& p : weights) width += p.gradient().size();
    total_.resize(alone_ ? 1 : width);
    rows_.resize(mine_.count * total_.size());
  }

  [[nodiscard]] shard_range mine() const { return mine_; }

  /// Notes a shard's loss, and its gradients, which are in the parameters.
  void keep(std::size_t shard, float loss) {
    float* next = &rows_[(shard - mine_.first) * total_.size()];
    *next++ = loss;
    if (alone_) return;
    for (const sb::nn::parameter<float>& p : *weights_) {
      p.gradient().copy_to({next, p.gradient().size()});
      next += p.gradient().size();
    }
  }

  /// Puts the sums over all shards into the parameters' gradients, and returns that of the losses.
  float add_up() {
    if (alone_) return rows_[0];
    const sb::matrix_view<const float> rows{rows_.data(), mine_.count, total_.size()};
    if (exact_) {
      ranks::add_up(context<sb::exact>{}, shards_, rows, total_);
    } else {
      ranks::add_up(context<sb::fixed_tree>{}, shards_, rows, total_);
    }
    const float* next = &total_[1];
    for (sb::nn::parameter<float>& p : *weights_) {
      p.gradient().assign({next, p.gradient().size()});
      next += p.gradient().size();
    }
    return total_[0];
  }

 private:
  template <class Reduction>
  using context = sb::context<sb::philox4x32, Reduction, sb::sequential>;

  sb::nn::parameters<float>* weights_;
  std::size_t shards_;
  shard_range mine_;
  bool exact_;
  bool alone_;               // then the gradients stay where they are, which may be the GPU
  std::vector<float> rows_;  // (this process's shards, the loss and all gradients)
  std::vector<float> total_;
};

}  // namespace train_lstm
