// Checks a trace's lines and takes their cells apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/audit/trace/record.hpp>
#include <samebits/detail/io/trace/cells.hpp>
#include <samebits/detail/io/trace/lines.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Each `take` consumes the line's next cell, which must have that key.
class trace_parser {
 public:
  /// Reads up to the signature, above which a spreadsheet may have put a title.
  explicit trace_parser(const std::string& path) : lines_(std::make_unique<trace_lines>(path)) {
    constexpr int most_title_lines = 16;
    int titles = 0;
    for (; titles <= most_title_lines && lines_->advance(); ++titles) {
      if (!lines_->text().starts_with(trace_signature)) continue;
      const std::string_view version = lines_->text().substr(trace_signature.size());
      if (version == trace_version) return;
      refuse("the trace has format version ", version.substr(0, 20), ", and this release reads ",
             trace_version);
    }
    if (titles == 0) lines_->refuse(1, "the file is empty");
    lines_->refuse(1, "the file is no trace: it does not start with ", trace_signature,
                   trace_version);
  }

  /// Moves to the next line, and verifies its check. False at the end of the file, or at a last
  /// line that a crash has cut short.
  bool advance() {
    if (!lines_->advance()) return false;
    const std::string_view text = lines_->text();
    const std::size_t key = text.find(check_key);
    const std::string_view check =
        key == std::string_view::npos ? "" : text.substr(key + check_key.size());
    if (check.size() < check_digits) {
      const std::uint64_t unchecked = line();
      const bool was_end = text.starts_with('e');
      if (lines_->advance()) {
        lines_->refuse(unchecked, "the line is cut short or foreign: it lacks its check cell");
      }
      cut_line_ = was_end ? 0 : unchecked;
      return false;
    }
    // Cells to the right are somebody's notes, unless they are the next line.
    if (check.find(check_key) != std::string_view::npos) refuse("two lines have run together");
    rest_ = text.substr(0, key);
    if (parse_unsigned(check.substr(0, check.find('\t')), 16) != check_of(rest_)) {
      refuse("the line was changed or damaged: its check does not match");
    }
    return true;
  }

  /// Whether any line follows, even a damaged one.
  bool skip_line() { return lines_->advance(); }

  [[nodiscard]] std::uint64_t line() const noexcept { return lines_->number(); }

  /// The number of the last line if it was cut short, and otherwise 0.
  [[nodiscard]] std::uint64_t cut_line() const noexcept { return cut_line_; }

  [[nodiscard]] bool has(std::string_view key) const noexcept {
    return rest_.starts_with(key) && rest_.substr(key.size()).starts_with('=');
  }

  std::string_view take(std::string_view key) {
    const std::string_view cell = rest_.substr(0, rest_.find('\t'));
    if (!has(key)) refuse("expected the cell ", key, "= but found \"", cell.substr(0, 40), "\"");
    rest_.remove_prefix(smaller(cell.size() + 1, rest_.size()));
    return cell.substr(key.size() + 1);
  }

  void end_line() const {
    if (!rest_.empty()) refuse("unexpected cell \"", rest_.substr(0, 40), "\"");
  }

  std::uint64_t take_unsigned(std::string_view key, int base = 10) {
    return valid(parse_unsigned(take(key), base), key);
  }

  double take_real(std::string_view key, bool as_float) {
    return valid(parse_real(take(key), as_float), key);
  }

  std::string take_text(std::string_view key) {
    std::string text = valid(percent_decoded(take(key)), key);
    if (text.size() > audit::trace_limits::name_bytes) {
      refuse("the ", key, " is longer than the limit of ", audit::trace_limits::name_bytes,
             " bytes");
    }
    return text;
  }

  audit::element_type take_type() { return valid(element_type_named(take("type")), "type"); }

  std::vector<std::size_t> take_shape() {
    std::string_view text = take("shape");
    std::vector<std::size_t> shape;
    for (bool more = text != "scalar"; more;) {
      const std::size_t cross = text.find('x');
      shape.push_back(valid(parse_unsigned(text.substr(0, cross), 10), "shape"));
      more = cross != std::string_view::npos;
      text.remove_prefix(more ? cross + 1 : 0);
    }
    if (shape.size() > audit::trace_limits::rank || !element_count(shape)) {
      refuse("the shape is too large");
    }
    return shape;
  }

  /// Appends elements of `size` bytes.
  void take_data(std::size_t size, std::vector<std::byte>& data) {
    std::string_view digits = take("data");
    if (digits.size() % (2 * size) != 0) refuse("the data ends within an element");
    std::size_t at = data.size();
    data.resize(at + digits.size() / 2);
    for (; !digits.empty(); digits.remove_prefix(2 * size), at += size) {
      const std::uint64_t bits = valid(parse_unsigned(digits.substr(0, 2 * size), 16), "data");
      __builtin_memcpy(&data[at], &bits, size);
    }
  }

  template <class... Parts>
  [[noreturn]] void refuse(Parts... cause) const {
    lines_->refuse(larger<std::uint64_t>(line(), 1), cause...);
  }

 private:
  template <class T>
  [[nodiscard]] T valid(std::optional<T> value, std::string_view key) const {
    if (!value) refuse("the value of ", key, "= is not valid");
    return std::move(*value);
  }

  std::unique_ptr<trace_lines> lines_;  // so that `rest_` survives a move
  std::string_view rest_;
  std::uint64_t cut_line_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
