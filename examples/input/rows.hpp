// Converts the rows, holding each to the shape and the decimal mark of the others.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "input_error.hpp"
#include "number.hpp"
#include "outline.hpp"
#include "split.hpp"

namespace examples::detail {

/// Sees every number of a file, to make sure that its decimal mark has only one reading.
class decimal_marks {
 public:
  decimal_marks(char stated, std::string_view file)
      : file_(file), stated_(stated), comma_is_decimal_(stated == ',') {}

  void note(std::string_view cell, spelling kind, std::size_t line_number) {
    if (kind == spelling::no_mark) return;
    const char mark = kind == spelling::decimal_comma ? ',' : '.';
    if (mark_ == 0) {
      mark_ = stated_ != 0 ? stated_ : mark;
      first_ = {cell, line_number};
    }
    if (mark != mark_) fail_on_mixed_marks(cell, line_number);
    if (mark == ',' && !comma_is_decimal_) comma_is_decimal_ = !fits_thousands(cell, ",");
  }

  void check_settled() const {
    if (mark_ != ',' || comma_is_decimal_) return;
    throw input_error(file_, first_.number,
                      excerpt(first_.text) +
                          " is ambiguous: add a first line 'decimal=,' if that is a decimal comma, "
                          "or save the file without thousands separators");
  }

 private:
  [[noreturn]] void fail_on_mixed_marks(std::string_view cell, std::size_t line_number) const {
    const std::string other =
        stated_ != 0 ? "the 'decimal=' line"
                     : excerpt(first_.text) + " on line " + std::to_string(first_.number);
    throw input_error(file_, line_number,
                      excerpt(cell) + " conflicts with " + other +
                          "; use one decimal mark and no thousands separators");
  }

  std::string_view file_;
  char stated_;
  bool comma_is_decimal_;
  char mark_ = 0;
  line first_;
};

/// True for the labels that people give a row that sums up the others.
constexpr bool is_summary_label(std::string_view text) {
  constexpr std::array<std::string_view, 7> words = {"total", "sum",    "mean", "average",
                                                     "avg",   "median", "std"};
  return std::any_of(words.begin(), words.end(),
                     [text](std::string_view word) { return equals_ignoring_case(text, word); });
}

class row_parser {
 public:
  row_parser(const outline& parts, char separator, std::string_view file)
      : file_(file),
        separator_(separator),
        first_line_(parts.first_row.number),
        margin_(margin_of(parts.first_row.text, separator)),
        columns_(count_cells(parts.first_row.text, separator)),
        marks_(parts.stated_decimal, file) {}

  [[nodiscard]] std::size_t columns() const { return columns_; }

  /// From now on passes over each column that holds text in `first_row`, and returns which they
  /// are.
  const std::vector<bool>& skip_text_columns(std::string_view first_row) {
    cell_reader cells(first_row, separator_);
    for (std::string_view cell; cells.next(cell);) {
      if (!unquote(cell).empty()) is_text_.push_back(!resembles_number(unquote(cell)));
    }
    return is_text_;
  }

  void append(const line& row, std::vector<double>& values) {
    std::size_t column = 0;
    std::size_t filled = 0;
    cell_reader cells(row.text, separator_);
    for (std::string_view cell; cells.next(cell);) {
      ++column;
      cell = unquote(cell);
      if (cell.empty()) continue;
      if (column <= margin_) fail_on_empty_cell(first_line_, column);
      if (column != margin_ + ++filled) fail_on_empty_cell(row.number, margin_ + filled);
      if (filled > is_text_.size() || !is_text_[filled - 1]) {
        values.push_back(parse_cell(cell, row.number, column));
      } else if (is_number(cell)) {
        throw input_error(file_, first_line_,
                          "column " + std::to_string(column) + " holds text, but on line " +
                              std::to_string(row.number) + " a number; correct one of them");
      } else if (filled == 1 && row.number != first_line_ && is_summary_label(cell)) {
        throw input_error(
            file_, row.number,
            excerpt(cell) +
                " could label a summary of the other rows; remove the row, or rename it");
      }
    }
    if (filled == 0) fail_on_empty_cell(row.number, 1);
    if (filled == columns_) return;
    throw input_error(file_, row.number,
                      counted(filled, "value") + ", but line " + std::to_string(first_line_) +
                          " has " + std::to_string(columns_) + "; every row needs the same number");
  }

  void finish() const { marks_.check_settled(); }

 private:
  double parse_cell(std::string_view cell, std::size_t line_number, std::size_t column) {
    const spelling kind = spelling_of(cell);
    double value = 0;
    if (kind != spelling::invalid && convert(cell, kind, value)) {
      marks_.note(cell, kind, line_number);
      return value;
    }
    const std::string cause =
        kind == spelling::invalid ? why_not_a_number(cell) : "is outside the range of a double";
    throw input_error(file_, line_number,
                      excerpt(cell) + " in column " + std::to_string(column) + ' ' + cause);
  }

  [[noreturn]] void fail_on_empty_cell(std::size_t line_number, std::size_t column) const {
    const bool could_be_index = line_number == first_line_ && column == 1 && columns_ > 1;
    throw input_error(
        file_, line_number,
        empty_column(column) +
            (could_be_index ? " (if it is a pandas header, save with index=False)" : ""));
  }

  std::string_view file_;
  char separator_;
  std::size_t first_line_;
  std::size_t margin_;  // empty columns to the left of the table
  std::size_t columns_;
  decimal_marks marks_;
  std::vector<bool> is_text_;
};

}  // namespace examples::detail
