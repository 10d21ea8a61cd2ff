#include "options.hpp"

#include <cctype>
#include <cstdlib>

namespace ptxsim {
namespace {

// Reads a decimal number with an optional K, M or G suffix.
u64 number(const char* name, u64 fallback) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == 0) return fallback;
  char* end;
  u64 value = std::strtoull(text, &end, 10);
  if (const size_t unit = string_view("KMG").find(*end); unit != string_view::npos) {
    value <<= 10 * (unit + 1);
    ++end;
  }
  if (std::isdigit(*text) == 0 || *end != 0) die(format("%s: '%s' is not a number", name, text));
  return value;
}

Options readEnvironment() {
  const u64 sms = number("PTXSIM_SMS", 4);
  const u64 cc = number("PTXSIM_CC", 90);
  if (sms < 1 || sms > 1024) die("--sms must be from 1 to 1024");
  if (cc != 75 && cc != 80 && cc != 90) die("--cc must be 75, 80 or 90");
  const char* text = std::getenv("PTXSIM_STATS");
  const std::string stats = text != nullptr ? text : "";
  return {
      .sms = int(sms),
      .cc = int(cc),
      .seed = number("PTXSIM_SEED", 0),
      .memoryBytes = number("PTXSIM_MEM", u64(8) << 30),
      .fuse = number("PTXSIM_NO_FUSE", 0) == 0,
      .synchronous = number("PTXSIM_SYNC", 0) != 0 || number("CUDA_LAUNCH_BLOCKING", 0) != 0,
      .keepGoing = number("PTXSIM_KEEP_GOING", 0) != 0,
      .stats = stats == "0"   ? ""
               : stats == "1" ? "-"
                              : stats,
  };
}

}  // namespace

const Options& options() {
  static const Options& instance = *new Options(readEnvironment());  // must outlive exit handlers
  return instance;
}

}  // namespace ptxsim
