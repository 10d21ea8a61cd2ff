// scatter_plan on cuda_grid: it keeps the words that scatter_add would sort in each call.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/owned_array.cuh>
#include <samebits/detail/ops/scatter_add/device.cuh>
#include <samebits/detail/ops/scatter_add/plan.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/groups/device.cuh>
#include <samebits/detail/prim/picks.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Copies the words, and sets `has_long` if a group has more items than one thread folds.
struct word_keeper {
  sorted_items items;
  std::uint64_t* words;
  unsigned* has_long;

  __device__ void operator()(std::size_t p) const {
    words[p] = items.words[p];
    const bool is_long = p >= group_fan && items.cell(p - group_fan) == items.cell(p);
    // Only the first such item of a group, so that few threads meet at the flag.
    if (is_long && (p == group_fan || items.cell(p - group_fan - 1) != items.cell(p))) {
      atomicOr(has_long, 1U);
    }
  }
};

template <integer Index>
void sort_into_plan(const cuda_executor& on, const pick_rule<Index>& rule, std::size_t count,
                    sorted_plan& plan) {
  plan.has_long_groups =
      0 != computed_on_device<unsigned>(on, [&](unsigned* has_long) {
        plan.words = device_array<std::uint64_t>(on, count);
        const scratch<std::byte> memory{on, sort_bytes<std::uint64_t>(on, count)};
        const device_check check{on, count, rule};
        const sorted_items items =
            sort_items(on, stored_terms<Index>{rule.picks}, count, plan.cells, memory.data());
        on.clear(has_long, 1);
        run_indices(on, 0, count, 1, word_keeper{items, plan.words.data(), has_long});
      });
}

template <class Reduction, class Values, class Out>
void add_planned(const cuda_executor& on, std::type_identity<Reduction> /*policy*/,
                 const sorted_plan& plan, const Values& values, const Out& out) {
  using value = summed_t<Out>;
  using nodes = typename group_nodes<Reduction, value>::type;
  const auto from = device_rows_of(values);
  if (from.columns == 0) return;
  check_on_device(on.call(), "the plan", plan.words.data());
  const device_check nothing_to_check{on};
  const group_memory<nodes> layout{plan.has_long_groups ? plan.size() : 0, from.columns};
  const scratch<std::uint64_t> memory{on, layout.words()};
  enqueue_sorted_sums(on, nothing_to_check.verdict(),
                      sorted_items{plan.words.data(), plan.size(), bits_below(plan.size())},
                      item_payload<value, decltype(device_rows_of(values))>{from},
                      device_rows_of(out), layout, memory.data());
}

}  // namespace samebits::SAMEBITS_DETAIL
