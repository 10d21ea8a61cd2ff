// Where the files of this folder compute.
#pragma once

#include <samebits/context.hpp>

#include "../pytorch.hpp"

#define EXTENSION_SIDE host

namespace extension::inline EXTENSION_SIDE {

using context = sb::context<sb::philox4x32, sb::fixed_tree, pytorch_threads>;

inline bool is_within_reach(const borrowed_tensor& x) noexcept { return x.is_on_host(); }

/// While it lives, `ctx` computes on a tensor's device. Making it needs the GIL.
struct placement {
  explicit placement(const borrowed_tensor& /*x*/) noexcept {}

  context ctx;
};

}  // namespace extension::inline EXTENSION_SIDE
