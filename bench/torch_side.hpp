// PyTorch as a peer. SAMEBITS_BENCH_PYTHON names an interpreter that has it. By default that is
// python3, and without PyTorch the library is timed alone.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compare.hpp"

namespace bench {

/// A function of bench/pytorch, as in "attention.step", with its arguments. Empty if there is no
/// PyTorch.
std::vector<side> torch_sides(const std::string& task, int threads,
                              const std::vector<std::size_t>& arguments);

}  // namespace bench
