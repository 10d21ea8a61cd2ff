#pragma once

#include "golden/activations.hpp"
#include "golden/attention.hpp"
#include "golden/axes.hpp"
#include "golden/bivariate.hpp"
#include "golden/compat.hpp"
#include "golden/convolution.hpp"
#include "golden/core.hpp"
#include "golden/elementwise.hpp"
#include "golden/harness.hpp"
#include "golden/linalg.hpp"
#include "golden/loop.hpp"
#include "golden/losses.hpp"
#include "golden/math.hpp"
#include "golden/matmul.hpp"
#include "golden/normalization.hpp"
#include "golden/packed.hpp"
#include "golden/pooling.hpp"
#include "golden/resampling.hpp"
#include "golden/sampling.hpp"
#include "golden/scan.hpp"
#include "golden/scatter.hpp"
#include "golden/solvers.hpp"
#include "golden/sorting.hpp"
#include "golden/statistics.hpp"
#include "golden/strict.hpp"

namespace golden {

/// The areas in four parts, for builds that compile those side by side.
template <int Part, class Platform>
void run_part(Platform& on) {
  if constexpr (Part == 1) {
    core::run(on);
    strict::run(on);
    math::run(on);
    bivariate::run(on);
    sampling::run(on);
    compat::run(on);
  } else if constexpr (Part == 2) {
    matmul::run(on);
    packed::run(on);
    attention::run(on);
    linalg::run(on);
  } else if constexpr (Part == 3) {
    resampling::run(on);
    convolution::run(on);
    scan::run(on);
    scatter::run(on);
    solvers::run(on);
    statistics::run(on);
  } else {
    axes::run(on);
    normalization::run(on);
    activations::run(on);
    elementwise::run(on);
    pooling::run(on);
    losses::run(on);
    sorting::run(on);
    loop::run(on);
  }
}

/// Runs every area's cases. `on.failures()` is then empty if all is well.
template <class Platform>
void run_all(Platform& on) {
  run_part<1>(on);
  run_part<2>(on);
  run_part<3>(on);
  run_part<4>(on);
}

}  // namespace golden
