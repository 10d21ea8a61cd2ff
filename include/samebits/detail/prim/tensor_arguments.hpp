// The checks that calls on tensors share. They see no element type, and so are built once.
#pragma once

#include <concepts>
#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/optional_tensor.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/footprint.hpp>
#include <samebits/detail/prim/stored_array.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A tensor of any element type, or nothing.
struct erased_tensor {
  const void* first = nullptr;
  per_axis<> shape;
  per_axis<> strides;
  std::size_t bytes = 0;
  element_kind kind = element_kind::none;
  bool device_only = false;

  [[nodiscard]] const unsigned char* data() const noexcept {
    return static_cast<const unsigned char*>(first);
  }
  [[nodiscard]] std::size_t rank() const noexcept { return shape.size(); }
  [[nodiscard]] bool is_device_only() const noexcept { return device_only; }
  [[nodiscard]] bool has_value() const noexcept { return kind != element_kind::none; }
  [[nodiscard]] bool empty() const noexcept {
    for (const std::size_t size : shape) {
      if (size == 0) return true;
    }
    return !has_value();
  }

  [[nodiscard]] stored_input to_read() const noexcept { return {first, kind}; }
  [[nodiscard]] stored_output to_write() const noexcept { return {const_cast<void*>(first), kind}; }
};

inline basic_footprint<max_rank> footprint_of(const erased_tensor& x) noexcept {
  return x.empty() ? basic_footprint<max_rank>{}
                   : tensor_footprint(x.first, x.bytes, x.shape, x.strides);
}

struct tensor_access {
  template <class... Elements>
  static erased_tensor erased(const optional_tensor<Elements...>& x) noexcept {
    return {x.data_,       x.shape_, x.strides_, x.bytes_, static_cast<element_kind>(x.kind_),
            x.device_only_};
  }
};

template <class Array>
using view_element_t = typename decltype(viewed(std::declval<Array&>()))::element_type;

/// The type in which the elements of a tensor are worked on.
template <class Array>
using tensor_value_t = arithmetic_t<plain_t<std::remove_const_t<view_element_t<Array>>>>;

/// Whether all hold double, or each holds one of float, half and bfloat16.
template <class First, class... Others>
concept alike_reals = real<tensor_value_t<First>> &&
                      (std::same_as<tensor_value_t<First>, tensor_value_t<Others>> && ...);

template <class... Elements>
erased_tensor to_read(const optional_tensor<Elements...>& option) noexcept {
  return tensor_access::erased(option);
}

template <any_tensor Array>
erased_tensor to_read(Array& array) {
  const auto x = viewed(array);
  using T = view_element_t<Array>;
  return {x.data(), x.shape(), x.strides(), sizeof(T), element_kind_of<T>, x.is_device_only()};
}

template <any_tensor Array>
erased_tensor to_write(Array& array) {
  static_assert(!std::is_const_v<view_element_t<Array>>,
                "samebits: this call writes to its outputs, whose elements are const");
  return to_read(array);
}

/// Checks the tensors of one call as they are added: the inputs, and then the outputs. It passes
/// over a tensor that has no value.
template <class Executor>
class tensor_arguments {
 public:
  explicit tensor_arguments(const Executor& on) noexcept : on_(on) {}

  [[nodiscard]] const char* call() const noexcept { return on_.call(); }

  [[gnu::noinline]] void input(const erased_tensor& x, const char* name, const per_axis<>& shape) {
    if (!x.has_value()) return;
    if (x.shape != shape) fail(call(), name, " is ", shown(x.shape), " but must be ", shown(shape));
    on_.check_reachable(x, name);
    ::new (static_cast<void*>(&seen_[count_++].given)) argument{name, footprint_of(x)};
  }

  void input(const erased_tensor& x, const char* name) { input(x, name, x.shape); }

  /// An input that is broadcast to `shape`, which is `whose`, as in "out's".
  [[nodiscard, gnu::noinline]] erased_tensor repeated(const erased_tensor& x, const char* name,
                                                      const per_axis<>& shape, const char* whose) {
    if (!x.has_value()) return x;
    if (!broadcasts(x.shape, shape)) {
      fail(call(), name, " is ", shown(x.shape), ", which does not broadcast to ", whose, " ",
           shown(shape));
    }
    erased_tensor whole = x;
    whole.shape = whole.strides = shape;
    const std::size_t missing = shape.size() - x.rank();
    for (std::size_t i = 0; i < shape.size(); ++i) {
      whole.strides[i] = i < missing || x.shape[i - missing] == 1 ? 0 : x.strides[i - missing];
    }
    input(whole, name);
    return whole;
  }

  /// It is apart from all that came before.
  void output(const erased_tensor& x, const char* name, const per_axis<>& shape) {
    add_output(x, name, shape, false);
  }

  /// The same, but it may be the very elements of inputs.
  void output_in_place(const erased_tensor& x, const char* name, const per_axis<>& shape) {
    add_output(x, name, shape, true);
  }

 private:
  struct argument {
    const char* name;
    basic_footprint<max_rank> memory;
  };

  /// Small calls would pay for clearing those that they do not use.
  union slot {
    slot() noexcept {}  // NOLINT(modernize-use-equals-default): that would delete it
    argument given;
  };

  [[gnu::noinline]] void add_output(const erased_tensor& x, const char* name,
                                    const per_axis<>& shape, bool may_replace) {
    if (!x.has_value()) return;
    input(x, name, shape);
    const basic_footprint<max_rank>& memory = seen_[count_ - 1].given.memory;
    if (slices_overlap(memory)) {
      fail(call(), "elements of ", name, " share memory: it is ", shown(shape), " with strides ",
           shown(x.strides));
    }
    for (std::size_t i = 0; i + 1 < count_; ++i) {
      const argument& other = seen_[i].given;
      if (!may_replace || i >= count_ - 1 - outputs_) {
        check_apart(call(), name, memory, other.name, other.memory);
      } else if (!same_elements(memory, other.memory)) {
        check_apart(call(), name, memory, other.name, other.memory,
                    "it must be the same elements or apart");
      }
    }
    ++outputs_;
  }

  const Executor& on_;
  slot seen_[16];
  std::size_t count_ = 0;
  std::size_t outputs_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
