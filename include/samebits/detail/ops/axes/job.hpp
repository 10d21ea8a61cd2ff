// A reduction of some axes of a tensor, as plain data that each executor reads in its own way.
//
// Each index of the kept axes is a line, whose elements are those of the reduced axes in row-major
// order. Element types are values here, so a kernel is built for float, double and 64-bit integers.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Integers of every type are worked on as this, modulo 2^64.
using axis_integer = std::uint64_t;

using axis_values = types<float, double, axis_integer>;

/// Reals of a `kind`, or integers of so many `bytes`.
struct axis_array {
  void* data = nullptr;
  std::size_t bytes = 0;
  element_kind kind = element_kind::none;
  bool is_signed = false;

  static axis_array of(const erased_tensor& x) noexcept {
    return {const_cast<void*>(x.first), x.bytes, x.kind};
  }

  template <class T>
  static axis_array of(T* elements) noexcept {
    return {elements, sizeof(T), element_kind_of<T>};
  }

  /// Whether the elements need no conversion to be worked on as `T`.
  template <number T>
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool holds() const noexcept {
    return bytes == sizeof(T);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE void* address(std::size_t at) const noexcept {
    return static_cast<unsigned char*>(data) + at * bytes;
  }

  template <number T>
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T get(std::size_t at) const noexcept {
    if constexpr (real<T>) {
      return stored_input{data, kind}.real_at<T>(at);
    } else {
      return bytes == 8   ? word<std::uint64_t>(at)
             : bytes == 4 ? extended(word<std::uint32_t>(at))
             : bytes == 2 ? extended(word<std::uint16_t>(at))
                          : extended(word<std::uint8_t>(at));
    }
  }

  /// Rounds a real, and wraps an integer.
  template <number T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void set(std::size_t at, T value) const noexcept {
    if constexpr (real<T>) {
      stored_output{data, kind}.set(at, value);
    } else if (bytes == 8) {
      set_word<std::uint64_t>(at, value);
    } else if (bytes == 4) {
      set_word<std::uint32_t>(at, value);
    } else if (bytes == 2) {
      set_word<std::uint16_t>(at, value);
    } else {
      set_word<std::uint8_t>(at, value);
    }
  }

  template <class Word>
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE Word word(std::size_t at) const noexcept {
    using any_word [[gnu::may_alias]] = Word;
    return static_cast<const any_word*>(data)[at];
  }

  template <class Word>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void set_word(std::size_t at,
                                                     axis_integer value) const noexcept {
    using any_word [[gnu::may_alias]] = Word;
    static_cast<any_word*>(data)[at] = static_cast<Word>(value);
  }

  template <class Word>
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE axis_integer
  extended(Word bits) const noexcept {
    const axis_integer sign = axis_integer{is_signed} << (bit_count<Word> - 1);
    return (bits ^ sign) - sign;
  }

  /// An extended element without the lower half of its own bits. It may be of any integer type.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE axis_integer
  upper_half(const axis_integer* element) const noexcept {
    using any_word [[gnu::may_alias]] = axis_integer;
    const axis_integer sign = axis_integer{is_signed} << 63;
    return ((*static_cast<const any_word*>(element) ^ sign) >> 4 * bytes) - (sign >> 4 * bytes);
  }
};

/// What is made of u = x * zoom - shift.
enum class axis_form : std::uint8_t {
  plain,
  square,
  absolute,
  exponential,
  upper_half,  ///< of an integer's bits, with its sign
};

/// Each array has a number for every line, or is null, which skips its step. A line whose zoom is 0
/// gets an unspecified total.
template <number T>
struct axis_terms {
  axis_form form = axis_form::plain;
  const T* zoom = nullptr;
  const T* shift = nullptr;
  /// The host's exponential, which as a pointer is built only where it is used.
  void (*exponentials)(const T*, std::size_t, T*) = nullptr;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool has_numbers() const noexcept {
    return zoom != nullptr || shift != nullptr;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool are_elements() const noexcept {
    return form == axis_form::plain && !has_numbers();
  }
};

/// The views of a walk through the lines. One through their elements has the first two.
inline constexpr std::size_t in_x = 0;
inline constexpr std::size_t in_y = 1;  ///< the result of a scan
inline constexpr std::size_t in_numbers = 2;
inline constexpr std::size_t in_out = 3;

using line_walk = walk<4>;
using element_walk = walk<2>;

/// Gathers the axes of a walk, the outermost first.
struct gathered_axes {
  per_axis<> shape;
  per_axis<> strides[4];

  void add(std::size_t size, const line_walk::offsets& steps) {
    shape.push_back(size);
    for (std::size_t view = 0; view < 4; ++view) strides[view].push_back(steps.of[view]);
  }

  /// Gives a view the strides of a row-major array of the shape, times `unit`.
  void number(std::size_t view, std::size_t unit = 1) noexcept {
    for (std::size_t i = shape.size(); i-- > 0; unit *= shape[i]) strides[view][i] = unit;
  }

  [[nodiscard, gnu::noinline]] line_walk lines(walk_order order) const noexcept {
    return {order, shape, strides[0], strides[1], strides[2], strides[3]};
  }
  [[nodiscard, gnu::noinline]] element_walk elements(walk_order order) const noexcept {
    return {order, shape, strides[0], strides[1]};
  }
};

/// What a job is, whatever its arithmetic.
struct axis_layout {
  line_walk kept;
  element_walk reduced;
  axis_array x;
  axis_array out;
  bool out_follows_numbers = false;  ///< and not its own strides

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t out_of(
      const line_walk::offsets& line) const noexcept {
    return out_follows_numbers ? line.of[in_numbers] : line.of[in_out];
  }

  /// Whether memory runs along the second of a line's axes, as in a group of channels-last planes.
  [[nodiscard]] bool is_turned() const noexcept {
    return reduced.rank() > 1 && reduced.step(in_x) > 1 && reduced[1].strides.of[in_x] == 1;
  }
};

template <number T>
struct axis_job : axis_layout {
  axis_terms<T> terms;
};

/// One axis is reduced. `out` has the strides `in_y`, also along that axis.
template <number T>
struct axis_scan : axis_layout {
  bool is_exclusive;
  T init;
  T flip;  ///< for the extremes of signed integers, the bit that makes their order unsigned
};

/// What is wanted of each line's least key.
struct extreme_goal {
  std::uint64_t flip;  ///< as in `ranking`
  bool locates;        ///< its place, or else its element
};

struct ranked_place {
  std::uint64_t key;
  std::size_t place;

  /// The lesser key, and among equal keys the lower place.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE ranked_place
  or_better(const ranked_place& other) const noexcept {
    return other.key < key || (other.key == key && other.place < place) ? other : *this;
  }
};

/// `axes` has a bit for each reduced axis. `out` has the kept axes, or all.
/// Where no order can change the result, the elements may be taken in that of
/// `memory`.
[[gnu::noinline]] inline axis_layout axis_layout_of(const erased_tensor& x, unsigned axes,
                                                    const erased_tensor& out, walk_order order,
                                                    bool is_scan = false) {
  gathered_axes kept;
  gathered_axes reduced;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    const std::size_t place = out.rank() == x.rank() ? i : kept.shape.size();
    const bool is_reduced = (axes >> i & 1U) != 0;
    const std::size_t step = out.strides[place];
    (is_reduced ? reduced : kept)
        .add(x.shape[i], {{x.strides[i], is_scan ? step : 0, 0, is_reduced ? 0 : step}});
  }
  kept.number(in_numbers);
  return {kept.lines(walk_order::memory), reduced.elements(order), axis_array::of(x),
          axis_array::of(out)};
}

}  // namespace samebits::SAMEBITS_DETAIL
