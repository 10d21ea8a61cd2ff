// Records from any rank to any other, for making a layout or a plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/collective.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `write(post)` calls `post(rank, record)` for each record, and is called twice. Returns the
/// records for this rank, in the order of their senders, and for each sender as it posted them.
template <class Record, class Write>
std::vector<Record> deliver(collective& team, const Write& write) {
  static_assert(std::has_unique_object_representations_v<Record> && sizeof(Record) % 8 == 0);
  constexpr std::size_t words = sizeof(Record) / 8;

  /// In words, as MPI takes them.
  struct post_bag {
    std::vector<std::uint64_t> sizes;
    std::vector<int> counts;
    std::vector<int> starts;
    std::vector<Record> records;

    void make_room(const char* call) {
      std::uint64_t total = 0;
      for (const std::uint64_t size : sizes) {
        starts.push_back(static_cast<int>(total * words));
        counts.push_back(static_cast<int>(size * words));
        total += size;
      }
      if (total > highest<int> / words) {
        fail(call, "there are ", total, " entries to pass on, which is more than MPI can count");
      }
      records.resize(total);
    }
  };
  post_bag out;
  post_bag in;
  team.attempt([&] {
    out.sizes.resize(team.ranks());
    in.sizes.resize(team.ranks());
    write([&](std::size_t rank, const Record& /*record*/) { ++out.sizes[rank]; });
    out.make_room(team.call());
    std::vector<int> next = out.starts;
    write([&](std::size_t rank, const Record& record) {
      out.records[static_cast<std::size_t>(next[rank]) / words] = record;
      next[rank] += int{words};
    });
  });
  team.settle();
  check_mpi(team.call(), "MPI_Alltoall",
            MPI_Alltoall(out.sizes.data(), 1, MPI_UINT64_T, in.sizes.data(), 1, MPI_UINT64_T,
                         team.comm()));
  team.attempt([&] { in.make_room(team.call()); });
  team.settle();
  check_mpi(team.call(), "MPI_Alltoallv",
            MPI_Alltoallv(out.records.data(), out.counts.data(), out.starts.data(), MPI_UINT64_T,
                          in.records.data(), in.counts.data(), in.starts.data(), MPI_UINT64_T,
                          team.comm()));
  return std::move(in.records);
}

}  // namespace samebits::SAMEBITS_DETAIL
