// Weights each value of a file by a seeded random draw, and sums them again and again under every
// reduction, schedule and instruction set. fast_atomic varies; fixed_tree and exact must not.
#include <algorithm>
#include <cstddef>
#include <exception>
#include <iostream>
#include <new>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/samebits.hpp>

#include "input/read_table.hpp"
#include "reproduce/gpu.hpp"
#include "reproduce/measure.hpp"
#include "reproduce/options.hpp"
#include "reproduce/report.hpp"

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

int main(int argc, char** argv) {
  try {
    const reproduce::options chosen = reproduce::parse_options({argv + 1, argv + argc});
    bool kept = true;
    if (chosen.help) {
      std::cout << reproduce::usage;
    } else {
      kept = reproduce::run(chosen);
    }
    if (std::cout.flush()) return kept ? 0 : 1;
    std::cerr << "reproduce: cannot write the output\n";
  } catch (const reproduce::usage_error& failure) {
    std::cerr << "reproduce: " << failure.what() << "; see --help\n";
  } catch (const std::bad_alloc&) {
    std::cerr << "reproduce: out of memory\n";
  } catch (const std::exception& failure) {
    std::cerr << "reproduce: " << failure.what() << '\n';
  }
  return 2;
}
