// One row of the table. The same code serves the host and the GPU.
#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <samebits/samebits.hpp>

#include "outcome.hpp"

namespace reproduce {

namespace sb = samebits;

/// Larger inputs are made and summed in pieces of this size, so they need not fit in memory.
inline constexpr std::uint64_t piece_size = std::uint64_t{1} << 23;

/// Gives every run the same schedule.
template <class Schedule>
struct same_for_all {
  Schedule schedule;

  Schedule operator()(std::size_t /*run*/) const { return schedule; }
};

template <class Schedule>
same_for_all(Schedule) -> same_for_all<Schedule>;

/// terms[i] = value * weight of element `first + i`. Draws depend on their position alone, so the
/// cut into pieces changes nothing.
template <class Context, class Vector>
void make_terms(const Context& ctx, const job& work, std::uint64_t first, Vector& weights,
                Vector& terms) {
  const std::size_t count = std::min(piece_size, work.count - first);
  if (work.values != nullptr) {
    terms.assign(work.values + first, work.values + first + count);
  } else {
    terms.resize(count);
    sb::generate(ctx, ctx.rng("values"), sb::uniform<double>{}, terms, first);
  }
  weights.resize(count);
  sb::generate(ctx, ctx.rng("weights"), sb::uniform<double>{-1, 1}, weights, first);
  sb::transform(ctx, terms, weights, terms, sb::multiplies{});
  sb::synchronize(ctx);
}

/// Adds the next piece to a run's total.
template <class Context, class Vector, class Accumulator>
void add_piece(const Context& ctx, const Vector& terms, bool only_piece, Accumulator& total) {
  if constexpr (std::same_as<typename Context::reduction_type, sb::exact>) {
    if (!only_piece) {
      sb::accumulate(ctx, terms, total);  // a piece's sum would be rounded
      return;
    }
  }
  total.add(sb::sum(ctx, terms));  // a power of two of elements is a whole subtree
}

/// Weights the values, and sums them once for each run under `schedule_of(run)`. Only the sums are
/// timed.
template <class Reduction, class Vector, class ScheduleOf>
outcome measure(const job& work, const ScheduleOf& schedule_of) {
  using clock = std::chrono::steady_clock;
  using seconds = std::chrono::duration<double>;
  using context = sb::context<sb::philox4x32, Reduction, decltype(schedule_of(0))>;
  constexpr std::size_t min_runs = 3;
  constexpr seconds moment{0.05};

  const std::uint64_t pieces = work.count == 0 ? 1 : (work.count - 1) / piece_size + 1;
  std::vector<typename Reduction::template accumulator<double>> totals;
  Vector weights;
  Vector terms;
  seconds fastest_total{};
  for (std::uint64_t piece = 0; piece < pieces; ++piece) {
    make_terms(context{work.seed, schedule_of(0)}, work, piece * piece_size, weights, terms);
    const auto deadline = clock::now() + moment / static_cast<double>(pieces);
    const auto wanted = [&](std::size_t run) {
      if (piece > 0) return run < totals.size();  // the first piece settles the number of runs
      if (work.runs != 0) return run < work.runs;
      return run < min_runs || (run < max_runs && clock::now() < deadline);
    };
    seconds fastest{std::numeric_limits<double>::max()};
    for (std::size_t run = 0; wanted(run); ++run) {
      if (piece == 0) totals.emplace_back();
      const auto start = clock::now();
      add_piece(context{work.seed, schedule_of(run)}, terms, pieces == 1, totals[run]);
      fastest = std::min<seconds>(fastest, clock::now() - start);
    }
    fastest_total += fastest;
  }

  outcome seen;
  for (const auto& total : totals)
    ++seen.runs_by_bits[std::bit_cast<std::uint64_t>(total.result())];
  if (fastest_total.count() > 0) {
    seen.bytes_per_second =
        static_cast<double>(work.count) * sizeof(double) / fastest_total.count();
  }
  return seen;
}

}  // namespace reproduce
