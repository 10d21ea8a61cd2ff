// The definitions that are functions of one element: strict arithmetic, the elementary functions,
// the 16-bit conversions, the engines and the distributions.
//
// Most run as a user's callable would call them, which is also how the device runs them. A few run
// as whole ranges too, to reach the vector kernels; all of those would triple the time to compile.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <samebits/algorithm/dropout.hpp>
#include <samebits/algorithm/elementary.hpp>
#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/audit/self_test/bench.hpp>
#include <samebits/detail/audit/self_test/inputs.hpp>
#include <samebits/math/functions.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/categorical.hpp>
#include <samebits/random/exponential.hpp>
#include <samebits/random/gamma.hpp>
#include <samebits/random/initializers.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/poisson.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform.hpp>
#include <samebits/random/uniform_int.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

inline constexpr std::array<std::string_view, 20> real_formulas{"strict",
                                                                "fma",
                                                                "exp",
                                                                "expm1",
                                                                "log",
                                                                "log1p",
                                                                "sin",
                                                                "cos",
                                                                "sinpi",
                                                                "cospi",
                                                                "tanh",
                                                                "sigmoid",
                                                                "erf",
                                                                "sqrt",
                                                                "rsqrt",
                                                                "uniform",
                                                                "normal",
                                                                "exponential",
                                                                "truncated_normal",
                                                                "gamma"};

inline constexpr std::array<std::string_view, 10> integer_formulas{
    "philox4x32", "philox4x64", "threefry4x32", "threefry4x64", "uniform_int",
    "bernoulli",  "poisson",    "categorical",  "permutation",  "half and bfloat16"};

template <class Engine = philox4x32>
SAMEBITS_HOST_DEVICE rng<Engine> stream_of(std::size_t round) {
  return rng<Engine>{42}.child("self test").child(round).retry(1);
}

/// Writes element i of each of the `real_formulas`, one to a row. `Local` is a type of the calling
/// file, which keeps the linker from taking another file's copy.
template <real T, class Local>
struct real_column {
  const T* x;
  const T* y;
  T* out;
  rng<> stream;
  uniform<T> flat;
  normal<T> bell;
  exponential<T> wait;
  truncated_normal<T> cut;
  samebits::gamma<T> skew;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const {
    const T v = x[i];
    const strict<T> a = v;
    const strict<T> b = y[i];
    // In shapes that a compiler would fuse, cancel or approximate.
    const T plain = ((a * b + a) / 3 + (b - ((a + b) - a)) * a - sqrt(abs(a)) * (a / b)).value();
    const T results[] = {plain,
                         samebits::fma(a, b, -(a * b)).value(),
                         samebits::exp(v),
                         samebits::expm1(v),
                         samebits::log(v),
                         samebits::log1p(v),
                         samebits::sin(v),
                         samebits::cos(v),
                         samebits::sinpi(v),
                         samebits::cospi(v),
                         samebits::tanh(v),
                         samebits::sigmoid(v),
                         samebits::erf(v),
                         samebits::sqrt(v),
                         samebits::rsqrt(v),
                         flat(stream, i),
                         bell(stream, i),
                         wait(stream, i),
                         cut(stream, i),
                         skew(stream, i)};
    for (const T result : results) {
      out[i] = result;
      i += count;
    }
  }
};

template <class Local>
struct integer_column {
  const float* x;
  std::uint64_t* out;
  rng<> stream;
  uniform_int<std::uint64_t> die;
  bernoulli<std::uint64_t> coin;
  poisson<std::uint64_t> events;
  categorical<std::uint64_t> choice;
  permutation order;

  template <class Engine>
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::uint64_t word(std::size_t i) const {
    return bits<std::uint64_t>{}(rng<Engine>{stream.identity()}, i);
  }

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const {
    const std::uint64_t narrowed = std::uint64_t{to_bits(static_cast<float>(half{x[i]}))} << 32 |
                                   to_bits(static_cast<float>(bfloat16{x[i]}));
    const std::uint64_t results[] = {word<philox4x32>(i),     word<philox4x64>(i),
                                     word<threefry4x32>(i),   word<threefry4x64>(i),
                                     die(stream, i),          coin(stream, i),
                                     events(stream, i),       choice(stream, i),
                                     order[i % order.size()], narrowed};
    for (const std::uint64_t result : results) {
      out[i] = result;
      i += count;
    }
  }
};

template <class Schedule, class T>
void answer_rows(bench<Schedule>& on, std::span<const std::string_view> names, std::span<T> table) {
  for (std::size_t row = 0; row < names.size(); ++row) {
    on.answer(names[row], table.subspan(row * count, count));
  }
}

/// Each round's parameters take another of a sampler's methods.
template <class Local, real T, class Schedule>
void real_formula_cases(bench<Schedule>& on, std::size_t round, std::span<const T> x,
                        std::span<const T> y) {
  constexpr T lows[] = {-30, 9, 22};
  constexpr T highs[] = {7, 10, 900};
  constexpr T shapes[] = {1.5F, 300, 0.25F};
  const auto table = on.template zeros<T>(real_formulas.size() * count);
  samebits::for_each(
      on.tree, count,
      real_column<T, Local>{x.data(), y.data(), table.data(), stream_of(round),
                            uniform<T>{-0.3F, 1.7F}, normal<T>{-3, 0.7F}, exponential<T>{3},
                            truncated_normal<T>{1, 3, lows[round], highs[round]},
                            samebits::gamma<T>{shapes[round], 3}});
  answer_rows(on, real_formulas, table);
}

template <class Local, class Schedule>
void integer_formula_cases(bench<Schedule>& on, std::size_t round, std::span<const float> x) {
  constexpr std::uint64_t sizes[] = {6, 65, 0x8000'0000'0000'0000};
  constexpr double means[] = {4.7, 32, 1e10};
  const auto table = on.template zeros<std::uint64_t>(integer_formulas.size() * count);
  const auto choices = on.input(categorical_table(weights));
  samebits::for_each(
      on.tree, count,
      integer_column<Local>{x.data(), table.data(), stream_of(round),
                            uniform_int<std::uint64_t>{0, sizes[round]},
                            bernoulli<std::uint64_t>{0.3}, poisson<std::uint64_t>{means[round]},
                            categorical<std::uint64_t>{choices.data(), choices.size()},
                            permutation{stream_of(round), sizes[round]}});
  answer_rows(on, integer_formulas, table);
}

template <class Schedule>
void range_formula_cases(bench<Schedule>& on, std::size_t round, std::span<const float> x) {
  const auto out = on.template zeros<float>(count);
  samebits::exp(on.tree, x, out);
  on.answer("exp", out);
  samebits::generate(on.tree, stream_of(round), normal<float>{-3, 0.7F}, out);
  on.answer("normal", out);
  samebits::dropout(on.tree, stream_of(round), 0.3, x, out);
  on.answer("dropout", out);
  on.answer_with("initializers", glorot_uniform<float>(784, 300 + round).high());
  on.answer_with("initializers", he_normal<float>(784 + round).stddev());
}

}  // namespace samebits::SAMEBITS_DETAIL::self_test
