// Runs a call beside its peer, checks both results, and prints a row.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <exception>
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
  call with_workspace = nullptr;   ///< for our side, whose `run` has none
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
    print("operation", "peer", "results", "ours, us", "peer, us", "ratio", "workspace, us", "goal");
  }

  [[nodiscard]] mode how() const noexcept { return mode_; }
  [[nodiscard]] bool all_right() const noexcept { return all_right_; }

  /// `goal` is the least wanted ratio of the peer's time to ours, or 0 for none.
  void compare(const contender& ours, const contender& peer, double goal) {
    const bool ours_right = first_run(ours, "ours\t" + ours.name + "\t" + peer.name);
    const bool peer_right = !peer.run || first_run(peer, "peer");
    ours.with_workspace();
    check(cudaDeviceSynchronize());
    all_right_ = all_right_ && ours_right && peer_right;
    const char* results = peer.run ? "right" : "right, no peer";
    if (!ours_right || !peer_right) results = ours_right ? "PEER IS WRONG" : "OURS IS WRONG";
    std::string wanted = goal == 0 ? "-" : decimal(goal, 2);
    if (mode_ != mode::timed) {
      print(ours.name, peer.name, results, "-", "-", "-", "-", wanted);
      return;
    }

    std::vector<call> sides{ours.run, ours.with_workspace};
    if (peer.run) sides.push_back(peer.run);
    const std::vector<double> times = medians(sides);
    const double ratio = times.back() / times[0];
    const bool has_ratio = peer.run && ours_right && peer_right;
    if (has_ratio && goal != 0) wanted += ratio >= goal ? " met" : " missed";
    print(ours.name, peer.name, results, decimal(times[0], 1),
          peer.run ? decimal(times[2], 1) : "-", has_ratio ? decimal(ratio, 3) : "-",
          decimal(times[1], 1), wanted);
  }

  /// Runs some rows. If they throw, the others can still run.
  void attempt(const char* name, const call& rows) {
    try {
      rows();
    } catch (const std::exception& failure) {
      static_cast<void>(cudaGetLastError());
      std::cout << name << " FAILED: " << failure.what() << '\n' << std::flush;
      all_right_ = false;
    }
  }

 private:
  /// Turns of about 10 ms, so that all sides see the same clocks and temperature.
  static std::vector<double> medians(const std::vector<call>& sides) {
    std::vector<int> calls(sides.size());
    std::transform(sides.begin(), sides.end(), calls.begin(), [](const call& run) {
      return static_cast<int>(std::clamp(10'000 / microseconds(run, 1), 1.0, 200.0));
    });
    std::vector<std::vector<double>> times(sides.size());
    for (int turn = 0; turn < 11; ++turn) {
      for (std::size_t i = 0; i < sides.size(); ++i)
        times[i].push_back(microseconds(sides[i], calls[i]));
    }
    std::vector<double> middle(sides.size());
    std::transform(times.begin(), times.end(), middle.begin(), median);
    return middle;
  }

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
                    const std::string& workspace_time, const std::string& goal) {
    std::cout << std::left << std::setw(48) << operation << std::setw(19) << peer << std::setw(14)
              << results << std::right << std::setw(10) << our_time << std::setw(10) << peer_time
              << std::setw(8) << ratio << std::setw(15) << workspace_time << "  " << goal << '\n'
              << std::flush;
  }

  mode mode_;
  bool all_right_ = true;
};

}  // namespace gpu_bench
