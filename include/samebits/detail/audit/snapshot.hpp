// A result of any shape as one list of bit patterns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

class snapshot {
 public:
  template <class T>
  void add(const T& result) {
    if constexpr (convertible_number<T>) {
      bits_.push_back(__builtin_bit_cast(bits_t<T>, convert<plain_t<T>>(result)));
      if (runs_.empty() || runs_.back().text != text_of<T>) runs_.push_back({0, text_of<T>});
      runs_.back().end = bits_.size();
    } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      add(static_cast<std::int64_t>(result));
    } else if constexpr (requires { std::begin(result) != std::end(result); }) {
      std::size_t size = 0;
      for (auto it = std::begin(result); it != std::end(result); ++it, ++size) {
        add<std::iter_value_t<decltype(it)>>(*it);
      }
      sizes_.push_back(size);
    } else if constexpr (requires { sizeof(std::tuple_size<T>); }) {
      std::apply([this](const auto&... parts) { (this->add(parts), ...); }, result);
    } else if constexpr (requires { result.has_value(), *result; }) {
      if (result.has_value()) add(*result);
      sizes_.push_back(result.has_value() ? 1 : 0);
    } else if constexpr (requires { result.to_vector(); }) {
      add(result.to_vector());
    } else if constexpr (requires { result.real(), result.imag(); }) {
      add(std::tuple{result.real(), result.imag()});
    } else {
      static_assert(std::has_unique_object_representations_v<T> && !std::is_pointer_v<T>,
                    "samebits: the function must return a number, a digest, or ranges and tuples "
                    "of those; for a struct, return a std::tuple of its members");
      for (const std::byte byte : std::as_bytes(std::span{&result, 1})) add(byte);
    }
  }

  /// Where this differs from the `first` run's, or nothing.
  [[nodiscard]] std::string difference_from(const snapshot& first) const {
    if (bits_.size() != first.bits_.size()) {
      return "the number of its values is " + std::to_string(bits_.size()) + ", not " +
             std::to_string(first.bits_.size());
    }
    if (sizes_ != first.sizes_) return "its ranges have other sizes";
    for (std::size_t i = 0; i < bits_.size(); ++i) {
      if (bits_[i] == first.bits_[i]) continue;
      const std::string subject =
          bits_.size() == 1 ? "it"
                            : "value " + std::to_string(i) + " of " + std::to_string(bits_.size());
      return subject + " is " + text_at(i) + ", not " + first.text_at(i);
    }
    return {};
  }

 private:
  /// Values of one type, up to `end`.
  struct run {
    std::size_t end;
    std::string (*text)(std::uint64_t);
  };

  template <class T>
  static std::string text_of(std::uint64_t bits) {
    const T value = __builtin_bit_cast(T, static_cast<bits_t<T>>(bits));
    std::string text;
    if constexpr (integer<T>) {
      append(text, value);
    } else {
      append(text, convert<std::conditional_t<sizeof(T) == 8, double, float>>(value));
      text += " (0x";  // two NaNs print alike
      for (int shift = bit_count<T> - 4; shift >= 0; shift -= 4) {
        text += "0123456789abcdef"[bits >> shift & 15];
      }
      text += ')';
    }
    return text;
  }

  [[nodiscard]] std::string text_at(std::size_t i) const {
    const run* found = runs_.data();
    while (found->end <= i) ++found;
    return in_default_mode([&] { return found->text(bits_[i]); });
  }

  std::vector<std::uint64_t> bits_;
  std::vector<run> runs_;
  std::vector<std::size_t> sizes_;
};

}  // namespace samebits::SAMEBITS_DETAIL
