// Weighted sums along several axes on the host. The result is cut into tiles, each of which goes
// through all its passes while it is in the cache.
#pragma once

#include <cstddef>
#include <new>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/resample/definition.hpp>
#include <samebits/detail/ops/resample/job.hpp>
#include <samebits/detail/ops/resample/kernel.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {
namespace resampling {

/// The taps for some elements of an axis. Their sources count from `sources.first`.
template <real T>
struct tap_table {
  static constexpr std::size_t most_entries = 4096;
  static constexpr std::size_t most_taps = 16384;

  position_span results{0, 0};
  position_span sources{0, 0};
  bool fits = false;  ///< or else only the spans are known
  std::size_t entry_count = 0;
  std::size_t tap_count = 0;
  tap_entry entries[most_entries];
  tap<T> taps[most_taps];

  [[gnu::noinline]] void cover(const axis_map& map, position_span wanted) noexcept {
    if (wanted.first == results.first && wanted.end == results.end) return;
    results = wanted;
    sources = {no_source, 0};
    fits = true;
    entry_count = tap_count = 0;
    source_list list;
    for (std::size_t at = wanted.first; at < wanted.end; ++at) {
      const source_list earlier = list;
      list = sources_of(map, at, earlier);
      if (list.count != 0) {
        sources = {smaller(sources.first, list.first),
                   larger(sources.end, list[list.count - 1] + 1)};
      }
      if (map.pads() && entry_count != 0 && follows(list, earlier)) {
        ++entries[entry_count - 1].rows;
        continue;
      }
      fits = fits && entry_count < most_entries && list.count <= most_taps - tap_count;
      if (!fits) continue;
      entries[entry_count++] = {list.count, 1};
      for (std::size_t k = 0; k < list.count; ++k) {
        taps[tap_count++] = {list[k], convert<T>(weight_of(map, at, list[k]))};
      }
    }
    sources.first = smaller(sources.first, sources.end);
    for (std::size_t k = 0; k < tap_count; ++k) taps[k].source -= sources.first;
  }

 private:
  static bool follows(const source_list& list, const source_list& earlier) noexcept {
    bool same = list.count == earlier.count;
    for (std::size_t k = 0; k < smaller<std::size_t>(list.count, 3); ++k) {
      same = same && list[k] == earlier[k] + 1;
    }
    return same;
  }
};

/// One pass over a tile. `others` walks its other axes: view 0 is `to`, and view 1 is `from`.
template <real T>
struct tile_pass {
  const axis_map& map;
  const tap_table<T>& table;
  const walk<2>& others;
  stored_input from;
  std::size_t from_step;
  stored_output to;
  std::size_t to_step;

  void run(const executor& on) const {
    if (others.size() == 0) return;
    if (!table.fits) return without_table();
    const bool can_stage = table.sources.size() + table.results.size() <= most_staged;
    if (from.kind != element_kind_of<T> || to.kind != element_kind_of<T>) {
      return can_stage ? staged(on) : without_table();
    }
    const bool has_rows = others.step(0) == 1 && others.step(1) == 1;
    const bool runs_along =
        from_step == 1 && to_step == 1 && table.results.size() >= 4 * table.entry_count;
    if (can_stage && !has_rows && !runs_along && others[0].size > 2 &&
        table.sources.size() <= 4 * table.tap_count) {
      return staged(on);
    }
    for (auto line = others.lines(0, others.size()); line.length() != 0;) {
      const std::size_t stacked = has_rows ? line.stacked_lines() : 1;
      const auto& apart = others[has_rows ? 1 : 0].strides.of;
      sum_weighted_rows<T>({table.entries, table.entry_count, table.taps,
                            static_cast<const T*>(from.data) + line.start(1), from_step,
                            static_cast<T*>(to.data) + line.start(0), to_step,
                            has_rows ? line.length() : 1, has_rows ? stacked : line.length(),
                            apart[1], apart[0]});
      line.next(stacked);
    }
  }

 private:
  static constexpr std::size_t most_staged = std::size_t{1} << 17;

  /// Makes rows of `T` by converting or transposing.
  void staged(const executor& on) const {
    const std::size_t sources = table.sources.size();
    const std::size_t results = table.results.size();
    const std::size_t widest = others.step(0) == 1 && sources + results <= 128 ? 256 : 32;
    const std::size_t pitch =
        smaller(smaller(others[0].size, widest), divide_up(most_staged, sources + results));
    const scratch<T> rows{on, (sources + results) * pitch};
    T* const sums = rows.data() + sources * pitch;
    for (auto line = others.lines(0, others.size()); line.length() != 0; line.next()) {
      for (std::size_t j = 0; j < line.length(); j += pitch) {
        const std::size_t width = smaller(pitch, line.length() - j);
        const void* const source = address_of(from, line.start(1) + j * others.step(1));
        read_any_block<T>(
            from.kind,
            {source, {0, from_step, others.step(1)}, rows.data(), {0, width, 1}, sources, width});
        sum_weighted_rows<T>(
            {table.entries, table.entry_count, table.taps, rows.data(), width, sums, width, width});
        void* const target = address_of(to, line.start(0) + j * others.step(0));
        write_any_block<T>(
            to.kind, {sums, {0, width, 1}, target, {0, to_step, others.step(0)}, results, width});
      }
    }
  }

  void without_table() const {
#if !defined(__CUDA_ARCH__)  // or nvcc would build `sum_in_runs` of a host lambda for the device
    source_list list;
    for (std::size_t i = 0; i < table.results.size(); ++i) {
      const std::size_t at = table.results.first + i;
      list = sources_of(map, at, list);
      for (std::size_t number = 0; number < others.size(); ++number) {
        const auto place = others.at(number);
        to.set(place.of[0] + i * to_step, sum_in_runs<T>(list.count, [&](std::size_t k, T sum) {
                 const T x =
                     from.real_at<T>(place.of[1] + (list[k] - table.sources.first) * from_step);
                 return pinned::fused_multiply_add(convert<T>(weight_of(map, at, list[k])), x, sum);
               }));
      }
    }
#endif
  }
};

struct tiling {
  std::size_t sizes[max_rank]{};
  std::size_t count = 1;

  /// Cuts the outer axes first. Neighbouring tiles share sources, so a piece of a mapped axis is
  /// several times as long as those.
  tiling(const map_job& job, const executor& on) noexcept {
    const bool is_hostile = on.is_hostile();
    std::size_t volume = 1;  // of a tile between passes, at most
    const std::size_t budget = is_hostile ? 64 : 16384;
    for (std::size_t i = 0; i < job.rank; ++i) {
      const axis_map& map = job.axes[i].map;
      const std::size_t extent = larger(map.input, map.output);
      std::size_t piece = budget;
      for (std::size_t inner = i + 1; inner < job.rank; ++inner) {
        piece /= larger(job.axes[inner].map.input, job.axes[inner].map.output);
      }
      for (std::size_t outer = 0; outer < i; ++outer) piece /= sizes[outer];
      // The first pass repeats no work, and needs many rows only for transposing them.
      const bool is_free = i == job.order[0] && job.axes[job.rank - 1].map.changes_nothing() &&
                           !map.changes_nothing() && map.to() < map.from();
      if (!is_hostile && !is_free) piece = larger(piece, least_piece(map, i + 1 == job.rank));
      if (!map.pads()) piece = smaller<std::size_t>(piece, 2048);
      const std::size_t pieces = divide_up(extent, larger<std::size_t>(piece, 1));
      sizes[i] = divide_up(map.to(), pieces);
      count *= divide_up(map.to(), sizes[i]);
      volume *= i == job.order[0] ? sizes[i] : divide_up(extent, pieces);
    }
    // Huge tiles must be several times as many as the threads, to bound the memory between passes.
    const std::size_t cuts =
        smaller(divide_up(volume, 4 * budget), divide_up(8 * on.concurrency(), count));
    const std::size_t length = job.axes[job.order[0]].map.to();
    std::size_t& size = sizes[job.order[0]];
    count /= divide_up(length, size);
    size = divide_up(size, cuts);
    count *= divide_up(length, size);
  }

 private:
  static std::size_t least_piece(const axis_map& map, bool is_innermost) noexcept {
    const std::size_t least = is_innermost ? 1024 : map.changes_nothing() ? 1 : 32;
    if (map.changes_nothing()) return least;
    if (map.rule == map_rule::circular) return larger(map.input, map.output);
    if (map.pads()) return larger(least, 2 * (map.output - unpadded(map).size()));
    const std::size_t ratio =
        divide_up(larger(map.input, map.output), smaller(map.input, map.output));
    return larger(least, 4 * support_of(map) * ratio);
  }
};

/// `tables` has one for each pass.
template <real T>
void sum_tile(const executor& on, const map_job& job, const tiling& tiles, std::size_t number,
              tap_table<T>* tables) {
  per_axis<> shape;
  per_axis<> from_strides;
  per_axis<> last_shape;
  per_axis<> last_strides;
  position_span spans[max_rank]{};
  for (const bool is_mapped : {false, true}) {  // so that the long tables change least often
    for (std::size_t k = 0; k < job.rank; ++k) {
      const std::size_t i = is_mapped ? k : job.rank - 1 - k;
      if (job.axes[i].map.changes_nothing() == is_mapped) continue;
      const std::size_t pieces = divide_up(job.axes[i].map.to(), tiles.sizes[i]);
      const std::size_t first = number % pieces * tiles.sizes[i];
      spans[i] = {first, smaller(first + tiles.sizes[i], job.axes[i].map.to())};
      number /= pieces;
    }
  }
  stored_input from = job.from;
  stored_output last = job.to;
  for (std::size_t i = 0; i < job.rank; ++i) {
    last.data = address_of(last, spans[i].first * job.axes[i].to_stride);
    last_shape.push_back(spans[i].size());
  }
  for (std::size_t pass = 0; pass < job.passes; ++pass) {
    tables[pass].cover(job.axes[job.order[pass]].map, spans[job.order[pass]]);
    spans[job.order[pass]] = tables[pass].sources;
  }
  for (std::size_t i = 0; i < job.rank; ++i) {
    from.data = address_of(from, spans[i].first * job.axes[i].from_stride);
    shape.push_back(spans[i].size());
    from_strides.push_back(job.axes[i].from_stride);
    last_strides.push_back(job.axes[i].to_stride);
  }
  const rooms_between rooms{job, shape, last_shape};
  const scratch<T> between{on, rooms.size()};
  for (std::size_t pass = 0; pass < job.passes; ++pass) {
    const std::size_t axis = job.order[pass];
    shape[axis] = last_shape[axis];
    stored_output to = last;
    per_axis<> to_strides = last_strides;
    if (pass + 1 < job.passes) {
      to = {between.data() + rooms.start(pass), element_kind_of<T>};
      for (std::size_t i = job.rank, stride = 1; i-- > 0; stride *= shape[i]) {
        to_strides[i] = stride;
      }
    }
    per_axis<> rest = shape;
    rest[axis] = 1;
    const walk others{walk_order::indices, rest, to_strides, from_strides};
    tile_pass<T>{job.axes[axis].map, tables[pass], others,          from,
                 from_strides[axis], to,           to_strides[axis]}
        .run(on);
    from = {to.data, to.kind};
    from_strides = to_strides;
  }
}

}  // namespace resampling

template <real T>
void sum_taps_in_tiles(const executor& on, tap_job<T> job) {
  const scratch<double> totals{on, resampling::count_totals(job)};
  double* next = totals.data();
  for (std::size_t i = 0; i < job.rank; ++i) {
    axis_map& map = job.axes[i].map;
    if (!resampling::stores_totals(map)) continue;
    const std::size_t grain = divide_up(1024 * map.output, map.input);
    on.for_chunks(map.output, on.chunk_size(map.output, grain),
                  [&](std::size_t first, std::size_t count) {
                    for (std::size_t at = first; at < first + count; ++at) {
                      next[at] = resampling::filter_total(map, at);
                    }
                  });
    map.totals = next;
    next += map.output;
  }
  const resampling::tiling tiles{job, on};
  on.for_chunks(tiles.count, on.chunk_size(tiles.count, 1), [&](std::size_t first, std::size_t n) {
    const executor alone = on.alone();
    const scratch<resampling::tap_table<T>> tables{alone, job.passes};
    for (std::size_t pass = 0; pass < job.passes; ++pass) {
      ::new (static_cast<void*>(&tables[pass])) resampling::tap_table<T>;
    }
    for (std::size_t number = first; number < first + n; ++number) {
      resampling::sum_tile(alone, job, tiles, number, tables.data());
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
