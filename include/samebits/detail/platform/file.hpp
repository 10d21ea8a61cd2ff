// What traces and checkpoints share: descriptors, their errors, and replacing a file whole.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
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

/// What a path or a descriptor leads to.
class file_facts {
 public:
  /// Nothing, with errno set, if the system does not tell.
  static std::optional<file_facts> of(const std::string& path) noexcept {
    file_facts facts;
    return ::stat(path.c_str(), &facts.status_) == 0 ? std::optional{facts} : std::nullopt;
  }

  static std::optional<file_facts> of(int descriptor) noexcept {
    file_facts facts;
    return ::fstat(descriptor, &facts.status_) == 0 ? std::optional{facts} : std::nullopt;
  }

  [[nodiscard]] std::uint64_t size() const noexcept { return to_uint64(status_.st_size); }
  [[nodiscard]] mode_t permissions() const noexcept { return status_.st_mode & 0777; }
  [[nodiscard]] bool is_regular() const noexcept { return S_ISREG(status_.st_mode); }

  [[nodiscard]] const char* irregularity() const noexcept {
    return S_ISDIR(status_.st_mode) ? "it is a directory" : "it is not a regular file";
  }

 private:
  struct stat status_{};
};

enum class open_for : std::uint32_t {  // NOLINT(performance-enum-size): the system has the values
  reading = O_RDONLY,
  reading_at_once = O_RDONLY | O_NONBLOCK,  ///< a pipe does not wait for a writer
  appending = O_WRONLY | O_CREAT | O_APPEND,
  creating = O_WRONLY | O_CREAT | O_EXCL,
  folder = O_RDONLY | O_DIRECTORY,
};

/// Calls that return false or nothing set errno.
class descriptor {
 public:
  descriptor() = default;
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() { close(); }

  [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }
  [[nodiscard]] std::optional<file_facts> facts() const noexcept { return file_facts::of(number_); }

  bool open(const std::string& path, open_for purpose) noexcept {
    number_ = ::open(path.c_str(), static_cast<int>(purpose) | O_CLOEXEC, 0666);
    return number_ >= 0;
  }

  /// Becomes a copy of the descriptor `other`.
  bool duplicate(int other) noexcept {
    number_ = ::fcntl(other, F_DUPFD_CLOEXEC, 0);
    return number_ >= 0;
  }

  /// How many bytes came, which is 0 at the end. Without an offset it goes on from the last read.
  [[nodiscard]] std::optional<std::size_t> read(
      void* to, std::size_t most, std::optional<std::uint64_t> offset = {}) const noexcept {
    most = smaller(most, max_transfer);
    for (;;) {
      const ssize_t got = offset ? ::pread(number_, to, most, static_cast<off_t>(*offset))
                                 : ::read(number_, to, most);
      if (got >= 0) return to_uint64(got);
      if (errno != EINTR) return std::nullopt;
    }
  }

  [[nodiscard]] bool write(std::span<const std::byte> bytes) const noexcept {
    while (!bytes.empty()) {
      const ssize_t put = ::write(number_, bytes.data(), smaller(bytes.size(), max_transfer));
      if (put < 0 && errno != EINTR) return false;
      if (put > 0) bytes = bytes.subspan(to_uint64(put));
    }
    return true;
  }

  [[nodiscard]] bool truncate(std::uint64_t size) const noexcept {
    return ::ftruncate(number_, static_cast<off_t>(size)) == 0;
  }

  /// Some file systems have no permissions to keep.
  void try_permissions(mode_t mode) const noexcept { static_cast<void>(::fchmod(number_, mode)); }

  /// False if another holds the lock. A file system without locks is no reason to stop.
  [[nodiscard]] bool lock() const noexcept {
    return ::flock(number_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  }

  void unlock() const noexcept { static_cast<void>(::flock(number_, LOCK_UN)); }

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

inline void check_path(const char* call, const std::string& path) {
  if (path.empty()) fail(call, "the path is empty");
  if (path.find('\0') != std::string::npos) fail(call, "the path has a zero byte in it");
}

/// Writes a new file beside the target, and renames it once it is on the disk.
class atomic_file {
 public:
  /// With `as_new`, what is at `path` is not looked at, so a symbolic link is itself replaced.
  atomic_file(const char* call, const std::string& path, bool as_new = false)
      : call_(call), path_(path), target_(path) {
    check_path(call, path);
    const std::optional<file_facts> old = file_facts::of(as_new ? std::string{} : path);
    if (old && !old->is_regular()) fail_on_file(call, "write", path, old->irregularity());
    if (old) {  // a symbolic link stays one, and a write-protected file stays
      const std::unique_ptr<char, void (*)(void*)> real{::realpath(path.c_str(), nullptr),
                                                        std::free};
      require(real != nullptr && ::access(real.get(), W_OK) == 0);
      target_ = real.get();
    }
    folder_ = target_.substr(0, target_.rfind('/') + 1);
    const std::string stem = folder_ + ".samebits-" + std::to_string(::getpid()) + '-';
    for (unsigned attempt = 0; temporary_.empty(); ++attempt) {
      std::string name = stem + std::to_string(attempt) + ".tmp";
      if (file_.open(name, open_for::creating)) {
        temporary_ = std::move(name);
      } else {
        require(errno == EEXIST);
      }
    }
    if (old) file_.try_permissions(old->permissions());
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
    if (folder.open(folder_ + '.', open_for::folder)) require(folder.synchronize());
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
