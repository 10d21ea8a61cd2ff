// The processor time that Linux's control groups grant, as containers and batch systems set it.
// It is read once, so the functions are marked cold, which makes them quicker to compile.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A path in a buffer of its own, so that looking for a quota cannot throw.
class short_path {
 public:
  explicit short_path(std::string_view text) noexcept { append(text); }

  [[gnu::cold]] short_path& append(std::string_view text) noexcept {
    size_ += text.copy(text_ + size_, sizeof text_ - 1 - size_);
    text_[size_] = '\0';
    return *this;
  }

  /// The kernel's table of mounts writes a blank or a backslash as three octal digits after one.
  [[gnu::cold]] short_path& append_escaped(std::string_view text) noexcept {
    for (std::size_t i = 0; i < text.size(); ++i) {
      char letter = text[i];
      if (letter == '\\' && i + 3 < text.size()) {
        letter =
            static_cast<char>((text[i + 1] & 3) << 6 | (text[i + 2] & 7) << 3 | (text[i + 3] & 7));
        i += 3;
      }
      append({&letter, 1});
    }
    return *this;
  }

  [[nodiscard]] std::string_view view() const noexcept { return {text_, size_}; }
  [[nodiscard]] const char* c_str() const noexcept { return text_; }

 private:
  char text_[4096];
  std::size_t size_ = 0;
};

/// A file that cannot be read has no lines.
class kernel_file {
 public:
  [[gnu::cold]] kernel_file(short_path folder, std::string_view name) noexcept
      : file_(std::fopen(folder.append(name).c_str(), "re")) {}
  kernel_file(const kernel_file&) = delete;
  kernel_file& operator=(const kernel_file&) = delete;

  [[gnu::cold]] ~kernel_file() {
    std::free(line_);
    if (file_ != nullptr) static_cast<void>(std::fclose(file_));
  }

  /// Empty at the end, and valid until the next call.
  [[gnu::cold]] std::string_view next_line() noexcept {
    if (file_ == nullptr || ::getline(&line_, &capacity_, file_) <= 0) return {};
    const std::string_view line = line_;
    return line.substr(0, line.find('\n'));
  }

 private:
  std::FILE* file_;
  char* line_ = nullptr;
  std::size_t capacity_ = 0;
};

/// Removes the first field from `text`, and returns it.
[[gnu::cold]] inline std::string_view take_field(std::string_view& text, char separator) noexcept {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(smaller(field.size() + 1, text.size()));
  return field;
}

[[gnu::cold]] inline bool lists_cpu(std::string_view controllers) noexcept {
  while (!controllers.empty()) {
    if (take_field(controllers, ',') == "cpu") return true;
  }
  return false;
}

/// 0 for what is not a positive number, such as the `max` and `-1` that mean no limit.
[[gnu::cold]] inline std::size_t microseconds_in(const short_path& group, std::string_view name,
                                                 int field) noexcept {
  kernel_file file{group, name};
  std::string_view line = file.next_line();
  for (; field > 0; --field) take_field(line, ' ');
  if (line.empty()) return 0;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a zero byte follows the line
  return static_cast<std::size_t>(larger(std::strtol(line.data(), nullptr, 10), 0L));
}

/// The least of `limit` and the quotas of `group` and of those above it, up to the mount point.
[[gnu::cold]] inline std::size_t least_quota(const short_path& mount, std::string_view group,
                                             bool version_2, std::size_t limit) noexcept {
  for (;; group = group.substr(0, group.rfind('/'))) {
    short_path folder = mount;
    folder.append(group);
    const std::size_t quota =
        microseconds_in(folder, version_2 ? "/cpu.max" : "/cpu.cfs_quota_us", 0);
    const std::size_t period = version_2 ? microseconds_in(folder, "/cpu.max", 1)
                                         : microseconds_in(folder, "/cpu.cfs_period_us", 0);
    if (quota != 0 && period != 0) limit = smaller(limit, divide_up(quota, period));
    if (!group.starts_with('/')) return limit;
  }
}

/// The process's group, in the hierarchy of that version which accounts for processor time.
[[gnu::cold]] inline short_path own_group(const short_path& root, bool version_2) noexcept {
  kernel_file groups{root, "/proc/self/cgroup"};
  for (std::string_view line; !(line = groups.next_line()).empty();) {
    take_field(line, ':');
    const std::string_view controllers = take_field(line, ':');
    if (version_2 ? controllers.empty() : lists_cpu(controllers)) return short_path{line};
  }
  return short_path{""};
}

/// How many processors the process's quota can keep busy, rounded up, or `limit` if that is less.
/// All files are looked for under `prefix`.
[[gnu::cold, gnu::noinline]] inline std::size_t cpu_quota(std::size_t limit,
                                                          std::string_view prefix = "") noexcept {
  const short_path root{prefix};
  kernel_file mounts{root, "/proc/self/mountinfo"};
  for (std::string_view line; !(line = mounts.next_line()).empty();) {
    // id parent device top point options [tags...] - type source controllers
    for (int skipped = 0; skipped < 3; ++skipped) take_field(line, ' ');
    const std::string_view escaped_top = take_field(line, ' ');
    const std::string_view point = take_field(line, ' ');
    while (!line.empty() && take_field(line, ' ') != "-") {
    }
    const std::string_view type = take_field(line, ' ');
    take_field(line, ' ');
    const bool version_2 = type == "cgroup2";
    if (!version_2 && !(type == "cgroup" && lists_cpu(line))) continue;

    // A mount shows the groups from `top` down, and ours need not be among them.
    short_path top{""};
    if (escaped_top != "/") top.append_escaped(escaped_top);
    short_path own = own_group(root, version_2);
    std::string_view group = own.append("/").view();
    if (group.starts_with("/../") || !group.starts_with(top.append("/").view())) continue;
    group.remove_prefix(top.view().size() - 1);
    group.remove_suffix(1);
    limit = least_quota(short_path{prefix}.append_escaped(point), group, version_2, limit);
  }
  return limit;
}

}  // namespace samebits::SAMEBITS_DETAIL
