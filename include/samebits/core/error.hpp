#pragma once

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits {

/// The base of everything that the library throws. The message names the call and the cause.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A size, range, parameter or environment variable that the call cannot accept.
class argument_error : public error {
 public:
  using error::error;
};

/// Saved bytes that are damaged, or were saved from something else.
class format_error : public error {
 public:
  using error::error;
};

/// A file that cannot be opened, read or written. The message has the system's reason.
class file_error : public error {
 public:
  using error::error;
};

namespace SAMEBITS_DETAIL {

// Messages are built out of line, so that a check adds little to the build of the code around it.
[[gnu::cold, gnu::noinline]] inline void append(std::string& message, std::string_view text) {
  message += text;
}

template <number T>
[[gnu::cold, gnu::noinline]] void append(std::string& message, T value) {
  std::array<char, 32> text{};
  int length = 0;
  if constexpr (real<T>) {
    length = std::snprintf(text.data(), text.size(), "%.*g", sizeof(T) == 4 ? 9 : 17,
                           static_cast<double>(value));
  } else if constexpr (std::is_signed_v<T>) {
    length = std::snprintf(text.data(), text.size(), "%lld", static_cast<long long>(value));
  } else {
    length =
        std::snprintf(text.data(), text.size(), "%llu", static_cast<unsigned long long>(value));
  }
  append(message, std::string_view{text.data(), static_cast<std::size_t>(length)});
}

[[gnu::cold, gnu::noinline]] inline std::string describe(const char* call) {
  std::string message;
  append(message, "samebits::");
  append(message, call);
  append(message, ": ");
  return message;
}

template <class... Parts>
SAMEBITS_INLINE std::string describe(const char* call, Parts... parts) {
  std::string message = describe(call);
  (append(message, parts), ...);
  return message;
}

template <class Error>
[[noreturn]] void raise(const Error& failure) {
#if defined(__cpp_exceptions)
  throw Error{failure};
#else
  static_cast<void>(std::fprintf(stderr, "%s\n", failure.what()));
  std::abort();
#endif
}

/// Throws "samebits::<call>: <parts>". Without exceptions, prints that and aborts.
template <class Error = argument_error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* call, Parts... parts) {
  detail::raise(Error{describe(call, parts...)});
}

/// `fail` for code that also runs on the device, where it prints `cause` and stops the kernel.
template <class... Parts>
SAMEBITS_HOST_DEVICE void fail_anywhere(const char* call, const char* cause,
                                        [[maybe_unused]] Parts... values) {
#if defined(__CUDA_ARCH__)
  printf("samebits::%s: %s\n", call, cause);
  __trap();
#else
  fail(call, cause, values...);
#endif
}

/// A size, count or position given in any integer type.
template <integer T>
SAMEBITS_HOST_DEVICE constexpr std::size_t checked_size(const char* call, const char* name,
                                                        T value) {
  if (is_negative(value)) {
#if defined(__CUDA_ARCH__)
    printf("samebits::%s: %s is negative: %lld\n", call, name, static_cast<long long>(value));
    __trap();
#else
    fail(call, name, " is negative: ", value);
#endif
  }
  return to_uint64(value);
}

/// The position of the first of `size` elements, all of which must have 64-bit positions.
template <integer T>
std::uint64_t checked_offset(const char* call, T offset, std::size_t size) {
  const std::uint64_t first = checked_size(call, "offset", offset);
  if (size > highest<std::uint64_t> - first) {
    fail(call, "offset ", first, " plus size ", size, " does not fit in 64 bits");
  }
  return first;
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
