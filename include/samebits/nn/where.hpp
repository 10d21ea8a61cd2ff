#pragma once

#include <array>
#include <cstdint>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/core/config.hpp>
#include <samebits/detail/nn/broadcasting.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/mask.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_CALL(where, tensor_view<const std::uint8_t>, either<T>, either<T>, tensor_view<T>);

template <real T>
nn::var<T> choose(const char* call, graph<T>& g, const nn::mask& mask, side<T> a, side<T> b) {
  const tensor_view<const std::uint8_t> flags = mask_access::kept(call, g, mask);
  const std::array inputs{a.x, b.x};
  node<T>* const y =
      g.make(common_shape(call, mask.shape(), shape_of(call, a, b)), any_needs_gradient(inputs));
  op::where<T>(g.on(), flags, a.value(), b.value(), tensor_at(y));
  g.record(y, inputs, [=](graph<T>& back) {
    const auto contribute = [&](node<T>* x, const either<T>& if_true, const either<T>& if_false) {
      const bool is_repeated = x->count() != y->count();
      T* const place = is_repeated ? back.borrow(y->count()) : back.place_for(x);
      op::where<T>(back.on(), flags, if_true, if_false, tensor_at(y, place));
      if (is_repeated) return contribute_sums<T>(back, x, tensor_at(y, place));
      back.contribute_placed(x, place);
    };
    if (a.needs_gradient()) contribute(a.x, tensor_at(y, y->gradient), 0);
    if (b.needs_gradient()) contribute(b.x, 0, tensor_at(y, y->gradient));
  });
  return var_of(g, y);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// `a` where the mask is true, and else `b`. One of them may be a number. All three are broadcast.
template <class A, class B>
[[nodiscard]] detail::net::result_t<A, B> where(const mask& condition, const A& a, const B& b) {
  using namespace detail::net;
  constexpr const char* call = "nn::where";
  graph<value_t<A, B>>& g = graph_of_either(call, a, b);
  return choose(call, g, condition, side_of(call, g, a), side_of(call, g, b));
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
