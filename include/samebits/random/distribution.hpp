#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/random/engines.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {

/// `dist(rng, i)` is element i of the distribution on that stream, as a pure function.
template <class D, class Engine = philox4x32>
concept distribution = requires(const D& dist, const rng<Engine>& stream, std::uint64_t i) {
  { dist(stream, i) } -> std::same_as<typename D::result_type>;
};

namespace detail {

/// Specialised by distributions whose element i depends only on word i of the stream, so that
/// `generate` can make whole blocks at once. It gives:
///
///   word                                 the unsigned type that one element reads
///   one(dist, word)                      an element, on the host or the device
///   many(dist, words, count, out)        elements in bulk, on the host
template <class D>
struct word_sampler;

template <class D>
concept samples_words = requires { typename word_sampler<D>::word; };

}  // namespace detail
}  // namespace samebits
