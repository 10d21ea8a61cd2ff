// How values are spelled in a trace. docs/specification.md defines the format.
//
// A line is cells of the form key=value, in ASCII without any character that a spreadsheet could
// take for a separator or a quote. So no cell looks like a number, a date or a formula, and the
// reader need not know which separator, quoting or encoding a file was saved with.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <samebits/audit/trace/record.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/text.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::string_view trace_signature = "samebits-trace=";
inline constexpr std::string_view trace_version = "1";
inline constexpr std::string_view check_key = "\tcheck=";
inline constexpr std::size_t check_digits = 8;
inline constexpr std::size_t data_bytes_per_line = 1024;

inline constexpr std::array<bool, 256> cell_characters = [] {
  std::array<bool, 256> allowed{};
  for (std::size_t c = '!'; c <= '~'; ++c) {
    allowed[c] = c != ',' && c != ';' && c != '|' && c != '"' && c != '\'';
  }
  return allowed;
}();

constexpr bool is_cell_character(char c) noexcept {
  return cell_characters[static_cast<unsigned char>(c)];
}

/// The check that ends a line, given the cells before it with a tab between each two.
inline std::uint64_t check_of(std::string_view cells) noexcept {
  return xxh64::of(std::as_bytes(std::span{cells.data(), cells.size()})) & 0xffff'ffffU;
}

/// Appends the last `digits` hexadecimal digits.
inline void append_hex(std::string& text, std::uint64_t value, std::size_t digits) {
  while (digits-- != 0) text += hex_digits[value >> (4 * digits) & 15U];
}

inline std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) noexcept {
  std::uint64_t value = 0;
  const std::span<const char> digits{text};
  const char* const end = digits.data() + digits.size();
  const std::from_chars_result parsed = std::from_chars(digits.data(), end, value, base);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

inline std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (is_cell_character(c) && c != '%' && c != '=' && c != '#' && c != '\\') {
      encoded += c;
    } else {
      append_hex(encoded += '%', static_cast<unsigned char>(c), 2);
    }
  }
  return encoded;
}

inline std::optional<std::string> percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t sign = 0; (sign = text.find('%')) != std::string_view::npos;) {
    const std::optional<std::uint64_t> byte = parse_unsigned(text.substr(sign + 1, 2), 16);
    if (!byte || text.size() < sign + 3) return std::nullopt;
    decoded.append(text.substr(0, sign)) += static_cast<char>(*byte);
    text.remove_prefix(sign + 3);
  }
  return decoded.append(text);
}

/// The extents with `between` between them.
inline std::string joined(const std::vector<std::size_t>& extents, std::string_view between) {
  std::string text;
  for (const std::size_t extent : extents) {
    text.append(text.empty() ? "" : between).append(std::to_string(extent));
  }
  return text;
}

/// Whether the type's minimum and maximum are spelled as floats.
constexpr bool fits_float(audit::element_type type) noexcept {
  return is_floating(type) && type != audit::element_type::float64;
}

/// The shortest decimal that reads back as `value`, in any locale. It needs the default mode.
inline std::string real_text(double value, bool as_float) {
  if (is_nan(value)) return "nan";
  if (!is_finite(value)) return has_sign_bit(value) ? "-inf" : "inf";
  std::array<char, 32> text{};
  char* const last = text.data() + text.size();
  return {text.data(), as_float ? std::to_chars(text.data(), last, convert<float>(value)).ptr
                                : std::to_chars(text.data(), last, value).ptr};
}

/// The inverse of `real_text`, but for NaN. It needs the default mode.
inline std::optional<double> parse_real(std::string_view text, bool as_float) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const auto with_sign = [&](std::uint64_t bits) {
    return from_bits<double>(negative ? bits | float_format<double>::sign : bits);
  };
  if (text == "inf") return with_sign(float_format<double>::infinity);

  // libc++ has no from_chars for reals. Without a decimal point, strtod ignores the locale.
  std::string digits;
  std::int64_t exponent = 0;
  for (bool fraction = false; !text.empty() && text.front() != 'e'; text.remove_prefix(1)) {
    if (text.front() == '.' && !fraction) {
      fraction = true;
      continue;
    }
    if (text.front() < '0' || text.front() > '9') return std::nullopt;
    digits += text.front();
    exponent -= fraction ? 1 : 0;
  }
  if (digits.empty()) return std::nullopt;
  if (!text.empty()) {
    if (!text.starts_with("e+") && !text.starts_with("e-")) return std::nullopt;
    const std::optional<std::uint64_t> power = parse_unsigned(text.substr(2), 10);
    if (!power || *power > 999) return std::nullopt;
    exponent += static_cast<std::int64_t>(*power) * (text[1] == '-' ? -1 : 1);
  }
  digits.append("e").append(std::to_string(exponent));
  return with_sign(to_bits(as_float ? convert<double>(std::strtof(digits.c_str(), nullptr))
                                    : std::strtod(digits.c_str(), nullptr)));
}

/// The bits of element `index` of an array whose elements have `size` bytes.
inline std::uint64_t element_bits(std::span<const std::byte> bytes, std::size_t size,
                                  std::size_t index) noexcept {
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &bytes[index * size], size);
  return bits;
}

}  // namespace samebits::SAMEBITS_DETAIL
