// scatter_add of single values on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/scatter_add/arrival.hpp>
#include <samebits/detail/ops/scatter_add/cells.hpp>
#include <samebits/detail/ops/scatter_add/kernel.hpp>
#include <samebits/detail/ops/scatter_add/layers.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/groups/host.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Groups as rows for the kernels that take many at once. Those that are not short count as empty.
template <class T>
struct group_batch {
  static constexpr std::size_t capacity = 16 * line_group;

  explicit group_batch(const cell_groups<T>& some) noexcept
      : padded(divide_up(some.count, line_group) * line_group) {
    const std::size_t* const offsets = some.offsets;
    const T* const items = some.items;
    const std::size_t count = some.count;
    std::size_t longest = 0;
    for (std::size_t g = 0; g < count; ++g) {
      const std::size_t size = offsets[g + 1] - offsets[g];
      longest = larger(longest, size);
      starts[g] = items + offsets[g];
      lengths[g] = size > short_line ? 0 : size;
    }
    for (std::size_t g = count; g < padded; ++g) {
      starts[g] = items;
      lengths[g] = 0;
    }
    any_long = longest > short_line;
  }

  [[nodiscard]] ragged_rows<T> rows() const noexcept { return {starts, lengths}; }

  std::size_t padded;
  bool any_long;
  const T* starts[capacity];
  std::size_t lengths[capacity];
};

/// The most tasks that share one group.
inline constexpr std::size_t most_parts = 256;

/// `fold_in_order` for a sum, without allocating.
template <class Terms, class T = typename Terms::value_type>
T shared_tree(const executor& on, const Terms& terms, std::size_t count) {
  const std::size_t chunk =
      larger(on.chunk_size(count, kernel_grain), ceil_power_of_two(divide_up(count, most_parts)));
  if (chunk >= count) return tree_of_terms(terms, 0, count, plus{});
  T subtrees[most_parts];
  on.for_chunks(count, chunk, [&](std::size_t first, std::size_t n) {
    subtrees[first / chunk] = tree_of_terms(terms, first, n, plus{});
  });
  return tree_of<plus>(divide_up(count, chunk), &subtrees[0]);
}

template <real T, class Out>
void add_trees(const executor& on, cell_groups<T> some, output_cells<Out> out) {
  const group_batch<T> batch{some};
  out.fetch(some.cells, some.count);
  alignas(cache_line) T trees[group_batch<T>::capacity];
  trees_of_short_rows<plus>(batch.rows(), batch.padded, trees);
  for (std::size_t g = 0; batch.any_long && g < some.count; ++g) {
    if (batch.lengths[g] != 0) continue;
    trees[g] = shared_tree(on, stored_terms<T>{some.items_of(g)}, some.size(g));
  }
  for (std::size_t g = 0; g < some.count; ++g) out.add(some.cells[g], trees[g]);
}

/// Adds `total` exactly to a cell, and returns true, if the estimate decides the result.
template <real T, class Out>
SAMEBITS_INLINE bool add_settled(estimate<T> total, std::size_t cell,
                                 const output_cells<Out>& out) {
  scalar::absorb(total, pinned::round_to<double>(out.get(cell)));
  plain_t<typename output_cells<Out>::stored> result{};
  if (!settle(total, result)) return false;
  out.set(cell, result);
  return true;
}

template <real T, class Out>
void add_wide(wide_sum<T> total, std::size_t cell, const output_cells<Out>& out) {
  total.add(out.get(cell));
  out.set(cell, total.template round_and_discard<plain_t<typename output_cells<Out>::stored>>());
}

template <real T, class Out>
void add_exact_sums(const executor& on, cell_groups<T> some, output_cells<Out> out) {
  const group_batch<T> batch{some};
  out.fetch(some.cells, some.count);
  line_estimates<T, group_batch<T>::capacity> totals{some.count};
  totals.assign(batch.rows());
  for (std::size_t g = 0; g < some.count; ++g) {
    if (batch.lengths[g] != 0 && add_settled(totals[g], some.cells[g], out)) continue;
    add_wide(sum_exactly(on, stored_terms<T>{some.items_of(g)}, some.size(g)), some.cells[g], out);
  }
}

/// Adds one group, of any length, to its cell.
template <class Policy, class Terms, class Out, class T = typename Terms::value_type>
void add_group(const executor& on, const Terms& terms, std::size_t count, std::size_t cell,
               const output_cells<Out>& out) {
  if constexpr (!builtin_reduction<Policy>) {
    const fold_job<Terms, plus> job{terms, count, identity<plus, T>(), plus{}};
    out.add(cell, fold<Policy>(on, job));
  } else if constexpr (std::same_as<Policy, exact> && real<T>) {
    add_wide(sum_exactly(on, terms, count), cell, out);
  } else {
    out.add(cell, shared_tree(on, terms, count));
  }
}

/// Adds each group to its cell.
template <class Policy, number T, class Out>
void add_groups(const executor& on, const cell_groups<T>& some, output_cells<Out> out) {
  if constexpr (builtin_reduction<Policy> && real<T>) {
    constexpr std::size_t capacity = group_batch<T>::capacity;
    for (std::size_t first = 0; first < some.count; first += capacity) {
      const cell_groups<T> batch = some.slice(first, smaller(capacity, some.count - first));
      if constexpr (std::same_as<Policy, exact>) {
        add_exact_sums(on, batch, out);
      } else {
        add_trees(on, batch, out);
      }
    }
  } else {
    for (std::size_t g = 0; g < some.count; ++g) {
      const stored_terms<T> terms{some.items_of(g)};
      if (builtin_reduction<Policy> && some.size(g) <= line_group) {
        for (std::size_t i = 0; i < some.size(g); ++i) out.add(some.cells[g], terms.data[i]);
      } else {
        add_group<Policy>(on, terms, some.size(g), some.cells[g], out);
      }
    }
  }
}

/// Adds the tree of each occupied cell k to cell `base + k`.
template <real T, class Out>
void add_layered(layered_cells<T> some, std::size_t base, output_cells<Out> out) {
  some.span = smaller(some.span, out.count - base);  // without a histogram's outsiders
  T* in_place = nullptr;
  if constexpr (std::same_as<Out, T*>) in_place = out.first + base;
  constexpr std::size_t batch = 512;
  std::size_t keys[batch];
  for (std::size_t first = add_layers(some, in_place); first < some.span; first += batch) {
    std::size_t found = 0;
    for (std::size_t k = first; k < smaller(first + batch, some.span); ++k) {
      keys[found] = k;
      found += some.counts[k] != 0 ? 1U : 0U;
    }
    for (std::size_t j = 0; j < found; ++j) out.add(base + keys[j], some.values[keys[j]]);
  }
}

template <class Policy, number T, class Out>
class value_adder final : public group_sink<T> {
 public:
  /// With `from_zero`, it begins by clearing `out`.
  value_adder(output_cells<Out> out, bool from_zero)
      : group_sink<T>(kernel_grain, has_layers), out_(std::move(out)), from_zero_(from_zero) {}

  void begin() const override {
    for (std::size_t j = 0; from_zero_ && j < out_.count; ++j) out_.set(j, {});
  }

  [[nodiscard]] std::size_t unsorted_bytes([[maybe_unused]] std::size_t count,
                                           [[maybe_unused]] std::size_t span) const override {
    if constexpr (has_layers) return cell_slots<T>::bytes(count, span);
    return 0;
  }

  void take_unsorted(const bucket_entry<T>* entries, std::size_t count, std::size_t base,
                     std::size_t span, std::byte* memory) const override {
    add_unsorted(listed_values<T>{entries}, count, base, span, memory);
  }

  /// Adds all values without a sort, and returns true, if that is quicker.
  template <class Index>
  [[nodiscard]] bool add_alone(const executor& on, const checked_indices<Index>& index,
                               const T* values) const {
    const std::size_t count = index.count;
    const std::size_t bytes = index.span <= 1 ? 0 : unsorted_bytes(count, index.span);
    if (bytes == 0 || on.chunk_size(count, kernel_grain) < count) return false;
    alignas(cache_line) std::byte small[8192];
    const scratch<std::byte> large{on, bytes <= sizeof small ? 0 : bytes};
    begin();
    add_unsorted(indexed_values<Index, T>{index.data, values, index.least}, count, index.least,
                 index.span, bytes <= sizeof small ? &small[0] : large.data());
    return true;
  }

  void take(const executor& on, const cell_groups<T>& some) const override {
    const bool has_outsiders = some.cells[some.count - 1] == out_.count;  // of a histogram
    add_groups<Policy>(on, some.slice(0, some.count - (has_outsiders ? 1 : 0)), out_);
  }

 private:
  static constexpr bool has_layers = std::same_as<Policy, fixed_tree> && real<T>;

  template <class Source>
  void add_unsorted([[maybe_unused]] Source from, [[maybe_unused]] std::size_t count,
                    [[maybe_unused]] std::size_t base, [[maybe_unused]] std::size_t span,
                    [[maybe_unused]] std::byte* memory) const {
    if constexpr (has_layers) {
      add_layered(cell_slots<T>{count, span, memory}.layers_of(from, count), base, out_);
    }
  }

  output_cells<Out> out_;
  bool from_zero_;
};

/// Adds the values as they come, and returns true, unless sorting them would be quicker.
template <class Index, number T, class Out>
bool add_on_arrival(const executor& on, const Index* index, const T* values, std::size_t count,
                    index_limit limit, const group_sink<T>& sink, const output_cells<Out>& out) {
  const auto add_among = [&](std::size_t least, std::size_t span) {
    return span != 0 && has_few_cells(count, span) &&
           add_through_tables(on, indexed_values<Index, T>{index, values, least}, count, span, out,
                              [&] { sink.begin(); });
  };
  if (add_among(0, limit.cells)) return true;  // which checks the indices on its way
  const checked_indices checked{on, index, count, limit};
  if (add_among(checked.least, checked.span)) return true;
  if (on.gains_from_sorting(count)) return false;
  sink.begin();
  add_in_place(checked, values, out);
  return true;
}

/// Runs `add`, and if that throws, puts back the cells for which `each_cell(use)` calls
/// `use(cell)`. Only a user's reduction needs that, since its accumulators come and go between the
/// writes.
template <class Reduction, class Stored, class EachCell, class Add>
void add_all_or_nothing([[maybe_unused]] const EachCell& each_cell, const Add& add) {
#if defined(__cpp_exceptions)
  if constexpr (!builtin_reduction<Reduction>) {
    std::vector<Stored> before;
    each_cell([&](const Stored& cell) { before.push_back(cell); });
    try {
      add();
    } catch (...) {
      std::size_t k = 0;
      each_cell([&](auto&& cell) { cell = before[k++]; });
      throw;
    }
    return;
  }
#endif
  add();
}

/// Adds values[i] to out[index[i]]. For a histogram it clears `out` first, once nothing can fail,
/// and leaves out the values whose index is the size of `out`.
template <class Reduction, class Index, class Values, class Out>
void scatter_add_values(const executor& on, const Index* index, const range_view<Values>& values,
                        const range_view<Out>& out, bool is_histogram) {
  SAMEBITS_UNLESS_PREBUILT(scatter_add_values, (Reduction, Index, Values, Out), on, index, values,
                           out, is_histogram) {
    using value = summed_t<range_view<Out>>;
    in_default_mode([&] {
      index_limit limit{out};
      limit.cells += is_histogram ? 1 : 0;
      const held_terms addends{on, terms_of<value>(values), values.size()};
      const output_cells<Out> cells{out.begin(), out.size()};
      [[maybe_unused]] const bool any_order =
          std::same_as<Reduction, fast_atomic> && !determinism_enabled();
      if (is_histogram) {
        // These read the environment, and may refuse it.
        static_cast<void>(active_isa());
        static_cast<void>(on.concurrency());
      }
      const value_adder<group_policy_t<Reduction, value>, value, Out> adder{cells, is_histogram};
      if constexpr (builtin_reduction<Reduction> && integer<value>) {
        if (add_on_arrival(on, index, addends.data(), values.size(), limit, adder, cells)) return;
      } else if constexpr (std::same_as<Reduction, fast_atomic> &&
                           !real16<std::iter_value_t<Out>>) {
        if (any_order &&
            add_on_arrival(on, index, addends.data(), values.size(), limit, adder, cells)) {
          return;
        }
      }
      const checked_indices checked{on, index, values.size(), limit};
      if (adder.add_alone(on, checked, addends.data())) return;
      add_all_or_nothing<Reduction, std::iter_value_t<Out>>(
          [&](const auto& use) {
            for (std::size_t i = 0; i < (is_histogram ? out.size() : checked.count); ++i) {
              use(out[is_histogram ? i : checked[i]]);
            }
          },
          [&] { group_by_cell(on, checked, addends.data(), adder); });
    });
  }
}
using common_indices = types<std::int32_t, std::int64_t, std::uint64_t>;
SAMEBITS_PREBUILD(scatter_add_values,
                  every<ordered_reductions, common_indices, types<const float*>, types<float*>>,
                  every<ordered_reductions, common_indices, types<const double*>, types<double*>>);

template <class Reduction, class Index, class Values, class Out>
void add_scattered(const executor& on, std::type_identity<Reduction> /*policy*/,
                   const scatter_job<Index, Values, range_view<Out>>& job) {
  const held_terms index{on, job.index, job.values.size()};
  scatter_add_values<Reduction>(on, index.data(), summed_view<Reduction>(job.values),
                                summed_view<Reduction>(job.out), false);
}

}  // namespace samebits::SAMEBITS_DETAIL
