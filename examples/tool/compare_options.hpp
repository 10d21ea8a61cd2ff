// The command line of `samebits compare`.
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

struct compare_options {
  std::vector<std::string> paths;
  std::vector<std::string> columns;
  std::vector<margin_option> margins;
  double alpha = 0.05;

  /// A column's own margin goes before one for all, and a later one before an earlier.
  [[nodiscard]] const margin_option* margin_for(const std::string& name) const {
    const margin_option* best = nullptr;
    for (const margin_option& margin : margins) {
      if (margin.column ? *margin.column == name : best == nullptr || !best->column) best = &margin;
    }
    return best;
  }
};

inline double positive_number(std::string_view option, std::string_view text) {
  namespace input = examples::detail;
  const input::spelling kind = input::spelling_of(text);
  double value = 0;
  if (kind == input::spelling::invalid || kind == input::spelling::decimal_comma ||
      !input::convert(text, kind, value) || samebits::strict{value} <= 0) {
    throw usage_error{std::string{option} + " takes a positive number such as 0.01, not '" +
                      std::string{text} + "'"};
  }
  return value;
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

inline compare_options parse_compare_options(arguments words) {
  compare_options options;
  bool only_paths = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (only_paths || !word.starts_with('-')) {
      options.paths.emplace_back(word);
      continue;
    }
    const std::string option{word.substr(0, word.find('='))};
    const auto value = [&] {
      if (option != word) return word.substr(option.size() + 1);
      if (++i == words.size()) throw usage_error{option + " needs a value"};
      return words[i];
    };
    if (word == "--") {
      only_paths = true;
    } else if (option == "--margin") {
      options.margins.push_back(parse_margin(value()));
    } else if (option == "--column") {
      options.columns.emplace_back(value());
    } else if (option == "--alpha") {
      options.alpha = positive_number(option, value());
      if (samebits::strict{options.alpha} >= 0.5) throw usage_error{"--alpha must be below 0.5"};
    } else {
      throw usage_error{"there is no option '" + option + "'"};
    }
  }
  if (options.paths.size() != 2) {
    throw usage_error{"it takes two files, not " + std::to_string(options.paths.size())};
  }
  return options;
}

}  // namespace tool
