// What the bindings of the norms and losses share.
#pragma once

#include <optional>

#include <samebits/core/half.hpp>
#include <samebits/core/optional_tensor.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {

inline auto optional_reals(const std::optional<tensor>& x) {
  return option_of<sb::optional_tensor<float, double, sb::half, sb::bfloat16>, float, double,
                   sb::half, sb::bfloat16>(x);
}

}  // namespace extension::inline EXTENSION_SIDE
