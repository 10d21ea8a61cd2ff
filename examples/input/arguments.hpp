// The examples' command lines, and their way to end with an error.
#pragma once

#include <unistd.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <limits>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace examples {

class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The value of digits with an optional power of ten, as in 5e9, if it fits.
inline std::optional<std::uint64_t> parse_whole(std::string_view text) {
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  std::uint64_t value = 0;
  std::uint8_t zeros = 0;
  std::from_chars_result read = std::from_chars(begin, end, value);
  if (read.ec == std::errc{} && read.ptr != end && (*read.ptr == 'e' || *read.ptr == 'E')) {
    read = std::from_chars(read.ptr + 1, end, zeros);
  }
  if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;
  for (; zeros != 0; --zeros) {
    if (value > std::numeric_limits<std::uint64_t>::max() / 10) return std::nullopt;
    value *= 10;
  }
  return value;
}

/// `--name value` or `--name=value`.
struct option {
  std::string name;
  std::string value;
  bool has_value = false;

  [[nodiscard]] const std::string& text() const {
    if (value.empty()) throw usage_error{name + " needs a value after it"};
    return value;
  }

  [[nodiscard]] std::uint64_t number(
      std::uint64_t low = 0, std::uint64_t high = std::numeric_limits<std::uint64_t>::max()) const {
    if (!has_value) throw usage_error{name + " needs a value after it"};
    const std::optional<std::uint64_t> whole = parse_whole(value);
    if (whole && *whole >= low && *whole <= high) return *whole;
    throw usage_error{name + " takes a whole number from " + std::to_string(low) + " to " +
                      std::to_string(high) + ", not '" + value + "'"};
  }

  [[nodiscard]] const std::string& one_of(std::initializer_list<std::string_view> choices) const {
    std::string list;
    for (const std::string_view choice : choices) {
      if (text() == choice) return value;
      list.append(list.empty()                     ? ""
                  : choice == *(choices.end() - 1) ? " or "
                                                   : ", ")
          .append(choice);
    }
    throw usage_error{name + " takes " + list + ", not '" + value + "'"};
  }

  [[nodiscard]] usage_error unknown() const { return usage_error{"unknown option '" + name + "'"}; }
};

struct command_line {
  std::vector<option> options;
  std::string file;  // empty if there is none
  bool help = false;
};

/// The names of options that do not follow the rule for values.
struct special_options {
  std::optional<std::string_view> flag;       ///< takes none
  std::optional<std::string_view> free_text;  ///< takes the next word, even one that starts with --
};

/// `-` is standard input. After `--`, everything is a file name.
inline command_line split_arguments(const std::vector<std::string>& arguments,
                                    const special_options& special = {}) {
  command_line line;
  bool only_files = false;
  for (std::size_t i = 0; i < arguments.size() && !line.help; ++i) {
    const std::string& argument = arguments[i];
    const std::size_t equals = argument.find('=');
    if (only_files || !argument.starts_with('-') || argument == "-") {
      if (argument.empty()) throw usage_error{"the file name is empty"};
      if (!line.file.empty()) {
        throw usage_error{"give one file, not both '" + line.file + "' and '" + argument + "'"};
      }
      line.file = argument == "-" ? "/dev/stdin" : argument;
    } else if (argument == "--") {
      only_files = true;
    } else if (argument == "--help" || argument == "-h") {
      line.help = true;
    } else if (equals != std::string::npos) {
      line.options.push_back({argument.substr(0, equals), argument.substr(equals + 1), true});
    } else {
      const bool has_value = i + 1 < arguments.size() && argument != special.flag &&
                             (argument == special.free_text || !arguments[i + 1].starts_with("--"));
      line.options.push_back({argument, has_value ? arguments[++i] : "", has_value});
    }
  }
  return line;
}

/// Beside the sources if they are still where they were compiled, or else below the current folder.
inline std::string digits_file() {
  const std::string here = __FILE__;
  const std::string beside = here.substr(0, here.rfind("input/")) + "data/digits.csv";
  return ::access(beside.c_str(), F_OK) == 0 ? beside : "examples/data/digits.csv";
}

inline void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::runtime_error{"cannot write the output"};
  }
}

/// Returns the exit status: that of `run(command_line)`, 0 after --help, or 2 after an error.
template <class Run>
int run_program(const char* name, const char* usage, int argc, char** argv, const Run& run,
                const special_options& special = {}) {
  std::string complaint;
  try {
    const command_line line = split_arguments({argv + 1, argv + argc}, special);
    if (line.help) std::printf("%s", usage);
    const int status = line.help ? 0 : run(line);
    flush_output();
    return status;
  } catch (const usage_error& failure) {
    complaint = std::string{failure.what()} + "; see --help";
  } catch (const std::bad_alloc&) {
    complaint = "out of memory";
  } catch (const std::exception& failure) {
    complaint = failure.what();
  }
  static_cast<void>(std::fprintf(stderr, "%s: %s\n", name, complaint.c_str()));
  return 2;
}

}  // namespace examples
