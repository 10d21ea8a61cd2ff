// The overlapped while_loop on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/while_loop/window.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What `body()` throws, or null.
template <class Body>
std::exception_ptr exception_of(const Body& body) noexcept {
#if defined(__cpp_exceptions)
  try {
    body();
  } catch (...) {
    return std::current_exception();
  }
#else
  body();
#endif
  return nullptr;
}

/// Keeps each work part's result, or its exception, until its turn to commit.
template <class Result, class Work, class Loop>
class loop_results final : public loop_window<> {
 public:
  loop_results(const Work& produce, Loop& loop, std::size_t slots, bool on_arrival)
      : loop_window(slots, loop.limit(), on_arrival),
        produce_(produce),
        loop_(loop),
        slots_(slots) {}

  /// Call when the loop has ended.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct outcome {
    std::optional<Result> result;
    std::exception_ptr failure;
  };

  void work(std::size_t slot, std::size_t iteration) noexcept override {
    outcome& mine = slots_[slot];
    mine.failure = detail::exception_of([&] { mine.result.emplace(produce_(iteration)); });
  }

  bool commit(std::size_t slot, std::size_t iteration) noexcept override {
    outcome& due = slots_[slot];
    bool goes_on = false;
    failure_ = due.failure ? due.failure : detail::exception_of([&] {
      loop_.advance(iteration, std::move(*due.result));
      due.result.reset();
      goes_on = loop_.goes_on();
    });
    return goes_on;
  }

  const Work& produce_;
  Loop& loop_;
  std::vector<outcome> slots_;
  std::exception_ptr failure_;
};

/// Runs `loop`, whose first iteration is due, to its end.
template <class Stream, class Work, class Loop>
void overlap(const executor& on, const Stream& stream, const Work& work, Loop& loop,
             std::size_t width, bool on_arrival) {
  static_assert(std::invocable<const Work&, std::size_t, Stream>,
                "samebits: the work part must take a std::size_t index and an rng, and be const: "
                "calls overlap, so it cannot be a mutable lambda");
  using result = std::remove_cvref_t<std::invoke_result_t<const Work&, std::size_t, Stream>>;
  static_assert(std::move_constructible<result>,
                "samebits: the work part must return a movable value, for the commit to take");
  const auto produce = [&](std::size_t i) -> result {
    return work(std::size_t{i}, stream.child(i));
  };
  if (width == 1 || on.concurrency() == 1) {
    do {
      loop.advance(loop.trips(), produce(loop.trips()));
    } while (loop.goes_on());
    return;
  }
  loop_results<result, decltype(produce), Loop> window{produce, loop, width, on_arrival};
  if (on.is_hostile()) {
    window.step(on);
  } else {
    window.slide(on);
  }
  window.rethrow();
}

}  // namespace samebits::SAMEBITS_DETAIL
