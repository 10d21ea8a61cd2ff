// `samebits diff`: the choice between traces and arrays.
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include <samebits/audit/diff.hpp>

#include "commands.hpp"
#include "diff_arrays.hpp"

namespace {

tool::verdict diff_files(const tool::diff_request& request) {
  const std::string a = request.a == "-" ? "/dev/stdin" : request.a;
  const std::string b = request.b == "-" ? "/dev/stdin" : request.b;
  const std::optional<std::uint64_t> step =
      samebits::detail::parse_unsigned(request.from_step.value_or("0"), 10);
  if (!step) throw tool::usage_error{"--from-step needs a whole number"};
  const tool::file_kind kind_a = tool::kind_of(a);
  const tool::file_kind kind_b = tool::kind_of(b);
  if (kind_a == tool::file_kind::other && kind_b == tool::file_kind::other) {
    const samebits::audit::trace_difference found = samebits::audit::diff_traces(a, b, {*step});
    if (request.from_step && found.same && found.agreeing == 0) {
      throw tool::usage_error{"neither trace reaches step " + std::to_string(*step)};
    }
    return {found.same, to_string(found)};
  }
  if (request.from_step) throw tool::usage_error{"--from-step applies only to traces"};
  return tool::diff_array_files(a, kind_a, b, kind_b);
}

}  // namespace

int tool::run_diff(const diff_request& request) {
  const verdict found = diff_files(request);
  if (!request.quiet) static_cast<void>(std::fputs(found.text.c_str(), stdout));
  return found.same ? 0 : 1;
}
