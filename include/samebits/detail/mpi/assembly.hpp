// scatter_add into elements that several ranks hold.
//
// Addition does not associate, so ranks cannot swap partial sums. Each sends the values themselves
// that it aims at the "seam": the cells with copies. Every holder of such a cell then has all of
// them, and adds them in the order of one process. The other cells need only a local plan.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/delivery.hpp>
#include <samebits/detail/mpi/layout.hpp>
#include <samebits/detail/mpi/neighbours.hpp>
#include <samebits/detail/mpi/staging.hpp>
#include <samebits/detail/ops/scatter_add/plan.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct assembly_plan {
  std::shared_ptr<const layout_data> layout;
  std::uint64_t number = 0;
  bool is_for_host = true;
  sorted_plan local;
  std::vector<local_index> seam;
  neighbour_plan neighbours;
  sorted_plan along_seam;  // on the host, of the values that the exchange keeps and receives
};

/// The plan's value k is to be taken from position sources[k].
inline void redirect(const executor& /*on*/, sorted_plan& plan,
                     const std::vector<local_index>& sources) noexcept {
  for (std::uint32_t& position : plan.positions) position = sources[position];
}

/// A plan that aims value i at `aims[i]`, and takes the values in `order`, if there is one.
template <class Executor>
sorted_plan plan_in_order(const Executor& on, const std::vector<local_index>& aims,
                          const std::vector<local_index>& order, std::size_t cells) {
  std::vector<local_index> ordered(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) ordered[k] = aims[order[k]];
  const auto table = within_reach(on, order.empty() ? aims : ordered);
  const range_view index{table.data(), aims.size()};
  sorted_plan plan = plan_of(on, index, cells);
  if (!order.empty()) redirect(on, plan, order);
  return plan;
}

class assembly_planner {
 public:
  /// Checks what one rank can.
  template <class Elements, class Index>
  assembly_planner(collective& team, const layout_data& layout,
                   const range_view<Elements>& elements, const range_view<Index>& index)
      : team_(team), layout_(layout) {
    const char* const call = team.call();
    check_local_count(call, larger(index.size(), larger(elements.size(), layout.size)));
    if (elements.size() == 0 ? index.size() != 0 : index.size() % elements.size() != 0) {
      fail(call, "index has ", index.size(), " entries, which is not a multiple of the ",
           elements.size(), " elements");
    }
    corners_ = index.size() / larger<std::size_t>(elements.size(), 1);
    append_indices(call, "elements", elements, ids_);
    aims_.reserve(index.size());
    for (std::size_t i = 0; i < index.size(); ++i) {
      const std::uint64_t cell = checked_index(call, "index", index, i);
      if (cell >= layout.size) {
        fail(call, "index[", i, "] is ", cell, ", but the layout has ", layout.size, " elements");
      }
      aims_.push_back(static_cast<local_index>(cell));
    }
  }

  template <class Executor>
  void make(const Executor& on, assembly_plan& plan) {
    plan.is_for_host = std::same_as<Executor, executor>;
    copies_ = among_all_holders(team_, layout_.copies);
    team_.attempt([&] { find_seam(plan); });
    const std::vector<addend> received = deliver<addend>(team_, [&](const auto& post) {
      for (const element_copy& copy : copies_) {
        for (addend each : aimed_at(copy.here)) {
          each.cell = copy.there;
          post(copy.rank, each);
        }
      }
    });
    team_.attempt([&] { plan_exchange(received, plan); });
    team_.attempt([&] { plan_seam(plan); });
    team_.attempt([&] { plan.local = plan_in_order(on, aims_, local_order(), layout_.size); });
    team_.settle();
  }

 private:
  /// A value, wherever it lies. The first three fields give the order of one process.
  struct addend {
    std::uint64_t id;
    std::uint32_t rank;
    local_index position;
    local_index element;
    local_index cell;
  };

  void find_seam(assembly_plan& plan) {
    std::vector<std::uint8_t> is_seam(layout_.size);
    for (const element_copy& copy : copies_) is_seam[copy.here] = 1;
    for (local_index i = 0; i < aims_.size(); ++i) {
      if (is_seam[aims_[i]] != 0) {
        const auto element = static_cast<local_index>(i / corners_);
        addends_.push_back({ids_[element], rank(), i, element, aims_[i]});
      }
    }
    std::sort(addends_.begin(), addends_.end(), has_lower_cell);
    for (local_index cell = 0; cell < layout_.size; ++cell) {
      if (is_seam[cell] != 0) plan.seam.push_back(cell);
    }
  }

  [[nodiscard]] std::uint32_t rank() const noexcept {
    return static_cast<std::uint32_t>(team_.rank());
  }

  static bool has_lower_cell(const addend& a, const addend& b) noexcept { return a.cell < b.cell; }

  [[nodiscard]] std::span<const addend> aimed_at(local_index cell) const noexcept {
    const auto [first, last] = std::equal_range(addends_.begin(), addends_.end(),
                                                addend{0, 0, 0, 0, cell}, has_lower_cell);
    return {first, last};
  }

  void plan_exchange(const std::vector<addend>& received, assembly_plan& plan) {
    neighbour_plan& exchange = plan.neighbours;
    auto next = received.begin();
    for (const element_copy& copy : copies_) {
      const std::span<const addend> sent = aimed_at(copy.here);
      for (const addend& each : sent) exchange.picks.push_back(each.position);
      exchange.add(copy.rank, sent.size(), 0);
      for (; next != received.end() && next->rank == copy.rank; ++next)
        exchange.add(copy.rank, 0, 1);
    }
    for (const addend& each : addends_) exchange.picks.push_back(each.position);
    addends_.insert(addends_.end(), received.begin(), received.end());
    check_local_count(team_.call(), addends_.size());
  }

  /// The numbers below `count`, in the order of `addend_at` them. Two elements with one id have
  /// none.
  template <class AddendAt>
  std::vector<local_index> order_of(std::size_t count, const AddendAt& addend_at) {
    std::vector<local_index> order(count);
    for (local_index k = 0; k < count; ++k) order[k] = k;
    std::sort(order.begin(), order.end(), [&](local_index left, local_index right) {
      const addend a = addend_at(left);
      const addend b = addend_at(right);
      return std::tie(a.id, a.rank, a.position) < std::tie(b.id, b.rank, b.position);
    });
    for (std::size_t k = 1; k < count; ++k) {
      const addend a = addend_at(order[k - 1]);
      const addend b = addend_at(order[k]);
      if (a.id != b.id || (a.rank == b.rank && a.element == b.element)) continue;
      team_.log().refuse("elements[", a.element, "] on rank ", a.rank, " and elements[", b.element,
                         "] on rank ", b.rank, " are both ", a.id);
      break;
    }
    return order;
  }

  void plan_seam(assembly_plan& plan) {
    std::vector<local_index> aims;
    aims.reserve(addends_.size());
    for (const addend& each : addends_) {
      aims.push_back(static_cast<local_index>(
          std::lower_bound(plan.seam.begin(), plan.seam.end(), each.cell) - plan.seam.begin()));
    }
    const auto order = order_of(aims.size(), [this](local_index k) { return addends_[k]; });
    plan.along_seam = plan_in_order(executor{team_.call()}, aims, order, plan.seam.size());
  }

  /// Of this rank's values. It is empty if they are in order as they lie.
  std::vector<local_index> local_order() {
    std::vector<local_index> order;
    const auto is_out_of_order = [](std::uint64_t a, std::uint64_t b) { return a >= b; };
    if (corners_ == 0 ||
        std::adjacent_find(ids_.begin(), ids_.end(), is_out_of_order) == ids_.end()) {
      return order;
    }
    order.reserve(aims_.size());
    const auto first_of = [this](local_index element) {
      return addend{ids_[element], rank(), element, element, 0};
    };
    for (const local_index element : order_of(ids_.size(), first_of)) {
      for (std::size_t k = 0; k < corners_; ++k) {
        order.push_back(static_cast<local_index>(element * corners_ + k));
      }
    }
    return order;
  }

  collective& team_;
  const layout_data& layout_;
  std::vector<element_copy> copies_;
  std::size_t corners_ = 0;  // values for each element
  std::vector<std::uint64_t> ids_;
  std::vector<local_index> aims_;
  std::vector<addend> addends_;  // on the seam: this rank's by cell, and later those received
};

template <any_context Context, class Elements, class Index>
std::shared_ptr<const assembly_plan> make_assembly_plan(
    const Context& ctx, const std::shared_ptr<const layout_data>& layout, Elements& elements,
    Index& index) {
  constexpr const char* call = "mpi::scatter_plan";
  check_running(call);
  collective team{call, *layout->via, layout->way};
  team.signature().layout = {"number ", layout->number};
  const auto plan = team.prepare([] { return std::make_shared<assembly_plan>(); });
  plan->layout = layout;
  assembly_planner planner = team.prepare([&] {
    const executor host{call};
    return assembly_planner{team, *layout, host.view(elements, "elements"),
                            host.view(index, "index")};
  });
  team.agree(0);
  plan->number = layout->via->next_number();
  planner.make(executor_for<Context>{ctx.schedule(), call}, *plan);
  return plan;
}

template <class Executor, class Values, class Out>
void check_assembly(const Executor& on, const assembly_plan& plan, const Values& values,
                    const Out& out) {
  check_same_size(on.call(), "values", values.size(), "the plan", plan.local.size());
  check_same_size(on.call(), "out", out.size(), "the layout", plan.local.cells);
  check_apart(on.call(), "out", out, "values", values);
  if (plan.is_for_host != std::same_as<Executor, executor>) {
    fail(on.call(), "the plan was made for the ", plan.is_for_host ? "host" : "GPU",
         "; make a plan with this context");
  }
}

/// Nothing is written until the neighbours' values have come, and the seam is worked out.
template <class Reduction, class Executor, class Values, class Out>
void assemble(const Executor& on, collective& team, const assembly_plan& plan, Values& values,
              Out& out, bool errors_on_all_ranks) {
  const auto from = [&] { return read_only(own_view(on.view(values, "values"))); };
  const auto to = [&] { return own_view(on.view(out, "out")); };
  using cell = std::iter_value_t<decltype(to().begin())>;
  using value = std::iter_value_t<decltype(from().begin())>;
  neighbour_exchange<value> exchange{team, plan.neighbours};
  std::optional<scratch<cell>> memory;
  cell* seam = nullptr;
  team.attempt([&] {
    check_assembly(on, plan, from(), to());
    exchange.pack(on, from());
    seam = memory.emplace(executor{}, plan.seam.size()).data();
    copy_out(on, read_only(to()), plan.seam, seam);
  });
  const value* const addends = exchange.run();
  team.attempt([&] {
    run_planned<Reduction>(executor{on.call()}, plan.along_seam,
                           range_view{addends, plan.along_seam.size()},
                           range_view{seam, plan.seam.size()});
  });
  team.raise_faults(errors_on_all_ranks);
  run_planned<Reduction>(on, plan.local, from(), to());
  copy_in(on, static_cast<const cell*>(seam), plan.seam, to());
}

}  // namespace samebits::SAMEBITS_DETAIL
