// libFuzzer's entry to what the tool does with text: see .ci/checks/audit.cmake.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>

#include <samebits/audit/compare_samples.hpp>

#include "tools/pairing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  const tool::metrics file =
      tool::parse_metrics(examples::detail::text_of({bytes, bytes + size}, "f"), "f");
  for (const examples::column& each : file.columns) {
    if (each.filled() > file.rows) std::abort();
  }
  static_cast<void>(tool::left_out(file, file, tool::pair_columns(file, file, {}, {})));

  const std::span<const double> all{file.columns.back().numbers};
  const auto result = samebits::audit::compare_samples(all.first(all.size() / 2),
                                                       all.subspan(all.size() / 2), {.margin = 1});
  for (const auto& test : {result.welch, result.ks, result.tost.value_or(result.ks)}) {
    const bool is_a_chance = test.p_value >= 0 && test.p_value <= 1;
    if (!is_a_chance) std::abort();
  }
  return 0;
} catch (const examples::input_error&) {
  return 0;
} catch (const samebits::argument_error&) {
  return 0;
}
