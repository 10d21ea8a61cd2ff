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

/// Runs every area's cases. `on.failures()` is then empty if all is well.
template <class Platform>
void run_all(Platform& on) {
  core::run(on);
  strict::run(on);
  math::run(on);
  bivariate::run(on);
  sampling::run(on);
  compat::run(on);
  matmul::run(on);
  packed::run(on);
  attention::run(on);
  linalg::run(on);
  resampling::run(on);
  convolution::run(on);
  scan::run(on);
  scatter::run(on);
  solvers::run(on);
  statistics::run(on);
  axes::run(on);
  normalization::run(on);
  activations::run(on);
  elementwise::run(on);
  pooling::run(on);
  losses::run(on);
  sorting::run(on);
  loop::run(on);
}

}  // namespace golden
