// For libFuzzer: any bytes are a trace, or are refused as a damaged one.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include <samebits/audit/diff.hpp>

#include "trace/files.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string text(bytes, bytes + size);
  for (const std::string& variant : {text, test::resealed(text)}) {
    const test::scratch_file file{variant};
    try {
      if (to_string(samebits::audit::diff_traces(file.path(), test::version1_trace)).empty() ||
          !samebits::audit::diff_traces(file.path(), file.path()).same) {
        std::abort();
      }
    } catch (const samebits::format_error& failure) {
      if (std::string{failure.what()}.find(file.path() + ':') == std::string::npos) std::abort();
    }
  }
  return 0;
}
