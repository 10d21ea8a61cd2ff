// Copies within one type, and from or to a floating-point one.
#include <nanobind/nanobind.h>

#include <cstdint>

#include <samebits/algorithm/gather.hpp>
#include <samebits/core/error.hpp>

#include "elements.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

template <class... To, class X>
bool copy_to_one_of(const context& ctx, const X& x, const borrowed_tensor& out) {
  return ((out.dtype() == dtype_of<To>() && (sb::copy(ctx, x, out.view<To>()), true)) || ...);
}

template <class From, class X>
void copy_to(const context& ctx, const X& x, const borrowed_tensor& out) {
  if (copy_to_one_of<float, double, sb::bfloat16, sb::half>(ctx, x, out)) return;
  if constexpr (sb::real<sb::arithmetic_t<From>>) {
    if (copy_to_one_of<bool, std::int32_t, std::int64_t, std::uint64_t>(ctx, x, out)) return;
  }
  throw unsupported{out.dtype()};
}

void copy_integers(borrowed_tensor x, borrowed_tensor out) {
  x.memory.dtype.code = out.memory.dtype.code = dtype_of<unsigned>().code;
  compute_one_of<std::uint64_t, std::uint32_t, std::uint16_t, std::uint8_t>(
      x, [&]<class T>(const context& ctx) { sb::copy(ctx, x.view<const T>(), out.view<T>()); });
}

void copy_elements(const borrowed_tensor& x, const borrowed_tensor& out) {
  x.dtype() == out.dtype() && is_integral(x.dtype()) ? copy_integers(x, out) : convert(x, out);
}

/// Whether it has memory, whose elements are its values, and the library takes its type and rank.
bool is_plain_for_copy(const borrowed_tensor& x) {
  static const nb::handle is_neg = PyUnicode_InternFromString("is_neg");
  return (is_real(x.dtype()) || is_integral(x.dtype())) && x.rank() <= sb::max_rank &&
         x.memory.data != nullptr && is_within_reach(x) && x.object.attr(is_neg)().is(Py_False);
}

template <class Number>
bool try_number(nb::handle given, const borrowed_tensor& out) {
  Number x{};
  if (!nb::try_cast(given, x, false)) return false;
  compute(out, [&]<class T>(const context& ctx) { sb::copy(ctx, x, out.view<T>()); });
  return true;
}

/// The common cases of `copy_`. In any other, it writes nothing and returns false.
bool try_copy(element_argument source, element_argument target) {
  const borrowed_tensor out = borrow_tensor(target.object);
  if (!is_tensor(source.object)) {
    return out.rank() == 0 && is_real(out.dtype()) && is_plain_for_copy(out) &&
           (try_number<std::int64_t>(source.object, out) || try_number<double>(source.object, out));
  }
  const borrowed_tensor x = borrow_tensor(source.object);
  const bool has_kernel = x.dtype() == out.dtype() || is_real(out.dtype());
  if (!has_kernel || x.memory.device.device_id != out.memory.device.device_id ||
      !is_plain_for_copy(x) || !is_plain_for_copy(out)) {
    return false;
  }
  try {
    copy_elements(x, out);
    return true;
  } catch (const sb::argument_error&) {
    return false;
  }
}

void add_casts(nb::module_& m) {
  m.def("try_copy", try_copy);
  m.def("convert", [](const tensor& x, const tensor& out) { copy_elements(x, out); });
}

const part casts_part{"casts", add_casts};

}  // namespace

void convert(const borrowed_tensor& x, const borrowed_tensor& out) {
  compute_one_of<float, double, sb::bfloat16, sb::half, bool, std::int64_t, std::int32_t,
                 std::int16_t, std::int8_t, std::uint64_t, std::uint32_t, std::uint16_t,
                 std::uint8_t>(
      x, [&]<class From>(const context& ctx) { copy_to<From>(ctx, x.view<const From>(), out); });
}

}  // namespace extension::inline EXTENSION_SIDE
