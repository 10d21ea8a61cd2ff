// An LSTM or GRU over a sequence, as one operation. Each direction is a `while_loop` of a matrix
// product and a fused cell. The products that do not depend on the step before are made for all
// steps at once.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <samebits/algorithm/recurrent_cells.hpp>
#include <samebits/algorithm/while_loop.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/detail/nn/graph.hpp>
#include <samebits/nn/reshaping.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

template <real T>
using reads = std::span<const T>;
template <real T>
using writes = std::span<T>;

SAMEBITS_NN_CALL(lstm_cell, reads<T>, reads<T>, reads<T>, reads<T>, writes<T>, writes<T>, writes<T>,
                 cell_options);
SAMEBITS_NN_CALL(gru_cell, reads<T>, reads<T>, reads<T>, writes<T>, writes<T>, writes<T>,
                 cell_options);
SAMEBITS_NN_CALL(lstm_cell_gradient, reads<T>, reads<T>, reads<T>, reads<T>, writes<T>, writes<T>,
                 cell_options);
SAMEBITS_NN_CALL(gru_cell_gradient, reads<T>, reads<T>, reads<T>, writes<T>, writes<T>, writes<T>,
                 cell_options);

/// The right-hand factor of many products. The host's `matmul` would copy it to panels of columns
/// in each. This does that once, and hands the panels over as a batch.
template <real T>
class repeated_factor {
 public:
  repeated_factor(graph<T>& g, const matrix_view<const T>& b, std::size_t uses, std::size_t rows)
      : on_(g.on()), b_(b) {
    if (on_.memory().on_device() || uses < 2) return;
    // A few rows are quickest against long ones.
    width_ = rows <= 2 ? b.columns() : active_product_kernels<T>().panel;
    panels_ = b.columns() / width_;
    packed_ = g.borrow(panels_ * width_ * b.rows());
    const per_axis<> sizes{panels_, b.rows(), width_};
    op::copy<T>(on_,
                {b.data(), sizes, {width_ * b.column_stride(), b.row_stride(), b.column_stride()}},
                {packed_, sizes});
  }

  /// c = a b
  void multiply(const matrix_view<const T>& a, const matrix_view<T>& c) const {
    if (panels_ != 0) {
      op::matmul<T>(on_, {a, panels_, 0}, {{packed_, b_.rows(), width_}, panels_},
                    {c.column_slice(0, width_), panels_, width_});
    }
    const std::size_t done = panels_ * width_;
    const std::size_t rest = b_.columns() - done;
    if (rest != 0) write_product(on_, a, b_.column_slice(done, rest), c.column_slice(done, rest));
  }

 private:
  const runner<T>& on_;
  matrix_view<const T> b_;
  std::size_t width_ = 0;
  std::size_t panels_ = 0;
  T* packed_ = nullptr;
};

/// Calls `body(t)` for each step.
template <class Body>
void for_steps(std::size_t steps, const Body& body) {
  std::size_t step = 0;
  samebits::while_loop(
      context<philox4x32, fixed_tree, sequential>{}, [&](std::size_t t) { return t < steps; },
      [&](std::size_t& t) { body(t++); }, step);
}

template <real T, cell_kind Kind>
struct recurrence {
  static constexpr bool is_lstm = Kind == cell_kind::lstm;

  std::size_t steps;
  std::size_t batch;
  std::size_t inputs;
  std::size_t units;

  // The inputs, in the order in which they get their gradients. A GRU has no cells.
  node<T>* x;
  node<T>* first_hidden;
  node<T>* first_cell;
  node<T>* weight_ih;
  node<T>* weight_hh;
  node<T>* bias_ih;
  node<T>* bias_hh;

  node<T>* outputs = nullptr;
  node<T>* last_hidden = nullptr;
  node<T>* last_cell = nullptr;

  T* hidden = nullptr;     ///< (steps + 1, batch, units)
  T* cells = nullptr;      ///< the same
  T* gates = nullptr;      ///< (steps, batch, width)
  T* recurrent = nullptr;  ///< the same for a GRU; an LSTM's has the gradient of `gates`, and is it

  [[nodiscard]] std::size_t width() const noexcept { return gate_count<Kind> * units; }
  [[nodiscard]] std::size_t state_size() const noexcept { return batch * units; }

  [[nodiscard]] matrix_view<T> state_at(T* states, std::size_t t) const {
    return {states + t * state_size(), batch, units};
  }

  [[nodiscard]] matrix_view<T> gates_at(T* all, std::size_t t) const {
    return {all + t * batch * width(), batch, width()};
  }

  [[nodiscard]] static std::span<T> all_of(const matrix_view<T>& x) { return {x.data(), x.size()}; }

  /// `sequence` is the shape of the outputs.
  void forward(graph<T>& g, const nn::shape& sequence) {
    const runner<T>& on = g.on();
    const arena::scope scope{g.scratch()};
    const std::size_t gate_size = nn::shape{steps, batch, width()}.count();
    gates = g.keep(gate_size);
    recurrent = is_lstm ? gates : g.keep(gate_size);
    hidden = g.keep((steps + 1) * state_size());
    on.memory().copy(hidden, first_hidden->value, state_size());
    if constexpr (is_lstm) {
      cells = g.keep((steps + 1) * state_size());
      on.memory().copy(cells, first_cell->value, state_size());
    }
    write_product(on, {x->value, steps * batch, inputs},
                  {weight_ih->value, inputs, width(), 1, inputs}, {gates, steps * batch, width()});
    const repeated_factor<T> weights{g, {weight_hh->value, units, width(), 1, units}, steps, batch};
    T* const latest = g.borrow(is_lstm ? batch * width() : 0);
    for_steps(steps, [&](std::size_t t) {
      const matrix_view<T> product = is_lstm ? gates_at(latest, 0) : gates_at(recurrent, t);
      weights.multiply(state_at(hidden, t), product);
      const reads<T> ih{bias_ih->value, width()};
      const reads<T> hh{bias_hh->value, width()};
      const writes<T> now = all_of(gates_at(gates, t));
      const writes<T> next = all_of(state_at(hidden, t + 1));
      if constexpr (is_lstm) {
        op::lstm_cell<T>(on, ih, hh, all_of(state_at(cells, t)), all_of(product), now,
                         all_of(state_at(cells, t + 1)), next, {units});
      } else {
        op::gru_cell<T>(on, ih, hh, all_of(state_at(hidden, t)), all_of(product), now, next,
                        {units});
      }
    });
    const std::array all{x, first_hidden, first_cell, weight_ih, weight_hh, bias_ih, bias_hh};
    const bool learns = any_needs_gradient(all);
    outputs = g.make_at(hidden + state_size(), sequence, learns);
    last_hidden = g.make_at(state_at(hidden, steps).data(), {batch, units}, learns);
    if constexpr (is_lstm)
      last_cell = g.make_at(state_at(cells, steps).data(), {batch, units}, learns);
    if (!learns) return;
    outputs->maker = last_hidden->maker =
        g.record(all, [self = *this](graph<T>& back) { self.backward(back); });
    if constexpr (is_lstm) last_cell->maker = outputs->maker;
    g.needs_factors(outputs, x, weight_ih);
    if (steps > 1 || first_hidden->needs_gradient) g.needs_value(outputs, weight_hh);
  }

  void backward(graph<T>& g) const {
    const runner<T>& on = g.on();
    // The results' gradients have served their purpose, and carry those of each earlier step.
    T* const from_product = g.gradient_of(last_hidden);
    T* const carried = is_lstm ? g.gradient_of(last_cell) : g.borrow(state_size());
    if constexpr (!is_lstm) on.memory().clear(carried, state_size());
    const repeated_factor<T> weights{g, {weight_hh->value, width(), units}, steps, batch};
    for_steps(steps, [&](std::size_t done) {
      const std::size_t t = steps - 1 - done;
      const reads<T> dy =
          outputs->gradient == nullptr ? reads<T>{} : all_of(state_at(outputs->gradient, t));
      const reads<T> p{from_product, state_size()};
      const writes<T> q{carried, state_size()};
      const writes<T> now = all_of(gates_at(gates, t));
      if constexpr (is_lstm) {
        op::lstm_cell_gradient<T>(on, all_of(state_at(cells, t)), all_of(state_at(cells, t + 1)),
                                  dy, p, now, q, {units});
      } else {
        op::gru_cell_gradient<T>(on, all_of(state_at(hidden, t)), dy, p,
                                 all_of(gates_at(recurrent, t)), now, q, {units});
      }
      if (t != 0 || first_hidden->needs_gradient) {
        weights.multiply(gates_at(recurrent, t), state_at(from_product, 0));
      }
    });

    const matrix_view<const T> by_input{gates, steps * batch, width()};
    const matrix_view<const T> by_state{recurrent, steps * batch, width()};
    g.contribute_product(x, by_input, {weight_ih->value, width(), inputs});
    g.contribute(first_hidden, from_product);
    g.contribute(is_lstm ? first_cell : first_hidden, carried);
    g.contribute_product(weight_ih, by_input.transposed(), {x->value, steps * batch, inputs});
    g.contribute_product(weight_hh, by_state.transposed(), {hidden, steps * batch, units});
    if (!bias_ih->needs_gradient && !bias_hh->needs_gradient) return;
    T* const sums = g.borrow(width());
    op::bias_gradient<T>(on, by_input, {sums, width()});
    g.contribute(bias_ih, sums);
    if constexpr (!is_lstm) op::bias_gradient<T>(on, by_state, {sums, width()});
    g.contribute(bias_hh, sums);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL::net
