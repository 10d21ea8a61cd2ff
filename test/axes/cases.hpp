// The calls over axes beside the references, on any platform.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/statistics.hpp>

#include "axes/problems.hpp"
#include "reference/axes.hpp"
#include "reference/scan.hpp"
#include "reference/statistics.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace axes_test {

template <class Stored>
using value_t = sb::arithmetic_t<Stored>;

/// Seeds choose among ordinary values, nearly constant ones, tiny and huge ones, and edges and
/// ties.
template <class Stored, class T = value_t<Stored>>
std::vector<T> values_for(std::size_t count, std::uint64_t seed) {
  std::vector<T> x = test::order_sensitive<T>(count, seed);
  test::dice roll{seed};
  if constexpr (std::is_floating_point_v<T>) {
    const std::vector<T> edges = test::edge_values<T>();
    const std::uint64_t top = 2 * test::special<T>::bias;
    if (seed % 8 == 1) x = test::near_one<T>(count, seed);
    if (seed % 8 == 2) x = test::tiny<T>(count, seed);
    if (seed % 8 == 3) x = test::with_exponents<T>(count, seed, top - 1, top);
    for (T& value : x) {
      if (seed % 8 == 4) value = test::from_bits<T>(test::special<T>::one + roll.below(3));
      if (seed % 8 == 5 && roll.below(50) == 0) value = edges[roll.below(edges.size())];
      if (seed % 8 == 6) value = edges[roll.below(2)];
      value = T(Stored(value));
    }
  } else if (seed % 4 == 1) {
    for (T& value : x)
      value = static_cast<T>(sb::detail::lowest<T> + static_cast<T>(roll.below(3)));
  } else if (seed % 4 == 2) {
    for (T& value : x)
      value = static_cast<T>(sb::detail::highest<T> - static_cast<T>(2 * roll.below(2)));
  }
  return x;
}

/// A problem's values on a platform, and its lines for the references.
template <class Stored, class Platform>
class trial {
 public:
  using value = value_t<Stored>;
  using line = std::vector<value>;
  using context = decltype(std::declval<Platform>().context());
  using input = sb::tensor_view<const Stored>;

  trial(const Platform& on, const problem& p, std::uint64_t seed)
      : on_(on),
        p_(p),
        places_(p.lines()),
        of_x_(p.of_x()),
        of_out_(p.of_out()),
        values_(values_for<Stored>(p.size(), seed)),
        x_(on.array(of_x_.laid_out<Stored>(values_))),
        name_(p.name() + "seed " + std::to_string(seed)) {}

  [[nodiscard]] bool has_elements() const { return !values_.empty(); }

  template <class Out = Stored>
  [[gnu::noinline]] void reduces(
      const char* what,
      std::type_identity_t<void (*)(const context&, input, const axis_list&, sb::tensor_view<Out>)>
          call,
      std::type_identity_t<value_t<Out> (*)(const line&)> of_line) const {
    std::vector<value_t<Out>> expected(places_.size());
    for (std::size_t i = 0; i < places_.size(); ++i) {
      expected[i] = of_line(reference::picked(values_, places_[i]));
    }
    auto out = on_.array(of_out_.laid_out<Out>(std::vector<value_t<Out>>{}));
    call(on_.context(), of_x_.view(x_), p_.axes, of_out_.view(out));
    report(what, test::difference(on_.read(out), of_out_.laid_out<Out>(expected)));
  }

  /// Along the problem's one axis, to a row-major `out` and in place.
  [[gnu::noinline]] void scans(const char* what,
                               void (*call)(const context&, input, std::ptrdiff_t,
                                            sb::tensor_view<Stored>),
                               line (*of_line)(const line&)) const {
    line expected(values_.size());
    for (const sizes& places : places_) {
      const line prefixes = of_line(reference::picked(values_, places));
      for (std::size_t i = 0; i < places.size(); ++i) expected[places[i]] = prefixes[i];
    }
    const storage plain{p_.shape, {}, 0};
    for (const storage* to : {&plain, &of_x_}) {
      auto out = to == &plain ? on_.array(plain.laid_out<Stored>(line{})) : x_;
      call(on_.context(), to == &plain ? of_x_.view(x_) : input{of_x_.view(out)}, p_.axes[0],
           to->view(out));
      report(what, test::difference(on_.read(out), to->laid_out<Stored>(expected)));
    }
  }

 private:
  void report(const char* what, const std::string& difference) const {
    CHECK_MESSAGE(difference == "", std::string{what}, " of ", name_);
  }

  const Platform& on_;
  const problem& p_;
  std::vector<sizes> places_;
  storage of_x_;
  storage of_out_;
  line values_;
  decltype(Platform::array(std::vector<Stored>{})) x_;
  std::string name_;
};

#define AXES_CALL(name, ...)                                     \
  [](const auto& ctx, auto x, const axis_list& axes, auto out) { \
    sb::name(ctx, x, axes, out __VA_OPT__(, ) __VA_ARGS__);      \
  }

template <class T>
std::vector<T> magnitudes(std::vector<T> x) {
  for (T& value : x) value = std::abs(value);
  return x;
}

template <class Trial, class Line = typename Trial::line, class T = typename Trial::value>
void check_statistics(const Trial& t) {
  static constexpr reference::statistics<T> of;
  t.reduces("sum", AXES_CALL(axis_sum), [](const Line& x) { return reference::tree_sum(x); });
  t.reduces("mean", AXES_CALL(axis_mean), [](const Line& x) { return of.mean(x); });
  t.reduces("variance", AXES_CALL(axis_variance, 1),
            [](const Line& x) { return of.variance(x, 1); });
}

template <class Trial, class Line = typename Trial::line, class T = typename Trial::value>
void check_norms(const Trial& t) {
  static constexpr reference::statistics<T> of;
  t.reduces("norm", AXES_CALL(axis_norm), [](const Line& x) { return of.norm(x); });
  t.reduces("1-norm", AXES_CALL(axis_norm, sb::norm_order::one),
            [](const Line& x) { return reference::tree_sum(magnitudes(x)); });
  t.reduces("infinity norm", AXES_CALL(axis_norm, sb::norm_order::infinity), [](const Line& x) {
    return reference::tree_reduce(magnitudes(x), T{0}, reference::maximum{});
  });
  t.reduces("logsumexp", AXES_CALL(axis_logsumexp), [](const Line& x) { return of.logsumexp(x); });
}

template <class Trial, class Line = typename Trial::line, class T = typename Trial::value>
void check_product(const Trial& t) {
  t.reduces("product", AXES_CALL(axis_product),
            [](const Line& x) { return reference::tree_reduce(x, T{1}, reference::multiplies{}); });
}

template <class Trial, class Line = typename Trial::line>
void check_extremes(const Trial& t) {
  using reference::maximum, reference::minimum, reference::position_of;
  if (!t.has_elements()) return;
  t.reduces("min", AXES_CALL(axis_min),
            [](const Line& x) { return reference::tree_reduce(x, x[0], minimum{}); });
  t.reduces("max", AXES_CALL(axis_max),
            [](const Line& x) { return reference::tree_reduce(x, x[0], maximum{}); });
  t.template reduces<std::int32_t>("argmin", AXES_CALL(axis_argmin), [](const Line& x) {
    return static_cast<std::int32_t>(position_of<minimum>(x));
  });
  t.template reduces<std::int32_t>("argmax", AXES_CALL(axis_argmax), [](const Line& x) {
    return static_cast<std::int32_t>(position_of<maximum>(x));
  });
}

template <class Trial, class Line = typename Trial::line,
          class Total = reference::total_t<typename Trial::value>>
void check_integers(const Trial& t) {
  t.template reduces<Total>("sum", AXES_CALL(axis_sum), [](const Line& x) {
    return reference::tree_sum(reference::addends(x));
  });
  t.template reduces<double>("mean", AXES_CALL(axis_mean),
                             [](const Line& x) { return reference::integer_mean(x); });
  check_extremes(t);
}

template <class Context>
auto exactly(const Context& ctx) {
  return sb::context<sb::philox4x32, sb::exact, typename Context::schedule_type>{0, ctx.schedule()};
}

template <class Trial, class Line = typename Trial::line, class T = typename Trial::value>
void check_exact(const Trial& t) {
  t.reduces(
      "exact sum",
      [](const auto& ctx, auto x, const axis_list& axes, auto out) {
        sb::axis_sum(exactly(ctx), x, axes, out);
      },
      [](const Line& x) { return reference::exact_sum(x); });
  t.reduces(
      "exact variance",
      [](const auto& ctx, auto x, const axis_list& axes, auto out) {
        sb::axis_variance(exactly(ctx), x, axes, out);
      },
      [](const Line& x) { return reference::statistics<T>{true}.variance(x); });
}

template <class Op, class Reference, class Trial, class Line = typename Trial::line,
          class T = typename Trial::value>
void check_scans(const Trial& t) {
  t.scans(
      "inclusive scan",
      [](const auto& ctx, auto x, std::ptrdiff_t axis, auto out) {
        sb::axis_inclusive_scan(ctx, x, axis, out, Op{});
      },
      [](const Line& x) { return reference::inclusive_scan<T>(x, Reference{}); });
  t.scans(
      "exclusive scan",
      [](const auto& ctx, auto x, std::ptrdiff_t axis, auto out) {
        sb::axis_exclusive_scan(ctx, x, axis, out, typename decltype(out)::value_type(T{3}), Op{});
      },
      [](const Line& x) { return reference::exclusive_scan<T>(x, T{3}, Reference{}); });
}

/// The same tensor with one axis, if it has any.
inline std::vector<problem> for_scans(const std::vector<problem>& problems) {
  std::vector<problem> along;
  for (problem p : problems) {
    if (p.shape.empty()) continue;
    p.axes = {p.axes.size() == 0 ? -1 : p.axes[0]};
    along.push_back(p);
  }
  return along;
}

/// The chosen problems, empty ones, and so many random ones.
inline std::vector<problem> problems(std::size_t trials, std::size_t work, std::uint64_t seed = 0) {
  std::vector<problem> all = chosen_problems();
  all.insert(all.end(), {{{3, 0}, {1}}, {{0, 3}, {1}}, {{2, 0, 2}, {0, 1}, {}, 1, true}});
  for (std::size_t i = 0; i < trials; ++i) all.push_back(random_problem(seed * trials + i, work));
  return all;
}

}  // namespace axes_test
