// More functions of each element, and comparisons. Where there are two sides, one may be a number,
// which is first rounded to the var's type, and both are broadcast. Values have the bits of the
// calls of the same names. nn.hpp does not include this header: see docs/nn.md.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/bivariate.hpp>
#include <samebits/core/config.hpp>
#include <samebits/detail/nn/broadcasting.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/detail/nn/signs.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/functions.hpp>
#include <samebits/nn/mask.hpp>
#include <samebits/nn/var.hpp>
#include <samebits/nn/where.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_ARITHMETIC(minimum_of);
SAMEBITS_NN_ARITHMETIC(maximum_of);
SAMEBITS_NN_CALL(clamp, tensor_view<const T>, T, T, tensor_view<T>);
SAMEBITS_NN_CALL(leaky_relu, tensor_view<const T>, T, tensor_view<T>);
SAMEBITS_NN_CALL(leaky_relu_gradient, tensor_view<const T>, tensor_view<const T>, T,
                 tensor_view<T>);
SAMEBITS_NN_CALL(pow, tensor_view<const T>, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_COMPARISON(is_less);
SAMEBITS_NN_COMPARISON(is_less_equal);
SAMEBITS_NN_COMPARISON(is_not_equal);

/// A number becomes a scalar on the tape.
template <real T>
node<T>* node_of(const char* /*call*/, graph<T>& g, const side<T>& given) {
  if (given.x != nullptr) return given.x;
  node<T>* const x = g.make({}, false);
  op::multiply<T>(g.on(), given.number, 1, tensor_at(x), {});
  return x;
}

template <class A, class B>
operation<value_t<A, B>, 2> two_sided(const char* name, const A& a, const B& b) {
  auto& g = graph_of_either(name, a, b);
  return {name, var_of(g, node_of(name, g, side_of(name, g, a))), side_of(name, g, b)};
}

/// `write(parts)` writes an input's contributions, in the result's shape.
template <real T, class Write>
void contribute_broadcast(backward_pass<T, 2>& back, std::size_t i, const Write& write) {
  if (!back.needs(i)) return;
  const nn::shape whole{back.y().shape()};
  T* const gradient = back.gradient(i).data();
  if (back.shape(i).count() == whole.count()) return write(tensor_view<T>{gradient, whole});
  const tensor_view<T> parts = back.borrow(whole);
  write(parts);
  write_sums(back.on(), parts, back.shape(i), gradient);
}

template <real T>
nn::var<T> extreme_of(operation<T, 2>&& call, bool is_maximum) {
  const nn::shape whole = common_shape(call.name(), call.shape(0), call.shape(1));
  (is_maximum ? op::maximum_of<T> : op::minimum_of<T>)(call.on(), call[0], call[1],
                                                       call.result(whole), {});
  return call.record([=](backward_pass<T, 2>& back) {
    const runner<T>& on = back.on();
    const flag_tensor flags = back.template borrow<std::uint8_t>(whole);
    const tensor_view<T> share = back.borrow(whole);
    op::is_equal<T>(on, back[0], back[1], flags);
    op::multiply<T>(on, back.dy(), 0.5, share, {});
    op::where<T>(on, flags, share, back.dy(), share);
    for (std::size_t i = 0; i < 2; ++i) {
      contribute_broadcast(back, i, [&](const tensor_view<T>& parts) {
        op::is_less<T>(on, back[is_maximum ? i : 1 - i], back[is_maximum ? 1 - i : i], flags);
        op::where<T>(on, flags, 0, share, parts);
      });
    }
  });
}

template <real T>
nn::var<T> power(operation<T, 2>&& call) {
  const nn::shape whole = common_shape(call.name(), call.shape(0), call.shape(1));
  op::pow<T>(call.on(), call[0], call[1], call.result(whole));
  return call.record([=](backward_pass<T, 2>& back) {
    const runner<T>& on = back.on();
    const flag_tensor of_exponent = back.template borrow<std::uint8_t>(back.shape(1));
    contribute_broadcast(back, 0, [&](const tensor_view<T>& parts) {
      const tensor_view<T> lower = back.borrow(back.shape(1));
      op::subtract<T>(on, back[1], 1, lower, {});
      op::pow<T>(on, back[0], lower, parts);
      op::multiply<T>(on, back[1], parts, parts, {});
      op::is_equal<T>(on, back[1], 0, of_exponent);
      op::where<T>(on, of_exponent, 0, parts, parts);
      op::multiply<T>(on, back.dy(), parts, parts, {});
    });
    contribute_broadcast(back, 1, [&](const tensor_view<T>& parts) {
      const tensor_view<T> logs = back.borrow(back.shape(0));
      const tensor_view<T> at_zero = back.borrow(whole);
      const flag_tensor is_zero = back.template borrow<std::uint8_t>(back.shape(0));
      op::log<T>(on, {back[0].data(), logs.size()}, {logs.data(), logs.size()});
      op::multiply<T>(on, back.y(), logs, parts, {});
      op::is_less_equal<T>(on, 0, back[1], of_exponent);
      op::where<T>(on, of_exponent, 0, parts, at_zero);
      op::is_equal<T>(on, back[0], 0, is_zero);
      op::where<T>(on, is_zero, at_zero, parts, parts);
      op::multiply<T>(on, back.dy(), parts, parts, {});
    });
  });
}

template <class A, class B, real T = value_t<A, B>>
nn::mask compared(const char* call, decltype(op::is_equal<T>) test, const A& a, const B& b) {
  graph<T>& g = graph_of_either(call, a, b);
  const side<T> left = side_of(call, g, a);
  const side<T> right = side_of(call, g, b);
  const nn::shape whole = shape_of(call, left, right);
  auto* const flags = g.values().template take<std::uint8_t>(whole.count());
  test(g.on(), left.value(), right.value(), {flags, whole});
  return mask_access::on_tape(g, flags, whole);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// The slope at 0 is 0.
template <real T>
[[nodiscard]] var<T> abs(const var<T>& x) {
  using namespace detail::net;
  operation call{"nn::abs", x};
  op::abs<T>(call.on(), call[0], call.result(x.shape()));
  return call.record([](backward_pass<T, 1>& back) {
    const tensor_view<T> dx = back.gradient(0);
    op::sign<T>(back.on(), back[0], dx);
    op::multiply<T>(back.on(), back.dy(), dx, dx, {});
  });
}

/// The gradient goes to the elements that it leaves as they are.
template <real T, number Low, number High>
[[nodiscard]] var<T> clamp(const var<T>& x, Low low, High high) {
  using namespace detail::net;
  operation call{"nn::clamp", x};
  op::clamp<T>(call.on(), call[0], detail::either<T>{low}.constant,
               detail::either<T>{high}.constant, call.result(x.shape()));
  return call.record([](backward_pass<T, 1>& back) {
    const flag_tensor is_kept = back.template borrow<std::uint8_t>(back.shape(0));
    op::is_equal<T>(back.on(), back[0], back.y(), is_kept);
    op::where<T>(back.on(), is_kept, back.dy(), 0, back.gradient_in_place(0));
  });
}

template <real T, number Slope = double>
[[nodiscard]] var<T> leaky_relu(const var<T>& x, Slope slope = 0.01) {
  using namespace detail::net;
  operation call{"nn::leaky_relu", x};
  const T factor = detail::either<T>{slope}.constant;
  op::leaky_relu<T>(call.on(), call[0], factor, call.result(x.shape()));
  return call.record([=](backward_pass<T, 1>& back) {
    op::leaky_relu_gradient<T>(back.on(), back.dy(), back[0], factor, back.gradient_in_place(0));
  });
}

/// Edges: the slope by `a` is 0 where b is 0, and that by `b` is 0 where a is 0 and b is at least
/// 0.
template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> pow(const A& a, const B& b) {
  return detail::net::power(detail::net::two_sided("nn::pow", a, b));
}

/// Sides that tie get half of the gradient each. If one is NaN, each gets all of it.
template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> minimum_of(const A& a, const B& b) {
  return detail::net::extreme_of(detail::net::two_sided("nn::minimum_of", a, b), false);
}

template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> maximum_of(const A& a, const B& b) {
  return detail::net::extreme_of(detail::net::two_sided("nn::maximum_of", a, b), true);
}

// These masks lie on the tape, and are valid until it is cleared.

template <class A, class B, real T = detail::net::value_t<A, B>>
[[nodiscard]] mask is_less(const A& a, const B& b) {
  return detail::net::compared("nn::is_less", detail::net::op::is_less<T>, a, b);
}

template <class A, class B, real T = detail::net::value_t<A, B>>
[[nodiscard]] mask is_less_equal(const A& a, const B& b) {
  return detail::net::compared("nn::is_less_equal", detail::net::op::is_less_equal<T>, a, b);
}

template <class A, class B, real T = detail::net::value_t<A, B>>
[[nodiscard]] mask is_greater(const A& a, const B& b) {
  return detail::net::compared("nn::is_greater", detail::net::op::is_less<T>, b, a);
}

template <class A, class B, real T = detail::net::value_t<A, B>>
[[nodiscard]] mask is_greater_equal(const A& a, const B& b) {
  return detail::net::compared("nn::is_greater_equal", detail::net::op::is_less_equal<T>, b, a);
}

template <class A, class B, real T = detail::net::value_t<A, B>>
[[nodiscard]] mask is_equal(const A& a, const B& b) {
  return detail::net::compared("nn::is_equal", detail::net::op::is_equal<T>, a, b);
}

template <class A, class B, real T = detail::net::value_t<A, B>>
[[nodiscard]] mask is_not_equal(const A& a, const B& b) {
  return detail::net::compared("nn::is_not_equal", detail::net::op::is_not_equal<T>, a, b);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
