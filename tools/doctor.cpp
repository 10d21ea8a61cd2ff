// `samebits doctor`: the manifest and the self test, as this program was compiled.
#include "doctor.hpp"

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include <samebits/audit/manifest.hpp>
#include <samebits/audit/self_test.hpp>

#include "commands.hpp"

namespace {

namespace audit = samebits::audit;

/// Adds the device's part to both, and returns why there is none, if there is none.
std::string_view add_device([[maybe_unused]] audit::manifest& run,
                            [[maybe_unused]] audit::self_test_report& report) {
#if defined(SAMEBITS_EXAMPLE_CUDA)
  const std::optional<audit::self_test_report> device = tool::examine_device(run);
  if (!device) {
    return "device: not tested, as there is no usable CUDA device\n"
           "  remedy: if you expect one, check nvidia-smi and CUDA_VISIBLE_DEVICES\n";
  }
  report.device_answers = device->device_answers;
  report.findings.insert(report.findings.end(), device->findings.begin(), device->findings.end());
  return {};
#else
  return "device: not tested, as this program was built without CUDA\n";
#endif
}

}  // namespace

int tool::run_doctor(const doctor_request& request) {
  audit::manifest run = audit::manifest_of();
  audit::self_test_report report = audit::self_test();
  const std::string_view untested = add_device(run, report);

  std::string text = (to_string(run) + '\n' + to_string(report)).append(untested);
  text += !report ? "\nFAILED: the library does not give its pinned bits in this build.\n"
          : report.findings.empty()
              ? "\nThe library gives its pinned bits.\n"
              : "\nThe library gives its pinned bits. The findings are about code outside it.\n";
  static_cast<void>(std::fputs(text.c_str(), stdout));
  if (!report || (request.strict && !report.findings.empty())) return 1;
  return request.needs_device && !untested.empty() ? 77 : 0;
}
