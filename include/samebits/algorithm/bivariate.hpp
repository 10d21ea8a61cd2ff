// The elementary functions of two arrays: out[i] = f(x[i], y[i]), with the bits of
// math/bivariate.hpp.
//
// The arrays are as in elementary.hpp. Either input may be one number of their precision, or an
// integer. `out` is the same elements as an input, or apart from it. On the GPU the calls do not
// wait.
//
// A call refuses an integer exponent that is odd and too large for the element type. It goes one
// element at a time, many times slower, where a result overflows, underflows or is NaN, and for
// doubles beyond about 10^90 or 10^-90, or for the base of `pow` 10^240 or 10^-240.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/bivariate/host.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/lanewise/elements.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/math/bivariate.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class X>
concept array_or_number = range_or_tensor<X> || number_or_strict<std::remove_cvref_t<X>>;

template <class X, class T>
consteval bool has_precision() noexcept {
  if constexpr (indexed_range<X>) {
    return real<T> && std::same_as<plain_t<element_t<X>>, T>;
  } else {
    return suits_precision<std::remove_cv_t<X>, T>;
  }
}

template <real T, class Executor, class X, class Out>
auto argument_terms(const Executor& on, X& x, const char* name, const range_view<Out>& out) {
  if constexpr (indexed_range<X>) {
    return terms_of<T>(plain_view(input_for(on, x, name, out)));
  } else {
    return mapped_terms<T, repeated<T>>{{in_default_mode([&] { return convert<T>(x); })}, {}};
  }
}

template <class Terms>
auto start_of(const Terms& terms) {
  if constexpr (are_stored<Terms>) {
    return terms.data;
  } else {
    return terms.first;
  }
}

template <class F, real T, class B>
void check_exponent([[maybe_unused]] const char* call, [[maybe_unused]] const B& b) {
  if constexpr (std::same_as<F, pow_function> && integer<B>) {
    constexpr T first_even = 2 * float_format<T>::hidden_bit;
    if (is_odd_integer(b) && magnitude_bits(convert<T>(b)) >= to_bits(first_even)) {
      fail(call, "the exponent ", b, " is odd, but in the elements' type it would be even");
    }
  }
}

template <class F, class Context, class A, class B, class Out>
void apply_to_ranges(const Context& ctx, const char* call, A& a, B& b, Out& out) {
  using value = plain_t<element_t<Out>>;
  constexpr bool fits = has_precision<A, value>() && has_precision<B, value>();
  static_assert(fits,
                "samebits: x, y and out must all hold float or all hold double, plain or strict; "
                "a single number has that precision too, or is an integer");
  if constexpr (fits) {
    constexpr bool y_leads = std::same_as<F, atan2_function>;
    const executor_for<Context> on{ctx.schedule(), call};
    check_exponent<F, value>(call, b);
    const auto to = plain_view(on.view(out, "out"));
    const auto first = argument_terms<value>(on, a, y_leads ? "y" : "x", to);
    const auto second = argument_terms<value>(on, b, y_leads ? "x" : "y", to);
    if constexpr (is_device_schedule<typename Context::schedule_type>) {
      using terms =
          paired_terms<value, decltype(start_of(first)), decltype(start_of(second)), bivariate<F>>;
      write_terms(on, terms{start_of(first), start_of(second), {}}, to);
    } else {
      on.for_chunks(to.size(), on.chunk_size(to.size(), kernel_grain),
                    [&](std::size_t from, std::size_t count) {
                      apply_to_chunks<F>(first, second, from, count, to);
                    });
    }
  }
}

template <class F, real T>
struct bivariate_formula {
  using value_type = T;
  static constexpr std::size_t inputs = 2;

  SAMEBITS_HOST_DEVICE T operator()(const T (&x)[inputs]) const noexcept {
    return bivariate<F>{}(x[0], x[1]);
  }

  static void run(const piece& x) {
    apply_to_arrays<F, T>(x.array<T>(1), x.array<T>(2), x.columns, x.array<T>(0));
  }
  [[nodiscard]] static piece_work work() noexcept { return {run, nullptr, {}}; }
};

template <class F, class Context, class A, class B, class Out>
void apply_function_of_two(const Context& ctx, const char* call, A& a, B& b, Out& out) {
  if constexpr (!needs_tensors<A> && !needs_tensors<B> && !needs_tensors<Out>) {
    apply_to_ranges<F>(ctx, call, a, b, out);
  } else {
    using T = arithmetic_t<stored_t<Out>>;
    constexpr bool fits = suit_as_tensors<Out, A, B>() &&
                          (any_tensor<A> || has_precision<A, T>()) &&
                          (any_tensor<B> || has_precision<B, T>());
    static_assert(fits,
                  "samebits: beside a tensor, all arrays must lie in memory, and hold double, or "
                  "each one of float, half and bfloat16; a single number is a double or a float to "
                  "match, or an integer");
    if constexpr (fits) {
      check_exponent<F, T>(call, b);
      apply_to_elements(
          ctx, call,
          std::same_as<F, atan2_function> ? input_names{"y", "x"} : input_names{"x", "y"},
          bivariate_formula<F, T>{}, out, a, b);
    }
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

template <any_context Context, detail::array_or_number X, detail::array_or_number Y,
          detail::writable_array Out>
void pow(const Context& ctx, X&& x, Y&& y, Out&& out) {
  detail::apply_function_of_two<detail::pow_function>(ctx, "pow", x, y, out);
}

template <any_context Context, detail::array_or_number X, detail::array_or_number Y,
          detail::writable_array Out>
void hypot(const Context& ctx, X&& x, Y&& y, Out&& out) {
  detail::apply_function_of_two<detail::hypot_function>(ctx, "hypot", x, y, out);
}

template <any_context Context, detail::array_or_number Y, detail::array_or_number X,
          detail::writable_array Out>
void atan2(const Context& ctx, Y&& y, X&& x, Out&& out) {
  detail::apply_function_of_two<detail::atan2_function>(ctx, "atan2", y, x, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
