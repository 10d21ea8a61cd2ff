// GELU, SiLU and their gradients on the host.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include <samebits/algorithm/activations.hpp>

#include "activations/inputs.hpp"
#include "reference/activations.hpp"
#include "reference/xxh64.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/layouts.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"
#if defined(SAMEBITS_HAVE_MPFR)
#include "activations/oracle.hpp"
#endif

namespace activations_test {

namespace sb = samebits;
namespace defined = reference::activations;
using defined::curve;

/// The calls by number: the three curves, their gradients, and `gated_silu`.
constexpr int call_count = 7;

curve curve_of(int call) { return static_cast<curve>(call % 3); }

template <class S>
void run(int call, sb::tensor_view<const S> x, sb::tensor_view<const S> factor,
         sb::tensor_view<S> out) {
  const auto& ctx = test::alone<>;
  if (call == 0) sb::silu(ctx, x, out);
  if (call == 1) sb::gelu(ctx, x, out);
  if (call == 2) sb::gelu_tanh(ctx, x, out);
  if (call == 3) sb::silu_gradient(ctx, factor, x, out);
  if (call == 4) sb::gelu_gradient(ctx, factor, x, out);
  if (call == 5) sb::gelu_tanh_gradient(ctx, factor, x, out);
  if (call == 6) sb::gated_silu(ctx, x, factor, out);
}

/// With a factor of 1.
template <class T>
std::vector<T> results(int call, std::vector<T> x) {
  const T one = 1;
  run<T>(call, sb::tensor_view{x}, {&one, {}}, sb::tensor_view{x});
  return x;
}

template <class S>
S expected(int call, S x, S factor) {
  using T = sb::arithmetic_t<S>;
  const T first = call / 3 == 1 ? defined::slope(curve_of(call), T(x))
                                : T(S(defined::value(curve_of(call), T(x))));
  return S(call < 3 ? first : reference::canonical(first * T(factor)));
}

TEST_CASE_TEMPLATE("the activations have the reference's bits", S, float, double, sb::half,
                   sb::bfloat16) {
  const std::vector<S> x = stored_arguments<S>(2200 / test::thrift, 1);
  std::vector<S> factor = stored_arguments<S>(2200 / test::thrift, 2);
  std::rotate(factor.begin(), factor.begin() + 5, factor.end());
  test::guarded_pages pages{x.size() * sizeof(S)};
  for (int call = 0; call < call_count; ++call) {
    CAPTURE(call);
    std::vector<S> wanted = x;
    for (std::size_t i = 0; i < x.size(); ++i) wanted[i] = expected(call, x[i], factor[i]);
    test::for_each_isa([&] {
      for (const std::size_t n : {x.size(), std::size_t{0}, std::size_t{1}, std::size_t{65}}) {
        const sb::tensor_view in_place{pages.place_last(x).last(n)};
        run<S>(call, in_place, sb::tensor_view{std::span{factor}.last(n)}, in_place);
        CHECK(test::difference(std::span{in_place.data(), n}, std::span{wanted}.last(n)) == "");
      }
    });
  }
}

TEST_CASE_TEMPLATE("strides and broadcasting change no bit of an activation", S, float,
                   sb::bfloat16) {
  test::dice roll{3};
  const std::vector<S> x = stored_arguments<S>(test::layout_room, 4);
  const std::vector<S> factor = stored_arguments<S>(test::layout_room, 5);
  for (int trial = 0; trial < 140 / test::thrift; ++trial) {
    CAPTURE(trial);
    const reference::sizes shape = test::some_shape(roll);
    const reference::layout to = test::some_layout(roll, shape);
    const reference::layout first = test::some_part(roll, shape);
    const reference::layout second = test::some_part(roll, shape);
    std::vector<S> out = x;
    std::vector<S> wanted = x;
    for (const reference::sizes& i : reference::indices_of(shape)) {
      wanted[to.place(i)] =
          expected(trial % call_count, x[first.place(i)], factor[second.place(i)]);
    }
    run<S>(trial % call_count, {x.data(), first.shape, first.strides},
           {factor.data(), second.shape, second.strides}, {out.data(), shape, to.strides});
    CHECK(test::difference(out, wanted) == "");
  }
}

TEST_CASE("gated_silu of the halves of each row is silu and a product, on every schedule") {
  constexpr std::size_t rows = test::thrift == 1 ? 17 : 2;
  constexpr std::size_t width = 1100;
  const std::vector<float> both = test::order_sensitive<float>(rows * 2 * width);
  const auto half = [](std::vector<float>& all, std::size_t which) {
    return sb::tensor_view{all.data() + which * width, {rows, width}, {2 * width, 1}};
  };
  std::vector<float> wanted = both;
  sb::silu(test::alone<>, half(wanted, 0), half(wanted, 0));
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (i / width % 2 == 0) wanted[i] *= wanted[i + width];
  }
  test::for_each_schedule([&](const auto& ctx) {
    std::vector<float> out = both;
    sb::gated_silu(ctx, half(out, 0), half(out, 1), half(out, 0));
    CHECK(test::difference(out, wanted) == "");
  });
}

TEST_CASE_TEMPLATE("the activations and their slopes reach their limits", T, float, double) {
  using limits = std::numeric_limits<T>;
  const T infinity = limits::infinity();
  const T most = limits::max();
  const T least = limits::min();
  const T nan = limits::quiet_NaN();
  const std::vector<T> x{-infinity, -most, -1000, -least,   -T{0}, 0,
                         least,     1000,  most,  infinity, -nan};
  const std::vector<T> values{-T{0},     -T{0}, -T{0}, -least / 2, -T{0}, 0,
                              least / 2, 1000,  most,  infinity,   nan};
  const std::vector<T> slopes{-T{0}, -T{0}, -T{0}, 0.5, 0.5, 0.5, 0.5, 1, 1, 1, nan};
  for (int call = 0; call < 6; ++call) {
    CAPTURE(call);
    CHECK(test::difference(results(call, x), call < 3 ? values : slopes) == "");
  }
}

// The golden cases pin the floats.
TEST_CASE("the activations of doubles keep their bits") {
  std::vector<double> all;
  for (int call = 0; call < 6; ++call) {
    const std::vector<double> some = results(call, arguments<double>(500));
    all.insert(all.end(), some.begin(), some.end());
  }
  CHECK(test::pattern{reference::digest(all)} == 0xac53f739beed0cb1);
}

TEST_CASE_TEMPLATE("the activations agree with PyTorch's in double", T, float, double) {
  test::vector_case line = std::move(test::read_vectors("torch_layers.txt")[0]);
  const std::vector<float> x = line.array<float>();
  for (int call = 0; call < 6; ++call) {
    const std::vector<T> ours = results(call, std::vector<T>(x.begin(), x.end()));
    const std::vector<double> theirs = line.array<double>();
    for (std::size_t i = 0; i < x.size(); ++i) {
      // PyTorch's GELU adds erf or tanh to 1, so its error in the tail is that of 1.
      CHECK(std::abs(ours[i] - theirs[i]) <=
            8 * std::numeric_limits<T>::epsilon() * std::abs(theirs[i]) + 1e-14);
    }
  }
}

#if defined(SAMEBITS_HAVE_MPFR)
TEST_CASE_TEMPLATE("the activations are within their stated error, tails included", T, float,
                   double) {
  const double ends[][3] = {{110, 15, 11}, {755, 39, 22}};
  const double bounds[] = {3.5, 5, 3.5, 6, 5, 8};
  for (int call = 0; call < 3; ++call) {
    std::vector<T> x = test::order_sensitive<T>(160 / test::thrift, 6, 3);
    for (int step = 1; step <= 160; step += test::thrift) {
      x.push_back(static_cast<T>(-ends[sizeof(T) / 8][call] * step / 160.1));
    }
    const std::vector<T> values = results(call, x);
    const std::vector<T> slopes = results(call + 3, x);
    for (std::size_t i = 0; i < x.size(); ++i) {
      CAPTURE(call);
      CAPTURE(x[i]);
      const auto [share, density] = true_share(curve_of(call), x[i]);
      CHECK((share * x[i]).ulps_from(values[i]) <= bounds[call]);
      CHECK((share + density * x[i]).ulps_from(slopes[i], share.rounded()) <= bounds[call + 3]);
    }
  }
}
#endif

TEST_CASE("the activations refuse bad arguments, and write nothing") {
  const std::vector<float> before = test::order_sensitive<float>(12);
  std::vector<float> all = before;
  const auto part = [&](std::size_t first, std::size_t count, std::size_t step = 1) {
    return sb::tensor_view{all.data() + first, {count}, {step}};
  };
  const auto message = [](int call, auto x, auto factor, auto out) {
    return test::message_of([&] { run<float>(call, x, factor, out); });
  };
  CHECK(message(1, part(0, 3), part(0, 3), part(8, 4)) ==
        "samebits::gelu: x is (3), which does not broadcast to out's (4)");
  CHECK(message(3, part(0, 4), part(4, 2), part(8, 4)) ==
        "samebits::silu_gradient: dy is (2), which does not broadcast to out's (4)");
  CHECK(message(6, part(0, 4), part(7, 4), part(8, 4)) ==
        "samebits::gated_silu: out overlaps up at a distance of 4 bytes; it must be the same "
        "elements or apart");
  CHECK(message(0, part(0, 4), part(0, 4), part(8, 4, 0)) ==
        "samebits::silu: elements of out share memory: it is (4) with strides (0)");
  CHECK(test::difference(all, before) == "");
}

}  // namespace activations_test
