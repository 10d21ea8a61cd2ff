#include "common.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace ptxsim {

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks the arguments
std::string format(const char* pattern, ...) {
  va_list args;
  va_start(args, pattern);
  char* text = nullptr;
  const int length = vasprintf(&text, pattern, args);
  va_end(args);
  if (length < 0) return pattern;
  std::string result(text, length);
  std::free(text);
  return result;
}

std::string demangle(string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;
  if (char* plain = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)) {
    name = plain;
    std::free(plain);
  }
  return name;
}

void poison(void* data, size_t bytes) {
  if (bytes == 0) return;
  u8* out = static_cast<u8*>(data);
  for (; bytes >= 4; bytes -= 4, out += 4) std::memcpy(out, &kPoison, 4);
  std::memcpy(out, &kPoison, bytes);
}

void die(const std::string& message) {
  std::fflush(nullptr);
  std::fprintf(stderr, "ptxsim: error: %s\n", message.c_str());
  _exit(70);
}

}  // namespace ptxsim
