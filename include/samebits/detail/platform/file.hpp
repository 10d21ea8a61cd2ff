// What traces and checkpoints share: descriptors, their errors, and replacing a file whole.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/text.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Some systems refuse to move 2 GiB in one call.
inline constexpr std::size_t max_transfer = std::size_t{1} << 30;

/// Calls that return false set errno.
class descriptor {
 public:
  descriptor() = default;
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() { close(); }

  [[nodiscard]] int get() const noexcept { return number_; }

  bool open(const std::string& path, int flags) noexcept {
    number_ = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    return number_ >= 0;
  }

  /// Becomes a copy of the descriptor `other`.
  bool duplicate(int other) noexcept {
    number_ = ::fcntl(other, F_DUPFD_CLOEXEC, 0);
    return number_ >= 0;
  }

  [[nodiscard]] bool write(std::span<const std::byte> bytes) const noexcept {
    while (!bytes.empty()) {
      const ssize_t put = ::write(number_, bytes.data(), smaller(bytes.size(), max_transfer));
      if (put < 0 && errno != EINTR) return false;
      if (put > 0) bytes = bytes.subspan(to_uint64(put));
    }
    return true;
  }

  /// Waits for the disk. EINVAL comes from a file system that has no such call.
  [[nodiscard]] bool synchronize() const noexcept {
#if defined(F_FULLFSYNC)
    // On macOS, fsync leaves the data in the drive's cache. It is all that some file systems have,
    // such as SMB and WebDAV, and they do not agree on how to say so.
    do {
      if (::fcntl(number_, F_FULLFSYNC) != -1) return true;
    } while (errno == EINTR);
    if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL) return false;
#endif
    while (::fsync(number_) != 0) {
      if (errno != EINTR) return errno == EINVAL;
    }
    return true;
  }

  bool close() noexcept { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

  void swap(descriptor& other) noexcept { std::swap(number_, other.number_); }

 private:
  int number_ = -1;
};

inline std::string last_system_error() { return std::generic_category().message(errno); }

[[noreturn]] inline void fail_on_file(const char* call, const char* action, const std::string& path,
                                      std::string_view cause = last_system_error()) {
  fail<file_error>(call, "cannot ", action, " ", printable(path), ": ", cause);
}

inline const char* irregularity(const struct stat& status) noexcept {
  return S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file";
}

inline void check_path(const char* call, const std::string& path) {
  if (path.empty()) fail(call, "the path is empty");
  if (path.find('\0') != std::string::npos) fail(call, "the path has a zero byte in it");
}

/// Writes a new file beside the target, and renames it once it is on the disk.
class atomic_file {
 public:
  atomic_file(const char* call, const std::string& path) : call_(call), path_(path), target_(path) {
    check_path(call, path);
    struct stat old{};
    const bool replaces = ::stat(path.c_str(), &old) == 0;
    if (replaces && !S_ISREG(old.st_mode)) fail_on_file(call, "write", path, irregularity(old));
    if (replaces) {  // a symbolic link stays one, and a write-protected file stays
      const std::unique_ptr<char, void (*)(void*)> real{::realpath(path.c_str(), nullptr),
                                                        std::free};
      require(real != nullptr && ::access(real.get(), W_OK) == 0);
      target_ = real.get();
    }
    folder_ = target_.substr(0, target_.rfind('/') + 1);
    const std::string stem = folder_ + ".samebits-" + std::to_string(::getpid()) + '-';
    for (unsigned attempt = 0; temporary_.empty(); ++attempt) {
      std::string name = stem + std::to_string(attempt) + ".tmp";
      if (file_.open(name, O_WRONLY | O_CREAT | O_EXCL)) {
        temporary_ = std::move(name);
      } else {
        require(errno == EEXIST);
      }
    }
    // Some file systems have no permissions to keep.
    if (replaces) static_cast<void>(::fchmod(file_.get(), old.st_mode & 0777));
  }

  atomic_file(const atomic_file&) = delete;
  atomic_file& operator=(const atomic_file&) = delete;
  ~atomic_file() { discard(); }

  /// The new file's path until `commit`.
  [[nodiscard]] const std::string& temporary() const noexcept { return temporary_; }

  void write(std::span<const std::byte> bytes) { require(file_.write(bytes)); }

  void commit() {
    require(file_.synchronize() && file_.close());
    require(std::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    descriptor folder;  // one may write to a folder that one may not open
    if (folder.open(folder_ + '.', O_RDONLY | O_DIRECTORY)) require(folder.synchronize());
  }

 private:
  void discard() noexcept {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
    temporary_.clear();
  }

  void require(bool succeeded) {
    if (succeeded) return;
    const std::string cause = last_system_error();
    discard();  // without exceptions, no destructor would run
    fail_on_file(call_, "write", path_, cause);
  }

  const char* call_;
  std::string path_;
  std::string target_;
  std::string folder_;  // empty, or with a slash at its end
  std::string temporary_;
  descriptor file_;
};

}  // namespace samebits::SAMEBITS_DETAIL
