// samebits diff: the command line, and the choice between traces and arrays.
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/diff.hpp>

#include "commands.hpp"
#include "diff_arrays.hpp"

namespace {

constexpr std::string_view diff_help = R"(Usage: samebits diff [OPTION...] A B

Compares the bits in two traces, or in two .npy or .npz files. For traces it names the first
record that differs and lists the manifests' differences. For arrays it lists each that differs.
Where the data is there, it gives the element and the distance in ulps. A trace may be -, for
standard input.

  --from-step N   leave out the records of steps before N
  -q, --quiet     print nothing but errors

Exit status: 0 if they are the same, 1 if they differ, 2 on trouble.
)";

struct diff_request {
  std::vector<std::string> files;
  std::optional<std::uint64_t> from_step;
  bool quiet = false;
};

diff_request parse_diff(tool::arguments words) {
  constexpr std::string_view from_step = "--from-step=";
  diff_request request;
  bool options = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word{words[i]};
    if (!options || !word.starts_with('-') || word == "-") {
      request.files.push_back(word == "-" ? "/dev/stdin" : word);
    } else if (word == "--") {
      options = false;
    } else if (word == "-q" || word == "--quiet") {
      request.quiet = true;
    } else if (word == "--from-step" || word.starts_with(from_step)) {
      if (word == "--from-step") word.append("=").append(++i < words.size() ? words[i] : "");
      request.from_step = samebits::detail::parse_unsigned(word.substr(from_step.size()), 10);
      if (!request.from_step) throw tool::usage_error{"--from-step needs a whole number"};
    } else {
      throw tool::usage_error{"there is no option '" + word + "'"};
    }
  }
  if (request.files.size() != 2) {
    throw tool::usage_error{"it takes 2 files, and got " + std::to_string(request.files.size())};
  }
  return request;
}

tool::verdict diff_files(const diff_request& request) {
  const std::string& a = request.files[0];
  const std::string& b = request.files[1];
  const tool::file_kind kind_a = tool::kind_of(a);
  const tool::file_kind kind_b = tool::kind_of(b);
  if (kind_a == tool::file_kind::other && kind_b == tool::file_kind::other) {
    const samebits::audit::trace_difference found =
        samebits::audit::diff_traces(a, b, {request.from_step.value_or(0)});
    if (request.from_step && found.same && found.agreeing == 0) {
      throw tool::usage_error{"neither trace reaches step " + std::to_string(*request.from_step)};
    }
    return {found.same, to_string(found)};
  }
  if (request.from_step) throw tool::usage_error{"--from-step applies only to traces"};
  return tool::diff_array_files(a, kind_a, b, kind_b);
}

int run_diff(tool::arguments words) {
  const diff_request request = parse_diff(words);
  const tool::verdict found = diff_files(request);
  if (!request.quiet) static_cast<void>(std::fputs(found.text.c_str(), stdout));
  return found.same ? 0 : 1;
}

}  // namespace

tool::command tool::diff_command() {
  return {"diff", "find where two traces, or two .npy or .npz files, differ", diff_help, run_diff};
}
