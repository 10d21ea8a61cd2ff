// jax.random's samplers. An array of any shape has the values of its row-major flattening.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/compat/jax/key.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/elementary/kernels.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/jax/threefry.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
using jax_fraction = word_fraction<T, fraction_from::top, float_format<T>::fraction_bits>;

template <real T>
struct jax_uniform {
  using result_type = T;
  scale_and_shift<T> by;
};

template <real T>
struct jax_normal {
  using result_type = T;
};

/// 1 for a fraction whose numerator is below `threshold`, and otherwise 0.
template <real T>
struct jax_bernoulli {
  using result_type = bits_t<T>;
  bits_t<T> threshold;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/frameworks/jax/samplers.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// One word for each element of `out`. JAX makes 64-bit types only with x64, which also changes
/// how a seed becomes a key.
template <class T, class Out>
jax_words<bits_t<T>> jax_words_for(const char* call, const jax::key& key, Out& out) {
  if (sizeof(T) == 8 && !has_x64(key.mode())) {
    fail(call,
         "out has 64-bit elements, which JAX makes only with jax_enable_x64; give the key a "
         "mode that ends in _x64");
  }
  return words_of_key<bits_t<T>>(key, static_cast<std::size_t>(std::size(out)));
}

template <class Context, class Map, class Out>
void jax_sample(const Context& ctx, const char* call, const jax::key& key, Map map, Out& out) {
  const auto source = jax_words_for<typename Map::result_type>(call, key, out);
  fill_from(ctx, call, mapped_draws{source, map}, out);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::jax::inline SAMEBITS_ABI {

/// 32-bit or 64-bit words. Before 0.5.0, every value depends on the size of `out`.
template <any_context Context, detail::word_output Out>
void bits(const Context& ctx, const key& from, Out&& out) {
  constexpr const char* call = "jax::bits";
  detail::fill_from(ctx, call, detail::jax_words_for<element_t<Out>>(call, from, out), out);
}

/// Values in [minval, maxval). Rounding can give `maxval`, as in JAX.
template <any_context Context, number Low, number High, detail::real_output Out>
void uniform(const Context& ctx, const key& from, Low minval, High maxval, Out&& out) {
  using value = detail::drawn_t<Out>;
  const detail::jax_uniform<value> map{
      detail::checked_bounds<value>("jax::uniform", minval, maxval)};
  detail::jax_sample(ctx, "jax::uniform", from, map, out);
}

/// Values in [0, 1).
template <any_context Context, detail::real_output Out>
void uniform(const Context& ctx, const key& from, Out&& out) {
  jax::uniform(ctx, from, 0, 1, out);
}

/// Standard normals.
template <any_context Context, detail::real_output Out>
void normal(const Context& ctx, const key& from, Out&& out) {
  detail::jax_sample(ctx, "jax::normal", from, detail::jax_normal<detail::drawn_t<Out>>{}, out);
}

/// Booleans or integers that are 1 with probability `p`. The type of `p` picks the stream: a float
/// is JAX's float32, and a double is a Python float, which counts as float32 without x64.
template <any_context Context, real P, writable_range Out>
  requires std::integral<element_t<Out>>
void bernoulli(const Context& ctx, const key& from, P p, Out&& out) {
  constexpr const char* call = "jax::bernoulli";
  if (detail::is_nan(p) || detail::rank(p) < 0 || detail::rank(p) > detail::rank(P{1})) {
    detail::fail(call, "p is ", p, "; it must be from 0 to 1");
  }
  if (sizeof(P) == 4 || detail::has_x64(from.mode())) {
    detail::jax_sample(ctx, call, from, detail::jax_bernoulli<P>{detail::fractions_below(p)}, out);
  } else if constexpr (sizeof(P) == 8) {
    jax::bernoulli(ctx, from, detail::checked_finite<float>(call, "p", p), out);
  }
}

}  // namespace samebits::jax::inline SAMEBITS_ABI
