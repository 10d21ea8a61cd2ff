// The inputs that the benchmarks share.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/schedule/threads.hpp>

namespace bench {

namespace sb = samebits;

/// The thread count is a run-time value, so that each call is compiled once.
template <class Reduction = sb::fixed_tree, class Engine = sb::philox4x32>
sb::context<Engine, Reduction, sb::threads> context_for(int threads = 1) {
  return sb::context<Engine, Reduction, sb::threads>{1, sb::threads{threads}};
}

template <class T>
struct input {
  std::shared_ptr<const void> owner;
  std::span<const T> x;
};

/// Products of two draws: both signs, all significand bits in use, and some 25 binades of range.
/// They start 16 bytes into a cache line, as a large std::vector does. The longest array so far is
/// kept for the next call of the same type.
template <class T>
input<T> values(std::size_t count);

/// Finite values whose exponents are spread evenly over the whole range of the type.
template <class T>
std::vector<T> wide_values(std::size_t count);

template <class T>
std::vector<T> uniform_values(std::size_t count, int low, int high, int stream = 0);

}  // namespace bench
