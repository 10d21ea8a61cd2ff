#pragma once

#include <atomic>
#include <cstdlib>
#include <string_view>

namespace samebits::detail {

/// An environment variable, parsed on first use into a number that is not negative. An unset
/// variable reads as empty. One that `parse` refuses is refused again at each use.
///
/// It holds no lock, as a function's static variable would, so a fork cannot leave it locked.
class environment_setting {
 public:
  constexpr environment_setting(const char* name, int (*parse)(std::string_view)) noexcept
      : name_(name), parse_(parse) {}

  [[nodiscard]] int get() {
    const int known = value_.load(std::memory_order_relaxed);
    return known >= 0 ? known : read();
  }

 private:
  [[gnu::cold, gnu::noinline]] int read() {
    const char* text = std::getenv(name_);
    const int parsed = parse_(text == nullptr ? "" : text);
    value_.store(parsed, std::memory_order_relaxed);
    return parsed;
  }

  const char* name_;
  int (*parse_)(std::string_view);
  std::atomic<int> value_{-1};
};

}  // namespace samebits::detail
