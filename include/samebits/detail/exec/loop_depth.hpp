#pragma once

#include <samebits/core/config.hpp>

namespace samebits::program_state {

/// How many unordered loops the calling thread has started and not finished. It lets a trace tell
/// calls in program order from those in a loop, even when the loop happens to run on one thread.
SAMEBITS_PROGRAM_WIDE thread_local int loop_depth = 0;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

class in_loop {
 public:
  in_loop() noexcept { ++program_state::loop_depth; }
  ~in_loop() { --program_state::loop_depth; }

  in_loop(const in_loop&) = delete;
  in_loop& operator=(const in_loop&) = delete;
};

}  // namespace samebits::SAMEBITS_DETAIL
