#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/distribution.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {

/// One category of a `categorical_table`.
struct categorical_entry {
  std::uint64_t end;    // the sum of the scaled weights up to and including this one
  std::uint64_t guide;  // entry g of n: no word from g / n of the way up picks a lower category
};

namespace SAMEBITS_DETAIL {

/// ceil(weight * 2^power), which is below 2^64.
inline std::uint64_t scaled_up(double weight, int power) noexcept {
  const wide_float parts = to_wide_float(weight);
  const int shift = parts.exponent + power;
  if (parts.digits == 0) return 0;
  return static_cast<std::uint64_t>(shift >= 0 ? parts.digits << shift
                                               : ((parts.digits - 1) >> smaller(-shift, 64)) + 1);
}

template <class Lazily = void>  // so that other files do not instantiate its vectors
std::vector<categorical_entry> table_of(const std::vector<double>& weights) {
  const char* const call = "categorical_table";
  double greatest = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!is_finite(weights[i]) || rank(weights[i]) < 0) {
      fail(call, "weights[", i, "] must be finite and not negative, but is ", weights[i]);
    }
    if (rank(weights[i]) > rank(greatest)) greatest = weights[i];
  }
  if (weights.empty()) fail(call, "weights is empty");
  if (rank(greatest) == 0) fail(call, "weights are all zero");

  const wide_float parts = to_wide_float(greatest);
  const int power = 62 - floor_log2(weights.size()) - (parts.exponent + parts.top());
  std::vector<categorical_entry> table(weights.size());
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    total += scaled_up(weights[i], power);
    table[i].end = total;
  }
  const std::uint64_t stride = highest<std::uint64_t> / table.size();
  for (std::size_t g = 0, i = 0; g < table.size(); ++g) {
    while (table[i].end <= multiply_wide(g * stride, total).high) ++i;
    table[g].guide = i;
  }
  return table;
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// What `categorical` draws from: an entry for each weight. The weights need not add up to 1, but
/// must be finite, not negative, and not all zero. For the GPU, copy the table to device memory.
template <indexed_range Weights>
  requires detail::number_or_strict<element_t<Weights>>
[[nodiscard]] std::vector<categorical_entry> categorical_table(Weights&& weights) {
  static_assert(!detail::reaches_device_memory<detail::begin_t<Weights>>(),
                "samebits: the table is made on the host; copy the weights there, and the table to "
                "the device");
  return detail::in_default_mode([view = detail::view_of(weights)] {
    std::vector<double> wide(view.size());
    for (std::size_t i = 0; i < wide.size(); ++i) {
      wide[i] = detail::convert<double, element_t<Weights>>(view[i]);
    }
    return detail::table_of(wide);
  });
}

}  // namespace SAMEBITS_ABI

/// The index of a weight, with a probability in proportion to it, in constant expected time. It
/// refers to a `categorical_table`, which must outlive it and be in memory that the draw can reach.
///
/// Bits:        the first index whose `end` is above floor(w * total / 2^64), for 64-bit word i.
/// Same across: every `T` that holds the indices.
/// Edges:       a zero weight is never picked, and any other can be.
template <integer T = int>
class categorical {
 public:
  using result_type = T;

  template <integer Size>
  SAMEBITS_API SAMEBITS_HOST_DEVICE categorical(const categorical_entry* table, Size size)
      : table_(table), size_(detail::checked_size("categorical", "the table's size", size)) {
    if (table == nullptr || size_ == 0) detail::fail_anywhere("categorical", "the table is empty");
    if (size_ - 1 > detail::to_uint64(detail::highest<T>)) {
      detail::fail_anywhere("categorical", "the table is too long for the result type", ": it has ",
                            size_, " entries, and the greatest result is ", detail::highest<T>);
    }
  }

  template <indexed_range Table>
  SAMEBITS_API explicit categorical(Table&& table)
      : categorical(entries_of<Table>(table), std::size(table)) {
    on_device_ = detail::reaches_device_memory<detail::begin_t<Table>>();
  }

  /// The number of categories.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr std::size_t size() const noexcept {
    return size_;
  }

  template <engine Engine, integer Index>
  SAMEBITS_API SAMEBITS_HOST_DEVICE T operator()(const rng<Engine>& stream, Index index) const {
    return detail::word_sampler<categorical>::one(*this, bits<std::uint64_t>{}(stream, index));
  }

 private:
  friend struct detail::word_sampler<categorical>;

  template <class Table>
  SAMEBITS_API static const categorical_entry* entries_of(std::remove_reference_t<Table>& table) {
    constexpr bool is_table =
        std::convertible_to<decltype(detail::view_of(table).begin()), const categorical_entry*>;
    static_assert(
        is_table && (std::is_lvalue_reference_v<Table> || std::is_trivially_destructible_v<Table>),
        "samebits: categorical refers to a table that you keep; write `const auto table "
        "= samebits::categorical_table(weights);` and pass that");
    if constexpr (is_table) {
      return detail::view_of(table).begin();
    } else {
      return nullptr;
    }
  }

  const categorical_entry* table_;
  std::size_t size_;
  bool on_device_ = false;
};

namespace SAMEBITS_DETAIL {

template <integer T>
struct word_sampler<categorical<T>> {
  using word = std::uint64_t;

  SAMEBITS_HOST_DEVICE static T one(const categorical<T>& dist, word w) {
#if !defined(__CUDA_ARCH__)
    if (dist.on_device_) {
      fail("categorical", "the table is in device memory, but the draw is on the host");
    }
#endif
    const categorical_entry* const table = dist.table_;
    const std::size_t last = dist.size_ - 1;
    const std::uint64_t point = multiply_wide(w, table[last].end).high;
    std::size_t i = smaller<std::size_t>(table[multiply_wide(w, dist.size_).high].guide, last);
    // Two steps without a branch nearly always end the search.
    i = smaller(i + static_cast<std::size_t>(table[i].end <= point), last);
    i = smaller(i + static_cast<std::size_t>(table[i].end <= point), last);
    while (table[i].end <= point && i < last) ++i;
    return static_cast<T>(i);
  }

  static void many(categorical<T> dist, const std::byte* from, std::size_t count, T* out) {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = one(dist, scalar::load<word>(from + i * sizeof(word)));
    }
  }

  static range_view<const categorical_entry*> table(const categorical<T>& dist) {
    return {dist.table_, dist.size_};
  }
};

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
