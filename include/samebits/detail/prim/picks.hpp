// Integers that pick rows or columns, such as tokens and labels.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The picks that are called `name` choose among `limit` `things`.
struct pick_limit {
  const char* name;
  std::size_t limit;
  const char* things;
};

template <integer Index>
struct pick_fault {
  pick_limit among;
  std::size_t position;
  Index pick;

  [[noreturn]] void raise(const char* call) const {
    fail(call, among.name, "[", position, "] is ", pick, ", but there are ", among.limit, " ",
         among.things);
  }
};

template <integer Index>
struct pick_rule {
  const Index* picks;
  pick_limit among;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t i) const noexcept {
    return is_negative(picks[i]) || to_uint64(picks[i]) >= among.limit;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE pick_fault<Index> fault_at(std::size_t i) const noexcept {
    return {among, i, picks[i]};
  }
};

/// What a kernel asks before it follows a pick, as the device's check is only enqueued.
struct pick_verdict {
  const unsigned long long* fault = nullptr;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool failed() const noexcept {
    return fault != nullptr && *fault != 0;
  }
};

/// Checks `count` picks, and calls `use(verdict)`.
template <integer Index, class Use>
void with_checked(const executor& on, const pick_rule<Index>& rule, std::size_t count,
                  const Use& use) {
  for (std::size_t i = 0; i < count; ++i) {
    if (rule.broken_at(i)) rule.fault_at(i).raise(on.call());
  }
  use(pick_verdict{});
}

}  // namespace samebits::SAMEBITS_DETAIL
