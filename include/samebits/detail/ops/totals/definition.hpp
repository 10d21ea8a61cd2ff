// Which atomic cells have a total, on the host and the device.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/reduction/atomic_cells.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `atomic_exact` or `atomic_fixed`.
template <class Cells>
concept atomic_cells = std::same_as<Cells, atomic_exact<typename Cells::value_type>> ||
                       std::same_as<Cells, atomic_fixed<typename Cells::value_type>>;

struct cell_fault {
  std::size_t cell;
  cell_status status;

  [[noreturn]] void raise(const char* call) const {
    fail(call, "cell ", cell,
         status == cell_status::overflow   ? " has overflowed"
         : status == cell_status::infinity ? " was given an infinity"
                                           : " was given a NaN, or infinities of both signs");
  }
};

template <atomic_cells Cells>
struct finite_cells_rule {
  Cells cells;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t j) const {
    return cells.status(j) != cell_status::ok;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE cell_fault fault_at(std::size_t j) const {
    return {j, cells.status(j)};
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
