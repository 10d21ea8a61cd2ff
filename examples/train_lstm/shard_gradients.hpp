// Data parallelism with the same bits: a batch is cut into a fixed number of shards, and their
// gradients are added in a fixed order, whichever process computed them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/schedule/sequential.hpp>

#include "options.hpp"
#include "ranks.hpp"

namespace train_lstm {

class shard_gradients {
 public:
  shard_gradients(const options& chosen, const ranks& team, sb::nn::parameters<float>& weights)
      : weights_(&weights),
        shards_(chosen.shards),
        mine_(ranks::share_of(chosen.shards)),
        exact_(chosen.reduction == "exact"),
        alone_(chosen.shards == 1 && team.count() == 1) {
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
