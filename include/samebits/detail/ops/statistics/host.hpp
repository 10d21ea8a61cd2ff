// Runs a row formula on a host schedule: over a whole range, or over each row of a matrix.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/kernel.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/lines/job.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// No order changes a maximum, so every policy finds it with the tree.
template <class Reduction, class Pass>
using policy_for = std::conditional_t<std::same_as<typename Pass::op, plus>, Reduction, fixed_tree>;

/// The job of one pass over a whole range.
template <class Pass, class Terms>
auto pass_job(const Terms& terms, std::size_t count) {
  if constexpr (std::same_as<typename Pass::op, plus>) {
    return addition_of(terms, count);
  } else {
    return fold_job<Terms, maximum>{
        terms, count, identity<maximum, typename Terms::value_type>(), {}};
  }
}

template <row_term Term, class Elements>
auto terms_for(const Elements& x, [[maybe_unused]] row_state<typename Elements::value_type> row) {
  if constexpr (Term == row_term::element) {
    return x;
  } else {
    return terms_of_row<Elements>{x, row,
                                  term_kernels<typename Elements::value_type>::template of<Term>()};
  }
}

template <class Reduction, class... Passes, class Terms, real T>
T run_passes(const executor& on, row_formula<row_term::none, Passes...> /*formula*/, const Terms& x,
             std::size_t count, const row_constants<T>& constants) {
  return in_default_mode([&]() -> T {
    row_state<T> row = initial_state<T>();
    const auto run = [&]<class Pass>(Pass /*pass*/) {
      if (is_zoomed<Pass::term> && !has_zoom(row)) return;
      const auto job = pass_job<Pass>(terms_for<Pass::term>(x, row), count);
      row = after_pass<Pass>(row, fold<policy_for<Reduction, Pass>>(on, job), constants);
    };
    (run(Passes{}), ...);
    return canonical(row.shift);
  });
}

using summaries = types<mean_formula, variance_formula, norm_formula, logsumexp_formula>;

template <class Reduction, class Formula, class Terms, real T>
T summarise(const executor& on, const Terms& x, std::size_t count,
            const row_constants<T>& constants) {
  SAMEBITS_UNLESS_PREBUILT(summarise, (Reduction, Formula, Terms, T), on, x, count, constants) {
    return run_passes<Reduction>(on, Formula{}, x, count, constants);
  }
}
SAMEBITS_PREBUILD(summarise,
                  every<ordered_reductions, summaries, types<stored_terms<float>>, types<float>>,
                  every<ordered_reductions, summaries, types<stored_terms<double>>, types<double>>);

template <class Reduction, class Formula, class Iterator, real T>
T statistic(const executor& on, Formula /*formula*/, const range_view<Iterator>& x,
            const row_constants<T>& constants) {
  return summarise<Reduction, Formula>(on, terms_of<T>(x), x.size(), constants);
}

template <class Reduction, class Formula, class Iterator, real T, class Out>
void statistic_into(const executor& on, Formula formula, const range_view<Iterator>& x,
                    const row_constants<T>& constants, const range_view<Out>& out) {
  out[0] = std::iter_value_t<Out>(statistic<Reduction>(on, formula, x, constants));
}

/// Neighbouring rows that go through the passes together, while they are in the cache.
template <class Reduction, real T>
class row_block {
 public:
  static constexpr std::size_t most_rows = 4096 / sizeof(T);
  static constexpr std::size_t tile_size = 16384 / sizeof(T);

  /// How many rows of `x` make a block. Columns are read in runs long enough to be prefetched.
  static std::size_t height_for(const matrix_view<const T>& x) noexcept {
    const std::size_t height = tile_size / larger<std::size_t>(x.columns(), 1);
    if (rows_of(x).suit_crossing() && height < most_rows / 8) return most_rows;
    if (height < line_group && 4 * height >= line_group) return line_group;
    return height < line_group ? larger<std::size_t>(height, 1)
                               : smaller(height - height % line_group, most_rows);
  }

  [[gnu::noinline]] row_block(const executor& on, const row_job<T>& job, std::size_t first,
                              std::size_t rows)
      : on_(on), job_(job), rows_(rows) {
    job_.x = job.x.row_slice(first, rows);
    job_.out = job.out.row_slice(first, rows);
    job_.skip_numbers(first);
    const row_state<T> row = initial_state<T>();
    for (std::size_t i = 0; i < rows + padding; i += padding) {
      for (std::size_t k = 0; k < padding; ++k) {  // a fixed count, which compilers vectorise
        totals_[i + k] = scale_[i + k] = row.scale;
        shift_[i + k] = row.shift;
      }
    }
  }

  template <row_term Output, class... Passes>
  void run(row_formula<Output, Passes...> /*formula*/) {
    if constexpr ((is_of_entropy<Passes::term> || ...)) {
      std::memset(zoom_, 0, (rows_ + padding) * sizeof(T));
      std::memset(rest_, 0, (rows_ + padding) * sizeof(T));
      if (job_.factors != nullptr) std::memcpy(zoom_, job_.factors, rows_ * sizeof(T));
    }
    (run_pass<Passes, Output>(), ...);
    if constexpr (Output == row_term::none) {
      std::memcpy(job_.out.data(), shift_, rows_ * sizeof(T));
    } else if constexpr (Output == row_term::standardized) {
      if (job_.means != nullptr || job_.inverse_deviations != nullptr) save();
      write(any_zoom_ ? terms<row_term::zoomed_standardized>() : terms<Output>());
    } else {
      write(terms<Output>());
    }
  }

 private:
  static constexpr std::size_t padding = cache_line / sizeof(T);

  template <row_term Term>
  [[nodiscard]] block_terms<T> terms() const noexcept {
    return block_terms<T>::template of<Term>(job_, states());
  }

  template <class Pass, row_term Output>
  void run_pass() {
    if (is_zoomed<Pass::term> && !any_zoom_) return;
    if constexpr (Pass::term == row_term::exponential && Output == row_term::share) {
      write(terms<Pass::term>());
      job_.x = job_.out;
      find_totals<row_term::element, plus>();
    } else {
      find_totals<Pass::term, typename Pass::op>();
    }
    if constexpr (Pass::goes_by_rows) {
      update_by_rows<Pass>();
    } else {
      if constexpr (Pass::takes_log) apply_to_array<log_function>(totals_, rows_, totals_);
      any_zoom_ = update_rows<Pass::update, T>(totals_, rows_, job_.constants,
                                               {shift_, scale_, zoom_, rest_});
      if (any_zoom_) std::memset(rest_, 0, (rows_ + padding) * sizeof(T));
    }
  }

  template <class Pass>
  [[gnu::noinline]] void update_by_rows() noexcept {
    for (std::size_t i = 0; i < rows_; ++i) {
      const row_state<T> row = after_pass<Pass, T>({shift_[i], scale_[i], zoom_[i], rest_[i]},
                                                   totals_[i], job_.constants);
      shift_[i] = canonical(row.shift);
      scale_[i] = row.scale;
      zoom_[i] = row.zoom;
      rest_[i] = row.rest;
    }
  }

  [[gnu::noinline]] void save() const noexcept {
    for (std::size_t i = 0; i < rows_; ++i) {
      save_statistics<T>({shift_[i], scale_[i], zoom_[i], {}}, i, job_.means,
                         job_.inverse_deviations);
    }
  }

  /// Rows may have been overwritten by now, so a lack of memory must not end the call. One row at a
  /// time on this thread needs none.
  template <row_term Term, class Op>
  void find_totals() {
    using policy = std::conditional_t<std::same_as<Op, plus>, Reduction, fixed_tree>;
    unless_out_of_memory(
        [&] { fold_rows<Term, policy, Op>(); },
        [&] {
          if constexpr (Term == row_term::element) {
            fold_one_by_one<policy, Op>(stored_terms<T>{job_.x.data()});
          } else {
            fold_one_by_one<policy, Op>(formula_terms<T, block_terms<T>>{terms<Term>()});
          }
        });
  }

  template <class Policy, class Op, class Terms>
  void fold_one_by_one(const Terms& each) {
    for (std::size_t i = 0; i < rows_; ++i) {
      totals_[i] = fold_line_here<Policy, Op, T>(each, place_of(rows_of(job_.x), i));
    }
  }

  template <row_term Term, class Policy, class Op>
  void fold_rows() {
    const matrix_view<const T>& x = job_.x;
    if constexpr (std::same_as<Policy, fixed_tree> &&
                  (Term == row_term::element || is_plain_square<Term>)) {
      if (x.column_stride() == 1 && x.columns() > short_line && on_.concurrency() == 1) {
        if constexpr (std::same_as<Op, plus>) {
          if (rows_ >= line_group && rows_ * subtree_pitch<T>(x.columns()) <= tile_size) {
            sum_subtrees(row_subtrees<Term, T>);
            return;
          }
        }
        for (std::size_t i = 0; i < rows_; ++i) {
          const auto row =
              terms_for<Term>(stored_terms<T>{&x(i, 0)}, {shift_[i], scale_[i], {}, {}});
          totals_[i] = tree_of_terms(row, 0, x.columns(), Op{});
        }
        return;
      }
    }
    if constexpr (std::same_as<Policy, fixed_tree> && is_plain_square<Term>) {
      if (x.row_stride() == 1 && rows_ >= line_group && rows_of(x).suit_crossing()) {
        sum_computed(block_terms<T>::template subtrees_of<Term>(job_, states()),
                     {rows_, divide_up(x.columns(), column_step), 1, x.column_stride()});
        return;
      }
    }
    if constexpr (Term == row_term::element) {
      run_line_folds<Policy, Op>(on_, stored_terms<T>{x.data()}, rows_of(x), totals());
    } else {
      sum_computed(terms<Term>(), rows_of(x));
    }
  }

  /// The upper levels of one row's tree would each wait for the last, so the rows share them.
  [[gnu::noinline]] void sum_subtrees(std::size_t (*shrink)(const term_tile<T>&)) {
    alignas(cache_line) T tile[tile_size];
    const matrix_view<const T>& x = job_.x;
    const std::size_t pitch = subtree_pitch<T>(x.columns());
    const std::size_t count = shrink(
        {x.data(), x.row_stride(), tile, pitch, rows_, x.columns(), states(), nullptr, nullptr});
    run_line_folds<fixed_tree>(on_, stored_terms<T>{tile}, even_lines{rows_, count, pitch, 1},
                               totals());
  }

  [[gnu::noinline]] void sum_computed(const block_terms<T>& computed, const even_lines& lines) {
    const std::size_t columns = lines.length;
    if (rows_ * columns > tile_size) {
      run_line_folds<Reduction>(on_, formula_terms<T, block_terms<T>>{computed}, lines, totals());
      return;
    }
    alignas(cache_line) T tile[tile_size];
    computed.compute(0, 0, rows_, columns, {tile, computed.across ? rows_ : columns, 1});
    run_line_folds<Reduction>(on_, stored_terms<T>{tile},
                              computed.across ? even_lines{rows_, columns, 1, rows_}
                                              : even_lines{rows_, columns, columns, 1},
                              totals());
  }

  [[gnu::noinline]] void write(const block_terms<T>& computed) const {
    const line_view<T> out = lines_of(job_.out, computed.across);
    const std::size_t share = divide_up(on_.chunk_size(job_.x.size(), kernel_grain), rows_);
    on_.for_chunks(job_.x.columns(), share, [&](std::size_t first, std::size_t columns) {
      computed.compute(0, first, rows_, columns,
                       computed.across ? out.from(first, 0) : out.from(0, first));
    });
  }

  [[nodiscard]] range_view<T*> totals() { return {totals_, rows_}; }
  [[nodiscard]] row_arrays<const T> states() const noexcept {
    return {shift_, scale_, zoom_, rest_};
  }

  alignas(cache_line) T totals_[most_rows + padding];
  alignas(cache_line) T shift_[most_rows + padding];
  alignas(cache_line) T scale_[most_rows + padding];
  alignas(cache_line) T zoom_[most_rows + padding];
  alignas(cache_line) T rest_[most_rows + padding];
  const executor& on_;
  row_job<T> job_;
  std::size_t rows_;
  bool any_zoom_ = false;
};

/// Runs the rows from `first` to below `last`, a block at a time.
template <class Reduction, class Formula, real T>
void run_blocks(const executor& on, const row_job<T>& job, std::size_t first, std::size_t last,
                std::size_t height) {
  for (; first < last; first += height) {
    row_block<Reduction, T>{on, job, first, smaller(height, last - first)}.run(Formula{});
  }
}

/// Tasks take whole blocks. Where those are too few to share out, each block has all threads.
template <real T, class Run>
[[gnu::noinline]] void share_blocks(const executor& on, const row_job<T>& job, std::size_t height,
                                    Run* run) {
  const std::size_t rows = job.x.rows();
  const std::size_t length = larger<std::size_t>(job.x.columns(), 1);
  const std::size_t share = on.chunk_size(rows * length, kernel_grain);
  height = smaller(height, rows);
  if (on.is_hostile()) height = smaller(height, divide_up(share, length));
  if (height * length / 4 > share) {
    in_default_mode([&] { run(on, job, 0, rows, height); });
  } else {
    on.for_chunks(rows, divide_up(share, height * length) * height,
                  [&](std::size_t first, std::size_t count) {
                    run(on.alone(), job, first, first + count, height);
                  });
  }
}

template <class Reduction, class Formula, real T>
void run_formula(const executor& on, const row_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(run_formula, (Reduction, Formula, T), on, job) {
    share_blocks(on, job, row_block<Reduction, T>::height_for(job.x),
                 &run_blocks<Reduction, Formula, T>);
  }
}
SAMEBITS_PREBUILD(
    run_formula,
    every<
        ordered_reductions,
        concatenated<summaries, types<softmax_formula, log_softmax_formula, layer_norm_formula,
                                      rms_norm_formula, entropy_formula, entropy_gradient_formula>>,
        reals>);

template <class Reduction, class Formula, real T>
void run_rows(const executor& on, Formula formula, const row_job<T>& job) {
  if constexpr (!builtin_reduction<Reduction>) {
    if (job.out.data() == job.x.data()) {  // a user's accumulators may throw at any point
      const scratch<T> results{on, job.out.size()};
      row_job<T> aside = job;
      aside.out = {results.data(), job.out.rows(), job.out.columns()};
      run_rows<Reduction>(on, formula, aside);
      copy_lines(lines_of(read_only(aside.out), false), lines_of(job.out, false), job.out.rows(),
                 job.out.columns());
      return;
    }
  }
  run_formula<Reduction, Formula>(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
