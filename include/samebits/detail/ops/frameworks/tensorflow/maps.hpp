// What TensorFlow makes of a Philox word.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engines.hpp>

namespace samebits::SAMEBITS_DETAIL {

using tf_stream = counter_stream<philox4x32>;

template <class T>
using tf_words = counter_words<philox4x32, bits_t<T>>;

/// A stateful call reserves this many blocks for each element, whatever it uses.
inline constexpr std::uint64_t tf_reserved_blocks = 256;

template <real T>
using tf_fraction = word_fraction<T, fraction_from::bottom, float_format<T>::fraction_bits>;

template <real T>
struct tf_real_range {
  using result_type = T;
  scale_and_shift<T> by;
};

/// Takes the bits of a standard normal in place of a random word.
template <real T>
struct tf_rescale {
  using result_type = T;
  scale_and_shift<T> by;
};

/// first + word mod size. TensorFlow rejects nothing, and so keeps the bias.
template <class Word>
struct tf_integer_range {
  using result_type = Word;

  explicit tf_integer_range(integer_span range) noexcept
      : first(static_cast<Word>(range.first)),
        size(static_cast<Word>(range.span + 1)),
        inverse(highest<Word> / size) {}

  [[nodiscard]] SAMEBITS_HOST_DEVICE Word one(Word word) const noexcept
    requires(sizeof(Word) == 8)
  {
    const Word rest = word - multiply_wide(word, inverse).high * size;
    return smaller(rest, rest - size) + first;
  }

  Word first;
  Word size;
  Word inverse;
};

template <real T>
struct tf_radius_argument {
  using result_type = T;
};

template <real T>
struct tf_angle {
  using result_type = T;
};

/// Dropout keeps an element whose fraction has a numerator of at least `threshold`.
template <real T>
struct tf_keep_rule {
  bits_t<T> threshold;
  T scale;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/frameworks/tensorflow/maps.inl>
#include <samebits/detail/simd/each_isa.inl>
