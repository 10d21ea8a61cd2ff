// tf.random.stateless_*: pure functions of a seed of two integers.
#pragma once

#include <cstdint>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/calls.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/maps.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/normals.hpp>
#include <samebits/random/engines.hpp>

namespace samebits {
namespace tensorflow {

/// `seed=[first, second]`, each taken modulo 2^64.
struct stateless_seed {
  template <integer First, integer Second>
  SAMEBITS_API constexpr stateless_seed(First first_seed, Second second_seed) noexcept
      : first(detail::to_uint64(first_seed)), second(detail::to_uint64(second_seed)) {}

  std::uint64_t first;
  std::uint64_t second;
};

}  // namespace tensorflow

namespace SAMEBITS_DETAIL {

constexpr tf_stream tf_stream_of(tensorflow::stateless_seed seed) noexcept {
  const auto mixed = philox4x32::block(
      {0x3ec8f720, 0x02461e29},
      {low_word(seed.first), high_word(seed.first), low_word(seed.second), high_word(seed.second)});
  return {{mixed[0], mixed[1]}, {0, 0, mixed[2], mixed[3]}};
}

}  // namespace SAMEBITS_DETAIL

namespace tensorflow::inline SAMEBITS_ABI {

/// Values or integers in [minval, maxval). Rounding can give `maxval`, as in TensorFlow.
template <any_context Context, number Low, number High, detail::real_or_word_output Out>
void stateless_uniform(const Context& ctx, stateless_seed seed, Low minval, High maxval,
                       Out&& out) {
  detail::tf_uniform(ctx, "tensorflow::stateless_uniform", detail::tf_stream_of(seed), minval,
                     maxval, out);
}

/// Values in [0, 1), or integers of any value, as with `minval=None, maxval=None`.
template <any_context Context, detail::real_or_word_output Out>
void stateless_uniform(const Context& ctx, stateless_seed seed, Out&& out) {
  if constexpr (detail::real_output<Out>) {
    stateless_uniform(ctx, seed, 0, 1, out);
  } else {
    detail::fill_from(ctx, "tensorflow::stateless_uniform",
                      detail::tf_words<element_t<Out>>{detail::tf_stream_of(seed)}, out);
  }
}

template <any_context Context, number Mean, number Deviation, detail::real_output Out>
void stateless_normal(const Context& ctx, stateless_seed seed, Mean mean, Deviation stddev,
                      Out&& out) {
  detail::tf_normal<detail::tf_normals>(ctx, "tensorflow::stateless_normal",
                                        detail::tf_stream_of(seed), mean, stddev, out);
}

template <any_context Context, detail::real_output Out>
void stateless_normal(const Context& ctx, stateless_seed seed, Out&& out) {
  stateless_normal(ctx, seed, 0, 1, out);
}

/// Normals within two `stddev` of `mean`.
template <any_context Context, number Mean, number Deviation, detail::real_output Out>
void stateless_truncated_normal(const Context& ctx, stateless_seed seed, Mean mean,
                                Deviation stddev, Out&& out) {
  detail::tf_normal<detail::tf_truncated_normals>(ctx, "tensorflow::stateless_truncated_normal",
                                                  detail::tf_stream_of(seed), mean, stddev, out);
}

template <any_context Context, detail::real_output Out>
void stateless_truncated_normal(const Context& ctx, stateless_seed seed, Out&& out) {
  stateless_truncated_normal(ctx, seed, 0, 1, out);
}

/// `tf.nn.experimental.stateless_dropout`: each element becomes +0, or x / (1 - rate). Give `rate`
/// as a double, as Python does. `out` is `x` itself or apart from it.
template <any_context Context, indexed_range X, number Rate, detail::real_output Out>
void stateless_dropout(const Context& ctx, stateless_seed seed, X&& x, Rate rate, Out&& out) {
  detail::tf_dropout(ctx, "tensorflow::stateless_dropout", detail::tf_stream_of(seed), x, rate,
                     out);
}

}  // namespace tensorflow::inline SAMEBITS_ABI
}  // namespace samebits
