// The .npy format, versions 1 to 3: a Python dictionary that describes the bytes after it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/detail/io/npz/text.hpp>
#include <samebits/nn/npz/array.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

inline std::string_view as_text(std::span<const std::byte> bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Everything before the elements, in version 1, padded as NumPy aligns it.
inline std::string npy_header(const nn::npy_array& array) {
  const auto [kind, size] = array.type();
  std::string text = "{'descr': '";
  text += size == 1 || kind == 'S' ? '|' : '<';
  text += kind + std::to_string(kind == 'U' ? size / 4 : size);
  text += "', 'fortran_order': False, 'shape': " + tuple_text(array.shape()) + ", }";
  text.append(63 - (10 + text.size()) % 64, ' ') += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(text.size() & 0xff),
                                     static_cast<char>(text.size() >> 8)};
  return std::string{npy_magic}.append(version_and_length, 4) + text;
}

struct npy_layout {
  nn::npy_type type;
  bool big_endian = false;
  bool column_major = false;
  std::vector<std::size_t> shape;
};

class header_parser {
 public:
  header_parser(const place& where, std::string_view text) noexcept : where_(&where), rest_(text) {}

  npy_layout parse() {
    unsigned seen = 0;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = take_string();
      const unsigned field = key == "descr"           ? 1
                             : key == "shape"         ? 2
                             : key == "fortran_order" ? 4
                                                      : 0;
      if ((field & ~seen) == 0) {
        where_->refuse("has a damaged header: the key ", in_quotes(key), " is unknown or repeated");
      }
      seen |= field;
      expect(":");
      field == 1 ? take_type() : field == 2 ? take_shape() : take_order();
      if (!accept(",") && !rest_.starts_with('}')) refuse(",");
    }
    skip_blanks();
    if (!rest_.empty()) refuse("the end");
    if (seen != 7) where_->refuse("has a damaged header: it lacks descr, fortran_order or shape");
    return std::move(layout_);
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    where_->refuse("has a damaged header: expected ", wanted, " at ",
                   in_quotes(rest_.substr(0, 20)));
  }

  void skip_blanks() noexcept {
    rest_.remove_prefix(smaller(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) noexcept {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(token);
  }

  std::string_view take_string() {
    const std::size_t end = accept("'")    ? rest_.find('\'')
                            : accept("\"") ? rest_.find('"')
                                           : std::string_view::npos;
    if (end == std::string_view::npos) refuse("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  /// Takes the digits at the start of `text`, if there are 1 to 19.
  static std::optional<std::size_t> take_whole(std::string_view& text) noexcept {
    const std::size_t digits = smaller(text.find_first_not_of("0123456789"), text.size());
    if (digits == 0 || digits > 19) return {};
    std::size_t value = 0;
    for (std::size_t i = 0; i < digits; ++i) value = 10 * value + to_uint64(text[i] - '0');
    text.remove_prefix(digits);
    return value;
  }

  void take_type() {
    if (accept("[")) where_->refuse("has a structured type; save each field as an array");
    const std::string_view name = take_string();
    std::string_view text = name;
    layout_.big_endian = text.starts_with('>');
    if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
    if (text.starts_with('O')) {
      where_->refuse("holds pickled Python objects, which are never read; save arrays of numbers");
    }
    if (!text.empty()) {
      const char kind = text[0];
      text.remove_prefix(1);
      const std::size_t count = smaller<std::size_t>(take_whole(text).value_or(0), 1ULL << 31);
      layout_.type = {kind, kind == 'U' ? 4 * count : count};
      if (text.empty() && is_supported(layout_.type)) return;
    }
    where_->refuse("has the type ", in_quotes(name),
                   "; only booleans, integers, floats of up to 64 bits, their complex numbers "
                   "and strings are read");
  }

  void take_shape() {
    expect("(");
    while (!accept(")")) {
      const std::optional<std::size_t> size = take_whole(rest_);
      if (!size) refuse("a size");
      if (layout_.shape.size() == max_dimensions) {
        where_->refuse("has more than ", max_dimensions, " dimensions");
      }
      layout_.shape.push_back(*size);
      accept("L");  // from Python 2
      if (!accept(",") && !rest_.starts_with(')')) refuse(",");
    }
  }

  void take_order() {
    layout_.column_major = accept("True");
    if (!layout_.column_major && !accept("False")) refuse("True or False");
  }

  const place* where_;
  std::string_view rest_;
  npy_layout layout_;
};

inline void swap_bytes(nn::npy_type type, std::span<std::byte> bytes) noexcept {
  if (type.kind == 'S') return;
  const std::size_t word = type.kind == 'U' ? 4 : type.kind == 'c' ? type.size / 2 : type.size;
  for (std::size_t at = 0; at < bytes.size(); at += word) {
    for (std::size_t i = 0; i < word / 2; ++i) std::swap(bytes[at + i], bytes[at + word - 1 - i]);
  }
}

inline std::vector<std::byte> to_row_major(const npy_layout& layout,
                                           std::span<const std::byte> columns) {
  struct axis {
    std::size_t size;
    std::size_t stride;  // in `columns`
    std::size_t index;
  };
  std::vector<axis> axes;  // the last first
  std::size_t stride = layout.type.size;
  for (const std::size_t size : layout.shape) {
    if (size != 1) axes.insert(axes.begin(), {size, stride, 0});
    stride *= size;
  }
  std::vector<std::byte> rows(columns.size());
  std::size_t from = 0;
  for (std::size_t to = 0; to < rows.size(); to += layout.type.size) {
    std::memcpy(&rows[to], &columns[from], layout.type.size);
    for (axis& next : axes) {
      from += next.stride;
      if (++next.index < next.size) break;
      from -= next.stride * next.size;
      next.index = 0;
    }
  }
  return rows;
}

/// True for a file that NumPy wrote of Python objects. Its header is the first line.
inline bool is_pickled(std::span<const std::byte> bytes) noexcept {
  const std::string_view text = as_text(bytes);
  return text.starts_with(npy_magic) &&
         text.substr(0, text.find('\n', 12)).find("'|O'") != std::string_view::npos;
}

/// Makes an array of a whole file's bytes, in their memory.
inline nn::npy_array parse_npy(const place& where, std::vector<std::byte> bytes) {
  const std::string_view text = as_text(bytes);
  if (text.empty()) where.refuse("is empty");
  if (text.starts_with("PK")) where.refuse("is a zip archive, such as .npz, and not an .npy file");
  if (!npy_magic.starts_with(text.substr(0, npy_magic.size()))) {
    where.refuse("is not in .npy format: it does not start with \\x93NUMPY");
  }
  if (text.size() < 12) where.refuse("is cut short in its header");
  const auto major = static_cast<unsigned>(bytes[6]);
  const auto minor = static_cast<unsigned>(bytes[7]);
  if (major < 1 || major > 3 || minor != 0) {
    where.refuse("has .npy version ", major, ".", minor, ", and this release reads 1.0 to 3.0");
  }
  const std::size_t start = major == 1 ? 10 : 12;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[8], start - 8);
  if (length > text.size() - start) where.refuse("is cut short in its header");

  npy_layout layout = header_parser{where, text.substr(start, length)}.parse();
  const std::size_t present = text.size() - start - length;
  const std::optional<std::size_t> needed = byte_count(layout.type, layout.shape);
  if (needed != present) {
    const std::string description = description_of(layout.type, layout.shape);
    if (!needed) where.refuse("claims to be ", description, ", which no memory can hold");
    where.refuse(present < *needed ? "is cut short: " : "has bytes left over: ", description,
                 " takes ", *needed, " bytes, and there are ", present);
  }
  if (layout.column_major) {
    bytes = to_row_major(layout, std::span{bytes}.last(present));
  } else {
    bytes.erase(bytes.begin(), bytes.end() - static_cast<std::ptrdiff_t>(present));
  }
  if (layout.big_endian) swap_bytes(layout.type, bytes);
  return {layout.type, std::move(layout.shape), std::move(bytes)};
}

}  // namespace samebits::SAMEBITS_DETAIL::npz
