// Other ways to sum x, or with `Dot` the products of x and y.
#pragma once

#include <span>

namespace bench::peers {

template <class T, bool Dot>
struct reductions {
  using range = std::span<const T>;

  static T loop(range x, range y);
  static T eigen(range x, range y);
  static T eigen_threads(range x, range y);  // a slice for each OpenMP thread
  static T standard(range x, range y);       // std::execution::unseq
  static T standard_threads(range x, range y);
  static T openmp(range x, range y);  // a simd reduction
  static T openmp_threads(range x, range y);

  /// tbb::parallel_deterministic_reduce. With a loop at its leaves, the bits are the same on every
  /// processor. With Eigen they follow the vector width and the data's alignment.
  static T tbb_of_loops(range x, range y);
  static T tbb_of_eigen(range x, range y);
};

}  // namespace bench::peers
