// What a layout holds, and the rounds that make it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/mpi/collective.hpp>
#include <samebits/detail/mpi/directory.hpp>
#include <samebits/detail/mpi/neighbours.hpp>
#include <samebits/detail/mpi/sum_plan.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct layout_data {
  explicit layout_data(const route& first_way) noexcept : way(first_way) {}

  std::shared_ptr<channel> via;
  route way;
  std::uint64_t number = 0;
  std::size_t size = 0;  // with the ghosts
  std::uint64_t global_size = 0;
  sum_plan sums;
  std::vector<element_copy> copies;  // between owners and the other holders
  neighbour_plan ghosts;
  std::vector<local_index> ghost_places;  // of the elements that `ghosts` receives
};

/// For elements in rank order. The round that found `place` has told a rank all it needs.
inline void plan_in_rank_order(const collective& team, const piece_place& place,
                               layout_data& layout) {
  sum_plan& plan = layout.sums;
  const std::size_t count = plan.count;
  layout.global_size = place.total;
  plan.in_any_order = join_plan::in_any_order(layout.way);
  std::vector<tree_node> own;
  plan.pieces.open();
  plan.pieces.add_run(place.offset, count, own);
  plan.pieces.close_batch();
  join_planner planner{std::move(own), plan.pieces.rows()};
  std::uint64_t end = place.offset + count;
  const auto take = [&](std::size_t link, std::uint64_t first) {
    end = first + place.beyond[link];
    std::vector<tree_node> theirs;
    for_each_subtree(first, end, [&](std::uint64_t start, std::uint64_t size) {
      theirs.push_back({start, size, 0});
    });
    planner.take(link, std::move(theirs));
  };
  take(0, end);
  take(1, end);
  static_cast<void>(planner.part());
  if (team.way().is_root()) {
    take(route::across, team.way().is_second_half ? 0 : end);
    planner.conclude();
  }
  plan.in_order = planner.finished(team.call());
}

/// For any other order, a round carries the nodes' positions. A list ends with a spare node, so
/// that no message is empty.
class planning_work final : public round_work {
 public:
  planning_work(fault_log& log, std::optional<join_planner>& planner) noexcept
      : log_(log), planner_(planner) {}

  void* room(std::size_t /*link*/, std::size_t size) noexcept override {
    log_.attempt([&] { theirs_.resize(divide_up(size, sizeof(tree_node))); });
    return log_.has_failed() ? nullptr : theirs_.data();
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): only a rank that has failed has no planner
  bool take(std::size_t link, std::size_t /*size*/) override {
    theirs_.pop_back();
    if (link != route::above) planner_->take(link, std::exchange(theirs_, {}));
    return true;
  }

  std::span<const std::byte> part() override {
    ours_ = planner_->part();
    ours_.emplace_back();
    return std::as_bytes(std::span{ours_});
  }

  void conclude() override { planner_->conclude(); }
  // NOLINTEND(bugprone-unchecked-optional-access)

  std::span<const std::byte> answer_for(std::size_t /*child*/) override {
    return std::as_bytes(std::span{ours_}.last(1));
  }

 private:
  fault_log& log_;
  std::optional<join_planner>& planner_;
  std::vector<tree_node> theirs_;
  std::vector<tree_node> ours_;
};

/// A rank's indices lie from `first` to below `end`.
struct index_extent {
  std::uint64_t first = highest<std::uint64_t>;
  std::uint64_t end = 0;
};

/// The ranks stand in the order of their lowest indices. So the blocks of a grid meet their
/// neighbours along its rows first, whatever their numbers, and few nodes travel far.
inline void find_route(collective& team, std::span<const std::uint64_t> indices,
                       layout_data& layout) {
  index_extent own;
  std::vector<index_extent> extents;
  std::vector<int> row;
  team.attempt([&] {
    for (const std::uint64_t index : indices) {
      own = {smaller(own.first, index), larger(own.end, index + 1)};
    }
    extents.resize(team.ranks());
    for (std::size_t rank = 0; rank < team.ranks(); ++rank) row.push_back(static_cast<int>(rank));
  });
  team.settle();
  check_mpi(team.call(), "MPI_Allgather",
            MPI_Allgather(&own, 2, MPI_UINT64_T, extents.data(), 2, MPI_UINT64_T, team.comm()));
  const auto key = [&](int rank) {
    return std::pair{extents[static_cast<std::size_t>(rank)].first, rank};
  };
  std::sort(row.begin(), row.end(), [&](int a, int b) { return key(a) < key(b); });
  const rank_among me = team.via().me();
  layout.way =
      route{static_cast<int>(std::find(row.begin(), row.end(), me.rank) - row.begin()), me.ranks};
  for (int& place : layout.way.ranks) {
    if (place >= 0) place = row[static_cast<std::size_t>(place)];
  }
  for (const index_extent& each : extents)
    layout.global_size = larger(layout.global_size, each.end);
}

/// Returns the nodes of the elements that this rank owns.
inline std::vector<tree_node> plan_own_elements(std::span<const std::uint64_t> indices,
                                                layout_data& layout) {
  sum_plan& plan = layout.sums;
  for (const element_copy& copy : layout.copies) {
    const bool sends = copy.owned == element_copy::owner::here;
    layout.ghosts.add(copy.rank, sends ? 1 : 0, sends ? 0 : 1);
    (sends ? layout.ghosts.picks : layout.ghost_places).push_back(copy.here);
    if (sends || copy.here >= plan.count) continue;
    plan.is_copy.resize(plan.count);
    plan.is_copy[copy.here] = 1;
  }
  std::vector<tree_node> nodes;
  plan.pieces.open();
  for (std::size_t first = 0, last = 1; first < plan.count; first = last++) {
    if (plan.owns(first)) {
      while (plan.owns(last) && indices[last] == indices[last - 1] + 1) ++last;
      plan.pieces.add_run(indices[first], last - first, nodes);
    } else {
      while (last < plan.count && !plan.owns(last)) ++last;
      plan.pieces.skip(last - first);
    }
  }
  plan.pieces.close_batch();
  return nodes;
}

/// `indices` has this rank's elements and then its ghosts. The ranks have `total` elements without
/// those, which bounds the memory that a wild index could ask for.
inline void plan_by_index(collective& team, std::span<const std::uint64_t> indices,
                          std::uint64_t total, bool may_share, layout_data& layout) {
  const std::size_t count = layout.sums.count;
  team.attempt([&] {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      if (indices[i] < total) continue;
      fail(team.call(), i < count ? "indices[" : "ghosts[", i < count ? i : i - count, "] is ",
           indices[i], ", but the ranks hold ", total, " elements");
    }
  });
  find_route(team, indices.first(count), layout);
  if (!may_share) layout.global_size = total;
  layout.copies = directory{team, indices, count, layout.global_size}.copies(may_share);

  std::optional<join_planner> planner;
  team.attempt([&] {
    layout.sums.in_any_order = join_plan::in_any_order(layout.way);
    std::vector<tree_node> own = plan_own_elements(indices, layout);
    planner.emplace(std::move(own), layout.sums.pieces.rows());
  });
  planning_work work{team.log(), planner};
  team.run(work, layout.way);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the round has raised any failure
  team.attempt([&] { layout.sums.in_order = planner->finished(team.call()); });
}

/// Entry i of a user's list.
template <class Iterator>
std::uint64_t checked_index(const char* call, const char* name, const range_view<Iterator>& given,
                            std::size_t i) {
  static_assert(integer<std::iter_value_t<Iterator>>,
                "samebits: a layout or plan takes the numbers of elements; give them an integer "
                "type");
  const std::iter_value_t<Iterator> index = given[i];
  if (is_negative(index)) fail(call, name, "[", i, "] is negative: ", index);
  return to_uint64(index);
}

template <class Iterator>
void append_indices(const char* call, const char* name, const range_view<Iterator>& given,
                    std::vector<std::uint64_t>& indices) {
  indices.reserve(indices.size() + given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    indices.push_back(checked_index(call, name, given, i));
  }
}

inline void check_local_count(const char* call, std::size_t count) {
  if (count > std::size_t{highest<int>}) {
    fail(call, "there are ", count, " entries, and one rank may have ", highest<int>);
  }
}

/// The forms of a layout's constructor.
struct layout_form {
  const char* name;
  bool has_count;
  bool has_ghosts;
  bool may_share;
};

/// `read(indices)` appends the indices that are given, and returns the number of elements without
/// ghosts.
template <class Read>
std::shared_ptr<const layout_data> make_layout(MPI_Comm comm, layout_form form, const Read& read) {
  constexpr const char* call = "mpi::layout";
  const std::shared_ptr<channel>& via = channel_of(call, comm);
  collective team{call, *via};
  const bool needs_directory = !form.has_count || form.has_ghosts;
  team.signature().layout = fact{form.name};
  std::vector<std::uint64_t> indices;
  std::shared_ptr<layout_data> layout = team.prepare([&] {
    auto made = std::make_shared<layout_data>(team.way());
    made->via = via;
    made->sums.count = read(indices);
    made->size = indices.size() + (form.has_count ? made->sums.count : 0);
    if (needs_directory) check_local_count(call, larger(made->size, made->sums.count));
    return made;
  });
  const std::size_t count = layout->sums.count;
  const piece_place place = team.agree(count);
  layout->number = via->next_number();
  if (needs_directory) {
    if (form.has_count) {
      team.attempt([&] {
        indices.insert(indices.begin(), count, 0);
        for (std::size_t i = 0; i < count; ++i) indices[i] = place.offset + i;
      });
      team.settle();
    }
    plan_by_index(team, indices, place.total, form.may_share, *layout);
  } else {
    team.attempt([&] { plan_in_rank_order(team, place, *layout); });
  }
  team.settle();
  return layout;
}

}  // namespace samebits::SAMEBITS_DETAIL
