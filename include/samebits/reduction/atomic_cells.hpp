// Arrays of sums that any thread, on the host or the device, may add to in place of atomicAdd.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/fold/exact_term.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>

namespace samebits {

/// Why a cell's total is not a finite number. Where several hold, it is the last of them.
enum class cell_status : std::uint8_t { ok, overflow, infinity, nan };

namespace SAMEBITS_DETAIL {

/// A range of 64-bit words that are next to each other in host or device memory.
template <class Range>
concept word_range = indexed_range<Range> && requires(Range& range) {
  { view_of(range).begin() } -> std::same_as<std::uint64_t*>;
};

/// Word k of cell j is words[k * cells + j], so the few words that are in use lie close together.
template <std::size_t WordsPerCell>
class cell_words {
 public:
  static constexpr std::size_t words_per_cell = WordsPerCell;

  /// How many words `cells` cells need.
  template <integer Cells>
  [[nodiscard]] SAMEBITS_HOST_DEVICE static constexpr std::size_t words_for(Cells cells) {
    const std::size_t count = checked_size("words_for", "the number of cells", cells);
    if (count > highest<std::size_t> / 16 / words_per_cell) {
      fail_anywhere("words_for", "the size overflows", ": ", count, " cells");
    }
    return count * words_per_cell;
  }

  /// The number of cells.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t size() const noexcept { return cells_; }
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::uint64_t* data() const noexcept { return words_; }

 protected:
  template <integer Words>
  SAMEBITS_HOST_DEVICE cell_words(const char* call, std::uint64_t* words, Words count)
      : words_(words), cells_(checked_size(call, "the number of words", count) / words_per_cell) {
    if (to_uint64(count) % words_per_cell != 0) {
      fail_anywhere(call, "the words are not a whole number of cells", ": there are ", count,
                    ", and a cell takes ", std::size_t{words_per_cell});
    }
  }

  template <integer Cell>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::size_t checked(const char* call, Cell cell) const {
    if (to_uint64(cell) >= cells_) [[unlikely]] {
      fail_anywhere(call, "the cell is out of range", ": ", cell, " of ", cells_);
    }
    return to_uint64(cell);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::uint64_t word(std::size_t cell,
                                                        std::size_t k) const noexcept {
    return words_[k * cells_ + cell];
  }

  /// Adds to a signed word, and returns how many times 2^64 that lost by wrapping: -1, 0 or 1.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::int64_t add_to(
      std::size_t cell, std::size_t k, std::int64_t amount) const noexcept {
    std::uint64_t* const address = words_ + k * cells_ + cell;
    const std::uint64_t step = to_uint64(amount);
#if defined(__CUDA_ARCH__)
    const std::uint64_t before = atomicAdd(reinterpret_cast<unsigned long long*>(address), step);
#else
    const std::uint64_t before = __atomic_fetch_add(address, step, __ATOMIC_RELAXED);
#endif
    const std::uint64_t after = before + step;
    if (((before ^ after) & (step ^ after)) >> 63 == 0) [[likely]] {
      return 0;
    }
    return amount < 0 ? -1 : 1;
  }

  /// Sets bits of the cell's last word.
  SAMEBITS_HOST_DEVICE void flag(std::size_t cell, unsigned flags) const noexcept {
    std::uint64_t* const address = words_ + (words_per_cell - 1) * cells_ + cell;
#if defined(__CUDA_ARCH__)
    atomicOr(reinterpret_cast<unsigned long long*>(address), flags);
#else
    __atomic_fetch_or(address, flags, __ATOMIC_RELAXED);
#endif
  }

  /// `ok` unless the flags, which are those of `seen`, show an infinity or NaN.
  SAMEBITS_HOST_DEVICE static cell_status status_of(std::uint64_t flags) noexcept {
    constexpr unsigned infinities = seen::plus_infinity | seen::minus_infinity;
    if ((flags & seen::nan) != 0 || (flags & infinities) == infinities) return cell_status::nan;
    return (flags & infinities) != 0 ? cell_status::infinity : cell_status::ok;
  }

 private:
  std::uint64_t* words_;
  std::size_t cells_;
};

/// Signed words 32 bits apart, up to one that cannot wrap in 2^64 additions, and a word of flags.
template <real T>
inline constexpr std::size_t exact_cell_words =
    (float_format<T>::max_exponent - float_format<T>::min_unit + 1 + 31) / 32 + 2;

}  // namespace SAMEBITS_DETAIL

/// Cells that hold exact sums, in words that the caller owns and has set to zero. Copies refer to
/// the same cells, so pass it to a kernel by value. `add` is lock-free and safe from any number of
/// threads; read the totals once those have finished.
///
/// Bits:        the real sum of +0 and the cell's values, rounded once to nearest even.
/// Same across: the order of the additions, threads, block sizes and devices.
/// Edges:       only the total can overflow, to infinity; infinities and NaN follow IEEE 754.
template <real T>
class atomic_exact : public detail::cell_words<detail::exact_cell_words<T>> {
  using base = detail::cell_words<detail::exact_cell_words<T>>;

 public:
  using value_type = T;

  template <integer Words>
  // NOLINTNEXTLINE(readability-non-const-parameter): the base writes to them
  SAMEBITS_API SAMEBITS_HOST_DEVICE atomic_exact(std::uint64_t* words, Words count)
      : base("atomic_exact", words, count) {}

  template <detail::word_range Words>
  SAMEBITS_API explicit atomic_exact(Words& words)
      : atomic_exact(detail::view_of(words).begin(), detail::view_of(words).size()) {}

  /// One atomic addition for a float and two for a double, and now and then a carry.
  template <integer Cell>
  SAMEBITS_API SAMEBITS_HOST_DEVICE void add(Cell cell, T value) const {
    const std::size_t j = this->checked("atomic_exact::add", cell);
    if (!detail::is_finite(value)) [[unlikely]] {
      this->flag(j, detail::special_flags(value));
      return;
    }
    const detail::exact_term term = detail::term_of_finite(value);
    const auto position = static_cast<unsigned>(term.exponent - format::min_unit);
    const unsigned shift = position % 32;
    const std::uint64_t shifted = detail::to_uint64(term.low) << shift;
    if constexpr (sizeof(T) == 4) {
      deposit(j, position / 32, static_cast<std::int64_t>(shifted));
    } else {
      deposit(j, position / 32, static_cast<std::int64_t>(shifted & 0xffffffff));
      deposit(j, position / 32 + 1, term.low >> (32 - shift));
    }
  }

  template <integer Cell>
  SAMEBITS_API SAMEBITS_HOST_DEVICE void add(Cell cell, strict<T> value) const {
    add(cell, value.value());
  }

  template <integer Cell>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE T total(Cell cell) const {
    const std::size_t j = this->checked("atomic_exact::total", cell);
    detail::wide_sum<T> sum{};
    sum.flags = static_cast<unsigned>(this->word(j, limbs)) | detail::seen::ordinary;
    for (std::size_t k = 0; k < limbs; ++k) {
      const auto limb = static_cast<std::int64_t>(this->word(j, k));
      if (limb != 0) sum.deposit(limb, format::min_unit + 32 * static_cast<int>(k));
    }
    return sum.round_and_discard();
  }

  template <integer Cell>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE cell_status status(Cell cell) const {
    const std::size_t j = this->checked("atomic_exact::status", cell);
    const cell_status flagged = base::status_of(this->word(j, limbs));
    if (flagged != cell_status::ok) return flagged;
    // Words below the last three add up to less than a quarter of the range's end.
    if ((this->word(j, limbs - 1) | this->word(j, limbs - 2) | this->word(j, limbs - 3)) == 0) {
      return cell_status::ok;
    }
    return detail::is_finite(total(j)) ? cell_status::ok : cell_status::overflow;
  }

 private:
  using format = detail::float_format<T>;
  static constexpr std::size_t limbs = base::words_per_cell - 1;
  static_assert(format::min_unit + 32 * (static_cast<int>(limbs) - 4) + 64 <= format::max_exponent);

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void deposit(std::size_t cell, std::size_t k,
                                                    std::int64_t amount) const noexcept {
    for (; amount != 0 && k < limbs; ++k) {
      amount = this->add_to(cell, k, amount) * (std::int64_t{1} << 32);
    }
  }
};

/// Cells that count multiples of a resolution in 8 bytes each, and are used as `atomic_exact` is.
/// A second word for each cell is touched only by a wrap, an infinity, a NaN or too large a value.
///
/// Bits:  each value is rounded to the nearest multiple of the resolution, ties to even; the exact
///        sum of those is rounded once to `T`. A total of 0 is +0.
/// Edges: a cell overflows if its final total is outside [-2^63, 2^63) resolutions, whatever it
///        passed through, or if one value was 2^63 resolutions or more in magnitude. Its total is
///        then NaN. Infinities and NaN follow IEEE 754.
template <real T>
class atomic_fixed : public detail::cell_words<2> {
 public:
  using value_type = T;

  /// `resolution` is a power of two: a normal number, and at most 2^64 (float) or 2^960 (double).
  template <integer Words>
  // NOLINTNEXTLINE(readability-non-const-parameter): the base writes to them
  SAMEBITS_API SAMEBITS_HOST_DEVICE atomic_fixed(std::uint64_t* words, Words count, T resolution)
      : cell_words("atomic_fixed", words, count), unit_(unit_of(resolution)) {}

  template <detail::word_range Words>
  SAMEBITS_API atomic_fixed(Words& words, T resolution)
      : atomic_fixed(detail::view_of(words).begin(), detail::view_of(words).size(), resolution) {}

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE T resolution() const noexcept {
    return detail::power_of_two<T>(unit_);
  }

  /// One atomic addition.
  template <integer Cell>
  SAMEBITS_API SAMEBITS_HOST_DEVICE void add(Cell cell, T value) const {
    const std::size_t j = checked("atomic_fixed::add", cell);
    const auto magnitude = detail::magnitude_bits(value);
    if (magnitude >= detail::to_bits(detail::power_of_two<T>(unit_ + 63))) [[unlikely]] {
      flag(j, detail::is_finite(value) ? too_large : detail::special_flags(value));
      return;
    }
    const std::int64_t steps =
        detail::finite_term(detail::has_sign_bit(value), steps_in(magnitude), 0, 0).low;
    const std::int64_t wraps = add_to(j, 0, steps);
    if (wraps != 0) [[unlikely]] {
      static_cast<void>(add_to(j, 1, wraps * one_wrap));
    }
  }

  template <integer Cell>
  SAMEBITS_API SAMEBITS_HOST_DEVICE void add(Cell cell, strict<T> value) const {
    add(cell, value.value());
  }

  /// After `fesetround`, it needs an `fp_scope`, as all scalar calls on the host do.
  template <integer Cell>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE T total(Cell cell) const {
    const std::size_t j = checked("atomic_fixed::total", cell);
    const cell_status state = status(j);
    if (state == cell_status::ok) {
      const T steps = detail::pinned::round_to<T>(static_cast<std::int64_t>(word(j, 0)));
      return detail::pinned::multiply(steps, resolution());
    }
    if (state != cell_status::infinity) return detail::from_bits<T>(format::nan);
    const bool negative = (word(j, 1) & detail::seen::minus_infinity) != 0;
    return detail::from_bits<T>(negative ? format::infinity | format::sign : format::infinity);
  }

  template <integer Cell>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE cell_status status(Cell cell) const {
    const std::uint64_t side = word(checked("atomic_fixed::status", cell), 1);
    const cell_status flagged = status_of(side);
    return flagged == cell_status::ok && side != 0 ? cell_status::overflow : flagged;
  }

 private:
  using format = detail::float_format<T>;

  // The second word holds the flags of `seen`, then this one, and above them the net wraps.
  static constexpr unsigned too_large = detail::seen::everything + 1;
  static constexpr std::int64_t one_wrap = 2 * too_large;

  SAMEBITS_API SAMEBITS_HOST_DEVICE static int unit_of(T resolution) {
    const auto bits = detail::to_bits(resolution);
    const int unit = static_cast<int>(bits >> format::fraction_bits) - format::max_exponent + 1;
    if (bits == 0 || bits % format::hidden_bit != 0 || unit > format::max_exponent - 64) {
      detail::fail_anywhere("atomic_fixed", "the resolution is not a power of two in range", ": ",
                            resolution, "; use one from 2^", 2 - format::max_exponent, " to 2^",
                            format::max_exponent - 64);
    }
    return unit;
  }

  /// Rounds with integers, which no floating-point mode can change.
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::uint64_t steps_in(
      detail::bits_t<T> magnitude) const noexcept {
    const detail::unpacked x = detail::unpack<T>(magnitude);
    const int up = detail::larger(x.exponent - unit_, 0);
    const int down = detail::smaller(up - (x.exponent - unit_), 62);
    const std::uint64_t bias = ((std::uint64_t{1} << down) - 1 + (x.significand >> down & 1)) / 2;
    return (x.significand + bias) >> down << up;
  }

  int unit_;  // the resolution's exponent
};

}  // namespace samebits
