#pragma once

#include <memory>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/mpi/communicator.hpp>
#include <samebits/detail/mpi/sum_call.hpp>
#include <samebits/mpi/layout.hpp>

namespace samebits::mpi {

/// A sum whose messages are under way. They move on whenever this rank is in `test`, in `wait`, or
/// in another call that waits on the same communicator. The destructor waits, and drops the result.
template <class Result>
class [[nodiscard]] request {
 public:
  /// One with nothing to wait for.
  SAMEBITS_API request() = default;

  SAMEBITS_API request(request&&) noexcept = default;
  SAMEBITS_API request& operator=(request&&) noexcept = default;
  SAMEBITS_API ~request() = default;

  /// Whether `wait` would return at once.
  [[nodiscard]] SAMEBITS_API bool test() { return checked("mpi::request::test").test(); }

  /// Gives the result, once, or raises the error of any rank.
  [[nodiscard]] SAMEBITS_API Result wait() {
    checked("mpi::request::wait");
    return std::exchange(call_, nullptr)->wait();
  }

 private:
  friend struct detail::mpi_access;

  SAMEBITS_API explicit request(std::unique_ptr<detail::awaited<Result>> call) noexcept
      : call_(std::move(call)) {}

  SAMEBITS_API detail::awaited<Result>& checked(const char* call) const {
    if (call_ == nullptr) {
      detail::fail(call, "the request is empty: it was not started, or has given its result");
    }
    detail::check_running(call);
    return *call_;
  }

  std::unique_ptr<detail::awaited<Result>> call_;
};

}  // namespace samebits::mpi
