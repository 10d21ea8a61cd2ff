// The command line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "../input/arguments.hpp"
#include "outcome.hpp"

namespace reproduce {

inline constexpr std::string_view usage =
    R"(Usage: reproduce [FILE | --n COUNT] [--seed SEED] [--runs RUNS]

Weights each value by a seeded draw from [-1, 1), and sums them many times under
every reduction, schedule and instruction set, and on the GPU if there is one.

  FILE         a table of numbers, or - for standard input
               (default: examples/data/digits.csv)
  --n COUNT    generated values instead, as in 1000 or 5e9; they are made and
               summed 64 MiB at a time, so they need not fit in memory
  --seed SEED  of the weights and the generated values (default: 55)
  --runs RUNS  sums for each row (default: as many as fit in 50 ms, at least 3)
  --help       this text

Columns:
  distinct     how many different results the runs gave
  bits         the most frequent result, a double
  error        the greatest distance from the exact sum, in steps between doubles
  GB/s         of the fastest sum, without the weighting

The exit status is 1 if fixed_tree or exact gave more than one result, and 2 if
the program could not run.
)";

struct options {
#if defined(SAMEBITS_SOURCE_DIR)
  std::string file = SAMEBITS_SOURCE_DIR "/examples/data/digits.csv";
#else
  std::string file = "examples/data/digits.csv";
#endif
  std::optional<std::uint64_t> count;
  // Two threads mostly swap neighbouring parts of the sum. With this seed, on the default file,
  // most such swaps change a rounding that lasts to the end.
  std::uint64_t seed = 55;
  std::size_t runs = 0;
  bool help = false;
};

using examples::usage_error;

inline void set_option(options& chosen, const std::string& name, std::string_view text) {
  if (name == "--runs") {
    chosen.runs = examples::whole_number(name, text, 1, max_runs);
  } else if (name == "--seed") {
    chosen.seed = examples::whole_number(name, text);
  } else {
    chosen.count = examples::whole_number(name, text);
  }
}

/// Takes `--name value` and `--name=value`. After `--`, everything is a file name.
inline options parse_options(const std::vector<std::string_view>& arguments) {
  options chosen;
  std::vector<std::string> files;
  std::set<std::string> given;
  bool only_files = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    const std::string name{argument.substr(0, argument.find('='))};
    if (only_files || !argument.starts_with('-')) {
      files.emplace_back(argument);
    } else if (argument == "--") {
      only_files = true;
    } else if (argument == "-") {
      files.emplace_back("/dev/stdin");
    } else if (argument == "--help" || argument == "-h") {
      chosen.help = true;
      return chosen;
    } else if (name != "--n" && name != "--seed" && name != "--runs") {
      throw usage_error{"unknown option '" + std::string{argument} + "'"};
    } else if (!given.insert(name).second) {
      throw usage_error{name + " is given twice"};
    } else if (name != argument) {
      set_option(chosen, name, argument.substr(name.size() + 1));
    } else if (++i < arguments.size()) {
      set_option(chosen, name, arguments[i]);
    } else {
      throw usage_error{name + " needs a number after it"};
    }
  }
  if (files.empty()) return chosen;
  if (files.size() > 1) {
    throw usage_error{"give one file, not both '" + files[0] + "' and '" + files[1] + "'"};
  }
  if (chosen.count) throw usage_error{"give --n or the file '" + files[0] + "', not both"};
  if (files[0].empty()) throw usage_error{"the file name is empty"};
  chosen.file = files[0];
  return chosen;
}

}  // namespace reproduce
