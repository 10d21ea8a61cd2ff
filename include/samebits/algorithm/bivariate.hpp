// The elementary functions of two ranges: out[i] = f(x[i], y[i]), with the bits of
// math/bivariate.hpp.
//
// All hold floats or all hold doubles, plain or strict. Either input may be one number of that
// precision, or an integer. `out` is the same elements as an input, or apart from it. On the GPU
// the calls do not wait.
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
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/math/bivariate.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class X>
concept range_or_number = indexed_range<X> || number_or_strict<std::remove_cvref_t<X>>;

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
    if constexpr (std::same_as<F, pow_function> && integer<std::remove_cv_t<B>>) {
      constexpr value first_even = 2 * float_format<value>::hidden_bit;
      if (is_odd_integer(b) && magnitude_bits(convert<value>(b)) >= to_bits(first_even)) {
        fail(call, "the exponent ", b, " is odd, but in the elements' type it would be even");
      }
    }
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

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

template <any_context Context, detail::range_or_number X, detail::range_or_number Y,
          writable_range Out>
void pow(const Context& ctx, X&& x, Y&& y, Out&& out) {
  detail::apply_to_ranges<detail::pow_function>(ctx, "pow", x, y, out);
}

template <any_context Context, detail::range_or_number X, detail::range_or_number Y,
          writable_range Out>
void hypot(const Context& ctx, X&& x, Y&& y, Out&& out) {
  detail::apply_to_ranges<detail::hypot_function>(ctx, "hypot", x, y, out);
}

template <any_context Context, detail::range_or_number Y, detail::range_or_number X,
          writable_range Out>
void atan2(const Context& ctx, Y&& y, X&& x, Out&& out) {
  detail::apply_to_ranges<detail::atan2_function>(ctx, "atan2", y, x, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
