// The loop over time of one direction of one recurrent layer.
//
// A sequence is a contiguous matrix with the rows of each step after those of the step before. A
// step has the first `sizes[t]` samples, so the states of the others stay as they are.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/elementary.hpp>
#include <samebits/algorithm/gather.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/packed_matrix.hpp>
#include <samebits/algorithm/recurrent_cells.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// The rows of one step.
template <class T>
struct time_step {
  std::size_t first;
  std::size_t rows;

  /// Of a sequence.
  [[nodiscard]] sb::matrix_view<T> of(const tensor& x) const {
    return x.view<T>().as_matrix().row_slice(first, rows);
  }

  /// Of a matrix with a row for each sample.
  [[nodiscard]] sb::matrix_view<T> in(const tensor& x) const {
    return x.view<T>().as_matrix().row_slice(0, rows);
  }
};

template <class T>
std::vector<time_step<T>> time_steps(const std::vector<std::size_t>& sizes, bool reverse) {
  std::vector<time_step<T>> steps(sizes.size());
  for (std::size_t t = 0, first = 0; t < sizes.size(); first += sizes[t++]) {
    steps[reverse ? sizes.size() - 1 - t : t] = {first, sizes[t]};
  }
  return steps;
}

template <class View>
auto as_span(const View& x) {
  return std::span{x.data(), x.size()};
}

/// The right-hand factor of each step's product, packed if there are enough steps to pay for it.
template <class T>
class step_factor {
 public:
  step_factor(const context& ctx, const sb::matrix_view<const T>& b, std::size_t steps) : b_(b) {
    // On a GPU, packing would allocate and wait behind PyTorch's back.
    if (steps > 2 && !sb::detail::is_device_schedule<context::schedule_type>) {
      packed_.emplace(ctx, b);
    }
  }

  void multiply(const context& ctx, const sb::matrix_view<T>& a,
                const sb::matrix_view<T>& c) const {
    if (packed_) return sb::matmul(ctx, a, *packed_, c);
    sb::matmul(ctx, a, b_, c);
  }

 private:
  sb::matrix_view<const T> b_;
  std::optional<sb::packed_matrix<T>> packed_;
};

/// `gates` has the inputs' products, and `hidden` and `cell` go from the first states to the last.
/// `gates`, `hiddens` and `kept` get what the way back needs: `hiddens` the state before each step,
/// and `kept` an LSTM's cell state before it, or a GRU's recurrent product.
void recur(std::string_view kind, const std::vector<std::size_t>& sizes, bool reverse,
           const tensor& weight, const tensor& input_bias, const tensor& recurrent_bias,
           const tensor& gates, const tensor& hidden, const tensor& cell, const tensor& hiddens,
           const tensor& kept, const tensor& scratch, const tensor& out) {
  compute_one_of<float, double>(gates, [&]<class T>(const context& ctx) {
    const step_factor<T> factor{ctx, weight.view<const T>().as_matrix().transposed(), sizes.size()};
    const auto ih = as_span(input_bias.view<const T>());
    const auto hh = as_span(recurrent_bias.view<const T>());
    for (const time_step<T>& step : time_steps<T>(sizes, reverse)) {
      const auto h = step.in(hidden);
      const auto g = step.of(gates);
      const auto y = step.of(out);
      const auto product = kind == "gru" ? step.of(kept) : step.in(scratch);
      const sb::cell_options options{h.columns()};
      factor.multiply(ctx, h, product);
      if (kind == "lstm") {
        const auto c = step.in(cell);
        const auto before = step.of(kept);
        sb::copy(ctx, c, before);
        sb::lstm_cell(ctx, ih, hh, as_span(before), as_span(product), as_span(g), as_span(c),
                      as_span(y), options);
      } else if (kind == "gru") {
        sb::gru_cell(ctx, ih, hh, as_span(h), as_span(product), as_span(g), as_span(y), options);
      } else {
        sb::add(ctx, g, ih, g);
        sb::add(ctx, product, hh, g, {.accumulate = true});
        if (kind == "tanh") sb::tanh(ctx, g, g);
        if (kind == "relu") sb::relu(ctx, g, g);
        sb::copy(ctx, g, y);
      }
      sb::copy(ctx, h, step.of(hiddens));
      sb::copy(ctx, y, h);
    }
  });
}

/// `gates`, and a GRU's `kept`, become the gradients of the two products. The gradient of the
/// states goes from the last to the first: `p` is its part through the products, and `q` that
/// through the cells. `cell` starts as an LSTM's last cell state.
void recur_back(std::string_view kind, const std::vector<std::size_t>& sizes, bool reverse,
                const tensor& weight, const tensor& gates, const tensor& cell,
                const tensor& hiddens, const tensor& kept, const tensor& d_out, const tensor& p,
                const tensor& q) {
  compute_one_of<float, double>(gates, [&]<class T>(const context& ctx) {
    const step_factor<T> factor{ctx, weight.view<const T>().as_matrix(), sizes.size()};
    for (const time_step<T>& step : time_steps<T>(sizes, !reverse)) {
      const auto dh = step.in(p);
      const auto dy = step.of(d_out);
      const auto g = step.of(gates);
      const sb::cell_options options{dh.columns()};
      if (kind == "lstm") {
        const auto c = step.in(cell);
        const auto before = step.of(kept);
        sb::lstm_cell_gradient(ctx, as_span(before), as_span(c), as_span(dy), as_span(dh),
                               as_span(g), as_span(step.in(q)), options);
        sb::copy(ctx, before, c);
      } else if (kind == "gru") {
        sb::gru_cell_gradient(ctx, as_span(step.of(hiddens)), as_span(dy), as_span(dh),
                              as_span(step.of(kept)), as_span(g), as_span(step.in(q)), options);
      } else {
        sb::add(ctx, dh, dy, dh);
        if (kind == "tanh") sb::tanh_gradient(ctx, dh, g, g);
        if (kind == "relu") sb::relu_gradient(ctx, dh, g, g);
      }
      factor.multiply(ctx, kind == "gru" ? step.of(kept) : g, dh);
    }
  });
}

void add_recurrent(nb::module_& m) {
  m.def("recur", recur);
  m.def("recur_back", recur_back);
}

const part recurrent_part{"recurrent", add_recurrent};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
