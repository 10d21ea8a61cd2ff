#pragma once

#include <mutex>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/simd/isa.hpp>

namespace samebits::program_state {

SAMEBITS_PROGRAM_WIDE std::mutex isa_turn;
SAMEBITS_PROGRAM_WIDE thread_local int isa_scopes = 0;  // the outermost holds the turn

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

/// Lets its owner move the program's instruction-set limit, and then puts that back. Owners on
/// different threads take turns, so that none saves another's passing limit.
class isa_scope {
 public:
  isa_scope() : turn_(take_turn()), saved_(program_state::isa_limit.load()) {}
  ~isa_scope() {
    limit_isa(saved_);
    --program_state::isa_scopes;
  }

  isa_scope(const isa_scope&) = delete;
  isa_scope& operator=(const isa_scope&) = delete;

  /// The sets that were usable at the start, the widest first.
  [[nodiscard]] std::vector<isa> sets() const {
    std::vector<isa> usable;
    for (const isa set : all_isas) {
      if (set <= saved_ && isa_available(set)) usable.insert(usable.begin(), set);
    }
    return usable;
  }

 private:
  static std::unique_lock<std::mutex> take_turn() {
    if (program_state::isa_scopes++ != 0) return {};
    return std::unique_lock{program_state::isa_turn};
  }

  std::unique_lock<std::mutex> turn_;
  isa saved_;
};

}  // namespace samebits::SAMEBITS_DETAIL
