#include "compare.hpp"

#include <unistd.h>

#include <bit>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "figures.hpp"
#include "goals.hpp"
#include "peers.hpp"

namespace bench {
namespace {

constexpr double turn_seconds = 2e-3;
constexpr double seconds_per_side = 0.1;  // slow calls take fewer turns
constexpr std::size_t fewest_turns = 5;
constexpr std::size_t most_turns = 21;

template <clockid_t Clock>
double read_clock() {
  timespec now{};
  static_cast<void>(clock_gettime(Clock, &now));
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

int running_threads() {
  int running = 0;
  std::error_code absent;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task", absent}) {
    std::string status;
    std::getline(std::ifstream{task.path() / "stat"}, status);
    if (status.find(") R ") != std::string::npos) ++running;
  }
  return running;
}

/// Thread pools spin for a while after their work, on cores that the next side needs.
void wait_for_idle_pools() {
  for (int tries = 0; !run.smoke && tries < 1000 && running_threads() > 1; ++tries) usleep(200);
}

/// A side's turns, each as the seconds of one call.
class timings {
 public:
  timings(const side& timed_side, int threads)
      : side_{&timed_side},
        threaded_{threads > 1},
        now_{threaded_ ? read_clock<CLOCK_MONOTONIC> : read_clock<CLOCK_THREAD_CPUTIME_ID>} {
    if (run.smoke) return;
    wait_for_idle_pools();
    // The first call pays for page faults and for starting threads.
    double seconds = side_->seconds(1, now_);
    if (seconds < seconds_per_side) seconds = side_->seconds(1, now_);
    while (seconds < turn_seconds / 8) seconds = side_->seconds(calls_ *= 4, now_);
    calls_ =
        static_cast<std::size_t>(std::ceil(static_cast<double>(calls_) * turn_seconds / seconds));
  }

  /// Returns how long it took, after running for `warm_up` seconds.
  double take_turn(double warm_up) {
    if (threaded_) wait_for_idle_pools();
    while (!run.smoke && warm_up > 0) warm_up -= side_->seconds(calls_, now_);
    if (calls_ > 1) side_->seconds(calls_ / 8 + 1, now_);  // fills the caches and wakes the pool
    const double seconds = std::max(side_->seconds(calls_, now_), 1e-9);
    turns_.push_back(seconds / static_cast<double>(calls_));
    return seconds;
  }

  [[nodiscard]] double seconds() const { return median(turns_); }

  [[nodiscard]] double over(const timings& other) const {
    std::vector<double> ratios = turns_;
    for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] /= other.turns_[i];
    return median(ratios);
  }

 private:
  const side* side_;
  bool threaded_;
  clock_function now_;
  std::size_t calls_ = 1;
  std::vector<double> turns_;
};

void save(const figure& measured) {
  if (run.figures.empty()) return;
  std::ofstream file{run.figures, std::ios::app};
  if (!(file << measured << std::flush)) throw std::runtime_error{"cannot write " + run.figures};
}

}  // namespace

std::string count_name(std::size_t count) {
  if (count > 1024 && std::has_single_bit(count)) {
    return "2^" + std::to_string(std::countr_zero(count));
  }
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

double trial::compare(const side& our_side, const std::vector<side>& peer_sides, int threads,
                      double scale) {
  peers::use_threads(threads);
  std::vector<timings> all{{our_side, threads}};
  for (const side& peer : peer_sides) all.emplace_back(peer, threads);

  const double budget = seconds_per_side * static_cast<double>(all.size());
  // A process that has slept is slow at first. PyTorch's then warms up for as long.
  const bool sleeps = !peer_sides.empty() && peer_sides.back().column == "PyTorch";
  double spent = 0;
  for (std::size_t turns = 1;; ++turns) {
    for (timings& next : all) spent += next.take_turn(sleeps && &next == all.data() ? 0.01 : 0);
    const bool enough = turns >= fewest_turns && turns % 2 == 1 && spent > budget;
    if (run.smoke || enough || turns == most_turns) break;
  }

  std::vector<std::pair<std::string, double>> least;
  const auto enter = [&least](const std::string& column, double ratio) {
    for (auto& [name, value] : least) {
      if (name != column) continue;
      value = std::min(value, ratio);
      return;
    }
    least.emplace_back(column, ratio);
  };
  for (std::size_t i = 0; i < peer_sides.size(); ++i) {
    const double ratio = scale * all[i + 1].over(all[0]);
    if (peer_sides[i].order_free) enter("Order-free", ratio);
    enter(peer_sides[i].column, ratio);
  }
  for (const auto& [column, ratio] : least) note(column, ratio);
  state_->SetIterationTime(all[0].seconds());
  return all[0].seconds();
}

void trial::note(const std::string& column, double value) {
  state_->counters[plain(column)] = value;
  save({run.isa, table_, row_, variant_, column, std::to_string(value)});
}

void add(const std::string& table, const std::string& row, const std::string& variant,
         std::function<void(trial&)> body) {
  const std::string name =
      table + "/" + plain(row) + "/" + variant + (is_headline(table, row) ? "/goal" : "");
  const auto once = [=](benchmark::State& state) {
    trial measuring{state, table, row, variant};
    while (state.KeepRunning()) body(measuring);
  };
  benchmark::RegisterBenchmark(name.c_str(), once)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMicrosecond);
}

void describe(const std::string& subject, const std::string& text) {
  benchmark::AddCustomContext(subject, text);
  save({run.isa, "machine", subject, "", "", text});
}

}  // namespace bench
