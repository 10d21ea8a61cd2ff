// Runs a call beside its peer, checks both results, and prints a row.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <functional>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "device.hpp"
#include "peers.hpp"

namespace gpu_bench {

enum class mode : unsigned char {
  timed,
  untimed,  ///< tiny sizes, for an emulator
  counted,  ///< untimed, with each call between two lines of stderr, for an emulator's counts
};

struct contender {
  std::string name;
  call run;                        ///< empty if it cannot run here
  std::function<bool()> is_right;  ///< after the first run
};

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

/// For peers, which add in an order of their own.
template <class T>
bool within(double tolerance, const std::vector<T>& a, const std::vector<T>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](double x, double y) { return std::abs(x - y) <= tolerance; });
}

class table {
 public:
  explicit table(mode how) : mode_(how) {
    print("operation", "peer", "results", "ours, us", "peer, us", "ratio", "goal");
  }

  [[nodiscard]] mode how() const noexcept { return mode_; }
  [[nodiscard]] bool all_right() const noexcept { return all_right_; }

  /// `goal` is the least wanted ratio of the peer's time to ours, or 0 for none.
  void compare(const contender& ours, const contender& peer, double goal) {
    const bool ours_right = first_run(ours, "ours\t" + ours.name + "\t" + peer.name);
    const bool peer_right = !peer.run || first_run(peer, "peer");
    all_right_ = all_right_ && ours_right && peer_right;
    const char* results = peer.run ? "right" : "right, no peer";
    if (!ours_right || !peer_right) results = ours_right ? "PEER IS WRONG" : "OURS IS WRONG";
    const std::string wanted = goal == 0 ? "-" : decimal(goal, 2);
    if (mode_ != mode::timed || !peer.run || !ours_right || !peer_right) {
      print(ours.name, peer.name, results, "-", "-", "-", wanted);
      return;
    }

    // Turns of about 10 ms, so that both sides see the same clocks and temperature.
    const auto calls_in_turn = [](const call& run) {
      return static_cast<int>(std::clamp(10'000 / microseconds(run, 1), 1.0, 200.0));
    };
    const int our_calls = calls_in_turn(ours.run);
    const int peer_calls = calls_in_turn(peer.run);
    std::vector<double> our_times;
    std::vector<double> peer_times;
    for (int turn = 0; turn < 11; ++turn) {
      our_times.push_back(microseconds(ours.run, our_calls));
      peer_times.push_back(microseconds(peer.run, peer_calls));
    }
    const double ratio = median(peer_times) / median(our_times);
    const char* const verdict = ratio >= goal ? " met" : " missed";
    print(ours.name, peer.name, results, decimal(median(our_times), 1),
          decimal(median(peer_times), 1), decimal(ratio, 3), goal == 0 ? wanted : wanted + verdict);
  }

 private:
  [[nodiscard]] bool first_run(const contender& side, const std::string& label) const {
    check(cudaDeviceSynchronize());
    if (mode_ == mode::counted) std::cerr << "begin\t" << label << '\n';
    side.run();
    check(cudaDeviceSynchronize());
    if (mode_ == mode::counted) std::cerr << "end\n";
    return side.is_right();
  }

  static double microseconds(const call& run, int calls) {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    check(cudaEventRecord(start));
    for (int i = 0; i < calls; ++i) run();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, stop));
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return 1000.0 * milliseconds / calls;
  }

  static double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  }

  static std::string decimal(double value, int digits) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(digits) << value;
    return text.str();
  }

  static void print(const std::string& operation, const std::string& peer,
                    const std::string& results, const std::string& our_time,
                    const std::string& peer_time, const std::string& ratio,
                    const std::string& goal) {
    std::cout << std::left << std::setw(48) << operation << std::setw(19) << peer << std::setw(14)
              << results << std::right << std::setw(10) << our_time << std::setw(10) << peer_time
              << std::setw(8) << ratio << "  " << goal << '\n'
              << std::flush;
  }

  mode mode_;
  bool all_right_ = true;
};

}  // namespace gpu_bench
