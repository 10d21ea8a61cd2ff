// Rotary position embeddings: one call makes a table for the tokens' positions, and every layer
// turns its queries and keys by it.
//
// A token's bits depend on its position alone, so padding, chunking and decoding change none. On
// the GPU the calls do not wait.
//
// Positions may be negative. By default a table of floats is within 4e-8 of the true values at
// position 10,000,000. PyTorch's `pow` is now and then one unit off the correctly rounded
// frequency, so to match it, pass its `inv_freq` as well as `float_angles`.
//
// A table has at most two axes or as many as `x`, so that its batch axis cannot line up with the
// heads. Where heads come after tokens it needs an axis of 1 for them: without it, as many tokens
// as heads would pass, and be turned by their head's number. On the host, `rotary` uses vectors
// where the last axis of every array is contiguous.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/rotary/definition.hpp>
#include <samebits/detail/ops/rotary/table.hpp>
#include <samebits/detail/prim/arrays.hpp>
#include <samebits/detail/prim/elementwise.hpp>

namespace samebits {

struct rotary_table_options {
  double scale = 1;  ///< multiplies the cosines and sines, as YaRN does
  /// Rounds the frequencies, positions and angles to float, as `transformers` does. At position
  /// 100,000 that moves an angle by thousandths of a radian.
  bool float_angles = false;
};

struct rotary_options {
  /// With n pairs, pair j is elements 2j and 2j + 1, as in GPT-J, and not j and n + j, as in Llama.
  bool interleaved = false;
};

namespace SAMEBITS_DETAIL {

template <class X>
concept range_or_plain_number = indexed_range<X> || number<std::remove_cvref_t<X>>;

/// The number of pairs in a row of the table.
inline std::size_t checked_pairs(const char* call, const per_axis<>& cosines,
                                 const per_axis<>& sines) {
  if (cosines.size() == 0 || !(cosines == sines)) {
    fail(call, "cosines is ", shown(cosines), " and sines is ", shown(sines),
         "; they need one shape, whose last axis has the pairs");
  }
  return cosines[cosines.size() - 1];
}

inline per_axis<> with_last(per_axis<> values, std::size_t last) noexcept {
  values[values.size() - 1] = last;
  return values;
}

/// `Plain` is the list's type if there is a number in its place.
template <class Plain, class Executor, class Given>
auto table_input(const Executor& on, Given& given, const char* name) {
  if constexpr (indexed_range<Given>) {
    const auto list = array_of<element_t<Given>>(on, given, name);
    return list_or_number<element_t<Given>>{true, list.begin(), list.size()};
  } else {
    return list_or_number<Plain>{false, nullptr, 0,
                                 in_default_mode([&] { return convert<double>(given); })};
  }
}

template <class Executor, real T, class Position, class Frequency>
[[gnu::noinline]] void check_and_tabulate(const Executor& on, list_or_number<Position> positions,
                                          list_or_number<Frequency> frequencies,
                                          const tensor_view<T>& cosines,
                                          const tensor_view<T>& sines,
                                          rotary_table_options options) {
  static_assert(integer<Position> && real<Frequency>,
                "samebits: positions are integers, and frequencies are floats or doubles");
  const char* const call = on.call();
  const std::size_t pairs = checked_pairs(call, cosines.shape(), sines.shape());
  const walk rows{walk_order::indices, with_last(cosines.shape(), 1), cosines.strides(),
                  sines.strides()};
  if (positions.is_list && positions.count != rows.size()) {
    fail(call, "the table has ", rows.size(), " rows but there are ", positions.count,
         " positions");
  }
  if (frequencies.is_list && frequencies.count != pairs) {
    fail(call, "the table has ", pairs, " pairs but there are ", frequencies.count, " frequencies");
  }
  if (!frequencies.is_list && (!is_finite(frequencies.number) || rank(frequencies.number) <= 0)) {
    fail(call, "the base is ", frequencies.number, "; it must be finite and positive");
  }
  for (const bool is_first : {true, false}) {
    const tensor_view<T>& out = is_first ? cosines : sines;
    const char* const name = is_first ? "cosines" : "sines";
    const auto written = footprint_of(out);
    on.check_reachable(out, name);
    if (slices_overlap(written)) {
      fail(call, "elements of ", name, " share memory: it is ", shown(out.shape()),
           " with strides ", shown(out.strides()));
    }
    check_apart(call, name, written, "positions", range_view{positions.listed, positions.count});
    check_apart(call, name, written, "frequencies",
                range_view{frequencies.listed, frequencies.count});
  }
  check_apart(call, "sines", footprint_of(sines), "cosines", footprint_of(cosines));
  const std::size_t last = cosines.rank() - 1;
  const walk<2>::offsets steps{{cosines.strides()[last], sines.strides()[last]}};
  const rotary_table_writer<T, Position, Frequency> writer{
      rows,      pairs,       cosines.data(), sines.data(),        steps,
      positions, frequencies, options.scale,  options.float_angles};
  run_indices(on, 0, writer.tasks(), 256, writer);
}

template <class Executor, stored_real S, real T>
[[gnu::noinline]] void check_and_rotate(const Executor& on, const tensor_view<const S>& x,
                                        const tensor_view<const T>& cosines,
                                        const tensor_view<const T>& sines,
                                        const tensor_view<S>& out, rotary_options options,
                                        bool is_backwards) {
  const char* const call = on.call();
  const std::size_t pairs = checked_pairs(call, cosines.shape(), sines.shape());
  const std::size_t last = out.rank() - 1;
  if (out.rank() == 0 || out.shape()[last] / 2 < pairs) {
    fail(call, "out is ", shown(out.shape()), ", whose last axis is too short for ", pairs,
         " pairs");
  }
  const per_axis<> shape = with_last(out.shape(), pairs);
  // The batch axis of a table without an axis for the heads would silently line up with those.
  if (!broadcasts(cosines.shape(), shape) ||
      (cosines.rank() > 2 && cosines.rank() != shape.size())) {
    fail(call, "the table is ", shown(cosines.shape()), ", but must broadcast to ", shown(shape),
         ", with as many axes or at most two");
  }
  const auto table_strides = [&](const tensor_view<const T>& table, const char* name) {
    on.check_reachable(table, name);
    check_apart(call, "out", footprint_of(out), name, footprint_of(table));
    return table.broadcast_to(shape).strides();
  };
  check_tensor_output(on, out);
  const per_axis<> from = tensor_input(on, x, is_backwards ? "dy" : "x", out).strides();
  const per_axis<> to = out.strides();
  const std::size_t step = options.interleaved ? 2 : 1;
  const std::size_t partner = options.interleaved ? 1 : pairs;
  const walk views{walk_order::memory,
                   shape,
                   with_last(to, step * to[last]),
                   with_last(from, step * from[last]),
                   table_strides(cosines, "cosines"),
                   table_strides(sines, "sines")};
  const bool pairs_adjoin = partner * to[last] == 1 && partner * from[last] == 1 &&
                            views.step(0) == 2 && views.step(1) == 2;
  using job = rotary_job<own_t<S>>;
  run_lanewise(on, job{views, as_own(out.data()), as_own(x.data()), cosines.data(), sines.data(),
                       partner * to[last], partner * from[last], is_backwards, pairs_adjoin});
  const std::size_t kept = out.shape()[last] - 2 * pairs;
  if (kept == 0 || out.empty() || x.data() == out.data()) return;
  run_lanewise(on, job{{walk_order::memory, with_last(shape, kept), to, from, to, to},
                       as_own(out.data() + 2 * pairs * to[last]),
                       as_own(x.data() + 2 * pairs * from[last])});
}

template <any_context Context, class X, class Cosines, class Sines, class Out>
void rotate_pairs(const Context& ctx, const char* call, X& x, Cosines& cosines, Sines& sines,
                  Out& out, rotary_options options, bool is_backwards) {
  const tensor_view to{out};
  using S = typename decltype(to)::element_type;
  using T = arithmetic_t<S>;
  static_assert(stored_real<S> && std::same_as<typename decltype(tensor_view{x})::value_type, S>,
                "samebits: out must be writable, hold float, double, half or bfloat16, and have "
                "the input's element type");
  static_assert(std::same_as<typename decltype(tensor_view{cosines})::value_type, T> &&
                    std::same_as<typename decltype(tensor_view{sines})::value_type, T>,
                "samebits: the table must hold doubles if out does, and otherwise floats");
  using on = executor_for<Context>;
  check_and_rotate<on, S, T>(on{ctx.schedule(), call}, tensor_view{x}, tensor_view{cosines},
                             tensor_view{sines}, to, options, is_backwards);
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Fills two tensors of float or double, which have one shape. Their last axis has the n pairs, and
/// the others number the tokens in row-major order.
///
/// `positions` is a contiguous range with an integer for each token, or one integer: the first
/// token's position, which the others follow. `frequencies` is a contiguous range with a float or
/// double for each pair, or one number: a base, which gives pair j the frequency base^(-j / n).
///
/// Bits: see docs/specification.md. The cosine and sine of position * frequency are computed in
///       double, corrected for the rounding of that product, and then rounded.
template <any_context Context, detail::range_or_plain_number Positions,
          detail::range_or_plain_number Frequencies, any_tensor Cosines, any_tensor Sines>
void rotary_table(const Context& ctx, Positions&& positions, Frequencies&& frequencies,
                  Cosines&& cosines, Sines&& sines, rotary_table_options options = {}) {
  const detail::executor_for<Context> on{ctx.schedule(), "rotary_table"};
  const tensor_view c{cosines};
  const tensor_view s{sines};
  using T = typename decltype(c)::element_type;
  static_assert(real<T> && std::same_as<typename decltype(s)::element_type, T>,
                "samebits: cosines and sines must be writable, and both hold float or both double");
  static_assert(!real<std::remove_cvref_t<Positions>>,
                "samebits: the first position is an integer");
  const auto places = detail::table_input<std::int64_t>(on, positions, "positions");
  const auto rates = detail::table_input<double>(on, frequencies, "frequencies");
  detail::check_and_tabulate(on, places, rates, c, s, options);
}

/// Turns the first n pairs along the last axis of `x`, and copies the rest. `x` and `out` hold
/// float, double, half or bfloat16, and are the same elements or apart. 16-bit elements are
/// computed in float, and have a table of floats.
///
/// The table is broadcast. For `x` of (batch, heads, positions, width) it is (positions, n), or
/// (batch, 1, positions, n) if the sequences differ in their positions. For `x` of (tokens, heads,
/// width) it is (tokens, 1, n).
///
/// Bits: a pair (a, b) becomes (a * c - b * s, b * c + a * s), and nothing is fused.
template <any_context Context, any_tensor X, any_tensor Cosines, any_tensor Sines, any_tensor Out>
void rotary(const Context& ctx, X&& x, Cosines&& cosines, Sines&& sines, Out&& out,
            rotary_options options = {}) {
  detail::rotate_pairs(ctx, "rotary", x, cosines, sines, out, options, false);
}

/// Bits: `rotary` of dy, with -s for s.
template <any_context Context, any_tensor D, any_tensor Cosines, any_tensor Sines, any_tensor Out>
void rotary_gradient(const Context& ctx, D&& dy, Cosines&& cosines, Sines&& sines, Out&& out,
                     rotary_options options = {}) {
  detail::rotate_pairs(ctx, "rotary_gradient", dy, cosines, sines, out, options, true);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
