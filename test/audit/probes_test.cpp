// The probes of the floating-point mode. Those of the flags need other builds: see flags.cpp.
#include <doctest/doctest.h>

#include <cfenv>

#include <samebits/detail/audit/self_test/probes.hpp>

#include "support/fp_modes.hpp"

namespace audit_probes_test {

TEST_CASE("self_test: a changed floating-point mode is found, and is not taken for a flag") {
  namespace cases = samebits::detail::self_test;
  using samebits::audit::symptom;
  for (const test::fp_mode& mode :
       {test::fp_modes[0], test::fp_modes[1], test::fp_modes[2], test::fp_modes[3],
        test::fp_mode{"toward zero", FE_TOWARDZERO, false}}) {
    const test::in_mode scope{mode};
    CHECK(cases::host_symptoms<cases::this_file>() ==
          ((mode.flushes ? cases::bit_of(symptom::flushed) : 0) |
           (mode.rounding != FE_TONEAREST ? cases::bit_of(symptom::misrounded) : 0)));
    CHECK(test::current_mode() == mode);
  }
}

}  // namespace audit_probes_test
