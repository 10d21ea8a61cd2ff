// The usual way to put a public call and its gradients on a tape:
//
//   operation call{"nn::f", x, weight, if_given(bias)};
//   op::f<T>(call.on(), call[0], call[1], call.optional(2), call.result(sizes));
//   call.ignores(2);
//   return call.record([](backward_pass<T, 3>& back) {
//     if (back.needs(0)) op::f_gradient<T>(back.on(), back.dy(), back[1], back.gradient(0));
//     ...
//   });
#pragma once

#include <array>
#include <cstddef>

#include <samebits/core/half.hpp>
#include <samebits/core/optional_tensor.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/nn/axis.hpp>
#include <samebits/detail/nn/graph.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

using optional_reals = optional_tensor<float, double, half, bfloat16>;

/// Null for `var{}`. A var from before its tape was cleared counts as given, and is refused.
template <real T>
const nn::var<T>* if_given(const nn::var<T>& x) noexcept {
  return access::inside(x).owner == nullptr ? nullptr : &x;
}

/// An input that may be missing.
template <real T, class Input>
node<T>* node_of(const char* call, graph<T>& g, Input* x) {
  return x == nullptr ? nullptr : node_of(call, g, *x);
}

/// One that the operation has made.
template <real T>
node<T>* node_of(const char* /*call*/, graph<T>& /*g*/, node<T>* x) noexcept {
  return x;
}

/// An operation's inputs, by number, and its result.
template <real T, std::size_t Count>
class operands {
 public:
  [[nodiscard]] graph<T>& recording() const noexcept { return *g_; }
  [[nodiscard]] const runner<T>& on() const noexcept { return g_->on(); }

  [[nodiscard]] bool has(std::size_t i) const noexcept { return inputs_[i] != nullptr; }
  [[nodiscard]] const nn::shape& shape(std::size_t i) const noexcept { return inputs_[i]->sizes; }
  [[nodiscard]] bool needs(std::size_t i) const noexcept {
    return has(i) && inputs_[i]->needs_gradient;
  }

  /// A backward step must ask again, since it may get a copy.
  [[nodiscard]] tensor_view<const T> operator[](std::size_t i) const {
    return tensor_at(inputs_[i]);
  }

  [[nodiscard]] optional_reals optional(std::size_t i) const {
    return has(i) ? optional_reals{(*this)[i]} : optional_reals{};
  }

  [[nodiscard]] tensor_view<const T> y() const { return tensor_at(y_); }

 protected:
  explicit operands(graph<T>& g) noexcept : g_(&g) {}

  graph<T>* g_;
  std::array<node<T>*, Count> inputs_{};
  node<T>* y_ = nullptr;
};

/// What an operation's backward step gets.
template <real T, std::size_t Count>
class backward_pass : public operands<T, Count> {
 public:
  explicit backward_pass(const operands<T, Count>& all) noexcept : operands<T, Count>(all) {}

  /// The result's gradient, which may be overwritten.
  [[nodiscard]] tensor_view<T> dy() const { return tensor_at(this->y_, this->y_->gradient); }

  /// Where to write all of an input's contribution. It is dropped unless `needs(i)`.
  [[nodiscard]] tensor_view<T> gradient(std::size_t i) {
    if (places_[i] == nullptr) places_[i] = this->g_->place_for(this->inputs_[i]);
    return tensor_at(this->inputs_[i], places_[i]);
  }

  /// `dy()` as that place, for one input of the result's size. It is quicker.
  [[nodiscard]] tensor_view<T> gradient_in_place(std::size_t i) {
    places_[i] = this->y_->gradient;
    return gradient(i);
  }

  /// Memory that lasts for the step.
  template <class Element = T>
  [[nodiscard]] tensor_view<Element> borrow(const nn::shape& sizes) const {
    return {this->g_->scratch().template take<Element>(sizes.count()), sizes};
  }

  /// Adds what was written, from left to right.
  void finish() const {
    for (std::size_t i = 0; i < Count; ++i) {
      if (places_[i] != nullptr) this->g_->contribute_placed(this->inputs_[i], places_[i]);
    }
  }

 private:
  std::array<T*, Count> places_{};
};

/// The forward part of an operation with one result.
template <real T, std::size_t Count>
class operation : public operands<T, Count> {
 public:
  /// The others are vars or parameters, or pointers to them that may be null.
  template <class... More>
  operation(const char* call, const nn::var<T>& first, More&&... more)
      : operands<T, Count>(graph_of(call, first)), call_(call) {
    this->inputs_ = {node_of(call, *this->g_, first), node_of(call, *this->g_, more)...};
  }

  [[nodiscard]] const char* name() const noexcept { return call_; }

  /// Makes the result, which is then to be written.
  [[nodiscard]] tensor_view<T> result(const per_axis<>& sizes) {
    this->y_ = this->g_->make(result_shape(call_, sizes), any_needs_gradient(this->inputs_));
    return tensor_at(this->y_);
  }

  /// Memory for the backward step, which lasts until the tape is cleared.
  template <class Element = T>
  [[nodiscard]] tensor_view<Element> keep(const nn::shape& sizes) const {
    return {this->g_->values().template take<Element>(sizes.count()), sizes};
  }

  /// Says that the backward step will not read an input's value, which may then change before it.
  void ignores(std::size_t i) noexcept { is_ignored_[i] = true; }

  /// Keeps `backward(backward_pass&)` if the result needs a gradient, and returns the result.
  template <class Backward>
  [[nodiscard]] nn::var<T> record(const Backward& backward) const {
    const operands<T, Count>& all = *this;
    this->g_->record(this->y_, this->inputs_, [all, backward](graph<T>& /*g*/) {
      backward_pass<T, Count> back{all};
      backward(back);
      back.finish();
    });
    for (std::size_t i = 0; i < Count; ++i) {
      if (this->has(i) && !is_ignored_[i]) this->g_->needs_value(this->y_, this->inputs_[i]);
    }
    return var_of(*this->g_, this->y_);
  }

 private:
  const char* call_;
  std::array<bool, Count> is_ignored_{};
};

template <real T, class... More>
operation(const char*, const nn::var<T>&, More&&...) -> operation<T, 1 + sizeof...(More)>;

}  // namespace samebits::SAMEBITS_DETAIL::net
