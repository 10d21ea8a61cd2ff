// The limits of a while_loop, and the shapes that its variables must keep.
//
// A shape has up to 16 sizes. An error names an undeclared tensor by its place, as in state[1][0].
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>

namespace samebits {

/// A tensor of any library: `shape()` gives a range of integers.
template <class T>
concept shaped = requires(const T& x) { x.shape(); } &&
                 requires(decltype(std::declval<const T&>().shape()) sizes) {
                   { +*std::begin(sizes) } -> integer;
                   std::end(sizes);
                 };

/// In a `shape_invariant`, a dimension whose size may change.
inline constexpr std::size_t dynamic_size = detail::highest<std::size_t>;

namespace SAMEBITS_DETAIL {

inline constexpr const char* loop_call = "while_loop";

/// A std::size_t that braces accept from any integer type.
class loop_size {
 public:
  template <integer T>
  constexpr loop_size(T value) : value_(checked_size(loop_call, "a count or size", value)) {}

  constexpr operator std::size_t() const noexcept { return value_; }

 private:
  std::size_t value_;
};

/// A copy of a shape that needs no allocation.
class loop_shape {
 public:
  static constexpr std::size_t max_rank = 16;

  template <class Sizes>
  void assign(const Sizes& sizes) {
    rank_ = 0;
    for (const auto size : sizes) {
      if (rank_ == max_rank) fail(loop_call, "a shape has more than ", max_rank, " dimensions");
      sizes_[rank_++] = loop_size{size};
    }
  }

  /// Whether `other` differs from this only where this is dynamic.
  [[nodiscard]] bool admits(const loop_shape& other) const noexcept {
    if (rank_ != other.rank_) return false;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (sizes_[axis] != dynamic_size && sizes_[axis] != other.sizes_[axis]) return false;
    }
    return true;
  }

  [[nodiscard]] std::string text() const {
    std::string list = "(";
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (axis != 0) list += ", ";
      list += sizes_[axis] == dynamic_size ? "dynamic" : std::to_string(sizes_[axis]);
    }
    return list + ")";
  }

 private:
  std::size_t rank_ = 0;
  std::array<std::size_t, max_rank> sizes_{};
};

template <class State>
class shape_watch;

}  // namespace SAMEBITS_DETAIL

/// Names a tensor of a loop's state, and says which shapes it may take. It refers to the tensor,
/// which may be assigned to but must stay at its address.
class shape_invariant {
 public:
  /// The tensor keeps the shape with which it enters the loop.
  template <shaped Tensor>
  SAMEBITS_API shape_invariant(std::string_view name, Tensor& variable)
      : name_(name),
        variable_(__builtin_addressof(variable)),
        read_([](const void* erased, detail::loop_shape& into) {
          into.assign(static_cast<const Tensor*>(erased)->shape());
        }) {}

  /// The tensor has these sizes throughout, except where one is `dynamic_size`.
  template <shaped Tensor>
  SAMEBITS_API shape_invariant(std::string_view name, Tensor& variable,
                               std::initializer_list<detail::loop_size> sizes)
      : shape_invariant(name, variable) {
    declared_ = true;
    allowed_.assign(sizes);
  }

 private:
  template <class State>
  friend class detail::shape_watch;

  SAMEBITS_API void enter() const {
    read_(variable_, last_);
    if (declared_ && !allowed_.admits(last_)) {
      detail::fail(detail::loop_call, "\"", name_, "\" enters the loop with shape ", last_.text(),
                   ", but its invariant is ", allowed_.text());
    }
  }

  SAMEBITS_API void check(std::size_t iteration) const {
    detail::loop_shape now;
    read_(variable_, now);
    const detail::loop_shape& allowed = declared_ ? allowed_ : last_;
    if (!allowed.admits(now)) {
      detail::fail(detail::loop_call, "iteration ", iteration, " changed the shape of \"", name_,
                   "\" from ", last_.text(), " to ", now.text(), ", but its invariant is ",
                   allowed.text());
    }
    last_ = now;
  }

  std::string name_;
  const void* variable_;
  void (*read_)(const void*, detail::loop_shape&);
  bool declared_ = false;
  detail::loop_shape allowed_;
  mutable detail::loop_shape last_;  // changes with the tensor, and so on one thread at a time
};

/// The last argument of `while_loop`. The counts take any integer type.
struct loop_options {
  /// The loop ends after this many iterations, whatever its condition says.
  detail::loop_size max_iterations = detail::highest<std::size_t>;

  /// For the overlapped form: how many iterations may have begun and not yet been committed.
  detail::loop_size parallel_iterations = 10;

  // NOLINTNEXTLINE(readability-redundant-member-init): lets designated initializers omit it
  std::vector<shape_invariant> shape_invariants{};
};

}  // namespace samebits
