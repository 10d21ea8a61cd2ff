// Which differences between two manifests can change bits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/manifest/entries.hpp>
#include <samebits/detail/platform/text.hpp>

namespace samebits::audit {

/// Whose bits a difference can change.
enum class impact : std::uint8_t {
  none,      ///< Nobody's: only the time taken.
  own_code,  ///< Not the library's, but those of plain arithmetic, libm or other libraries.
  results    ///< Those of the library's results too.
};

struct manifest_difference {
  std::string key;
  std::optional<std::string> a;  ///< Empty where that manifest lacks the key.
  std::optional<std::string> b;
  audit::impact impact = audit::impact::results;
  std::string_view reason;  ///< Static text.
};

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL {

struct manifest_rule {
  std::string_view key;
  audit::impact impact;
  std::string_view reason;
};

/// Keys match whole, since a program may have one such as "schedule.warmup".
inline manifest_rule rule_for(std::string_view key) {
  using audit::impact;
  constexpr std::string_view timing = "decides only the time taken";
  constexpr std::string_view built = "decides how plain arithmetic is fused and ordered";
  constexpr std::string_view routines = "can select other routines in libm or BLAS";
  constexpr std::string_view ordered = "turns fast_atomic into the fixed tree";
  constexpr std::string_view mode = "applies to scalar code outside an fp_scope";
  constexpr std::string_view device = "can change your own kernels and NVIDIA's libraries";
  static constexpr manifest_rule rules[] = {
      {"library", impact::none, "releases with one specification agree"},
      {"specification", impact::results, "the definitions differ"},
      {"seed", impact::results, "decides every random number"},
      {"engine", impact::results, "decides every random number"},
      {"reduction", impact::results, "decides how values combine"},
      {"reproducible", impact::results, "one run combines values in order of arrival"},
      {"determinism", impact::none, ordered},
      {"schedule", impact::none, timing},
      {"threads", impact::none, timing},
      {"isa", impact::none, timing},
      {"compiler", impact::own_code, built},
      {"flags", impact::own_code, built},
      {"standard_library", impact::own_code,
       "decides <random>'s distributions and std::sort's ties"},
      {"c_library", impact::own_code, "decides the results of std::exp and the like"},
      {"architecture", impact::own_code, "decides fusing, NaN signs and long double"},
      {"cpu", impact::own_code, routines},
      {"fp.rounding", impact::own_code, mode},
      {"fp.subnormals", impact::own_code, mode},
      {"cuda.runtime", impact::own_code, device},
      {"cuda.driver", impact::own_code, device},
      {"cuda.device", impact::own_code, device},
      {"cuda.architecture", impact::own_code, device},
      {"cuda.multiprocessors", impact::own_code, device},
      {"env.SAMEBITS_THREADS", impact::none, timing},
      {"env.SAMEBITS_ISA", impact::none, timing},
      {"env.SAMEBITS_DETERMINISTIC", impact::none, ordered}};
  for (const manifest_rule& rule : rules) {
    if (key == rule.key) return rule;
  }
  for (const std::string_view name : recorded_variables) {
    if (key.starts_with("env.") && key.substr(4) == name) {
      return {key, impact::own_code, "is read by other libraries"};
    }
  }
  return {key, impact::results, "is the program's own entry, so it may matter"};
}

/// Whether the run may combine values in order of arrival.
inline bool promises_nothing(const audit::manifest& run) { return run.get("reproducible") == "no"; }

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit::inline SAMEBITS_ABI {

/// The entries that differ, those that matter most first. If either run's reduction is not
/// reproducible, every difference can change its results.
[[nodiscard]] inline std::vector<manifest_difference> diff_manifests(const manifest& a,
                                                                     const manifest& b) {
  const bool unordered =
      samebits::detail::promises_nothing(a) || samebits::detail::promises_nothing(b);
  manifest both = a;
  for (const manifest::entry& entry : b.entries()) both.set(entry.key, entry.value);

  std::vector<manifest_difference> found;
  for (const impact level : {impact::results, impact::own_code, impact::none}) {
    for (const manifest::entry& entry : both.entries()) {
      samebits::detail::manifest_rule rule = samebits::detail::rule_for(entry.key);
      if (unordered && rule.impact != impact::results) {
        rule = {entry.key, impact::results, "the reduction is not reproducible"};
      }
      if (rule.impact != level || a.get(entry.key) == b.get(entry.key)) continue;
      found.push_back({entry.key, a.get(entry.key), b.get(entry.key), level, rule.reason});
    }
  }
  return found;
}

/// The differences, under a heading for each impact. No differences give no text.
[[nodiscard]] inline std::string to_string(const std::vector<manifest_difference>& differences) {
  const auto shown = [](const std::optional<std::string>& value) {
    return value ? samebits::detail::printable(*value) : "(not set)";
  };
  std::string text;
  std::optional<impact> heading;
  for (const manifest_difference& found : differences) {
    if (heading != found.impact) {
      text += found.impact == impact::results ? "Can change bits:\n"
              : found.impact == impact::own_code
                  ? "Cannot change the library's bits, but can change your own code's:\n"
                  : "Cannot change bits:\n";
    }
    heading = found.impact;
    text += "  " + samebits::detail::printable(found.key) + ": " + shown(found.a) + " -> " +
            shown(found.b) + " (" + std::string{found.reason} + ")\n";
  }
  return text;
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
