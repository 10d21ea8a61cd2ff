// A rank that fails must go on communicating, so its exception waits here.
#pragma once

#include <array>
#include <cstdio>
#include <exception>
#include <optional>
#include <string_view>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// An exception that can be sent. Making one allocates nothing, as it may be std::bad_alloc.
struct fault {
  int rank;  // of two faults, that of the lower rank is raised
  bool is_argument;
  std::array<char, 507> message;

  [[noreturn]] void raise() const {
    if (is_argument) detail::raise(argument_error{message.data()});
    detail::raise(error{message.data()});
  }
};

class fault_log {
 public:
  fault_log(const char* call, int rank) noexcept : call_(call), rank_(rank) {}

  [[nodiscard]] bool has_failed() const noexcept { return has_failed_; }

  /// Empty also after `give_up`.
  [[nodiscard]] const std::optional<fault>& cause() const noexcept { return cause_; }

  /// Runs `work`, unless this rank has failed.
  template <class Work>
  void attempt(const Work& work) noexcept {
    if (has_failed_) return;
#if defined(__cpp_exceptions)
    try {
      work();
    } catch (...) {
      note_exception();
    }
#else
    work();
#endif
  }

  /// Within `attempt`: fails for a cause that lies in no one rank.
  template <class... Parts>
  void refuse(Parts... parts) {
    fault found{rank_, true, {}};
    describe(call_, parts...).copy(found.message.data(), found.message.size() - 1);
    note(found);
  }

  /// Fails for a cause that another rank knows, or that lies in the signatures.
  void give_up() noexcept { has_failed_ = true; }

  void note(const fault& found) noexcept {
    if (!cause_ || found.rank < cause_->rank) cause_ = found;
    has_failed_ = true;
  }

#if defined(__cpp_exceptions)
  /// Within a handler.
  void note_exception() noexcept {
    try {
      throw;
    } catch (const argument_error& failure) {
      note(true, failure.what());
    } catch (const std::exception& failure) {
      note(false, failure.what());
    } catch (...) {
      note(false, "something was thrown that is no std::exception");
    }
  }
#endif

 private:
  void note(bool is_argument, const char* what) noexcept {
    constexpr std::string_view library = "samebits::";
    const std::string_view text = what;
    const std::string_view call = call_;
    if (text.starts_with(library) && text.substr(library.size()).starts_with(call)) {
      what += smaller(text.size(), library.size() + call.size() + 2);  // said once is enough
    }
    fault found{rank_, is_argument, {}};
    static_cast<void>(std::snprintf(found.message.data(), found.message.size(),
                                    "samebits::%s: on rank %d, %.450s", call_, rank_, what));
    note(found);
  }

  const char* call_;
  int rank_;
  bool has_failed_ = false;
  std::optional<fault> cause_;
};

}  // namespace samebits::SAMEBITS_DETAIL
