// What makes a type a distribution.
//
// The built-in ones are trivially copyable. Their constructors and `generate` work in any
// floating-point mode. Those of floats draw in float arithmetic alone. `poisson` draws in double,
// and the constructors of `bernoulli` and `truncated_normal` use it. Without `T`, `uniform_int`
// takes the type of `high`. A single draw computes a whole block of the engine.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/random/engines.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {

/// `dist(rng, i)` is element i of the distribution on that stream, as a pure function.
template <class D, class Engine = philox4x32>
concept distribution = requires(const D& dist, const rng<Engine>& stream, std::uint64_t i) {
  { dist(stream, i) } -> std::same_as<typename D::result_type>;
};

namespace SAMEBITS_DETAIL {

/// Specialised by distributions whose element i depends only on word i of the stream, so that
/// `generate` can make whole blocks at once. It gives:
///
///   word                                 the unsigned type that one element reads
///   one(dist, word)                      an element, on the host or the device
///   many(dist, words, count, out)        elements in bulk, on the host
///   table(dist)                          if it has one, a view of the memory that it reads
template <class D>
struct word_sampler;

template <class D>
concept samples_words = requires { typename word_sampler<D>::word; };

// The executors sample through these two, which method.hpp overloads for samplers that may retry.

/// Element `i`, whose word is piece `place` of `block`.
template <samples_words D, class Block, class Stream>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE typename D::result_type sample_one(const D& dist,
                                                                        const Block& block,
                                                                        std::size_t place,
                                                                        const Stream& /*stream*/,
                                                                        std::uint64_t /*i*/) {
  return word_sampler<D>::one(dist, piece_of<typename word_sampler<D>::word>(block, place));
}

/// The `count` elements from `first` on, whose words are at `from`, in a tile of the stream.
template <samples_words D, class Stream>
void sample_many(const D& dist, const std::byte* from, std::size_t count,
                 typename D::result_type* out, const Stream& /*stream*/, std::uint64_t /*first*/) {
  word_sampler<D>::many(dist, from, count, out);
}

/// A tile has this many blocks, and after them `tile_padding` bytes that can be read.
inline constexpr std::size_t tile_blocks = 256;
inline constexpr std::size_t tile_padding = 128;

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
