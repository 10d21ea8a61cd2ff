// The long check of the elementary functions, on every instruction set of this processor.
//
//   math_exhaustive float  [FUNCTION|all] [N]    all 2^32 arguments. Beside vectors, the scalar
//                                                call takes every Nth block, and all near ties
//   math_exhaustive double [FUNCTION|all] [N]    N million seeded arguments, by default 20
//
// It prints the hardest arguments that it meets, which hardest.hpp keeps.
//
// It interpolates the C library's double function where an error of 2^-34 would not matter, calls
// it where one of 2^-46 would not, and asks MPFR otherwise. The double arguments are spread over
// all exponents, and gathered at thresholds, zeros and extremes.
//
// All floats have run on AVX2. For the functions with a *, they have also run on AVX-512 and on the
// scalar call. For the others, the scalar call has had one argument in 16, and all within 2^-34 of
// a tie. None was wrong. Below are how many MPFR settled, the least distance from a tie in ulps,
// and the greatest error of 10^8 doubles in ulps:
//
//   exp *       186   2^-28.7      0.76
//   exp2        212   0, at -150   0.76
//   expm1 *     179   2^-29.1      0.54
//   log *       690   2^-34.0      0.56
//   log2       1094   2^-27.6      0.53
//   log10       707   2^-32.4      0.52
//   log1p *     518   2^-42.8      0.56
//   sin *       872   2^-31.0      0.53
//   cos *       928   2^-31.9      0.53
//   tan         840   2^-30.8      0.51
//   sinpi *     346   2^-30.9      0.75
//   cospi *     122   2^-30.9      0.53
//   asin         88   2^-30.4      0.63
//   acos        125   2^-33.5      0.62
//   atan        270   2^-31.9      0.53
//   sinh        116   2^-31.1      0.50
//   cosh         96   2^-30.3      0.50
//   tanh *       92   2^-26.7      0.53
//   asinh       796   2^-34.0      0.52
//   acosh       353   2^-34.0      0.52
//   atanh        62   2^-29.0      0.52
//   sigmoid *   997   2^-52.6      0.75
//   erf *       974   2^-32.6      0.75
//   erfc        170   2^-32.7      0.75
//   sqrt *     1017   2^-27.0      0.50
//   rsqrt      1021   2^-28.5      0.50
//   cbrt       1698   2^-25.7      0.50
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/simd/isa.hpp>

#include "math/arguments.hpp"
#include "math/filter.hpp"
#include "math/functions.hpp"
#include "math/oracle.hpp"

namespace math_test {
namespace {

namespace sb = samebits;

template <class T>
bool same_bits(const T* a, const T* b, std::size_t count) {
  return std::memcmp(static_cast<const void*>(a), b, count * sizeof(T)) == 0;
}

/// Runs one function on each instruction set, and keeps the record of its faults.
template <class T>
class examiner {
 public:
  explicit examiner(const function<T>& f) : f_(f), name_(f.name) {}

  /// The portable path, which is a loop over the scalar call, runs if `all_sets` or it is alone.
  void compare(std::span<const T> x, std::span<const T> expected, bool all_sets = true) {
    got_.resize(x.size());
    for (const sb::isa set : sb::all_isas) {
      if (!sb::isa_available(set) || (set == sb::isa::scalar && has_vectors_ && !all_sets))
        continue;
      sb::limit_isa(set);
      f_.many(x, got_);
      if (same_bits(got_.data(), expected.data(), x.size())) continue;
      for (std::size_t i = 0; i < x.size(); ++i) {
        if (!same_bits(&got_[i], &expected[i], 1))
          fault(sb::isa_name(set), x[i], got_[i], expected[i]);
      }
    }
    checked_ += x.size();
  }

  void fault(std::string_view where, double x, double got, double expected) {
    if (++faults_ > 20) return;
    std::printf("WRONG %s: %s(%a) is %a, not %a\n", std::string{where}.c_str(), name_.c_str(), x,
                got, expected);
  }

  /// Notes an argument that MPFR was asked about. A greater `hardness` is harder.
  void note(T x, double hardness) { hard_.emplace_back(hardness, x); }

  /// Prints the record, and returns whether all was well.
  bool report(const char* measure) {
    std::sort(hard_.rbegin(), hard_.rend());
    hard_.erase(std::unique(hard_.begin(), hard_.end()), hard_.end());
    const std::size_t kept = std::min<std::size_t>(hard_.size(), 32 / sizeof(T));
    for (const auto& [hardness, x] : std::span{hard_}.first(kept)) {
      std::printf("%#jx, ", std::uintmax_t{std::bit_cast<word_t<T>>(x)});
    }
    std::printf("\n%s: %zu arguments, %zu by MPFR, %zu wrong; %s %.4g\n", name_.c_str(), checked_,
                hard_.size(), faults_, measure, kept == 0 ? 0 : std::fabs(hard_[0].first));
    return std::fflush(stdout) == 0 && faults_ == 0;
  }

 private:
  function<T> f_;
  std::string name_;
  bool has_vectors_ = sb::isa_available(sb::isa::avx2) || sb::isa_available(sb::isa::neon);
  std::vector<T> got_;
  std::vector<std::pair<double, T>> hard_;
  std::size_t checked_ = 0;
  std::size_t faults_ = 0;
};

/// The filter's value decides, unless an error of 2^-46, over 60 ulps of a double, could change it.
float correctly_rounded(std::string_view name, float x, double near, examiner<float>& exam) {
  const auto inner = static_cast<float>(near * (1 - 0x1p-46));
  if (inner == static_cast<float>(near * (1 + 0x1p-46))) return inner;
  const true_value truth{name, x};
  const auto result = truth.rounded<float>();
  exam.note(x, truth.ulps_from(result, 0.5));
  return result;
}

bool check(const function<float>& f, std::uint64_t stride) {
  constexpr std::uint32_t block = 1024;  // of positive arguments, followed by their negatives
  constexpr double doubt = 0x1p-34;      // beyond the table's error, and twice the estimates'
  const filter<double> near = filter_for<double>(f.name);
  examiner<float> exam{f};
  std::array<float, 2 * block> x{};
  std::array<double, 2 * block> table{};
  std::array<float, 2 * block> expected{};
  std::array<float, 2 * block> outer{};
  for (std::uint32_t first = 0; first < 0x80000000; first += block) {
    for (std::uint32_t i = 0; i < block; ++i) {
      x[i] = std::bit_cast<float>(first + i);
      x[block + i] = -x[i];
    }
    for (std::size_t i = 0; i < (near.mirror == symmetry::none ? 2 : 1) * block; i += run_length) {
      tabulate(near.value, std::span{x}.subspan(i).first<run_length>(),
               std::span{table}.subspan(i).first<run_length>());
    }
    if (near.mirror != symmetry::none) {
      const double sign = near.mirror == symmetry::odd ? -1 : 1;
      for (std::size_t i = 0; i < block; ++i) table[block + i] = sign * table[i];
    }
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double value =
          std::isnan(table[i]) ? std::numeric_limits<double>::quiet_NaN() : table[i];
      expected[i] = static_cast<float>(value * (1 - doubt));
      outer[i] = static_cast<float>(value * (1 + doubt));
    }
    for (std::size_t run = 0; run < x.size(); run += 64) {
      if (same_bits(&expected[run], &outer[run], 64)) continue;
      for (std::size_t i = run; i < run + 64; ++i) {
        if (same_bits(&expected[i], &outer[i], 1)) continue;
        expected[i] = correctly_rounded(f.name, x[i], near.value(x[i]), exam);
        const float y = f.one(x[i]);
        if (!same_bits(&y, &expected[i], 1)) exam.fault("scalar call", x[i], y, expected[i]);
      }
    }
    exam.compare(x, expected, first / block % stride == 0);
  }
  return exam.report("least distance from a tie in ulps");
}

/// MPFR measures each result that the filter finds about as bad as the worst so far.
bool check(const function<double>& f, std::uint64_t millions) {
  const filter<long double> near = filter_for<long double>(f.name);
  examiner<double> exam{f};
  double worst = 0;
  for (std::uint64_t seed = 0; seed < 100 * millions; ++seed) {
    const std::vector<double> x = wider_arguments<double>(10'000, seed);
    std::vector<double> results(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double y = results[i] = f.one(x[i]);
      const long double wide = near.value(x[i]);
      if (std::isnan(wide) ? std::isnan(y) : y == static_cast<double>(wide)) continue;
      const int exponent = std::max(std::ilogb(wide), -1022);
      if (std::isfinite(wide) && std::ldexp(std::fabs(wide - y), 52 - exponent) < worst - 0.005) {
        continue;
      }
      const true_value truth{f.name, x[i]};
      const double ulps = truth.is_exact() && y != truth.rounded<double>() ? 1 : truth.ulps_from(y);
      if (!(ulps < 1)) exam.fault("scalar call", x[i], y, truth.rounded<double>());
      exam.note(x[i], ulps);
      worst = std::clamp(ulps, worst, 1.0);
    }
    exam.compare(x, results);
  }
  return exam.report("greatest error in ulps");
}

template <class T>
int check_all(std::string_view wanted, std::uint64_t n) {
  int status = 2;
  for (const function<T>& f : functions<T>) {
    if (wanted == "all" || wanted == f.name) status = check(f, n) && status != 1 ? 0 : 1;
  }
  return status;
}

int run(const std::vector<std::string>& words) {
  const bool doubles = words.size() > 1 && words[1] == "double";
  const std::string wanted = words.size() > 2 ? words[2] : "all";
  const int n = words.size() > 3 ? std::stoi(words[3]) : doubles ? 20 : 1;
  if (words.size() < 2 || words.size() > 4 || n < 1 || (!doubles && words[1] != "float")) return 2;
  std::printf("%s, up to %s\n", words[1].c_str(),
              std::string{sb::isa_name(sb::active_isa())}.c_str());
  const auto count = static_cast<std::uint64_t>(n);
  return doubles ? check_all<double>(wanted, count) : check_all<float>(wanted, count);
}

}  // namespace
}  // namespace math_test

int main(int argc, char** argv) try {
  const int status = math_test::run({argv, argv + argc});
  if (status == 2) std::puts("usage: math_exhaustive float|double [FUNCTION|all] [N]");
  return status;
} catch (const std::exception& failure) {
  std::printf("math_exhaustive: %s\n", failure.what());
  return 2;
}
