// Scaled dot-product attention, forwards and backwards. The axes of each tensor are batch, heads,
// positions and width, with any strides. All hold double, or any mixture of float, half and
// bfloat16, which are combined as float. On the GPU the calls do not wait.
//
// There are fewer than 2^31 queries and keys, `offset` is smaller than that in size, and `scale` is
// finite. Hidden keys count towards a `window`, and the default offset follows the lengths. A mask
// holds bool or bytes, and a padding mask has the shape (batch, 1, 1, keys). A bias is no wider
// than the arithmetic. Lengths and pages are integers of 32 or 64 bits. With pages, the number of
// keys is the table's columns times the page size. Dropout follows the softmax, and scales the
// other weights by 1 / (1 - dropout).
//
// A query beyond its length gives +0. So does one whose whole bias is the lowest finite value,
// where PyTorch gives the mean of the values, and one whose scores are all -infinity, if the values
// are finite. A score of NaN or +infinity makes the row NaN. A visible value that is not finite
// makes its column so, even at a weight of 0. The division comes last, so huge values can overflow
// where their mean would not.
//
// Keys beyond the lengths, the causal limit or the window are skipped, but a mask is read for every
// query. Neighbouring queries share their products, so they are fastest where they see nearly the
// same keys. On the host, decoding is bound by reading the cache, which the heads of a group share.
// It is fastest where one head's keys follow each other without gaps. On the GPU, loads are fastest
// where rows are contiguous, the width and the other strides are multiples of 4, and the array
// starts on 16 bytes. A result wider than 128 computes the scores once for each 128 columns, and
// the gradient computes them four times.
//
// Scratch memory on the host, for each thread: forwards, a few blocks of rows, and with a mask or a
// bias one head of keys and values. The gradient needs 96 rows of scores, and about 3 + log2(heads
// in a group * queries / 256) copies of a head's keys and values, or up to 8 more where threads
// share a key head.
//
// On the GPU the forward call needs none, but uses what there is to share a list of keys among
// blocks: the value width plus 2 values for each query and block. Lengths or pages take 16 bytes,
// and dropout 8 for each query and each head. The gradient adds 3 values for each query, and 128
// bytes more with dropout and a mask or a bias. A width of 2^30 or more, or sums whose trees are
// over 24 levels deep in all, may be refused there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/optional_tensor.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/attention/host.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/random/bernoulli.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// Query i's own position among the keys is i + offset. Its arrays are where the context runs.
struct attention_options {
  /// A query sees no key after its own position.
  bool causal = false;
  /// By default each sequence's keys minus its queries. PyTorch's `is_causal` has 0.
  std::optional<std::ptrdiff_t> offset{};
  /// Unless it is 0, a query sees only keys less than this far from its own position.
  std::size_t window = 0;
  /// By default 1 / sqrt(width).
  std::optional<double> scale{};
  /// False hides a key. It broadcasts to batch, heads, queries and keys.
  optional_tensor<bool> mask{};
  /// Is added to the scores, and broadcasts likewise. Minus infinity and the lowest finite value of
  /// its type hide a key.
  optional_tensor<float, double, half, bfloat16> bias{};
  /// For each sequence, how many of the first queries and keys are in use.
  optional_tensor<std::int32_t, std::int64_t> query_lengths{};
  optional_tensor<std::int32_t, std::int64_t> key_lengths{};
  /// A row of page numbers for each sequence. The first axis of k and v then counts pages.
  optional_tensor<std::int32_t, std::int64_t> pages{};
  /// The probability that a weight is dropped.
  double dropout = 0;
  /// Dropout's stream for each sequence.
  optional_tensor<rng<>> streams{};
};
// NOLINTEND(readability-redundant-member-init)

namespace SAMEBITS_DETAIL {

/// Checks the tensors of one call as they are added, and gives them as the job holds them.
template <class Executor>
class attention_arguments {
 public:
  explicit attention_arguments(const Executor& on) noexcept : all_(on) {}

  /// All that does not need arithmetic.
  [[gnu::noinline]] attention_layout layout(const erased_tensor& q, const erased_tensor& k,
                                            const erased_tensor& v,
                                            const attention_options& options) {
    const char* const call = all_.call();
    attention_layout job{};
    job.q = input(q, "q", four_axes(q, "q"));
    job.batches = q.shape[0];
    job.heads = q.shape[1];
    job.queries = q.shape[2];
    job.width = q.shape[3];
    job.key_heads = four_axes(k, "k")[1];
    job.keys = k.shape[2];
    job.value_width = four_axes(v, "v")[3];
    const std::size_t slots = options.pages.has_value() ? k.shape[0] : job.batches;
    job.k = input(k, "k", {slots, job.key_heads, job.keys, job.width});
    job.v = input(v, "v", {slots, job.key_heads, job.keys, job.value_width});
    if (job.key_heads == 0 || job.heads % job.key_heads != 0) {
      fail(call, "q has ", job.heads, " heads, which is no multiple of k's ", job.key_heads);
    }
    if (options.pages.has_value()) add_pages(job, k, to_read(options.pages));
    if (larger(job.queries, job.keys) > most_positions) {
      fail(call, "there are ", job.queries, " queries and ", job.keys, " keys; the most is ",
           most_positions);
    }
    const per_axis<> scores{job.batches, job.heads, job.queries, job.keys};
    job.mask = repeated(to_read(options.mask), "mask", scores);
    job.bias = repeated(to_read(options.bias), "bias", scores);
    if (job.bias.kind == element_kind::float64 && q.kind != element_kind::float64) {
      fail(call, "bias holds double, but q does not");
    }
    job.query_lengths = input(to_read(options.query_lengths), "query_lengths", {job.batches});
    job.key_lengths = input(to_read(options.key_lengths), "key_lengths", {job.batches});
    if (rank(probability_parameter(call, "dropout", options.dropout)) != 0) {
      if (!options.streams.has_value()) fail(call, "dropout needs streams, one for each sequence");
      job.streams = input(to_read(options.streams), "streams", {job.batches});
    }
    job.causal = options.causal;
    job.has_offset = options.offset.has_value();
    job.offset = options.offset.value_or(0);
    if (job.offset < -most_positions || job.offset > most_positions) {
      fail(call, "offset is ", job.offset, ", but must be from ", -most_positions, " to ",
           most_positions);
    }
    job.window = options.window == 0 || options.window > no_window
                     ? no_window
                     : static_cast<std::int64_t>(options.window);
    return job;
  }

  /// `shape` has at most four axes.
  attention_input input(const erased_tensor& x, const char* name, const per_axis<>& shape) {
    all_.input(x, name, shape);
    return with_strides(x.to_read(), x);
  }

  /// After the inputs.
  attention_output output(const erased_tensor& x, const char* name, const per_axis<>& shape) {
    all_.output(x, name, shape);
    return with_strides(x.to_write(), x);
  }

 private:
  const per_axis<>& four_axes(const erased_tensor& x, const char* name) const {
    if (x.shape.size() != 4) {
      fail(all_.call(), name, " is ", shown(x.shape),
           " but needs four axes: batch, heads, positions and width");
    }
    return x.shape;
  }

  void add_pages(attention_layout& job, const erased_tensor& k, const erased_tensor& pages) {
    if (pages.shape.size() != 2) {
      fail(all_.call(), "pages is ", shown(pages.shape), " but needs a row for each sequence");
    }
    job.pages = input(pages, "pages", {job.batches, pages.shape[1]});
    job.page_count = k.shape[0];
    job.page_size = k.shape[2];
    if (job.page_size == 0) fail(all_.call(), "a page of k has no positions");
    if (pages.shape[1] > most_positions / job.page_size) {
      fail(all_.call(), pages.shape[1], " pages of ", job.page_size, " hold more than ",
           most_positions, " keys");
    }
    job.keys = pages.shape[1] * job.page_size;
  }

  template <class Void>
  [[gnu::noinline]] static attention_array<Void> with_strides(stored_array<Void> elements,
                                                              const erased_tensor& x) noexcept {
    std::size_t strides[4]{};
    for (std::size_t i = 0; i < x.rank() && !x.empty(); ++i) strides[i] = x.strides[i];
    return {elements, strides[0], strides[1], strides[2], strides[3]};
  }

  attention_input repeated(const erased_tensor& x, const char* name, const per_axis<>& shape) {
    return with_strides(x.to_read(), all_.repeated(x, name, shape, "the scores'"));
  }

  tensor_arguments<Executor> all_;
};

template <real T>
attention_inputs<T> with_constants(const char* call, const attention_layout& layout,
                                   const attention_options& options) {
  return in_default_mode([&] {
    const double root = pinned::square_root(convert<double>(larger<std::size_t>(layout.width, 1)));
    const double kept = pinned::subtract(1.0, options.dropout);
    attention_inputs<T> inputs{
        layout,
        finite_parameter<T>(call, "scale", options.scale.value_or(pinned::divide(1.0, root))),
        rank(kept) == 0 ? T{1} : convert<T>(pinned::divide(1.0, kept))};
    inputs.dropped = {bernoulli_method_for<std::uint32_t>(options.dropout)};
    return inputs;
  });
}

template <class Context, class Q, class... Others>
consteval bool allowed_attention() noexcept {
  using Reduction = typename Context::reduction_type;
  static_assert(suits_products<Reduction>,
                "samebits: attention has one order of its own; use a context with "
                "samebits::fixed_tree");
  static_assert(
      alike_reals<Q, Others...>,
      "samebits: attention takes tensors of double, or any mixture of float, half and bfloat16");
  return allowed_reduction<Reduction>();
}

/// `tensors` are the arguments of `attention_gradient`, in their order.
template <real T, class Executor>
void differentiate_attention(const Executor& on, const erased_tensor (&tensors)[9],
                             const attention_options& options) {
  const auto& [q, k, v, out, out_gradient, q_gradient, k_gradient, v_gradient, bias_gradient] =
      tensors;
  if (options.pages.has_value()) fail(on.call(), "a paged cache has no gradient");
  attention_arguments all{on};
  const attention_layout layout = all.layout(q, k, v, options);
  const per_axis<> result{layout.batches, layout.heads, layout.queries, layout.value_width};
  const per_axis<> scores{layout.batches, layout.heads, layout.queries, layout.keys};
  run_attention(on, attention_gradient_job<T>{with_constants<T>(on.call(), layout, options),
                                              all.input(out, "out", result),
                                              all.input(out_gradient, "out_gradient", result),
                                              all.output(q_gradient, "q_gradient", q.shape),
                                              all.output(k_gradient, "k_gradient", k.shape),
                                              all.output(v_gradient, "v_gradient", v.shape),
                                              all.output(bias_gradient, "bias_gradient", scores)});
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Overwrites `out` with softmax(q kᵀ · scale + bias) v. Each head of `k` and `v` serves an equal
/// number of consecutive heads of `q`. `out` has the shape of `q` with the width of `v`, and is
/// apart from the inputs.
///
/// Bits:        a function of the query and the list of the keys that it sees, with their values
///              and biases: see docs/specification.md.
/// Same across: schedule, instruction set, device, strides, the batch, padding, holes in the mask,
///              chunks of queries, and pages. Dropout also follows the query's position: see
///              docs/attention.md.
/// Edges:       a query that sees no key gives +0, and NaN in a hidden key or value does no harm. A
///              length or a page out of range is an error, and nothing is written. On the GPU,
///              `synchronize` raises it.
template <any_context Context, any_tensor Q, any_tensor K, any_tensor V, any_tensor Out>
void attention(const Context& ctx, Q&& q, K&& k, V&& v, Out&& out,
               const attention_options& options = {}) {
  static_assert(detail::allowed_attention<Context, Q, K, V, Out>());
  using T = detail::tensor_value_t<Q>;
  const detail::executor_for<Context> on{ctx.schedule(), "attention"};
  detail::attention_arguments all{on};
  const detail::attention_layout layout =
      all.layout(detail::to_read(q), detail::to_read(k), detail::to_read(v), options);
  run_attention(on, detail::attention_job<T>{detail::with_constants<T>(on.call(), layout, options),
                                             all.output(detail::to_write(out), "out",
                                                        {layout.batches, layout.heads,
                                                         layout.queries, layout.value_width})});
}

/// Overwrites the gradients of `q`, `k` and `v`, which have their shapes and are apart from all
/// else. `out` is what `attention` gave with the same options, which have no `pages`.
///
/// Bits:        in docs/specification.md.
/// Same across: as `attention`, but the gradients of keys and values are sums over the call's
///              queries: they change with chunks, and with padding whose queries see a key.
/// Edges:       a query that sees no key, and a key that no query sees, get +0 and add nothing.
template <any_context Context, any_tensor Q, any_tensor K, any_tensor V, any_tensor Out,
          any_tensor DOut, any_tensor DQ, any_tensor DK, any_tensor DV>
void attention_gradient(const Context& ctx, Q&& q, K&& k, V&& v, Out&& out, DOut&& out_gradient,
                        DQ&& q_gradient, DK&& k_gradient, DV&& v_gradient,
                        const attention_options& options = {}) {
  static_assert(detail::allowed_attention<Context, Q, K, V, Out, DOut, DQ, DK, DV>());
  using detail::to_read, detail::to_write;
  detail::differentiate_attention<detail::tensor_value_t<Q>>(
      detail::executor_for<Context>{ctx.schedule(), "attention_gradient"},
      {to_read(q),
       to_read(k),
       to_read(v),
       to_read(out),
       to_read(out_gradient),
       to_write(q_gradient),
       to_write(k_gradient),
       to_write(v_gradient),
       {}},
      options);
}

/// The same, and the gradient of the bias in the whole shape of the scores: batch, heads, queries
/// and keys. For a bias that broadcasts, the caller sums it over the repeated axes.
template <any_context Context, any_tensor Q, any_tensor K, any_tensor V, any_tensor Out,
          any_tensor DOut, any_tensor DQ, any_tensor DK, any_tensor DV, any_tensor DBias>
void attention_gradient(const Context& ctx, Q&& q, K&& k, V&& v, Out&& out, DOut&& out_gradient,
                        DQ&& q_gradient, DK&& k_gradient, DV&& v_gradient, DBias&& bias_gradient,
                        const attention_options& options = {}) {
  static_assert(detail::allowed_attention<Context, Q, K, V, Out, DOut, DQ, DK, DV, DBias>());
  using detail::to_read, detail::to_write;
  detail::differentiate_attention<detail::tensor_value_t<Q>>(
      detail::executor_for<Context>{ctx.schedule(), "attention_gradient"},
      {to_read(q), to_read(k), to_read(v), to_read(out), to_read(out_gradient),
       to_write(q_gradient), to_write(k_gradient), to_write(v_gradient), to_write(bias_gradient)},
      options);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
