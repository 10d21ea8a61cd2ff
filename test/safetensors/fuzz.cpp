// For libFuzzer: .ci/checks/llm.cmake shows how to build and run it.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>

#include "safetensors/survive.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!safetensors_test::survives(std::as_bytes(std::span{data, size}))) std::abort();

  // Most changes to a header make its size wrong, so the input is tried with that mended too.
  std::string mended{data, data + size};
  const std::size_t last = mended.find_last_of("} ");
  if (last == std::string::npos || last < 8) return 0;
  const std::uint64_t header = last + 1 - 8;
  std::memcpy(mended.data(), &header, sizeof header);
  if (!safetensors_test::survives(std::as_bytes(std::span{mended}))) std::abort();
  return 0;
}
