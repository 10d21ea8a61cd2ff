// What one cell holds. Nothing here computes with or compares a floating-point value, so fast-math
// options have nothing to change.
#pragma once

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#if __has_include(<xlocale.h>)
#include <xlocale.h>  // macOS has strtod_l there
#endif

#include "input_error.hpp"

namespace examples::detail {

inline constexpr std::size_t npos = std::string_view::npos;

// <cctype> follows the C locale; these do not.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

/// True for an ASCII letter and for the first UTF-8 byte of most other scripts' letters.
constexpr bool is_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || (byte >= 0xC3 && c != '\xE2' && c != '\xEF');
}

constexpr bool contains(std::string_view text, char c) { return text.find(c) != npos; }

/// In any case.
constexpr bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [text](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) { return to_lower(a) == to_lower(b); });
  });
}

/// Without blanks, no-break and invisible spaces at either end.
constexpr std::string_view trim(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  while (text.starts_with(' ')) text.remove_prefix(1);
  for (std::size_t before = npos; !text.empty() && text.size() != before;) {
    if (is_plain(text.front()) && is_plain(text.back())) break;
    before = text.size();
    for (const std::string_view pad : {" ", "\t", "\u00A0", "\u2007", "\u2009", "\u200B", "\u200E",
                                       "\u200F", "\u202F", "\uFEFF"}) {
      while (text.starts_with(pad)) text.remove_prefix(pad.size());
      while (text.ends_with(pad)) text.remove_suffix(pad.size());
    }
    // Latin-1's no-break space is a byte that also ends letters in UTF-8.
    while (text.starts_with('\xA0')) text.remove_prefix(1);
    const std::size_t end = text.find_last_not_of('\xA0') + 1;
    if (end != 0 && (text[end - 1] & 0x80) == 0) text = text.substr(0, end);
  }
  return text;
}

constexpr std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

/// Removes the digits that `text` starts with and returns how many there were.
constexpr std::size_t skip_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  text.remove_prefix(count);
  return count;
}

/// The element of a tensor, an array or a list, as Python prints one; or else `text`.
constexpr std::string_view unwrap(std::string_view text) {
  for (int depth = 0; depth < 8 && !text.empty() && !is_digit(text.back()); ++depth) {
    const std::string_view call = text.substr(0, text.find('('));
    const std::size_t value = text.starts_with("<tf.") ? text.find("numpy=") : npos;
    const bool is_call = is_one_of(call, {"tensor", "tf.Tensor", "array", "DeviceArray"}) ||
                         call.starts_with("np.") || call.starts_with("numpy.");
    std::size_t start = 1;
    std::size_t end = text.size() - 1;
    if (value != npos && text.ends_with('>')) {
      start = value + 6;
    } else if (is_call && call != text && text.ends_with(')')) {
      start = call.size() + 1;
      if (contains(text, '=')) end = text.rfind(',', text.find('='));  // as in ", dtype=float32"
    } else if (!(text.starts_with('[') && text.ends_with(']')) &&
               !(text.starts_with('"') && text.ends_with('"'))) {  // Keras quotes a list twice
      break;
    }
    if (end == npos || end <= start) break;
    text = trim(text.substr(start, end - start));
  }
  return text;
}

/// True if `text` starts with a spreadsheet error: #N/A, #DIV/0!, #NAME? or a translation of one.
constexpr bool starts_with_spreadsheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  const std::string_view word = text.substr(0, text.find_first_of(",;|\t \r\n\""));
  const bool is_upper_case =
      std::none_of(word.begin(), word.end(), [](char c) { return c >= 'a' && c <= 'z'; });
  const bool is_exclamation = word.size() > 3 && (word.ends_with('!') || word.ends_with('?'));
  return is_upper_case && (is_exclamation || word.starts_with("#N/") || word == "#NV");
}

enum class cell_kind : std::uint8_t { number, missing, infinite_or_nan, word };

struct reading {
  cell_kind kind = cell_kind::word;
  char mark = 0;  // a number's decimal point or comma, if it has one
  bool out_of_range = false;
  double value = 0;
};

/// Reads [sign] digits [mark digits] [e [sign] digits], and rounds to the nearest double.
inline reading read_plain(std::string_view text) {
  char mark = 0;
  double value = 0;
  std::string_view rest = without_sign(text);
  const std::size_t digits = skip_digits(rest);
  std::size_t decimals = 0;
  if (rest.starts_with('.') || rest.starts_with(',')) {
    mark = rest.front();
    rest.remove_prefix(1);
    decimals = skip_digits(rest);
  }
  if (rest.starts_with('e') || rest.starts_with('E')) {
    rest = without_sign(rest.substr(1));
    if (skip_digits(rest) == 0) return {};
  }
  // "1." is common, but the comma of "1," or ",1" is more likely a stray separator.
  const bool is_stray = mark == ',' && (digits == 0 || decimals == 0);
  if (!rest.empty() || digits + decimals == 0 || is_stray) return {};
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  std::string with_point;
  if (mark == ',') text = with_point.assign(text).replace(text.find(','), 1, ".");
#if defined(__cpp_lib_to_chars) && (!defined(_GLIBCXX_RELEASE) || _GLIBCXX_RELEASE >= 12)
  const bool out_of_range =
      std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{};
#else  // libc++ has no such call, and that of libstdc++ 11 refuses subnormals
  static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  errno = 0;
  value = ::strtod_l(std::string(text).c_str(), nullptr, plain);
  // It reports a subnormal as out of range too.
  const std::uint64_t magnitude = std::bit_cast<std::uint64_t>(value) << 1U;
  const bool out_of_range = errno == ERANGE && (magnitude == 0 || magnitude >> 53U == 0x7ff);
#endif
  return out_of_range ? reading{.out_of_range = true}
                      : reading{cell_kind::number, mark, false, value};
}

/// For a cell that is no plain number.
inline reading read_spelled(std::string_view cell) {
  const std::string_view text = unwrap(cell);
  if (is_one_of(text, {"", "-", "?", ".", "na", "n/a", "<na>", "null", "none", "missing", "#N/A",
                       "#NV"})) {
    return {cell_kind::missing};
  }
  if (is_one_of(without_sign(text), {"nan", "nan(ind)", "inf", "infinity", "\u221E"}) ||
      starts_with_spreadsheet_error(text)) {
    return {cell_kind::infinite_or_nan};
  }
  std::string ascii;  // Unicode's minus and its full-width signs and digits have three bytes each
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view three = text.substr(i, 3);
    const bool is_wide = three >= "\uFF0B" && three <= "\uFF25" && three.size() == 3;
    ascii += three == "\u2212" ? '-'
             : is_wide         ? static_cast<char>(three[2] - '\x8B' + '+')
                               : text[i];
    if (is_wide || three == "\u2212") i += 2;
  }
  const reading inner = read_plain(ascii);
  return inner.mark == ',' && text != cell ? reading{} : inner;  // [1,5] has two elements
}

inline reading read_cell(std::string_view cell) {
  std::uint32_t whole = 0;  // much quicker to read than a double, and exact in one
  const auto [end, fault] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
  if (fault == std::errc{} && end == cell.data() + cell.size())
    return {cell_kind::number, 0, false, static_cast<double>(whole)};
  const reading plain = read_plain(cell);
  return plain.kind == cell_kind::number || plain.out_of_range ? plain : read_spelled(cell);
}

inline bool is_number(std::string_view cell) { return read_cell(cell).kind == cell_kind::number; }
inline bool is_word(std::string_view cell) { return read_cell(cell).kind == cell_kind::word; }

/// True if `cell` is more like a value, perhaps mistyped or with a unit, than like a name.
inline bool resembles_number(std::string_view cell) {
  const auto first =
      std::find_if(cell.begin(), cell.end(), [](char c) { return is_digit(c) || is_letter(c); });
  return (first != cell.end() && is_digit(*first)) || !is_word(cell);
}

/// True if `text` could be a number with `mark` between its thousands, such as 12,345,678.9.
constexpr bool fits_thousands(std::string_view text, std::string_view mark) {
  text = without_sign(text);
  if (text.starts_with('0')) return false;
  const std::size_t leading = skip_digits(text);
  if (leading == 0 || leading > 3 || !text.starts_with(mark)) return false;
  while (text.starts_with(mark)) {
    text.remove_prefix(mark.size());
    if (skip_digits(text) != 3) return false;
  }
  if (text.starts_with('.') || text.starts_with(',')) text.remove_prefix(1);
  skip_digits(text);
  return text.empty();
}

/// For a cell that `is_number` refuses, in the column `place`.
inline std::string why_not_a_number(std::string_view cell, const std::string& place) {
  if (cell.empty()) return place + " is empty; fill it in or remove the row";
  const std::string it = excerpt(cell) + " in " + place;
  if (!is_word(cell)) return it + " is a missing or non-finite value; fill it in or remove the row";
  if (read_cell(cell).out_of_range) return it + " is outside the range of a double";
  for (const std::string_view mark : {",", ".", " ", "'", "_", "\u00A0", "\u202F", "\u2019"}) {
    if (fits_thousands(cell, mark)) return it + " has thousands separators; save it without them";
  }
  if (contains(cell, '"')) return it + " has an unmatched quote";
  return it + " is not a number; correct it, or start the line with '#' to skip it";
}

}  // namespace examples::detail
