// An array as NumPy saves it: a type, a shape and bytes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/io/npz/text.hpp>

namespace samebits::nn {

/// The type of an array's elements.
struct npy_type {
  char kind = 'f';       // NumPy's letter: b, i, u, f, c, S (bytes) or U (code points)
  std::size_t size = 4;  // bytes in an element

  SAMEBITS_API friend bool operator==(const npy_type&, const npy_type&) = default;

  /// Such as "bool", "uint8", "float32" or "U5".
  [[nodiscard]] SAMEBITS_API std::string name() const {
    if (kind == 'b') return "bool";
    if (kind == 'S' || kind == 'U') return kind + std::to_string(kind == 'U' ? size / 4 : size);
    const char* const family = kind == 'i'   ? "int"
                               : kind == 'u' ? "uint"
                               : kind == 'f' ? "float"
                                             : "complex";
    return family + std::to_string(8 * size);
  }
};

/// A type that NumPy has too.
template <class T>
concept npy_element = number<T> || std::same_as<T, bool> || std::same_as<T, half>;

template <npy_element T>
inline constexpr npy_type npy_type_of{std::same_as<T, bool> ? 'b'
                                      : !integer<T>         ? 'f'
                                      : std::is_signed_v<T> ? 'i'
                                                            : 'u',
                                      sizeof(T)};

}  // namespace samebits::nn

namespace samebits::SAMEBITS_DETAIL::npz {

inline constexpr std::size_t max_dimensions = 64;  // as in NumPy 2

constexpr bool is_supported(nn::npy_type type) noexcept {
  const std::size_t size = type.size;
  switch (type.kind) {
    case 'b':
      return size == 1;
    case 'i':
    case 'u':
      return size == 1 || size == 2 || size == 4 || size == 8;
    case 'f':
      return size == 2 || size == 4 || size == 8;
    case 'c':
      return size == 8 || size == 16;
    case 'S':
    case 'U':
      return size != 0 && size < (std::size_t{1} << 31) && (type.kind == 'S' || size % 4 == 0);
    default:
      return false;
  }
}

/// Empty if NumPy could not hold the array. It multiplies the other sizes even if one is 0.
inline std::optional<std::size_t> byte_count(nn::npy_type type,
                                             std::span<const std::size_t> shape) noexcept {
  std::size_t bytes = type.size;
  bool empty = false;
  for (const std::size_t size : shape) {
    empty = empty || size == 0;
    if (size > to_uint64(highest<std::int64_t>) / bytes) return {};
    bytes *= larger<std::size_t>(size, 1);
  }
  return empty ? 0 : bytes;
}

/// As Python writes a tuple: "()", "(3,)" or "(3, 4)".
inline std::string tuple_text(std::span<const std::size_t> shape) {
  std::string text = "(";
  for (const std::size_t size : shape) {
    text.append(text.size() == 1 ? "" : ", ").append(std::to_string(size));
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

inline std::string description_of(nn::npy_type type, std::span<const std::size_t> shape) {
  return type.name() + ' ' + tuple_text(shape);
}

template <indexed_range Range>
std::vector<std::byte> bytes_of(const Range& values) {
  using element = element_t<const Range>;
  const auto view = view_of(values);
  std::vector<std::byte> bytes(view.size() * sizeof(element));
  for (std::size_t i = 0; i < view.size(); ++i) {
    const element value = view[i];
    std::memcpy(&bytes[i * sizeof value], &value, sizeof value);
  }
  return bytes;
}

}  // namespace samebits::SAMEBITS_DETAIL::npz

namespace samebits::nn {

/// An array in host memory. It is row-major and little-endian, whatever its file was.
class npy_array {
 public:
  /// No elements.
  SAMEBITS_API npy_array() : shape_(1) {}

  SAMEBITS_API npy_array(npy_type type, std::vector<std::size_t> shape,
                         std::vector<std::byte> bytes)
      : type_(type), shape_(std::move(shape)), bytes_(std::move(bytes)) {
    if (!detail::npz::is_supported(type)) {
      detail::fail("nn::npy_array", "there is no type of kind ",
                   detail::npz::in_quotes({&type.kind, 1}), " with ", type.size, " bytes");
    }
    if (shape_.size() > detail::npz::max_dimensions) {
      detail::fail("nn::npy_array", "the shape has ", shape_.size(), " dimensions, more than ",
                   detail::npz::max_dimensions);
    }
    if (detail::npz::byte_count(type, shape_) != bytes_.size()) {
      detail::fail("nn::npy_array", size(), " elements (", bytes_.size(), " bytes) do not make ",
                   description());
    }
  }

  template <indexed_range Range>
    requires npy_element<element_t<const Range>>
  SAMEBITS_API npy_array(const Range& values, std::vector<std::size_t> shape)
      : npy_array(npy_type_of<element_t<const Range>>, std::move(shape),
                  detail::npz::bytes_of(values)) {}

  /// One dimension.
  template <indexed_range Range>
    requires npy_element<element_t<const Range>>
  SAMEBITS_API npy_array(const Range& values)
      : npy_array(values, {static_cast<std::size_t>(std::size(values))}) {}

  /// No dimensions.
  template <npy_element T>
  SAMEBITS_API npy_array(T value) : npy_array(std::span<const T>{&value, 1}, {}) {}

  /// No dimensions, and a Python string made from UTF-8.
  template <std::convertible_to<std::string_view> Text>
  SAMEBITS_API npy_array(const Text& text) : npy_array(from_text(text)) {}

  [[nodiscard]] SAMEBITS_API npy_type type() const noexcept { return type_; }
  [[nodiscard]] SAMEBITS_API const std::vector<std::size_t>& shape() const noexcept {
    return shape_;
  }
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept {
    return bytes_.size() / type_.size;
  }
  [[nodiscard]] SAMEBITS_API std::span<const std::byte> bytes() const noexcept { return bytes_; }

  /// Such as "float32 (3, 4)".
  [[nodiscard]] SAMEBITS_API std::string description() const {
    return detail::npz::description_of(type_, shape_);
  }

  /// The elements. `T` must be their type: nothing is converted.
  template <npy_element T>
  [[nodiscard]] SAMEBITS_API std::vector<T> values() const {
    expect(type_ == npy_type_of<T>, "nn::npy_array::values", npy_type_of<T>.name());
    std::vector<T> result(size());
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = element<T>(i);
    return result;
  }

  /// The only element.
  template <npy_element T>
  [[nodiscard]] SAMEBITS_API T value() const {
    expect(type_ == npy_type_of<T> && size() == 1, "nn::npy_array::value",
           "one " + npy_type_of<T>.name());
    return element<T>(0);
  }

  /// The only string, as UTF-8. A code point that is no character becomes U+FFFD.
  [[nodiscard]] SAMEBITS_API std::string text() const {
    expect((type_.kind == 'U' || type_.kind == 'S') && size() == 1, "nn::npy_array::text",
           "one string");
    std::string result;
    if (type_.kind == 'S') {
      result.assign(reinterpret_cast<const char*>(bytes_.data()), bytes_.size());
    } else {
      for (std::size_t i = 0; i < type_.size / 4; ++i) {
        const char32_t code = element<std::uint32_t>(i);
        detail::npz::append_utf8(result, detail::is_character(code) ? code : U'\ufffd');
      }
    }
    result.erase(result.find_last_not_of('\0') + 1);
    return result;
  }

  /// Compares bits, so a NaN equals itself and the zeros differ.
  SAMEBITS_API friend bool operator==(const npy_array&, const npy_array&) = default;

 private:
  SAMEBITS_API static npy_array from_text(std::string_view text) {
    std::optional<std::u32string> codes = detail::npz::decode_utf8(text);
    if (!codes || text.ends_with('\0')) {  // NumPy pads with zeros
      detail::fail("nn::npy_array", "the text ", detail::npz::in_quotes(text),
                   codes ? " ends in a zero byte" : " is not UTF-8");
    }
    if (codes->empty()) codes->push_back(0);
    return {{'U', 4 * codes->size()}, {}, detail::npz::bytes_of(*codes)};
  }

  SAMEBITS_API void expect(bool holds, const char* call, const std::string& wanted) const {
    if (!holds) detail::fail<format_error>(call, "the array is ", description(), ", not ", wanted);
  }

  template <class T>
  [[nodiscard]] SAMEBITS_API T element(std::size_t i) const noexcept {
    detail::bits_t<T> bits = 0;
    std::memcpy(&bits, &bytes_[i * sizeof bits], sizeof bits);
    if constexpr (std::same_as<T, bool>) {
      return bits != 0;
    } else {
      return __builtin_bit_cast(T, bits);
    }
  }

  npy_type type_;
  std::vector<std::size_t> shape_;
  std::vector<std::byte> bytes_;
};

}  // namespace samebits::nn
