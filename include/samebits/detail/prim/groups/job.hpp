// What the scattering calls share: the checks before an executor gets its job.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/reduction/policies.hpp>
#include <samebits/reduction/reduction.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Item i of `values` is aimed at item index[i] of `out`. An item is an element of a `range_view`
/// or a row of a `matrix_view`, and `index` is terms.
template <class Index, class Values, class Out>
struct scatter_job {
  Index index;
  Values values;
  Out out;
};

template <class Iterator>
std::size_t items_of(const range_view<Iterator>& view) noexcept {
  return view.size();
}

template <class T>
std::size_t items_of(const matrix_view<T>& view) noexcept {
  return view.rows();
}

template <class View>
struct view_element;
template <class Iterator>
struct view_element<range_view<Iterator>> : std::remove_cv<std::iter_value_t<Iterator>> {};
template <class T>
struct view_element<matrix_view<T>> : std::remove_cv<T> {};

/// The type in which values are added to a view's elements.
template <class View>
using summed_t = working_t<typename view_element<View>::type>;

struct index_fault {
  std::size_t position;
  std::uint64_t index;
  std::size_t cells;
  bool negative;
  bool of_rows;

  [[noreturn]] void raise(const char* call) const {
    if (negative) {
      fail(call, "index[", position, "] is negative: ", static_cast<std::int64_t>(index));
    }
    fail(call, "index[", position, "] is ", index, ", but out has ", cells,
         of_rows ? " rows" : " elements");
  }
};

/// The indices that an output accepts.
struct index_limit {
  std::size_t cells;
  bool of_rows;

  template <class Iterator>
  explicit index_limit(const range_view<Iterator>& out) : cells(out.size()), of_rows(false) {}
  template <class T>
  explicit index_limit(const matrix_view<T>& out) : cells(out.rows()), of_rows(true) {}

  template <integer Index>
  [[nodiscard]] SAMEBITS_HOST_DEVICE bool refuses(Index index) const noexcept {
    return is_negative(index) || to_uint64(index) >= cells;
  }

  template <integer Index>
  [[nodiscard]] SAMEBITS_HOST_DEVICE index_fault fault(std::size_t position,
                                                       Index index) const noexcept {
    return {position, to_uint64(index), cells, is_negative(index), of_rows};
  }
};

template <class Executor, indexed_range Index, class Values, class Out>
auto checked_scatter(const Executor& on, Index& index, const Values& values, const Out& out,
                     const char* item_name) {
  static_assert(integer<element_t<Index>>,
                "samebits: an index is an integer of up to 64 bits; to find cells for other "
                "numbers, use samebits::histogram");
  const auto cells = on.view(index, "index");
  if (cells.size() != items_of(values)) {
    fail(on.call(), "index has ", cells.size(), " elements but values has ", items_of(values),
         item_name);
  }
  check_apart(on.call(), "out", out, "index", cells);
  check_apart(on.call(), "out", out, "values", values);
  const auto terms = terms_of<element_t<Index>>(cells);
  return scatter_job<std::remove_const_t<decltype(terms)>, Values, Out>{terms, values, out};
}

template <class Executor, indexed_range Index, indexed_range Values, writable_range Out>
auto scatter_job_of(const Executor& on, Index& index, Values& values, Out& out) {
  const auto source = read_only(own_view(on.view(values, "values")));
  return checked_scatter(on, index, source, own_view(on.view(out, "out")), "");
}

template <class Executor, class Value, class Out>
void check_rows(const Executor& on, const matrix_view<Value>& values, const matrix_view<Out>& out) {
  static_assert(!std::is_const_v<Out>, "samebits: out is a view of const elements");
  if (values.columns() != out.columns()) {
    fail(on.call(), "values has ", values.columns(), " columns but out has ", out.columns());
  }
  check_distinct_elements(on.call(), "out", out);
  on.check_reachable(values, "values");
  on.check_reachable(out, "out");
}

template <class Executor, indexed_range Index, class Value, class Out>
auto scatter_job_of(const Executor& on, Index& index, const matrix_view<Value>& values,
                    const matrix_view<Out>& out) {
  check_rows(on, values, out);
  return checked_scatter(on, index, read_only(as_own(values)), as_own(out), " rows");
}

template <class T>
auto plain_view(const matrix_view<T>& view) {
  return view.over(plain_view(range_view{view.data(), 0}).begin());
}

/// The view that sums are taken of, or added to. Only a user's reduction could tell one NaN of a
/// strict<T> from another.
template <class Reduction, class View>
auto summed_view(const View& view) {
  if constexpr (builtin_reduction<Reduction>) {
    return plain_view(view);
  } else {
    return view;
  }
}

/// Stops the compilation, and says why, unless a `Value` may be added to an `Out`.
template <class Reduction, class Value, class Out>
consteval bool allowed_addends() noexcept {
  static_assert(convertible_number<Value> && convertible_number<Out>,
                "samebits: scatter_add and histogram add float, double, half, bfloat16, strict<T> "
                "or integers of up to 64 bits");
  static_assert(std::same_as<own_t<plain_t<Value>>, own_t<plain_t<Out>>> ||
                    (real16<Value> && std::same_as<plain_t<Out>, float>) ||
                    (integer<Value> && integer<Out> && sizeof(Value) <= sizeof(Out)),
                "samebits: out must have the type of what is added to it, or a wider one for "
                "integers, or be float for 16-bit values; samebits::transform converts");
  return allowed_reduction<Reduction>();
}

}  // namespace samebits::SAMEBITS_DETAIL
