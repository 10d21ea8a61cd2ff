// Operations that move elements and keep their bits.
//
// Growth by `concatenate` on axis 0 stays linear if the loop reads the result through `reshape`, or
// `slice` and `select` on that axis. Growth on another axis copies everything each time, unless the
// axes before it have size 1.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

#include <samebits/algorithm/gather.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/nn/axis.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_CALL(copy, tensor_view<const T>, tensor_view<T>);

template <real T>
nn::var<T> slice(const char* call, const nn::var<T>& input, const axis_view& at, std::size_t first,
                 std::size_t count, const nn::shape& result) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  if (at.outer == 1) return var_of(g, g.view(x, first * at.inner, result, false));
  node<T>* const y = g.make(result, x->needs_gradient);
  const axis_view part{at.axis, at.outer, count, at.inner};
  op::copy<T>(g.on(), at.over(x->value).slice(1, first, count), part.over(y->value));
  g.record(y, std::array{x}, [=](graph<T>& back) {
    add_to(back.on(), at.over(back.gradient_of(x)).slice(1, first, count), part.over(y->gradient));
  });
  return var_of(g, y);
}

/// Axis i of the result is `axes[i]` of `input`. They have been checked.
template <real T>
nn::var<T> permute(const char* call, const nn::var<T>& input,
                   const per_axis<std::ptrdiff_t>& axes) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  const tensor_view<T> moved = tensor_at(x).permuted(axes);
  node<T>* const y = g.make(nn::shape{moved.shape()}, x->needs_gradient);
  op::copy<T>(g.on(), moved, tensor_at(y));
  g.record(y, std::array{x}, [=](graph<T>& back) {
    T* const place = back.place_for(x);
    op::copy<T>(back.on(), tensor_at(y, y->gradient), tensor_at(x, place).permuted(axes));
    back.hand_over(x, place);
  });
  return var_of(g, y);
}

template <real T>
nn::var<T> exchange_axes(const char* call, const nn::var<T>& x, std::size_t a, std::size_t b) {
  per_axis<std::ptrdiff_t> axes;
  for (std::size_t i = 0; i < x.shape().rank(); ++i)
    axes.push_back(static_cast<std::ptrdiff_t>(i == a ? b : i == b ? a : i));
  return net::permute(call, x, axes);
}

/// `wanted`, with the size that gives as many elements as `from` has in place of one -1.
inline nn::shape inferred_shape(const char* call, const nn::shape& from,
                                const per_axis<std::ptrdiff_t>& wanted) {
  per_axis<> sizes;
  std::size_t open = wanted.size();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] < -1 || (wanted[i] == -1 && open < i)) {
      fail(call, "the sizes are ", shown(wanted), "; one may be -1, and no other negative");
    }
    if (wanted[i] == -1) open = i;
    sizes.push_back(wanted[i] == -1 ? 1 : to_uint64(wanted[i]));
  }
  const nn::shape known = result_shape(call, sizes);
  if (open == wanted.size()) return known;
  if (known.count() == 0 || from.count() % known.count() != 0) {
    fail(call, "no single size for the -1 in ", shown(wanted), " suits ", from.text());
  }
  return known.with(open, from.count() / known.count());
}

/// Where `b` simply follows `a`. Values never change, so `a` can be the start of the result, and
/// the start of the result's gradient can become a's.
template <real T>
node<T>* extend(graph<T>& g, node<T>* a, node<T>* b, const nn::shape& result) {
  const bool in_place = a->grows && a->room >= b->count();
  const std::size_t room = in_place ? a->room - b->count() : a->grows ? result.count() : 0;
  node<T>* const y = g.make_at(in_place ? a->value : g.keep(result.count() + room), result,
                               a->needs_gradient || b->needs_gradient);
  y->grows = y->defers = true;
  y->room = room;
  if (in_place) {
    a->room = 0;
  } else {
    g.on().memory().copy(y->value, a->value, a->count());
  }
  g.on().memory().copy(y->value + a->count(), b->value, b->count());
  g.record(y, std::array{a, b}, [=](graph<T>& back) {
    back.hand_over(a, y->gradient);
    back.contribute(b, y->gradient + a->count());
  });
  return y;
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// The same elements in another shape. Nothing is copied.
template <real T>
[[nodiscard]] var<T> reshape(const var<T>& x, const shape& sizes) {
  using namespace detail::net;
  constexpr const char* call = "nn::reshape";
  graph<T>& g = graph_of(call, x);
  node<T>* const from = node_of(call, g, x);
  if (sizes.count() != from->count()) {
    detail::fail(call, from->sizes.text(), " has ", from->count(), " elements but ", sizes.text(),
                 " has ", sizes.count());
  }
  return var_of(g, g.view(from, 0, sizes, true));
}

/// The same for sizes in braces, of which one may be -1: it then follows from the others.
template <real T>
[[nodiscard]] var<T> reshape(const var<T>& x,
                             std::initializer_list<detail::axis_entry<std::ptrdiff_t>> sizes) {
  constexpr const char* call = "nn::reshape";
  return nn::reshape(x, detail::net::inferred_shape(call, detail::net::shape_of(call, x), sizes));
}

/// Joins the axes from `first` to `last` inclusive into one. Nothing is copied.
template <real T, integer First = int, integer Last = int>
[[nodiscard]] var<T> flatten(const var<T>& x, First first = 0, Last last = -1) {
  constexpr const char* call = "nn::flatten";
  const shape& given = detail::net::shape_of(call, x);
  const shape sizes = given.rank() == 0 ? shape{1} : given;
  const std::size_t from = detail::net::axis_of(call, sizes, first);
  const std::size_t to = detail::net::axis_of(call, sizes, last);
  if (from > to) detail::fail(call, "axis ", first, " comes after axis ", last);
  shape joined = sizes;
  for (std::size_t axis = to; axis > from; --axis) joined = joined.without(axis);
  return nn::reshape(x, joined.with(from, sizes.count(from, to + 1)));
}

/// The same value, through which no gradient goes.
template <real T>
[[nodiscard]] var<T> detach(const var<T>& x) {
  detail::net::graph<T>& g = detail::net::graph_of("nn::detach", x);
  return var_of(g, g.alias(node_of("nn::detach", g, x), 0, x.shape()));
}

/// A copy whose axis i is `axes[i]` of `x`.
template <real T>
[[nodiscard]] var<T> permute(const var<T>& x, const per_axis<std::ptrdiff_t>& axes) {
  constexpr const char* call = "nn::permute";
  const shape& sizes = detail::net::shape_of(call, x);
  if (detail::net::axis_bits(call, sizes, axes) + 1 != 1U << sizes.rank()) {
    detail::fail(call, "the axes ", detail::shown(axes), " are not all those of ", sizes.text());
  }
  return detail::net::permute(call, x, axes);
}

/// A copy with two axes exchanged.
template <real T, integer A, integer B>
[[nodiscard]] var<T> transpose(const var<T>& x, A a, B b) {
  using namespace detail::net;
  constexpr const char* call = "nn::transpose";
  const shape& sizes = shape_of(call, x);
  const std::size_t first = axis_of(call, sizes, a);
  return exchange_axes(call, x, first, axis_of(call, sizes, b));
}

/// Of a matrix.
template <real T>
[[nodiscard]] var<T> transpose(const var<T>& x) {
  constexpr const char* call = "nn::transpose";
  const shape& sizes = detail::net::shape_of(call, x);
  if (sizes.rank() != 2) detail::fail(call, "x is ", sizes.text(), "; it must have two axes");
  return detail::net::exchange_axes(call, x, 0, 1);
}

/// `count` positions of an axis, from `first` on. On axis 0 nothing is copied.
template <real T, integer First, integer Count, integer Axis = int>
[[nodiscard]] var<T> slice(const var<T>& x, First first, Count count, Axis axis = 0) {
  constexpr const char* call = "nn::slice";
  const shape& sizes = detail::net::shape_of(call, x);
  const detail::net::axis_view at = detail::net::around(call, sizes, axis);
  const std::size_t start = detail::checked_size(call, "first", first);
  const std::size_t length = detail::checked_size(call, "count", count);
  if (!detail::fits(start, length, 1, at.length)) {
    detail::fail(call, length, " positions from ", start, " pass the end of axis ", at.axis, " of ",
                 sizes.text());
  }
  return detail::net::slice(call, x, at, start, length, sizes.with(at.axis, length));
}

/// One position of an axis, which the result lacks: `select(sequence, t)` is step t.
template <real T, integer Index, integer Axis = int>
[[nodiscard]] var<T> select(const var<T>& x, Index index, Axis axis = 0) {
  constexpr const char* call = "nn::select";
  const shape& sizes = detail::net::shape_of(call, x);
  const detail::net::axis_view at = detail::net::around(call, sizes, axis);
  const std::size_t position = detail::checked_size(call, "the index", index);
  if (position >= at.length) {
    detail::fail(call, "the index ", position, " passes the end of axis ", at.axis, " of ",
                 sizes.text());
  }
  return detail::net::slice(call, x, at, position, 1, sizes.without(at.axis));
}

/// `a` and then `b`. On axis 0, `a = concatenate(a, b)` in a loop takes time and memory that are
/// linear in the final size, forwards and backwards.
template <real T, integer Axis = int>
[[nodiscard]] var<T> concatenate(const var<T>& a, const var<T>& b, Axis axis = 0) {
  using namespace detail::net;
  constexpr const char* call = "nn::concatenate";
  graph<T>& g = graph_of(call, a);
  node<T>* const left = node_of(call, g, a);
  node<T>* const right = node_of(call, g, b);
  const shape sizes =
      joined_shape(call, left->sizes, right->sizes, axis_of(call, left->sizes, axis));
  const axis_view at = around(call, sizes, axis);
  if (at.outer == 1) return var_of(g, extend(g, left, right, sizes));

  node<T>* const y = g.make(sizes, left->needs_gradient || right->needs_gradient);
  const auto for_parts = [=](T* whole, const auto& use) {
    const std::size_t cut = left->sizes[at.axis];
    use(left, tensor_at(y, whole).slice(at.axis, 0, cut));
    use(right, tensor_at(y, whole).slice(at.axis, cut, at.length - cut));
  };
  for_parts(y->value, [&](node<T>* x, const tensor_view<T>& part) {
    op::copy<T>(g.on(), tensor_at(x), part);
  });
  g.record(y, std::array{left, right}, [=](graph<T>& back) {
    for_parts(y->gradient, [&](node<T>* x, const tensor_view<T>& part) {
      back.contribute(x, x->sizes, op::add<T>, part, 0);
    });
  });
  return var_of(g, y);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
