// Arithmetic on each element of tensors with any strides.
//
// All tensors hold double, or each holds one of float, half and bfloat16, which are computed in
// float and rounded as they are stored. An input is a tensor, matrix or range, which is broadcast
// to the shape of `out`, or a number, which is first rounded to double or float. `out` is the same
// elements as an input, or apart from it. On the GPU the calls do not wait.
//
// Bits:        each operation below rounds once.
// Same across: schedules, strides, instruction sets, compilers, flags, CPU and GPU.
// Edges:       as in IEEE 754, and every NaN result is the canonical one.
#pragma once

#include <samebits/context.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/ops/arithmetic/job.hpp>

namespace samebits {

struct write_options {
  bool accumulate = false;  ///< adds the result to `out`, with one more rounding
};

inline namespace SAMEBITS_ABI {

/// Bits: a + b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void add(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::sum>(ctx, "add", {"a", "b"}, options.accumulate, out, a, b);
}

/// Bits: a - b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void subtract(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::difference>(ctx, "subtract", {"a", "b"}, options.accumulate,
                                                 out, a, b);
}

/// Bits: a * b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void multiply(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::product>(ctx, "multiply", {"a", "b"}, options.accumulate, out,
                                              a, b);
}

/// Bits: a / b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void divide(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::quotient>(ctx, "divide", {"a", "b"}, options.accumulate, out,
                                               a, b);
}

/// Bits: fma(a, b, c), which is a * b + c with one rounding.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          detail::tensor_or_number C, any_tensor Out>
void multiply_add(const Context& ctx, A&& a, B&& b, C&& c, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::multiply_add>(ctx, "multiply_add", {"a", "b", "c"},
                                                   options.accumulate, out, a, b, c);
}

/// Bits: fma(weight, b - a, a) where |weight| < 1/2, and else fma(weight - 1, b - a, b).
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          detail::tensor_or_number Weight, any_tensor Out>
void lerp(const Context& ctx, A&& a, B&& b, Weight&& weight, Out&& out,
          write_options options = {}) {
  detail::calculate<detail::formula::lerp>(ctx, "lerp", {"a", "b", "weight"}, options.accumulate,
                                           out, a, b, weight);
}

/// Bits: a - n * b, where n is a / b truncated. It is exact, and has the sign of a.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void fmod(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::fmod>(ctx, "fmod", {"a", "b"}, options.accumulate, out, a, b);
}

/// Python's a % b, except that a zero has the sign of a.
///
/// Bits: `fmod`, plus b where that is not zero and their signs differ.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void modulo(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::modulo>(ctx, "modulo", {"a", "b"}, options.accumulate, out, a,
                                             b);
}

/// Bits: -x.
template <any_context Context, any_tensor X, any_tensor Out>
void negative(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  const detail::tensor_value_t<Out> factor = -1;
  detail::calculate<detail::formula::product>(ctx, "negative", {"x", "factor"}, options.accumulate,
                                              out, x, factor);
}

/// Bits: |x|.
template <any_context Context, any_tensor X, any_tensor Out>
void abs(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::magnitude>(ctx, "abs", {"x"}, options.accumulate, out, x);
}

/// Bits: 1 where x > 0, -1 where x < 0, and else +0, also for NaN.
template <any_context Context, any_tensor X, any_tensor Out>
void sign(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::sign>(ctx, "sign", {"x"}, options.accumulate, out, x);
}

// Whole numbers, with the sign of x.

template <any_context Context, any_tensor X, any_tensor Out>
void floor(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::floor>(ctx, "floor", {"x"}, options.accumulate, out, x);
}

template <any_context Context, any_tensor X, any_tensor Out>
void ceil(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::ceil>(ctx, "ceil", {"x"}, options.accumulate, out, x);
}

template <any_context Context, any_tensor X, any_tensor Out>
void trunc(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::trunc>(ctx, "trunc", {"x"}, options.accumulate, out, x);
}

/// Ties go away from 0.
template <any_context Context, any_tensor X, any_tensor Out>
void round(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::round>(ctx, "round", {"x"}, options.accumulate, out, x);
}

/// Ties go to the even number, as in NumPy and PyTorch.
template <any_context Context, any_tensor X, any_tensor Out>
void round_even(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::round_even>(ctx, "round_even", {"x"}, options.accumulate, out,
                                                 x);
}

/// Bits: the lesser, with -0 below +0, and NaN if either is.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void minimum_of(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::minimum>(ctx, "minimum_of", {"a", "b"}, options.accumulate,
                                              out, a, b);
}

/// Bits: the greater, likewise.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void maximum_of(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::maximum>(ctx, "maximum_of", {"a", "b"}, options.accumulate,
                                              out, a, b);
}

/// Bits: minimum_of(maximum_of(x, low), high).
template <any_context Context, detail::tensor_or_number X, detail::tensor_or_number Low,
          detail::tensor_or_number High, any_tensor Out>
void clamp(const Context& ctx, X&& x, Low&& low, High&& high, Out&& out,
           write_options options = {}) {
  detail::calculate<detail::formula::clamp>(ctx, "clamp", {"x", "low", "high"}, options.accumulate,
                                            out, x, low, high);
}

/// Bits: a where the condition is not zero, and else b. The condition may also hold bool or bytes.
template <any_context Context, any_tensor Condition, detail::tensor_or_number A,
          detail::tensor_or_number B, any_tensor Out>
void where(const Context& ctx, Condition&& condition, A&& a, B&& b, Out&& out,
           write_options options = {}) {
  detail::calculate<detail::formula::where>(ctx, "where", {"condition", "a", "b"},
                                            options.accumulate, out, condition, a, b);
}

// Comparisons, as 1 or 0 in an `out` of bool or bytes. The zeros are equal. With NaN, only
// `is_not_equal` holds.

template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void is_less(const Context& ctx, A&& a, B&& b, Out&& out) {
  detail::compare_elements<detail::formula::less>(ctx, "is_less", {"a", "b"}, out, a, b);
}

template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void is_less_equal(const Context& ctx, A&& a, B&& b, Out&& out) {
  detail::compare_elements<detail::formula::less_equal>(ctx, "is_less_equal", {"a", "b"}, out, a,
                                                        b);
}

template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void is_greater(const Context& ctx, A&& a, B&& b, Out&& out) {
  detail::compare_elements<detail::formula::less>(ctx, "is_greater", {"b", "a"}, out, b, a);
}

template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void is_greater_equal(const Context& ctx, A&& a, B&& b, Out&& out) {
  detail::compare_elements<detail::formula::less_equal>(ctx, "is_greater_equal", {"b", "a"}, out, b,
                                                        a);
}

template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void is_equal(const Context& ctx, A&& a, B&& b, Out&& out) {
  detail::compare_elements<detail::formula::equal>(ctx, "is_equal", {"a", "b"}, out, a, b);
}

template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void is_not_equal(const Context& ctx, A&& a, B&& b, Out&& out) {
  detail::compare_elements<detail::formula::not_equal>(ctx, "is_not_equal", {"a", "b"}, out, a, b);
}

/// Bits: +0 where x <= 0, and else x.
template <any_context Context, any_tensor X, any_tensor Out>
void relu(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::relu>(ctx, "relu", {"x"}, options.accumulate, out, x);
}

/// Bits: x where x > 0, and else x * slope.
template <any_context Context, any_tensor X, detail::tensor_or_number Slope, any_tensor Out>
void leaky_relu(const Context& ctx, X&& x, Slope&& slope, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::leaky>(ctx, "leaky_relu", {"x", "x", "slope"},
                                            options.accumulate, out, x, x, slope);
}

/// Bits: dy where x > 0, and else dy * slope.
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number X,
          detail::tensor_or_number Slope, any_tensor Out>
void leaky_relu_gradient(const Context& ctx, D&& dy, X&& x, Slope&& slope, Out&& out,
                         write_options options = {}) {
  detail::calculate<detail::formula::leaky>(ctx, "leaky_relu_gradient", {"dy", "x", "slope"},
                                            options.accumulate, out, dy, x, slope);
}

// The gradient of a function's argument, from its result y and the gradient of that.

/// Bits: +0 where y is 0, and else dy.
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void relu_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::relu_gradient>(ctx, "relu_gradient", {"dy", "y"},
                                                    options.accumulate, out, dy, y);
}

/// Bits: dy * (1 - y * y).
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void tanh_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::tanh_gradient>(ctx, "tanh_gradient", {"dy", "y"},
                                                    options.accumulate, out, dy, y);
}

/// Bits: dy * (y * (1 - y)).
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void sigmoid_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::sigmoid_gradient>(ctx, "sigmoid_gradient", {"dy", "y"},
                                                       options.accumulate, out, dy, y);
}

/// Bits: dy / (y + y).
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void sqrt_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate<detail::formula::sqrt_gradient>(ctx, "sqrt_gradient", {"dy", "y"},
                                                    options.accumulate, out, dy, y);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
