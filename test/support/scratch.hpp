#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <system_error>

namespace test {

/// A new, empty folder, which goes away with all that is in it.
class scratch_folder {
 public:
  scratch_folder() : path_(std::filesystem::temp_directory_path() / "samebits-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"cannot make " + path_};
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + '/' + name; }

  /// Writes a file, and returns its path.
  [[nodiscard]] std::string with(const std::string& name, const std::string& contents) const {
    std::ofstream{*this / name, std::ios::binary} << contents;
    return *this / name;
  }

  [[nodiscard]] long file_count() const {
    return std::distance(std::filesystem::directory_iterator{path_}, {});
  }

 private:
  std::string path_;
};

inline std::string contents_of(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw std::runtime_error{"cannot open " + path};
  return {std::istreambuf_iterator<char>{file}, {}};
}

}  // namespace test
