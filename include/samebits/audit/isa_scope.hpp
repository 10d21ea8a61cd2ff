#pragma once

#include <mutex>
#include <vector>

#include <samebits/simd/isa.hpp>

namespace samebits::detail {

/// Lets its owner move the program's instruction-set limit, and then puts that back. Owners on
/// different threads take turns, so that none saves another's passing limit.
class isa_scope {
 public:
  isa_scope() : turn_(turns()), saved_(isa_limit.load()) {}
  ~isa_scope() { limit_isa(saved_); }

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
  static std::recursive_mutex& turns() {
    static std::recursive_mutex mutex;
    return mutex;
  }

  std::lock_guard<std::recursive_mutex> turn_;
  isa saved_;
};

}  // namespace samebits::detail
