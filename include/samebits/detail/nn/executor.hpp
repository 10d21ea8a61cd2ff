// A context without its type, so that tapes, layers and models are built once for all contexts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

#include <samebits/core/config.hpp>
#include <samebits/core/matrix_batch.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/nn/memory.hpp>
#include <samebits/detail/ops/extremes/kernel.hpp>
#include <samebits/detail/ops/layers/kernels.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

template <real T, class Job>
void run_some(const Job& job, std::size_t first, std::size_t count) {
  if constexpr (requires { Job::has_one_lane; }) {
    scalar::layers::apply_to_some<T>(job, first, count);
  } else {
    SAMEBITS_DISPATCH(layers::apply_to_some<T>(job, first, count));
  }
}

template <real T, class Function>
void run_some(const function_job<T, Function>& job, std::size_t first, std::size_t count) {
  SAMEBITS_DISPATCH(math::apply_all<Function>(job.x + first, count, job.out + first));
}

template <real T, class Job>
void run_on_host(const detail::executor& team, const Job& job) {
  const std::size_t count = job.rows * job.columns;
  team.for_chunks(count, team.chunk_size(count, kernel_grain / Job::cost),
                  [&](std::size_t first, std::size_t n) { run_some<T>(job, first, n); });
}

/// Calls `body(first, count)` for runs of rows that are worth a task.
template <class Body>
void share_rows(const detail::executor& team, std::size_t rows, std::size_t columns,
                const Body& body) {
  team.for_chunks(rows, divide_up(team.chunk_size(rows * columns, kernel_grain), columns), body);
}

template <real T>
void run_on_host(const detail::executor& team, const copy_job<T>& job) {
  share_rows(team, job.rows, job.columns, [&](std::size_t first, std::size_t count) {
    copy_block<T, T>({&job.from(first, 0),
                      {0, job.from.row_stride(), job.from.column_stride()},
                      &job.to(first, 0),
                      {0, job.to.row_stride(), 1},
                      count,
                      job.columns});
  });
}

template <real T>
void run_on_host(const detail::executor& team, const row_maximum_job<T>& job) {
  const auto order = ranking<T>::of(true);
  share_rows(team, job.rows, job.columns, [&](std::size_t first, std::size_t count) {
    for (std::size_t row = first; row < first + count; ++row) {
      job.out[row] = order.value_of(least_key(job.x + row * job.columns, job.columns, order));
    }
  });
}

template <real T>
struct dropout_job {
  rng_identity stream;
  double rate;
  std::uint64_t offset;
  std::span<const T> x;
  std::span<T> out;
};

/// *out = S((x * zoom)²). A null zoom is 1.
template <real T>
struct squares_job {
  std::span<const T> x;
  const T* zoom;
  T* out;
};

/// Tells engines apart without run-time type information.
template <engine Engine>
std::uint64_t fingerprint() noexcept {
  const auto block = rng<Engine>{0}.block(0);
  return std::uint64_t{block[0]} * 0x100000001 ^ block[Engine::counter_type::size - 1];
}

template <real T>
class executor;

template <real T, class... Jobs>
using launchers_of = std::tuple<void (*)(const executor<T>&, const Jobs&)...>;

/// All that the GPU can be asked for. The host builds only the kernels that a program uses.
template <real T>
using launchers =
    launchers_of<T, map_job<T>, copy_job<T>, row_maximum_job<T>, indexed_rows_job<T>,
                 function_job<T, exp_function>, function_job<T, log_function>,
                 function_job<T, sqrt_function>, function_job<T, tanh_function>,
                 function_job<T, sigmoid_function>, cell_job<T, cell_kind::lstm>,
                 cell_job<T, cell_kind::gru>, cell_gradient_job<T, cell_kind::lstm>,
                 cell_gradient_job<T, cell_kind::gru>, sgd_job<T>, adam_job<T>, dropout_job<T>,
                 squares_job<T>, norm_job<T>, clip_job<T>, mended_mean_job<T>, zoomed_logs_job<T>>;

template <real T>
class executor {
 public:
  executor(const executor&) = delete;
  executor& operator=(const executor&) = delete;
  virtual ~executor() = default;

  /// `matmul`, for batches of equal counts.
  virtual void multiply_each(const matrix_batch<const T>& a, const matrix_batch<const T>& b,
                             const matrix_batch<T>& c) const = 0;

  /// `column_sums` under the context's reduction. It allocates nothing, and under `fast_atomic`
  /// adds runs of rows as they arrive, if the columns are neighbours.
  virtual void sum_columns(const matrix_view<const T>& x, T* out) const = 0;

  /// How many columns of b the products take at once, after copying them together. 0 on the GPU.
  [[nodiscard]] virtual std::size_t panel_width() const { return 0; }

  [[nodiscard]] const memory_space& memory() const noexcept { return memory_; }

  /// Null on the GPU.
  [[nodiscard]] const detail::executor* team() const noexcept { return team_; }

  /// The `fingerprint` of the engine that the GPU's dropout was built for.
  [[nodiscard]] std::uint64_t device_engine() const noexcept { return device_engine_; }

  template <class Job>
  void run(const Job& job) const {
    if (job.rows == 0 || job.columns == 0) return;
    if (team_ != nullptr) {
      run_on_host<T>(*team_, job);
    } else {
      launch(job);
    }
  }

  template <class Job>
  void launch(const Job& job) const {
    std::get<void (*)(const executor&, const Job&)>(launchers_)(*this, job);
  }

  [[gnu::noinline]] void multiply(const matrix_view<const T>& a, const matrix_view<const T>& b,
                                  const matrix_view<T>& c) const {
    multiply_each({a, 1, 0}, {b, 1, 0}, {c, 1, 0});
  }

  void sum(const T* x, std::size_t count, T* out) const { sum_columns({x, count, 1}, out); }

  [[gnu::noinline]] void map(write how, const matrix_view<T>& out, formula what,
                             const operand<T>& a, const operand<T>& b = {}) const {
    run(map_job<T>{out.rows(), out.columns(), what, how, out.data(), out.row_stride(), a, b});
  }

  [[gnu::noinline]] void add(T* to, const T* x, std::size_t count) const {
    map(write::add, {to, 1, count}, formula::first, rows_at(x));
  }

  void copy(const matrix_view<const T>& from, const matrix_view<T>& to) const {
    run(copy_job<T>{to.rows(), to.columns(), from, to});
  }

  template <class Function>
  void apply(const T* x, std::size_t count, T* out) const {
    run(function_job<T, Function>{1, count, x, out});
  }

 protected:
  explicit executor(const detail::executor* team) noexcept : team_(team) {}
  executor(memory_space memory, const launchers<T>& kernels, std::uint64_t engine) noexcept
      : memory_(memory), launchers_(kernels), device_engine_(engine) {}

 private:
  memory_space memory_;
  const detail::executor* team_ = nullptr;
  launchers<T> launchers_{};
  std::uint64_t device_engine_ = 0;
};

/// The executor of a context. The GPU's schedule specialises it.
template <real T, class Engine, class Reduction, class Schedule>
struct executor_choice;

}  // namespace samebits::SAMEBITS_DETAIL::net
