// What the statistics share: the checks before an executor gets its job.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/host.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// A matrix, or a contiguous or strided range, which counts as one row.
template <class Rows>
concept matrix_or_row = any_matrix<Rows> || indexed_range<Rows>;

template <class Element>
consteval bool allowed_in_statistics() noexcept {
  static_assert(real<plain_t<Element>>,
                "samebits: the statistics take float, double or strict<T>; convert other elements "
                "first, with samebits::transform");
  return true;
}

template <class Context, class Reduction = typename Context::reduction_type>
using row_policy =
    std::enable_if_t<allowed_reduction<Reduction>(), group_policy_t<Reduction, float>>;

/// The matrix of the plain numbers in `rows`.
template <class Executor, matrix_or_row Rows>
auto matrix_of(const Executor& on, Rows& rows, const char* name) {
  if constexpr (indexed_range<Rows>) {
    const auto row = on.view(rows, name);
    static_assert(addressed<decltype(row.begin())>,
                  "samebits: the row-wise functions need contiguous ranges or matrix views; copy "
                  "the range first, or describe its stride with samebits::matrix_view");
    if constexpr (is_strided<decltype(row.begin())>) {
      const matrix_view whole{row.begin().get(), 1, row.size(), 0, row.begin().stride()};
      return matrix_of(on, whole, name);
    } else {
      const matrix_view whole{row.begin(), std::size_t{1}, row.size()};
      return matrix_of(on, whole, name);
    }
  } else if constexpr (foreign_matrix<Rows>) {
    const matrix_view whole{rows};
    return matrix_of(on, whole, name);
  } else {
    using element = typename Rows::element_type;
    using plain = plain_t<typename Rows::value_type>;
    static_assert(allowed_in_statistics<plain>());
    on.check_reachable(rows, name);
    return rows.over(
        reinterpret_cast<std::conditional_t<std::is_const_v<element>, const plain, plain>*>(
            rows.data()));
  }
}

template <class T, class Executor, matrix_or_row Out>
matrix_view<T> output_matrix(const Executor& on, Out& out) {
  const auto to = matrix_of(on, out, "out");
  static_assert(std::same_as<decltype(to.data()), T*>,
                "samebits: out must be writable, and have the element type of x");
  return to;
}

/// The job of a call that gives a matrix of x's shape.
template <real T>
[[gnu::noinline]] row_job<T> checked_mapping(const char* call, const matrix_view<const T>& x,
                                             const matrix_view<T>& out, double epsilon) {
  check_shape(call, "out", out, x.rows(), x.columns());
  check_distinct_elements(call, "out", out);
  check_in_place_or_apart(call, "x", x, out);
  return {x, out, constants_for<T>(x.columns(), 0, epsilon)};
}

template <class Executor, class X, class Out>
auto mapping_job(const Executor& on, X& x, Out& out, double epsilon = 0) {
  const auto from = read_only(matrix_of(on, x, "x"));
  using value = typename decltype(from)::value_type;
  return checked_mapping(on.call(), from, output_matrix<value>(on, out), epsilon);
}

/// The job of a call that gives one result for each row, which the caller knows as its `axis`.
template <real T>
[[gnu::noinline]] row_job<T> checked_summary(const char* call, const char* axis,
                                             const matrix_view<const T>& x,
                                             const matrix_view<T>& out, std::size_t correction) {
  if (out.size() != x.rows()) {
    fail(call, "x has ", x.rows(), " ", axis, " but out has ", out.size(), " elements");
  }
  check_apart(call, "out", out, "x", x);
  return {x, out.transposed(), constants_for<T>(x.columns(), correction)};
}

template <class Formula, class Context, real T>
void run_row_job(const executor_for<Context>& on, const row_job<T>& job) {
  if (!job.out.empty()) run_rows<row_policy<Context>>(on, Formula{}, job);
}

template <class Formula, class Context, class T, class Out>
void statistic_of_each(const Context& ctx, const char* call, const char* axis,
                       const matrix_view<T>& x, Out& out, std::size_t correction = 0) {
  using value = plain_t<std::remove_const_t<T>>;
  const executor_for<Context> on{ctx.schedule(), call};
  const auto from = read_only(matrix_of(on, x, "x"));
  run_row_job<Formula, Context>(
      on, checked_summary(call, axis, from, output_matrix<value>(on, out), correction));
}

template <class Formula, class Context, class X>
element_t<X> statistic_of(const Context& ctx, const char* call, X& x, std::size_t correction = 0) {
  using policy = typename Context::reduction_type;
  static_assert(allowed_reduction<policy>() && allowed_in_statistics<element_t<X>>());
  const executor_for<Context> on{ctx.schedule(), call};
  const auto values = read_only(on.view(x, "x"));
  return statistic<policy>(on, Formula{}, values,
                           constants_for<plain_t<element_t<X>>>(values.size(), correction));
}

template <class Formula, class Context, class X, class Out>
void write_statistic(const Context& ctx, const char* call, X& x, Out& out,
                     std::size_t correction = 0) {
  using policy = typename Context::reduction_type;
  using value = plain_t<element_t<X>>;
  static_assert(allowed_reduction<policy>() && allowed_in_statistics<value>());
  static_assert(std::same_as<plain_t<element_t<Out>>, value>,
                "samebits: out must have the element type of x");
  const executor_for<Context> on{ctx.schedule(), call};
  const auto values = read_only(on.view(x, "x"));
  statistic_into<policy>(on, Formula{}, values, constants_for<value>(values.size(), correction),
                         single_output(on, out));
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
