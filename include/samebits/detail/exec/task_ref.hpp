#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Refers to a task body of any type, which does not throw and outlives the reference.
class task_ref {
 public:
  template <std::invocable<std::size_t> Body>
  explicit task_ref(const Body& body) noexcept
      : body_(&body), call_([](const void* erased, std::size_t task) noexcept {
          (*static_cast<const Body*>(erased))(task);
        }) {}

  void operator()(std::size_t task) const noexcept { call_(body_, task); }

 private:
  const void* body_;
  void (*call_)(const void*, std::size_t) noexcept;
};

}  // namespace samebits::SAMEBITS_DETAIL
