// The cosines and sines of rotary embeddings, on the host and the device alike.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/math/bivariate.hpp>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Either `count` `listed` numbers, or one `number` from which they follow.
template <class T>
struct list_or_number {
  bool is_list;
  const T* listed = nullptr;
  std::size_t count = 0;
  double number = 0;
};

/// A task is one pair in a run of rows, which share the cost of its frequency.
template <real T, integer Position, real Frequency>
struct rotary_table_writer {
  static constexpr std::size_t run = 8;

  walk<2> rows;  ///< of the cosines and the sines
  std::size_t pairs;
  T* cosines;
  T* sines;
  walk<2>::offsets steps;
  list_or_number<Position> positions;
  list_or_number<Frequency> frequencies;
  double scale;
  bool float_angles;

  [[nodiscard]] std::size_t tasks() const noexcept { return divide_up(rows.size(), run) * pairs; }

  SAMEBITS_HOST_DEVICE void operator()(std::size_t task) const noexcept {
    using pinned::fused_multiply_add, pinned::multiply;
    const std::size_t pair = task % pairs;
    const std::size_t first = task / pairs * run;
    const double frequency = rounded(frequency_of(pair));
    for (std::size_t row = first; row < smaller(first + run, rows.size()); ++row) {
      const double position = rounded(position_of(row));
      const double angle = rounded(multiply(position, frequency));
      // What rounding took from the angle is many units in the last place of its sine.
      const double rest = float_angles ? 0 : fused_multiply_add(position, frequency, minus(angle));
      const double c = samebits::cos(angle);
      const double s = samebits::sin(angle);
      const auto start = rows.at(row);
      cosines[start.of[0] + pair * steps.of[0]] = stored(fused_multiply_add(minus(rest), s, c));
      sines[start.of[1] + pair * steps.of[1]] = stored(fused_multiply_add(rest, c, s));
    }
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE double position_of(std::size_t row) const noexcept {
    return positions.is_list ? convert<double>(positions.listed[row])
                             : pinned::add(positions.number, convert<double>(row));
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE double frequency_of(std::size_t pair) const noexcept {
    if (frequencies.is_list) return convert<double>(frequencies.listed[pair]);
    const double share = rounded(pinned::divide(convert<double>(pair), convert<double>(pairs)));
    return pinned::divide(1.0, rounded(samebits::pow(rounded(frequencies.number), share)));
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE double rounded(double x) const noexcept {
    return float_angles ? pinned::round_to<double>(pinned::round_to<float>(x)) : x;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE T stored(double x) const noexcept {
    return canonical(convert<T>(pinned::multiply(x, scale)));
  }

  SAMEBITS_HOST_DEVICE static double minus(double x) noexcept {
    return from_bits<double>(to_bits(x) ^ float_format<double>::sign);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
