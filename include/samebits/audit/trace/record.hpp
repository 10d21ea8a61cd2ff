// What a trace holds.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>

namespace samebits::audit {

enum class element_type : std::uint8_t {
  boolean,
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64
};

/// What can be recorded, alone or as the elements of a range.
template <class T>
concept traceable =
    samebits::detail::convertible_number<T> || samebits::detail::plain_character<T> ||
    std::same_as<T, bool> || std::same_as<T, std::byte>;

/// The writer and the reader refuse what exceeds these.
struct trace_limits {
  static constexpr std::size_t line_bytes = std::size_t{64} << 10U;
  static constexpr std::uint64_t file_bytes = std::uint64_t{64} << 30U;
  static constexpr std::size_t data_bytes = std::size_t{1} << 30U;  ///< Kept, of one record.
  static constexpr std::size_t name_bytes = 4096;  ///< Also a manifest's key with its value.
  static constexpr std::size_t rank = 32;
  static constexpr std::size_t manifest_entries = 1024;
};

struct trace_record {
  std::uint64_t step = 0;
  std::string name;
  element_type type = element_type::float32;
  std::vector<std::size_t> shape;  ///< Empty for a single value.
  std::uint64_t digest = 0;        ///< `samebits::digest` of the elements.

  /// Of the finite elements, as doubles, and 0 if there are none. The sum is rounded once.
  double min = 0;
  double max = 0;
  double sum = 0;
  std::uint64_t nonfinite = 0;

  std::optional<std::vector<std::byte>> data;  ///< The elements, if they were kept.
};

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL {

struct element_facts {
  std::string_view name;
  std::size_t size;
};

inline constexpr std::array<element_facts, 13> element_table{{{"bool", 1},
                                                              {"uint8", 1},
                                                              {"uint16", 2},
                                                              {"uint32", 4},
                                                              {"uint64", 8},
                                                              {"int8", 1},
                                                              {"int16", 2},
                                                              {"int32", 4},
                                                              {"int64", 8},
                                                              {"float16", 2},
                                                              {"bfloat16", 2},
                                                              {"float32", 4},
                                                              {"float64", 8}}};

constexpr const element_facts& facts_of(audit::element_type type) noexcept {
  return element_table[static_cast<std::size_t>(type)];
}

constexpr std::optional<audit::element_type> element_type_named(std::string_view name) noexcept {
  for (std::size_t i = 0; i < element_table.size(); ++i) {
    if (element_table[i].name == name) return static_cast<audit::element_type>(i);
  }
  return std::nullopt;
}

constexpr bool is_floating(audit::element_type type) noexcept {
  return type >= audit::element_type::float16;
}

template <audit::traceable T>
consteval audit::element_type element_type_of() noexcept {
  using audit::element_type;
  if constexpr (real16<T>) {
    return std::same_as<own_t<T>, half> ? element_type::float16 : element_type::bfloat16;
  } else if constexpr (real<plain_t<T>>) {
    return sizeof(T) == 4 ? element_type::float32 : element_type::float64;
  } else if constexpr (std::same_as<T, bool>) {
    return element_type::boolean;
  } else {
    constexpr bool has_sign = std::is_signed_v<T> && !plain_character<T>;
    constexpr element_type narrowest = has_sign ? element_type::int8 : element_type::uint8;
    return static_cast<element_type>(static_cast<int>(narrowest) + floor_log2(sizeof(T)));
  }
}

/// Calls `use` with a zero of the type's elements. Booleans count as bytes.
template <class Use>
auto with_element(audit::element_type type, const Use& use) -> decltype(use(0)) {
  using audit::element_type;
  // NOLINTBEGIN(bugprone-branch-clone): the types differ
  switch (type) {
    case element_type::uint16:
      return use(std::uint16_t{});
    case element_type::uint32:
      return use(std::uint32_t{});
    case element_type::uint64:
      return use(std::uint64_t{});
    case element_type::int8:
      return use(std::int8_t{});
    case element_type::int16:
      return use(std::int16_t{});
    case element_type::int32:
      return use(std::int32_t{});
    case element_type::int64:
      return use(std::int64_t{});
    case element_type::float16:
      return use(half{});
    case element_type::bfloat16:
      return use(bfloat16{});
    case element_type::float32:
      return use(float{});
    case element_type::float64:
      return use(double{});
    default:
      return use(std::uint8_t{});
  }
  // NOLINTEND(bugprone-branch-clone)
}

/// Nothing if the count does not fit in 64 bits.
inline std::optional<std::size_t> element_count(const std::vector<std::size_t>& shape) noexcept {
  std::size_t count = 1;
  for (const std::size_t extent : shape) {
    if (extent != 0 && count > highest<std::size_t> / extent) return std::nullopt;
    count *= extent;
  }
  return count;
}

/// The order of records whose order of arrival means nothing.
inline bool sorts_before(const audit::trace_record& a, const audit::trace_record& b) noexcept {
  const auto key = [](const audit::trace_record& r) {
    return std::tuple{r.step, std::string_view{r.name}, r.type, r.digest, r.data.has_value()};
  };
  return key(a) != key(b) ? key(a) < key(b) : a.shape < b.shape;
}

}  // namespace samebits::SAMEBITS_DETAIL
