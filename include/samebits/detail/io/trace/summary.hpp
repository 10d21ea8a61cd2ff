// Makes a record's digest, statistics and data from its elements' bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <samebits/audit/trace/record.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/xxh64.hpp>
#include <samebits/reduction/exact_accumulator.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Takes whole elements, in pieces of any size. The statistics depend on no order and no context.
class record_summary {
 public:
  /// The record has its type, and has `data` if that is to be kept.
  explicit record_summary(audit::trace_record& record) noexcept : record_(record) {}

  void add(std::span<const std::byte> bytes) {
    hash_.add(bytes);
    if (record_.data) record_.data->insert(record_.data->end(), bytes.begin(), bytes.end());
    in_default_mode(
        [&] { with_element(record_.type, [&](auto zero) { add_all<decltype(zero)>(bytes); }); });
  }

  void finish() {
    sum_tile();
    record_.digest = hash_.result();
    record_.sum = sum_.result();
    if (least_ > greatest_) return;
    record_.min = from_bits<double>(static_cast<std::uint64_t>(ordered(least_)));
    record_.max = from_bits<double>(static_cast<std::uint64_t>(ordered(greatest_)));
  }

 private:
  /// From a double's bits to an integer of the same order, with -0 below +0, and back.
  static std::int64_t ordered(std::int64_t bits) noexcept {
    return bits ^ ((bits >> 63) & highest<std::int64_t>);
  }

  template <class T>
  void add_all(std::span<const std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
      T element;
      std::memcpy(&element, &bytes[at], sizeof element);
      const double value = convert<double>(element);
      if (!is_finite(value)) {
        ++record_.nonfinite;
        continue;
      }
      tile_[held_++] = value;
      if (held_ == tile_.size()) sum_tile();
    }
  }

  void sum_tile() {
    const std::span<const double> values{tile_.data(), held_};
    for (const double value : values) {
      const std::int64_t key = ordered(static_cast<std::int64_t>(to_bits(value)));
      least_ = smaller(least_, key);
      greatest_ = larger(greatest_, key);
    }
    sum_.add(values);
    held_ = 0;
  }

  audit::trace_record& record_;
  xxh64 hash_;
  exact_accumulator<double> sum_{};
  std::array<double, 1024> tile_;
  std::size_t held_ = 0;
  std::int64_t least_ = highest<std::int64_t>;
  std::int64_t greatest_ = lowest<std::int64_t>;
};

}  // namespace samebits::SAMEBITS_DETAIL
