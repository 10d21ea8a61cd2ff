// The executor of every host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <mutex>
#include <span>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/context.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/nn/executor.hpp>
#include <samebits/reduction/policies.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// On one thread, `column_sums` keeps this many bytes of subtrees on the stack.
inline constexpr std::size_t subtree_bytes = 8192;

/// The most columns of `rows` rows that it sums there.
template <real T>
std::size_t columns_on_stack(std::size_t rows) noexcept {
  const auto depth = static_cast<std::size_t>(floor_log2(rows / column_step + 1) + 1);
  return subtree_bytes / depth / cache_line * cache_line / sizeof(T);
}

template <class Reduction, real T>
[[gnu::noinline]] void sum_columns_here(const matrix_view<const T>& x, T* out) {
  samebits::column_sums(context<philox4x32, Reduction, sequential>{}, x,
                        std::span<T>{out, x.columns()});
}

/// Tasks take whole columns, so there are no pieces to keep.
template <class Reduction, real T>
void sum_columns_in_order(const detail::executor& team, const matrix_view<const T>& x, T* out) {
  constexpr std::size_t per_line = cache_line / sizeof(T);
  const std::size_t most = columns_on_stack<T>(x.rows());
  const std::size_t share = divide_up(team.chunk_size(x.size(), kernel_grain), x.rows());
  team.for_chunks(x.columns(), divide_up(share, per_line) * per_line,
                  [&](std::size_t first, std::size_t count) {
                    for (const std::size_t end = first + count; first < end; first += most) {
                      sum_columns_here<Reduction>(x.column_slice(first, smaller(most, end - first)),
                                                  out + first);
                    }
                  });
}

/// Tasks take runs of rows, and add their sums to `out` as they finish.
template <real T>
void sum_columns_on_arrival(const detail::executor& team, const matrix_view<const T>& x, T* out) {
  memory_space{}.clear(out, x.columns());
  std::mutex mutex;
  share_rows(team, x.rows(), x.columns(), [&](std::size_t row, std::size_t rows) {
    T part[subtree_bytes / sizeof(T)];
    const std::size_t most = columns_on_stack<T>(rows);
    for (std::size_t first = 0; first < x.columns(); first += most) {
      const std::size_t width = smaller(most, x.columns() - first);
      sum_columns_here<fixed_tree>(x.row_slice(row, rows).column_slice(first, width), &part[0]);
      const std::lock_guard lock{mutex};
      for (std::size_t j = 0; j < width; ++j)
        out[first + j] = canonical(plus::apply(out[first + j], part[j]));
    }
  });
}

template <real T, class Reduction, host_schedule Schedule>
class host_executor final : public executor<T> {
 public:
  explicit host_executor(const Schedule& how)
      : executor<T>(&team_), context_(how), team_(context_.schedule(), "nn") {}

  void multiply_each(const matrix_batch<const T>& a, const matrix_batch<const T>& b,
                     const matrix_batch<T>& c) const override {
    samebits::matmul(context_, a, b, c);
  }

  void sum_columns(const matrix_view<const T>& x, T* out) const override {
    if (x.empty()) {
      this->memory().clear(out, x.columns());
    } else if constexpr (!std::same_as<Reduction, fast_atomic>) {
      sum_columns_in_order<Reduction>(team_, x, out);
    } else if (x.column_stride() == 1 && !determinism_enabled()) {
      sum_columns_on_arrival(team_, x, out);
    } else {
      sum_columns_in_order<fixed_tree>(team_, x, out);
    }
  }

  [[nodiscard]] std::size_t panel_width() const override {
    return active_product_kernels<T>().panel;
  }

 private:
  context<philox4x32, fixed_tree, Schedule> context_;
  detail::executor team_;
};

template <real T, class Engine, class Reduction, host_schedule Schedule>
struct executor_choice<T, Engine, Reduction, Schedule> {
  using type = host_executor<T, Reduction, Schedule>;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
