// The numbers on the command line of `samebits compare`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/core/strict.hpp>

#include "commands.hpp"
#include "input/number.hpp"

namespace tool {

struct margin_option {
  std::optional<std::string> column;  ///< none for all
  double size = 0;
  bool percent = false;
};

/// A column's own margin goes before one for all, and a later one before an earlier.
inline const margin_option* margin_for(const std::vector<margin_option>& margins,
                                       const std::string& name) {
  const margin_option* best = nullptr;
  for (const margin_option& margin : margins) {
    if (margin.column ? *margin.column == name : best == nullptr || !best->column) best = &margin;
  }
  return best;
}

inline double positive_number(std::string_view option, std::string_view text) {
  const examples::detail::reading read = examples::detail::read_plain(text);
  if (read.kind != examples::detail::cell_kind::number || read.mark == ',' ||
      samebits::strict{read.value} <= 0) {
    throw usage_error{std::string{option} + " takes a positive number such as 0.01, not '" +
                      std::string{text} + "'"};
  }
  return read.value;
}

inline margin_option parse_margin(std::string_view text) {
  margin_option margin;
  if (const std::size_t sign = text.rfind('='); sign != std::string_view::npos) {
    margin.column = text.substr(0, sign);
    text.remove_prefix(sign + 1);
  }
  margin.percent = text.ends_with('%');
  if (margin.percent) text.remove_suffix(1);
  margin.size = positive_number("--margin", text);
  return margin;
}

}  // namespace tool
