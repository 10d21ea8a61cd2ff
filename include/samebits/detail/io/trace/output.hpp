// The file that a trace is written to.
#pragma once

#include <cerrno>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <samebits/audit/trace/record.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/io/trace/cells.hpp>
#include <samebits/detail/platform/file.hpp>
#include <samebits/detail/platform/text.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr const char* trace_call = "audit::trace";

/// Refuses a file unless it starts as a trace does: of any version, however it was saved, and
/// perhaps cut short.
inline void check_replaceable(const std::string& path) {
  descriptor file;
  std::string start(4096, '\0');
  const auto size =
      file.open(path, open_for::reading) ? file.read(start.data(), start.size()) : std::nullopt;
  if (!size) fail_on_file(trace_call, "read", path);
  start.resize(*size);
  if (trace_signature.starts_with(start)) return;
  std::erase(start, '\0');
  if (start.find(trace_signature) != std::string::npos) return;
  fail_on_file(trace_call, "replace", path,
               "it holds something other than a trace; remove it or choose another path");
}

/// It has no buffer, so what was written outlives the process. Calls that return false set errno.
class trace_output {
 public:
  /// Opens or creates the file, without changing it, and keeps other writers out.
  explicit trace_output(const std::string& path) {
    check_path(trace_call, path);
    // A standard stream may lead to a log, whose earlier text must stay.
    const int stream = path == "/dev/stdout" ? 1 : path == "/dev/stderr" ? 2 : 0;
    if (!(stream != 0 ? file_.duplicate(stream) : file_.open(path, open_for::appending))) {
      fail_on_file(trace_call, "write", path);
    }
    const auto facts = file_.facts();
    if (stream != 0 || !facts || !facts->is_regular()) return;
    regular_ = true;
    size_ = facts->size();
    if (!file_.lock()) {
      fail<file_error>(trace_call, "another trace is writing to ", printable(path),
                       "; give each process a file of its own");
    }
  }

  ~trace_output() { static_cast<void>(close()); }

  trace_output(const trace_output&) = delete;
  trace_output& operator=(const trace_output&) = delete;

  void swap(trace_output& other) noexcept {
    file_.swap(other.file_);
    std::swap(regular_, other.regular_);
    std::swap(size_, other.size_);
  }

  /// False for a pipe or a standard stream, which cannot take anything back.
  [[nodiscard]] bool regular() const noexcept { return regular_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  [[nodiscard]] bool append(std::string_view text) noexcept {
    if (size_ + text.size() > audit::trace_limits::file_bytes) {
      errno = EFBIG;
      return false;
    }
    size_ += text.size();
    return file_.write(std::as_bytes(std::span{text}));
  }

  [[nodiscard]] bool truncate(std::uint64_t size) noexcept {
    size_ = size;
    return !regular_ || file_.truncate(size);
  }

  [[nodiscard]] bool sync() const noexcept { return !regular_ || file_.synchronize(); }

  [[nodiscard]] bool close() noexcept {
    // A fork would keep the lock.
    if (regular_ && file_.is_open()) file_.unlock();
    return file_.close();
  }

 private:
  descriptor file_;
  bool regular_ = false;
  std::uint64_t size_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
