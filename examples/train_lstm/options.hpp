// The command line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "../input/arguments.hpp"

namespace train_lstm {

inline constexpr const char* usage = R"(Usage: train_lstm [FILE] [OPTION]...

Trains a recurrent network to classify rows, and prints the digest of its weights.

  FILE               a table with a sample in each row, or - for standard input
                     (default: examples/data/digits.csv)

These decide the weights:
  --label COLUMN     the name or number of the column with the classes (default: one
                     named label, class or target, or one of words, or the last)
  --width COUNT      values in each time step (default: about as many as there
                     are steps, so the digits are 8 steps of 8)
  --seed SEED        (default: 42)
  --cell CELL        lstm or gru (default: lstm)
  --hidden COUNT     units in the cell (default: 64)
  --batch COUNT      rows in each step (default: 64, or fewer for a small table)
  --shards COUNT     pieces of a batch, which MPI ranks share (default: 1; 4 with MPI)
  --reduction NAME   fixed_tree, exact or fast_atomic (default: fixed_tree);
                     fast_atomic trains twice, and shows the runs drift apart
  --epochs COUNT     stop after this many passes in all (default: 30)
  --steps COUNT      stop after this many steps in all, if that is sooner

These do not:
  --threads COUNT    (default: SAMEBITS_THREADS, or one for each processor)
  --device DEVICE    cpu, or gpu (also cuda) in a build with CUDA (default: cpu)
  --checkpoint FILE  save the state there, as .npz, with each line of progress
  --resume [FILE]    go on from that checkpoint; by default from the file of
                     --checkpoint, or from the start if that is not there yet
  --trace FILE       record each step's loss, gradients and weights, for
                     samebits diff
  --help             this text

The exit status is 2 if the program could not run.
)";

using examples::usage_error;

struct options {
  std::string file;
  std::string label;
  std::size_t width = 0;  // 0, here and for the batch and the threads, stands for the default
  std::uint64_t seed = 42;
  std::string cell = "lstm";
  std::size_t hidden = 64;
  std::size_t batch = 0;
  std::size_t shards = 1;
  std::string reduction = "fixed_tree";
  std::uint64_t epochs = 30;
  std::uint64_t steps = std::numeric_limits<std::uint64_t>::max();
  std::size_t threads = 0;
  bool gpu = false;
  std::string checkpoint;
  std::optional<std::string> resume;
  std::string trace;
  bool help = false;
};

inline std::string one_of(const std::string& name, const std::string& text,
                          std::initializer_list<std::string_view> choices) {
  std::string list;
  for (const std::string_view choice : choices) {
    if (text == choice) return text;
    list.append(list.empty() ? "" : choice == *(choices.end() - 1) ? " or " : ", ").append(choice);
  }
  throw usage_error{name + " takes " + list + ", not '" + text + "'"};
}

inline void set_option(options& chosen, const std::string& name, const std::string& text) {
  const auto value = [&] {
    if (text.empty()) throw usage_error{name + " needs a value after it"};
    return text;
  };
  const auto count = [&](std::uint64_t low, std::uint64_t high) {
    return examples::whole_number(name, value(), low, high);
  };
  // clang-format off
  if (name == "--label") chosen.label = value();
  else if (name == "--width") chosen.width = count(1, 1'000'000);
  else if (name == "--seed") chosen.seed = examples::whole_number(name, value());
  else if (name == "--cell") chosen.cell = one_of(name, value(), {"lstm", "gru"});
  else if (name == "--hidden") chosen.hidden = count(1, 4096);
  else if (name == "--batch") chosen.batch = count(1, 1'000'000);
  else if (name == "--shards") chosen.shards = count(1, 1024);
  else if (name == "--reduction")
    chosen.reduction = one_of(name, value(), {"fixed_tree", "exact", "fast_atomic"});
  else if (name == "--epochs") chosen.epochs = count(0, 1'000'000'000);
  else if (name == "--steps") chosen.steps = examples::whole_number(name, value());
  else if (name == "--threads") chosen.threads = count(0, 4096);
  else if (name == "--device") chosen.gpu = one_of(name, value(), {"cpu", "gpu", "cuda"}) != "cpu";
  else if (name == "--checkpoint") chosen.checkpoint = value();
  else if (name == "--resume") chosen.resume = text;
  else if (name == "--trace") chosen.trace = value();
  else throw usage_error{"unknown option '" + name + "'"};
  // clang-format on
}

/// Beside this file if it is still where it was compiled, and otherwise below the current folder.
inline std::string digits_file() {
  const std::string here = __FILE__;
  const std::string beside = here.substr(0, here.rfind("train_lstm/")) + "data/digits.csv";
  std::error_code ignored;
  return std::filesystem::exists(beside, ignored) ? beside : "examples/data/digits.csv";
}

inline void check_not_overwritten(const std::string& file, const std::string& option,
                                  const std::string& output) {
  std::error_code ignored;
  if (output.empty() || (file != output && !std::filesystem::equivalent(file, output, ignored))) {
    return;
  }
  throw usage_error{option + " would overwrite '" + file + "'"};
}

/// Takes `--name value` and `--name=value`. The last of a repeated option counts. After `--`,
/// everything is a file name.
inline options parse_options(const std::vector<std::string>& arguments, options chosen) {
  bool only_files = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const std::size_t equals = argument.find('=');
    if (only_files || !argument.starts_with('-') || argument == "-") {
      if (argument.empty()) throw usage_error{"the file name is empty"};
      if (!chosen.file.empty()) {
        throw usage_error{"give one file, not both '" + chosen.file + "' and '" + argument + "'"};
      }
      chosen.file = argument == "-" ? "/dev/stdin" : argument;
    } else if (argument == "--") {
      only_files = true;
    } else if (argument == "--help" || argument == "-h") {
      chosen.help = true;
      return chosen;
    } else if (equals != std::string::npos) {
      set_option(chosen, argument.substr(0, equals), argument.substr(equals + 1));
    } else {
      const bool has_value = i + 1 < arguments.size() && !arguments[i + 1].starts_with("--");
      set_option(chosen, argument, has_value ? arguments[++i] : "");
    }
  }
  if (chosen.file.empty()) chosen.file = digits_file();
  if (chosen.resume == "") chosen.resume = chosen.checkpoint;
  if (chosen.resume == "") throw usage_error{"--resume needs a file after it, or --checkpoint"};
  check_not_overwritten(chosen.file, "--checkpoint", chosen.checkpoint);
  for (const std::string& file : {chosen.file, chosen.checkpoint, chosen.resume.value_or("")}) {
    check_not_overwritten(file, "--trace", chosen.trace);
  }
  return chosen;
}

}  // namespace train_lstm
