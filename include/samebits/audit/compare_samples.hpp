// One verdict on two samples, from the tests of hypothesis_tests.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <samebits/audit/hypothesis_tests.hpp>
#include <samebits/audit/statistics/sample.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>

namespace samebits::audit {

/// From best to worst, so the verdict on several metrics is the greatest of theirs.
enum class verdict : std::uint8_t {
  identical,     ///< the same values in the same order
  equivalent,    ///< the means are shown to be within the margin, and nothing else is found
  inconclusive,  ///< neither equivalence nor a difference is shown
  different,     ///< the means or the distributions are shown to differ, by more than any margin
};

inline namespace SAMEBITS_ABI {

[[nodiscard]] constexpr std::string_view verdict_name(verdict outcome) noexcept {
  constexpr std::array<std::string_view, 4> names{"identical", "equivalent", "inconclusive",
                                                  "different"};
  return names[static_cast<std::size_t>(outcome)];
}

}  // namespace SAMEBITS_ABI

struct comparison_options {
  /// The largest difference of means that does not matter. Without one, nothing is `equivalent`.
  std::optional<double> margin = std::nullopt;
  /// The greatest chance of a wrong `equivalent`, and of a wrong `different`.
  double alpha = 0.05;
  /// How many metrics are being compared. They share the chance of a wrong `different`.
  std::size_t metrics = 1;
};

struct sample_summary {
  std::size_t count = 0;
  double mean = 0;
  double stddev = 0;
};

struct sample_comparison {
  verdict outcome = verdict::inconclusive;
  bool means_differ = false;          ///< by more than the margin
  bool distributions_differ = false;  ///< by more than a shift of the margin
  sample_summary a;
  sample_summary b;
  double difference = 0;  ///< mean a less mean b
  /// Its confidence interval at 1 - 2 alpha, which is inside the margin just when `tost` passes.
  double low = 0;
  double high = 0;
  test_result welch;
  test_result ks;
  std::optional<test_result> tost;  ///< with a margin
};

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL::stats {

/// Each sample has two or more finite values. One of them may be constant.
inline audit::sample_comparison judge(values a, values b, const audit::comparison_options& how) {
  using audit::verdict;
  const char* const call = "compare_samples";
  const wide alpha = how.alpha;
  if (!(alpha > 0 && alpha < 0.5)) {
    fail(call, "alpha is ", how.alpha, "; it must be above 0 and below 0.5");
  }
  if (how.metrics == 0) fail(call, "metrics is 0; it must be at least 1");
  if (how.margin) check_margin(call, *how.margin);

  const moments of_a = moments_of(a);
  const moments of_b = moments_of(b);
  const mean_difference d{call, of_a, of_b};
  const wide reach = student_quantile(alpha, d.freedom) * d.error;
  const std::vector<double> sorted_a = sorted(a);
  const std::vector<double> sorted_b = sorted(b);
  audit::sample_comparison result;
  result.a = {a.size(), of_a.mean.value(), of_a.deviation.value()};
  result.b = {b.size(), of_b.mean.value(), of_b.deviation.value()};
  result.difference = d.value.value();
  result.low = (d.value - reach).value();
  result.high = (d.value + reach).value();
  result.welch = welch(d);
  result.ks = ks_of_two(call, sorted_a, sorted_b, ks_method::automatic);

  // Large samples show the least shift, so both tests of a difference forgive the margin.
  const wide margin = how.margin.value_or(0);
  wide shape = result.ks.p_value;
  if (how.margin) {
    result.tost = two_one_sided(d, margin);
    shape = ks_of_two(call, sorted_a, sorted_b, ks_method::automatic, margin).p_value;
  }
  const wide level = alpha / 2 / how.metrics;
  result.means_differ = 2 * student_tail((abs(d.value) - margin) / d.error, d.freedom) < level;
  result.distributions_differ = shape < level;

  const auto same = [](double x, double y) { return to_bits(x) == to_bits(y); };
  if (std::equal(a.begin(), a.end(), b.begin(), b.end(), same)) {
    result.outcome = verdict::identical;
  } else if (result.means_differ || result.distributions_differ) {
    result.outcome = verdict::different;
  } else if (result.tost && result.tost->p_value < alpha) {
    result.outcome = verdict::equivalent;
  }
  return result;
}

inline audit::sample_comparison compare(values a, values b, const audit::comparison_options& how) {
  check_sample("compare_samples", "a", a);
  check_sample("compare_samples", "b", b);
  return judge(a, b, how);
}

}  // namespace samebits::SAMEBITS_DETAIL::stats

namespace samebits::audit::inline SAMEBITS_ABI {

/// Judges two independent samples, such as a metric over seeds before and after a migration.
/// Finding no difference is `inconclusive`: only a margin and enough data give `equivalent`.
template <sample_range A, sample_range B>
[[nodiscard]] sample_comparison compare_samples(A&& a, B&& b,
                                                const comparison_options& options = {}) {
  namespace stats = detail::stats;
  return detail::in_default_mode(
      [&] { return stats::compare(stats::as_doubles(a), stats::as_doubles(b), options); });
}

}  // namespace samebits::audit::inline SAMEBITS_ABI
