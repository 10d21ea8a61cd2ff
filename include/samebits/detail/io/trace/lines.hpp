// Cuts a trace into lines of cells, whatever a program that saved it did to the text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/trace/record.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/io/trace/cells.hpp>
#include <samebits/detail/platform/file.hpp>
#include <samebits/detail/platform/text.hpp>

namespace samebits::SAMEBITS_DETAIL {

class trace_lines {
 public:
  static constexpr const char* call = "audit::trace_reader";

  explicit trace_lines(const std::string& path) : path_(path), buffer_(std::size_t{1} << 16U) {
    check_path(call, path);
    if (!file_.open(path, open_for::reading)) fail_on_file(call, "open", path);
    if (const auto facts = file_.facts()) check_size(facts->size());
  }

  /// Moves to the next line that has cells and is no comment. False at the end of the file.
  bool advance() {
    while (read_line()) {
      if (!text_.empty() && text_.front() != '#') return true;
    }
    return false;
  }

  /// The line's cells, with one tab between each two.
  [[nodiscard]] std::string_view text() const noexcept { return text_; }
  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }

  template <class... Parts>
  [[noreturn]] void refuse(std::uint64_t line, Parts... cause) const {
    fail<format_error>(call, printable(path_), ":", line, ": ", cause...);
  }

 private:
  void check_size(std::uint64_t bytes) const {
    if (bytes <= audit::trace_limits::file_bytes) return;
    fail<format_error>(call, printable(path_), ": the file is larger than the limit of ",
                       audit::trace_limits::file_bytes >> 30U, " GiB");
  }

  bool refill() {
    const auto size = file_.read(buffer_.data(), buffer_.size());
    if (!size) fail_on_file(call, "read", path_);
    check_size(bytes_read_ += *size);
    unread_ = {buffer_.data(), *size};
    return *size != 0;
  }

  /// Dropping null bytes turns ASCII in UTF-16 or UTF-32 into ASCII. Any other run of characters
  /// that no cell can hold, such as a byte-order mark, quotes and padding, is one separator.
  bool read_line() {
    text_.clear();
    if (unread_.empty() && !refill()) return false;
    ++number_;
    for (std::size_t length = 0; !unread_.empty() || refill();) {
      std::size_t run = 0;
      while (run < unread_.size() && is_cell_character(unread_[run])) ++run;
      const std::string_view piece = unread_.substr(0, larger<std::size_t>(run, 1));
      unread_.remove_prefix(piece.size());
      length += piece.size();
      if (length > audit::trace_limits::line_bytes) {
        refuse(number_, "the line is longer than the limit of ", audit::trace_limits::line_bytes,
               " bytes");
      }
      const char c = piece.front();
      if (c == '\0') continue;
      const bool ends_line = c == '\r' || (c == '\n' && !after_return_);
      after_return_ = c == '\r';
      if (ends_line) break;
      if (run != 0) {
        text_ += piece;
      } else if (!text_.empty() && text_.back() != '\t') {
        text_ += '\t';
      }
    }
    if (text_.ends_with('\t')) text_.pop_back();
    return true;
  }

  std::string path_;
  descriptor file_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::string text_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t number_ = 0;
  bool after_return_ = false;
};

}  // namespace samebits::SAMEBITS_DETAIL
