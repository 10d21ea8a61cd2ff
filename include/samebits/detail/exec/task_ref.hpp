#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Refers to a task body of any type, which does not throw and outlives the reference.
class task_ref {
 public:
  using function = void(const void* body, std::size_t task) noexcept;

  template <class Body>
  static void call(const void* body, std::size_t task) noexcept {
    (*static_cast<const Body*>(body))(task);
  }

  task_ref(function* run, const void* body) noexcept : body_(body), call_(run) {}

  template <std::invocable<std::size_t> Body>
  explicit task_ref(const Body& body) noexcept : task_ref(call<Body>, &body) {}

  void operator()(std::size_t task) const noexcept { call_(body_, task); }

 private:
  const void* body_;
  function* call_;
};

}  // namespace samebits::SAMEBITS_DETAIL
