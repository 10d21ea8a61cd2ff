// Means of losses, on the host and the device alike. One that is not finite is taken again of terms
// that were multiplied by a zoom, under which their sum overflows only if the mean does.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/joint_norm/definition.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/prim/picks.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct mean_writer {
  const T* sums;  ///< plain, and zoomed
  T divisor;
  T zoom;
  pick_verdict verdict;
  T* out;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t /*only*/) const noexcept {
    if (!verdict.failed()) *out = loss_of_sums(sums, divisor, zoom);
  }
};

/// `write(zoom, sum)` sums `count` terms. The device cannot be asked without waiting, so it always
/// takes both sums.
template <class Context, real T, class Write>
void write_loss(const executor_for<Context>& on, std::size_t count, T sign, pick_verdict verdict,
                T* out, const Write& write) {
  const scratch<T> sums{on, 2};
  const T divisor = pinned::multiply(sign, constants_for<T>(count, 0).count);
  const T zoom = scalar::mean_zoom<T>(divisor);
  write(T{1}, sums.data());
  if (is_device_schedule<typename Context::schedule_type> || !is_finite(sums[0])) {
    write(zoom, sums.data() + 1);
  }
  run_indices(on, 0, 1, 1, mean_writer<T>{sums.data(), divisor, zoom, verdict, out});
}

/// The log-probability of a row's label times `zoom`.
template <real T, integer Index>
struct label_picker {
  matrix_view<const T> logits;
  matrix_view<const T> logs;
  const Index* labels;
  pick_verdict verdict;
  T zoom;
  T* out;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t row) const noexcept {
    using pinned::multiply;
    const T log = verdict.failed() ? T{} : logs(row, labels[row]);
    out[row] = multiply(log, zoom);
    if (is_finite(log) || is_nan(log)) return;
    std::size_t peak = 0;
    for (std::size_t i = 1; i < logits.columns(); ++i) {
      if (rank(logits(row, i)) > rank(logits(row, peak))) peak = i;
    }
    out[row] = zoomed_log(log, logits(row, labels[row]), logits(row, peak), zoom);
  }
};

template <real T, integer Index>
struct label_subtracter {
  matrix_view<T> shares;
  const Index* labels;
  pick_verdict verdict;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t row) const noexcept {
    if (verdict.failed()) return;
    T& share = shares(row, labels[row]);
    share = canonical(pinned::subtract(share, T{1}));
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
