// The `samebits` command: see docs/runbook.md.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/manifest/entries.hpp>
#include <samebits/core/config.hpp>

#include "commands.hpp"

namespace {

constexpr int trouble = 2;

std::vector<tool::command> all_commands() {
  return {
      tool::doctor_command(),
      tool::diff_command(),
      tool::compare_command(),
  };
}

std::string overview() {
  std::string text = "Usage: samebits COMMAND [ARGUMENT...]\n\n";
  for (const tool::command& command : all_commands()) {
    text += "  " + std::string{command.name}.append(10 - command.name.size(), ' ');
    text.append(command.summary) += '\n';
  }
  return text + "\n'samebits COMMAND --help' tells more, and 'samebits --version' the release.\n";
}

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h"; }

int print(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));  // checked at the end
  return 0;
}

/// Sets `scope` to the subcommand, once that is known.
int dispatch(tool::arguments words, std::string& scope) {
  if (words.empty()) throw tool::usage_error{"a command is missing"};
  if (words[0] == "--version") {
    std::printf("samebits %d.%d.%d (specification %d)\n", SAMEBITS_VERSION_MAJOR,
                SAMEBITS_VERSION_MINOR, SAMEBITS_VERSION_PATCH,
                samebits::audit::specification_version);
    return 0;
  }
  const bool help = words[0] == "help" || asks_for_help(words[0]);
  if (help) words = words.subspan(1);
  if (words.empty()) return print(overview());

  for (const tool::command& command : all_commands()) {
    if (command.name != words[0]) continue;
    scope.append(" ").append(command.name);
    const auto options_end = std::find(words.begin(), words.end(), "--");
    if (help || std::any_of(words.begin(), options_end, asks_for_help)) return print(command.help);
    return command.run(words.subspan(1));
  }
  throw tool::usage_error{"there is no command '" + std::string{words[0]} + "'"};
}

}  // namespace

int main(int argc, char** argv) {
  std::string scope = "samebits";
  std::string complaint;
  try {
    const std::vector<std::string_view> words(argv + std::min(argc, 1), argv + argc);
    const int status = dispatch(words, scope);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    complaint = "cannot write to standard output";
  } catch (const tool::usage_error& mistake) {
    complaint = mistake.what() + ("\nTry '" + scope + " --help'.");
  } catch (const std::exception& failure) {
    complaint = failure.what();
    // The library names its own call, which means nothing here.
    if (complaint.starts_with("samebits::")) complaint.erase(0, complaint.find(": ") + 2);
  }
  static_cast<void>(std::fflush(stdout));
  static_cast<void>(std::fprintf(stderr, "%s: %s\n", scope.c_str(), complaint.c_str()));
  return trouble;
}
