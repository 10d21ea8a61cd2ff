// What stands between an algorithm and a host schedule.
//
// A public call makes an `executor_for` its context, turns its ranges into views with it, checks
// them, and calls a function that takes the executor first. An operation's host.hpp has that
// function for this class, and its device.cuh has an overload for `cuda_executor`.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <new>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/schedule/schedule.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The least work worth a task, in elements: for kernels, and for a user's callable.
inline constexpr std::size_t kernel_grain = 16384;
inline constexpr std::size_t callable_grain = 4096;

/// Refers to a host schedule of any type, so that an algorithm is built once for all of them. It
/// is a schedule itself, for code that keeps a context without its type.
class executor {
 public:
  /// Runs the tasks in order on this thread.
  constexpr explicit executor(const char* call = "") noexcept : call_(call) {}
  constexpr executor(const sequential& /*how*/, const char* call) noexcept : call_(call) {}
  constexpr executor(const executor& other, const char* call) noexcept
      : how_(other.how_), kind_(other.kind_), call_(call) {}

  template <host_schedule S>
  executor(const S& how, const char* call) noexcept
      : how_(__builtin_addressof(how)), kind_(&kind_of<S>), call_(call) {}

  /// The name of the public call, for messages.
  [[nodiscard]] const char* call() const noexcept { return call_; }

  /// For the work inside a task.
  [[nodiscard]] executor alone() const noexcept { return executor{call_}; }

  template <indexed_range Range>
  [[nodiscard]] auto view(Range& range, const char* /*name*/) const -> decltype(view_of(range)) {
    static_assert(!reaches_device_memory<begin_t<Range>>(),
                  "samebits: this range is in device memory, but the context runs on the host; use "
                  "a context with samebits::cuda_grid, or copy the range to the host");
    return view_of(range);
  }

  /// Refuses a matrix or tensor that is known to lie where the schedule cannot touch it.
  template <class View>
  void check_reachable(const View& array, const char* name) const {
    if (array.is_device_only() && !array.empty()) {
      fail(call_, name,
           " is in device memory, but the context runs on the host; use a context with "
           "samebits::cuda_grid, or copy the matrix to the host");
    }
  }

  /// Host calls have finished when they return.
  void synchronize() const noexcept {}

  /// Whether the schedule wants even small inputs cut into many tasks.
  [[nodiscard]] bool is_hostile() const noexcept { return kind_ != nullptr && kind_->is_hostile; }

  /// How many tasks may run at once: from 1 to 65,536.
  [[nodiscard]] std::size_t concurrency() const {
    if (kind_ == nullptr) return 1;
    return smaller<std::size_t>(larger<std::size_t>(kind_->concurrency(how_), 1), 1U << 16);
  }

  /// How many of `count` elements one task should take: a power of two, or all of them.
  [[nodiscard]] std::size_t chunk_size(std::size_t count, std::size_t grain) const {
    if (is_hostile()) {
      grain = 1;
    } else if (count < 4 * grain) {
      return count;
    }
    const std::size_t team = concurrency();
    return team <= 1 ? count : larger(grain, ceil_power_of_two(count / (8 * team)));
  }

  /// `chunk_size` for writing. Behind a proxy, as in std::vector<bool>, neighbouring elements may
  /// share a word, so one task writes them all.
  template <class Iterator>
  [[nodiscard]] std::size_t output_chunk_size(const range_view<Iterator>& out,
                                              std::size_t grain) const {
    constexpr bool packed = std::same_as<std::iter_value_t<Iterator>, bool> &&
                            !std::is_reference_v<std::iter_reference_t<Iterator>>;
    return packed ? out.size() : chunk_size(out.size(), grain);
  }

  /// For a user's loop, whose iterations may each be long: `grain`, or a multiple of it where that
  /// still leaves each thread 64 tasks. One thread takes all.
  [[nodiscard]] std::size_t loop_chunk_size(std::size_t count, std::size_t grain) const {
    if (is_hostile() || count <= grain) return grain;
    const std::size_t team = concurrency();
    return team <= 1 ? count : grain * larger<std::size_t>(count / grain / (64 * team), 1);
  }

  /// Whether `count` elements are worth sorting so that threads can share them, where one thread
  /// could do without.
  [[nodiscard]] bool gains_from_sorting(std::size_t count) const {
    return chunk_size(count, kernel_grain) < count && (is_hostile() || concurrency() >= 8);
  }

  /// Calls `body(first, size)` on each chunk of [0, count), in the default floating-point mode.
  /// If bodies throw, the lowest chunk's exception reaches the caller, whatever the schedule.
  template <class Body>
  void for_chunks(std::size_t count, std::size_t chunk, const Body& body) const {
    if (count != 0) run_chunks(count, chunk, call_chunk<Body>, &body);
  }

  template <std::invocable<std::size_t> Body>
  void for_each(std::size_t tasks, const Body& body) const {
    for_chunks(tasks, 1, [&](std::size_t task, std::size_t /*one*/) { body(task); });
  }

 private:
  using chunk_function = void(const void* body, std::size_t first, std::size_t size);

  /// No parameter has a private type, as the caller may be a file with other flags.
  struct schedule_kind {
    void (*for_each)(const void* how, std::size_t tasks, task_ref::function*, const void* body);
    std::size_t (*concurrency)(const void* how);
    bool is_hostile;
  };

  template <class S>
  static void each_on(const void* how, std::size_t tasks, task_ref::function* invoke,
                      const void* body) {
    static_cast<const S*>(how)->for_each(tasks, task_ref{invoke, body});
  }

  template <class S>
  static std::size_t concurrency_of(const void* how) {
    return static_cast<std::size_t>(static_cast<const S*>(how)->concurrency());
  }

  template <class S>
  static constexpr schedule_kind kind_of{each_on<S>, concurrency_of<S>, is_hostile_schedule<S>};

  /// Compilers move plain arithmetic across a change of mode, but not out of a call.
  template <class Body>
  [[gnu::noinline]] static void call_chunk(const void* body, std::size_t first, std::size_t size) {
    (*static_cast<const Body*>(body))(first, size);
  }

  void run_chunks(std::size_t count, std::size_t chunk, chunk_function* invoke,
                  const void* body) const {
    const in_loop marker;
    if (count <= chunk) {
      const fp_scope scope;
      invoke(body, 0, count);
    } else {
      share_chunks(count, chunk, invoke, body);
    }
  }

  [[gnu::noinline]] void share_chunks(std::size_t count, std::size_t chunk, chunk_function* invoke,
                                      const void* body) const {
    const auto run = [&](std::size_t task) {
      const fp_scope scope;
      invoke(body, task * chunk, smaller(chunk, count - task * chunk));
    };
    const std::size_t tasks = divide_up(count, chunk);
    if (kind_ == nullptr) {
      for (std::size_t task = 0; task < tasks; ++task) run(task);
      return;
    }
    first_failure failure;
    run_every_task(tasks, [&](std::size_t task) noexcept { failure.run(task, run); });
    failure.rethrow();
  }

  /// If the schedule runs out of memory for its own needs, this thread runs the tasks that are
  /// left, since those that have run may have overwritten the input.
  template <class Body>
  void run_every_task(std::size_t tasks, const Body& body) const {
#if defined(__cpp_exceptions)
    // No algorithm makes more tasks than this for up to 1,024 threads. A user's loop may.
    constexpr std::size_t most_recorded = 8192;
    if (tasks <= most_recorded) {
      bool has_run[most_recorded];
      __builtin_memset(has_run, 0, tasks);
      try {
        hand_over(tasks, [&](std::size_t task) noexcept {
          has_run[task] = true;
          body(task);
        });
      } catch (const std::bad_alloc&) {
        for (std::size_t task = 0; task < tasks; ++task) {
          if (!has_run[task]) body(task);
        }
      }
      return;
    }
#endif
    hand_over(tasks, body);
  }

  template <class Body>
  void hand_over(std::size_t tasks, const Body& body) const {
    kind_->for_each(how_, tasks, task_ref::call<Body>, &body);
  }

  const void* how_ = nullptr;
  const schedule_kind* kind_ = nullptr;
  const char* call_;
};

/// The GPU's schedule specialises it.
template <class Schedule>
struct executor_of {
  using type = executor;
};

template <any_context Context>
using executor_for = typename executor_of<typename Context::schedule_type>::type;

}  // namespace samebits::SAMEBITS_DETAIL
