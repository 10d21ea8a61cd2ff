// Statistical tests, for results whose bits cannot match. All are two-sided, as SciPy's defaults.
//
// Same across: compilers, flags, floating-point modes, instruction sets and thread counts.
// Edges:       a sample that is empty, constant, of one value, or holds a NaN or an infinity is an
//              `argument_error`.
//
// So are a negative count, an expected one that is not positive, totals over 2^-20 of themselves
// apart, a margin that is not positive, and a `cdf` value outside [0, 1].
//
// The tests are SciPy's `kstest`, `ks_2samp`, `chisquare` with `ddof`, and `ttest_ind` without
// equal variances. For one sample, `exact` is Durbin's matrix, and Smirnov's sum in the tail; above
// 4,096 values, Pelz and Good's expansion replaces the matrix, within 1e-7 of the p-value. For two
// samples it is the share of lattice paths, and is refused if n * m * D is above 2^33. `asymptotic`
// is Kolmogorov's limit, or for two samples the one-sample value for n m / (n + m) values.
//
// On an AMD EPYC with GCC 12 at -O2, these are milliseconds beside SciPy 1.17.1's: 6.7 and 26 for
// two exact samples of 10,000, 110 and 170 for two of a million, 77 and 1,400 for one of a million
// with p near 1e-6, and 62 and 82 for Welch's test of ten million.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/audit/statistics/sample.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/audit/kolmogorov.hpp>
#include <samebits/detail/audit/tails.hpp>

namespace samebits::audit {

struct test_result {
  double statistic = 0;
  double p_value = 1;
  double degrees_of_freedom = 0;  ///< 0 for Kolmogorov-Smirnov
};

/// How a Kolmogorov-Smirnov p-value is found. `automatic` is `exact`, except for two samples of
/// which one has more than 10,000 values.
enum class ks_method : std::uint8_t { automatic, exact, asymptotic };

}  // namespace samebits::audit

namespace samebits::SAMEBITS_DETAIL::stats {

using audit::ks_method;
using audit::test_result;

/// The most by which a's distribution function at x is above b's at x + slack, times both sizes.
inline std::int64_t greatest_lead(values a, values b, wide slack) {
  std::int64_t most = 0;
  std::size_t j = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::int64_t bound = rank(pinned::add(a[i], slack.value()));
    while (j < b.size() && rank(b[j]) <= bound) ++j;
    most = larger(most, static_cast<std::int64_t>((i + 1) * b.size() - j * a.size()));
  }
  return most;
}

/// For sorted samples. The `slack` forgives a shift of up to that much between them.
inline test_result ks_of_two(const char* call, values a, values b, ks_method method,
                             wide slack = 0) {
  const wide pairs = wide{a.size()} * b.size();
  const std::size_t longer = larger(a.size(), b.size());
  if (pairs >= 0x1p62) fail(call, "the product of the samples' sizes is 2^62 or more");
  const std::int64_t gap = larger(greatest_lead(a, b, slack), greatest_lead(b, a, slack));
  const wide d = gap / pairs;
  if (method == ks_method::exact || (method == ks_method::automatic && longer <= 10'000)) {
    if (gap > std::int64_t{1} << 33) {  // the work is twice the gap
      fail(call, "the exact p-value of these ", a.size(), " and ", b.size(),
           " values would take too long; use ks_method::asymptotic");
    }
    const auto size = [](values x) { return static_cast<std::int64_t>(x.size()); };
    return {d.value(), two_sample_tail(size(a), size(b), gap).value()};
  }
  const wide effective = pairs / (a.size() + b.size()) + 0x1p52 - 0x1p52;  // rounded, ties to even
  return {d.value(), one_sample_tail(static_cast<std::size_t>(effective), d).value()};
}

template <class Cdf>
test_result ks_of_one(values x, const Cdf& cdf, ks_method method) {
  const wide n = x.size();
  wide d = 0;
  wide below = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const wide chance = host_cast<double>(cdf(x[i]));
    if (!(chance >= 0 && chance <= 1)) {
      fail("ks_test", "cdf(", x[i], ") is ", chance.value(), "; it must be from 0 to 1");
    }
    const wide above = (i + 1) / n;
    d = larger(d, larger(above - chance, chance - below));
    below = above;
  }
  const wide p = method == ks_method::asymptotic ? kolmogorov_limit(sqrt(n) * d)
                                                 : one_sample_tail(x.size(), d);
  return {d.value(), p.value()};
}

inline test_result chi_square(values observed, values expected, std::size_t fitted) {
  const char* const call = "chi_square_test";
  check_finite(call, "observed", observed);
  check_same_size(call, "observed", observed.size(), "expected", expected.size());
  if (observed.size() - 1 <= fitted) {
    fail(call, "there are no degrees of freedom: the number of cells is ", observed.size(),
         " and of fitted parameters ", fitted);
  }
  for (std::size_t i = 0; i < observed.size(); ++i) {
    if (rank(observed[i]) < 0) fail(call, "observed[", i, "] is negative: ", observed[i]);
  }
  const wide seen = total(observed);
  if (seen == 0) fail(call, "every observed count is 0");
  check_finite(call, "expected", expected);
  std::vector<double> terms(observed.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (rank(expected[i]) <= 0) fail(call, "expected[", i, "] is not positive: ", expected[i]);
    const wide miss = wide{observed[i]} - expected[i];
    terms[i] = (miss * miss / expected[i]).value();
  }
  // The tolerance admits expected counts that were computed in float.
  if (const wide due = total(expected); !(abs(seen - due) <= due * 0x1p-20)) {
    fail(call, "the observed counts total ", seen.value(), " but the expected ones ", due.value(),
         "; pass expected counts, not probabilities");
  }
  const wide statistic = total(terms);
  const wide freedom = terms.size() - 1 - fitted;
  return {statistic.value(), chi_square_tail(statistic, freedom).value(), freedom.value()};
}

inline mean_difference difference_of(const char* call, values a, values b) {
  check_sample(call, "a", a);
  check_sample(call, "b", b);
  return {call, moments_of(a), moments_of(b)};
}

inline test_result welch(const mean_difference& d) {
  const wide t = d.value / d.error;
  return {t.value(), (2 * student_tail(abs(t), d.freedom)).value(), d.freedom.value()};
}

inline void check_margin(const char* call, double margin) {
  if (!is_finite(margin) || rank(margin) <= 0) {
    fail(call, "the margin is ", margin, "; it must be positive and finite");
  }
}

inline test_result two_one_sided(const mean_difference& d, wide margin) {
  const wide room = (margin - abs(d.value)) / d.error;  // to the nearer end of the margin
  return {(d.value > 0 ? -room : room).value(), student_tail(room, d.freedom).value(),
          d.freedom.value()};
}

}  // namespace samebits::SAMEBITS_DETAIL::stats

namespace samebits::audit {

/// The distribution function of a normal variable, for `ks_test`.
struct normal_cdf {
  double mean = 0;
  double stddev = 1;

  [[nodiscard]] SAMEBITS_API double operator()(double x) const {
    if (!detail::is_finite(mean) || !detail::is_finite(stddev) || detail::rank(stddev) <= 0) {
      detail::fail("normal_cdf", "the mean is ", mean, " and stddev ", stddev,
                   "; both must be finite, and stddev positive");
    }
    const strict<double> z = (strict{x} - mean) / stddev;
    if (z < -3) return (detail::stats::chi_square_tail(z * z, 1) / 2).value();  // erf would cancel
    return (0.5 + 0.5 * samebits::erf(z * 0x1.6a09e667f3bcdp-1)).value();
  }
};

/// The distribution function of a uniform variable, for `ks_test`.
struct uniform_cdf {
  double low = 0;
  double high = 1;

  [[nodiscard]] SAMEBITS_API double operator()(double x) const {
    const strict<double> width = strict{high} - low;
    if (!isfinite(width) || width <= 0) {
      detail::fail("uniform_cdf", "low is ", low, " and high ", high,
                   "; their distance must be finite, and low below high");
    }
    return detail::stats::as_chance((strict{x} - low) / width).value();
  }
};

inline namespace SAMEBITS_ABI {

/// Kolmogorov-Smirnov: could `x` come from the continuous distribution `cdf`?
template <sample_range X, class Cdf>
  requires std::invocable<const Cdf&, double>
[[nodiscard]] test_result ks_test(X&& x, const Cdf& cdf, ks_method method = ks_method::automatic) {
  namespace stats = detail::stats;
  return detail::in_default_mode([&] {
    const auto sample = stats::as_doubles(x);
    stats::check_sample("ks_test", "x", sample);
    return stats::ks_of_one(stats::sorted(sample), cdf, method);
  });
}

/// Kolmogorov-Smirnov: could `a` and `b` come from one distribution? Ties make the p-value larger
/// than it need be.
template <sample_range A, sample_range B>
[[nodiscard]] test_result ks_test(A&& a, B&& b, ks_method method = ks_method::automatic) {
  namespace stats = detail::stats;
  return detail::in_default_mode([&] {
    const auto first = stats::as_doubles(a);
    const auto second = stats::as_doubles(b);
    stats::check_sample("ks_test", "a", first);
    stats::check_sample("ks_test", "b", second);
    return stats::ks_of_two("ks_test", stats::sorted(first), stats::sorted(second), method);
  });
}

/// Pearson: could the `observed` counts have these `expected` ones, which have the same total?
/// Each parameter that was `fitted` to the counts costs a degree of freedom.
template <sample_range Observed, sample_range Expected, integer Fitted = int>
[[nodiscard]] test_result chi_square_test(Observed&& observed, Expected&& expected,
                                          Fitted fitted = 0) {
  namespace stats = detail::stats;
  return detail::in_default_mode([&] {
    return stats::chi_square(stats::as_doubles(observed), stats::as_doubles(expected),
                             detail::checked_size("chi_square_test", "fitted", fitted));
  });
}

/// The same, where all cells are equally likely.
template <sample_range Observed>
[[nodiscard]] test_result chi_square_test(Observed&& observed) {
  namespace stats = detail::stats;
  return detail::in_default_mode([&] {
    const auto counts = stats::as_doubles(observed);
    const double each = (stats::total(counts) / counts.size()).value();
    return stats::chi_square(counts, std::vector<double>(counts.size(), each), 0);
  });
}

/// Welch's t: could `a` and `b` have one mean? Their variances may differ.
template <sample_range A, sample_range B>
[[nodiscard]] test_result welch_test(A&& a, B&& b) {
  namespace stats = detail::stats;
  return detail::in_default_mode([&] {
    return stats::welch(
        stats::difference_of("welch_test", stats::as_doubles(a), stats::as_doubles(b)));
  });
}

/// Two one-sided Welch tests: could the means be `margin` or more apart? Here alone, a small
/// p-value is evidence of equivalence. The result is that of the test with the larger p-value.
template <sample_range A, sample_range B>
[[nodiscard]] test_result tost(A&& a, B&& b, double margin) {
  namespace stats = detail::stats;
  stats::check_margin("tost", margin);
  return detail::in_default_mode([&] {
    return stats::two_one_sided(
        stats::difference_of("tost", stats::as_doubles(a), stats::as_doubles(b)), margin);
  });
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits::audit
