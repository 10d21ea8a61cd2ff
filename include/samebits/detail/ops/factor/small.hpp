// Batches of small matrices on the host, a vector's worth at a time.
#pragma once

#include <cstddef>
#include <initializer_list>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/factor/panels.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t small_side = 12;

template <real T>
struct small_kernels {
  std::size_t lanes;
  void (*cholesky)(std::size_t, T*) noexcept;
  void (*solve)(std::size_t, std::size_t, T*, T*, bool, bool) noexcept;
  void (*qr)(std::size_t, std::size_t, std::size_t, T*, T*) noexcept;
};

namespace scalar::factoring {

/// One lane gains nothing by this.
template <real T>
inline constexpr small_kernels<T> for_small{};

}  // namespace scalar::factoring
}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/factor/small.inl>
#include <samebits/detail/simd/each_vector_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
small_kernels<T> active_small_kernels() {
  SAMEBITS_DISPATCH(factoring::for_small<T>);
}

/// Cuts a batch into bundles, which have a matrix in each lane.
template <real T>
class small_batch {
 public:
  small_batch(const executor& on, std::size_t batches, std::size_t rows, std::size_t columns)
      : on_(on), batches_(batches), rows_(rows), columns_(columns) {
    if (larger(rows, columns) <= small_side && smaller(rows, columns) != 0 && batches >= 4) {
      kernels_ = active_small_kernels<T>();
    }
  }

  [[nodiscard]] bool is_suitable() const noexcept { return kernels_.qr != nullptr; }

  [[nodiscard]] pivot_fault run(const cholesky_job<T>& job) const {
    const std::size_t n = job.n;
    const std::size_t lanes = kernels_.lanes;
    const bool reports = job.status.elements.is_given();
    const scratch<T> held{on_,
                          job.holds_factors() ? divide_up(batches_, lanes) * lanes * n * n : 0};
    first_pivot_fault faults;
    const auto factor = [&](std::size_t first, T* cells) {
      read(job.a, first, n, n, cells);
      kernels_.cholesky(n, cells);
      for (std::size_t k = 0; k < smaller(lanes, batches_ - first); ++k) {
        std::size_t good = 0;
        while (good < n && !is_bad_pivot(cells[good * (n + 1) * lanes + k])) ++good;
        if (reports) job.report(first + k, good == n ? 0 : good + 1);
        if (good == n) continue;
        if (!reports) faults.note(first + k, good + 1, n);
        for (std::size_t at = 0; at < n * n; ++at) {
          if (at % n >= at / n) cells[at * lanes + k] = from_bits<T>(float_format<T>::nan);
        }
      }
    };
    for (const bool writes : {false, true}) {
      if (!writes && reports) continue;
      for_bundles([&](std::size_t first) {
        alignas(cache_line) T own[room];
        T* const cells = held.size() == 0 ? own : held.data() + first * n * n;
        if (!writes || held.size() == 0) factor(first, cells);
        if (writes) write(cells, n, n, job.u, first);
      });
      if (faults.first(n).pivot != 0) break;
    }
    return faults.first(n);
  }

  void run(const solve_job<T>& job) const {
    for_bundles([&](std::size_t first) {
      alignas(cache_line) T a[room];
      alignas(cache_line) T x[room];
      read(job.a, first, job.n, job.n, a);
      read(job.b, first, job.n, job.columns, x);
      kernels_.solve(job.n, job.columns, a, x, job.upper, job.unit_diagonal);
      write(x, job.n, job.columns, job.x, first);
    });
  }

  /// It has no gain, and corrects no signs.
  void run(const qr_job<T>& job) const {
    const std::size_t columns = job.q.elements.is_given() ? job.inner : 0;
    for_bundles([&](std::size_t first) {
      alignas(cache_line) T r[room];
      alignas(cache_line) T q[room];
      read(job.a, first, job.m, job.n, r);
      kernels_.qr(job.m, job.n, columns, r, q);
      if (columns != 0) write(q, job.m, columns, job.q, first);
      if (job.r.elements.is_given()) write(r, job.inner, job.n, job.r, first);
    });
  }

 private:
  static constexpr std::size_t room = small_side * small_side * cache_line / sizeof(T);

  /// Calls `body` with the first matrix of each.
  template <class Body>
  void for_bundles(const Body& body) const {
    const factor_team team{on_, factor_threads(on_, batches_ * rows_ * columns_, 0)};
    team.share(divide_up(batches_, kernels_.lanes),
               [&](std::size_t /*worker*/, std::size_t bundle) { body(bundle * kernels_.lanes); });
  }

  /// Lanes past the batch's end repeat its last matrix.
  [[gnu::noinline]] void read(const input_stack& from, std::size_t first, std::size_t rows,
                              std::size_t columns, T* cells) const noexcept {
    const std::size_t lanes = kernels_.lanes;
    const stored_input elements = from.elements;
    std::size_t starts[cache_line / sizeof(T)];
    for (std::size_t k = 0; k < lanes; ++k)
      starts[k] = from.start(smaller(first + k, batches_ - 1));
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j, cells += lanes) {
        const std::size_t at = i * from.row + j * from.column;
        if (elements.kind == element_kind_of<T>) {
          for (std::size_t k = 0; k < lanes; ++k) cells[k] = elements.element<T>(starts[k] + at);
        } else {
          for (std::size_t k = 0; k < lanes; ++k) cells[k] = elements.real_at<T>(starts[k] + at);
        }
      }
    }
  }

  [[gnu::noinline]] void write(const T* cells, std::size_t rows, std::size_t columns,
                               const output_stack& to, std::size_t first) const noexcept {
    const std::size_t lanes = kernels_.lanes;
    const std::size_t count = smaller(lanes, batches_ - first);
    const stored_output elements = to.elements;
    std::size_t starts[cache_line / sizeof(T)];
    for (std::size_t k = 0; k < count; ++k) starts[k] = to.start(first + k);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j, cells += lanes) {
        const std::size_t at = i * to.row + j * to.column;
        if (elements.kind == element_kind_of<T>) {
          T* const cell = static_cast<T*>(elements.data) + at;
          for (std::size_t k = 0; k < count; ++k) cell[starts[k]] = canonical(cells[k]);
        } else {
          for (std::size_t k = 0; k < count; ++k) elements.set(starts[k] + at, cells[k]);
        }
      }
    }
  }

  const executor& on_;
  std::size_t batches_;
  std::size_t rows_;
  std::size_t columns_;
  small_kernels<T> kernels_{};
};

}  // namespace samebits::SAMEBITS_DETAIL
