// One schedule type for every variation, so that the function under test is compiled once.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <samebits/detail/audit/relay.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/schedule/schedule.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

namespace samebits::audit {

/// One way in which a run differs from the first, which is on one thread and in order.
struct variation {
  enum class kind : std::uint8_t {
    repeat,           ///< in no way
    instruction_set,  ///< `number` is the `isa`
    threads_in_turn,  ///< `number` threads share the tasks, which still run in order
    reversed,         ///< the last task runs first
    shuffled,         ///< `shuffled{number}`
    threads_at_once,  ///< `threads{number}`
  };

  kind what = kind::repeat;
  std::size_t number = 0;

  SAMEBITS_API friend bool operator==(const variation&, const variation&) = default;
};

/// Runs tasks as a `variation` says. Like `shuffled`, it has even small inputs cut into many tasks.
class varied_schedule {
  using kind = variation::kind;

 public:
  SAMEBITS_API varied_schedule() = default;

  SAMEBITS_API explicit varied_schedule(const variation& how) : how_(how) {
    if (how.what == kind::threads_in_turn) relay_ = std::make_shared<detail::relay>(concurrency());
  }

  template <std::invocable<std::size_t> Body>
  SAMEBITS_API void for_each(std::size_t tasks, Body&& body) const {
    detail::guarded_loop(body, [&](detail::task_ref task) { run(tasks, task); });
  }

  [[nodiscard]] SAMEBITS_API std::size_t concurrency() const {
    if (how_.what == kind::shuffled) return shuffled{how_.number}.concurrency();
    const bool many = how_.what == kind::threads_in_turn || how_.what == kind::threads_at_once;
    return many ? threads{how_.number}.concurrency() : 1;
  }

 private:
  SAMEBITS_API void run(std::size_t tasks, detail::task_ref body) const {
    if (how_.what == kind::threads_in_turn) {
      relay_->run(tasks, body);
    } else if (how_.what == kind::shuffled) {
      shuffled{how_.number}.for_each(tasks, body);
    } else if (how_.what == kind::threads_at_once) {
      threads{how_.number}.for_each(tasks, body);
    } else {
      for (std::size_t i = 0; i < tasks; ++i) body(how_.what == kind::reversed ? tasks - 1 - i : i);
    }
  }

  variation how_;
  std::shared_ptr<detail::relay> relay_;
};

}  // namespace samebits::audit

template <>
inline constexpr bool samebits::detail::is_hostile_schedule<samebits::audit::varied_schedule> =
    true;
