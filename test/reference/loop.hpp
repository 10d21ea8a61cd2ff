// The overlapped loop and the input pipeline of docs/specification.md.
#pragma once

#include <cstdint>
#include <string>

#include "reference/rng.hpp"
#include "reference/sampling.hpp"

namespace reference {

/// Returns the trip count.
template <class Stream, class Condition, class Work, class Commit, class State>
std::uint64_t while_loop(const Stream& stream, const Condition& condition, const Work& work,
                         const Commit& commit, State& state, std::uint64_t max_iterations) {
  std::uint64_t i = 0;
  for (; i < max_iterations && condition(state); ++i) commit(state, work(i, stream.child(i)));
  return i;
}

/// The sample at `position` of a shuffled epoch.
inline std::uint64_t sample_at(std::uint64_t seed, std::uint64_t epoch, std::uint64_t samples,
                               std::uint64_t position) {
  const auto root = stream<>::of_seed(seed).child(std::string{"pipeline"});
  return permuted(root.child(std::string{"order"}).child(epoch), samples, position);
}

inline stream<> sample_stream(std::uint64_t seed, std::uint64_t epoch, std::uint64_t sample) {
  const auto root = stream<>::of_seed(seed).child(std::string{"pipeline"});
  return root.child(std::string{"sample"}).child(epoch).child(sample);
}

}  // namespace reference
