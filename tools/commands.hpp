// The subcommands. Each prints to standard output, returns the exit status, and throws on trouble.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace tool {

/// A mistake on the command line.
class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct doctor_request {
  bool strict = false;
  bool needs_device = false;
};

struct diff_request {
  std::string a, b;
  std::optional<std::string> from_step;
  bool quiet = false;
};

struct compare_request {
  std::string a, b;
  std::vector<std::string> columns;
  std::vector<std::string> margins;
  std::string alpha = "0.05";
};

int run_doctor(const doctor_request& request);
int run_diff(const diff_request& request);
int run_compare(const compare_request& request);

}  // namespace tool
