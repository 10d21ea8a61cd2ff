#include "reductions_peers.hpp"

#include <omp.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <Eigen/Core>
#include <cstddef>
#include <execution>
#include <functional>
#include <numeric>

namespace bench::peers {
namespace {

template <class T>
Eigen::Map<const Eigen::Vector<T, Eigen::Dynamic>> mapped(std::span<const T> x) {
  return {x.data(), static_cast<Eigen::Index>(x.size())};
}

template <bool Dot, class T, class Policy>
T standard_reduce(const Policy& policy, std::span<const T> x, std::span<const T> y) {
  if constexpr (Dot) {
    return std::transform_reduce(policy, x.data(), x.data() + x.size(), y.data(), T{0});
  } else {
    return std::reduce(policy, x.data(), x.data() + x.size());
  }
}

/// The leaves are long enough to hide the cost of a task.
template <class T, class Leaf>
T deterministic_reduce(std::span<const T> x, std::span<const T> y, std::size_t grain, Leaf leaf) {
  return tbb::parallel_deterministic_reduce(
      tbb::blocked_range<std::size_t>{0, x.size(), grain}, T{0},
      [=](const tbb::blocked_range<std::size_t>& part, T total) {
        return total +
               leaf(x.subspan(part.begin(), part.size()), y.subspan(part.begin(), part.size()));
      },
      std::plus{});
}

}  // namespace

template <class T, bool Dot>
T reductions<T, Dot>::loop(range x, range y) {
  T total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) total += Dot ? x[i] * y[i] : x[i];
  return total;
}

template <class T, bool Dot>
T reductions<T, Dot>::eigen(range x, range y) {
  return Dot ? mapped(x).dot(mapped(y)) : mapped(x).sum();
}

template <class T, bool Dot>
T reductions<T, Dot>::eigen_threads(range x, range y) {
  T total = 0;
#pragma omp parallel reduction(+ : total)
  {
    const auto threads = static_cast<std::size_t>(omp_get_num_threads());
    const auto own = static_cast<std::size_t>(omp_get_thread_num());
    const std::size_t first = x.size() * own / threads;
    const std::size_t count = x.size() * (own + 1) / threads - first;
    total += eigen(x.subspan(first, count), y.subspan(first, count));
  }
  return total;
}

template <class T, bool Dot>
T reductions<T, Dot>::standard(range x, range y) {
  return standard_reduce<Dot>(std::execution::unseq, x, y);
}

template <class T, bool Dot>
T reductions<T, Dot>::standard_threads(range x, range y) {
  return standard_reduce<Dot>(std::execution::par_unseq, x, y);
}

template <class T, bool Dot>
T reductions<T, Dot>::openmp(range x, range y) {
  const T* const a = x.data();
  const T* const b = y.data();
  const std::size_t count = x.size();
  const auto term = [a, b](std::size_t i) { return Dot ? a[i] * b[i] : a[i]; };
  T total = 0;
  std::size_t done = 0;
  // GCC keeps one vector for each variable, so it takes four to hide the latency of an addition.
  if (count >= 2048) {
    const std::size_t quarter = count / 64 * 16;
    T second = 0;
    T third = 0;
    T fourth = 0;
#pragma omp simd reduction(+ : total, second, third, fourth)
    for (std::size_t i = 0; i < quarter; ++i) {
      total += term(i);
      second += term(i + quarter);
      third += term(i + 2 * quarter);
      fourth += term(i + 3 * quarter);
    }
    total += second + third + fourth;
    done = 4 * quarter;
  }
#pragma omp simd reduction(+ : total)
  for (std::size_t i = done; i < count; ++i) total += term(i);
  return total;
}

template <class T, bool Dot>
T reductions<T, Dot>::openmp_threads(range x, range y) {
  const T* const a = x.data();
  const T* const b = y.data();
  const std::size_t count = x.size();
  T total = 0;
#pragma omp parallel for simd reduction(+ : total) schedule(simd : static) firstprivate(a, b)
  for (std::size_t i = 0; i < count; ++i) total += Dot ? a[i] * b[i] : a[i];
  return total;
}

template <class T, bool Dot>
T reductions<T, Dot>::tbb_of_loops(range x, range y) {
  return deterministic_reduce(x, y, 8192, loop);
}

template <class T, bool Dot>
T reductions<T, Dot>::tbb_of_eigen(range x, range y) {
  return deterministic_reduce(x, y, 65536, eigen);
}

template struct reductions<float, false>;
template struct reductions<float, true>;
template struct reductions<double, false>;
template struct reductions<double, true>;

}  // namespace bench::peers
