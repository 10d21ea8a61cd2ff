// For libFuzzer: .ci/checks/llm.cmake shows how to build and run it.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "safetensors/survive.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!safetensors_test::survives(std::as_bytes(std::span{data, size}))) std::abort();
  return 0;
}
