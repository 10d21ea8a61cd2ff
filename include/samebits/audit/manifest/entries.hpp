// The manifest as data. It needs no context, so programs that only read one compile quickly.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/platform/text.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Only these, since a manifest gets shared and other variables may hold secrets.
inline constexpr const char* recorded_variables[]{"SAMEBITS_DETERMINISTIC",
                                                  "SAMEBITS_THREADS",
                                                  "SAMEBITS_ISA",
                                                  "OMP_NUM_THREADS",
                                                  "OMP_DYNAMIC",
                                                  "OMP_SCHEDULE",
                                                  "MKL_NUM_THREADS",
                                                  "MKL_CBWR",
                                                  "OPENBLAS_NUM_THREADS",
                                                  "OPENBLAS_CORETYPE",
                                                  "CUDA_VISIBLE_DEVICES",
                                                  "CUBLAS_WORKSPACE_CONFIG",
                                                  "NVIDIA_TF32_OVERRIDE",
                                                  "GLIBC_TUNABLES",
                                                  "LD_PRELOAD"};

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::audit {

/// The edition of the definitions. Releases that share it give the same bits.
inline constexpr int specification_version = 2;

/// The circumstances of a run, as keys and values in the order in which they were first set.
class manifest {
 public:
  struct entry {
    std::string key;
    std::string value;

    SAMEBITS_API friend bool operator==(const entry&, const entry&) = default;
  };

  /// Adds an entry or replaces its value. Keys of your own can name a data set or a commit.
  SAMEBITS_API manifest& set(std::string_view key, std::string_view value) {
    for (entry& known : entries_) {
      if (known.key != key) continue;
      known.value = value;
      return *this;
    }
    entries_.push_back({std::string{key}, std::string{value}});
    return *this;
  }

  [[nodiscard]] SAMEBITS_API std::optional<std::string> get(std::string_view key) const {
    for (const entry& known : entries_) {
      if (known.key == key) return known.value;
    }
    return std::nullopt;
  }

  [[nodiscard]] SAMEBITS_API const std::vector<entry>& entries() const noexcept { return entries_; }

  SAMEBITS_API friend bool operator==(const manifest&, const manifest&) = default;

 private:
  std::vector<entry> entries_;
};

inline namespace SAMEBITS_ABI {

/// One line for each entry, with the values aligned.
[[nodiscard]] inline std::string to_string(const manifest& run) {
  std::size_t width = 0;
  for (const manifest::entry& entry : run.entries()) {
    width = samebits::detail::larger(width, samebits::detail::printable(entry.key).size());
  }
  std::string text;
  for (const manifest::entry& entry : run.entries()) {
    std::string key = samebits::detail::printable(entry.key);
    key.resize(width + 2, ' ');
    text += key + samebits::detail::printable(entry.value) + '\n';
  }
  return text;
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits::audit
