// A back end for any host schedule, so that a long algorithm is built once for all of them.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/backend.hpp>
#include <samebits/detail/exec/task_ref.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Refers to a host schedule of any type. By default it runs tasks in order on this thread.
class any_schedule {
 public:
  constexpr any_schedule() noexcept = default;

  template <host_schedule S>
  explicit any_schedule(const S* how) noexcept
      : how_(how),
        run_([](const void* erased, std::size_t tasks, task_ref body) {
          static_cast<const S*>(erased)->for_each(tasks, body);
        }),
        concurrency_([](const void* erased) {
          return static_cast<std::size_t>(static_cast<const S*>(erased)->concurrency());
        }) {}

  template <class Body>
  void for_each(std::size_t tasks, const Body& body) const {
    if (how_ != nullptr) {
      run_(how_, tasks, task_ref{body});
    } else {
      for (std::size_t task = 0; task < tasks; ++task) body(task);
    }
  }

  [[nodiscard]] std::size_t concurrency() const { return how_ == nullptr ? 1 : concurrency_(how_); }

 private:
  const void* how_ = nullptr;
  void (*run_)(const void*, std::size_t, task_ref) = nullptr;
  std::size_t (*concurrency_)(const void*) = nullptr;
};

class crew {
 public:
  template <host_schedule S>
  explicit crew(const backend<S>& on) noexcept
      : how_(&on.schedule()), call_(on.call()), hostile_(is_hostile_schedule<S>) {}

  /// For the work inside a task.
  [[nodiscard]] crew alone() const noexcept { return crew{call_}; }

  /// It refers to this crew.
  [[nodiscard]] backend<any_schedule> on() const noexcept { return {how_, call_}; }

  [[nodiscard]] std::size_t chunk_size(std::size_t count, std::size_t grain) const {
    return on().chunk_size(count, hostile_ ? 1 : grain);
  }

  /// Whether `count` elements are worth sorting so that threads can share them, where one thread
  /// could do without.
  [[nodiscard]] bool gains_from_sorting(std::size_t count) const {
    return chunk_size(count, kernel_grain) < count && (hostile_ || how_.concurrency() >= 8);
  }

  /// As the back end's, but behind a pointer.
  template <class Body>
  void for_chunks(std::size_t count, std::size_t chunk, const Body& body) const {
    on().for_chunks(count, chunk,
                    chunk_ref{&body, [](const void* erased, std::size_t first, std::size_t size) {
                                (*static_cast<const Body*>(erased))(first, size);
                              }});
  }

 private:
  struct chunk_ref {
    const void* body;
    void (*call)(const void*, std::size_t, std::size_t);

    void operator()(std::size_t first, std::size_t size) const { call(body, first, size); }
  };

  explicit crew(const char* call) noexcept : call_(call) {}

  any_schedule how_;
  const char* call_;
  bool hostile_ = false;
};

}  // namespace samebits::SAMEBITS_DETAIL
