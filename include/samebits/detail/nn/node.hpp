// What a tape records: values, and the steps that send their gradients back.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <samebits/core/number.hpp>
#include <samebits/detail/nn/revision.hpp>
#include <samebits/nn/shape.hpp>

namespace samebits::nn {

template <real T>
class parameter;

}  // namespace samebits::nn

namespace samebits::SAMEBITS_DETAIL::net {

template <real T>
class graph;

template <real T>
struct step;

/// A contribution to `count` elements of a gradient, from number `first` on, in a list.
template <real T>
struct gradient_part {
  std::size_t first;
  std::size_t count;
  const T* values;
  gradient_part* next = nullptr;
};

/// A value, which never changes once its operation has written it.
template <real T>
struct node {
  nn::shape sizes;
  T* value;
  /// Whether a variable, or a parameter that is not frozen, went into it.
  bool needs_gradient;
  /// Null if it needs no gradient, and for variables and parameters.
  step<T>* maker = nullptr;
  /// Null until something is added to it. Variables and parameters have theirs from the start.
  T* gradient = nullptr;
  bool is_leaf = false;
  /// The parameter in whose memory the value lies, if any. A leaf has its gradient too.
  const nn::parameter<T>* source = nullptr;

  // A concatenation has room for more elements behind it.
  bool grows = false;
  std::size_t room = 0;

  // It and its views let parts of their gradients wait.
  bool defers = false;
  gradient_part<T>* first_waiting = nullptr;
  gradient_part<T>* last_waiting = nullptr;

  [[nodiscard]] std::size_t count() const noexcept { return sizes.count(); }
};

/// Some may be null.
template <real T, std::size_t Count>
bool any_needs_gradient(const std::array<node<T>*, Count>& nodes) noexcept {
  bool found = false;
  for (const node<T>* const x : nodes) found |= x != nullptr && x->needs_gradient;
  return found;
}

/// A node in a parameter's memory whose value a step will read, in a list.
template <real T>
struct needed_value {
  node<T>* x;
  revision_mark mark;
  T* in_parameter;
  T* for_step;  ///< the same, or a copy
  const needed_value* next;
};

/// The backward part of an operation. Some of its inputs may be null.
template <real T>
struct step {
  void (*run)(step&, graph<T>&);
  void (*destroy)(step&) noexcept;
  step* recorded_before;
  std::span<node<T>* const> inputs;
  const needed_value<T>* needs = nullptr;

  // For `backward_order`.
  bool is_found = false;
  std::size_t inputs_done = 0;
  step* next = nullptr;
};

/// Links the steps that lead to `last`, by `next`, in the reverse of the order in which a search
/// from there finishes them, depth first and from left to right.
///
/// The order of recording would not do: compilers evaluate the operands of `f(x) * g(x)` in
/// different orders, and the sum of three contributions to a gradient would show it.
template <real T>
step<T>* backward_order(step<T>* last) noexcept {
  step<T>* finished = nullptr;
  // Until a step is finished, its `next` is the one that waits for it.
  for (step<T>* at = last; at != nullptr;) {
    if (at->inputs_done == at->inputs.size()) {
      step<T>* const waiting = at->next;
      at->next = finished;
      finished = at;
      at = waiting;
    } else if (const node<T>* const input = at->inputs[at->inputs_done++];
               input != nullptr && input->maker != nullptr && !input->maker->is_found) {
      input->maker->is_found = true;
      input->maker->next = at;
      at = input->maker;
    }
  }
  return finished;
}

}  // namespace samebits::SAMEBITS_DETAIL::net
