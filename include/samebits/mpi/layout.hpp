// How an array is spread over ranks. All use the same constructor, with fewer than 2^31 indices
// each. A rank may hold up to 64 copies of an element of its own, as on a periodic grid. A layout
// serves every context, and may outlive its communicator and MPI.
//
// In a sum under the tree, a run of r consecutive indices gives up to 2 log2(r) + 1 subtrees, which
// travel until they meet their siblings. Ranks stand in the order of their lowest indices, so for
// the blocks of a grid a message is about as large as the surface of a block or two.
//
// Making a layout of indices, or a plan, takes some ten rounds and up to five all-to-all
// collectives. A rank's memory grows with its own indices and their copies, the average rank's, the
// subtrees that it receives, and the number of ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/layout.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Reaches what the public types of `mpi` hold.
struct mpi_access {
  template <class Handle>
  static const auto& data_of(const Handle& handle) noexcept {
    return handle.data_;
  }

  template <class Handle, class Data>
  static Handle make(Data data) noexcept {
    return Handle{std::move(data)};
  }
};

/// A count, or the indices themselves.
template <class T>
concept own_elements = integer<std::remove_cvref_t<T>> || indexed_range<T>;

template <own_elements Own>
std::size_t read_own_elements(Own& own, [[maybe_unused]] std::vector<std::uint64_t>& indices) {
  constexpr const char* call = "mpi::layout";
  if constexpr (indexed_range<Own>) {
    append_indices(call, "indices", executor{call}.view(own, "indices"), indices);
    return indices.size();
  } else {
    return checked_size(call, "the count", own);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::mpi {

/// Says that ranks may hold the same elements, as they do the nodes between their parts of a mesh.
struct shared_t {
  SAMEBITS_API explicit shared_t() = default;
};
inline constexpr shared_t shared{};

/// Which elements of a global array each rank holds. Making one is collective, and takes time and
/// memory in proportion to the rank's own indices. It never changes, and copies of it are cheap.
///
/// Edges: a rank may hold nothing. A bad index is an error on every rank, which names the entry.
class layout {
 public:
  /// `own` is the global index of each local element, in host memory. The ranks hold each index
  /// from 0 up once. Or it is the number of local elements, which then follow in rank order.
  template <detail::own_elements Own>
  SAMEBITS_API layout(MPI_Comm comm, Own&& own)
      : data_(detail::make_layout(
            comm, {indexed_range<Own> ? "indices" : "a count", !indexed_range<Own>, false, false},
            [&](auto& indices) { return detail::read_own_elements(own, indices); })) {}

  /// The local elements are followed by copies of those with the global indices `ghosts`.
  template <detail::own_elements Own, indexed_range Ghosts>
  SAMEBITS_API layout(MPI_Comm comm, Own&& own, Ghosts&& ghosts)
      : data_(detail::make_layout(
            comm,
            {indexed_range<Own> ? "indices and ghosts" : "a count and ghosts", !indexed_range<Own>,
             true, false},
            [&](auto& indices) {
              const std::size_t count = detail::read_own_elements(own, indices);
              const detail::executor on{"mpi::layout"};
              detail::append_indices(on.call(), "ghosts", on.view(ghosts, "ghosts"), indices);
              return count;
            })) {}

  /// Several ranks may hold an index. The lowest of them owns that element.
  template <indexed_range Indices>
  SAMEBITS_API layout(MPI_Comm comm, Indices&& indices, shared_t /*shared*/)
      : data_(detail::make_layout(comm, {"shared indices", false, false, true}, [&](auto& read) {
          return detail::read_own_elements(indices, read);
        })) {}

  // Moving copies, so that no layout is ever empty.
  SAMEBITS_API layout(const layout&) = default;
  SAMEBITS_API layout& operator=(const layout&) = default;
  SAMEBITS_API ~layout() = default;

  /// The number of local elements, with ghosts.
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return data_->size; }
  [[nodiscard]] SAMEBITS_API std::uint64_t global_size() const noexcept {
    return data_->global_size;
  }

  /// Whether local element `i` is the copy that counts.
  [[nodiscard]] SAMEBITS_API bool owns(std::size_t i) const noexcept { return data_->sums.owns(i); }

 private:
  friend struct detail::mpi_access;

  std::shared_ptr<const detail::layout_data> data_;
};

}  // namespace samebits::mpi
