// sort, argsort and top_k on a host schedule. Tasks take whole rows, unless those are few and long.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/sort/definition.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/sort/definition.hpp>
#include <samebits/detail/prim/sort/host.hpp>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/detail/prim/sort/order.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Calls `use` with a signed integer of that many bytes, which are from `Least` to `Most`.
template <std::size_t Least, std::size_t Most, class Use>
SAMEBITS_INLINE void with_word_of(std::size_t bytes, const Use& use) {
  if constexpr (Least < Most) {
    if (bytes != Least) return with_word_of<2 * Least, Most>(bytes, use);
  }
  use(std::make_signed_t<unsigned_of_size<Least>>{});
}

/// Evenly spaced rows that are ordered together. Only a single one may be shared among tasks.
template <class Key>
struct sort_block {
  static constexpr std::size_t least_bytes = sizeof(Key) == 8 ? 8 : 1;

  executor on;
  std::size_t rows;
  std::size_t length;
  std::size_t kept;
  key_format format;
  untyped_rows from;
  untyped_rows values;
  untyped_rows positions;

  /// Sets element i of each row r of `to` to `source(word, r, i)`, for a word of its size. The
  /// loops have their own copies, which their stores cannot change.
  template <std::size_t Least, std::size_t Most, class Source>
  void write(std::size_t bytes, untyped_rows to, std::size_t count, Source source) const {
    on.for_chunks(count, on.chunk_size(count, kernel_grain), [&](std::size_t first, std::size_t n) {
      with_word_of<Least, Most>(bytes, [=, height = rows](auto word) {
        for (std::size_t r = 0; r < height; ++r) {
          for (std::size_t i = first; i < first + n; ++i) to.put(r, i, source(word, r, i));
        }
      });
    });
  }

  /// The rows of an array of `Key`s.
  [[nodiscard]] untyped_rows rows_at(Key* array) const noexcept {
    return {reinterpret_cast<std::byte*>(array), sizeof(Key), sizeof(Key), length * sizeof(Key)};
  }

  void copy_bits(Key* to) const {
    write<least_bytes, sizeof(Key)>(
        from.bytes, rows_at(to), length,
        [source = from]<class Word>(Word /*word*/, std::size_t r, std::size_t i) {
          return Key{source.template get<Word>(r, i)};
        });
  }

  /// Returns whether some key does not tell its element's bits.
  bool make_keys(Key* keys) const {
    const bool is_dense = from.bytes > 1 && from.step == from.bytes &&
                          (rows == 1 || from.row_step == length * from.bytes);
    if (!is_dense) copy_bits(keys);
    const untyped_rows source = is_dense ? from : rows_at(keys);
    std::atomic<bool> loses_bits{false};
    const std::size_t count = rows * length;
    on.for_chunks(count, on.chunk_size(count, kernel_grain), [&](std::size_t first, std::size_t n) {
      with_word_of<larger<std::size_t>(least_bytes, 2), sizeof(Key)>(source.bytes, [&](auto word) {
        if (fill_keys<Key, sizeof word>(source.at(0, first), n, format, keys + first)) {
          loses_bits.store(true, std::memory_order_relaxed);
        }
      });
    });
    return loses_bits.load(std::memory_order_relaxed);
  }

  /// `order` has `length` places for each row, and `spare` room for the keys.
  void deliver(const std::uint32_t* order, Key* spare) const {
    if (positions.data != nullptr) {
      write<1, 8>(positions.bytes, positions, kept,
                  [order, pitch = length]<class Word>(Word /*word*/, std::size_t r, std::size_t i) {
                    return static_cast<Word>(order[r * pitch + i]);
                  });
    }
    if (values.data == nullptr) return;
    const bool in_place = values.data == from.data;
    if (in_place) copy_bits(spare);
    write<least_bytes, sizeof(Key)>(
        values.bytes, values, kept,
        [order, pitch = length, source = in_place ? rows_at(spare) : from]<class Word>(
            Word /*word*/, std::size_t r, std::size_t i) {
          return source.template get<Word>(r, order[r * pitch + i]);
        });
  }

  /// Where each key tells its element, and no position is asked for, the keys alone are sorted.
  void sort_keys_alone(Key* keys) const {
    using word = bits_t<Key>;
    const key_bounds<Key> bounds = key_bounds_of(on, keys, length);
    const scratch<word> spare{on, length};
    const scratch<std::size_t> table{on, sort_table_size(on, length)};
    sort_arrays<word> arrays{reinterpret_cast<word*>(keys), spare.data(), table.data()};
    on.for_chunks(length, on.chunk_size(length, kernel_grain),
                  [=](std::size_t first, std::size_t n) {
                    for (std::size_t i = first; i < first + n; ++i)
                      arrays.entries[i] = bounds.above_least(keys[i]);
                  });
    const int shift = larger(bounds.width() - leading_bits(length), 0);
    radix_sort(on, arrays, length, shift, bounds.width() - shift);
    std::uint32_t* order = nullptr;
    if constexpr (sizeof(Key) == 8) {  // words that tie have one top bit, so they can serve as keys
      order = reinterpret_cast<std::uint32_t*>(arrays.spare);
      order_after_radix(on, arrays.entries, length, shift,
                        shift == 0 ? nullptr : reinterpret_cast<const Key*>(arrays.entries), order,
                        [](std::size_t i) { return i; });
    }
    const auto flip = static_cast<Key>(format.flip);
    const auto magnitude = static_cast<Key>(format.infinity == 0 ? 0 : format.magnitude);
    write<least_bytes, sizeof(Key)>(
        values.bytes, values, length,
        [=, sorted = arrays.entries]<class Word>(Word /*word*/, std::size_t /*r*/, std::size_t i) {
          const word above = sorted[sizeof(Key) == 8 ? order[i] : i];
          const Key key = static_cast<Key>(above + static_cast<word>(bounds.least)) ^ flip;
          const Key invert = key >> (bit_count<Key> - 1) & magnitude;
          return static_cast<Word>((key - (invert & 1)) ^ invert);  // a real's sign and magnitude
        });
  }

  /// Takes the first of each part of a long row, whose keys stay in cache, and the first of those.
  void select_by_parts(std::size_t parts) const {
    const scratch<Key> best_keys{on, parts * kept};
    const scratch<std::uint32_t> best_positions{on, parts * kept};
    const auto select_in = [&](std::size_t p) {
      const std::size_t first = p * (length / parts);
      sort_block part = *this;
      part.on = on.alone();
      part.length = p + 1 == parts ? length - first : length / parts;
      part.from.data = from.at(0, first);
      const scratch<Key> keys{part.on, part.length};
      const scratch<std::uint32_t> order{part.on, part.length};
      part.make_keys(keys.data());
      order_least(part.on, keys.data(), part.length, kept, order.data());
      for (std::size_t i = 0; i < kept; ++i) {
        best_keys[p * kept + i] = keys[order[i]];
        best_positions[p * kept + i] = static_cast<std::uint32_t>(first + order[i]);
      }
    };
    on.for_chunks(parts, on.chunk_size(parts, 1), [&](std::size_t first, std::size_t n) {
      for (std::size_t p = first; p < first + n; ++p) select_in(p);
    });
    const scratch<std::uint32_t> order{on, parts * kept};
    order_least(on, best_keys.data(), parts * kept, kept, order.data());
    for (std::size_t i = 0; i < kept; ++i) order[i] = best_positions[order[i]];
    deliver(order.data(), nullptr);
  }

  void run(bool in_lanes) const {
    const std::size_t parts = length / larger(on.is_hostile() ? 100 : 2 * kernel_grain, 32 * kept);
    if (!in_lanes && parts > 1) return select_by_parts(parts);
    const scratch<Key> keys{on, rows * length};
    const bool loses_bits = make_keys(keys.data());
    if (!in_lanes && !loses_bits && positions.data == nullptr) return sort_keys_alone(keys.data());
    const scratch<std::uint32_t> order{on, rows * length};
    if (in_lanes) {
      order_short_rows(on, keys.data(), rows, length, order.data());
    } else {
      order_least(on, keys.data(), length, kept, order.data());
    }
    deliver(order.data(), keys.data());
  }
};

/// Of rows that are best taken `height` at a time.
inline std::size_t rows_per_task(const executor& on, std::size_t rows, std::size_t length,
                                 std::size_t height = 1) {
  return height * divide_up(on.chunk_size(rows * length, kernel_grain / 4), height * length);
}

template <class Key>
void sort_each_row(const executor& on, const sort_job& job) {
  SAMEBITS_UNLESS_PREBUILT(sort_each_row, (Key), on, job) {
    const std::size_t rows = job.rows.size();
    const bool in_lanes =
        suits_network(job.rows[0].size, job.length) && !suits_selection(job.length, job.kept);
    const std::size_t height = in_lanes ? most_key_lanes * divide_up(128, job.length) : 1;
    const bool shares_rows = !in_lanes && rows < on.concurrency() &&
                             on.chunk_size(job.length, kernel_grain) < job.length;
    const auto sort_some = [&](std::size_t first, std::size_t count) {
      for (auto line = job.rows.lines(first, count); line.length() != 0; line.next()) {
        for (std::size_t r = 0; r < line.length(); r += height) {
          const auto part = [&](const untyped_rows& all, std::size_t view) {
            return all.from(line.start(view) + r * job.rows.step(view), job.rows.step(view));
          };
          sort_block<Key>{shares_rows ? on : on.alone(),
                          smaller(height, line.length() - r),
                          job.length,
                          job.kept,
                          job.format,
                          part(job.keys, 0),
                          part(job.values, 1),
                          part(job.positions, 2)}
              .run(in_lanes);
        }
      }
    };
    if (shares_rows) return sort_some(0, rows);
    on.for_chunks(rows, rows_per_task(on, rows, job.length, height), sort_some);
  }
}
SAMEBITS_PREBUILD(sort_each_row, every<types<std::int32_t, std::int64_t>>);

template <class Key>
void run_sort(const executor& on, const sort_job& job, std::type_identity<Key> /*key*/) {
  sort_each_row<Key>(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
