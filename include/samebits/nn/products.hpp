// Matrix products, with the bits of `samebits::matmul` under every reduction.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/broadcasting.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// y = x weightᵀ + bias along the last axis. `bias` may be null.
template <real T>
nn::var<T> linear(const char* call, graph<T>& g, node<T>* x, node<T>* weight, node<T>* bias) {
  const std::size_t rank = x->sizes.rank();
  if (rank == 0 || weight->sizes.rank() != 2 || x->sizes[rank - 1] != weight->sizes[1]) {
    fail(call, "x is ", x->sizes.text(), " and the weight is ", weight->sizes.text(),
         "; the weight needs two axes, and its last must match x's last");
  }
  const matrix_view<const T> w{weight->value, weight->sizes[0], weight->sizes[1]};
  if (bias != nullptr && bias->sizes != nn::shape{w.rows()}) {
    fail(call, "the bias is ", bias->sizes.text(), " but must be (", w.rows(), ")");
  }
  const matrix_view<const T> in{x->value, x->sizes.count(0, rank - 1), w.columns()};
  const std::array inputs{x, weight, bias};
  node<T>* const y = g.make(x->sizes.with(rank - 1, w.rows()), any_needs_gradient(inputs));
  const matrix_view<T> out{y->value, in.rows(), w.rows()};
  write_product(g.on(), in, w.transposed(), out);
  if (bias != nullptr) add_to(g.on(), tensor_at(y), tensor_at(bias));
  g.record(y, inputs, [=](graph<T>& back) {
    const matrix_view<const T> dy = out.over(y->gradient);
    back.contribute_product(x, dy, w.over(weight->value));
    back.contribute_product(weight, dy.transposed(), in.over(x->value));
    if (bias != nullptr) back.contribute_column_sums(bias, dy);
  });
  g.needs_factors(y, x, weight);
  return var_of(g, y);
}

/// The rows of all of `a` times one matrix or vector.
template <real T>
node<T>* product_with_one(graph<T>& g, node<T>* a, node<T>* b) {
  const bool is_vector = b->sizes.rank() == 1;
  const matrix_view<const T> x{a->value, a->sizes.without(-1).count(), b->sizes[0]};
  const matrix_view<const T> w{b->value, x.columns(), is_vector ? 1 : b->sizes[1]};
  node<T>* const y = g.make(is_vector ? a->sizes.without(-1) : a->sizes.with(-1, w.columns()),
                            a->needs_gradient || b->needs_gradient);
  const matrix_view<T> out{y->value, x.rows(), w.columns()};
  write_product(g.on(), x, w, out);
  g.record(y, std::array{a, b}, [=](graph<T>& back) {
    back.contribute_product(a, out.over(y->gradient), w.over(b->value).transposed());
    back.contribute_product(b, x.over(a->value).transposed(), out.over(y->gradient));
  });
  return y;
}

inline per_axis<> with_matrices(per_axis<> batch, std::size_t rows, std::size_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

inline nn::shape batch_of(const nn::shape& sizes) {
  return sizes.rank() < 2 ? nn::shape{} : sizes.without(-1).without(-1);
}

/// c = a b for each matrix of `c`, to whose other axes those of `a` and `b` are broadcast. The
/// matrices that are evenly spaced in all three go in one call.
template <real T>
void write_products(const runner<T>& on, tensor_view<T> a, tensor_view<T> b,
                    const tensor_view<T>& c) {
  if (c.empty()) return;
  const per_axis<> batch = batch_of(nn::shape{c.shape()});
  a = a.broadcast_to(with_matrices(batch, a.extent(-2), a.extent(-1)));
  b = b.broadcast_to(with_matrices(batch, b.extent(-2), b.extent(-1)));
  const walk<3> runs{walk_order::indices, batch, a.strides(), b.strides(), c.strides()};
  const std::size_t count = runs[0].size;
  const std::size_t total = c.size() / c.extent(-2) / c.extent(-1);
  for (std::size_t first = 0; first < total; first += count) {
    const auto matrix = [&](const tensor_view<T>& x) {
      const per_axis<> strides = x.strides();
      std::size_t offset = 0;
      for (std::size_t i = batch.size(), rest = first; i-- > 0; rest /= batch[i])
        offset += rest % batch[i] * strides[i];
      return matrix_view<T>{x.data() + (x.empty() ? 0 : offset), x.extent(-2), x.extent(-1),
                            strides[batch.size()], strides[batch.size() + 1]};
    };
    op::matmul<T>(on, {matrix(a), count, runs[0].strides.of[0]},
                  {matrix(b), count, runs[0].strides.of[1]},
                  {matrix(c), count, runs[0].strides.of[2]});
  }
}

/// For a `b` of more than two axes. A vector `a` is one row.
template <real T>
node<T>* batched_product(const char* call, graph<T>& g, node<T>* a, node<T>* b) {
  const bool is_vector = a->sizes.rank() == 1;
  const nn::shape left = is_vector ? nn::shape{1, a->sizes[0]} : a->sizes;
  const nn::shape batch = common_shape(call, batch_of(left), batch_of(b->sizes), "the batches ");
  const nn::shape whole{with_matrices(batch, left[-2], b->sizes[-1])};
  node<T>* const y =
      g.make(is_vector ? whole.without(-2) : whole, a->needs_gradient || b->needs_gradient);
  write_products<T>(g.on(), {a->value, left}, tensor_at(b), {y->value, whole});
  g.record(y, std::array{a, b}, [=](graph<T>& back) {
    const auto contribute = [&](node<T>* x, const tensor_view<T>& p, const tensor_view<T>& q) {
      if (!x->needs_gradient) return;
      const arena::scope scope{back.scratch()};
      const nn::shape parts{with_matrices(batch, p.extent(-2), q.extent(-1))};
      const bool is_repeated = parts.count() != x->count();
      T* const place = is_repeated ? back.borrow(parts.count()) : back.place_for(x);
      write_products<T>(back.on(), p, q, {place, parts});
      if (is_repeated) return contribute_sums<T>(back, x, {place, parts});
      back.contribute_placed(x, place);
    };
    const tensor_view<T> dy{y->gradient, whole};
    contribute(a, dy, tensor_at(b).transposed());
    contribute(b, tensor_view<T>{a->value, left}.transposed(), dy);
  });
  return y;
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// (..., m, k) times (..., k, n) is (..., m, n), by NumPy's rules: the leading axes are broadcast,
/// and a vector is a row of `a` or a column of `b`, whose axis the result lacks.
template <real T>
[[nodiscard]] var<T> matmul(const var<T>& a, const var<T>& b) {
  using namespace detail::net;
  constexpr const char* call = "nn::matmul";
  graph<T>& g = graph_of(call, a);
  node<T>* const left = node_of(call, g, a);
  node<T>* const right = node_of(call, g, b);
  const std::size_t rank = right->sizes.rank();
  if (left->sizes.rank() == 0 || rank == 0 ||
      left->sizes[-1] != right->sizes[rank == 1 ? -1 : -2]) {
    detail::fail(call, "a is ", left->sizes.text(), " and b is ", right->sizes.text(),
                 "; a's last axis must match b's last but one, or its only one");
  }
  node<T>* const y =
      rank <= 2 ? product_with_one(g, left, right) : batched_product(call, g, left, right);
  g.needs_factors(y, left, right);
  return var_of(g, y);
}

/// x weightᵀ + bias: (..., inputs), (outputs, inputs) and (outputs) give (..., outputs).
template <real T>
[[nodiscard]] var<T> linear(const var<T>& x, const var<T>& weight, const var<T>& bias) {
  constexpr const char* call = "nn::linear";
  detail::net::graph<T>& g = detail::net::graph_of(call, x);
  return detail::net::linear(call, g, node_of(call, g, x), node_of(call, g, weight),
                             node_of(call, g, bias));
}

template <real T>
[[nodiscard]] var<T> linear(const var<T>& x, const var<T>& weight) {
  constexpr const char* call = "nn::linear";
  detail::net::graph<T>& g = detail::net::graph_of(call, x);
  return detail::net::linear<T>(call, g, node_of(call, g, x), node_of(call, g, weight), nullptr);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
