// Losses of float or double. A mean overflows only if its value does.
//
// Below, S is the context's sum. `out` has one element, and the ranges are contiguous. A bad label
// is an error, and nothing is written. On the GPU the calls do not wait.
#pragma once

#include <concepts>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/losses/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Checks a label for each row of `x`, and calls `use(labels, verdict)`.
template <class Executor, class Labels, class T, class Use>
void with_labels(const Executor& on, Labels& labels, const matrix_view<T>& x, const char* name,
                 const Use& use) {
  using index = element_t<Labels>;
  static_assert(integer<index>, "samebits: labels are integers of up to 64 bits");
  on.check_reachable(x, name);
  const auto all = array_of<index>(on, labels, "labels");
  if (all.size() != x.rows()) {
    fail(on.call(), name, " has ", x.rows(), " rows but there are ", all.size(), " labels");
  }
  const pick_rule<index> rule{all.begin(), {"labels", x.columns(), "classes"}};
  with_checked(on, rule, x.rows(), [&](pick_verdict verdict) { use(rule.picks, verdict); });
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Bits: S(x * x) / n.
template <any_context Context, indexed_range X, writable_range Out>
  requires real<element_t<Out>>
void mean_square_into(const Context& ctx, X&& x, Out&& out) {
  using T = element_t<Out>;
  detail::checked_arrays<T, detail::executor_for<Context>> all{ctx, "mean_square_into"};
  const range_view<const T*> terms{all.input(x, "x", std::size(x)), std::size(x)};
  detail::write_loss<Context, T>(
      all.on(), terms.size(), 1, {}, all.output(out, "out", 1), [&](T zoom, T* sum) {
        detail::write_sum<Context>(all.on(), terms, sum, detail::square_term<T>{nullptr, zoom});
      });
}

/// The mean over the rows of minus the log-probability of the row's label. `logs` is the
/// `log_softmax` of `logits`, which are read only where that has overflowed.
///
/// Bits: S(logs(i, labels[i])) / -rows.
template <any_context Context, any_matrix Logits, any_matrix Logs, indexed_range Labels,
          writable_range Out>
  requires real<element_t<Out>>
void cross_entropy_into(const Context& ctx, Logits&& logits, Logs&& logs, Labels&& labels,
                        Out&& out) {
  using T = element_t<Out>;
  detail::checked_arrays<T, detail::executor_for<Context>> all{ctx, "cross_entropy_into"};
  const auto& on = all.on();
  const matrix_view<const T> x{matrix_view{logits}};
  const matrix_view<const T> l{matrix_view{logs}};
  on.check_reachable(l, "logs");
  detail::check_shape(on.call(), "logs", l, x.rows(), x.columns());
  T* const loss = all.output(out, "out", 1);
  detail::check_apart(on.call(), "out", matrix_view{loss, 1, 1}, "logits", x);
  detail::check_apart(on.call(), "out", matrix_view{loss, 1, 1}, "logs", l);
  detail::with_labels(
      on, labels, x, "logits", [&](const auto* picks, detail::pick_verdict verdict) {
        const detail::scratch<T> picked{on, x.rows()};
        detail::write_loss<Context, T>(on, x.rows(), -1, verdict, loss, [&](T zoom, T* sum) {
          run_indices(on, 0, x.rows(), detail::callable_grain,
                      detail::label_picker<T, element_t<Labels>>{x, l, picks, verdict, zoom,
                                                                 picked.data()});
          detail::write_sum<Context, T>(on, {picked.data(), x.rows()}, sum);
        });
      });
}

/// Turns `shares`, the `softmax` of some logits, into the gradient of each row's loss by them.
///
/// Bits: shares(i, labels[i]) - 1. The other elements are untouched.
template <any_context Context, indexed_range Labels, any_matrix Shares>
void cross_entropy_gradient(const Context& ctx, Labels&& labels, Shares&& shares) {
  const detail::executor_for<Context> on{ctx.schedule(), "cross_entropy_gradient"};
  const matrix_view x{shares};
  using T = typename decltype(x)::element_type;
  static_assert(std::same_as<T, float> || std::same_as<T, double>,
                "samebits: shares must be writable, and hold float or double");
  detail::check_distinct_elements(on.call(), "shares", x);
  detail::with_labels(
      on, labels, x, "shares", [&](const auto* picks, detail::pick_verdict verdict) {
        run_indices(on, 0, x.rows(), detail::callable_grain,
                    detail::label_subtracter<T, element_t<Labels>>{x, picks, verdict});
      });
}

}  // namespace samebits::inline SAMEBITS_ABI
