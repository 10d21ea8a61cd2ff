// Pinned answers of the reductions, the streams, strict<T> and the digest.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/reduce.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/algorithm/transform_reduce.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/uniform.hpp>

#include "golden/harness.hpp"
#include "reference/exact.hpp"
#include "reference/rng.hpp"
#include "reference/tree.hpp"
#include "support/data.hpp"

namespace golden::core {

namespace sb = samebits;

/// Inputs of every kind, at sizes that end inside a vector, a tile and a task.
template <class T>
std::vector<std::vector<T>> inputs(std::uint64_t seed) {
  using special = test::special<T>;
  std::vector<std::vector<T>> all;
  for (const std::size_t n : {0U, 1U, 7U, 100U, 1000U, 70'001U}) {
    all.push_back(test::order_sensitive<T>(n, seed));
  }
  all.push_back(test::order_sensitive<T>(3001, seed, 55));
  all.push_back(test::tiny<T>(3001, seed));
  all.push_back(test::full_range<T>(1001, seed));
  all.emplace_back(1001, test::from_bits<T>(special::sign));
  for (const std::uint64_t bits : {special::infinity, special::odd_nan}) {
    all.push_back(test::order_sensitive<T>(1001, seed));
    all.back()[500] = test::from_bits<T>(bits);
  }
  return all;
}

/// Pins `library(x, y)` of all the inputs at once. Each y is near 1, so that products stay tiny or
/// finite where x is.
template <class T, class Platform, class Library, class Reference>
void check_inputs(Platform& on, const char* name, std::uint64_t pinned, const Library& library,
                  const Reference& reference) {
  const auto over_inputs = [](const auto& call) {
    static const std::vector<std::vector<T>> all = inputs<T>(1);
    std::vector<decltype(call(all[0], all[0]))> results;
    results.reserve(all.size());
    for (const std::vector<T>& x : all) results.push_back(call(x, test::near_one<T>(x.size(), 2)));
    return results;
  };
  on.check(name, pinned, over_inputs([&](const auto& x, const auto& y) {
             return library(on.array(x), on.array(y));
           }),
           [&] { return over_inputs(reference); });
}

/// Every operator of strict<T>, in shapes that a compiler would fuse, cancel or approximate.
struct formula {
  template <class N>
  SAMEBITS_HOST_DEVICE static N of(N x, N y) {
    using std::abs;
    using std::sqrt;
    const N rounded = x + y;
    return (x * y + x) / 3 + (y - (rounded - x)) * x - sqrt(abs(x)) * (x / y);
  }

  template <class T>
  SAMEBITS_HOST_DEVICE T operator()(T x, T y) const {
    return of<sb::strict<T>>(x, y).value();
  }
};

/// Works on the sign alone, which a compiler may turn into an instruction that flushes.
struct negated {
  template <class T>
  SAMEBITS_HOST_DEVICE T operator()(T x) const {
    return (-sb::strict<T>{x}).value();
  }
};

/// Neither commutative nor associative, so it shows the whole shape of the tree.
struct mingle {
  SAMEBITS_HOST_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return (a ^ (a >> 29)) * 0x9e3779b97f4a7c15 + b;
  }
};

struct square {
  template <class T>
  SAMEBITS_HOST_DEVICE sb::strict<T> operator()(T x) const {
    return sb::strict<T>{x} * x;
  }
};

template <class T, class Platform>
void real_cases(Platform& on, const std::array<std::uint64_t, 9>& pinned) {
  const auto tree = on.context();
  const auto exact = on.template context<sb::philox4x32, sb::exact>();
  const T one = 1;
  check_inputs<T>(
      on, "tree sum", pinned[0], [&](const auto& x, const auto&) { return sb::sum(tree, x); },
      [](const auto& x, const auto&) { return reference::tree_sum(x); });
  check_inputs<T>(
      on, "tree dot", pinned[1], [&](const auto& x, const auto& y) { return sb::dot(tree, x, y); },
      [](const auto& x, const auto& y) { return reference::tree_dot(x, y); });
  check_inputs<T>(
      on, "exact sum", pinned[2], [&](const auto& x, const auto&) { return sb::sum(exact, x); },
      [](const auto& x, const auto&) { return reference::exact_sum(x); });
  check_inputs<T>(
      on, "exact dot", pinned[3],
      [&](const auto& x, const auto& y) { return sb::dot(exact, x, y); },
      [](const auto& x, const auto& y) { return reference::exact_dot(x, y); });
  check_inputs<T>(
      on, "product", pinned[4],
      [&](const auto&, const auto& y) { return sb::reduce(tree, y, one, sb::multiplies{}); },
      [&](const auto&, const auto& y) {
        return reference::tree_reduce(y, one, reference::multiplies{});
      });
  check_inputs<T>(
      on, "minimum", pinned[5],
      [&](const auto& x, const auto&) { return sb::reduce(tree, x, one, sb::minimum{}); },
      [&](const auto& x, const auto&) {
        return reference::tree_reduce(x, one, reference::minimum{});
      });
  using other = std::conditional_t<sizeof(T) == 4, double, float>;
  check_inputs<T>(
      on, "sum in the other precision", pinned[6],
      [&](const auto& x, const auto&) { return sb::reduce(tree, x, other{0}, sb::plus{}); },
      [](const auto& x, const auto&) {
        return reference::tree_reduce(x, other{0}, reference::plus{});
      });
  check_inputs<T>(
      on, "sum of squares", pinned[7],
      [&](const auto& x, const auto&) {
        return sb::transform_reduce(tree, x, one, sb::plus{}, square{});
      },
      [&](const auto& x, const auto&) {
        return reference::plus{}(one, reference::tree_dot(x, x));
      });
  check_inputs<T>(
      on, "digest of a strict formula", pinned[8],
      [&](auto x, const auto& y) {
        sb::transform(tree, x, y, x, formula{});
        return sb::digest(tree, x);
      },
      [](auto x, const auto& y) {
        for (std::size_t i = 0; i < x.size(); ++i) {
          x[i] = reference::canonical(formula::of(x[i], y[i]));
        }
        return reference::digest(x);
      });
}

template <class Platform>
void negation_case(Platform& on) {
  auto x = on.array(std::vector<float>{test::from_bits<float>(1)});
  sb::transform(on.context(), x, x, negated{});
  on.check("negated subnormal", 0x80000001, on.read(x)[0]);
}

template <class Platform>
void integer_cases(Platform& on) {
  const auto small = test::order_sensitive<std::int32_t>(70'001);
  const auto large = test::order_sensitive<std::uint64_t>(70'001);
  const std::int64_t total = sb::sum(on.context(), on.array(small));
  on.check("int32 sum", 0x190a4559, static_cast<std::int32_t>(total),
           [&] { return reference::tree_sum(small); });
  on.check("int32 sum in 64 bits", 0xfffffffc190a4559, total,
           [&] { return reference::tree_sum(reference::addends(small)); });
  on.check("shape of the tree", 0xe4c82f39eacdfb47,
           sb::reduce(on.context(), on.array(large), std::uint64_t{7}, mingle{}),
           [&] { return reference::tree_reduce(large, std::uint64_t{7}, mingle{}); });
}

/// Raw words from an offset that passes block 2^32, under a path with every kind of label.
template <class Engine, class Reference, class Platform>
void engine_case(Platform& on, const char* name, std::uint64_t pinned) {
  constexpr std::uint64_t offset = (sizeof(typename Engine::counter_type) / 4 << 32) - 2501;
  constexpr const char* label = "a name of more than sixteen bytes";
  const auto ctx = on.template context<Engine>(42);
  auto out = on.template zeros<std::uint32_t>(5003);
  sb::generate(ctx, ctx.rng(label).child(-3).retry(1), sb::bits<std::uint32_t>{}, out, offset);
  on.check(name, pinned, out, [&] {
    const auto stream = reference::stream<Reference>::of_seed(42).child(label).child(-3).retry(1);
    return reference::tabulate(out.size(), offset, [&](std::uint64_t i) {
      return stream.template bits<std::uint32_t>(i);
    });
  });
}

template <class T, class Platform>
void uniform_case(Platform& on, const char* name, std::uint64_t pinned, T low, T high) {
  const auto ctx = on.context(42);
  auto out = on.template zeros<T>(5003);
  sb::generate(ctx, ctx.rng("weights").child(7), sb::uniform<T>{low, high}, out);
  on.check(name, pinned, out, [&] {
    const auto stream = reference::stream<>::of_seed(42).child("weights").child(7);
    return reference::tabulate(out.size(), 0,
                               [&](std::uint64_t i) { return stream.uniform(i, low, high); });
  });
}

template <class Platform>
void run(Platform& on) {
  real_cases<float>(on, {0x49571044fd7dac2, 0x7f2d06e817191a3b, 0x192d5ab8abd9fca5,
                         0x791a98bb661bd329, 0x116612184f160a99, 0x394afed6efe5a1c8,
                         0xed64e28050efb883, 0xdacb5ad05260e7d4, 0xed1d136a810f93be});
  real_cases<double>(on, {0x19371d22c7acc89f, 0x7ba4a666532b1e1a, 0xbada3f76e61a4e3,
                          0x992212456b8f2ef1, 0xb8bfd5495dd36040, 0x77cf41fb953d4a6f,
                          0x9910722e3d8eeecb, 0x45339264d1757889, 0xcdc071bdc2c5d4c1});
  negation_case(on);
  integer_cases(on);

  engine_case<sb::philox4x32, reference::philox4x32>(on, "philox4x32", 0x355bde7b67109ce8);
  engine_case<sb::philox4x64, reference::philox4x64>(on, "philox4x64", 0x49794a250dac1921);
  engine_case<sb::threefry4x32, reference::threefry4x32>(on, "threefry4x32", 0xc50be8feedee4bf1);
  engine_case<sb::threefry4x64, reference::threefry4x64>(on, "threefry4x64", 0x849c6d79ddfd3e20);

  uniform_case(on, "unit floats", 0x64182af3163257ba, 0.0F, 1.0F);
  uniform_case(on, "unit doubles", 0xd484b8d0b7936a9d, 0.0, 1.0);
  uniform_case(on, "stretched floats", 0x533ea495d9994faa, -0.3F, 1.7F);
  uniform_case(on, "stretched doubles", 0x3ff53b54cf7a5417, -0.3, 1.7);
  uniform_case(on, "floats that reach high", 0x3a280a7e6637823a, 0x1p23F, 0x1p23F + 3);
  uniform_case(on, "subnormal floats", 0x1496399316655253, test::from_bits<float>(3),
               test::from_bits<float>(9999));
}

}  // namespace golden::core
