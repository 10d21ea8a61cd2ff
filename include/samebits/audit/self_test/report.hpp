// What the self test found, in words.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/detail/audit/self_test/answers.hpp>

namespace samebits::audit {

/// All but the first are about plain `float` and `double` code in the calling file.
enum class symptom : std::uint8_t {
  wrong_answer,  ///< the library does not give a pinned answer
  fused,         ///< a * b + c is rounded once
  reassociated,  ///< sums are regrouped
  approximated,  ///< division or square root is not correctly rounded
  finite_only,   ///< NaN is assumed not to occur
  flushed,       ///< subnormals become zero
  misrounded,    ///< the rounding mode is not to nearest
};

struct finding {
  symptom kind;
  bool on_device;
  std::string problem;
  std::string remedy;
};

struct self_test_report {
  std::size_t host_answers = 0;  ///< how many were checked, on all instruction sets together
  std::size_t device_answers = 0;
  std::vector<finding> findings;

  [[nodiscard]] SAMEBITS_API bool has(symptom kind) const noexcept {
    std::size_t found = 0;
    for (const finding& one : findings) found += one.kind == kind ? 1 : 0;
    return found != 0;
  }

  /// Whether the library keeps its promise here. The other findings do not break that.
  SAMEBITS_API explicit operator bool() const noexcept { return !has(symptom::wrong_answer); }
};

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL::self_test {

using audit::symptom;

SAMEBITS_HOST_DEVICE constexpr unsigned bit_of(symptom kind) noexcept {
  return 1U << static_cast<unsigned>(kind);
}

struct advice {
  symptom kind;
  std::string_view problem;
  std::string_view on_host;
  std::string_view on_device;
};

inline constexpr std::array<advice, 6> advices{{
    {symptom::fused, "plain a * b + c is fused into one rounding",
     "compile with -ffp-contract=off, or write such formulas with samebits::strict",
     "compile with -fmad=false, or write such formulas with samebits::strict"},
    {symptom::reassociated, "plain sums are reassociated",
     "compile without -Ofast, -ffast-math and -fassociative-math, or use samebits::strict and "
     "samebits::sum",
     "use samebits::strict and samebits::sum"},
    {symptom::approximated, "plain division or square root is approximated",
     "compile without -Ofast, -ffast-math and -freciprocal-math, or use samebits::strict",
     "compile without --use_fast_math, -prec-div=false and -prec-sqrt=false, or use "
     "samebits::strict"},
    {symptom::finite_only, "plain tests for NaN are removed",
     "compile with -fno-finite-math-only, or call isnan on a samebits::strict",
     "call isnan on a samebits::strict"},
    {symptom::flushed, "subnormal numbers are flushed to zero",
     "link the program and its shared libraries without -Ofast and -ffast-math, or put a "
     "samebits::fp_scope around plain arithmetic, and around strict values in files that are built "
     "without those flags",
     "compile without --use_fast_math and -ftz=true, or use samebits::strict"},
    {symptom::misrounded, "the rounding mode is not to nearest",
     "undo the call of fesetround, or put a samebits::fp_scope around scalar code, strict values "
     "and single draws included",
     "use samebits::strict"},
}};

inline void add_symptoms(audit::self_test_report& report, bool on_device, unsigned symptoms) {
  for (const advice& known : advices) {
    if ((symptoms & bit_of(known.kind)) == 0) continue;
    report.findings.push_back({known.kind, on_device, std::string{known.problem},
                               std::string{on_device ? known.on_device : known.on_host}});
  }
}

/// `set` names the host's instruction set, and is empty for the device.
inline void add_answers(audit::self_test_report& report, std::string_view set,
                        const answer_sheet& sheet) {
  const bool on_device = set.empty();
  (on_device ? report.device_answers : report.host_answers) += std::size(answers);
  std::string problem;
  for (const answer& wrong : sheet.mistakes()) {
    problem.append(problem.empty() ? "the library gives wrong bits for " : ", ").append(wrong.name);
  }
  if (problem.empty()) return;
  if (!on_device) problem.append(" (instruction set ").append(set).append(")");
  report.findings.push_back(
      {symptom::wrong_answer, on_device, problem,
       std::string{"do not trust this build. Rebuild with "} +
           (on_device ? "another CUDA Toolkit, or run with another driver"
                      : "plain -O2 or another compiler; if only a vector instruction set is wrong, "
                        "set SAMEBITS_ISA to a lower one") +
           ". Report it as a bug, with the manifest"});
}

}  // namespace samebits::SAMEBITS_DETAIL::self_test

namespace samebits::audit::inline SAMEBITS_ABI {

/// A line for each place that was tested, then each finding with its remedy.
[[nodiscard]] inline std::string to_string(const self_test_report& report) {
  std::string text;
  for (const bool device : {false, true}) {
    const std::size_t checked = device ? report.device_answers : report.host_answers;
    if (checked == 0) continue;
    const std::string place = device ? "device: " : "host: ";
    std::string findings;
    bool right = true;
    for (const finding& one : report.findings) {
      if (one.on_device != device) continue;
      right = right && one.kind != symptom::wrong_answer;
      findings.append(place).append(one.problem).append("\n  remedy: ").append(one.remedy) += '\n';
    }
    text.append(place).append(right ? "all " : "FAILED: not all ").append(std::to_string(checked));
    text.append(" pinned answers are right\n");
    text.append(findings.empty() ? place + "plain arithmetic rounds as written\n" : findings);
  }
  return text;
}

/// So that a test framework shows the report when a check on it fails.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const self_test_report& report) {
  return out << to_string(report);
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
