// The envelope of a saved accumulator. docs/specification.md gives the layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::array<char, 4> saved_magic{'S', 'B', 'A', 'C'};
inline constexpr std::uint32_t saved_version = 1;

/// What was saved, in four bytes.
struct saved_kind {
  char reduction;  // t or e
  char operation;  // + * < >
  char family;     // f, i or u
  std::uint8_t bits;

  friend bool operator==(const saved_kind&, const saved_kind&) = default;

  [[nodiscard]] std::string name() const {
    const char* const type = family == 'f' ? "float" : family == 'i' ? "int" : "uint";
    const char* const result = operation == '+'   ? " sum"
                               : operation == '*' ? " product"
                               : operation == '<' ? " minimum"
                                                  : " maximum";
    return (reduction == 't' ? "a fixed_tree " : "an exact ") + (type + std::to_string(bits)) +
           result;
  }
};

template <char Reduction, number T, pinned_operator Op>
inline constexpr saved_kind saved_kind_of{Reduction,
                                          std::same_as<Op, plus>         ? '+'
                                          : std::same_as<Op, multiplies> ? '*'
                                          : std::same_as<Op, minimum>    ? '<'
                                                                         : '>',
                                          real<T>               ? 'f'
                                          : std::is_signed_v<T> ? 'i'
                                                                : 'u',
                                          bit_count<T>};

// These two are templates so that files that save nothing do not instantiate what they use.

template <class Lazily = void>
class byte_writer {
 public:
  explicit byte_writer(saved_kind kind) {
    put(saved_magic);
    put(saved_version);
    put(kind);
  }

  template <class T>
  void put(const T& value) {
    for (const std::byte byte : std::as_bytes(std::span{&value, 1})) bytes_.push_back(byte);
  }

  [[nodiscard]] std::vector<std::byte> seal() {
    put(xxh64::of(bytes_));
    return std::move(bytes_);
  }

 private:
  std::vector<std::byte> bytes_;
};

/// Checks the envelope, and then hands out what is inside.
template <class Lazily = void>
class byte_reader {
 public:
  byte_reader(const char* call, std::span<const std::byte> bytes, saved_kind expected)
      : call_(call), rest_(bytes) {
    constexpr std::size_t envelope = 20;
    if (bytes.size() < envelope)
      refuse("only ", bytes.size(), " bytes were given, too few for a saved accumulator");
    if (take<std::array<char, 4>>() != saved_magic)
      refuse("the bytes are not a saved accumulator: they do not start with SBAC");
    const auto version = take<std::uint32_t>();
    if (version != saved_version) {
      refuse("the bytes have format version ", version, ", and this release reads version ",
             saved_version);
    }
    const std::size_t sealed = bytes.size() - sizeof(std::uint64_t);
    if (xxh64::of(bytes.first(sealed)) != read_little_endian<std::uint64_t>(&bytes[sealed])) {
      refuse("the checksum of the ", bytes.size(),
             " bytes is wrong: they are damaged or cut short");
    }
    rest_ = rest_.first(rest_.size() - sizeof(std::uint64_t));
    const auto kind = take<saved_kind>();
    if (kind != expected) refuse("the bytes hold ", kind.name(), ", not ", expected.name());
  }

  template <class T>
  [[nodiscard]] T take() {
    if (rest_.size() < sizeof(T)) refuse("the contents end too soon");
    T value{};
    std::memcpy(&value, rest_.data(), sizeof value);
    rest_ = rest_.subspan(sizeof value);
    return value;
  }

  [[nodiscard]] bool at_end() const noexcept { return rest_.empty(); }

  template <class... Parts>
  [[noreturn]] void refuse(Parts... parts) const {
    fail<format_error>(call_, parts...);
  }

 private:
  const char* call_;
  std::span<const std::byte> rest_;
};

}  // namespace samebits::SAMEBITS_DETAIL
