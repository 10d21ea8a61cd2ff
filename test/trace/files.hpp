// Scratch files for the trace tests, and what is needed to forge a line.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/trace/reader.hpp>

#include "support/scratch.hpp"

namespace test {

inline const std::string version1_trace = SAMEBITS_SOURCE_DIR "/test/trace/version1.trace";

class scratch_file {
 public:
  explicit scratch_file(const std::string& text = "") : path_(folder_.with("trace", text)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string text() const { return contents_of(path_); }

 private:
  scratch_folder folder_;
  std::string path_;
};

inline std::vector<samebits::audit::trace_record> records_of(const std::string& path) {
  samebits::audit::trace_reader reader{path};
  std::vector<samebits::audit::trace_record> records;
  while (std::optional<samebits::audit::trace_record> record = reader.next()) {
    records.push_back(*record);
  }
  return records;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// The text with each line's check made to fit, so that a change reaches the code behind it.
inline std::string resealed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + (line.size() < text.size() ? 1 : 0));
    const std::string_view cells = line.substr(0, line.find("\tcheck="));
    result += cells;
    if (cells != line) {
      samebits::detail::append_hex(result += "\tcheck=", samebits::detail::check_of(cells), 8);
    }
    result += '\n';
  }
  return result;
}

}  // namespace test
