#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <span>

#include <samebits/algorithm/gather.hpp>
#include <samebits/algorithm/scatter_add.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/nn/indices.hpp>
#include <samebits/detail/prim/sort/host.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_CALL(gather, std::span<const std::size_t>, matrix_view<const T>, matrix_view<T>);
SAMEBITS_NN_SUMMING_CALL(scatter_add, std::span<const std::size_t>, matrix_view<const T>,
                         matrix_view<T>);

/// `scatter_add` under `exact` would round once, with the gradient so far. So the rows are first
/// summed apart, each to the first place of its index in sorted order. The other places keep -0.
template <real T>
void add_exact_sums(graph<T>& g, const std::size_t* index, const matrix_view<T>& dy,
                    const matrix_view<T>& table) {
  const std::size_t count = dy.rows();
  using pick = keyed<std::size_t, std::size_t>;
  const executor host;
  const scratch<std::byte> memory{host, sort_bytes<pick>(host, count)};
  auto picks = sort_arrays_at<pick>(memory.data(), count);
  for (std::size_t i = 0; i < count; ++i) picks.entries[i] = {index[i], i};
  radix_sort(host, picks, count, 0, bits_below(table.rows()));
  auto* const sorted = g.records().template take<std::size_t>(2 * count);
  for (std::size_t i = 0, first = 0; i < count; ++i) {
    sorted[i] = picks.entries[i].key;
    if (sorted[i] != sorted[first]) first = i;
    sorted[count + picks.entries[i].item] = first;
  }
  const std::size_t* const plan = g.uploaded(sorted, 2 * count);
  const matrix_view<T> sums = dy.over(g.borrow(dy.size()));
  op::multiply<T>(g.on(), 0, -1, tensor_view{sums}, {});
  op::scatter_add<T>(g.on(), {plan + count, count}, dy, sums);
  op::scatter_add<T>(g.on(), {plan, count}, sums, table);
}

template <real T, indexed_range Indices>
nn::var<T> gather(const char* call, const char* name, graph<T>& g, node<T>* table,
                  Indices& indices) {
  if (table->sizes.rank() == 0) fail(call, "x is a scalar; it needs an axis");
  const auto count = static_cast<std::size_t>(std::size(indices));
  const matrix_view<T> rows{table->value, table->sizes[0],
                            table->sizes.count(1, table->sizes.rank())};
  const std::size_t* const index =
      checked_indices(call, indices, {name, rows.rows(), "rows"}, g.records());
  const std::span<const std::size_t> picks{g.uploaded(index, count), count};
  node<T>* const y = g.make(table->sizes.with(0, count), table->needs_gradient);
  const matrix_view<T> out{y->value, count, rows.columns()};
  op::gather<T>(g.on(), picks, rows, out);
  g.record(y, std::array{table}, [=](graph<T>& back) {
    const matrix_view<T> to = rows.over(back.gradient_of(table));
    if (back.on().is_exact()) {
      add_exact_sums(back, index, out.over(y->gradient), to);
    } else {
      op::scatter_add<T>(back.on(), picks, out.over(y->gradient), to);
    }
  });
  return var_of(g, y);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// Row i of the result is row `index[i]` of `x`, on axis 0. `index` has integers, on the host.
///
/// Bits: a row's gradient gains the context's sum over the rows that picked it, in their order.
template <real T, indexed_range Indices>
[[nodiscard]] var<T> gather(const var<T>& x, Indices&& index) {
  constexpr const char* call = "nn::gather";
  detail::net::graph<T>& g = detail::net::graph_of(call, x);
  return detail::net::gather(call, "index", g, node_of(call, g, x), index);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
