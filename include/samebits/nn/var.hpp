// A value on a tape, and how operations reach its recording.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/detail/nn/graph.hpp>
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
  node<T>* const x = g.make_at(access::address_of(p.value()), p.shape(), !p.is_frozen());
  x->gradient = access::address_of(p.gradient());
  x->is_leaf = true;
  x->source = &p;
  return x;
}

template <real T>
node<T>* zeros(graph<T>& g, const nn::shape& sizes) {
  node<T>* const x = g.make(sizes, false);
  g.on().memory().clear(x->value, x->count());
  return x;
}

}  // namespace SAMEBITS_DETAIL::net
}  // namespace samebits
