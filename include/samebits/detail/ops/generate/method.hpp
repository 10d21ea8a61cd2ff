// What the built-in samplers have in common. A method is plain data that turns one or two words of
// a stream into an element, or now and then leaves the element open. It gives:
//
//   result_type
//   input                          the `words` that one attempt reads
//   rejects                        true: an open element is attempted again on the next retry
//                                  stream. false: `finish(method, input, stream, i)` gives it.
//   attempt(method, lane_words)    an `outcome`, written once for every instruction set
//   has_stages                     if it is there, `attempt_in_stages` does the same in bulk
//   has_subnormal()                if it is there, whether a fused operation reads a subnormal
//                                  parameter. Otherwise flushing must show as a tiny element.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/unflushed.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/distribution.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/method.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Input `i` of a block that holds a whole number of them.
template <class Input, class Block>
SAMEBITS_HOST_DEVICE constexpr Input input_of(const Block& block, std::size_t i) noexcept {
  Input input{};
  for (std::size_t k = 0; k < Input::size; ++k) {
    input[k] = piece_of<typename Input::word_type>(block, i * Input::size + k);
  }
  return input;
}

template <class Input, class Engine>
concept fills_blocks = sizeof(typename Engine::counter_type) % sizeof(Input) == 0;

/// Piece `i` of the stream, cut into `Input`s.
template <class Input, engine Engine>
SAMEBITS_HOST_DEVICE constexpr Input read_input(const rng<Engine>& stream, std::uint64_t i) {
  if constexpr (fills_blocks<Input, Engine>) {
    constexpr std::size_t per_block = words_per_block<Input, Engine>;
    return input_of<Input>(stream.block(i / per_block), i % per_block);
  } else {
    const bits<typename Input::word_type> word;
    return {word(stream, 2 * i), word(stream, 2 * i + 1)};
  }
}

/// Element `i`, which its first attempt, on `input`, left open.
template <class Method, engine Engine>
SAMEBITS_HOST_DEVICE SAMEBITS_ENTRY typename Method::result_type settle(
    Method method, [[maybe_unused]] typename Method::input input, rng<Engine> stream,
    std::uint64_t i) {
  if constexpr (Method::rejects) {
    for (std::uint64_t number = 1;; ++number) {
      const auto outcome = scalar::sampling::attempt_one(
          method, read_input<typename Method::input>(stream.retry(number), i));
      if (!any(outcome.open)) return static_cast<typename Method::result_type>(outcome.value);
    }
  } else {
    return finish(method, input, stream, i);
  }
}

/// Element `i`, given piece `i` of the stream.
template <class Method, engine Engine>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE typename Method::result_type draw_from(
    const Method& method, typename Method::input input, const rng<Engine>& stream,
    std::uint64_t i) {
  const auto outcome = scalar::sampling::attempt_one(method, input);
  if (any(outcome.open)) return settle(method, input, stream, i);
  return static_cast<typename Method::result_type>(outcome.value);
}

template <class Method, engine Engine>
SAMEBITS_HOST_DEVICE typename Method::result_type draw_by(const Method& method,
                                                          const rng<Engine>& stream,
                                                          std::uint64_t i) {
  return draw_from(method, read_input<typename Method::input>(stream, i), stream, i);
}

/// A method as `generate` runs it: a block at a time, if blocks hold whole inputs.
template <class Method, bool ByBlocks = true>
struct method_sampler {
  using result_type = typename Method::result_type;

  template <engine Engine>
  SAMEBITS_HOST_DEVICE result_type operator()(const rng<Engine>& stream, std::uint64_t i) const {
    return draw_by(method, stream, i);
  }

  Method method;
};

template <class Method>
struct word_sampler<method_sampler<Method>> {
  using word = typename Method::input;
};

template <class Method, class Block, engine Engine>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE typename Method::result_type sample_one(
    const method_sampler<Method>& dist, const Block& block, std::size_t place,
    const rng<Engine>& stream, std::uint64_t i) {
  return draw_from(dist.method, input_of<typename Method::input>(block, place), stream, i);
}

template <real T>
struct normal_method;
template <real T>
struct exponential_method;
template <real T>
struct gamma_method;
template <real T>
struct truncated_inversion;
template <real T>
struct truncated_rejection;

template <real T>
using real_methods = types<normal_method<T>, exponential_method<T>, gamma_method<T>,
                           truncated_inversion<T>, truncated_rejection<T>>;

template <class Method>
std::size_t attempt_all(const Method& method, const std::byte* from, std::size_t count,
                        typename Method::result_type* out, std::uint32_t* open) {
  SAMEBITS_UNLESS_PREBUILT(attempt_all, (Method), method, from, count, out, open) {
    SAMEBITS_DISPATCH(sampling::attempt_all(method, from, count, out, open));
  }
}
SAMEBITS_PREBUILD(attempt_all, every<real_methods<float>>, every<real_methods<double>>);

/// Attempts the `left` places in `open` again, together, until none is open.
template <std::size_t Room, class Method, engine Engine>
void retry_all(const Method& method, const rng<Engine>& stream, std::uint64_t first,
               std::uint32_t* open, std::size_t left, typename Method::result_type* out) {
  using input = typename Method::input;
  alignas(cache_line) std::byte inputs[Room * sizeof(input)];
  typename Method::result_type values[Room];
  std::uint32_t still_open[Room];
  for (std::uint64_t number = 1; left != 0; ++number) {
    const rng<Engine> retry = stream.retry(number);
    for (std::size_t j = 0; j < left; ++j) {
      scalar::store(inputs + j * sizeof(input), read_input<input>(retry, first + open[j]));
    }
    std::memset(inputs + left * sizeof(input), 0, tile_padding);
    const std::size_t again = attempt_all(method, inputs, left, values, still_open);
    for (std::size_t j = 0; j < left; ++j) out[open[j]] = values[j];
    for (std::size_t j = 0; j < again; ++j) open[j] = open[still_open[j]];
    left = again;
  }
}

template <class Method, engine Engine>
void sample_many(const method_sampler<Method>& dist, const std::byte* from, std::size_t count,
                 typename Method::result_type* out, const rng<Engine>& stream,
                 std::uint64_t first) {
  using input = typename Method::input;
  constexpr std::size_t room =
      tile_blocks * words_per_block<input, Engine> + tile_padding / sizeof(input);
  std::uint32_t open[room];
  open[0] = 0;  // or GCC warns, for a method that leaves nothing open
  const std::size_t left = attempt_all(dist.method, from, count, out, open);
  if constexpr (Method::rejects) {
    retry_all<room>(dist.method, stream, first, open, left, out);
  } else {
    for (std::size_t j = 0; j < left; ++j) {
      out[open[j]] = settle(dist.method, scalar::load<input>(from + open[j] * sizeof(input)),
                            stream, first + open[j]);
    }
  }
}

/// Two methods, of which the parameters pick one.
template <class First, class Second>
struct either_method {
  using result_type = typename First::result_type;
  bool uses_first;
  First first;
  Second second;
};

template <class First, class Second, engine Engine>
SAMEBITS_HOST_DEVICE typename First::result_type draw_by(
    const either_method<First, Second>& methods, const rng<Engine>& stream, std::uint64_t i) {
  return methods.uses_first ? draw_by(methods.first, stream, i)
                            : draw_by(methods.second, stream, i);
}

template <class Method>
SAMEBITS_INLINE bool has_subnormal([[maybe_unused]] const Method& method) noexcept {
  if constexpr (requires { method.has_subnormal(); }) {
    return method.has_subnormal();
  } else {
    return false;
  }
}

template <class First, class Second>
SAMEBITS_INLINE bool has_subnormal(const either_method<First, Second>& methods) noexcept {
  return methods.uses_first ? has_subnormal(methods.first) : has_subnormal(methods.second);
}

/// `value` is element `i` as this thread's floating-point mode gave it.
template <real T, class Method, engine Engine>
[[gnu::noinline, gnu::cold, gnu::pure]] T drawn_again(T value, Method method, rng<Engine> stream,
                                                      std::uint64_t i) {
  if (fp_mode::suits_kernels()) return value;
  return in_default_mode([&] { return draw_by(method, stream, i); });
}

/// The base of the distribution `Self`. A class that a user derives from `Self` does not count as
/// having the method, since it may replace the draw.
template <class Self, class Method>
class drawn_by {
 public:
  using result_type = typename Method::result_type;

  template <engine Engine, integer Index>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE result_type operator()(const rng<Engine>& stream,
                                                              Index index) const {
    const std::uint64_t i = checked_size("draw", "the index", index);
    const result_type value = draw_by(method_, stream, i);
#if !defined(__CUDA_ARCH__)
    if constexpr (real<result_type>) {
      if (!is_clear_of_subnormals(value) || has_subnormal(method_)) [[unlikely]] {
        return drawn_again(value, method_, stream, i);
      }
    }
#endif
    return value;
  }

 private:
  friend Self;
  friend const Method& method_of(const drawn_by& dist, std::type_identity<Self> /*exactly*/) {
    return dist.method_;
  }

  drawn_by() = default;
  SAMEBITS_HOST_DEVICE constexpr explicit drawn_by(Method method) noexcept : method_(method) {}

  Method method_{};
};

template <class D>
concept has_method = requires(const D& dist) { method_of(dist, std::type_identity<D>{}); };

}  // namespace samebits::SAMEBITS_DETAIL
