// What a scatter_plan holds, and scatter_add by a plan on a host schedule.
//
// The plan lists the positions of each cell's values. The cells come in blocks, within which those
// with as many values come together, so that no branch depends on a single cell.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/owned_array.hpp>
#include <samebits/detail/exec/share_runs.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/scatter_add/host.hpp>
#include <samebits/detail/ops/scatter_add/short_sums.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/detail/prim/picks.hpp>
#include <samebits/detail/prim/sort/host.hpp>
#include <samebits/detail/prim/strided_iterator.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The most values, and the most cells, of a plan.
inline constexpr std::size_t plan_limit = highest<std::uint32_t>;

/// A block has about this many values. Their lines, and those of their cells, stay in the cache.
inline constexpr std::size_t plan_block = 1024;

/// So many values are taken to come from memory.
inline constexpr std::size_t far_values = std::size_t{1} << 19;

/// Groups of `length` values each. They end where the next run starts.
struct group_run {
  std::uint32_t length;
  std::uint32_t first_group;
  std::uint32_t first_position;
  std::uint32_t front;  // of its `lookahead`
  std::uint32_t lag;
};

/// A plan has either the host's three arrays or the device's words.
struct sorted_plan {
  std::size_t cells = 0;
  std::vector<std::uint32_t> positions;
  std::vector<std::uint32_t> group_cells;  // the last is repeated, for the kernel to look ahead
  std::vector<group_run> runs;             // and one more, where the last ends
  owned_array<std::uint64_t> words;
  bool has_long_groups = false;

  [[nodiscard]] std::size_t size() const noexcept { return positions.size() + words.size(); }
};

/// Where a group lies among the sorted words, each of which is a cell above a position.
struct word_span {
  std::uint32_t first;
  std::uint32_t length;
};

/// Appends groups in the order of their lengths. No value so far lies at or after `end`.
inline void append_block(const std::uint64_t* words, const word_span* groups, std::size_t count,
                         std::size_t end, sorted_plan& plan) {
  constexpr std::size_t lengths = 64;  // longer groups keep their order
  std::size_t table[longest_table(plan_block, lengths)];
  word_span ordered[plan_block];
  counting_sort(
      executor{}, count, lengths, table,
      [=](std::size_t g) { return smaller<std::size_t>(groups[g].length, lengths) - 1; },
      [&](std::size_t g, std::size_t place) { ordered[place] = groups[g]; });
  const std::size_t before = plan.positions.size();
  std::size_t reach = 0;
  for (std::size_t g = 0; g < count; ++g) {
    reach = larger(reach, end - static_cast<std::uint32_t>(words[groups[g].first]));
  }
  const auto lag = static_cast<std::uint32_t>(reach > 32 * plan_block ? reach - 2 * plan_block : 0);
  for (std::size_t g = 0; g < count; ++g) {
    const auto [first, length] = ordered[g];
    if (g == 0 || length != ordered[g - 1].length) {
      plan.runs.push_back({length, static_cast<std::uint32_t>(plan.group_cells.size()),
                           static_cast<std::uint32_t>(plan.positions.size()),
                           static_cast<std::uint32_t>(end + plan.positions.size() - before), lag});
    }
    plan.group_cells.push_back(static_cast<std::uint32_t>(words[first] >> 32));
    for (std::size_t p = first; p < std::size_t{first} + length; ++p) {
      plan.positions.push_back(static_cast<std::uint32_t>(words[p]));
    }
  }
}

/// Whether reading the values in the order of the words would mostly find them in a cache.
inline bool is_local(const std::uint64_t* words, std::size_t count) noexcept {
  constexpr std::size_t slots = 4096;
  std::uint32_t lines[slots] = {};
  std::size_t misses = 0;
  for (std::size_t p = 0; p < count; ++p) {
    const auto line = static_cast<std::uint32_t>(words[p]) / 8;
    misses += std::exchange(lines[line % slots], line) != line ? 1U : 0U;
  }
  return misses <= count / 6;  // each line once would be an eighth
}

/// Fills the host's arrays from `count` sorted words. `spans` has room for as many.
///
/// The cells keep their order, unless neighbours have their values far apart. Then they come in the
/// order of their last values, in which memory is read much as a plain loop would.
inline void lay_out_groups(const std::uint64_t* words, std::size_t count, word_span* spans,
                           sorted_plan& plan) {
  const bool keeps_order = is_local(words, count);
  __builtin_memset(spans, 0, count * sizeof *spans);
  std::size_t groups = 0;
  for (std::size_t first = 0, p = 0; p < count; ++p) {
    if (p + 1 != count && words[p + 1] >> 32 == words[p] >> 32) continue;
    spans[keeps_order ? groups : static_cast<std::uint32_t>(words[p])] = {
        static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(p + 1 - first)};
    first = p + 1;
    ++groups;
  }
  plan.positions.reserve(count);
  plan.group_cells.reserve(groups + cell_lead);
  for (std::size_t i = 0, end = 0; plan.group_cells.size() < groups;) {
    word_span block[plan_block];
    std::size_t found = 0;
    for (std::size_t values = 0; i < count && values < plan_block; ++i) {
      const auto [first, length] = spans[i];
      if (length == 0) continue;
      block[found++] = spans[i];
      values += length;
      end = larger(end, std::size_t{static_cast<std::uint32_t>(words[first + length - 1])} + 1);
    }
    append_block(words, block, found, end, plan);
  }
  plan.group_cells.insert(plan.group_cells.end(), cell_lead,
                          std::uint32_t{plan.group_cells.back()});
  plan.runs.push_back(
      {0, static_cast<std::uint32_t>(groups), static_cast<std::uint32_t>(count), 0, 0});
}

/// Sorts `count` > 0 indices.
template <integer Index>
void sort_into_plan(const executor& on, const pick_rule<Index>& rule, std::size_t count,
                    sorted_plan& plan) {
  with_checked(on, rule, count, [](pick_verdict /*passed*/) {});
  const scratch<std::byte> memory{on, sort_bytes<std::uint64_t>(on, count)};
  auto arrays = sort_arrays_at<std::uint64_t>(memory.data(), count);
  for (std::size_t i = 0; i < count; ++i) arrays.entries[i] = to_uint64(rule.picks[i]) << 32 | i;
  radix_sort(on, arrays, count, 32, bits_below(plan.cells));
  lay_out_groups(arrays.entries, count, reinterpret_cast<word_span*>(arrays.spare), plan);
}

template <class Executor, indexed_range Index>
sorted_plan plan_of(const Executor& on, Index& index, std::size_t cells) {
  static_assert(integer<element_t<Index>>,
                "samebits: an index is an integer of up to 64 bits; the order is context, index, "
                "cells");
  const auto aims = on.view(index, "index");
  if (aims.size() > plan_limit || cells > plan_limit) {
    fail(on.call(), aims.size(), " indices and ", cells, " cells are too many; a plan takes up to ",
         plan_limit, " of each");
  }
  sorted_plan plan;
  plan.cells = cells;
  if (aims.size() != 0) {
    const held_terms held{on, terms_of<element_t<Index>>(aims), aims.size()};
    sort_into_plan(on, pick_rule<element_t<Index>>{held.data(), {"index", cells, "cells"}},
                   aims.size(), plan);
  }
  return plan;
}

/// The host's arrays, without their containers.
struct planned_groups {
  const std::uint32_t* positions;
  const std::uint32_t* cells;
  const group_run* runs;
  std::size_t run_count;
};

template <class Policy, class Terms, class Out>
void add_run(const executor& on, const planned_groups& plan, std::size_t r, const Terms& values,
             const output_cells<Out>& out) {
  using value = typename Terms::value_type;
  const group_run run = plan.runs[r];
  const std::size_t count = plan.runs[r + 1].first_group - run.first_group;
  const std::uint32_t* const cells = plan.cells + run.first_group;
  picked_terms<Terms, std::uint32_t> terms{values, plan.positions + run.first_position};
  if constexpr (std::same_as<Policy, fixed_tree>) {
    if (run.length <= longest_short_sum) {
      const lookahead ahead{run.front, run.lag,
                            plan.runs[plan.run_count].first_position >= far_values};
      // Terms are stored only for ranges, whose cells have no stride.
      if constexpr (are_stored<Terms> && real<value> && std::same_as<Out, value*>) {
        add_equal_groups(terms, run.length, cells, count, ahead, watched_cells<value>{out.first});
      } else {
        add_equal_groups(terms, run.length, cells, count, ahead, out);
      }
      return;
    }
  }
  for (std::size_t g = 0; g < count; ++g, terms.picks += run.length) {
    if constexpr (std::same_as<Policy, exact>) {
      if (run.length <= longest_short_sum) {
        estimate<value> total = empty_estimate<value>();
        for (std::size_t k = 0; k < run.length; ++k) {
          scalar::absorb(total, pinned::round_to<double>(term_at(terms, k)));
        }
        if (add_settled(total, cells[g], out)) continue;
      }
    }
    add_group<Policy>(on, terms, run.length, cells[g], out);
  }
}

/// Calls `add(on, r)` for each run, whose executor is alone unless the run is long.
template <class Add>
void share_plan(const executor& on, const planned_groups& plan, std::size_t grain, const Add& add) {
  share_runs(
      on, plan.run_count, [&](std::size_t r) -> std::size_t { return plan.runs[r].first_position; },
      grain,
      [&](std::size_t first, std::size_t last) {
        for (std::size_t r = first; r < last; ++r) add(on.alone(), r);
      },
      [&](std::size_t r) { in_default_mode([&] { add(on, r); }); });
}

template <class Policy, class T, class Out>
void add_planned_values(const executor& on, const planned_groups& plan, const T* values,
                        const range_view<Out>& out) {
  SAMEBITS_UNLESS_PREBUILT(add_planned_values, (Policy, T, Out), on, plan, values, out) {
    share_plan(on, plan, kernel_grain, [&](const executor& part, std::size_t r) {
      add_run<Policy>(part, plan, r, stored_terms<T>{values},
                      output_cells<Out>{out.begin(), out.size()});
    });
  }
}
SAMEBITS_PREBUILD(add_planned_values,
                  types<types<fixed_tree, float, float*>, types<fixed_tree, double, double*>>);

template <class Reduction, class Values, class Out>
void add_planned(const executor& on, std::type_identity<Reduction> /*policy*/,
                 const sorted_plan& plan, const Values& values, const Out& out) {
  using value = summed_t<Out>;
  using stored = typename view_element<Out>::type;
  using policy = group_policy_t<Reduction, value>;
  const planned_groups groups{plan.positions.data(), plan.group_cells.data(), plan.runs.data(),
                              plan.runs.size() - 1};
  static_cast<void>(active_isa());  // it may refuse the environment
  if constexpr (is_matrix_view<Out>) {
    if (out.empty()) return;
    const auto add_columns = [&](const executor& part, std::size_t r) {
      for (std::size_t c = 0; c < out.columns(); ++c) {
        const strided_iterator column{&values(0, c),
                                      static_cast<std::ptrdiff_t>(values.row_stride())};
        add_run<policy>(part, groups, r, terms_of<value>(range_view{column, values.rows()}),
                        output_cells<stored*>{&out(0, c), out.rows(), out.row_stride()});
      }
    };
    add_all_or_nothing<Reduction, stored>(
        [&](const auto& use) {
          for (const std::uint32_t cell : plan.group_cells) {
            for (std::size_t c = 0; c < out.columns(); ++c) use(out(cell, c));
          }
        },
        [&] { share_plan(on, groups, row_grain(out.columns()), add_columns); });
  } else {
    const held_terms addends{on, terms_of<value>(values), values.size()};
    add_all_or_nothing<Reduction, stored>(
        [&](const auto& use) {
          for (const std::uint32_t cell : plan.group_cells) use(out[cell]);
        },
        [&] { add_planned_values<policy>(on, groups, addends.data(), out); });
  }
}

/// Checks that the plan fits the context and the two views, and adds the values.
template <class Reduction, class Executor, class Values, class Out>
void run_planned(const Executor& on, const sorted_plan& plan, const Values& values,
                 const Out& out) {
  constexpr const char* items = is_matrix_view<Out> ? " rows" : " elements";
  if (plan.size() != items_of(values)) {
    fail(on.call(), "the plan has ", plan.size(), " indices but values has ", items_of(values),
         items);
  }
  if (plan.cells != items_of(out)) {
    fail(on.call(), "the plan has ", plan.cells, " cells but out has ", items_of(out), items);
  }
  check_apart(on.call(), "out", out, "values", values);
  if (plan.size() == 0) return;
  constexpr bool on_host = std::same_as<Executor, executor>;
  if (on_host == plan.positions.empty()) {
    fail(on.call(), "the plan was made for the ", on_host ? "GPU" : "host",
         ", but the context runs on the ", on_host ? "host" : "GPU",
         "; make a plan with this context");
  }
  add_planned(on, std::type_identity<Reduction>{}, plan, summed_view<Reduction>(values),
              summed_view<Reduction>(out));
}

}  // namespace samebits::SAMEBITS_DETAIL
