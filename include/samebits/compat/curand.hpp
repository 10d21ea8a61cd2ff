// The stream of cuRAND's device API with Philox. It needs neither cuRAND nor CUDA.
//
// On the host, `uniform` and `uniform2_double` need an `fp_scope` after `fesetround`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/engines.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Maps a word as wide as `T` into (0, 1].
template <real T>
struct curand_unit {
  using result_type = T;
};

/// Maps a 32-bit word to a double in (0, 1].
struct curand_coarse_unit {
  using result_type = double;

  SAMEBITS_HOST_DEVICE static double one(std::uint32_t word) noexcept {
    return pinned::multiply(scalar::to_real(std::uint64_t{word} + 1), 0x1p-32);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/frameworks/curand.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::curand {

/// `curandStatePhilox4_32_10_t`. Each cuRAND function is the member named by what follows
/// `curand_`, on the host and the device.
///
/// With a context and a range, a member fills the range as a loop of single calls would, and
/// leaves the same state. On the GPU that form does not wait.
class philox_state {
 public:
  /// `curand_init`. The seed is taken modulo 2^64.
  template <integer Seed, integer Subsequence = int, integer Offset = int>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit philox_state(Seed seed,
                                                                    Subsequence subsequence = 0,
                                                                    Offset offset = 0)
      : reader_(start(detail::to_uint64(seed),
                      detail::checked_size("curand::philox_state", "subsequence", subsequence),
                      detail::checked_size("curand::philox_state", "offset", offset))) {}

  /// `curand`: 32 bits.
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr std::uint32_t next() noexcept {
    return reader_.next();
  }

  /// `curand4`.
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr words<std::uint32_t, 4> next4() noexcept {
    return {next(), next(), next(), next()};
  }

  /// A value in (0, 1], from one word.
  SAMEBITS_API SAMEBITS_HOST_DEVICE float uniform() noexcept {
    return detail::scalar::map_word({}, detail::curand_unit<float>{}, next());
  }

  /// A multiple of 2^-32 in (0, 1], from one word.
  SAMEBITS_API SAMEBITS_HOST_DEVICE double uniform_double() noexcept {
    return detail::curand_coarse_unit::one(next());
  }

  /// Two values in (0, 1], from two words each.
  SAMEBITS_API SAMEBITS_HOST_DEVICE words<double, 2> uniform2_double() noexcept {
    const words<std::uint32_t, 4> w = next4();
    const detail::curand_unit<double> unit;
    return {detail::scalar::map_word({}, unit, detail::join_words(w[1], w[0])),
            detail::scalar::map_word({}, unit, detail::join_words(w[3], w[2]))};
  }

  /// Skips `n` words.
  template <integer Count>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr void skipahead(Count n) {
    reader_.discard(detail::checked_size("curand::skipahead", "n", n));
  }

  /// Skips `n` subsequences, of 2^66 words each.
  template <integer Count>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr void skipahead_sequence(Count n) {
    stream rest = reader_.rest();
    rest.counter = detail::advanced(rest.counter,
                                    detail::checked_size("curand::skipahead_sequence", "n", n), 2);
    reader_ = detail::counter_reader{rest};
  }

  template <any_context Context, detail::word_output Out>
    requires(sizeof(element_t<Out>) == 4)
  SAMEBITS_API void next(const Context& ctx, Out&& out) {
    reader_.discard(detail::fill_from(ctx, "curand::next", ahead<std::uint32_t>(), out));
  }

  template <any_context Context, detail::real_output Out>
    requires std::same_as<detail::drawn_t<Out>, float>
  SAMEBITS_API void uniform(const Context& ctx, Out&& out) {
    const detail::mapped_draws draws{ahead<std::uint32_t>(), detail::curand_unit<float>{}};
    reader_.discard(detail::fill_from(ctx, "curand::uniform", draws, out));
  }

  template <any_context Context, detail::real_output Out>
    requires std::same_as<detail::drawn_t<Out>, double>
  SAMEBITS_API void uniform_double(const Context& ctx, Out&& out) {
    const detail::mapped_draws draws{ahead<std::uint32_t>(), detail::curand_coarse_unit{}};
    reader_.discard(detail::fill_from(ctx, "curand::uniform_double", draws, out));
  }

  /// With an odd size, the second value of the last pair is drawn and dropped.
  template <any_context Context, detail::real_output Out>
    requires std::same_as<detail::drawn_t<Out>, double>
  SAMEBITS_API void uniform2_double(const Context& ctx, Out&& out) {
    const detail::mapped_draws draws{ahead<std::uint64_t>(), detail::curand_unit<double>{}};
    reader_.discard(
        4 * detail::divide_up(detail::fill_from(ctx, "curand::uniform2_double", draws, out), 2));
  }

 private:
  using stream = detail::counter_stream<philox4x32>;

  SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr stream start(std::uint64_t seed,
                                                                  std::uint64_t subsequence,
                                                                  std::uint64_t offset) noexcept {
    stream result{{detail::low_word(seed), detail::high_word(seed)},
                  {0, 0, detail::low_word(subsequence), detail::high_word(subsequence)}};
    result.discard<std::uint32_t>(offset);
    return result;
  }

  template <class Word>
  [[nodiscard]] SAMEBITS_API detail::counter_words<philox4x32, Word> ahead() const noexcept {
    return {reader_.rest()};
  }

  detail::counter_reader<philox4x32> reader_;
};

}  // namespace samebits::curand
