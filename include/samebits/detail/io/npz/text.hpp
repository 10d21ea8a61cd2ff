// Text in .npy and .npz files: UTF-8 in names, code points in arrays, and both in messages.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <samebits/core/error.hpp>
#include <samebits/detail/platform/text.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

/// Empty if `text` is not UTF-8.
inline std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const std::optional<utf8_character> next = first_character(text);
    if (!next) return {};
    codes += next->code;
    text.remove_prefix(next->length);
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

}  // namespace samebits::SAMEBITS_DETAIL::npz
