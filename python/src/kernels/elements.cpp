#include "elements.hpp"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <samebits/algorithm/gather.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/tensor_view.hpp>

namespace extension::inline EXTENSION_SIDE {
namespace {

using dtype = nb::dlpack::dtype;

bool is_real(dtype type) noexcept {
  return type == dtype_of<float>() || type == dtype_of<double>() ||
         type == dtype_of<sb::bfloat16>() || type == dtype_of<sb::half>();
}

bool is_integral(dtype type) noexcept {
  return type.code == dtype_of<int>().code || type.code == dtype_of<unsigned>().code ||
         type == dtype_of<bool>();
}

/// A type of 0 bits stands for none.
dtype promoted(dtype a, dtype b) noexcept {
  if (a.bits == b.bits) return a == b ? a : dtype_of<float>();
  return a.bits > b.bits ? a : b;
}

/// Tensors with axes decide, then those without, and then numbers.
dtype common_real(std::span<const nb::handle> given, const operand* inputs, integers rule) {
  dtype with_axes;
  dtype without;
  bool takes_default = rule == integers::become_reals;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (inputs[k].is_number) {
      takes_default = takes_default || PyFloat_Check(given[k].ptr());
    } else if (const borrowed_tensor& x = inputs[k].array; is_real(x.dtype())) {
      dtype& its_kind = x.rank() == 0 ? without : with_axes;
      its_kind = promoted(its_kind, x.dtype());
    } else if (!is_integral(x.dtype())) {
      throw unsupported{x.dtype()};
    }
  }
  if (with_axes.bits != 0) return with_axes;
  return without.bits == 0 && takes_default ? default_real() : without;
}

sb::per_axis<> broadcast(const sb::per_axis<>& a, const sb::per_axis<>& b) {
  static constexpr char any = 0;
  const auto repeated = [](const sb::per_axis<>& shape) {
    return sb::tensor_view{&any, {}}.broadcast_to(shape);
  };
  return a == b || b.size() == 0 ? a
         : a.size() == 0         ? b
                                 : sb::broadcast_shape(repeated(a), repeated(b));
}

/// Positive if the inputs put `axis` further out than `other`, and 0 if none of them tells.
int comes_outside(std::span<const operand> inputs, const sb::per_axis<>& shape, std::size_t axis,
                  std::size_t other) noexcept {
  for (const operand& x : inputs) {
    if (x.is_number) continue;
    const auto stride = [&](std::size_t i) -> std::int64_t {
      const std::size_t missing = shape.size() - x.array.rank();
      if (i < missing || (x.array.memory.shape[i - missing] == 1 && shape[i] != 1)) return 0;
      return x.array.memory.strides[i - missing];
    };
    const std::int64_t a = stride(axis);
    const std::int64_t b = stride(other);
    if (a == 0 || b == 0) continue;
    if (a != b) return a > b ? 1 : -1;
    if (shape[axis] > shape[other]) return 1;
  }
  return 0;
}

/// Dense strides, whose order follows the inputs', as PyTorch's element-wise operators choose them.
sb::per_axis<> strides_like(std::span<const operand> inputs, const sb::per_axis<>& shape) {
  std::size_t inside_out[sb::max_rank];
  for (std::size_t i = 0; i < shape.size(); ++i) inside_out[i] = shape.size() - 1 - i;
  for (std::size_t i = 1; i < shape.size(); ++i) {
    for (std::size_t moving = i, j = i; j-- > 0;) {
      const int order = comes_outside(inputs, shape, inside_out[j], inside_out[moving]);
      if (order < 0) break;
      if (order > 0) std::swap(inside_out[j], inside_out[std::exchange(moving, j)]);
    }
  }
  sb::per_axis<> strides = shape;
  for (std::size_t i = 0, stride = 1; i < shape.size(); ++i) {
    strides[inside_out[i]] = stride;
    stride *= std::max<std::size_t>(shape[inside_out[i]], 1);
  }
  return strides;
}

void fill(const borrowed_tensor& out, double number) {
  compute(out, [&]<class T>(const context& ctx) { sb::copy(ctx, number, out.view<T>()); });
}

/// Gives an operand the common type. One without axes on the host becomes a number if it may.
void prepare(operand& x, dtype type, const borrowed_tensor& beside, bool must_be_tensor) {
  if (!x.is_number) {
    if (x.array.dtype() == type && is_within_reach(x.array)) return;
    if (x.array.rank() == 0 && x.array.is_on_host()) {
      x.number = nb::cast<double>(nb::float_{x.array.object.attr("item")()});
      x.is_number = true;
    }
  }
  if (x.is_number && !must_be_tensor) return;
  const sb::per_axis<> shape = x.is_number ? sb::per_axis<>{} : x.array.shape();
  x.converted = new_tensor(shape, strides_like({&x, 1}, shape), type, beside);
  const borrowed_tensor before = std::exchange(x.array, borrow_tensor(x.converted));
  if (std::exchange(x.is_number, false)) {
    fill(x.array, x.number);
  } else {
    convert(before, x.array);
  }
}

}  // namespace

element_call::element_call(std::span<const nb::handle> given, std::size_t least_tensors,
                           nb::handle out, integers rule)
    : count_(given.size()) {
  beside_.memory.device.device_type = nb::device::cpu::value;
  for (std::size_t k = 0; k < count_; ++k) {
    operand& x = inputs[k];
    x.is_number = !is_tensor(given[k]);
    if (x.is_number) {
      if (PyComplex_Check(given[k].ptr())) throw unsupported{"complex numbers"};
      x.number = PyFloat_AsDouble(given[k].ptr());
      if (PyErr_Occurred() != nullptr) nb::raise_python_error();
    } else {
      x.array = borrow_tensor(given[k]);
      shape_ = broadcast(shape_, x.array.shape());
      if (beside_.is_on_host()) beside_ = x.array;
    }
  }
  if (!is_within_reach(beside_)) throw nb::next_overload();
  type_ = common_real(given, inputs, rule);
  if (type_.bits == 0) return;

  bool all_numbers = true;
  for (std::size_t k = 0; k < count_; ++k) {
    prepare(inputs[k], type_, beside_, k < least_tensors || (all_numbers && k + 1 == count_));
    all_numbers = all_numbers && inputs[k].is_number;
  }
  if (is_tensor(out)) {
    result = borrow_tensor(out);
    is_given_ = result.dtype() == type_ && result.shape() == shape_ && is_within_reach(result);
  }
}

void element_call::allocate() {
  owner_ = new_tensor(shape_, strides_like({inputs, count_}, shape_), type_, beside_);
  result = borrow_tensor(owner_);
}

nb::object element_call::finish(void (*body)(const element_call&)) {
  if (type_.bits == 0) return nb::not_implemented();
  if (is_given_) {
    try {
      body(*this);
      return nb::borrow(result.object);
    } catch (const sb::argument_error&) {  // NOLINT(bugprone-empty-catch)
      // `out` overlaps an input, and nothing was written.
    }
  }
  allocate();
  body(*this);
  return std::move(owner_);
}

}  // namespace extension::inline EXTENSION_SIDE
