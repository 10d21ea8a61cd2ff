// Text in .npy and .npz files: UTF-8 in names, code points in arrays, and both in messages.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <samebits/core/error.hpp>

namespace samebits::detail::npz {

constexpr bool is_character(char32_t code) noexcept {
  return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

/// Empty if `text` is not UTF-8.
inline std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string codes;
  for (std::size_t at = 0; at < text.size();) {
    const char32_t lead = static_cast<unsigned char>(text[at++]);
    const unsigned more = lead < 0xc0 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    if ((lead >= 0x80 && lead < 0xc0) || lead >= 0xf8 || more > text.size() - at) return {};
    char32_t code = more == 0 ? lead : lead & (0x3fU >> more);
    for (unsigned i = 0; i < more; ++i) {
      const char32_t next = static_cast<unsigned char>(text[at++]);
      if ((next & 0xc0) != 0x80) return {};
      code = code << 6 | (next & 0x3f);
    }
    constexpr char32_t least[] = {0, 0x80, 0x800, 0x10000};
    if (code < least[more] || !is_character(code)) return {};
    codes += code;
  }
  return codes;
}

inline void append_utf8(std::string& text, char32_t code) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr char32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead[more] | code >> (6 * more));
  for (unsigned i = more; i-- > 0;) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

/// Text from a file as it goes into a message: in quotes, short, and on one line.
inline std::string in_quotes(std::string_view text) {
  constexpr std::size_t most = 200;
  std::string shown{text.substr(0, most)};
  const bool readable = decode_utf8(shown).has_value();
  for (char& letter : shown) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || code == 0x7f || (code > 0x7f && !readable)) letter = '?';
  }
  return '\'' + shown + (text.size() > most ? "...'" : "'");
}

/// What is being read, for messages.
struct place {
  const char* call;
  std::string what;  // "run.npz", or "run.npz: array 'w'"

  [[nodiscard]] place array(std::string_view name) const {
    return {call, what + ": array " + in_quotes(name)};
  }

  template <class... Parts>
  [[noreturn]] void refuse(Parts... parts) const {
    fail<format_error>(call, std::string_view{what}, " ", parts...);
  }
};

}  // namespace samebits::detail::npz
