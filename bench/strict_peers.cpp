#include <vector>

#include <samebits/core/strict.hpp>

#include "strict_loops.hpp"

namespace bench {

template <class Real>
std::vector<real_loop<Real>> native_loops() {
  return real_loops<Real, 3>::all();
}

template std::vector<real_loop<float>> native_loops();
template std::vector<real_loop<double>> native_loops();
template std::vector<real_loop<samebits::strict<float>>> native_loops();
template std::vector<real_loop<samebits::strict<double>>> native_loops();

}  // namespace bench
