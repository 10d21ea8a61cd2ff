// scatter_add of single values, and histogram, on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <mutex>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/backend.hpp>
#include <samebits/algorithm/bins.hpp>
#include <samebits/algorithm/host/crew.hpp>
#include <samebits/algorithm/host/fold.hpp>
#include <samebits/algorithm/host/groups.hpp>
#include <samebits/algorithm/host/indices.hpp>
#include <samebits/algorithm/host/terms.hpp>
#include <samebits/algorithm/scatter_job.hpp>
#include <samebits/core/convert.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/reduction/estimate.hpp>
#include <samebits/reduction/line_tree.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::detail {

/// The cells of an output range, or of one column of a matrix.
template <class Iterator>
struct output_cells {
  using stored = std::iter_value_t<Iterator>;
  using value = working_t<stored>;

  Iterator first;
  std::size_t count;
  std::size_t stride = 1;

  [[nodiscard]] SAMEBITS_INLINE value get(std::size_t cell) const {
    return static_cast<value>(widened(stored(element_at(first, cell * stride))));
  }
  SAMEBITS_INLINE void set(std::size_t cell, plain_t<stored> result) const {
    element_at(first, cell * stride) = stored{result};
  }
  SAMEBITS_INLINE void add(std::size_t cell, value x) const {
    set(cell, narrowed<plain_t<stored>>(plus::apply(get(cell), x)));
  }
};

/// The policy by which groups of `T` are added. Integers are exact in any order, and a group's
/// tree is as quick as any other order.
template <class Reduction, class T>
using group_policy_t = std::conditional_t<std::same_as<Reduction, fast_atomic> ||
                                              (builtin_reduction<Reduction> && integer<T>),
                                          fixed_tree, Reduction>;

template <real T, class Out>
SAMEBITS_ABI_TAG void add_trees(const crew& team, const cell_groups<T>& some,
                                output_cells<Out> out) {
  constexpr std::size_t batch = 16 * line_group;
  std::size_t starts[batch];
  std::size_t lengths[batch];
  alignas(cache_line) T trees[batch];
  for (std::size_t first = 0; first < some.count; first += batch) {
    const cell_groups<T> part = some.slice(first, smaller(batch, some.count - first));
    const std::size_t padded = divide_up(part.count, line_group) * line_group;
    bool any_long = false;
    for (std::size_t g = 0; g < part.count; ++g) {
      const std::size_t size = part.size(g);
      any_long |= size > short_line;
      starts[g] = part.offsets[g];
      lengths[g] = size > short_line ? 0 : size;
    }
    for (std::size_t g = part.count; g < padded; ++g) starts[g] = lengths[g] = 0;
    trees_of_short_rows<plus>(ragged_rows<T>{part.items, starts, lengths}, padded, trees);
    for (std::size_t g = 0; any_long && g < part.count; ++g) {
      if (lengths[g] != 0) continue;
      trees[g] =
          fold_in_order(team.on(), stored_terms<T>{part.items}, starts[g], part.size(g), plus{});
    }
    for (std::size_t g = 0; g < part.count; ++g) out.add(part.cells[g], trees[g]);
  }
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
SAMEBITS_ABI_TAG void add_wide(wide_sum<T> total, std::size_t cell, const output_cells<Out>& out) {
  total.add(out.get(cell));
  out.set(cell, total.template round_and_discard<plain_t<typename output_cells<Out>::stored>>());
}

/// Adds each group to its cell.
template <class Policy, number T, class Out>
SAMEBITS_ABI_TAG void add_groups(const crew& team, const cell_groups<T>& some,
                                 output_cells<Out> out) {
  if constexpr (std::same_as<Policy, fixed_tree> && real<T>) {
    add_trees(team, some, out);
  } else {
    for (std::size_t g = 0; g < some.count; ++g) {
      const stored_terms<T> terms{some.items_of(g)};
      const std::size_t size = some.size(g);
      if constexpr (std::same_as<Policy, exact>) {
        if (size <= short_line) {
          estimate<T> total = empty_estimate<T>();
          for (std::size_t i = 0; i < size; ++i) {
            scalar::absorb(total, pinned::round_to<double>(terms.data[i]));
          }
          if (add_settled(total, some.cells[g], out)) continue;
        }
        add_wide(sum_exactly(team.on(), terms, size), some.cells[g], out);
      } else if (std::same_as<Policy, fixed_tree> && size <= line_group) {
        for (std::size_t i = 0; i < size; ++i) out.add(some.cells[g], terms.data[i]);
      } else {
        const fold_job<stored_terms<T>, plus> job{terms, size, identity<plus, T>(), plus{}};
        out.add(some.cells[g], fold<Policy>(team.on(), job));
      }
    }
  }
}

template <class Policy, number T, class Out>
class SAMEBITS_ABI_TAG value_adder final : public group_sink<T> {
 public:
  explicit value_adder(output_cells<Out> out) : out_(out) {}

  void take(const crew& team, const cell_groups<T>& some) const override {
    const bool has_outsiders = some.cells[some.count - 1] == out_.count;  // of a histogram
    add_groups<Policy>(team, some.slice(0, some.count - (has_outsiders ? 1 : 0)), out_);
  }

 private:
  output_cells<Out> out_;
};

/// Adds the values as they come, and returns true, unless sorting them would be quicker. Where the
/// cells are few, each task has its own.
template <class Index, number T, class Out>
SAMEBITS_ABI_TAG bool add_on_arrival(const crew& team, const checked_indices<Index>& checked,
                                     const T* values, const output_cells<Out>& out) {
  const Index* const index = checked.data();
  const std::size_t count = checked.size();
  const std::size_t least = checked.bounds().least;
  const std::size_t span = checked.bounds().greatest - least + 1;
  const std::size_t chunk = larger(team.chunk_size(count, kernel_grain), 8 * smaller(span, count));
  if (chunk >= count) {
    if (team.gains_from_sorting(count)) return false;
    const output_cells<Out> cells = out;  // a copy that the stores cannot change
    for (std::size_t i = 0; i < count; ++i) {
      if (to_uint64(index[i]) < cells.count) cells.add(to_uint64(index[i]), values[i]);
    }
    return true;
  }
  std::mutex mutex;
  team.for_chunks(count, chunk, [=, &mutex](std::size_t first, std::size_t n) {
    std::vector<T> sums(span, identity<plus, T>());
    for (std::size_t i = first; i < first + n; ++i) {
      T& sum = sums[to_uint64(index[i]) - least];
      sum = plus::apply(sum, values[i]);
    }
    const std::lock_guard lock{mutex};
    for (std::size_t k = 0; k < smaller(span, out.count - least); ++k) {
      const auto bits = opaque_bits(__builtin_bit_cast(bits_t<T>, sums[k]));
      if (bits != identity_bits<plus, T>()) out.add(least + k, sums[k]);
    }
  });
  return true;
}

/// With `from_zero`, it clears `out` once the arguments are known to be good.
template <class Reduction, class Index, class Values, class Out>
SAMEBITS_ABI_TAG void add_values(const crew& team,
                                 const scatter_job<Index, Values, range_view<Out>>& job,
                                 index_limit limit, bool from_zero) {
  using value = summed_t<Values>;
  const checked_indices index{team, job.index, job.values.size(), limit};
  scratch_array<value> spare;
  const value* const values = array_of(team, terms_of<value>(job.values), index.size(), spare);
  const output_cells<Out> out{job.out.begin(), job.out.size()};
  for (std::size_t j = 0; from_zero && j < out.count; ++j) out.set(j, {});
  if (index.size() == 0) return;
  if constexpr (builtin_reduction<Reduction> && integer<value>) {
    if (add_on_arrival(team, index, values, out)) return;
  } else if constexpr (std::same_as<Reduction, fast_atomic> && !real16<std::iter_value_t<Out>>) {
    if (!determinism_enabled() && add_on_arrival(team, index, values, out)) return;
  }
  index.group(team, values, kernel_grain,
              value_adder<group_policy_t<Reduction, value>, value, Out>{out});
}

template <host_schedule S, class Reduction, class Index, class Values, class Out>
void add_scattered(const backend<S>& on, std::type_identity<Reduction> /*policy*/,
                   const scatter_job<Index, Values, range_view<Out>>& job) {
  in_default_mode([&] { add_values<Reduction>(crew{on}, job, index_limit{job.out}, false); });
}

template <host_schedule S, class Reduction, class Index, class Values, class Out>
void add_binned(const backend<S>& on, std::type_identity<Reduction> /*policy*/,
                const scatter_job<Index, Values, range_view<Out>>& job) {
  in_default_mode([&] {
    if constexpr (!std::same_as<decltype(job.index.map), even_bin_finder>) {
      for (std::size_t j = 0; j <= job.out.size(); ++j) {
        if (job.index.map.broken_at(j)) job.index.map.fault_at(j).raise(on.call());
      }
    }
    index_limit limit{job.out};
    ++limit.cells;  // for the outsiders
    add_values<Reduction>(crew{on}, job, limit, true);
  });
}

}  // namespace samebits::detail
