// libFuzzer's entry to what the tool does with text and safetensors: see .ci/checks/audit.cmake.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>

#include <samebits/audit/compare_samples.hpp>

#include "tools/pairing.hpp"
#include "tools/safetensors.hpp"

namespace {

void read_as_safetensors(std::span<const std::byte> bytes) try {
  const auto source = std::make_shared<samebits::detail::npz::byte_source>("f", bytes);
  std::size_t total = 0;
  for (const auto& [name, load] : tool::safetensors::open(source))
    total += load().data.bytes().size();
  if (total > bytes.size()) std::abort();
} catch (const samebits::format_error&) {
  return;
} catch (const examples::input_error&) {
  return;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  read_as_safetensors(std::as_bytes(std::span{bytes, size}));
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
