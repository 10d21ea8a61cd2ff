// Binary cross-entropy and its gradient on the host.
#pragma once

#include <cstddef>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/ops/losses/tiles.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
class binary_loss_worker {
 public:
  binary_loss_worker(const binary_loss_job<T>& job, std::size_t height, T number)
      : job_(job), pitch_(loss_pitch<T>(height)), memory_(executor{}, 6 * pitch_), number_(number) {
    std::memset(memory_.data(), 0, memory_.size() * sizeof(T));
    if (job.is_gradient() && job.is_total) {
      number_ = pinned::divide(job.out_gradient.template factor<T>(0), number);
    }
  }

  [[nodiscard]] T run(std::size_t first, std::size_t count) const {
    const T one = 1;
    const auto read = [&](const loss_input& array, std::size_t place) -> loss_operand<T> {
      if (!array.is_given()) return everywhere(one);
      transfer_elements(array, first, count, &memory_[place * pitch_]);
      return {&memory_[place * pitch_]};
    };
    T* const x = memory_.data();
    T* const found = &memory_[5 * pitch_];
    const bool is_gradient = job_.is_gradient();
    const loss_tile<T> tile{
        found,
        1,
        count,
        0,
        {read(job_.x, 0),
         read(job_.targets, 1),
         read(job_.weight, 2),
         read(job_.positive_weight, 3),
         is_gradient && !job_.is_total ? read(job_.out_gradient, 4) : everywhere(number_),
         {found}}};
    apply_loss_step<loss_step::negative>(tile);
    if (job_.takes_logits) apply_to_array<exp_function>(found, count, found);
    if (is_gradient) {
      job_.takes_logits ? apply_loss_step<loss_step::logit_slope>(tile)
                        : apply_loss_step<loss_step::probability_slope>(tile);
      transfer_elements(job_.out, first, count, found);
      return {};
    }
    apply_to_array<log1p_function>(found, count, found);
    if (job_.takes_logits) {
      apply_loss_step<loss_step::of_logit>(tile);
    } else {
      apply_to_array<log_function>(x, count, x);
      apply_loss_step<loss_step::of_probability>(tile);
    }
    return deliver_losses(job_, first, count, found);
  }

 private:
  const binary_loss_job<T>& job_;
  std::size_t pitch_;
  scratch<T> memory_;
  T number_;
};

template <real T>
void share_loss(const executor& on, const binary_loss_job<T>& job) {
  in_default_mode([&] {
    run_loss_tiles<binary_loss_worker<T>>(on, job, loss_tile_height(on, job.rows, 1, 1024), 1,
                                          job.is_mean ? pinned::round_to<T>(job.rows) : T{1});
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
