// What sort, argsort and top_k share: the checks before an executor gets its job.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/ops/sort/definition.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// An argument whose last axis makes its rows, or an output that the call does not have.
struct row_argument : erased_tensor {
  const char* name = nullptr;
  std::uint64_t greatest = highest<std::uint64_t>;  ///< of the positions that it can hold

  row_argument() = default;

  template <class T>
  [[gnu::noinline]] row_argument(const char* call, const tensor_view<T>& view, const char* called)
      : erased_tensor(detail::to_read(view)), name(called) {
    if constexpr (integer<T>) greatest = highest<std::remove_const_t<T>>;
    if (rank() == 0) fail(call, name, " has no axis");
  }

  [[nodiscard]] std::size_t length() const noexcept { return shape[rank() - 1]; }

  /// The shape in which each row is one element.
  [[nodiscard]] per_axis<> without_rows() const noexcept {
    per_axis<> outer = shape;
    outer[rank() - 1] = 1;
    return outer;
  }

  [[nodiscard]] untyped_rows rows() const noexcept {
    if (!has_value()) return {};
    return {static_cast<std::byte*>(to_write().data), bytes, strides[rank() - 1] * bytes};
  }

  void check_length(const char* call, std::size_t most) const {
    if (length() > most) {
      fail(call, "a row of ", name, " has ", length(), " elements, and the limit is ", most);
    }
  }

  /// For an output of positions in the rows of `input`.
  void check_holds_positions(const char* call, const row_argument& input) const {
    if (input.length() != 0 && input.length() - 1 > greatest) {
      fail(call, "a row of ", input.name, " has ", input.length(), " elements, but ", name,
           " holds positions only up to ", greatest);
    }
  }
};

/// With both outputs it is a `top_k`, whose rows may be shorter than the input's.
template <class Executor>
[[gnu::noinline]] sort_job checked_sort_job(const Executor& on, const row_argument& keys,
                                            const row_argument& values,
                                            const row_argument& positions, key_format format) {
  const char* const call = on.call();
  keys.check_length(call, highest<std::uint32_t>);
  const bool has_both = values.has_value() && positions.has_value();
  const std::size_t kept = has_both ? values.length() : keys.length();
  if (kept > keys.length()) {
    fail(call, "a row of values has ", kept, " elements, but one of rows has only ", keys.length());
  }
  per_axis<> shape = keys.shape;
  shape[shape.size() - 1] = kept;
  tensor_arguments all{on};
  all.input(keys, keys.name);
  if (positions.has_value()) {
    all.output(values, values.name, shape);
    all.output(positions, positions.name, shape);
    positions.check_holds_positions(call, keys);
  } else {
    all.output_in_place(values, values.name, shape);
  }
  return {
      {walk_order::memory, keys.without_rows(), keys.strides, values.strides, positions.strides},
      keys.length(),
      kept,
      format,
      keys.rows(),
      values.rows(),
      positions.rows()};
}

/// The input of a call, which knows what its outputs may hold.
template <class T>
class sort_input {
  using stored = own_t<std::remove_const_t<T>>;
  static_assert(convertible_number<stored>,
                "samebits: sort, argsort and top_k take reals, 16-bit floats or integers; for "
                "other elements, argsort a key of each, and gather");

 public:
  template <class Executor>
  sort_input(const Executor& on, const tensor_view<T>& keys, const char* name, bool descending)
      : keys_(on.call(), keys, name), format_(key_format::of<plain_t<stored>>(descending)) {}

  template <class Executor, class Value>
  static row_argument values(const Executor& on, const tensor_view<Value>& out, const char* name) {
    static_assert(std::same_as<own_t<Value>, stored>,
                  "samebits: the sorted values must be writable, and have the input's type");
    return {on.call(), out, name};
  }

  template <class Executor, class Position>
  static row_argument positions(const Executor& on, const tensor_view<Position>& out,
                                const char* name) {
    static_assert(integer<Position> && !std::is_const_v<Position>,
                  "samebits: the positions must be writable integers");
    return {on.call(), out, name};
  }

  template <class Executor>
  void run(const Executor& on, const row_argument& values, const row_argument& positions) const {
    const sort_job job = checked_sort_job(on, keys_, values, positions, format_);
    if (job.rows.size() != 0 && job.kept != 0) run_sort(on, job, std::type_identity<key_for<T>>{});
  }

 private:
  row_argument keys_;
  key_format format_;
};

}  // namespace samebits::SAMEBITS_DETAIL
