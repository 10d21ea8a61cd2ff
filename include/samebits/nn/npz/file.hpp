// Where bytes come from and go to: memory, or a file that is replaced whole or not at all.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/nn/npz/text.hpp>

namespace samebits::detail::npz {

/// Some systems refuse to move 2 GiB in one call.
inline constexpr std::size_t max_transfer = std::size_t{1} << 30;

class descriptor {
 public:
  explicit descriptor(int number = -1) noexcept : number_(number) {}
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() { close(); }

  [[nodiscard]] int get() const noexcept { return number_; }

  bool open(const std::string& path, int flags) noexcept {
    number_ = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    return number_ >= 0;
  }

  bool close() noexcept { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

[[noreturn]] inline void fail_on_file(const char* call, const char* action, const std::string& path,
                                      std::string_view cause) {
  fail<file_error>(call, "cannot ", action, " ", std::string_view{path}, ": ", cause);
}

inline std::string last_system_error() { return std::generic_category().message(errno); }

inline const char* irregularity(const struct stat& status) noexcept {
  return S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file";
}

inline void check_path(const char* call, const std::string& path) {
  if (path.empty()) fail(call, "the path is empty");
  if (path.find('\0') != std::string::npos) fail(call, "the path has a zero byte in it");
}

/// The bytes of a file or of memory, by position.
class byte_source {
 public:
  byte_source(const char* call, std::span<const std::byte> bytes)
      : where_{call, "the input"}, memory_(bytes.data()), size_(bytes.size()) {}

  byte_source(const char* call, const std::string& path) : where_{call, path} {
    check_path(call, path);
    struct stat status{};
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    if (!file_.open(path, O_RDONLY | O_NONBLOCK) || ::fstat(file_.get(), &status) != 0) {
      fail_on_file(call, "open", path, last_system_error());
    }
    if (!S_ISREG(status.st_mode)) fail_on_file(call, "read", path, irregularity(status));
    size_ = to_uint64(status.st_size);
  }

  [[nodiscard]] const place& where() const noexcept { return where_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  [[nodiscard]] std::vector<std::byte> read(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size_ || count > size_ - offset) {
      where_.refuse("is damaged or cut short: it has ", size_, " bytes, and refers to ", count,
                    " at position ", offset);
    }
    if (file_.get() < 0) return {memory_ + offset, memory_ + offset + count};
    std::vector<std::byte> bytes(count);
    for (std::size_t done = 0; done < count;) {
      const ssize_t got = ::pread(file_.get(), &bytes[done], smaller(count - done, max_transfer),
                                  static_cast<off_t>(offset + done));
      if (got > 0) {
        done += to_uint64(got);
      } else if (got == 0 || errno != EINTR) {
        fail_on_file(where_.call, "read", where_.what,
                     got == 0 ? "it shrank meanwhile" : last_system_error());
      }
    }
    return bytes;
  }

 private:
  place where_;
  descriptor file_;
  const std::byte* memory_ = nullptr;
  std::uint64_t size_ = 0;
};

struct memory_sink {
  std::vector<std::byte> bytes;

  void write(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }
};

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

  void write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const ssize_t put = ::write(file_.get(), bytes.data(), smaller(bytes.size(), max_transfer));
      require(put >= 0 || errno == EINTR);
      if (put > 0) bytes = bytes.subspan(to_uint64(put));
    }
  }

  void commit() {
    require(synchronize(file_) && file_.close());
    require(std::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    descriptor folder;  // one may write to a folder that one may not open
    if (folder.open(folder_ + '.', O_RDONLY | O_DIRECTORY)) require(synchronize(folder));
  }

 private:
  /// EINVAL comes from a file system that has no such call.
  static bool synchronize(const descriptor& file) noexcept {
    while (::fsync(file.get()) != 0) {
      if (errno != EINTR) return errno == EINVAL;
    }
    return true;
  }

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

}  // namespace samebits::detail::npz
