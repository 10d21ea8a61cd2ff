// One step of an LSTM or GRU between its matrix products, and the same step in reverse.
//
// Each array is a contiguous range of float or double, with a row for each sample. A state's row
// has `units` elements. One of `gates` and `recurrent`, and a bias, has as many for each gate, in
// PyTorch's order. What a call writes is apart from all else. On the GPU the calls do not wait.
//
// Bits: docs/specification.md has them under "Cells", with the letters that are used here.
#pragma once

#include <cstddef>
#include <iterator>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/cells/definition.hpp>
#include <samebits/detail/prim/arrays.hpp>

namespace samebits {

struct cell_options {
  std::size_t units;
};

namespace SAMEBITS_DETAIL {

/// The sizes of one step, from its previous state.
template <cell_kind Kind, class Context, class State, class T = element_t<State>>
struct cell_call : checked_arrays<T, executor_for<Context>> {
  using forward = cell_job<T, Kind>;
  using backward = cell_gradient_job<T, Kind>;

  cell_call(const Context& ctx, const char* call, State& state, std::size_t units)
      : checked_arrays<T, executor_for<Context>>(ctx, call),
        states(std::size(state)),
        gates(gate_count<Kind> * states),
        width(gate_count<Kind> * units),
        layout{{walk_order::indices,
                {states / larger<std::size_t>(units, 1), units},
                per_axis<>{units, 1},
                per_axis<>{width, 1},
                per_axis<>{0, 1}},
               units} {
    if (units == 0 || states % units != 0) {
      fail(call, "a state of ", states, " elements has no rows of ", units, " units");
    }
  }

  std::size_t states;
  std::size_t gates;
  std::size_t width;
  cell_layout<T> layout;
};

template <cell_kind Kind, class Context, class State>
cell_call<Kind, Context, State> cell_call_of(const Context& ctx, const char* call, State& state,
                                             cell_options options) {
  return {ctx, call, state, options.units};
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// `gates` and `recurrent` have the products of x and of h with their weights. It replaces `gates`
/// by i, f, g and o, and writes the new states.
void lstm_cell(const any_context auto& ctx, indexed_range auto&& input_bias,
               indexed_range auto&& recurrent_bias, indexed_range auto&& cell,
               indexed_range auto&& recurrent, writable_range auto&& gates,
               writable_range auto&& new_cell, writable_range auto&& new_hidden,
               cell_options options) {
  auto all = detail::cell_call_of<detail::cell_kind::lstm>(ctx, "lstm_cell", cell, options);
  run_lanewise(
      all.on(),
      typename decltype(all)::forward{
          all.layout, all.input(input_bias, "input_bias", all.width),
          all.input(recurrent_bias, "recurrent_bias", all.width),
          all.input(cell, "cell", all.states), all.input(recurrent, "recurrent", all.gates),
          all.output(gates, "gates", all.gates), all.output(new_cell, "new_cell", all.states),
          all.output(new_hidden, "new_hidden", all.states)});
}

/// The same with r, z and n. It also adds the bias to the last block of each row of `recurrent`.
void gru_cell(const any_context auto& ctx, indexed_range auto&& input_bias,
              indexed_range auto&& recurrent_bias, indexed_range auto&& hidden,
              writable_range auto&& recurrent, writable_range auto&& gates,
              writable_range auto&& new_hidden, cell_options options) {
  auto all = detail::cell_call_of<detail::cell_kind::gru>(ctx, "gru_cell", hidden, options);
  run_lanewise(all.on(), typename decltype(all)::forward{
                             all.layout, all.input(input_bias, "input_bias", all.width),
                             all.input(recurrent_bias, "recurrent_bias", all.width),
                             all.input(hidden, "hidden", all.states),
                             all.output(recurrent, "recurrent", all.gates),
                             all.output(gates, "gates", all.gates), nullptr,
                             all.output(new_hidden, "new_hidden", all.states)});
}

/// Takes what `lstm_cell` read and left. The new h has the gradient `dy` as an output, which may be
/// empty, and `p` through the next step's product. It replaces `gates` by the gradient of either
/// product, and `q`, the gradient of the new c, by that of the old.
void lstm_cell_gradient(const any_context auto& ctx, indexed_range auto&& cell,
                        indexed_range auto&& new_cell, indexed_range auto&& dy,
                        indexed_range auto&& p, writable_range auto&& gates,
                        writable_range auto&& q, cell_options options) {
  auto all =
      detail::cell_call_of<detail::cell_kind::lstm>(ctx, "lstm_cell_gradient", cell, options);
  run_lanewise(
      all.on(),
      typename decltype(all)::backward{
          all.layout, all.input(cell, "cell", all.states),
          all.input(new_cell, "new_cell", all.states),
          all.input(dy, "dy", std::size(dy) == 0 ? 0 : all.states), all.input(p, "p", all.states),
          nullptr, all.output(gates, "gates", all.gates), all.output(q, "q", all.states)});
}

/// The same for `gru_cell`. It replaces `recurrent` and `gates` by the gradients of those products.
/// `q` is the gradient of h that passes through the cells alone: first the new h's, then the old's.
void gru_cell_gradient(const any_context auto& ctx, indexed_range auto&& hidden,
                       indexed_range auto&& dy, indexed_range auto&& p,
                       writable_range auto&& recurrent, writable_range auto&& gates,
                       writable_range auto&& q, cell_options options) {
  auto all =
      detail::cell_call_of<detail::cell_kind::gru>(ctx, "gru_cell_gradient", hidden, options);
  run_lanewise(all.on(),
               typename decltype(all)::backward{
                   all.layout, all.input(hidden, "hidden", all.states), nullptr,
                   all.input(dy, "dy", std::size(dy) == 0 ? 0 : all.states),
                   all.input(p, "p", all.states), all.output(recurrent, "recurrent", all.gates),
                   all.output(gates, "gates", all.gates), all.output(q, "q", all.states)});
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
