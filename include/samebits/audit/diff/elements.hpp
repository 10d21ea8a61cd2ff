// Where and by how much two arrays of one type and shape differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <samebits/audit/trace/record.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/detail/io/trace/cells.hpp>
#include <samebits/detail/platform/convert.hpp>

namespace samebits::audit {

struct element_difference {
  std::size_t index = 0;  ///< In memory order.
  std::uint64_t a = 0;    ///< The bits of the two elements.
  std::uint64_t b = 0;
  /// The number of representable values from one to the other: 0 between the zeros, and nothing if
  /// either is NaN. For integers it is their distance.
  std::optional<std::uint64_t> ulps;
};

struct array_difference {
  element_type type = element_type::float32;
  std::size_t count = 0;  ///< Of the elements whose bits differ.
  element_difference first;
  element_difference largest;  ///< The first of those furthest apart. NaN is furthest.
};

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL {

template <class T>
T element_from(std::uint64_t bits) noexcept {
  return __builtin_bit_cast(T, static_cast<bits_t<T>>(bits));
}

/// The place of an element among the values of its type, in ascending order.
template <class T>
std::optional<std::uint64_t> place_of(std::uint64_t bits) noexcept {
  constexpr std::uint64_t sign = std::uint64_t{1} << (bit_count<T> - 1);
  if constexpr (integer<T>) {
    return std::is_signed_v<T> ? bits ^ sign : bits;
  } else {
    if (is_nan(widened(element_from<T>(bits)))) return std::nullopt;
    return bits >= sign ? sign - (bits - sign) : sign + bits;
  }
}

template <class T>
std::optional<audit::array_difference> diff_as(audit::element_type type,
                                               std::span<const std::byte> a,
                                               std::span<const std::byte> b) {
  audit::array_difference found;
  found.type = type;
  for (std::size_t i = 0; i < a.size() / sizeof(T); ++i) {
    audit::element_difference here{i, element_bits(a, sizeof(T), i), element_bits(b, sizeof(T), i),
                                   std::nullopt};
    if (here.a == here.b) continue;
    const std::optional<std::uint64_t> from = place_of<T>(here.a);
    const std::optional<std::uint64_t> to = place_of<T>(here.b);
    if (from && to) here.ulps = larger(*from, *to) - smaller(*from, *to);
    if (found.count++ == 0) found.first = found.largest = here;
    if (found.largest.ulps && (!here.ulps || here.ulps > found.largest.ulps)) found.largest = here;
  }
  if (found.count == 0) return std::nullopt;
  return found;
}

inline std::string element_text(audit::element_type type, std::uint64_t bits) {
  return with_element(type, [&]<class T>(T /*zero*/) {
    if constexpr (integer<T>) {
      return std::to_string(+element_from<T>(bits));
    } else {
      std::string text = real_text(convert<double>(element_from<T>(bits)), fits_float(type));
      append_hex(text += " (0x", bits, 2 * sizeof(T));
      return text + ')';
    }
  });
}

/// As in "element 7 [1, 3]". The shape holds the element.
inline std::string position_text(std::size_t index, std::vector<std::size_t> shape) {
  const std::string flat = "element " + std::to_string(index);
  for (std::size_t axis = shape.size(); axis-- != 0;) {
    const std::size_t extent = larger<std::size_t>(shape[axis], 1);
    shape[axis] = index % extent;
    index /= extent;
  }
  return shape.size() < 2 ? flat : flat + " [" + joined(shape, ", ") + "]";
}

inline std::string difference_text(audit::element_type type, const audit::element_difference& at,
                                   const std::vector<std::size_t>& shape) {
  std::string text = position_text(at.index, shape) + ": " + element_text(type, at.a) + " -> " +
                     element_text(type, at.b) + ", ";
  if (!at.ulps) return text + "no distance: NaN";
  text += std::to_string(*at.ulps);
  if (!is_floating(type)) return text + " apart";
  return text + (*at.ulps == 0 ? " ulps: the zeros' signs" : *at.ulps == 1 ? " ulp" : " ulps");
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit::inline SAMEBITS_ABI {

/// Compares the bits of two arrays, given as bytes. Nothing if they are the same.
[[nodiscard]] inline std::optional<array_difference> diff_elements(element_type type,
                                                                   std::span<const std::byte> a,
                                                                   std::span<const std::byte> b) {
  if (a.size() != b.size() || a.size() % samebits::detail::facts_of(type).size != 0) {
    samebits::detail::fail("audit::diff_elements", a.size(), " and ", b.size(),
                           " bytes are not the same number of ",
                           samebits::detail::facts_of(type).name, " elements");
  }
  if (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0) return std::nullopt;
  return samebits::detail::with_element(
      type, [&]<class T>(T /*zero*/) { return samebits::detail::diff_as<T>(type, a, b); });
}

/// Indented lines that give the count, the first element and the furthest, in arrays of `shape`.
[[nodiscard]] inline std::string to_string(const array_difference& found,
                                           const std::vector<std::size_t>& shape) {
  return samebits::detail::in_default_mode([&] {
    using samebits::detail::difference_text;
    std::string text = "  elements that differ: " + std::to_string(found.count) + " of " +
                       std::to_string(samebits::detail::element_count(shape).value_or(0)) +
                       "\n  first is " + difference_text(found.type, found.first, shape) + '\n';
    if (found.largest.index != found.first.index) {
      text += "  furthest is " + difference_text(found.type, found.largest, shape) + '\n';
    }
    return text;
  });
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
