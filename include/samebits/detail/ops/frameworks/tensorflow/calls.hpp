// The calls that all of TensorFlow's interfaces share. Those differ only in where the stream
// starts.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/maps.hpp>
#include <samebits/detail/ops/frameworks/tensorflow/normals.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Dropout of the `size` elements at `x`, as draws.
template <real T, class In>
struct tf_dropped {
  using result_type = T;
  static constexpr std::size_t group = tf_words<T>::group;

  tf_words<T> source;
  tf_keep_rule<T> rule;
  In x;
  std::size_t size;

  [[nodiscard]] SAMEBITS_HOST_DEVICE words<T, group> few(std::uint64_t first) const {
    const words<bits_t<T>, group> random = source.few(first);
    words<T, group> values{};
    for (std::size_t i = 0; i < group; ++i) {
      if (first + i >= size) break;
      const std::iter_value_t<In> value = x[static_cast<std::iter_difference_t<In>>(first + i)];
      values[i] = scalar::kept_or_zero<T>(rule, random[i], static_cast<T>(value));
    }
    return values;
  }

  void many(std::uint64_t first, std::size_t count, std::byte* out) const {
    static_assert(draw_tile <= stack_tile);
    alignas(cache_line) bits_t<T> random[draw_tile];
    source.many(first, count, bytes_at(random));
    with_arrays(terms_of<T>(range_view{x, size}), first, count, [&](const T* values) {
      SAMEBITS_DISPATCH(write_kept<T>(rule, random, values, count, out));
    });
  }
};

// Each function checks its arguments, fills `out` from `stream`, and returns how many values it
// drew.

template <class Context, class Low, class High, class Out>
std::size_t tf_uniform(const Context& ctx, const char* call, const tf_stream& stream, Low minval,
                       High maxval, Out& out) {
  using value = drawn_t<Out>;
  if constexpr (real<value>) {
    const tf_real_range<value> map{checked_bounds<value>(call, minval, maxval)};
    return fill_from(ctx, call, mapped_draws{tf_words<value>{stream}, map}, out);
  } else {
    const integer_span range = checked_span<value>(call, {"minval", "maxval"}, minval, maxval);
    if (any_integer{maxval} > any_integer{highest<value>}) {
      fail(call, "maxval is ", maxval, ", but it must fit the element type, as in TensorFlow");
    }
    const tf_integer_range<bits_t<value>> map{range};
    return fill_from(ctx, call, mapped_draws{tf_words<value>{stream}, map}, out);
  }
}

template <template <real> class Normals, class Context, class Mean, class Deviation, class Out>
std::size_t tf_normal(const Context& ctx, const char* call, const tf_stream& stream, Mean mean,
                      Deviation stddev, Out& out) {
  using value = drawn_t<Out>;
  const tf_rescale<value> map{
      {checked_finite<value>(call, "stddev", stddev), checked_finite<value>(call, "mean", mean)}};
  if (rank(map.by.scale) < 0) fail(call, "stddev is negative: ", stddev);
  return fill_from(ctx, call, mapped_draws{Normals<value>{stream}, map}, out);
}

template <class Context, class X, class Rate, class Out>
std::size_t tf_dropout(const Context& ctx, const char* call, const tf_stream& stream, X& x,
                       Rate rate, Out& out) {
  using value = drawn_t<Out>;
  static_assert(std::same_as<drawn_t<X>, value>,
                "samebits: x and out must both hold float or both hold double");
  const executor_for<Context> on{ctx.schedule(), call};
  const auto to = on.view(out, "out");
  const auto from = input_for(on, x, "x", to);
  const auto share = checked_finite<double>(call, "rate", rate);
  if (rank(share) < 0 || rank(share) >= rank(1.0)) {
    fail(call, "rate is ", rate, "; it must be at least 0 and below 1");
  }
  const auto rule = in_default_mode([share] {
    return tf_keep_rule<value>{fractions_below(convert<value>(share)),
                               convert<value>(pinned::divide(1.0, pinned::subtract(1.0, share)))};
  });
  using draws = tf_dropped<value, decltype(from.begin())>;
  write_draws(on, draws{{stream}, rule, from.begin(), from.size()}, to);
  return rank(share) == 0 ? 0 : to.size();  // TensorFlow returns x without running the op
}

/// Which of TensorFlow's kernels a call runs.
struct tf_kernel {
  enum class op : std::uint8_t { uniform, normal, truncated_normal, shuffle };

  template <class Range>
  static constexpr int id(op kind) noexcept {
    using value = plain_t<element_t<Range>>;
    const int size = number<value> ? static_cast<int>(sizeof(value)) : 0;
    return size << 4 | (real<value> ? 8 : std::is_signed_v<value> ? 4 : 0) | static_cast<int>(kind);
  }
};

/// The calls of an object with state. `Self::run(kernel, use)` calls `use(stream)`, and then moves
/// the stream on by as many blocks as that returns.
template <class Self>
class tf_calls {
 public:
  /// Values in [0, 1).
  template <any_context Context, real_output Out>
  void uniform(const Context& ctx, Out&& out) {
    uniform(ctx, 0, 1, out);
  }

  /// Values or integers in [minval, maxval). Rounding can give `maxval`, as in TensorFlow.
  template <any_context Context, number Low, number High, real_or_word_output Out>
  void uniform(const Context& ctx, Low minval, High maxval, Out&& out) {
    draw<Out>(tf_kernel::op::uniform, [&](const tf_stream& stream) {
      return tf_uniform(ctx, "tensorflow::uniform", stream, minval, maxval, out);
    });
  }

  template <any_context Context, real_output Out>
  void normal(const Context& ctx, Out&& out) {
    normal(ctx, 0, 1, out);
  }

  template <any_context Context, number Mean, number Deviation, real_output Out>
  void normal(const Context& ctx, Mean mean, Deviation stddev, Out&& out) {
    draw<Out>(tf_kernel::op::normal, [&](const tf_stream& stream) {
      return tf_normal<tf_normals>(ctx, "tensorflow::normal", stream, mean, stddev, out);
    });
  }

  template <any_context Context, real_output Out>
  void truncated_normal(const Context& ctx, Out&& out) {
    truncated_normal(ctx, 0, 1, out);
  }

  /// Normals within two `stddev` of `mean`.
  template <any_context Context, number Mean, number Deviation, real_output Out>
  void truncated_normal(const Context& ctx, Mean mean, Deviation stddev, Out&& out) {
    draw<Out>(tf_kernel::op::truncated_normal, [&](const tf_stream& stream) {
      return tf_normal<tf_truncated_normals>(ctx, "tensorflow::truncated_normal", stream, mean,
                                             stddev, out);
    });
  }

  /// `tf.nn.dropout`, which draws as `uniform` does. `out` is `x` itself or apart from it.
  template <any_context Context, indexed_range X, number Rate, real_output Out>
  void dropout(const Context& ctx, X&& x, Rate rate, Out&& out) {
    draw<Out>(tf_kernel::op::uniform, [&](const tf_stream& stream) {
      return tf_dropout(ctx, "tensorflow::dropout", stream, x, rate, out);
    });
  }

 private:
  friend Self;

  tf_calls() = default;

  template <class Out, class Fill>
  void draw(tf_kernel::op kind, const Fill& fill) {
    static_cast<Self&>(*this).run(tf_kernel::id<Out>(kind), [&](const tf_stream& stream) {
      return tf_reserved_blocks * fill(stream);
    });
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
