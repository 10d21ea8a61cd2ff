// The `samebits` command: see docs/runbook.md.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <samebits/audit/manifest/entries.hpp>
#include <samebits/core/config.hpp>

#include "commands.hpp"
#include "help.hpp"

namespace {

constexpr int trouble = 2;

int print(const char* text) {
  static_cast<void>(std::fputs(text, stdout));  // checked at the end
  return 0;
}

void add_files(CLI::App& command, std::string& a, std::string& b) {
  command.add_option("A", a)->required();
  command.add_option("B", b)->required();
}

/// Each use takes one value, so that the files may follow.
void add_repeated(CLI::App& command, const char* name, std::vector<std::string>& values) {
  command.add_option(name, values)->allow_extra_args(false);
}

/// Sets `scope` to the subcommand, once that is known.
int dispatch(std::vector<std::string> words, std::string& scope) {
  CLI::App app{tool::help::overview};
  app.require_subcommand(0, 1);
  const CLI::Option* const version = app.add_flag("--version");

  tool::doctor_request doctor;
  CLI::App& doctor_command = *app.add_subcommand("doctor", tool::help::doctor);
  doctor_command.add_flag("--strict", doctor.strict);
  doctor_command.add_flag("--device", doctor.needs_device);

  tool::diff_request diff;
  CLI::App& diff_command = *app.add_subcommand("diff", tool::help::diff);
  add_files(diff_command, diff.a, diff.b);
  std::string step;
  const CLI::Option* const from_step = diff_command.add_option("--from-step", step)->take_last();
  diff_command.add_flag("-q,--quiet", diff.quiet);

  tool::compare_request compare;
  CLI::App& compare_command = *app.add_subcommand("compare", tool::help::compare);
  add_files(compare_command, compare.a, compare.b);
  add_repeated(compare_command, "--margin", compare.margins);
  add_repeated(compare_command, "--column", compare.columns);
  compare_command.add_option("--alpha", compare.alpha)->take_last();

  if (words.empty()) throw tool::usage_error{"a command is missing"};
  if (words[0] == "help") words[0] = "--help";
  const std::string first = words[0];
  std::reverse(words.begin(), words.end());  // as CLI11 takes them
  const auto chosen = [&] {
    return app.get_subcommands().empty() ? &app : app.get_subcommands()[0];
  };
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    if (!app.remaining().empty())
      throw tool::usage_error{"there is no command '" + app.remaining()[0] + "'"};
    return print(chosen()->get_description().c_str());
  } catch (const CLI::ParseError& mistake) {
    if (chosen() == &app) throw tool::usage_error{"there is no command '" + first + "'"};
    scope += ' ' + chosen()->get_name();
    const bool lacks_file = mistake.get_name() == "RequiredError";
    throw tool::usage_error{lacks_file ? "it takes two files" : mistake.what()};
  }
  if (version->count() != 0) {
    std::printf("samebits %d.%d.%d (specification %d)\n", SAMEBITS_VERSION_MAJOR,
                SAMEBITS_VERSION_MINOR, SAMEBITS_VERSION_PATCH,
                samebits::audit::specification_version);
    return 0;
  }
  if (chosen() == &app) throw tool::usage_error{"a command is missing"};
  scope += ' ' + chosen()->get_name();
  if (from_step->count() != 0) diff.from_step = step;
  if (diff_command.parsed()) return tool::run_diff(diff);
  return compare_command.parsed() ? tool::run_compare(compare) : tool::run_doctor(doctor);
}

}  // namespace

int main(int argc, char** argv) {
  std::string scope = "samebits";
  std::string complaint;
  try {
    const int status = dispatch({argv + std::min(argc, 1), argv + argc}, scope);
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
