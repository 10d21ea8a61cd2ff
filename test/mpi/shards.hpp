// The element-wise allreduce, against the references.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include <samebits/mpi.hpp>

#include "mpi/world.hpp"
#include "reference/exact.hpp"
#include "reference/scan.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace test::shards {

namespace sb = samebits;

/// `sum` of each column of the row-major matrix `all`.
template <class T, class Sum>
std::vector<T> columns(const std::vector<T>& all, std::size_t count, std::size_t n, Sum sum) {
  return reference::sum_each(reference::rows(all, n, count, 1, n), sum);
}

inline constexpr auto by_tree = [](const auto& column) { return reference::tree_sum(column); };
inline constexpr auto exactly = [](const auto& column) { return reference::exact_sum(column); };

/// This rank's shards of a random deal in short runs, some of them out of order.
inline std::vector<int> deal(const team& on, std::size_t count, dice& roll) {
  std::vector<int> ids;
  std::size_t holder = 0;
  for (std::size_t shard = 0; shard < count; ++shard) {
    if (roll.below(3) == 0) holder = roll.below(on.ranks);
    const bool swaps = roll.below(5) == 0;
    if (holder != on.rank) continue;
    ids.push_back(static_cast<int>(shard));
    if (swaps) std::swap(ids.front(), ids.back());
  }
  return ids;
}

template <class T>
std::vector<T> rows_of(const std::vector<T>& all, std::size_t n, const std::vector<int>& ids) {
  std::vector<T> rows;
  for (const int id : ids) {
    const std::vector<T> row = part_of(all, {static_cast<std::size_t>(id) * n, n});
    rows.insert(rows.end(), row.begin(), row.end());
  }
  return rows;
}

TEST_CASE("allreduce does not depend on who holds which shards") {
  for_each_team([](const team& on) {
    dice roll{on.ranks};
    using shape = std::pair<std::size_t, std::size_t>;
    for (const auto& size : {shape{0, 3}, {4, 0}, {1, 5}, {3, 1}, {8, 2100}, {13, 77}, {70, 9}}) {
      const std::size_t count = size.first;
      const std::size_t n = size.second;
      CAPTURE(count);
      CAPTURE(n);
      auto all = order_sensitive<float>(count * n, count);
      if (!all.empty()) all.back() = from_bits<float>(special<float>::odd_nan);
      for (std::size_t i = 0; n > 1 && i < all.size(); i += n) {
        all[i] = from_bits<float>(special<float>::sign);
      }
      const auto expected = columns(all, count, n, by_tree);

      const auto piece = random_piece(on, count, roll);
      const auto run = part_of(all, {piece.offset * n, piece.size * n});
      std::vector<float> out(n, 9);
      sb::mpi::allreduce(context_for(on), on.comm, count,
                         sb::matrix_view{run.data(), piece.size, n}, out);
      CHECK(difference(out, expected) == "");

      const std::vector<int> ids = deal(on, count, roll);
      const auto rows = rows_of(all, n, ids);
      const sb::matrix_view held{rows.data(), ids.size(), n};
      out.assign(n, 9);
      sb::mpi::allreduce(context_for(on), on.comm, count, ids, held, out);
      CHECK(difference(out, expected) == "");
      if (n > 100) continue;
      sb::mpi::allreduce(context_for<sb::exact>(on), on.comm, count, ids, held, out);
      CHECK(difference(out, columns(all, count, n, exactly)) == "");
    }
  });
}

TEST_CASE("allreduce does not depend on the size of the message, and works in place") {
  const team on = world();
  constexpr std::size_t count = 23;
  constexpr std::size_t n = 70'001;  // several steps, since no two shards can be added at home
  const auto all = order_sensitive<float>(count * n);
  std::vector<float> expected(n);
  std::vector<float> column(count);
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t s = 0; s < count; ++s) column[s] = all[s * n + j];
    expected[j] = reference::tree_sum(column);
  }
  std::vector<int> ids;
  for (std::size_t s = count; s-- != 0;) {
    if ((s < 18 ? 0 : s % on.ranks) == on.rank) ids.push_back(static_cast<int>(s));
  }
  auto rows = rows_of(all, n, ids);
  const sb::matrix_view held{rows.data(), ids.size(), n};
  const auto ctx = context_for(on);

  std::vector<float> out(n);
  for (std::size_t first = 0, size = 1; first < n; first += size, size *= 19) {
    size = std::min(size, n - first);
    sb::mpi::allreduce(ctx, on.comm, count, ids, held.column_slice(first, size),
                       std::span{out}.subspan(first, size));
  }
  CHECK(difference(out, expected) == "");

  const std::span<float> target = ids.empty() ? std::span{out} : std::span{rows}.last(n);
  sb::mpi::allreduce(ctx, on.comm, count, ids, held, target);
  CHECK(difference(target, expected) == "");
}

TEST_CASE("allreduce takes any strides, 16-bit floats, and an out that is not contiguous") {
  const team on = world();
  constexpr std::size_t count = 11;
  constexpr std::size_t n = 1500;
  std::vector<sb::half> all;  // a shard to a column
  std::vector<float> wide;
  for (const float value : order_sensitive<float>(count * n)) {
    wide.push_back(static_cast<float>(all.emplace_back(value)));
  }
  std::vector<sb::half> expected;
  for (const auto& row : reference::rows(wide, n, count, count, 1)) {
    expected.emplace_back(reference::tree_sum(row));
  }
  const auto mine = sb::mpi::slice_of(on.comm, count);
  std::deque<sb::half> out(n);
  sb::mpi::allreduce(
      context_for(on), on.comm, count,
      sb::matrix_view{all.data(), n, count}.transposed().row_slice(mine.offset, mine.size), out);
  CHECK(difference(out, expected) == "");
}

}  // namespace test::shards
