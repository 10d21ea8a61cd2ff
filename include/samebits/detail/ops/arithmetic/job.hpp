// From the arguments of an element-wise call to its formula.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/ops/arithmetic/definition.hpp>
#include <samebits/detail/ops/arithmetic/host.hpp>
#include <samebits/detail/prim/lanewise/elements.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <formula What, real T>
struct host_formula {
  using value_type = T;
  bool accumulates;

  [[nodiscard]] piece_work work() const noexcept {
    return {.kernel = calculate_piece<formula_tag<What>, T>,
            .details = &accumulates,
            .stagings = {},
            .takes_planes = true,
            .reads_output = accumulates,
            .takes_stored = takes_stored<What, T> && !accumulates};
  }
};

template <real T>
struct device_formula {
  using value_type = T;
  static constexpr std::size_t inputs = 3;
  formula what;
  bool accumulates;

  SAMEBITS_HOST_DEVICE T operator()(const T (&x)[inputs]) const noexcept {
    return choose<0, formula_count>(x);
  }

  template <std::size_t First, std::size_t Last>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T choose(const T (&x)[inputs]) const noexcept {
    if constexpr (First + 1 == Last) {
      return scalar::lanewise::result_of<static_cast<formula>(First), T>(x[0], x[1], x[2]);
    } else {
      constexpr std::size_t middle = (First + Last) / 2;
      return what < static_cast<formula>(middle) ? choose<First, middle>(x)
                                                 : choose<middle, Last>(x);
    }
  }
};

template <formula What, real T, any_context Context, class Out, class... In>
void apply_formula(const Context& ctx, const char* call, const input_names& names, bool accumulates,
                   Out& out, In&... in) {
  if constexpr (is_device_schedule<typename Context::schedule_type>) {
    apply_to_elements(ctx, call, names, device_formula<T>{What, accumulates}, out, in...);
  } else {
    apply_to_elements(ctx, call, names, host_formula<What, T>{accumulates}, out, in...);
  }
}

template <formula What, any_context Context, class Out, class First, class... Rest>
void calculate(const Context& ctx, const char* call, const input_names& names, bool accumulates,
               Out& out, First& first, Rest&... rest) {
  using T = arithmetic_t<stored_t<Out>>;
  static_assert(real<T>,
                "samebits: out must be writable, and hold float, double, half or bfloat16; for "
                "other types, use samebits::transform");
  constexpr bool fits = (worked_as<First, T> || (What == formula::where && holds_flags<First>)) &&
                        (worked_as<Rest, T> && ...);
  static_assert(fits,
                "samebits: the inputs must have the element type of out, or be single numbers; "
                "only float, half and bfloat16 mix");
  if constexpr (real<T> && fits)
    apply_formula<What, T>(ctx, call, names, accumulates, out, first, rest...);
}

template <formula What, any_context Context, class Out, class A, class B>
void compare_elements(const Context& ctx, const char* call, const input_names& names, Out& out,
                      A& a, B& b) {
  using T = arithmetic_t<stored_t<A, stored_t<B, double>>>;
  constexpr bool fits = real<T> && worked_as<B, T> && holds_flags<Out>;
  static_assert(fits,
                "samebits: a comparison takes floating-point inputs of one precision, and out "
                "holds bool or bytes; for other types, use samebits::transform");
  if constexpr (fits) apply_formula<What, T>(ctx, call, names, false, out, a, b);
}

}  // namespace samebits::SAMEBITS_DETAIL
