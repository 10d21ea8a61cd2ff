// Cross-entropy, the negative log-likelihood and their gradients on the host. A tile of rows goes
// through the kernels of softmax. Its lines are the rows if those are long, and else the classes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/ops/losses/long_rows.hpp>
#include <samebits/detail/ops/losses/tiles.hpp>
#include <samebits/detail/ops/statistics/host.hpp>
#include <samebits/detail/prim/lines/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Sums the weights of the labels.
template <real T>
class label_weigher {
 public:
  label_weigher(const class_loss_job<T>& job, std::size_t height, T /*number*/)
      : job_(job), labels_(executor{}, height), weights_(executor{}, height) {}

  [[nodiscard]] T run(std::size_t first, std::size_t count) const {
    read_labels(job_.targets, first, count, labels_.data());
    for (std::size_t i = 0; i < count; ++i) weights_[i] = job_.weight_of(labels_[i]);
    return tree_of<plus>(count, weights_.data());
  }

 private:
  const class_loss_job<T>& job_;
  scratch<std::int64_t> labels_;
  scratch<T> weights_;
};

template <real T>
class class_loss_worker {
 public:
  /// Whether a row needs no more than its label's element.
  static bool only_picks(const class_loss_job<T>& job) noexcept {
    return !job.takes_logits && !job.is_gradient();
  }

  class_loss_worker(const class_loss_job<T>& job, std::size_t height, T number)
      : job_(job),
        number_(number),
        are_lines_rows_(job.classes > 128 || height < 8),
        pitch_(loss_pitch<T>(are_lines_rows_ ? job.classes : height)),
        strides_{0, are_lines_rows_ ? pitch_ : 1, are_lines_rows_ ? 1 : pitch_},
        size_(only_picks(job) ? 0 : pitch_ * (are_lines_rows_ ? height : job.classes)),
        labels_(executor{}, height),
        memory_(executor{}, 2 * loss_pitch<T>(height) + (job.is_dense ? 2 : 1) * size_ +
                                (has_weights() ? loss_pitch<T>(job.classes) : 0)),
        sums_(memory_.data()),
        factors_(sums_ + loss_pitch<T>(height)),
        x_(factors_ + loss_pitch<T>(height)),
        parts_(x_ + size_) {
    std::memset(memory_.data(), 0, memory_.size() * sizeof(T));
    if (has_weights()) {
      transfer_block(job.weight.elements, 0, {0, 0, job.weight.class_stride}, parts_ + size_,
                     {0, 0, 1}, 1, job.classes);
    }
  }

  T run(std::size_t first, std::size_t count) {
    first_ = first;
    count_ = count;
    if (job_.has_labels) read_labels(job_.targets, first, count, labels_.data());
    if (job_.is_dense) find_parts();
    if (job_.is_gradient()) {
      differentiate();
      return {};
    }
    job_.takes_logits ? find_losses() : pick_losses();
    return deliver_losses(job_, first, count, sums_);
  }

 private:
  [[nodiscard]] bool has_weights() const noexcept {
    return job_.is_dense && job_.weight.is_given();
  }

  [[nodiscard]] bool is_ignored(std::size_t row) const noexcept {
    return job_.has_labels && labels_[row] == job_.ignored;
  }

  [[nodiscard]] T& at_label(T* tile, std::size_t row) const noexcept {
    return tile[strides_.offset(0, row, static_cast<std::size_t>(labels_[row]))];
  }

  [[nodiscard]] loss_operand<T> each(const T* tile) const noexcept { return {tile, pitch_}; }

  /// One number for each row, or for each class.
  [[nodiscard]] loss_operand<T> along(const T* numbers, bool of_rows) const noexcept {
    return of_rows == are_lines_rows_ ? loss_operand<T>{numbers, 1, true}
                                      : loss_operand<T>{numbers};
  }

  template <loss_step Step>
  void apply(T* out, loss_operand<T> a, loss_operand<T> b, loss_operand<T> c = {},
             loss_operand<T> d = {}) const {
    apply_loss_step<Step, T>({out,
                              are_lines_rows_ ? count_ : job_.classes,
                              are_lines_rows_ ? job_.classes : count_,
                              pitch_,
                              {a, b, c, d}});
  }

  template <class Void>
  [[gnu::noinline]] void transfer(const loss_array<Void>& x, T* tile) const {
    for (auto line = x.rows.lines(first_, count_); line.length() != 0; line.next()) {
      transfer_block(x.elements, line.start(0), {0, x.rows.step(0), x.class_stride}, tile, strides_,
                     line.length(), job_.classes);
      tile += line.length() * strides_.row;
    }
  }

  template <class Formula>
  void read_through() const {
    const loss_input& x = job_.x;
    const matrix_view<T> rows{x_, count_, job_.classes, strides_.row, strides_.column};
    row_job<T> through{rows, rows, {}};
    const auto line = x.rows.lines(first_, count_);
    if (are_lines_rows_ && job_.has_plain_rows() && line.length() == count_) {
      through.x = {static_cast<const T*>(x.elements.data) + line.start(0), count_, job_.classes,
                   x.rows.step(0), 1};
    } else {
      transfer(x, x_);
    }
    run_formula<fixed_tree, Formula, T>(executor{}, through);
  }

  void sum_parts() const {
    run_line_folds<fixed_tree>(executor{}, stored_terms<T>{parts_},
                               even_lines{count_, job_.classes, strides_.row, strides_.column},
                               range_view{sums_, count_});
  }

  void find_parts() const {
    const T one = 1;
    if (job_.has_labels) {
      std::memset(parts_, 0, size_ * sizeof(T));
      for (std::size_t row = 0; row < count_; ++row) {
        if (!is_ignored(row)) at_label(parts_, row) = one;
      }
    } else {
      transfer(job_.targets, parts_);
    }
    apply<loss_step::part>(parts_, each(parts_),
                           has_weights() ? along(parts_ + size_, false) : everywhere(one),
                           everywhere(job_.kept), everywhere(job_.spread));
  }

  [[gnu::cold]] void zoom_logs() const noexcept {
    for (std::size_t row = 0; row < count_; ++row) {
      const std::size_t start = job_.x.start(first_ + row);
      const auto logit = [&](std::size_t i) {
        return job_.x.elements.template real_at<T>(start + i * job_.x.class_stride);
      };
      T peak = logit(0);
      for (std::size_t i = 1; i < job_.classes; ++i) peak = maximum::apply(peak, logit(i));
      for (std::size_t i = 0; i < job_.classes; ++i) {
        T& log = x_[strides_.offset(0, row, i)];
        log = zoomed_log(log, logit(i), peak, number_);
      }
    }
  }

  void find_losses() const {
    read_through<log_softmax_formula>();
    if (to_bits(number_) != float_format<T>::one) zoom_logs();
    if (job_.is_dense) {
      apply<loss_step::of_class>(parts_, each(parts_), each(x_));
      sum_parts();
    }
    for (std::size_t row = 0; row < count_; ++row) {
      if (is_ignored(row)) {
        sums_[row] = from_bits<T>(0);
      } else if (!job_.is_dense) {
        sums_[row] = loss_of_label(job_, labels_[row], at_label(x_, row));
      }
    }
  }

  void pick_losses() const noexcept {
    const loss_input& x = job_.x;
    std::size_t row = 0;
    for (auto line = x.rows.lines(first_, count_); line.length() != 0; line.next()) {
      for (std::size_t n = line.length(), at = line.start(0); n != 0; --n, at += x.rows.step(0)) {
        sums_[row] = from_bits<T>(0);
        if (!is_ignored(row)) {
          const T log = x.elements.template real_at<T>(at + static_cast<std::size_t>(labels_[row]) *
                                                                x.class_stride);
          sums_[row] = loss_of_label(job_, labels_[row], pinned::multiply(log, number_));
        }
        ++row;
      }
    }
  }

  void differentiate() const {
    const T zero = from_bits<T>(0);
    const T one = 1;
    if (job_.takes_logits) {
      read_through<softmax_formula>();
    } else {
      std::memset(x_, 0, size_ * sizeof(T));
    }
    if (!job_.is_total) transfer_elements(job_.out_gradient, first_, count_, factors_);
    const T common = pinned::divide(job_.out_gradient.template factor<T>(0), number_);
    for (std::size_t row = 0; row < count_; ++row) {
      T& factor = factors_[row];
      if (job_.is_total) factor = common;
      if (job_.is_dense || is_ignored(row)) continue;
      factor = pinned::multiply(job_.weight_of(labels_[row]), factor);
      T& share = at_label(x_, row);
      share = job_.takes_logits ? pinned::subtract(share, one)
                                : canonical(scalar::loss::negated<T>(factor));
    }
    if (job_.is_dense) sum_parts();
    if (job_.takes_logits) {
      apply<loss_step::class_slope>(
          x_, each(x_), job_.is_dense ? along(sums_, true) : everywhere(one),
          job_.is_dense ? each(parts_) : everywhere(zero), along(factors_, true));
      for (std::size_t row = 0; row < count_; ++row) {
        for (std::size_t i = 0; is_ignored(row) && i < job_.classes; ++i) {
          x_[strides_.offset(0, row, i)] = zero;
        }
      }
    }
    transfer(job_.out, x_);
  }

  const class_loss_job<T>& job_;
  T number_;
  bool are_lines_rows_;
  std::size_t pitch_;
  matrix_strides strides_;
  std::size_t size_;
  scratch<std::int64_t> labels_;
  scratch<T> memory_;
  T* sums_;
  T* factors_;
  T* x_;
  T* parts_;  ///< if the job is dense; the weights of the classes follow
  std::size_t first_ = 0;
  std::size_t count_ = 0;
};

template <real T>
void share_loss(const executor& on, const class_loss_job<T>& job) {
  in_default_mode([&] {
    T divisor = job.is_mean ? pinned::round_to<T>(job.rows) : T{1};
    if (job.is_mean && job.has_labels) {
      divisor = sum_of_tiles<label_weigher<T>>(on, job, loss_tile_height(on, job.rows, 1, 1024), 1,
                                               divisor);
    }
    const std::size_t length =
        class_loss_worker<T>::only_picks(job) ? 1 : larger<std::size_t>(job.classes, 1);
    // Classes that lie far apart are each a stream, which needs long runs to be prefetched.
    const std::size_t bytes = job.x.class_stride > 1 ? 131072 : 32768;
    const std::size_t height = loss_tile_height(on, job.rows, length, bytes / sizeof(T));
    if (long_row_worker<T>::suits(on, job, length)) {
      run_loss_tiles<long_row_worker<T>>(on, job, height, length, divisor);
    } else {
      run_loss_tiles<class_loss_worker<T>>(on, job, height, length, divisor);
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
