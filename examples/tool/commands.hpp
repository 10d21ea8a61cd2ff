// The subcommands. Each prints to standard output, returns the exit status, and throws on trouble.
#pragma once

#include <span>
#include <stdexcept>
#include <string_view>

namespace tool {

/// What follows the subcommand's name.
using arguments = std::span<const std::string_view>;

/// A mistake on the command line.
class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct command {
  std::string_view name;
  std::string_view summary;  ///< One line, for `samebits --help`.
  std::string_view help;     ///< For `samebits NAME --help`. It starts with the usage line.
  int (*run)(arguments);
};

command compare_command();
command diff_command();
command doctor_command();

}  // namespace tool
