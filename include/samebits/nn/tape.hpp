// Reverse-mode differentiation. Operations compute their results at once and leave a record on the
// tape, so loops and branches are ordinary C++, and may depend on the data.
//
// A tape for the GPU builds the calls that its file has seen. This header includes the operations
// that every tape has.
//
// A step with the shapes and frozen parameters of an earlier one allocates nothing under a built-in
// reduction, unless a call needs over 64 MiB of scratch memory on the host. `gradient()`,
// `to_tensor()`, `to_vector()` and `digest()` always allocate. A step that needs more replaces the
// blocks that are too small, as on the GPU does the first that copies a parameter, which may be a
// captured one. Without a workspace in the context, a tape and a `parameters` each take one of 4
// MiB. Host values travel from the tape's pageable memory, and a captured step reads them at each
// launch.
#pragma once

#include <cstddef>
#include <span>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/graph.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/custom_operation.hpp>
#include <samebits/nn/dropout.hpp>
#include <samebits/nn/functions.hpp>
#include <samebits/nn/gather.hpp>
#include <samebits/nn/layers.hpp>
#include <samebits/nn/losses.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/products.hpp>
#include <samebits/nn/recurrent.hpp>
#include <samebits/nn/reshaping.hpp>
#include <samebits/nn/shape.hpp>
#include <samebits/nn/sums.hpp>
#include <samebits/nn/tensor.hpp>
#include <samebits/nn/var.hpp>
#include <samebits/nn/where.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

// Files see different calls, so each needs its own copy of a tape's constructor, of which the
// linker would keep only one. That is built at the end of the file, after all of its headers.
namespace {  // NOLINT(misc-anonymous-namespace-in-header)
struct this_file {};
}  // namespace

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

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// Records operations, and runs them under its context. It keeps its memory when cleared, so a loop
/// of like steps allocates only in the first. It serves one thread at a time, and does not move.
template <real T>
class tape {
 public:
  template <any_context Context, class File = detail::net::this_file>
  SAMEBITS_API explicit tape(const Context& ctx)
      : inside_(ctx, detail::net::op::all_declared<Context>{}) {}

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

  /// The parameter's value, without a copy. `backward` adds to its gradient, unless it is frozen
  /// now.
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
    if (!root->needs_gradient) {
      detail::fail(call, "no variable or parameter went into the loss, or only frozen ones");
    }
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
