// Weights each value of a file by a seeded random draw, and sums them again and again under every
// reduction, schedule and instruction set. fast_atomic varies; fixed_tree and exact must not.
#include <algorithm>
#include <bit>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/samebits.hpp>

#include "input/arguments.hpp"
#include "input/read_table.hpp"
#include "reproduce/table.hpp"

namespace reproduce {

namespace sb = samebits;

/// What to sum, and how often.
struct job {
  const double* values = nullptr;  // null if they are generated
  std::uint64_t count = 0;
  std::uint64_t seed = 0;
  std::size_t runs = 0;  // 0 for as many as fit in a moment
};

/// No row has more runs, since each run keeps a total of its own.
inline constexpr std::size_t max_runs = 20'000;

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

/// One row of the table. It weights the values, and sums them once for each run under
/// `schedule_of(run)`. Only the sums are timed.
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

// reproduce/gpu.cu defines these. It is linked only if there is a CUDA compiler.

struct gpu {
  std::string description;
  bool present = false;
  bool simulated = false;
};

template <class Reduction>
outcome measure_on_gpu(const job& work);

#if defined(SAMEBITS_EXAMPLE_CUDA) || defined(__CUDACC__)
inline constexpr bool built_with_cuda = true;
gpu find_gpu();
#else
inline constexpr bool built_with_cuda = false;
inline gpu find_gpu() { return {"none (built without CUDA)"}; }
#endif

}  // namespace reproduce

#if !defined(__CUDACC__)  // gpu.cu includes this file, for the part above

namespace reproduce {
namespace {

using host_vector = std::vector<double>;

/// Adds the rows of one reduction to the table.
template <class Reduction>
void sum_everywhere(std::string_view policy, const job& work, const gpu& device, report& table) {
  const std::set<std::size_t> thread_counts{2, 3, 8,
                                            std::max<std::size_t>(sb::threads{}.concurrency(), 2)};
  table.begin(policy, Reduction::reproducible);
  for (const sb::isa set : sb::all_isas) {
    if (!sb::isa_available(set)) continue;
    sb::limit_isa(set);
    const auto add_row = [&](const std::string& schedule, const auto& schedule_of) {
      table.add(schedule, sb::isa_name(set), measure<Reduction, host_vector>(work, schedule_of));
    };
    add_row("sequential", same_for_all{sb::sequential{}});
    for (const std::size_t count : thread_counts) {
      add_row("threads " + std::to_string(count), same_for_all{sb::threads{count}});
    }
    add_row("shuffled", [](std::size_t run) { return sb::shuffled{run}; });
  }
  if constexpr (built_with_cuda) {
    if (device.present) {
      outcome seen = measure_on_gpu<Reduction>(work);
      if (device.simulated) seen.bytes_per_second = 0;
      table.add("cuda_grid", device.simulated ? "simulator" : "gpu", seen);
    }
  }
  table.end();
}

constexpr const char* usage =
    R"(Usage: reproduce [FILE | --n COUNT] [--seed SEED] [--runs RUNS]

Weights each value by a seeded draw from [-1, 1), and sums them many times under
every reduction, schedule and instruction set, and on the GPU if there is one.

  FILE         a table of numbers, or - for standard input
               (default: examples/data/digits.csv)
  --n COUNT    generated values instead, as in 1000 or 5e9; they are made and
               summed 64 MiB at a time, so they need not fit in memory
  --seed SEED  of the weights and the generated values (default: 55)
  --runs RUNS  sums for each row (default: as many as fit in 50 ms, at least 3)
  --help       this text

Columns:
  distinct     how many different results the runs gave
  bits         the most frequent result, a double
  error        the greatest distance from the exact sum, in steps between doubles
  GB/s         of the fastest sum, without the weighting

The exit status is 1 if fixed_tree or exact gave more than one result, and 2 if
the program could not run.
)";

struct options {
  std::string file;
  std::optional<std::uint64_t> count;
  // Two threads mostly swap neighbouring parts of the sum. With this seed, on the default file,
  // most such swaps change a rounding that lasts to the end.
  std::uint64_t seed = 55;
  std::size_t runs = 0;
};

options options_from(const examples::command_line& line) {
  using examples::usage_error;
  options chosen;
  std::set<std::string> names;
  for (const examples::option& given : line.options) {
    const std::string& name = given.name;
    if (name != "--n" && name != "--seed" && name != "--runs") throw given.unknown();
    if (!names.insert(name).second) throw usage_error{name + " is given twice"};
    if (!given.has_value) throw usage_error{name + " needs a number after it"};
    if (name == "--n") chosen.count = given.number();
    if (name == "--seed") chosen.seed = given.number();
    if (name == "--runs") chosen.runs = given.number(1, max_runs);
  }
  if (chosen.count && !line.file.empty())
    throw usage_error{"give --n or the file '" + line.file + "', not both"};
  chosen.file = line.file.empty() ? examples::digits_file() : line.file;
  return chosen;
}

/// Returns whether every reduction kept its promise.
bool run(const options& chosen) {
  job work{.count = chosen.count.value_or(0), .seed = chosen.seed, .runs = chosen.runs};
  examples::table data;
  if (!chosen.count) {
    data = examples::read_table(chosen.file);
    work.values = data.values.data();
    work.count = data.values.size();
  }
  // These read the environment, so that a mistake there shows before the table starts.
  const bool deterministic = sb::determinism_enabled();
  static_cast<void>(sb::threads{}.concurrency());
  static_cast<void>(sb::active_isa());

  const gpu device = find_gpu();
  std::cout << "Data: " << examples::detail::counted(work.count, "value")
            << (chosen.count ? ", generated" : " from " + chosen.file) << ", weighted with seed "
            << work.seed << "\nGPU:  " << device.description << '\n';
  if (deterministic) std::cout << "SAMEBITS_DETERMINISTIC makes fast_atomic take the tree.\n";
  std::cout << std::endl;  // NOLINT(performance-avoid-endl): the next step may take long

  job once = work;
  once.runs = 1;
  report table{std::cout, measure<sb::exact, host_vector>(once, same_for_all{sb::threads{}})};
  sum_everywhere<sb::fast_atomic>("fast_atomic", work, device, table);
  sum_everywhere<sb::fixed_tree>("fixed_tree", work, device, table);
  sum_everywhere<sb::exact>("exact", work, device, table);
  return table.conclude();
}

}  // namespace
}  // namespace reproduce

// NOLINTNEXTLINE(bugprone-exception-escape): run_program catches what the lambda throws
int main(int argc, char** argv) {
  const auto run = [](const examples::command_line& line) {
    return reproduce::run(reproduce::options_from(line)) ? 0 : 1;
  };
  return examples::run_program("reproduce", reproduce::usage, argc, argv, run);
}

#endif
