// Reverse-mode differentiation. Operations compute their results at once and leave a record on the
// tape, so loops and branches are ordinary C++, and may depend on the data.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/graph.hpp>
#include <samebits/detail/nn/make_executor.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/shape.hpp>
#include <samebits/nn/tensor.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

template <real T>
struct handle {
  graph<T>* owner = nullptr;
  node<T>* target = nullptr;
  std::uint64_t generation = 0;

  [[nodiscard, gnu::noinline]] node<T>* checked(const char* call) const {
    if (owner == nullptr) fail(call, "the var has no value");
    if (generation != owner->generation()) {
      fail(call, "the var is from before its tape was cleared; keep values with to_tensor");
    }
    return target;
  }
};

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// Refers to a value on a tape, which never changes. It is cheap to copy, and valid until the tape
/// is cleared. It must not be used once the tape is destroyed.
template <real T>
class var {
 public:
  using value_type = T;

  /// Without a value.
  SAMEBITS_API var() = default;

  [[nodiscard]] SAMEBITS_API bool has_value() const noexcept {
    return inside_.owner != nullptr && inside_.generation == inside_.owner->generation();
  }

  [[nodiscard]] SAMEBITS_API const nn::shape& shape() const {
    return inside_.checked("nn::var::shape")->sizes;
  }
  [[nodiscard]] SAMEBITS_API std::size_t size() const { return shape().count(); }

  /// The elements where they lie, which may be the device.
  [[nodiscard]] SAMEBITS_API std::span<const T> values() const {
    return {inside_.checked("nn::var::values")->value, size()};
  }

  /// Copies the elements to as many on the host. Like the next two, it waits for the GPU.
  SAMEBITS_API void copy_to(std::span<T> out) const {
    const detail::net::node<T>* const x = inside_.checked("nn::var::copy_to");
    detail::net::check_count("nn::var::copy_to", x->sizes, out.size());
    memory().copy_and_wait(out.data(), x->value, out.size());
  }

  [[nodiscard]] SAMEBITS_API std::vector<T> to_vector() const {
    std::vector<T> result(size());
    copy_to(result);
    return result;
  }

  /// The only element.
  [[nodiscard]] SAMEBITS_API T item() const {
    if (inside_.checked("nn::var::item")->count() != 1) {
      detail::fail("nn::var::item", "the shape is ", shape().text(), "; it must have one element");
    }
    T result = 0;
    copy_to({&result, 1});
    return result;
  }

  /// A copy that outlives the recording, in the same place.
  [[nodiscard]] SAMEBITS_API tensor<T> to_tensor() const {
    return copy_of(inside_.checked("nn::var::to_tensor")->value);
  }

  /// A copy of the gradient of a `variable` or a parameter.
  [[nodiscard]] SAMEBITS_API tensor<T> gradient() const {
    const detail::net::node<T>* const x = inside_.checked("nn::var::gradient");
    if (!x->is_leaf) {
      detail::fail("nn::var::gradient",
                   "only variables and parameters keep a gradient; see nn::tape::variable");
    }
    return copy_of(x->gradient);
  }

 private:
  friend detail::net::access;

  SAMEBITS_API var(detail::net::graph<T>& owner, detail::net::node<T>* target) noexcept
      : inside_{&owner, target, owner.generation()} {}

  [[nodiscard]] SAMEBITS_API const detail::net::memory_space& memory() const noexcept {
    return inside_.owner->on().memory();
  }

  [[nodiscard]] SAMEBITS_API tensor<T> copy_of(const T* elements) const {
    auto result = detail::net::access::make<tensor<T>>(memory(), shape());
    memory().copy(detail::net::access::address_of(result), elements, size());
    return result;
  }

  detail::net::handle<T> inside_;
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

template <real T>
nn::var<T> var_of(graph<T>& g, node<T>* x) noexcept {
  return access::make<nn::var<T>>(g, x);
}

template <real T>
graph<T>& graph_of(const char* call, const nn::var<T>& x) {
  static_cast<void>(access::inside(x).checked(call));
  return *access::inside(x).owner;
}

template <real T>
const nn::shape& shape_of(const char* call, const nn::var<T>& x) {
  return access::inside(x).checked(call)->sizes;
}

template <real T>
node<T>* node_of(const char* call, const graph<T>& g, const nn::var<T>& x) {
  if (&graph_of(call, x) != &g) fail(call, "the vars are on different tapes");
  return access::inside(x).target;
}

template <real T>
node<T>* node_of(const char* call, graph<T>& g, nn::parameter<T>& p) {
  check_unchanged(call, p, g.on().memory());
  node<T>* const x = g.make_at(access::address_of(p.value()), p.shape(), true);
  x->gradient = access::address_of(p.gradient());
  x->is_leaf = true;
  x->source = &p;
  return x;
}

/// Assigning a tensor to a parameter's frees the memory that the recording points to.
template <real T>
void check_source(const char* call, const node<T>& x) {
  const nn::parameter<T>* const p = x.source;
  if (p == nullptr || !x.is_leaf) return;
  if (p->value().data() != x.value || p->value().shape() != x.sizes ||
      (x.count() != 0 && p->gradient().data() != x.gradient) || p->gradient().shape() != x.sizes) {
    fail(call, "a tensor of \"", p->name(),
         "\" was replaced after its use; clear the tape and record again");
  }
}

template <real T>
void check_needed(const char* call, const needed_value<T>& value) {
  const nn::parameter<T>& p = *value.x->source;
  if (access::revision_of(p.value()).holds(value.mark, access::contents_of(p.value()))) return;
  fail(call, "the value of \"", p.name(),
       "\" has changed since the forward pass, and the gradient needs the old one; call backward "
       "before the optimiser's step or other change, or record again after it");
}

template <real T>
node<T>* zeros(graph<T>& g, const nn::shape& sizes) {
  node<T>* const x = g.make(sizes, false);
  g.on().memory().clear(x->value, x->count());
  return x;
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// Records operations, and runs them under its context. It keeps its memory when cleared, so a loop
/// of like steps allocates only in the first. It serves one thread at a time, and does not move.
template <real T>
class tape {
 public:
  template <any_context Context>
  SAMEBITS_API explicit tape(const Context& ctx) : inside_(detail::net::make_executor<T>(ctx)) {}

  SAMEBITS_SPECIAL_MEMBERS(tape);

  /// A copy of values on the host, for which no gradient is computed.
  [[nodiscard]] SAMEBITS_API var<T> constant(std::span<const T> values, const shape& sizes) {
    detail::net::check_count("nn::tape::constant", sizes, values.size());
    // A copy to the device could start after the caller has changed the values.
    const bool staged = inside_.on().memory().on_device();
    T* const copy = (staged ? inside_.records() : inside_.values()).template take<T>(values.size());
    detail::net::memory_space{}.copy(copy, values.data(), values.size());
    return var_of(inside_, inside_.make_at(inside_.uploaded(copy, values.size()), sizes, false));
  }

  /// The same for a tensor, wherever it lies.
  [[nodiscard]] SAMEBITS_API var<T> constant(const tensor<T>& values) {
    detail::net::node<T>* const x = inside_.make(values.shape(), false);
    detail::net::access::copy_into(values, inside_.on().memory(), x->value);
    return var_of(inside_, x);
  }

  [[nodiscard]] SAMEBITS_API var<T> zeros(const shape& sizes) {
    return var_of(inside_, detail::net::zeros(inside_, sizes));
  }

  /// As `constant`, but with a `gradient()`.
  [[nodiscard]] SAMEBITS_API var<T> variable(std::span<const T> values, const shape& sizes) {
    detail::net::check_count("nn::tape::variable", sizes, values.size());
    return watched(constant(values, sizes));
  }

  [[nodiscard]] SAMEBITS_API var<T> variable(const tensor<T>& values) {
    return watched(constant(values));
  }

  /// The parameter's value, without a copy. `backward` adds to the parameter's gradient.
  [[nodiscard]] SAMEBITS_API var<T> use(parameter<T>& p) {
    return var_of(inside_, node_of("nn::tape::use", inside_, p));
  }

  /// Adds the derivatives of `loss`, which has one element, to the gradients of the variables and
  /// parameters that went into it. A recording can be differentiated once.
  ///
  /// Bits: the order in which gradients are added follows from how the operations are connected,
  ///       and not from when they were recorded. docs/specification.md defines it.
  /// Edges: if it needs the value of a parameter that has changed since, it raises an error and
  ///       changes no gradient.
  SAMEBITS_API void backward(const var<T>& loss) {
    constexpr const char* call = "nn::tape::backward";
    detail::net::node<T>* const root = node_of(call, inside_, loss);
    if (root->count() != 1) {
      detail::fail(call, "the loss is ", root->sizes.text(), "; it must have one element");
    }
    if (!root->needs_gradient) detail::fail(call, "no variable or parameter went into the loss");
    inside_.backward(
        root, [](const detail::net::node<T>& x) { check_source(call, x); },
        [](const detail::net::needed_value<T>& value) { check_needed(call, value); });
  }

  /// Forgets the recording and its vars. It waits until the GPU has fetched the recording's values
  /// and indices from the host.
  SAMEBITS_API void clear() noexcept { inside_.clear(); }

  /// The bytes that it holds, on the host and the device together.
  [[nodiscard]] SAMEBITS_API std::size_t capacity() const noexcept { return inside_.capacity(); }

 private:
  friend detail::net::access;

  SAMEBITS_API var<T> watched(const var<T>& x) {
    detail::net::node<T>* const leaf = detail::net::access::inside(x).target;
    leaf->needs_gradient = leaf->is_leaf = true;
    static_cast<void>(inside_.gradient_of(leaf));
    return x;
  }

  detail::net::graph<T> inside_;
};

}  // namespace nn
}  // namespace samebits
