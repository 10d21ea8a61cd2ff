#pragma once

#include <array>
#include <cstdint>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/calls.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/maps.hpp>

namespace samebits::tensorflow {

/// `tf.random.Generator` with Philox. Its `uniform`, `normal`, `truncated_normal` and `dropout`
/// are those of `detail::tf_calls`.
class generator : public detail::tf_calls<generator> {
 public:
  /// The counter's low and high halves, and the key, as in `Generator.state`.
  using state_type = std::array<std::int64_t, 3>;

  /// As in TensorFlow, the seed is the counter: nearby seeds give overlapping streams.
  template <integer Seed>
  [[nodiscard]] SAMEBITS_API static generator from_seed(Seed seed) noexcept {
    const std::int64_t sign = detail::is_negative(seed) ? -1 : 0;
    return from_state({static_cast<std::int64_t>(detail::to_uint64(seed)), sign, sign});
  }

  [[nodiscard]] SAMEBITS_API static generator from_state(const state_type& state) noexcept {
    const auto parts = __builtin_bit_cast(state_words, state);
    return generator{{{parts[4], parts[5]}, {parts[0], parts[1], parts[2], parts[3]}}};
  }

  [[nodiscard]] SAMEBITS_API state_type state() const noexcept {
    const state_words parts{stream_.counter[0], stream_.counter[1], stream_.counter[2],
                            stream_.counter[3], stream_.key[0],     stream_.key[1]};
    return __builtin_bit_cast(state_type, parts);
  }

  /// Integers of any value.
  template <any_context Context, detail::word_output Out>
  SAMEBITS_API void uniform_full_int(const Context& ctx, Out&& out) {
    draw<Out>(detail::tf_kernel::op::uniform, [&](const detail::tf_stream& stream) {
      return detail::fill_from(ctx, "tensorflow::uniform_full_int",
                               detail::tf_words<element_t<Out>>{stream}, out);
    });
  }

 private:
  friend class detail::tf_calls<generator>;

  using state_words = std::array<std::uint32_t, 6>;

  SAMEBITS_API explicit generator(const detail::tf_stream& stream) noexcept : stream_(stream) {}

  template <class Use>
  SAMEBITS_API void run(int /*kernel*/, const Use& use) {
    stream_.skip_blocks(use(stream_));
  }

  detail::tf_stream stream_;
};

}  // namespace samebits::tensorflow
