// Pinned answers of matmul, and of the sums and conversions of 16-bit floats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/core/half.hpp>

#include "golden/harness.hpp"
#include "matmul/stored.hpp"
#include "reference/float16.hpp"
#include "reference/matmul.hpp"
#include "support/data.hpp"

namespace golden::matmul {

namespace sb = samebits;

/// Each call of `product(m, k, n, b_is_transposed)` takes another of the kernels.
template <class Product>
auto over_shapes(const Product& product) {
  auto all = product(15, 1300, 70, false);
  for (const auto& more : {product(1, 700, 70, false), product(1, 700, 35, true),
                           product(1, 9000, 1, true), product(9, 5, 20, true)}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

/// `make_a(count)` and `make_b(count)` give the elements as they lie in memory.
template <class C, class Platform, class MakeA, class MakeB>
void product_case(Platform& on, const char* name, std::uint64_t pinned, const MakeA& make_a,
                  const MakeB& make_b) {
  const auto library = [&](std::size_t m, std::size_t k, std::size_t n, bool turned) {
    const auto a = on.array(make_a(m * k));
    const auto b = on.array(make_b(k * n));
    auto c = on.template zeros<C>(m * n);
    sb::matmul(
        on.context(), sb::matrix_view{a.data(), m, k},
        turned ? sb::matrix_view{b.data(), n, k}.transposed() : sb::matrix_view{b.data(), k, n},
        sb::matrix_view{c.data(), m, n});
    return on.read(c);
  };
  on.check(name, pinned, over_shapes(library), [&] {
    return over_shapes([&](std::size_t m, std::size_t k, std::size_t n, bool turned) {
      const auto stored = test::values_of(make_b(k * n));
      auto b = stored;
      for (std::size_t i = 0; turned && i < k * n; ++i) b[i] = stored[i % n * k + i / n];
      return test::stored_as<C>(reference::matmul(test::values_of(make_a(m * k)), b, m, k, n));
    });
  });
}

template <class T>
struct ordinary {
  std::uint64_t seed;
  std::vector<T> operator()(std::size_t n) const { return test::stored_values<T>(n, seed); }
};

/// Subnormals, and in every 3,000 an edge value, starting with those that are not finite.
struct awkward {
  std::vector<float> operator()(std::size_t n) const {
    std::vector<float> values = test::tiny<float>(n);
    const std::vector<float> edges = test::edge_values<float>();
    for (std::size_t i = 1; i * 3000 < n; ++i) values[i * 3000] = edges[(14 + i) % edges.size()];
    return values;
  }
};

template <class T, class Platform>
void narrow_cases(Platform& on, const char* name, std::uint64_t sum, std::uint64_t dot,
                  std::uint64_t conversions) {
  std::vector<T> x = test::stored_values<T>(20'001, 1);
  const std::vector<T> y = test::stored_values<T>(20'001, 2);
  on.check(name, dot, sb::dot(on.context(), on.array(x), on.array(y)),
           [&] { return reference::tree_dot(test::values_of(x), test::values_of(y)); });
  x = test::narrow_values<T>(20'001, 1, 0, 12);
  on.check(name, sum, sb::sum(on.context(), on.array(x)),
           [&] { return reference::tree_sum(test::values_of(x)); });

  std::vector<float> wide = test::edge_values<float>();
  for (const auto& more : {test::order_sensitive<float>(500, 1, 28), test::tiny<float>(100)}) {
    wide.insert(wide.end(), more.begin(), more.end());
  }
  std::vector<float> and_back;
  and_back.reserve(wide.size());
  for (const float& value : wide) and_back.push_back(static_cast<float>(T{value}));
  on.check(name, conversions, and_back, [&] { return test::values_of(test::stored_as<T>(wide)); });
}

template <class Platform>
void run(Platform& on) {
  product_case<float>(on, "float matmul", 0x550e6cc751ac64a8, ordinary<float>{1},
                      ordinary<float>{2});
  product_case<float>(on, "float matmul at the edges", 0x0cd00925e531fa43, awkward{},
                      ordinary<float>{2});
  product_case<double>(on, "double matmul", 0xa865fbdd531cda73, ordinary<double>{1},
                       ordinary<double>{2});
  product_case<sb::half>(on, "16-bit matmul", 0x4b63c43bcf2a8d21, ordinary<float>{1},
                         ordinary<sb::bfloat16>{2});
  narrow_cases<sb::half>(on, "half", 0x40b770a4, 0xc2343194, 0x04caae84a92d9db8);
  narrow_cases<sb::bfloat16>(on, "bfloat16", 0x08b58fa2, 0xc1ef5868, 0xc0b2e0c527d8eef2);
}

}  // namespace golden::matmul
