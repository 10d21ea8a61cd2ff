// Seeded sparse matrices, and callables for the host and the device. Golden values depend on them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/strict.hpp>

#include "support/data.hpp"

namespace solvers_test {

namespace sb = samebits;

template <class T, class Index = std::int32_t, class Start = Index>
struct sparse_problem {
  sparse_problem(const std::vector<std::size_t>& lengths, std::size_t width)
      : x(test::order_sensitive<T>(width, 2)) {
    test::dice roll{5};
    for (const std::size_t length : lengths) {
      for (std::size_t k = 0; k < length; ++k) {
        columns.push_back(static_cast<Index>(roll.below(width)));
      }
      starts.push_back(static_cast<Start>(columns.size()));
    }
    values = test::order_sensitive<T>(columns.size());
  }

  std::vector<Start> starts{0};
  std::vector<Index> columns;
  std::vector<T> values;
  std::vector<T> x;
};

/// `count` lengths below 2^`bits`, with short ones as likely as long ones.
inline std::vector<std::size_t> ragged(std::size_t count, std::size_t bits) {
  test::dice roll{count};
  std::vector<std::size_t> lengths(count);
  for (std::size_t& length : lengths) length = roll.size(bits);
  return lengths;
}

template <class Array>
auto* address_of(Array& array) {
  if constexpr (requires { array.data().get(); }) {
    return array.data().get();
  } else {
    return array.data();
  }
}

/// The same bytes, as elements of another type.
template <class To, class From>
std::vector<To> recast(const std::vector<From>& from) {
  std::vector<To> to(from.size() * sizeof(From) / sizeof(To));
  if (!to.empty()) {
    std::memcpy(static_cast<void*>(to.data()), from.data(), to.size() * sizeof(To));
  }
  return to;
}

/// The numbers that a result is made of.
template <class T, class Result>
std::vector<T> numbers_of(const Result& result) {
  return recast<T>(std::vector<Result>{result});
}

/// Gives row i of a table, and counts its calls.
template <class T, std::size_t Count>
struct table_row {
  const std::array<T, Count>* rows;
  int* calls;

  SAMEBITS_HOST_DEVICE std::array<T, Count> operator()(std::size_t i) const {
    ++calls[i];
    return rows[i];
  }
};

/// A step of conjugate gradients.
struct descent {
  using real = sb::strict<double>;

  real alpha;
  const real* q;
  real* r;

  SAMEBITS_HOST_DEVICE real operator()(std::size_t i) const {
    r[i] -= alpha * q[i];
    return r[i] * r[i];
  }
};

}  // namespace solvers_test
