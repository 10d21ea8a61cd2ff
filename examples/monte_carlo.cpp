// Samples until the standard error is small enough, on several threads, and stops on the same
// iteration with the same estimate however the iterations overlap.
//
// The quantity is the expected peak of a Gaussian random walk, for which Kac gave a formula. The
// program fails if two runs differ in any bit, or if the estimate is far from that answer.
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <numbers>

#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/while_loop.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/schedule/sequential.hpp>

#include "input/arguments.hpp"

namespace {

namespace sb = samebits;

using real = sb::strict<double>;

constexpr const char* usage =
    R"(Usage: monte_carlo [--threads N] [--width N] [--precision N] [--seed N]

  --threads N    for the overlapped runs (default: one for each processor)
  --width N      parallel_iterations (default: a run each at 2, 10 and 100)
  --precision N  stop when the standard error is below 1/N (default: 15)
  --seed N       (default: 42)
)";

constexpr std::size_t steps = 1024;
constexpr std::size_t walks_per_iteration = 64;

/// The work part: the mean peak of a batch of walks.
real mean_peak(std::size_t /*iteration*/, sb::rng<> stream) {
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> this_thread;
  std::array<float, steps> moves{};
  real total = 0;
  for (std::size_t walk = 0; walk < walks_per_iteration; ++walk) {
    sb::generate(this_thread, stream.child(walk), sb::normal<float>{}, moves);
    real position = 0;
    real peak = 0;
    for (const float move : moves) {
      position += static_cast<real>(move);
      if (position > peak) peak = position;
    }
    total += peak;
  }
  return total / walks_per_iteration;
}

/// The loop's state: Welford's running mean, whose bits depend on the order of the samples.
struct estimate {
  std::size_t count = 0;
  real mean = 0;
  real squares = 0;

  void add(real sample) {
    const real deviation = sample - mean;
    mean += deviation / ++count;
    squares += deviation * (sample - mean);
  }

  [[nodiscard]] real standard_error() const { return sqrt(squares / (count - 1) / count); }

  friend bool operator==(const estimate&, const estimate&) = default;
};

struct options {
  std::uint64_t threads = 0;
  std::uint64_t width = 0;
  std::uint64_t precision = 15;
  std::uint64_t seed = 42;
};

estimate sample(const options& chosen, std::size_t threads, std::size_t width) {
  const sb::context<> ctx{chosen.seed, sb::threads{threads}};
  const auto too_rough = [&](const estimate& so_far) {
    return so_far.count < 30 || so_far.standard_error() * chosen.precision >= 1;
  };
  const auto commit = [](estimate& so_far, real peak) { so_far.add(peak); };
  estimate result;
  sb::while_loop(ctx, ctx.rng("walks"), too_rough, mean_peak, commit, result,
                 {.parallel_iterations = width});
  return result;
}

real exact_answer() {
  real total = 0;
  for (std::size_t k = 1; k <= steps; ++k) total += 1 / sqrt(real{2 * std::numbers::pi} * k);
  return total;
}

bool compare_runs(const options& chosen) {
  const sb::fp_scope default_mode;
  std::printf("threads  width  iterations  estimate            std error  seconds  speed-up\n");
  double first_time = 0;
  const auto run = [&](std::size_t threads, std::size_t width) {
    const auto start = std::chrono::steady_clock::now();
    const estimate result = sample(chosen, threads, width);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (first_time == 0) first_time = time.count();
    std::printf("%7zu  %5zu  %10zu  %-18.17g  %9.6f  %7.3f  %8.2f\n", threads, width, result.count,
                result.mean.value(), result.standard_error().value(), time.count(),
                first_time / time.count());
    return result;
  };

  const estimate serial = run(1, 1);
  const std::size_t threads = sb::threads{chosen.threads}.concurrency();
  bool same = true;
  if (chosen.width != 0) {
    same = run(threads, chosen.width) == serial;
  } else {
    for (const std::size_t width : {2U, 10U, 100U}) same = run(threads, width) == serial && same;
  }
  const real errors = abs(serial.mean - exact_answer()) / serial.standard_error();
  std::printf("\nThe runs %s. The exact answer is %.6f, %.1f standard errors away.\n",
              same ? "agree in every bit" : "DIFFER", exact_answer().value(), errors.value());
  return same && errors < 6;
}

options options_from(const examples::command_line& line) {
  if (!line.file.empty()) throw examples::usage_error{"unknown option '" + line.file + "'"};
  options chosen;
  for (const examples::option& given : line.options) {
    // clang-format off
    if (given.name == "--threads") chosen.threads = given.number(1, 4096);
    else if (given.name == "--width") chosen.width = given.number(1);
    else if (given.name == "--precision") chosen.precision = given.number(1);
    else if (given.name == "--seed") chosen.seed = given.number();
    else throw given.unknown();
    // clang-format on
  }
  return chosen;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): run_program catches what the lambda throws
int main(int argc, char** argv) {
  const auto run = [](const examples::command_line& line) {
    return compare_runs(options_from(line)) ? 0 : 1;
  };
  return examples::run_program("monte_carlo", usage, argc, argv, run);
}
