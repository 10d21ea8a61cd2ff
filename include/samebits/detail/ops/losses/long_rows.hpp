// The losses of long rows of classes on the host, and their gradients. A row is read piece by piece
// in each pass, so scratch memory does not grow with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/ops/losses/tiles.hpp>
#include <samebits/detail/ops/statistics/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
class long_row_worker {
 public:
  /// Whether a row that needs `length` elements is too long for a tile, or gains nothing from one.
  static bool suits(const executor& on, const class_loss_job<T>& job, std::size_t length) noexcept {
    return length > (on.is_hostile() ? 64 : std::size_t{1} << 18) ||
           (length >= piece && !job.is_gradient() && !job.is_dense && job.has_plain_rows());
  }

  long_row_worker(const class_loss_job<T>& job, std::size_t height, T number)
      : job_(job), number_(number), losses_(executor{}, height) {}

  T run(std::size_t first, std::size_t count) {
    for (row_ = first; row_ < first + count; ++row_) {
      if (job_.has_labels) read_labels(job_.targets, row_, 1, &label_);
      start_ = job_.x.start(row_);
      if (job_.takes_logits && !is_ignored()) find_total();
      if (job_.is_gradient()) {
        differentiate();
      } else {
        losses_[row_ - first] = is_ignored() ? zero : loss();
      }
    }
    return job_.is_gradient() ? T{} : deliver_losses(job_, first, count, losses_.data());
  }

 private:
  static constexpr std::size_t piece = 512;
  static constexpr T zero = 0;
  static constexpr T one = 1;

  [[nodiscard]] bool is_ignored() const noexcept {
    return job_.has_labels && label_ == job_.ignored;
  }

  /// `leaf(at, n)` gives the subtree of a piece.
  template <class Op, class Leaf>
  [[nodiscard]] T fold(const Leaf& leaf) const {
    return fold_tree<T>(Op{}, 0, job_.classes, piece, leaf);
  }

  template <class Void>
  void transfer(const loss_array<Void>& x, std::size_t row, std::size_t at, std::size_t n,
                T* held) const {
    transfer_block(x.elements, x.start(row) + at * x.class_stride, {0, 0, x.class_stride}, held,
                   {0, 0, 1}, 1, n);
  }

  /// In place.
  template <loss_step Step>
  [[gnu::noinline]] static void apply(T* x, std::size_t n, loss_operand<T> b,
                                      loss_operand<T> c = {}, loss_operand<T> d = {}) {
    apply_loss_step<Step, T>({x, 1, n, 0, {{x}, b, c, d}});
  }

  [[nodiscard]] T logit(std::size_t i) const noexcept {
    return job_.x.elements.template real_at<T>(start_ + i * job_.x.class_stride);
  }

  [[nodiscard]] const T* logits(std::size_t at, std::size_t n) {
    if (job_.has_plain_rows()) return static_cast<const T*>(job_.x.elements.data) + start_ + at;
    transfer(job_.x, row_, at, n, x_);
    return x_;
  }

  /// The next row arrives in the meantime.
  void find_total() {
    const std::size_t ahead = job_.has_plain_rows() ? job_.x.rows.step(0) * sizeof(T) : 0;
    peak_ = job_.has_plain_rows() ? tree_of<maximum>(job_.classes, logits(0, job_.classes))
                                  : fold<maximum>([&](std::size_t at, std::size_t n) {
                                      return tree_of<maximum>(n, logits(at, n));
                                    });
    total_ = fold<plus>([&](std::size_t at, std::size_t n) {
      const T* const x = logits(at, n);
      for (std::size_t i = 0; i < n * sizeof(T); i += cache_line) prefetch(x, ahead + i);
      return tree_of_terms(
          terms_for<row_term::exponential>(stored_terms<T>{x}, {peak_, {}, {}, {}}), 0, n, plus{});
    });
  }

  /// The logits less their peak.
  void find_gaps(std::size_t at, std::size_t n) {
    transfer(job_.x, row_, at, n, x_);
    apply<loss_step::difference>(x_, n, everywhere(peak_));
  }

  [[gnu::noinline]] void find_parts(std::size_t at, std::size_t n) {
    if (job_.has_labels) {
      std::memset(parts_, 0, n * sizeof(T));
      if (to_uint64(label_) - at < n) parts_[to_uint64(label_) - at] = one;
    } else {
      transfer(job_.targets, row_, at, n, parts_);
    }
    if (!job_.is_dense) return;
    const bool has_weights = job_.weight.is_given();
    if (has_weights) transfer(job_.weight, 0, at, n, weights_);
    apply<loss_step::part>(parts_, n, has_weights ? loss_operand<T>{weights_} : everywhere(one),
                           everywhere(job_.kept), everywhere(job_.spread));
  }

  [[nodiscard]] T loss() {
    const T log_total = samebits::log(total_);
    if (!job_.is_dense) {
      const T x = logit(to_uint64(label_));
      const T log = pinned::subtract(pinned::subtract(x, peak_), log_total);
      return loss_of_label(job_, label_, zoomed_log(log, x, peak_, number_));
    }
    return canonical(fold<plus>([&](std::size_t at, std::size_t n) {
      find_gaps(at, n);
      apply<loss_step::difference>(x_, n, everywhere(log_total));
      for (std::size_t i = 0; to_bits(number_) != float_format<T>::one && i < n; ++i) {
        x_[i] = zoomed_log(x_[i], logit(at + i), peak_, number_);
      }
      find_parts(at, n);
      apply<loss_step::of_class>(parts_, n, {x_});
      return tree_of<plus>(n, parts_);
    }));
  }

  void differentiate() {
    const loss_input& given = job_.out_gradient;
    T factor = given.template factor<T>(job_.is_total ? 0 : given.start(row_));
    if (job_.is_total) factor = pinned::divide(factor, number_);
    T all_parts = one;
    if (job_.is_dense) {
      all_parts = fold<plus>([&](std::size_t at, std::size_t n) {
        find_parts(at, n);
        return tree_of<plus>(n, parts_);
      });
    } else {
      factor = pinned::multiply(job_.weight_of(label_), factor);
    }
    for (std::size_t at = 0; at < job_.classes; at += piece) {
      const std::size_t n = smaller(piece, job_.classes - at);
      if (job_.takes_logits && !is_ignored()) {
        find_gaps(at, n);
        apply_to_array<exp_function>(x_, n, x_);
        apply<loss_step::quotient>(x_, n, everywhere(total_));
        find_parts(at, n);
        apply<loss_step::class_slope>(x_, n, everywhere(all_parts), {parts_}, everywhere(factor));
      } else {
        std::memset(x_, 0, n * sizeof(T));
        if (!is_ignored() && to_uint64(label_) - at < n) {
          x_[to_uint64(label_) - at] = canonical(scalar::loss::negated<T>(factor));
        }
      }
      transfer(job_.out, row_, at, n, x_);
    }
  }

  const class_loss_job<T>& job_;
  T number_;
  scratch<T> losses_;
  std::size_t row_ = 0;
  std::size_t start_ = 0;  ///< of the row in `x`
  std::int64_t label_ = 0;
  T peak_{};
  T total_{};
  alignas(cache_line) T x_[piece]{};
  T parts_[piece]{};
  T weights_[piece]{};
};

}  // namespace samebits::SAMEBITS_DETAIL
