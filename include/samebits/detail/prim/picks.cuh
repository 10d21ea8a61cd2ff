#pragma once

#include <cstddef>

#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/prim/picks.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <integer Index, class Use>
void with_checked(const cuda_executor& on, const pick_rule<Index>& rule, std::size_t count,
                  const Use& use) {
  const device_check check{on, count, rule};
  use(pick_verdict{&check.verdict().state->lowest});
}

}  // namespace samebits::SAMEBITS_DETAIL
