#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>

#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>

namespace samebits::nn {

/// The sizes of a row-major tensor, outermost first, as a range. `shape{}` is that of a scalar.
class shape {
 public:
  static constexpr std::size_t max_rank = 6;

  SAMEBITS_API shape() = default;

  template <integer... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= max_rank)
  SAMEBITS_API shape(Sizes... sizes) {
    (push(detail::checked_size(call, "a size", sizes)), ...);
  }

  template <indexed_range Sizes>
    requires integer<element_t<const Sizes>>
  SAMEBITS_API explicit shape(const Sizes& sizes) {
    if (std::size(sizes) > max_rank) {
      detail::fail(call, "there are ", std::size(sizes), " sizes; the most is ", max_rank);
    }
    const auto all = detail::view_of(sizes);
    for (std::size_t i = 0; i < all.size(); ++i)
      push(detail::checked_size<element_t<const Sizes>>(call, "a size", all[i]));
  }

  [[nodiscard]] SAMEBITS_API std::size_t rank() const noexcept { return rank_; }

  /// How many elements a tensor of this shape has.
  [[nodiscard]] SAMEBITS_API std::size_t count() const noexcept { return count(0, rank_); }

  /// The product of the sizes of the axes from `first` to below `last`, which are not checked.
  [[nodiscard]] SAMEBITS_API std::size_t count(std::size_t first, std::size_t last) const noexcept {
    std::size_t product = 1;
    for (; first < last; ++first) product *= sizes_[first];
    return product;
  }

  [[nodiscard]] SAMEBITS_API std::size_t operator[](std::size_t axis) const {
    return sizes_[place(axis)];
  }

  /// Here and below, a negative axis counts from the end.
  template <std::signed_integral Axis>
  [[nodiscard]] SAMEBITS_API std::size_t operator[](Axis axis) const {
    return sizes_[place(axis)];
  }

  [[nodiscard]] SAMEBITS_API const std::size_t* begin() const noexcept { return sizes_.data(); }
  [[nodiscard]] SAMEBITS_API const std::size_t* end() const noexcept {
    return sizes_.data() + rank_;
  }
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return rank_; }

  /// The same with another size on one axis.
  [[nodiscard, gnu::noinline]] SAMEBITS_API shape with(std::size_t axis, std::size_t size) const {
    static_cast<void>(place(axis));
    shape result;
    for (std::size_t i = 0; i < rank_; ++i) result.push(i == axis ? size : sizes_[i]);
    return result;
  }

  [[nodiscard, gnu::noinline]] SAMEBITS_API shape without(std::size_t axis) const {
    static_cast<void>(place(axis));
    shape result;
    for (std::size_t i = 0; i < rank_; ++i) {
      if (i != axis) result.push(sizes_[i]);
    }
    return result;
  }

  template <std::signed_integral Axis>
  [[nodiscard]] SAMEBITS_API shape with(Axis axis, std::size_t size) const {
    return with(place(axis), size);
  }

  template <std::signed_integral Axis>
  [[nodiscard]] SAMEBITS_API shape without(Axis axis) const {
    return without(place(axis));
  }

  /// Such as "(3, 4)".
  [[nodiscard, gnu::cold, gnu::noinline]] SAMEBITS_API std::string text() const {
    std::string result = "(";
    for (std::size_t i = 0; i < rank_; ++i) {
      result.append(i == 0 ? "" : ", ").append(std::to_string(sizes_[i]));
    }
    return result.append(")");
  }

  SAMEBITS_API friend bool operator==(const shape&, const shape&) = default;

 private:
  static constexpr const char* call = "nn::shape";

  template <std::integral Axis>
  [[nodiscard]] SAMEBITS_API std::size_t place(Axis axis) const {
    const std::size_t found = detail::to_uint64(axis) + (detail::is_negative(axis) ? rank_ : 0);
    if (found >= rank_) detail::fail(call, text(), " has no axis ", axis);
    return found;
  }

  /// Empty axes count as 1, so that no product of some of the sizes overflows either. The limit
  /// leaves room for the few copies of a tensor that an operation keeps.
  [[gnu::noinline]] SAMEBITS_API void push(std::size_t size) {
    sizes_[rank_++] = size;
    std::size_t product = 1;
    for (const std::size_t next : *this) {
      if (!detail::fits(0, product, next, std::uint64_t{1} << 56)) {
        detail::fail(call, text(), " has too many elements");
      }
      product *= detail::larger<std::size_t>(next, 1);
    }
  }

  std::array<std::size_t, max_rank> sizes_{};
  std::size_t rank_ = 0;
};

}  // namespace samebits::nn
