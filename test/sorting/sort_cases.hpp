// sort, argsort and top_k beside the reference, for the host and the device. All arrays of a call
// lie in one buffer, which is compared whole, so a stray write shows.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/sort.hpp>

#include "reference/sorting.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace test::sorting {

namespace sb = samebits;

using buffer = std::vector<std::uint64_t>;

enum class arrangement : std::uint8_t { dense, transposed, gaps };

/// An array of two layers of rows, or of one, that starts at word `start` of the buffer.
struct placed {
  std::size_t start;
  std::size_t bytes;
  sb::per_axis<> shape;
  sb::per_axis<> strides;

  placed(std::size_t first, std::size_t size, std::size_t rows, std::size_t length, arrangement how)
      : start(first), bytes(size), shape{2 - rows % 2, rows / (2 - rows % 2), length} {
    strides = how == arrangement::dense ? sb::per_axis<>{shape[1] * length, length, 1}
              : how == arrangement::transposed
                  ? sb::per_axis<>{shape[1], 1, rows}
                  : sb::per_axis<>{shape[1] * (2 * length + 1) + 1, 2 * length + 1, 2};
  }

  [[nodiscard]] std::size_t end() const {
    return start + shape[0] * shape[1] * (2 * shape[2] + 2) + 1;
  }

  void set(buffer& all, std::size_t row, std::size_t i, std::uint64_t bits) const {
    const std::size_t offset =
        row / shape[1] * strides[0] + row % shape[1] * strides[1] + i * strides[2];
    std::memcpy(reinterpret_cast<std::byte*>(&all[start]) + offset * bytes, &bits, bytes);
  }

  template <class T>
  [[nodiscard]] sb::tensor_view<T> view(std::uint64_t* all) const {
    return {reinterpret_cast<T*>(all + start), shape, strides};
  }
};

enum class call : std::uint8_t { sort, sort_in_place, argsort, top_k };

struct sort_case {
  call which;
  bool descending;
  placed keys;
  placed values;
  placed positions;
};

/// All that a test must know of an element type and a position type.
template <class Context>
struct sorted_type {
  std::size_t bytes;
  std::size_t position_bytes;
  std::uint64_t infinity;  // 0 for integers
  bool (*below)(std::uint64_t, std::uint64_t);
  void (*run)(const Context&, const sort_case&, std::uint64_t* all);
};

template <class T, class Position, class Context>
sorted_type<Context> type_of(std::uint64_t infinity = 0) {
  using value = sb::arithmetic_t<T>;
  return {sizeof(T), sizeof(Position), infinity,
          [](std::uint64_t a, std::uint64_t b) {
            using word = sb::detail::bits_t<T>;
            return reference::sorts_below(
                static_cast<value>(__builtin_bit_cast(T, static_cast<word>(a))),
                static_cast<value>(__builtin_bit_cast(T, static_cast<word>(b))));
          },
          [](const Context& ctx, const sort_case& c, std::uint64_t* all) {
            const sb::tensor_view<T> keys = c.keys.view<T>(all);
            const sb::tensor_view<T> values = c.values.view<T>(all);
            const sb::tensor_view<Position> positions = c.positions.view<Position>(all);
            if (c.which == call::top_k) {
              sb::top_k(ctx, keys, values, positions, {.least = !c.descending});
            } else if (c.which == call::argsort) {
              sb::argsort(ctx, keys, positions, {.descending = c.descending});
            } else {
              sb::sort(ctx, keys, values, {.descending = c.descending});
            }
          }};
}

/// One of each size.
template <class Context>
std::vector<sorted_type<Context>> sorted_types() {
  return {type_of<float, std::uint64_t, Context>(special<float>::infinity),
          type_of<double, std::int32_t, Context>(special<double>::infinity),
          type_of<sb::half, std::int32_t, Context>(0x7c00),
          type_of<std::uint8_t, std::int32_t, Context>()};
}

inline constexpr std::size_t kinds_of_keys = 7;

/// The bits of a row.
inline buffer some_keys(dice& roll, std::size_t kind, std::size_t length, std::size_t bytes,
                        std::uint64_t infinity) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * bytes - 1);
  const std::uint64_t edges[] = {0, 0, 1, infinity, infinity + 1, infinity - 1, sign - 1};
  const std::uint64_t centre = roll.next();
  buffer keys(length);
  for (std::size_t i = 0; i < length; ++i) {
    const std::uint64_t any = roll.next();
    const std::uint64_t kinds[kinds_of_keys] = {
        any,
        edges[roll.below(7)] ^ (any & sign),
        any & ~(sign / 2),                               // no NaN
        centre ^ any >> (roll.below(20) == 0 ? 0 : 58),  // ties in the leading bits
        centre ^ any >> roll.below(8) * 8,               // and ties within ties
        centre + i,
        centre};
    keys[i] = kinds[kind];
  }
  return keys;
}

/// `each(given, expected, run)` calls `run(ctx, memory)` on copies of the buffer, and compares.
template <class Context, class Each>
void check_sort(const Each& each, const sorted_type<Context>& type, dice& roll, call which,
                std::size_t rows, std::size_t length, std::size_t kept, std::size_t kind) {
  const bool descending = roll.below(2) == 0;
  INFO("bytes ", type.bytes, ", infinity ", type.infinity, ", call ", static_cast<int>(which), ", ",
       rows, " x ", length, ", kept ", kept, ", kind ", kind, ", descending ", descending);
  const auto any = [&] { return static_cast<arrangement>(roll.below(5) % 4 % 3); };
  const placed keys{1, type.bytes, rows, length, any()};
  const placed apart{keys.end(), type.bytes, rows, kept, any()};
  const sort_case c{which, descending, keys, which == call::sort_in_place ? keys : apart,
                    placed{apart.end(), type.position_bytes, rows, kept, any()}};
  buffer given(c.positions.end(), 0xa5a5a5a5a5a5a5a5);
  buffer expected = given;
  for (std::size_t r = 0; r < rows; ++r) {
    const buffer row = some_keys(roll, kind, length, type.bytes, type.infinity);
    for (std::size_t i = 0; i < length; ++i) {
      keys.set(given, r, i, row[i]);
      keys.set(expected, r, i, row[i]);
    }
    const std::vector<std::size_t> order = reference::argsort(
        length, descending,
        [&](std::size_t i, std::size_t j) { return type.below(row[i], row[j]); });
    for (std::size_t i = 0; i < kept; ++i) {
      if (which != call::argsort) c.values.set(expected, r, i, row[order[i]]);
      if (which >= call::argsort) c.positions.set(expected, r, i, order[i]);
    }
  }
  each(given, expected, [&](const Context& ctx, std::uint64_t* all) { type.run(ctx, c, all); });
}

/// `trials` cases of that size, with the calls, the types and the kinds of keys in turn. A `top_k`
/// keeps up to `most_kept`.
template <class Context, class Each>
void check_sorts(const Each& each, const std::vector<sorted_type<Context>>& types, std::size_t rows,
                 std::size_t length, std::size_t most_kept, std::size_t trials) {
  dice roll{rows << 32 | length};
  const std::size_t first = roll.below(1000);
  for (std::size_t t = first; t < first + trials; ++t) {
    const auto which = static_cast<call>(std::min<std::size_t>(t % 5, 3));
    const std::size_t kept =
        which == call::top_k ? std::min(length, most_kept - roll.below(most_kept) / 2) : length;
    check_sort(each, types[t % types.size()], roll, which, rows, length, kept, t % kinds_of_keys);
  }
}

}  // namespace test::sorting
