// The long checks of pow, hypot and atan2, on every instruction set of this processor.
//
//   math_bivariate float  [N]    N million seeded pairs for each function, by default 20
//   math_bivariate double [N]    the same
//   math_bivariate atan2         every pair of floats whose angle is within 2^-78 of a tie
//   math_bivariate pow           every float base, with the exponent that is nearest to some ties
//
// It prints the hardest pairs that it meets, which bivariate_hardest.hpp keeps.
//
// 10^8 pairs of floats a function, with exact results and ties, were correctly rounded on the
// portable path and on AVX2. No angle is a tie, and none from 2^-27 on is nearer to one than 2^-90
// of itself, so a comparison to 2^-180 settles atan2. For pow that is not proved. If powers fall at
// random, the nearest of all is about 2^-85 from a tie, and the chance of one within 2^-180 is
// below 2^-90. The nearest found is 2^-81.
//
// On 3 * 10^7 pairs of doubles, and 2 * 10^7 more where pow is weakest, the greatest errors in ulps
// were 0.69 for pow, 0.50 for hypot and 0.52 for atan2. That of pow is for x near 1 + 1/32 and a
// result near an end of the range. For subnormal results, pow had 0.77 and hypot 0.75.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/simd/isa.hpp>

#include "math/bivariate_functions.hpp"
#include "math/bivariate_oracle.hpp"
#include "math/bivariate_pairs.hpp"
#include "support/bits.hpp"

namespace bivariate_test {
namespace {

using test::bits_of;

/// The C library's function in a wider type picks out the few pairs that need MPFR.
template <class Wide>
Wide from_c_library(std::string_view name, Wide a, Wide b) {
  if (std::isnan(a) || std::isnan(b))
    return true_value{name, double(a), double(b)}.rounded<double>();
  return name == "pow" ? std::pow(a, b) : name == "hypot" ? std::hypot(a, b) : std::atan2(a, b);
}

/// The record of one function's faults and hardest pairs.
template <class T>
class record {
 public:
  explicit record(const function<T>& f) : f_(f), name_(f.name) {}

  void compare(const pairs<T>& all, const std::vector<T>& expected) {
    std::vector<T> got(all.size());
    for (const samebits::isa set : samebits::all_isas) {
      if (!samebits::isa_available(set)) continue;
      samebits::limit_isa(set);
      f_.many(all.first, all.second, got);  // the scalar path is a loop over the scalar call
      for (std::size_t i = 0; i < all.size(); ++i) {
        if (bits_of(got[i]) != bits_of(expected[i])) fault(all.first[i], all.second[i], got[i]);
      }
    }
    checked_ += all.size();
  }

  void fault(double a, double b, double got) {
    if (++faults_ <= 20) std::printf("WRONG: %s(%a, %a) is not %a\n", name_.c_str(), a, b, got);
  }

  /// A greater `hardness` is harder.
  void note(T a, T b, double hardness) { hard_.push_back({hardness, a, b}); }

  /// Prints the record, and returns whether all was well.
  bool report(const char* measure, std::size_t shown) {
    std::sort(hard_.rbegin(), hard_.rend());
    hard_.erase(std::unique(hard_.begin(), hard_.end()), hard_.end());
    std::printf("%s: %zu pairs, %zu wrong; %s:\n", name_.c_str(), checked_, faults_, measure);
    hard_.resize(std::min(hard_.size(), shown));
    for (const auto& [hardness, a, b] : hard_) {
      std::printf("  %s, %s,  // %.4g\n", bits_of(T(a)).text().c_str(),
                  bits_of(T(b)).text().c_str(), hardness);
    }
    return std::fflush(stdout) == 0 && faults_ == 0;
  }

 private:
  function<T> f_;
  std::string name_;
  std::vector<std::array<double, 3>> hard_;
  std::size_t checked_ = 0;
  std::size_t faults_ = 0;
};

constexpr const char* nearness = "the nearest to a tie, with -log2 of the relative distance";

/// The C library decides, unless an error of 2^-46 could change its answer. Exact ties, and the
/// subnormal angles just below them, are too common to note.
void check_floats(std::string_view name, const pairs<float>& all, record<float>& found) {
  found.compare(all, all.map([&](float a, float b) {
    const auto near = from_c_library<double>(name, a, b);
    if (std::isnan(near)) return std::numeric_limits<float>::quiet_NaN();
    const auto inner = static_cast<float>(near * (1 - 0x1p-46));
    if (inner == static_cast<float>(near * (1 + 0x1p-46))) return inner;
    const true_value truth{name, a, b};
    if (truth.distance_from_tie() > 0x1p-120)
      found.note(a, b, -std::log2(truth.distance_from_tie()));
    return truth.rounded<float>();
  }));
}

bool check_seeded(const function<float>& f, std::uint64_t millions) {
  record found{f};
  for (std::uint64_t seed = 0; seed < 10 * millions; ++seed) {
    check_floats(f.name, arguments<float>(100'000, seed), found);
  }
  return found.report(nearness, 4);
}

/// MPFR measures each result that is about as bad as the worst so far, or that should be exact.
bool check_seeded(const function<double>& f, std::uint64_t millions) {
  record found{f};
  std::array<double, 2> worst{};  // of subnormal results, and of the others
  for (std::uint64_t seed = 0; seed < 10 * millions; ++seed) {
    const pairs<double> all = arguments<double>(100'000, seed);
    found.compare(all, all.map([&](double a, double b) {
      const double y = f.one(a, b);
      const auto wide = from_c_library<long double>(f.name, a, b);
      if (std::isnan(wide) ? std::isnan(y) : bits_of(y) == bits_of(static_cast<double>(wide)))
        return y;
      double& limit = worst[std::isnormal(y) ? 1 : 0];
      const int unit = std::max(std::ilogb(y), -1022) - 52;
      if (std::ldexp(std::fabs(wide - y), -unit) < limit - 0.005) return y;
      const true_value truth{f.name, a, b};
      const double ulps = truth.is_exact() && y != truth.rounded<double>() ? 1 : truth.ulps_from(y);
      if (!(ulps < 1)) found.fault(a, b, y);
      found.note(a, b, ulps);
      limit = std::clamp(ulps, limit, 1.0);
      return y;
    }));
  }
  std::printf("at most %.3f ulps where the result is normal\n", worst[1]);
  return found.report("the greatest errors in ulps", 3);
}

/// With its tangent scaled into [1/2, 1), an angle is that of floats only at a fraction whose
/// denominator is below 2^25. One within 2^-51 is a convergent of the continued fraction, and an
/// error of 2^-62 in the tangent hides none that is within 2^-78 of the tie.
void add_nearest_points(double tie, pairs<float>& near) {
  const long double tangent = std::tan(static_cast<long double>(tie));
  int exponent = 0;
  const auto digits =
      static_cast<std::uint64_t>(std::frexp(std::fabs(tangent), &exponent) * 0x1p64L);
  const auto slope = static_cast<double>(std::fabs(tangent));
  const double tolerance = 8 + 0x1p-14 * tie * (slope + 1 / slope);  // in units of 2^-64
  // Euclid's steps: rests[i] is |digits * under[i] - 2^64 * over[i]|.
  std::array<std::uint64_t, 2> rests{digits, 0 - digits};
  std::array<std::uint64_t, 2> over{0, 1};
  std::array<std::uint64_t, 2> under{1, 1};
  while (rests[1] != 0) {
    const std::uint64_t times = rests[0] / rests[1];
    if (times >= 1U << 25 || under[0] + times * under[1] >= 1U << 25) break;
    rests = {rests[1], rests[0] % rests[1]};
    over = {over[1], over[0] + times * over[1]};
    under = {under[1], under[0] + times * under[1]};
  }
  if (static_cast<double>(rests[1]) > tolerance * static_cast<double>(under[1])) return;
  near.first.push_back(std::ldexp(static_cast<float>(over[1]), exponent));
  near.second.push_back(static_cast<float>(under[1]) * (tangent < 0 ? -1.0F : 1.0F));
}

/// Below 2^-27, an angle is nearly a quotient of floats, which the library decides exactly.
bool search_angles() {
  if (std::numeric_limits<long double>::digits < 64)
    return std::puts("it needs a wider long double") < 0;
  pairs<float> near;
  for (std::uint64_t bits = bits_of(0x1p-27).bits + (1U << 28);
       bits < bits_of(std::numbers::pi).bits; bits += 1U << 29) {
    add_nearest_points(std::bit_cast<double>(bits), near);
  }
  record found{functions<float>[2]};
  check_floats("atan2", near, found);
  return found.report(nearness, 16);
}

/// A tie near 1 has a small logarithm, so an exponent that is nearly right brings the power very
/// near.
bool search_powers() {
  constexpr std::array ties{1 - 0x1p-25,  1 + 0x1p-24,  1 - 0x3p-25, 1 + 0x3p-24,
                            0x1.004001p0, 0x1.800001p0, 0x3p-150,    0x1.ffffffp127};
  std::array<double, ties.size()> logs{};
  for (std::size_t i = 0; i < ties.size(); ++i) logs[i] = std::log(ties[i]);
  std::array<pairs<float>, ties.size()> near;
  for (std::uint32_t bits = 1; bits < test::special<float>::infinity; ++bits) {
    const double inverse = 1 / std::log(double{std::bit_cast<float>(bits)});
    for (std::size_t i = 0; i < ties.size(); ++i) {
      const double y = logs[i] * inverse;
      if ((std::bit_cast<std::uint64_t>(y) + 64) % (1U << 29) < 128)
        near[i].add(bits, bits_of(float(y)).bits);
    }
  }
  bool is_well = true;
  for (const pairs<float>& some : near) {
    record found{functions<float>[0]};
    check_floats("pow", some, found);
    is_well = found.report(nearness, 2) && is_well;
  }
  return is_well;
}

template <class T>
bool check_each(std::uint64_t millions) {
  bool is_well = true;
  for (const function<T>& f : functions<T>) is_well = check_seeded(f, millions) && is_well;
  return is_well;
}

int run(std::string_view what, std::uint64_t millions) {
  if (what == "float" && millions != 0) return check_each<float>(millions) ? 0 : 1;
  if (what == "double" && millions != 0) return check_each<double>(millions) ? 0 : 1;
  if (what == "atan2") return search_angles() ? 0 : 1;
  if (what == "pow") return search_powers() ? 0 : 1;
  std::puts("usage: math_bivariate float|double [MILLIONS], or math_bivariate atan2|pow");
  return 2;
}

}  // namespace
}  // namespace bivariate_test

int main(int argc, char** argv) {
  return bivariate_test::run(argc > 1 ? argv[1] : "",
                             argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 20);
}
