// Files for the tests of saving and loading. Bytes are kept in strings.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/core/error.hpp>

#include "support/errors.hpp"

namespace test {

inline std::string fixture(const std::string& name) {
  return SAMEBITS_SOURCE_DIR "/test/checkpoint/files/" + name;
}

inline std::span<const std::byte> bytes_in(const std::string& text) {
  return std::as_bytes(std::span{text});
}

inline std::string string_of(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The error's message after `subject`, or all of it if that is not in it.
template <class Error = samebits::format_error, class Call>
std::string complaint(const std::string& subject, const Call& call) {
  const std::string message = message_of<Error>(call);
  const std::size_t at = message.find(subject);
  return at == std::string::npos ? message : message.substr(at + subject.size());
}

}  // namespace test
