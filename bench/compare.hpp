// Times the library beside its peers. Each benchmark fills cells in one row of a table.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace bench {

struct settings {
  bool smoke = false;   // one call of everything, on little data
  std::string figures;  // the file to append to, if any
  std::string isa;
  int all_threads = 1;
};

inline settings run;

/// `size`, which a smoke run cuts to `most`.
inline std::size_t fit(std::size_t size, std::size_t most = 4096) {
  return run.smoke ? std::min(size, most) : size;
}

constexpr std::size_t two_to(int power) { return std::size_t{1} << power; }

/// "2^20" for a large power of two, and otherwise as in "30,000".
std::string count_name(std::size_t count);

template <class T>
inline constexpr const char* type_name = sizeof(T) == 4 ? "float" : "double";

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

using clock_function = double (*)();

/// One contestant. Of several peers with the same column, the fastest is reported.
struct side {
  std::string column;
  std::function<double(std::size_t calls, clock_function now)> seconds;
  bool order_free = false;  // whether it also competes for the column "Order-free"
};

template <class Call>
side timed(std::string column, Call call) {
  return {std::move(column), [call](std::size_t calls, clock_function now) {
            const double start = now();
            for (std::size_t i = 0; i < calls; ++i) {
              call();
              benchmark::ClobberMemory();
            }
            return now() - start;
          }};
}

template <class Call>
side ours(Call call) {
  return timed("", call);
}

/// What a benchmark's body measures with.
class trial {
 public:
  trial(benchmark::State& state, std::string table, std::string row, std::string variant)
      : state_{&state},
        table_{std::move(table)},
        row_{std::move(row)},
        variant_{std::move(variant)} {}

  /// The sides take turns, so that a slow spell of the machine hits them all. Each peer's column
  /// gets the median of its time over ours, times `scale`. One thread is timed by its CPU clock,
  /// and more by the wall clock. Returns our seconds for a call.
  double compare(const side& our_side, const std::vector<side>& peer_sides, int threads = 1,
                 double scale = 1);

  void note(const std::string& column, double value);

  void note_time(double seconds, std::size_t elements) {
    note("ns each", 1e9 * seconds / static_cast<double>(elements));
  }

 private:
  benchmark::State* state_;
  std::string table_;
  std::string row_;
  std::string variant_;
};

/// Registers a benchmark. The variants of a row, such as float and double, share its cells.
void add(const std::string& table, const std::string& row, const std::string& variant,
         std::function<void(trial&)> body);

/// Puts a fact about the run in the heading of the output, and in the saved figures.
void describe(const std::string& subject, const std::string& text);

/// The table's name for that many threads.
inline std::string on_threads(const std::string& table, bool all) {
  return all ? table + "_threads" : table;
}

inline int thread_count(bool all) { return all ? run.all_threads : 1; }

void add_reductions();
void add_random();
void add_compat();
void add_math();
void add_bivariate();
void add_axes();
void add_activations();
void add_matmul();
void add_attention();
void add_linalg();
void add_resampling();
void add_elementwise();
void add_convolution();
void add_normalization();
void add_pooling();
void add_losses();
void add_nn();
void add_networks();
void add_sampling();
void add_scan();
void add_scatter();
void add_solvers();
void add_sorting();
void add_statistics();
void add_strict();

}  // namespace bench
