#pragma once

#include <string>

#include <samebits/core/error.hpp>

namespace test {

/// The message of the `Error` that `call()` throws:
/// `CHECK(message_of([] { ... }) == "samebits::dot: ...")`. Other exceptions pass through.
template <class Error = samebits::argument_error, class Call>
std::string message_of(const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const Error& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}

}  // namespace test
