// What both forms of while_loop do on the state's side: count, ask the condition, check shapes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/loop_options.hpp>
#include <samebits/core/error.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many tensors `T` is, or holds in tuples, pairs and arrays.
template <class T>
inline constexpr std::size_t tensors_in = shaped<T> ? 1 : 0;

template <class... Parts>
inline constexpr std::size_t tensors_in<std::tuple<Parts...>> =
    (tensors_in<std::remove_cvref_t<Parts>> + ... + 0);

template <class First, class Second>
inline constexpr std::size_t tensors_in<std::pair<First, Second>> =
    tensors_in<std::tuple<First, Second>>;

template <class T, std::size_t Count>
inline constexpr std::size_t tensors_in<std::array<T, Count>> =
    Count * tensors_in<std::remove_cv_t<T>>;

/// Where a part lies in the state, as in "state[1][0]".
struct state_path {
  const state_path* parent = nullptr;
  std::size_t index = 0;

  [[nodiscard]] std::string text() const {
    return parent == nullptr ? "state" : parent->text() + "[" + std::to_string(index) + "]";
  }
};

/// Calls `visit(tensor, path)` for each of those tensors, in order.
template <class T, class Visit>
void visit_tensors([[maybe_unused]] const T& part, [[maybe_unused]] const state_path& path,
                   [[maybe_unused]] const Visit& visit) {
  if constexpr (shaped<T>) {
    visit(part, path);
  } else if constexpr (tensors_in<T> != 0) {
    std::apply(
        [&](const auto&... parts) {
          std::size_t index = 0;
          (detail::visit_tensors(parts, state_path{&path, index++}, visit), ...);
        },
        part);
  }
}

/// Holds the declared tensors to their invariants, and the others to their first shapes.
template <class State>
class shape_watch {
 public:
  shape_watch(const State& state, const std::vector<shape_invariant>& declared)
      : state_(state), declared_(declared) {
    for (const shape_invariant& invariant : declared_) invariant.enter();
    for_undeclared(
        [](const loop_shape& now, loop_shape& first, const state_path&) { first = now; });
  }

  void check(std::size_t iteration) {
    for (const shape_invariant& invariant : declared_) invariant.check(iteration);
    for_undeclared([&](const loop_shape& now, const loop_shape& first, const state_path& path) {
      if (!first.admits(now)) {
        fail(loop_call, "iteration ", iteration, " changed the shape of ", path.text(), " from ",
             first.text(), " to ", now.text(),
             "; to allow that, declare the dimension dynamic in shape_invariants");
      }
    });
  }

 private:
  template <class Use>
  void for_undeclared(const Use& use) {
    loop_shape* first = first_.data();
    detail::visit_tensors(state_, state_path{}, [&](const auto& tensor, const state_path& path) {
      if (!is_declared(__builtin_addressof(tensor))) {
        loop_shape now;
        now.assign(tensor.shape());
        use(now, *first, path);
      }
      ++first;
    });
  }

  [[nodiscard]] bool is_declared(const void* tensor) const noexcept {
    bool found = false;
    for (const shape_invariant& invariant : declared_) found |= invariant.variable_ == tensor;
    return found;
  }

  const State& state_;
  const std::vector<shape_invariant>& declared_;
  std::array<loop_shape, tensors_in<State>> first_{};
};

/// Calls `f(arguments..., index)`, or without the index if `f` does not take it.
template <class F, class... Arguments>
decltype(auto) call_with_index(F& f, [[maybe_unused]] std::size_t index, Arguments&&... arguments) {
  if constexpr (std::invocable<F&, Arguments..., std::size_t>) {
    return f(std::forward<Arguments>(arguments)..., std::size_t{index});
  } else {
    return f(std::forward<Arguments>(arguments)...);
  }
}

/// The state of a running loop. One thread uses it at a time.
template <class State, class Condition, class Update>
class loop_state {
  static_assert(!std::is_const_v<State>,
                "samebits: while_loop updates the state in place, so it cannot be const");

 public:
  loop_state(State& state, Condition& condition, Update& update, const loop_options& options)
      : state_(state),
        condition_(condition),
        update_(update),
        limit_(options.max_iterations),
        shapes_(state, options.shape_invariants) {}

  [[nodiscard]] std::size_t trips() const noexcept { return trips_; }
  [[nodiscard]] std::size_t limit() const noexcept { return limit_; }

  /// Whether another iteration is due. Ask once for each.
  [[nodiscard]] bool goes_on() {
    return trips_ < limit_ &&
           static_cast<bool>(detail::call_with_index(condition_, trips_, std::as_const(state_)));
  }

  /// Runs the body, or commits the result of iteration `index`.
  template <class... Result>
  void advance(std::size_t index, Result&&... result) {
    static_assert(std::is_void_v<decltype(detail::call_with_index(
                      update_, index, state_, std::forward<Result>(result)...))>,
                  "samebits: a loop's body or commit takes the state by reference, updates it, "
                  "and returns nothing");
    detail::call_with_index(update_, index, state_, std::forward<Result>(result)...);
    shapes_.check(index);
    ++trips_;
  }

 private:
  State& state_;
  Condition& condition_;
  Update& update_;
  std::size_t limit_;
  std::size_t trips_ = 0;
  shape_watch<std::remove_const_t<State>> shapes_;
};

}  // namespace samebits::SAMEBITS_DETAIL
