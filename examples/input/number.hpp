// The spelling of one number. Nothing here computes with or compares a floating-point value, so
// fast-math options have nothing to change.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <system_error>

namespace examples::detail {

// <cctype> follows the C locale; these do not.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

/// True for an ASCII letter and for the first UTF-8 byte of most other scripts' letters.
constexpr bool is_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  const bool is_symbol = byte == 0xE2 || byte == 0xEF;
  return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || (byte >= 0xC3 && !is_symbol);
}

constexpr bool contains(std::string_view text, char c) {
  return text.find(c) != std::string_view::npos;
}

constexpr bool equals_ignoring_case(std::string_view text, std::string_view lower_case) {
  return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                    [](char a, char b) { return to_lower(a) == b; });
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

enum class spelling : std::uint8_t { invalid, no_mark, decimal_point, decimal_comma };

/// Matches [sign] digits [mark digits] [e [sign] digits]; one side of the mark may be bare.
constexpr spelling spelling_of(std::string_view text) {
  text = without_sign(text);
  std::size_t digits = skip_digits(text);
  spelling result = spelling::no_mark;
  if (text.starts_with('.') || text.starts_with(',')) {
    result = text.front() == '.' ? spelling::decimal_point : spelling::decimal_comma;
    text.remove_prefix(1);
    const std::size_t decimals = skip_digits(text);
    // "1." is common, but the comma of "1," or ",1" is more likely a stray separator.
    if (result == spelling::decimal_comma && (digits == 0 || decimals == 0)) {
      return spelling::invalid;
    }
    digits += decimals;
  }
  if (text.starts_with('e') || text.starts_with('E')) {
    text = without_sign(text.substr(1));
    if (skip_digits(text) == 0) return spelling::invalid;
  }
  return digits > 0 && text.empty() ? result : spelling::invalid;
}

constexpr bool is_number(std::string_view text) { return spelling_of(text) != spelling::invalid; }

/// Rounds a validly spelled number to the nearest double; false if that overflows or underflows.
[[nodiscard]] inline bool convert(std::string_view text, spelling kind, double& value) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::string with_point;
  if (kind == spelling::decimal_comma) {
    with_point = text;
    with_point[with_point.find(',')] = '.';
    text = with_point;
  }
#if defined(__cpp_lib_to_chars)
  return std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{};
#else  // libc++ before version 20
  static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  errno = 0;
  value = ::strtod_l(std::string{text}.c_str(), nullptr, plain);
  // It reports a subnormal as out of range too.
  const std::uint64_t magnitude = std::bit_cast<std::uint64_t>(value) << 1U;
  return errno != ERANGE || (magnitude != 0 && magnitude >> 53U != 0x7ff);
#endif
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
  if (text.starts_with('.') || text.starts_with(',')) {
    text.remove_prefix(1);
    skip_digits(text);
  }
  return text.empty();
}

/// True if `text` starts with a spreadsheet error: #N/A, #DIV/0!, #NAME? or a translation of one.
constexpr bool starts_with_spreadsheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  const std::string_view word = text.substr(0, text.find_first_of(",;|\t "));
  const bool is_upper_case =
      std::none_of(word.begin(), word.end(), [](char c) { return c >= 'a' && c <= 'z'; });
  const bool is_exclamation = word.size() > 3 && (word.ends_with('!') || word.ends_with('?'));
  return is_upper_case && (is_exclamation || word.starts_with("#N/") || word == "#NV");
}

/// True for what programs write in place of a finite number.
constexpr bool is_placeholder(std::string_view text) {
  constexpr std::array<std::string_view, 13> words = {
      "nan",  "nan(ind)", "inf", "infinity", "\xE2\x88\x9E", "na", "n/a", "<na>", "null",
      "none", "missing",  "?",   "."};
  return text == "-" || starts_with_spreadsheet_error(text) ||
         std::any_of(words.begin(), words.end(), [text](std::string_view word) {
           return equals_ignoring_case(without_sign(text), word);
         });
}

/// True if `text` is more like a value, perhaps mistyped or with a unit, than like a name.
constexpr bool resembles_number(std::string_view text) {
  for (const char c : text) {
    if (is_digit(c)) return true;
    if (is_letter(c)) break;
  }
  return is_placeholder(text);
}

/// Says what is wrong with a cell that `is_number` refuses; the cell's text goes in front.
inline std::string why_not_a_number(std::string_view text) {
  if (is_placeholder(text)) return "is a missing or non-finite value; fill it in or remove the row";
  for (const std::string_view mark : {",", ".", " ", "'", "_", "\xC2\xA0", "\xE2\x80\x99"}) {
    if (fits_thousands(text, mark)) return "has thousands separators; save the file without them";
  }
  if (std::count(text.begin(), text.end(), '"') % 2 != 0) return "has an unmatched quote";
  if (text.find_first_of(",;|\t ") != std::string_view::npos && resembles_number(text)) {
    return "is not a number; if it is several, use one of comma, semicolon, tab or space between "
           "all the file's values";
  }
  return "is not a number";
}

}  // namespace examples::detail
