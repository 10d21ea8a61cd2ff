// Adds values to atomic cells from a platform's threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/synchronize.hpp>
#include <samebits/algorithm/totals.hpp>
#include <samebits/core/matrix_view.hpp>

namespace scatter_test {

template <class Cells>
struct depositor {
  Cells cells;
  samebits::matrix_view<const std::int32_t> index;
  samebits::matrix_view<const typename Cells::value_type> values;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t i) const {
    cells.add(index(i, 0), values(i, 0));
  }
};

/// The words of `count` cells, after the additions.
template <class Cells, class Platform, class... Resolution>
auto filled_cells(const Platform& on, std::size_t count, const std::vector<std::int32_t>& index,
                  const std::vector<typename Cells::value_type>& values, Resolution... resolution) {
  auto words = on.template zeros<std::uint64_t>(Cells::words_for(count));
  const auto cells = on.array(index);
  const auto addends = on.array(values);
  samebits::for_each(on.context(), index.size(),
                     depositor<Cells>{Cells{words, resolution...},
                                      {cells.data(), index.size(), 1},
                                      {addends.data(), index.size(), 1}});
  samebits::synchronize(on.context());
  return words;
}

template <class Cells, class Platform, class T, class... Resolution>
std::vector<T> totals_of(const Platform& on, std::size_t count,
                         const std::vector<std::int32_t>& index, const std::vector<T>& values,
                         Resolution... resolution) {
  auto words = filled_cells<Cells>(on, count, index, values, resolution...);
  auto out = on.template zeros<T>(count);
  samebits::totals(on.context(), Cells{words, resolution...}, out);
  return on.read(out);
}

}  // namespace scatter_test
