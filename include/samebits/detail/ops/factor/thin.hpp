// QR on the host for long matrices of very few columns, which would leave most lanes of a panel
// empty. Here each column is contiguous.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/factor/kernels.hpp>
#include <samebits/detail/ops/factor/panels.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
class thin_qr {
 public:
  explicit thin_qr(const qr_job<T>& job)
      : job_(job),
        kernels_(active_factor_kernels<T>()),
        stride_(whole_lines<T>(job.m + line) | line) {}

  static bool suits(const qr_job<T>& job) noexcept {
    return job.n != 0 && job.n <= most && job.m > run_length &&
           (job.inner == job.n || !job.q.elements.is_given());
  }

  void run(const executor& on) const {
    const factor_team team{
        on, smaller(job_.batches, factor_threads(on, job_.batches * job_.m * job_.n, 0))};
    const std::size_t room = (job_.q.elements.is_given() ? 2 : 1) * job_.n * stride_;
    const scratch<T> memory{on, team.size() * room};
    team.share(job_.batches, [&](std::size_t worker, std::size_t matrix) {
      T* const v = memory.data() + worker * room;
      reflector<T> found[most];
      find_r(matrix, v, found);
      if (job_.q.elements.is_given()) find_q(matrix, v, found, v + job_.n * stride_);
    });
  }

 private:
  static constexpr std::size_t most = sizeof(T) == 4 ? 7 : 3;
  static constexpr std::size_t line = cache_line / sizeof(T);

  /// Leaves the reflectors' vectors in `v`.
  void find_r(std::size_t matrix, T* v, reflector<T>* found) const {
    const std::size_t m = job_.m;
    const std::size_t n = job_.n;
    const input_stack& a = job_.a;
    for (std::size_t j = 0; j < n; ++j) __builtin_memset(v + j * stride_ + m, 0, line * sizeof(T));
    read_block<T>(
        a.elements.kind,
        {address_of(a.elements, a.start(matrix)), {0, a.column, a.row}, v, {0, stride_, 1}, n, m});
    T cells[most * most]{};
    for (std::size_t j = 0; j < n; ++j) {
      T* const column = v + j * stride_;
      for (std::size_t i = 0; i < j; ++i) {
        cells[i * most + j] = column[i];
        column[i] = 0;
      }
      found[j] = kernels_.make_reflector(column + j, m - j);
      cells[j * most + j] = found[j].diagonal;
      if (j + 1 == n) break;
      T* const rest = column + stride_ + j;
      T y[most];
      for (std::size_t k = 0; j + 1 + k < n; ++k) {
        y[k] = pinned::divide(kernels_.multiply_pair(column + j, rest + k * stride_, m - j),
                              found[j].weight);
      }
      kernels_.eliminate({n - 1 - j, m - j, 1, y, 1, 0, column + j, 0, rest, stride_});
    }
    if (job_.r.elements.is_given()) {
      write_panel<T>(kernels_, {cells, 0, n, most}, n, job_.inner, job_.r, matrix);
    }
  }

  void find_q(std::size_t matrix, const T* v, const reflector<T>* found, T* columns) const {
    const std::size_t m = job_.m;
    const std::size_t n = job_.n;
    __builtin_memset(columns, 0, n * stride_ * sizeof(T));
    for (std::size_t j = 0; j < n; ++j) columns[j * stride_ + j] = job_.unit_for(found[j].diagonal);
    T y[most * most];
    for (std::size_t p = n; p-- > 0;) {
      const T* const left = v + p * stride_;
      // The products with unit vectors have one term, and a run of +0. Were any element of v not
      // finite, the weight would be NaN.
      for (std::size_t j = 0; j < n; ++j) {
        y[p * most + j] = pinned::add(pinned::multiply(left[j], columns[j * stride_ + j]), T{0});
      }
      for (std::size_t k = n - 1; k > p; --k) {
        const T gram = kernels_.multiply_pair(left, v + k * stride_, m);
        for (std::size_t j = 0; j < n; ++j)
          y[p * most + j] = scalar::residual(gram, y[k * most + j], y[p * most + j]);
      }
      for (std::size_t j = 0; j < n; ++j)
        y[p * most + j] = pinned::divide(y[p * most + j], found[p].weight);
    }
    kernels_.eliminate({n, m, n, y, 1, most, v, stride_, columns, stride_});
    kernels_.make_canonical(columns, n * stride_);
    const output_stack& q = job_.q;
    // A column at a time, or a row of q would be too short for a vector.
    for (std::size_t j = 0; j < n; ++j) {
      write_block<T>(q.elements.kind, {columns + j * stride_,
                                       {0, 0, 1},
                                       address_of(q.elements, q.place(matrix, 0, j)),
                                       {0, 0, q.row},
                                       1,
                                       m});
    }
  }

  const qr_job<T>& job_;
  factor_kernels<T> kernels_;
  std::size_t stride_;
};

}  // namespace samebits::SAMEBITS_DETAIL
