// The few context types that the networks' tests build.
#pragma once

#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

namespace test::nn {

template <class Reduction = samebits::fixed_tree>
samebits::context<samebits::philox4x32, Reduction> on_threads(std::size_t count) {
  return samebits::context<samebits::philox4x32, Reduction>{42, samebits::threads{count}};
}

inline samebits::context<> serial() { return on_threads(1); }

template <class Reduction = samebits::fixed_tree>
samebits::context<samebits::philox4x32, Reduction, samebits::shuffled> hostile(std::size_t seed) {
  return samebits::context<samebits::philox4x32, Reduction, samebits::shuffled>{
      42, samebits::shuffled{seed}};
}

}  // namespace test::nn
