#pragma once

#include <atomic>
#include <cstdlib>
#include <string_view>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What the memory of an `environment_setting` starts as.
inline constexpr int not_yet_read = -1;

/// An environment variable, parsed on first use into a number that is not negative. An unset
/// variable reads as empty. One that `parse` refuses is refused again at each use.
///
/// It holds no lock, as a function's static variable would, so a fork cannot leave it locked.
struct environment_setting {
  const char* name;
  int (*parse)(std::string_view);
  std::atomic<int>* memory;

  [[nodiscard]] SAMEBITS_INLINE int get() const {
    const int known = memory->load(std::memory_order_relaxed);
    return known != not_yet_read ? known : read();
  }

 private:
  [[nodiscard, gnu::cold, gnu::noinline]] int read() const {
    const char* text = std::getenv(name);
    const int parsed = parse(text == nullptr ? "" : text);
    memory->store(parsed, std::memory_order_relaxed);
    return parsed;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
