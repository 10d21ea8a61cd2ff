// libFuzzer's entry to what `samebits compare` does with a text file: see .ci/checks/audit.cmake.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include <samebits/audit/compare_samples.hpp>

#include "input/read_table.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  const examples::table table = examples::parse_table({reinterpret_cast<const char*>(bytes), size},
                                                      "f", {.skip_text_columns = true});
  if (table.values.size() != table.rows * table.columns) std::abort();
  if (!table.names.empty() && table.names.size() != table.columns) std::abort();

  const std::span<const double> all{table.values};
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
