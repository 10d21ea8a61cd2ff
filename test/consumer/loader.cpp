// Changes the settings, and only then loads the shared library that its argument names.
#include <dlfcn.h>

#include <cstdlib>

#include <samebits/reduction/policies.hpp>
#include <samebits/simd/isa.hpp>

#include "consumer.hpp"

int main(int argc, char** argv) {
  samebits::enable_determinism();
  samebits::limit_isa(samebits::isa::scalar);
  void* const plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (plugin == nullptr) return EXIT_FAILURE;
  const auto sees_the_switches = reinterpret_cast<decltype(&plugin_sees_the_switches)>(
      dlsym(plugin, "plugin_sees_the_switches"));
  return sees_the_switches() ? EXIT_SUCCESS : EXIT_FAILURE;
}
