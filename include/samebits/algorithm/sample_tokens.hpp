// Draws tokens by the Gumbel-max rule. The vocabulary has from 1 to 2^24 - 1 tokens. `streams`,
// `positions` and `tokens` are ranges in memory where the context runs, and not tensor views. The
// context's seed and engine play no part.
//
// `top_k` keeps exactly k, where `transformers` also keeps those that tie with the last. `top_p`
// keeps as many as it does, unless a running share is within rounding of `top_p`: of ten equal
// logits, 0.1 keeps one here and two in its float32. The noise has 63 bits and lies between -3.8
// and 44.4, which resolves chances down to about 1e-19.
//
// Masked tokens after the last change nothing. The temperature is rounded to float unless the
// logits are doubles, and must then be finite and not negative. One that rounds to 0 is greedy, and
// under a tiny one the greatest logits share the chance. `top_p` is from 0 to 1. After a bad row,
// even when greedy, no row gets a token.
//
// Scratch memory: on the host, 8 to 16 bytes for each logit of a thread's row, or 12 to 24 for
// doubles, and what ordering the filters' candidates takes. On the GPU, 48 bytes for each row and
// 16 for each 4,096 logits.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/sort/job.hpp>
#include <samebits/detail/ops/tokens/definition.hpp>
#include <samebits/detail/ops/tokens/host.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {

/// They apply in this order, as in `transformers`.
struct sampling_options {
  /// Divides the logits. 0 takes the first of the greatest.
  double temperature = 1;
  /// Keeps exactly that many tokens, those of `top_k`. 0 keeps all.
  std::size_t top_k = 0;
  /// Keeps the fewest of the most likely tokens whose share reaches it, and at least one.
  double top_p = 1;
};

namespace SAMEBITS_DETAIL {

template <class Stream>
concept any_rng = std::same_as<Stream, rng<typename Stream::engine_type>>;

/// The logits are worked on in `T`.
template <real T, class Executor>
[[gnu::noinline]] token_job checked_token_job(const Executor& on, const row_argument& logits,
                                              key_format format, const row_argument& streams,
                                              const row_argument& positions,
                                              bool has_signed_positions, const row_argument& tokens,
                                              const sampling_options& options) {
  const char* const call = on.call();
  logits.check_length(call, most_tokens);
  const std::size_t vocabulary = logits.length();
  if (vocabulary == 0) fail(call, "the rows of logits are empty");
  const walk rows{walk_order::indices, logits.without_rows(), logits.strides};
  for (const row_argument* each : {&streams, &positions, &tokens}) {
    if (each->length() != rows.size()) {
      fail(call, "logits has ", rows.size(), " rows but ", each->name, " has ", each->length(),
           " elements");
    }
  }
  tensor_arguments all{on};
  for (const row_argument* each : {&logits, &streams, &positions}) all.input(*each, each->name);
  all.output(tokens, tokens.name, tokens.shape);
  tokens.check_holds_positions(call, logits);
  const std::int64_t temperature = in_default_mode([&] {
    const auto given = non_negative_parameter<double>(call, "temperature", options.temperature);
    return rank(finite_parameter<T>(call, "temperature", given));
  });
  return {.rows = rows,
          .vocabulary = vocabulary,
          .format = format,
          .logits = logits.rows(),
          .streams = streams.rows(),
          .positions = positions.rows(),
          .tokens = tokens.rows(),
          .has_signed_positions = has_signed_positions,
          .temperature = temperature,
          .top_k = options.top_k < vocabulary && temperature != 0 ? options.top_k : 0,
          .top_p = probability_parameter(call, "top_p", options.top_p)};
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Draws a token from each row of `logits`, whose last axis is the vocabulary. `streams` has an
/// `rng` for each row, and `positions` and `tokens` an integer. On the GPU the call does not wait.
///
/// Bits:        the kept token with the greatest (logit - max) / temperature - ln(e), where e is
///              `exponential<double>{}(stream.child(position), token)`.
/// Same across: strides, the other rows and their number, schedule, instruction set and device.
/// Edges:       -infinity is never drawn, and tokens at +infinity share all the chance. A row that
///              has a NaN, or only -infinity, is an error.
template <any_context Context, any_tensor Logits, indexed_range Streams, indexed_range Positions,
          writable_range Tokens>
void sample_tokens(const Context& ctx, Logits&& logits, Streams&& streams, Positions&& positions,
                   Tokens&& tokens, const sampling_options& options = {}) {
  const tensor_view from{logits};
  using stored = detail::own_t<detail::plain_t<typename decltype(from)::value_type>>;
  static_assert(stored_real<stored>, "samebits: logits must be float, double or 16-bit floats");
  static_assert(detail::any_rng<element_t<Streams>>,
                "samebits: streams must hold a samebits::rng for each row");
  static_assert(integer<element_t<Positions>> && integer<element_t<Tokens>>,
                "samebits: positions and tokens must hold integers");
  static_assert(any_tensor<Streams> && any_tensor<Positions> && any_tensor<Tokens>,
                "samebits: streams, positions and tokens must be in memory; copy them to a vector");
  const detail::executor_for<Context> on{ctx.schedule(), "sample_tokens"};
  const detail::token_job job = detail::checked_token_job<arithmetic_t<stored>>(
      on, {on.call(), from, "logits"}, detail::key_format::of<stored>(true),
      {on.call(), tensor_view{streams}, "streams"},
      {on.call(), tensor_view{positions}, "positions"}, std::is_signed_v<element_t<Positions>>,
      {on.call(), tensor_view{tokens}, "tokens"}, options);
  using engine_type = typename element_t<Streams>::engine_type;
  if (job.rows.size() != 0)
    run_token_job(on, job, detail::types<arithmetic_t<stored>, engine_type>{});
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
