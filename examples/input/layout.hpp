// Finds a table's separator, header and first row, or stops where the file has two readings.
#pragma once

#include <tuple>

#include "input_error.hpp"
#include "split.hpp"

namespace examples::detail {

/// Without a limit, prose that ends in a page number would read as a table of one value.
inline constexpr std::size_t max_headings = 20;

struct layout {
  char separator = 0;
  char decimal = 0;  // from a "decimal=" line
  cells names;       // of the header, or none
  cells headings;    // all lines above the rows
  line first;        // row
};

/// Reads a line such as "sep=;" into `setting`, if `key` starts it.
inline bool read_setting(const line& given, std::string_view key, std::string_view allowed,
                         char& setting) {
  std::string_view text = given.text.substr(given.text.starts_with('"') ? 1 : 0);
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (!is_one_of(text.substr(0, key.size()), {key})) return false;
  text.remove_prefix(key.size());
  if (text.starts_with(' ') && !trim(text).empty()) text = trim(text);
  if (text.empty() || !contains(allowed, text[0]) || has_content(text.substr(1))) {
    given.refuse("is not supported; it takes one of " + excerpt(allowed));
  }
  setting = text[0];
  return true;
}

inline bool is_all_values(const cells& row) {
  return count(row, is_number) != 0 && count(row, is_word) == 0;
}

/// A row of values shows its own separator. Text can hold anything, so there a line above shows it.
inline char separator_of(const std::vector<line>& head, std::size_t at) {
  const std::string_view text = head[at].text;
  for (const char c : {';', '\t', ' ', ','}) {  // a comma may be a decimal mark
    // One stray semicolon after "1,2" must not turn two columns into decimals.
    const bool is_stray = width_of(split(text, c)) == 1 && !contains(head.back().text, c);
    if (split(trim(text), c).size() > 1 && is_all_values(split(text, c)) && !is_stray) return c;
  }
  char first = 0;
  for (const char c : {';', '\t', ',', ' '}) {
    const std::size_t size = split(text, c).size();
    const auto fits = [&](const line& above) { return split(above.text, c).size() == size; };
    if (size > 1 && std::any_of(head.data(), &head[at], fits)) return c;
    if (first == 0 && width_of(split(trim(text), c)) > 1) first = c;
  }
  return first == 0 ? ',' : first;
}

/// True if a line above the row `model` is one too, perhaps with gaps or a mistyped value.
inline bool is_row(std::string_view text, const cells& model, char separator) {
  const bool alone = count(model, is_filled) == 1 && separator == ',' && !contains(text, ',');
  const cells row = split(text, separator);
  const std::size_t filled = count(row, is_filled);
  const bool is_all_names =
      filled > 1 && count(row, is_word) == filled && row.size() == model.size();
  const bool is_near =
      2 * count(row, resembles_number) >= filled && 2 * filled >= count(model, is_filled);
  if (filled == 0 || (is_near && !is_all_names)) return true;
  if (alone) {  // no neighbour gives "O.5" or "about 3" away, while "x1" and "Run 3" are headings
    const std::string rest{row[0].substr(1)};
    const reading last = read_plain(row[0].substr(row[0].find(' ') + 1));
    return (contains("OolI", row[0][0]) && is_number('0' + rest)) ||
           (is_number(rest) && rest.find_first_of(".,-") != npos) ||
           (last.kind == cell_kind::number && (last.mark != 0 || to_lower(row[0][0]) == row[0][0]));
  }
  if (row.size() != model.size() && width_of(row) != width_of(model)) return false;
  // Any title splits at spaces, so one number among its words says little.
  return (separator != ' ' && count(row, is_number) != 0) ||
         std::equal(row.data(), row.data() + width_of(row), model.begin(),
                    [](auto cell, auto below) { return !is_word(cell) || is_word(below); });
}

/// "Weight, kg" is one phrase unless the rows space their commas too.
inline bool is_phrase(std::string_view text, std::string_view row) {
  return width_of(split(text, ',')) == 2 && !contains(text, '"') && text.find(", ") != npos &&
         row.find(", ") == npos;
}

/// Decides whether the commas of rows such as "1,5" part columns, and refuses "1,234.5".
inline char settle_commas(const layout& parts, bool has_two_names) {
  const std::string mark(1, parts.separator);
  const auto is_item = [](std::string_view item) {
    return !contains(item, '.') && is_number(item.substr(0, item.find_last_not_of(',') + 1));
  };
  bool numbers = mark == "," && parts.decimal != '.';  // each row could be one number,
  bool lists = numbers;                                // or a list such as "1,5, 2,5",
  bool thousands = true;                               // or a number in groups,
  bool suggested = false;                              // which "255,128,100" does not suggest
  std::size_t without_comma = 0;
  std::size_t shortest = npos;  // of what follows the comma
  std::size_t longest_with_zero = 0;
  line example = parts.first;
  for (line row = parts.first; row && (numbers || lists || thousands); row = row.next()) {
    const std::string_view text = trim(row.text);
    const cells items = lists ? split(text, ' ') : cells{};
    numbers = numbers && is_item(text) && !text.ends_with(',');
    lists = lists && items.size() > 1 && count(items, is_item) == items.size() &&
            width_of(split(text, ',')) > items.size();
    thousands = thousands && fits_thousands(text, mark);
    suggested =
        suggested || contains(text, mark == "," ? '.' : ',') || text.find(mark + '0') != npos;
    if (!contains(example.text, ',')) example = row;
    if (!contains(text, ',')) {
      ++without_comma;
      continue;
    }
    std::string_view decimals = text.substr(text.find(',') + 1);
    const bool starts_with_zero = decimals.starts_with('0');
    const std::size_t digits = skip_digits(decimals);
    shortest = std::min(shortest, digits);
    if (starts_with_zero) longest_with_zero = std::max(longest_with_zero, digits);
  }
  if (shortest == npos && mark == ",") return ',';
  // One line without a comma could be a short row. The "05" of "1,05" is no zero-padded integer if
  // another line has "2,5".
  if (numbers && (parts.decimal == ',' || without_comma > 1 || longest_with_zero > shortest))
    return no_separator;
  if (numbers && has_two_names) return ',';
  if (numbers || lists) {
    example.refuse(
        "is ambiguous: if the commas separate columns, add a first line 'sep=,'; if they are "
        "decimal commas, " +
        std::string(numbers ? "add a first line 'decimal=,'"
                            : "put semicolons between the numbers"));
  }
  if (!thousands || !suggested) return parts.separator;
  parts.first.refuse("is ambiguous: add a first line 'sep=" + mark +
                     "' if it is several columns, or save the file without thousands separators");
}

/// The names in the line above the rows, or none if it is a title.
inline cells names_in(std::string_view text, const layout& parts) {
  const cells row = split(parts.first.text, parts.separator);
  cells names = split(text, parts.separator);
  // R gives its row labels no cell in the header.
  const bool has_labels = text.starts_with('"') && parts.first.text.starts_with("\"1\"");
  if (width_of(names) < width_of(row) &&
      count(names, is_filled) + (has_labels ? 1 : 0) == count(row, is_filled)) {
    names.insert(names.begin(), width_of(row) - width_of(names), "");
  }
  const bool is_title = parts.separator == ' ' ||
                        (parts.separator == ',' && is_phrase(text, parts.first.text)) ||
                        (count(names, is_filled) <= 1 && width_of(names) < width_of(row));
  if (!is_title || width_of(names) == width_of(row)) return names;
  return row.size() == 1 ? split(text, no_separator) : cells{};
}

inline layout find_layout(std::string_view text, std::string_view file) {
  layout parts;
  std::vector<line> head;
  for (line each = line{file, text}.next(); each && head.size() <= max_headings;
       each = each.next()) {
    if (!read_setting(each, "sep=", ",;|\t ", parts.separator) &&
        !read_setting(each, "decimal=", ".,", parts.decimal)) {
      head.push_back(each);
    }
  }
  if (head.empty()) throw input_error(file, "holds no numbers");

  // A title, too, may hold a number. So start from the surest row, and go up from there.
  const char stated = parts.separator;
  std::size_t at = 0;
  int best = 0;
  for (std::size_t i = 0; i < head.size() && best < 4; ++i) {
    const char separator = stated != 0 ? stated : separator_of(head, i);
    const cells row = split(head[i].text, separator);
    const cells below = split(head[i].next().text, separator);
    int rank = count(row, resembles_number) != 0 || width_of(row) == 0 ? 1 : 0;
    if (count(row, is_number) != 0)
      rank = below.size() == row.size() && count(below, is_number) != 0 ? 3 : 2;
    if (is_all_values(row)) rank = 4;
    if (rank > best) std::tie(best, at, parts.separator) = std::tuple{rank, i, separator};
  }
  if (best == 0) head[0].refuse("is text, and no row of numbers follows within 20 lines");
  cells model = split(head[at].text, parts.separator);
  const auto size_of = [&](std::size_t i) {
    return width_of(split(head[i].text, parts.separator));
  };
  // Among rows with text, "run1,failed" is one if a line with as many cells is above it.
  while (at != 0 &&
         (is_row(head[at - 1].text, model, parts.separator) ||
          (best < 4 && at > 1 && size_of(at - 1) > 1 && size_of(at - 1) == size_of(at - 2)))) {
    const cells row = split(head[--at].text, parts.separator);
    for (std::size_t j = 0; j < std::min(row.size(), model.size()); ++j) {
      if (model[j].empty()) model[j] = row[j];
    }
  }
  parts.first = head[at];
  for (std::size_t i = 0; i < at; ++i) parts.headings.push_back(head[i].text);
  const auto names_two = [&](std::string_view above) {
    return count(split(above, ','), is_filled) > 1 && !is_phrase(above, parts.first.text);
  };
  const bool is_named = at != 0 && names_two(head[at - 1].text) && parts.decimal != ',';
  if (stated == 0 && (parts.separator == ' ' || (parts.separator == ',' && !is_named))) {
    parts.separator = settle_commas(parts, names_two(parts.first.comment));
  }
  if (at != 0) parts.names = names_in(head[at - 1].text, parts);
  return parts;
}

}  // namespace examples::detail
