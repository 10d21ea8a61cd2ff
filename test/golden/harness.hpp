// Golden cases pin the library's answers. The same cases run under every compiler, flag
// set, floating-point mode and instruction set, and on the device, so they:
//
//   - make their inputs with integer arithmetic (support/data.hpp), or from literals;
//   - reach contexts and memory through a `platform`;
//   - compute with SAMEBITS_HOST_DEVICE functors, not lambdas;
//   - put an fp_scope around scalar calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/core/fp_scope.hpp>

#include "reference/xxh64.hpp"
#include "support/bits.hpp"

namespace golden {

/// Where the cases run: `platform<samebits::threads, std::vector>`, or
/// `platform<samebits::cuda_grid, thrust::device_vector>`.
template <class Schedule, template <class...> class Array>
class platform {
 public:
  platform() = default;

  /// With `confirm`, each pinned value is also computed from the reference, if the build defines
  /// SAMEBITS_GOLDEN_REFERENCE: its flags must leave the references' arithmetic alone.
  explicit platform(const Schedule& how, bool confirm = false) : how_(how), confirm_(confirm) {}

  template <class Engine = samebits::philox4x32, class Reduction = samebits::fixed_tree>
  [[nodiscard]] samebits::context<Engine, Reduction, Schedule> context(
      std::uint64_t seed = 0) const {
    return samebits::context<Engine, Reduction, Schedule>{seed, how_};
  }

  /// A copy of `values` where the contexts can reach it.
  template <class T>
  [[nodiscard]] static Array<T> array(const std::vector<T>& values) {
    return Array<T>(values);
  }

  template <class T>
  [[nodiscard]] static Array<T> zeros(std::size_t count) {
    return array(std::vector<T>(count));
  }

  template <class T, class... Rest>
  [[nodiscard]] static std::vector<T> read(const Array<T, Rest...>& values) {
    if constexpr (requires { values.data().get(); }) {
      std::vector<T> copied(values.size());
      copy(values.begin(), values.end(), copied.data());  // Thrust's, found by its arguments
      return copied;
    } else {
      return values;
    }
  }

  /// `actual` and `reference()` are each a number, whose bits are pinned, or an array, whose XXH64
  /// is. To add a case, pin 0: the failure gives both values. Change a released one only if it
  /// was wrong.
  template <class Actual, class Reference>
  void check(std::string_view name, std::uint64_t pinned, const Actual& actual,
             [[maybe_unused]] const Reference& reference) {
    ++checks_;
    compare(name, "the library", summary(actual), pinned);
#if defined(SAMEBITS_GOLDEN_REFERENCE)
    if (confirm_) compare(name, "the reference", summary(reference()), pinned);
#endif
  }

  /// For a value that another test confirms, such as one from test/vectors.
  template <class Actual>
  void check(std::string_view name, std::uint64_t pinned, const Actual& actual) {
    ++checks_;
    compare(name, "the library", summary(actual), pinned);
  }

  [[nodiscard]] std::size_t checks() const { return checks_; }

  /// One line for each value that differed.
  [[nodiscard]] const std::string& failures() const { return failures_; }

 private:
  template <class Value>
  static test::pattern summary(const Value& value) {
    if constexpr (requires { value.data().get(); }) {
      return summary(read(value));
    } else if constexpr (requires { value.size(); }) {
      return test::pattern{reference::digest(value)};
    } else {
      return test::bits_of(value);
    }
  }

  [[gnu::noinline]] void compare(std::string_view name, const char* source, test::pattern actual,
                                 std::uint64_t pinned) {
    if (actual == pinned) return;
    failures_.append(name).append(": ").append(source).append(" gives ").append(actual.text());
    failures_.append(", not ").append(test::pattern{pinned}.text()).append("\n");
  }

  Schedule how_{};
  bool confirm_ = false;
  std::size_t checks_ = 0;
  std::string failures_;
};

}  // namespace golden
