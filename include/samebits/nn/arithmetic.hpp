// + - * / of vars and numbers, and matrix products.
//
// One side of an operator has the result's shape. The other has it too, or is broadcast: it has one
// element, or the result's last axes, or its first axes and then axes of size 1.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_ARITHMETIC(subtract);
SAMEBITS_NN_ARITHMETIC(multiply);
SAMEBITS_NN_ARITHMETIC(divide);

/// The call's address cannot tell which it is, as each shared library may have its own.
template <real T>
struct binary_operator {
  formula kind;
  arithmetic<T> apply;
};

enum class spread : std::uint8_t { none, over_rows, over_columns };

/// Sees a result as a matrix, and the smaller operand as one row or column of it.
struct broadcast_plan {
  std::size_t rows;
  std::size_t columns;
  spread part;
};

/// Whether `part` can be repeated to make `whole`.
inline bool plan_broadcast(const nn::shape& whole, const nn::shape& part, broadcast_plan& plan) {
  if (part.rank() > whole.rank()) return false;
  const std::size_t missing = whole.rank() - part.rank();
  const auto is = [&](std::size_t first, std::size_t last) {
    for (std::size_t axis = 0; axis < whole.rank(); ++axis) {
      const std::size_t size = axis < missing ? 1 : part[axis - missing];
      if (size != (axis >= first && axis < last ? whole[axis] : 1)) return false;
    }
    return true;
  };
  for (std::size_t cut = 0; cut <= whole.rank(); ++cut) {
    plan = {whole.count(0, cut), whole.count(cut, whole.rank()), spread::none};
    if (is(cut, whole.rank())) {
      if (cut != 0) plan.part = spread::over_rows;
      return true;
    }
    plan.part = spread::over_columns;
    if (is(0, cut)) return true;
  }
  return false;
}

/// One side of an operator: a node, or else a number.
template <real T>
struct side {
  node<T>* x = nullptr;
  T number = 0;
  spread repeats = spread::none;

  [[nodiscard]] bool needs_gradient() const noexcept { return x != nullptr && x->needs_gradient; }

  [[nodiscard]] either<T> value() const {
    return x == nullptr ? either<T>{number} : either<T>{tensor_at(x)};
  }
};

/// Adds `what(d, other)` to a side's gradient, summed over the places that it was repeated to.
template <real T>
void contribute_to(graph<T>& g, const side<T>& to, const broadcast_plan& plan, arithmetic<T> what,
                   const tensor_view<T>& d, const std::type_identity_t<either<T>>& other) {
  if (!to.needs_gradient()) return;
  if (to.repeats == spread::none) {
    what(g.on(), d, other, {g.gradient_of(to.x), d.shape()}, adding);
    return;
  }
  const matrix_view<T> parts{g.borrow(d.size()), plan.rows, plan.columns};
  what(g.on(), d, other, {parts.data(), d.shape()}, {});
  g.contribute_column_sums(to.x, to.repeats == spread::over_rows ? parts : parts.transposed());
}

template <real T>
void binary_backward(graph<T>& g, binary_operator<T> what, const broadcast_plan& plan,
                     const side<T>& a, const side<T>& b, const node<T>* y) {
  constexpr auto times = op::multiply<T>;
  const tensor_view<T> dy = tensor_at(y, y->gradient);
  if (what.kind == formula::product) {
    contribute_to(g, a, plan, times, dy, b.value());
    contribute_to(g, b, plan, times, dy, a.value());
  } else if (what.kind == formula::quotient) {
    contribute_to(g, a, plan, what.apply, dy, b.value());
    if (!b.needs_gradient()) return;
    const tensor_view<T> ratio = tensor_at(y, g.borrow(y->count()));
    what.apply(g.on(), dy, b.value(), ratio, {});
    times(g.on(), ratio, tensor_at(y), ratio, {});
    contribute_to(g, b, plan, times, ratio, -1);
  } else {
    contribute_to(g, a, plan, times, dy, 1);
    contribute_to(g, b, plan, times, dy, what.kind == formula::sum ? 1 : -1);
  }
}

template <real T>
nn::var<T> binary(const char* call, graph<T>& g, binary_operator<T> what, side<T> a, side<T> b) {
  const node<T>* whole = a.x != nullptr ? a.x : b.x;
  broadcast_plan plan{1, whole->count(), spread::none};
  if (a.x != nullptr && b.x != nullptr) {
    if (plan_broadcast(a.x->sizes, b.x->sizes, plan)) {
      b.repeats = plan.part;
    } else if (plan_broadcast(b.x->sizes, a.x->sizes, plan)) {
      a.repeats = plan.part;
      whole = b.x;
    } else {
      fail(call, "cannot broadcast ", a.x->sizes.text(), " and ", b.x->sizes.text(),
           "; one must be the other, one element, its last axes, or its first axes and then ones");
    }
  }
  node<T>* const y = g.make(whole->sizes, a.needs_gradient() || b.needs_gradient());
  what.apply(g.on(), a.value(), b.value(), tensor_at(y), {});
  g.record(y, std::array{a.x, b.x},
           [=](graph<T>& back) { binary_backward(back, what, plan, a, b, y); });
  if (what.kind == formula::product && a.x != nullptr && b.x != nullptr)
    g.needs_factors(y, a.x, b.x);
  if (what.kind == formula::quotient && b.x != nullptr) g.needs_value(y, b.x);
  return var_of(g, y);
}

template <real T>
nn::var<T> binary(const char* call, binary_operator<T> what, const nn::var<T>& a,
                  const nn::var<T>& b) {
  graph<T>& g = graph_of(call, a);
  return binary<T>(call, g, what, {node_of(call, g, a)}, {node_of(call, g, b)});
}

template <real T, number N>
nn::var<T> binary(const char* call, binary_operator<T> what, const nn::var<T>& a, N b) {
  graph<T>& g = graph_of(call, a);
  return binary<T>(call, g, what, {node_of(call, g, a)}, {nullptr, either<T>{b}.constant});
}

template <real T, number N>
nn::var<T> binary(const char* call, binary_operator<T> what, N a, const nn::var<T>& b) {
  graph<T>& g = graph_of(call, b);
  return binary<T>(call, g, what, {nullptr, either<T>{a}.constant}, {node_of(call, g, b)});
}

/// The var that an operator makes of `A` and `B`, if it takes them.
template <class A, class B>
struct result_of {};
template <real T>
struct result_of<nn::var<T>, nn::var<T>> : std::type_identity<nn::var<T>> {};
template <real T, number N>
struct result_of<nn::var<T>, N> : std::type_identity<nn::var<T>> {};
template <real T, number N>
struct result_of<N, nn::var<T>> : std::type_identity<nn::var<T>> {};

template <class A, class B>
using result_t = typename result_of<A, B>::type;
template <class A, class B>
using value_t = typename result_t<A, B>::value_type;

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
  node<T>* const y =
      g.make(x->sizes.with(rank - 1, w.rows()), x->needs_gradient || weight->needs_gradient ||
                                                    (bias != nullptr && bias->needs_gradient));
  const matrix_view<T> out{y->value, in.rows(), w.rows()};
  write_product(g.on(), in, w.transposed(), out);
  if (bias != nullptr) add_to(g.on(), tensor_at(y), tensor_at(bias));
  g.record(y, std::array{x, weight, bias}, [=](graph<T>& back) {
    const matrix_view<const T> dy = out.over(y->gradient);
    back.contribute_product(x, dy, w.over(weight->value));
    back.contribute_product(weight, dy.transposed(), in.over(x->value));
    if (bias != nullptr) back.contribute_column_sums(bias, dy);
  });
  g.needs_factors(y, x, weight);
  return var_of(g, y);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// Each side is a var or a number, which is first rounded to the var's type.
template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> operator+(const A& a, const B& b) {
  using T = detail::net::value_t<A, B>;
  return detail::net::binary<T>("nn::operator+", {detail::formula::sum, detail::net::op::add<T>}, a,
                                b);
}

template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> operator-(const A& a, const B& b) {
  using T = detail::net::value_t<A, B>;
  return detail::net::binary<T>("nn::operator-",
                                {detail::formula::difference, detail::net::op::subtract<T>}, a, b);
}

template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> operator*(const A& a, const B& b) {
  using T = detail::net::value_t<A, B>;
  return detail::net::binary<T>("nn::operator*",
                                {detail::formula::product, detail::net::op::multiply<T>}, a, b);
}

template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> operator/(const A& a, const B& b) {
  using T = detail::net::value_t<A, B>;
  return detail::net::binary<T>("nn::operator/",
                                {detail::formula::quotient, detail::net::op::divide<T>}, a, b);
}

template <real T>
[[nodiscard]] var<T> operator-(const var<T>& x) {
  return x * -1;
}

/// These make a new value and point `a` at it. Other vars still see the old one.
template <real T, class B>
detail::net::result_t<var<T>, B>& operator+=(var<T>& a, const B& b) {
  return a = a + b;
}

template <real T, class B>
detail::net::result_t<var<T>, B>& operator-=(var<T>& a, const B& b) {
  return a = a - b;
}

template <real T, class B>
detail::net::result_t<var<T>, B>& operator*=(var<T>& a, const B& b) {
  return a = a * b;
}

template <real T, class B>
detail::net::result_t<var<T>, B>& operator/=(var<T>& a, const B& b) {
  return a = a / b;
}

/// (..., k) times (k, n) is (..., n), and (..., k) times (k) is (...).
///
/// Bits: those of `samebits::matmul`, under every reduction.
template <real T>
[[nodiscard]] var<T> matmul(const var<T>& a, const var<T>& b) {
  using namespace detail::net;
  constexpr const char* call = "nn::matmul";
  graph<T>& g = graph_of(call, a);
  node<T>* const left = node_of(call, g, a);
  node<T>* const right = node_of(call, g, b);
  const std::size_t rank = left->sizes.rank();
  const bool is_vector = right->sizes.rank() == 1;
  if (rank == 0 || (right->sizes.rank() != 2 && !is_vector) ||
      left->sizes[rank - 1] != right->sizes[0]) {
    detail::fail(call, "a is ", left->sizes.text(), " and b is ", right->sizes.text(),
                 "; b needs one or two axes, and its first must match a's last");
  }
  const matrix_view<const T> x{left->value, left->sizes.count(0, rank - 1), right->sizes[0]};
  const matrix_view<const T> w{right->value, x.columns(), is_vector ? 1 : right->sizes[1]};
  node<T>* const y =
      g.make(is_vector ? left->sizes.without(rank - 1) : left->sizes.with(rank - 1, w.columns()),
             left->needs_gradient || right->needs_gradient);
  const matrix_view<T> out{y->value, x.rows(), w.columns()};
  write_product(g.on(), x, w, out);
  g.record(y, std::array{left, right}, [=](graph<T>& back) {
    back.contribute_product(left, out.over(y->gradient), w.over(right->value).transposed());
    back.contribute_product(right, x.over(left->value).transposed(), out.over(y->gradient));
  });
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
