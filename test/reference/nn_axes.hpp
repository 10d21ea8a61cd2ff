// The operations of docs/specification.md on any axes, activations and attention, on the tape of
// nn.hpp.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "reference/activations.hpp"
#include "reference/attention.hpp"
#include "reference/nn.hpp"

namespace reference::nn {

using axes = std::vector<int>;

inline std::size_t place(const sizes& shape, int axis) {
  return static_cast<std::size_t>(axis < 0 ? axis + static_cast<int>(shape.size()) : axis);
}

template <class T>
var<T> permute(var<T> x, const axes& order) {
  sizes shape;
  for (const int axis : order) shape.push_back(x.shape()[place(x.shape(), axis)]);
  return picked(x, shape, [&](std::size_t i) {
    std::size_t from = 0;
    for (std::size_t k = 0; k < shape.size(); ++k)
      from += i / count(shape, k + 1) % shape[k] * count(x.shape(), place(shape, order[k]) + 1);
    return from;
  });
}

template <class T>
var<T> transpose(var<T> x, int a, int b) {
  axes order;
  while (order.size() < x.shape().size()) order.push_back(static_cast<int>(order.size()));
  std::swap(order[place(x.shape(), a)], order[place(x.shape(), b)]);
  return permute(x, order);
}

template <class T>
var<T> broadcast(var<T> x, const sizes& shape) {
  const sizes from = repeated(x.shape(), shape);
  return picked(x, shape, [&](std::size_t i) { return from[i]; });
}

template <class T>
var<T> batched_matmul(var<T> a, var<T> b) {
  if (b.shape().size() <= 2) return matmul(a, b);
  if (a.shape().size() == 1) {
    const var<T> y = batched_matmul(reshape(a, {1, a.size()}), b);
    return reshape(y, without(y.shape(), y.shape().size() - 2));
  }
  const std::size_t m = a.shape()[a.shape().size() - 2];
  const std::size_t k = a.shape().back();
  const std::size_t n = b.shape().back();
  const sizes batch =
      common({a.shape().begin(), a.shape().end() - 2}, {b.shape().begin(), b.shape().end() - 2});
  const auto of = [&](std::size_t rows, std::size_t columns) {
    sizes shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const var<T> left = reshape(broadcast(a, of(m, k)), {count(batch), m, k});
  const var<T> right = reshape(broadcast(b, of(k, n)), {count(batch), k, n});
  var<T> rows = a->on->make({0, n}, {});
  for (std::size_t i = 0; i < count(batch); ++i)
    rows = concatenate(rows, matmul(select(left, i), select(right, i)));
  return reshape(rows, of(m, n));
}

/// `reduce` of the matrix that has a row for each result.
template <class T, class Reduce>
var<T> over(var<T> x, const axes& reduced, bool keep, const Reduce& reduce) {
  axes order;
  axes last;
  sizes shape;
  std::size_t length = 1;
  for (int axis = 0; axis < static_cast<int>(x.shape().size()); ++axis) {
    bool found = false;
    for (const int given : reduced) found |= place(x.shape(), given) == place(x.shape(), axis);
    const std::size_t size = x.shape()[place(x.shape(), axis)];
    (found ? last : order).push_back(axis);
    if (keep || !found) shape.push_back(found ? 1 : size);
    length *= found ? size : 1;
  }
  order.insert(order.end(), last.begin(), last.end());
  return reshape(reduce(reshape(permute(x, order), {count(shape), length})), shape);
}

/// Of each row, which is neither huge nor nearly constant.
template <class T>
var<T> variance(var<T> x, std::size_t correction) {
  const std::size_t n = x.shape()[1];
  const auto divisor = static_cast<T>(n - correction);
  const var<T> d = detach(x) - reshape(mean(detach(x), 1), {x.shape()[0], 1});
  return x->on->make({x.shape()[0]}, (sum(d * d, 1) / divisor)->data, {x.to}, [=](auto&, auto& dy) {
    x->gain(listed<T>(x.size(),
                      [&](std::size_t i) { return d->data[i] * (dy[i / n] / (divisor / 2)); }));
  });
}

/// Of each row.
template <class T, class Op>
var<T> extreme(var<T> x, const Op& op) {
  const std::size_t n = x.shape()[1];
  const auto found = [&](std::size_t row) { return tree<T>({&x->data[row * n], n}, op); };
  return x->on->make(
      {x.shape()[0]}, listed<T>(x.shape()[0], found), {x.to}, [=](auto& y, auto& dy) {
        const auto hits =
            listed<T>(x.size(), [&](std::size_t i) { return x->data[i] == y[i / n]; });
        const auto ties = row_totals(*x->on, hits, n);
        x->gain(
            listed<T>(x.size(), [&](std::size_t i) { return hits[i] * (dy[i / n] / ties[i]); }));
      });
}

template <class T>
std::vector<T> running_sums(const std::vector<T>& x, std::size_t n, bool backwards) {
  return listed<T>(x.size(), [&](std::size_t i) {
    const auto term = [&](std::size_t k) { return x[i / n * n + (backwards ? n - 1 - k : k)]; };
    return tree_sum(listed<T>(backwards ? n - i % n : i % n + 1, term));
  });
}

template <class T>
var<T> cumulative_sum(var<T> input, int axis) {
  const var<T> x = transpose(input, axis, -1);
  const std::size_t n = x.shape().back();
  return transpose(x->on->make(x.shape(), running_sums(x->data, n, false), {x.to},
                               [=](auto&, auto& dy) { x->gain(running_sums(dy, n, true)); }),
                   axis, -1);
}

template <class T>
var<T> where(const std::vector<std::uint8_t>& flags, const sizes& of, var<T> left, var<T> right) {
  const sizes shape = common(of, common(left.shape(), right.shape()));
  const sizes from = repeated(of, shape);
  const var<T> a = broadcast(left, shape);
  const var<T> b = broadcast(right, shape);
  const auto chosen = [=](const std::vector<T>& p, const std::vector<T>& q) {
    return listed<T>(p.size(), [&](std::size_t i) { return flags[from[i]] != 0 ? p[i] : q[i]; });
  };
  return a->on->make(shape, chosen(a->data, b->data), {a.to, b.to}, [=](auto&, auto& dy) {
    a->gain(chosen(dy, std::vector<T>(dy.size())));
    b->gain(chosen(std::vector<T>(dy.size()), dy));
  });
}

template <class T>
var<T> activated(var<T> x, activations::curve shape) {
  const auto value = [&](std::size_t i) { return activations::value(shape, x->data[i]); };
  return x->on->make(x.shape(), listed<T>(x.size(), value), {x.to}, [=](auto& y, auto& dy) {
    x->gain(listed<T>(
        y.size(), [&](std::size_t i) { return activations::slope(shape, x->data[i]) * dy[i]; }));
  });
}

/// `p` has the options. The bias may have no elements.
template <class T>
var<T> attend(var<T> q, var<T> k, var<T> v, var<T> bias, attention_problem<T> p) {
  p.batches = q.shape()[0];
  p.heads = q.shape()[1];
  p.queries = q.shape()[2];
  p.width = q.shape()[3];
  p.key_heads = k.shape()[1];
  p.keys = k.shape()[2];
  p.value_width = v.shape()[3];
  p.q = q->data;
  p.k = k->data;
  p.v = v->data;
  if (bias.size() != 0) bias = broadcast(bias, {p.batches, p.heads, p.queries, p.keys});
  p.bias = bias->data;
  return q->on->make({p.batches, p.heads, p.queries, p.value_width}, reference::attention(p),
                     {q.to, k.to, v.to, bias.to}, [=](auto& y, auto& dy) {
                       const attention_gradients<T> d = attention_gradient(p, y, dy);
                       q->gain(d.q);
                       k->gain(d.k);
                       v->gain(d.v);
                       if (bias.size() != 0) bias->gain(d.bias);
                     });
}

}  // namespace reference::nn
