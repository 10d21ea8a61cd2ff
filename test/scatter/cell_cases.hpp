// The cases of the atomic cells that run on the host and on the device.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/synchronize.hpp>
#include <samebits/algorithm/totals.hpp>

#include "reference/scatter.hpp"
#include "scatter/filled_cells.hpp"
#include "scatter/indices.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace scatter_test {

/// Every total and status, read on the host from a copy of the words.
template <class Cells, class Platform, class T, class... Resolution>
void check_cells(const Platform& on, const std::vector<std::vector<T>>& given,
                 const std::vector<T>& totals, const std::vector<samebits::cell_status>& statuses,
                 Resolution... resolution) {
  std::vector<std::int32_t> index;
  std::vector<T> values;
  for (std::size_t j = 0; j < given.size(); ++j) {
    index.insert(index.end(), given[j].size(), static_cast<std::int32_t>(j));
    values.insert(values.end(), given[j].begin(), given[j].end());
  }
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    auto words = on.read(filled_cells<Cells>(on, given.size(), index, values, resolution...));
    const Cells cells{words, resolution...};
    for (std::size_t j = 0; j < given.size(); ++j) {
      CAPTURE(j);
      CHECK(test::bits_of(cells.total(j)) == test::bits_of(totals[j]));
      CHECK(cells.status(j) == statuses[j]);
    }
    shuffle_pairs(index, values, seed);
  }
}

template <class T, class Platform>
void check_cell_edges(const Platform& on) {
  using enum samebits::cell_status;
  using limits = std::numeric_limits<T>;
  const T inf = limits::infinity();
  const T not_a_number = limits::quiet_NaN();
  const T max = limits::max();
  const T least = limits::denorm_min();
  std::vector<T> there_and_back(3000, max);  // enough to wrap words
  there_and_back.insert(there_and_back.end(), 3000, -max);
  there_and_back.push_back(least);
  check_cells<samebits::atomic_exact<T>>(
      on,
      std::vector<std::vector<T>>{
          {}, {-T{0}}, there_and_back, {-max, -max}, {1, -inf}, {inf, -inf}, {-not_a_number, inf}},
      {0, 0, least, -inf, -inf, not_a_number, not_a_number},
      {ok, ok, ok, overflow, infinity, nan, nan});

  const T big = 0x1p60;  // 2^62 resolutions
  check_cells<samebits::atomic_fixed<T>>(
      on,
      std::vector<std::vector<T>>{{-T{0}, least},
                                  {0.125, 0.625},
                                  {-0.375},
                                  {big, big, big, big, big, -big, -big, -big, -big, -big, 1},
                                  {-big, -big},
                                  {big, big},
                                  {-big, -big, -0.25},
                                  {big, big, big, big},
                                  {2 * big, -2 * big},
                                  {big, big, -inf},
                                  {inf, -inf},
                                  {not_a_number}},
      {0, 0.5, -0.5, 1, -2 * big, not_a_number, not_a_number, not_a_number, not_a_number, -inf,
       not_a_number, not_a_number},
      {ok, ok, ok, ok, ok, overflow, overflow, overflow, overflow, infinity, nan, nan}, T{0.25});
}

template <class T, class Platform>
void check_cell_totals(const Platform& on, std::size_t count) {
  constexpr std::size_t cells = 50;
  const T resolution = 0x1p-30;
  std::vector<std::int32_t> index = indices(count, cells, law::zipf);
  for (const std::uint64_t spread : {0U, 15U}) {
    std::vector<T> values = test::order_sensitive<T>(count, 1, spread);
    for (T& value : values) value = spread == 0 ? std::fabs(value) * 64 : value;  // many carries
    const auto exact = reference::exact_scatter_add(index, values, std::vector<T>(cells));
    const auto fixed = reference::fixed_totals(index, values, cells, resolution);
    shuffle_pairs(index, values, 1);
    CHECK(test::difference(totals_of<samebits::atomic_exact<T>>(on, cells, index, values), exact) ==
          "");
    CHECK(test::difference(
              totals_of<samebits::atomic_fixed<T>>(on, cells, index, values, resolution), fixed) ==
          "");
  }
  const auto values = test::with_exponents<T>(count, 2, 0, 2 * test::special<T>::bias - 20);
  CHECK(test::difference(totals_of<samebits::atomic_exact<T>>(on, cells, index, values),
                         reference::exact_scatter_add(index, values, std::vector<T>(cells))) == "");
}

template <class Platform>
void check_totals_refuse(const Platform& on) {
  using cells = samebits::atomic_fixed<float>;
  auto out = on.array(std::vector<float>{7, 8, 9});
  const auto after = [&](float value) {
    auto words = filled_cells<cells>(on, 3, {2, 1, 0}, {value, value, 1}, 1.0F);
    return test::message_of([&] {
      samebits::totals(on.context(), cells{words, 1}, out);
      samebits::synchronize(on.context());
    });
  };
  CHECK(after(1e30F) == "samebits::totals: cell 1 has overflowed");
  CHECK(after(HUGE_VALF) == "samebits::totals: cell 1 was given an infinity");
  CHECK(after(NAN) == "samebits::totals: cell 1 was given a NaN, or infinities of both signs");
  CHECK(on.read(out) == std::vector<float>{7, 8, 9});
}

}  // namespace scatter_test
