// + - * / of vars and numbers. The two sides are broadcast by NumPy's rules.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/broadcasting.hpp>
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

/// One side of an operator: a node, or else a number.
template <real T>
struct side {
  node<T>* x = nullptr;
  T number = 0;

  [[nodiscard]] bool needs_gradient() const noexcept { return x != nullptr && x->needs_gradient; }

  [[nodiscard]] either<T> value() const {
    return x == nullptr ? either<T>{number} : either<T>{tensor_at(x)};
  }
};

template <real T>
side<T> side_of(const char* call, const graph<T>& g, const nn::var<T>& x) {
  return {node_of(call, g, x)};
}

template <real T, number N>
side<T> side_of(const char* /*call*/, const graph<T>& /*g*/, N x) {
  return {nullptr, either<T>{x}.constant};
}

/// The recording of the first that is a var.
template <class A, class B>
auto& graph_of_either(const char* call, const A& a, const B& b) {
  if constexpr (number<A>) {
    return graph_of(call, b);
  } else {
    return graph_of(call, a);
  }
}

/// The shape that both broadcast to.
template <real T>
nn::shape shape_of(const char* call, const side<T>& a, const side<T>& b) {
  if (a.x == nullptr || b.x == nullptr) return (a.x == nullptr ? b.x : a.x)->sizes;
  return common_shape(call, a.x->sizes, b.x->sizes);
}

/// Adds `what(d, other)` to a side's gradient, summed over the places that it was repeated to.
template <real T>
void contribute_to(graph<T>& g, const side<T>& to, arithmetic<T> what, const tensor_view<T>& d,
                   const std::type_identity_t<either<T>>& other, T* spent = nullptr) {
  if (!to.needs_gradient()) return;
  if (to.x->count() == d.size()) return g.contribute(to.x, d.shape(), what, d, other, spent);
  const tensor_view<T> parts{spent != nullptr ? spent : g.borrow(d.size()), d.shape()};
  what(g.on(), d, other, parts, {});
  contribute_sums<T>(g, to.x, parts);
}

/// Adds the gradient of `y` as it is. `is_last` says that nothing else will read it.
template <real T>
void pass_on(graph<T>& g, const side<T>& to, const node<T>* y, bool is_last) {
  if (!to.needs_gradient()) return;
  if (to.x->count() != y->count()) {
    contribute_sums<T>(g, to.x, tensor_at(y, y->gradient));
  } else if (is_last) {
    g.hand_over(to.x, y->gradient);
  } else {
    g.contribute(to.x, y->gradient);
  }
}

template <real T>
void binary_backward(graph<T>& g, binary_operator<T> what, const side<T>& a, const side<T>& b,
                     const node<T>* y) {
  constexpr auto times = op::multiply<T>;
  const tensor_view<T> dy = tensor_at(y, y->gradient);
  T* const spent_by_a = b.needs_gradient() ? nullptr : y->gradient;
  if (what.kind == formula::product) {
    contribute_to(g, a, times, dy, b.value(), spent_by_a);
    contribute_to(g, b, times, dy, a.value(), y->gradient);
  } else if (what.kind == formula::quotient) {
    contribute_to(g, a, what.apply, dy, b.value(), spent_by_a);
    if (!b.needs_gradient()) return;
    what.apply(g.on(), dy, b.value(), dy, {});
    times(g.on(), dy, tensor_at(y), dy, {});
    contribute_to(g, b, times, dy, -1, y->gradient);
  } else if (what.kind == formula::difference) {
    pass_on(g, a, y, !b.needs_gradient());
    contribute_to(g, b, times, dy, -1, y->gradient);
  } else {
    // The side that can take the gradient over goes last. The two then have different gradients, or
    // are one node, so the order does not show.
    const bool a_takes = a.needs_gradient() && a.x->count() == y->count() && g.is_first_for(a.x);
    pass_on(g, a_takes ? b : a, y, false);
    pass_on(g, a_takes ? a : b, y, true);
  }
}

template <real T>
nn::var<T> binary(const char* call, graph<T>& g, binary_operator<T> what, side<T> a, side<T> b) {
  node<T>* const y = g.make(shape_of(call, a, b), a.needs_gradient() || b.needs_gradient());
  what.apply(g.on(), a.value(), b.value(), tensor_at(y), {});
  g.record(y, std::array{a.x, b.x}, [=](graph<T>& back) { binary_backward(back, what, a, b, y); });
  if (what.kind == formula::product && a.x != nullptr && b.x != nullptr)
    g.needs_factors(y, a.x, b.x);
  if (what.kind == formula::quotient && b.x != nullptr) g.needs_value(y, b.x);
  return var_of(g, y);
}

template <real T, class A, class B>
nn::var<T> binary(const char* call, binary_operator<T> what, const A& a, const B& b) {
  graph<T>& g = graph_of_either(call, a, b);
  return binary<T>(call, g, what, side_of(call, g, a), side_of(call, g, b));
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

}  // namespace samebits::nn::inline SAMEBITS_ABI
