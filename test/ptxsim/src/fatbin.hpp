// Finds the PTX inside the fat binary that nvcc embeds in a program.
#pragma once

#include "common.hpp"

namespace ptxsim {

struct PtxImage {
  std::string text;           // empty if there is no PTX that the device could run
  bool contractionAllowed{};  // false if ptxas was given --fmad=false
};

// Picks the newest PTX whose target is at most `cc`.
PtxImage extractPtx(const void* wrapper, int cc);

}  // namespace ptxsim
