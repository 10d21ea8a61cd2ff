#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/algorithm/bins.hpp>
#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/histogram/host.hpp>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `even_bins`, or a contiguous range of edges that do not decrease: one more than there are bins.
template <class Bins>
concept histogram_bins = std::same_as<std::remove_cvref_t<Bins>, even_bins> ||
                         (indexed_range<Bins> && number<element_t<Bins>>);

/// The weights of a histogram that counts.
template <integer T>
struct ones {
  using value_type = T;
  using difference_type = std::ptrdiff_t;

  SAMEBITS_HOST_DEVICE T operator*() const noexcept { return 1; }
  SAMEBITS_HOST_DEVICE T operator[](difference_type /*i*/) const noexcept { return 1; }
  SAMEBITS_HOST_DEVICE ones operator+(difference_type /*i*/) const noexcept { return {}; }
};

template <class Executor, histogram_bins Bins, class Out>
auto bin_finder(const Executor& on, Bins& bins, const Out& out) {
  if (out.size() == 0) fail(on.call(), "out is empty; a histogram has at least one bin");
  if constexpr (indexed_range<Bins>) {
    const auto edges = on.view(bins, "edges");
    static_assert(std::is_pointer_v<decltype(edges.begin())>,
                  "samebits: the edges must be next to each other in memory, as in a vector");
    if (edges.size() != out.size() + 1) {
      fail(on.call(), "edges has ", edges.size(), " elements; for ", out.size(),
           " bins it must have ", out.size() + 1);
    }
    check_apart(on.call(), "out", out, "edges", edges);
    return edge_bin_finder<element_t<Bins>>{out.size(), edges.begin()};
  } else {
    return even_bin_finder{bins, out.size()};
  }
}

template <class Reduction, class Executor, indexed_range X, class Bins, class Weights, class Out>
void run_histogram(const Executor& on, X& x, Bins& bins, const Weights& weights, Out& out) {
  static_assert(convertible_number<element_t<X>>, "samebits: a histogram sorts numbers into bins");
  static_assert(allowed_addends<Reduction, typename view_element<Weights>::type, element_t<Out>>());
  const auto numbers = own_view(on.view(x, "x"));
  const auto totals = own_view(on.view(out, "out"));
  check_same_size(on.call(), "x", numbers.size(), "weights", weights.size());
  check_apart(on.call(), "out", totals, "x", numbers);
  check_apart(on.call(), "out", totals, "weights", weights);
  const auto index = terms_of<std::uint64_t>(numbers, bin_finder(on, bins, totals));
  add_binned(on, std::type_identity<Reduction>{},
             scatter_job<std::remove_const_t<decltype(index)>, Weights,
                         std::remove_const_t<decltype(totals)>>{index, weights, totals});
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Sets out[j] to the sum of weights[i] over the x[i] in bin j. A bin runs from its lower edge to
/// below the next one, and the last includes its upper edge.
///
/// Bits:        those of `scatter_add` into zeros.
/// Same across: schedule, thread count, instruction set, compiler and device.
/// Edges:       an x[i] that is outside the edges, or NaN, is left out with its weight.
template <any_context Context, indexed_range X, detail::histogram_bins Bins, indexed_range Weights,
          writable_range Out>
void histogram(const Context& ctx, X&& x, Bins&& bins, Weights&& weights, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "histogram"};
  const auto addends = detail::read_only(detail::own_view(on.view(weights, "weights")));
  detail::run_histogram<typename Context::reduction_type>(on, x, bins, addends, out);
}

/// Counts the x[i] in each bin. The counts wrap, as integers do.
template <any_context Context, indexed_range X, detail::histogram_bins Bins, writable_range Out>
  requires integer<element_t<Out>>
void histogram(const Context& ctx, X&& x, Bins&& bins, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "histogram"};
  const range_view addends{detail::ones<element_t<Out>>{}, std::size(x)};
  detail::run_histogram<typename Context::reduction_type>(on, x, bins, addends, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
