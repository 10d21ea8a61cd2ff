// Compares scalar code on a thread that flushes subnormals with the same code in the default mode.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/fp_modes.hpp"

namespace test {

/// Values of either sign, with short and long significands, from every `step`th binade. All of the
/// lowest binades are there, and so are zero and infinity.
template <class T>
std::vector<T> from_every_binade(std::uint64_t step) {
  using limits = special<T>;
  dice roll{step};
  std::vector<T> values{from_bits<T>(1), from_bits<T>(limits::infinity)};
  for (std::uint64_t field = 0; field <= 2 * limits::bias; field += field < 56 ? 1 : step) {
    for (const std::uint64_t fraction : {std::uint64_t{0}, std::uint64_t{limits::min_normal / 2},
                                         std::uint64_t{roll.below(limits::min_normal)}}) {
      values.push_back(
          from_bits<T>(roll.below(2) * limits::sign + field * limits::min_normal + fraction));
    }
  }
  return values;
}

template <class Compute>
[[gnu::noinline]] std::vector<pattern> results_of(std::size_t count, const Compute& compute) {
  std::vector<pattern> results;
  results.reserve(count);
  for (std::size_t i = 0; i < count; ++i) results.push_back(bits_of(compute(i)));
  return results;
}

/// For how many i below `count` flushing changes `compute(i)`.
template <class Compute>
std::size_t changed_by_flushing(std::size_t count, const Compute& compute) {
  const in_mode keeping{fp_modes[0]};
  const std::vector<pattern> kept = results_of(count, compute);
  const in_mode flushing{fp_modes[1]};
  const std::vector<pattern> flushed = results_of(count, compute);
  std::size_t changed = 0;
  for (std::size_t i = 0; i < count; ++i) changed += kept[i] == flushed[i] ? 0U : 1U;
  return changed;
}

}  // namespace test
