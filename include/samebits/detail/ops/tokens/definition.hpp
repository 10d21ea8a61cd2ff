// Drawing a token from each row of logits. The filters keep the first few in the order of a
// descending sort. Masses are integers, so that the last of those can be found without sorting.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/cells/definition.hpp>
#include <samebits/detail/ops/generate/variates.hpp>
#include <samebits/detail/ops/sort/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// So many masses of at most 2^40 have a sum of 64 bits.
inline constexpr std::size_t most_tokens = (1U << 24) - 1;

/// A row's greatest logit, and what divides the others' distance from it.
template <real T>
struct logit_scale {
  T greatest;
  T temperature;
};

/// A token, or what keeps its row from having one.
struct token_outcome {
  enum class flaw : std::uint8_t { none, nan, masked };

  std::uint32_t token;
  flaw cause;
};

struct token_fault {
  std::size_t row;
  token_outcome outcome;

  [[noreturn]] void raise(const char* call) const {
    if (outcome.cause == token_outcome::flaw::nan) {
      fail(call, "row ", row, " of logits has a NaN, at token ", outcome.token);
    }
    fail(call, "row ", row, " of logits is all -infinity, so no token can be drawn");
  }
};

/// A `T` in it is the type that the logits are worked on in.
struct token_job {
  walk<1> rows;
  std::size_t vocabulary;
  key_format format;  ///< for a descending sort
  untyped_rows logits;
  untyped_rows streams;  ///< these three have one row, with an element for each row of logits
  untyped_rows positions;
  untyped_rows tokens;
  bool has_signed_positions;
  std::int64_t temperature;  ///< the bits of a `T`, which is not -0
  std::size_t top_k;         ///< below `vocabulary`, and 0 for no limit
  double top_p;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_greedy() const noexcept { return temperature == 0; }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool has_top_p() const noexcept {
    return rank(top_p) < rank(1.0);
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool has_halves() const noexcept {
    return format.infinity == half::format::infinity;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE untyped_rows row(std::size_t r) const noexcept {
    return logits.from(rows.at(r).of[0]);
  }

  template <real T>
  [[nodiscard]] SAMEBITS_HOST_DEVICE T logit(std::int64_t bits) const noexcept {
    if constexpr (sizeof(T) == 4) {
      if (logits.bytes == 2) {
        const auto word = static_cast<std::uint16_t>(bits);
        return has_halves() ? widened(half::from_bits(word)) : widened(bfloat16::from_bits(word));
      }
    }
    return from_bits<T>(static_cast<bits_t<T>>(bits));
  }

  /// From the bits of a row's greatest logit.
  template <real T>
  [[nodiscard]] SAMEBITS_HOST_DEVICE logit_scale<T> scale(std::int64_t greatest) const noexcept {
    return {logit<T>(greatest), from_bits<T>(static_cast<bits_t<T>>(temperature))};
  }

  /// A row's greedy outcome, from its first token in order and that logit's bits.
  [[nodiscard]] SAMEBITS_HOST_DEVICE token_outcome greedy(std::uint32_t first,
                                                          std::int64_t bits) const noexcept {
    using flaw = token_outcome::flaw;
    const std::int64_t size = bits & format.magnitude;
    if (size > format.infinity) return {first, flaw::nan};
    return {first, size == format.infinity && bits < 0 ? flaw::masked : flaw::none};
  }

  /// The identity of the row's stream's child for its position.
  [[nodiscard]] SAMEBITS_HOST_DEVICE rng_identity noise_of(std::size_t r) const noexcept {
    const rng<> stream{*reinterpret_cast<const rng_identity*>(streams.at(0, r))};
    const std::int64_t position = positions.bits(r);
    const std::uint64_t own_bits = highest<std::uint64_t> >> (64 - 8 * positions.bytes);
    return (has_signed_positions ? stream.child(position)
                                 : stream.child(to_uint64(position) & own_bits))
        .identity();
  }

  /// How much of the `total` mass top-p must keep.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::uint64_t mass_to_keep(
      std::uint64_t total) const noexcept {
    const double share = pinned::multiply(top_p, pinned::round_to<double>(total));
    return larger<std::uint64_t>(truncate_to<std::uint64_t>(share), 1);
  }
};

/// The host sums the masses in buckets of gaps first: 64 to each binade from 2^-10 to 32.
inline constexpr std::uint32_t gap_buckets = 15 * 64 + 1;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/tokens/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The greatest wins. `word` is the token's 64 bits of the row's noise.
template <std::same_as<double> T = double>  // so that other files do not build the logarithms
SAMEBITS_HOST_DEVICE double token_score(float gap, std::uint64_t word) noexcept {
  namespace variates = scalar::sampling;
  const double wait = variates::standard_exponential(variates::fractions_of<T>(word));
  return pinned::subtract(pinned::round_to<double>(gap), variates::log_of<T>(wait));
}

}  // namespace samebits::SAMEBITS_DETAIL
