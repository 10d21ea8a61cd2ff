// Weak stand-ins for the whole runtime API, so that a program which only mentions a function that
// is not implemented still loads. CMake lists the names in api_names.inc.
#include "common.hpp"

namespace {

[[noreturn]] void stop(const char* name) {
  ptxsim::die(ptxsim::format("unsupported runtime function %s", name));
}

}  // namespace

#define RUNTIME_FUNCTION(name)                            \
  extern "C" {                                            \
  __attribute__((weak)) void name() { stop(#name); }      \
  __attribute__((weak, alias(#name))) void name##_ptsz(); \
  __attribute__((weak, alias(#name))) void name##_ptds(); \
  }

#include "api_names.inc"
