// The table and the verdict.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <map>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>

namespace reproduce {

/// What the runs of one row gave.
struct outcome {
  std::map<std::uint64_t, std::size_t> runs_by_bits;
  double bytes_per_second = 0;  // 0 if there is no figure
};

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

inline std::uint64_t most_frequent(const outcome& seen) {
  return std::max_element(seen.runs_by_bits.begin(), seen.runs_by_bits.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

/// The greatest number of steps between neighbouring doubles from a result to `exact_bits`.
inline std::string greatest_error(const outcome& seen, std::uint64_t exact_bits) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  constexpr std::uint64_t infinity = std::uint64_t{0x7ff} << 52;
  const auto place = [](std::uint64_t bits) { return bits < sign ? sign + bits : 0 - bits; };
  std::uint64_t steps = 0;
  for (const auto& [bits, runs] : seen.runs_by_bits) {
    if (bits % sign >= infinity || exact_bits % sign >= infinity) return "overflow";
    const std::uint64_t result = place(bits);
    const std::uint64_t exact = place(exact_bits);
    steps = std::max(steps, std::max(result, exact) - std::min(result, exact));
  }
  return text_of(steps, " ulp");
}

/// Prints each row as it comes: `begin` a policy, `add` one or more rows, `end` it.
class report {
 public:
  report(std::ostream& out, const outcome& exact) : out_(out), exact_bits_(most_frequent(exact)) {
    print("policy", "schedule", "on", "runs", "distinct", "bits", "error", "GB/s");
  }

  void begin(std::string_view policy, bool reproducible) {
    policy_ = policy;
    reproducible_ = reproducible;
    all_ = {};
  }

  void add(std::string_view schedule, std::string_view processor, const outcome& seen) {
    print_row(schedule, processor, seen);
    for (const auto& [bits, runs] : seen.runs_by_bits) all_.runs_by_bits[bits] += runs;
  }

  /// Rows that each show one result may still disagree, so the verdict is on all of them together.
  void end() {
    print_row("all", "all", all_);
    out_ << '\n';
    const std::size_t distinct = all_.runs_by_bits.size();
    if (distinct == 1) {
      verdict_ += text_of(policy_, " gave one result: ", std::setprecision(17),
                          std::bit_cast<double>(most_frequent(all_)), '\n');
    } else {
      verdict_ += text_of(reproducible_ ? "FAILED: " : "", policy_, " gave ", distinct,
                          " different results\n");
      if (reproducible_) kept_ = false;
    }
  }

  /// Returns whether each reproducible policy gave one result.
  [[nodiscard]] bool conclude() const {
    out_ << verdict_;
    return kept_;
  }

 private:
  void print_row(std::string_view schedule, std::string_view processor, const outcome& seen) {
    std::size_t total = 0;
    for (const auto& [bits, runs] : seen.runs_by_bits) total += runs;
    print(policy_, schedule, processor, text_of(total), text_of(seen.runs_by_bits.size()),
          text_of("0x", std::hex, std::setfill('0'), std::setw(16), most_frequent(seen)),
          greatest_error(seen, exact_bits_),
          seen.bytes_per_second > 0
              ? text_of(std::fixed, std::setprecision(1), seen.bytes_per_second / 1e9)
              : "-");
  }

  void print(std::string_view policy, std::string_view schedule, std::string_view processor,
             std::string_view runs, std::string_view distinct, std::string_view bits,
             std::string_view error, std::string_view speed) {
    out_ << std::left << std::setw(11) << policy << "  " << std::setw(11) << schedule << "  "
         << std::setw(9) << processor << "  " << std::right << std::setw(6) << runs << "  "
         << std::setw(8) << distinct << "  " << std::left << std::setw(18) << bits << "  "
         << std::right << std::setw(8) << error << "  " << std::setw(6) << speed << '\n'
         << std::flush;
  }

  std::ostream& out_;
  std::uint64_t exact_bits_;
  std::string policy_;
  bool reproducible_ = false;
  outcome all_;
  std::string verdict_;
  bool kept_ = true;
};

}  // namespace reproduce
