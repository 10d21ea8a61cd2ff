// Scans, axis sums and segment sums on one thread. The data lies where std::vector puts it.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/generate.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/segment_sum.hpp>
#include <samebits/random/uniform.hpp>
#include <samebits/schedule/sequential.hpp>

#include "compare.hpp"
#include "scan_peers.hpp"

namespace bench {
namespace scan {
namespace {

namespace sb = samebits;

template <class Reduction = sb::fixed_tree>
constexpr sb::context<sb::philox4x32, Reduction, sb::sequential> one_thread{1};

template <class T>
std::vector<T> draws(std::size_t count) {
  std::vector<T> x(count);
  sb::generate(one_thread<>, one_thread<>.rng(), sb::uniform<T>{-1, 1}, x);
  return x;
}

template <class T>
void add_scans(std::size_t bytes) {
  const std::string name = std::string{"scan/"} + type_name<T> + "/" + size_name(bytes);
  for (const bool with_copy : {false, true}) {
    add(name + (with_copy ? "/vs_memcpy" : "/vs_std"), [=](benchmark::State& state) {
      const std::vector<T> x = draws<T>(bytes / sizeof(T));
      std::vector<T> out(x.size());
      compare(
          state, bytes, [&] { sb::inclusive_scan(one_thread<>, x, out); },
          [&] {
            if (with_copy) {
              std::memcpy(out.data(), x.data(), bytes);
            } else {
              peers::scans<T>::standard_scan(x, out);
            }
          });
    });
  }
}

template <class Reduction, class T>
void add_axis_sums(const std::string& policy, std::size_t rows, std::size_t columns) {
  const std::string name =
      policy + "/" + type_name<T> + "/" + std::to_string(rows) + "x" + std::to_string(columns);
  const auto add_one = [&](const std::string& full_name, bool of_rows, auto* peer) {
    add(full_name, [=](benchmark::State& state) {
      const std::vector<T> x = draws<T>(rows * columns);
      const sb::matrix_view whole{x.data(), rows, columns};
      const sb::matrix_view lines = of_rows ? whole : whole.transposed();
      std::vector<T> out(lines.rows());
      compare(
          state, x.size() * sizeof(T), [&] { sb::row_sums(one_thread<Reduction>, lines, out); },
          [&] { peer(x.data(), lines.columns(), out); });
    });
  };
  add_one("row_sums/" + name + "/vs_eigen", true, peers::scans<T>::eigen_row_sums);
  add_one("column_sums/" + name + "/vs_eigen", false, peers::scans<T>::eigen_column_sums);
  add_one("column_sums/" + name + "/vs_loop", false, peers::scans<T>::loop_column_sums);
}

/// Lengths are drawn evenly from 0 to twice the mean.
template <class Reduction, class T>
void add_segment_sum(const std::string& policy, std::size_t mean) {
  add("segment_sum/" + policy + "/" + type_name<T> + "/mean" + std::to_string(mean) + "/vs_loop",
      [=](benchmark::State& state) {
        std::vector<int> offsets{0};
        for (const double draw : draws<double>(mib / mean)) {
          offsets.push_back(offsets.back() +
                            static_cast<int>((draw + 1) * (static_cast<double>(mean) + 0.5)));
        }
        const std::vector<T> x = draws<T>(static_cast<std::size_t>(offsets.back()));
        std::vector<T> out(offsets.size() - 1);
        compare(
            state, x.size() * sizeof(T),
            [&] { sb::segment_sum(one_thread<Reduction>, offsets, x, out); },
            [&] { peers::scans<T>::loop_segment_sum(offsets.data(), x.data(), out); });
      });
}

template <class Reduction, class T>
void add_sums(const std::string& policy) {
  for (const std::size_t columns : {4U, 100U, 1000U, 32768U}) {
    add_axis_sums<Reduction, T>(policy, 128 * kib / columns, columns);
  }
  add_axis_sums<Reduction, T>(policy, 8192, 4096);
  for (const std::size_t mean : {2U, 8U, 64U, 1000U}) add_segment_sum<Reduction, T>(policy, mean);
}

}  // namespace
}  // namespace scan

void add_scan() {
  for (const std::size_t bytes : {16 * kib, 256 * kib, 256 * mib}) {
    scan::add_scans<float>(bytes);
    scan::add_scans<double>(bytes);
  }
  scan::add_sums<samebits::fixed_tree, float>("fixed_tree");
  scan::add_sums<samebits::fixed_tree, double>("fixed_tree");
  scan::add_sums<samebits::exact, float>("exact");
  scan::add_sums<samebits::exact, double>("exact");
}

}  // namespace bench
