#pragma once

#include <samebits/core/config.hpp>
#include <samebits/detail/platform/fp_mode.hpp>

namespace samebits {

/// Puts this thread in the default floating-point mode (round to nearest, subnormals kept, traps
/// masked) and restores the previous mode at the end of the scope.
///
/// Bulk calls do this themselves. Scalar host code needs it after `fesetround`. Flushing reaches
/// only plain arithmetic, and `strict<T>` off its guarded path. A compiler may move either out of
/// the scope if it is between local variables; docs/strict.md has the rule, under "Flushing".
class fp_scope {
 public:
  SAMEBITS_API fp_scope() noexcept : saved_(detail::fp_mode::current()) {
    detail::fp_mode{}.replace(saved_);
  }
  // Inlined, its branches would let the compiler put off the scope's arithmetic until after them.
  [[gnu::noinline]] SAMEBITS_API ~fp_scope() { saved_.replace(detail::fp_mode::current()); }

  fp_scope(const fp_scope&) = delete;
  fp_scope& operator=(const fp_scope&) = delete;

 private:
  detail::fp_mode saved_;
};

namespace SAMEBITS_DETAIL {

template <class Body>
[[gnu::noinline]] auto call_out_of_line(const Body& body) -> decltype(body()) {
  asm volatile("");  // a call without side effects could move too
  return body();
}

/// Runs `body` in the default mode. Compilers move plain arithmetic across a change of mode, but
/// not out of a call.
template <class Body>
auto in_default_mode(const Body& body) -> decltype(body()) {
  const fp_scope scope;
  return call_out_of_line(body);
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
