// Times the library beside a peer, both on one thread.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <string>
#include <vector>

namespace bench {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

/// The calling thread's CPU time, which leaves out the turns of other processes on a busy machine.
inline double thread_seconds() {
  timespec now{};
  static_cast<void>(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

template <class Call>
double seconds_per_call(const Call& call, std::size_t calls) {
  const double start = thread_seconds();
  for (std::size_t i = 0; i < calls; ++i) {
    call();
    benchmark::ClobberMemory();
  }
  return (thread_seconds() - start) / static_cast<double>(calls);
}

/// Enough calls for a few milliseconds, which lets the clock rate settle after the other side.
template <class Call>
std::size_t calls_per_turn(const Call& call) {
  std::size_t calls = 1;
  while (seconds_per_call(call, calls) * static_cast<double>(calls) < 4e-3) calls *= 2;
  return calls;
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// The two sides take turns, so that a slow spell of the machine hits both. The rates are medians
/// over the turns, and the ratio is the median of peer's time over ours. `unit` names the
/// rate where a call's work is not counted in bytes.
template <class Ours, class Peer>
void compare(benchmark::State& state, std::size_t bytes, const Ours& ours, const Peer& peer,
             const std::string& unit = "GB/s") {
  const std::size_t our_calls = calls_per_turn(ours);
  const std::size_t peer_calls = calls_per_turn(peer);
  std::vector<double> our_times;
  std::vector<double> peer_times;
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    our_times.push_back(seconds_per_call(ours, our_calls));
    peer_times.push_back(seconds_per_call(peer, peer_calls));
    ratios.push_back(peer_times.back() / our_times.back());
    state.SetIterationTime(our_times.back());
  }
  state.counters[unit] = static_cast<double>(bytes) / median(our_times) * 1e-9;
  state.counters["peer " + unit] = static_cast<double>(bytes) / median(peer_times) * 1e-9;
  state.counters["ratio"] = median(ratios);
}

/// Registers `body(state)`, which calls `compare`.
template <class Body>
void add(const std::string& name, Body body) {
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->UseManualTime()
      ->Iterations(41)
      ->Unit(benchmark::kMicrosecond);
}

inline std::string size_name(std::size_t bytes) {
  return bytes >= mib   ? std::to_string(bytes / mib) + "MiB"
         : bytes >= kib ? std::to_string(bytes / kib) + "KiB"
                        : std::to_string(bytes) + "B";
}

template <class T>
inline constexpr const char* type_name = sizeof(T) == 4 ? "float" : "double";

void add_reductions();
void add_random();
void add_compat();
void add_math();
void add_matmul();
void add_nn();
void add_sampling();
void add_scan();
void add_scatter();
void add_statistics();

}  // namespace bench
