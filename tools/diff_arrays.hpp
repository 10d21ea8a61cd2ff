// Compares files of arrays.
//
// Names, types, shapes and bits count, and not byte order, Fortran order, compression, the order of
// tensors or metadata. NumPy's files are loaded whole, and a member that holds pickled objects in
// both is named as left out. Of safetensors, one pair is in memory at a time, and 8-bit floats are
// compared as bytes. They may be compared with an .npz file.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/diff/elements.hpp>
#include <samebits/nn/npz.hpp>

#include "archive.hpp"

namespace tool {

struct verdict {
  bool same;
  std::string text;
};

enum class file_kind : std::uint8_t { npy, npz, safetensors, other };

/// By the first bytes, or failing those by the name. A pipe cannot spare them.
inline file_kind kind_of(const std::string& path) {
  std::array<char, 9> bytes{};
  struct stat facts{};
  for (const char* const name : {"/model.safetensors", "/model.safetensors.index.json"}) {
    if (stat((path + name).c_str(), &facts) == 0) return file_kind::safetensors;
  }
  if (path.ends_with(".safetensors.index.json")) return file_kind::safetensors;
  if (stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
    if (std::FILE* const file = std::fopen(path.c_str(), "rb")) {
      if (std::fread(bytes.data(), bytes.size(), 1, file) != 1) bytes = {};
      static_cast<void>(std::fclose(file));
    }
  }
  const std::string_view start{bytes.data(), bytes.size()};
  if (start.starts_with("\x93NUMPY")) return file_kind::npy;
  // The header's size comes first, and its low bytes may spell anything.
  if (start.ends_with(std::string_view{"\0\0\0\0{", 5}) || path.ends_with(".safetensors"))
    return file_kind::safetensors;
  if (start.starts_with("PK") || path.ends_with(".npz")) return file_kind::npz;
  return path.ends_with(".npy") ? file_kind::npy : file_kind::other;
}

/// For arrays of one type and shape whose bits differ.
inline std::string elements_text(const std::string& type_name, const samebits::nn::npy_array& a,
                                 const samebits::nn::npy_array& b) {
  const bool complex = a.type().kind == 'c';
  std::vector<std::size_t> shape = a.shape();
  if (complex) shape.push_back(2);
  const std::optional<samebits::audit::element_type> type = samebits::detail::element_type_named(
      complex ? "float" + std::to_string(4 * a.type().size) : type_name);
  if (type) {
    const auto found = samebits::audit::diff_elements(*type, a.bytes(), b.bytes());
    return (complex ? "  the last index picks the real or the imaginary part\n" : "") +
           (found ? to_string(*found, shape) : "");
  }
  const auto byte = std::mismatch(a.bytes().begin(), a.bytes().end(), b.bytes().begin()).first;
  const auto index = static_cast<std::size_t>(byte - a.bytes().begin()) / a.type().size;
  std::string text = "  first is " + samebits::detail::position_text(index, shape);
  if (shape.empty() && (a.type().kind == 'S' || a.type().kind == 'U')) {
    text += ": " + samebits::detail::printable(a.text()) + " -> " +
            samebits::detail::printable(b.text());
  }
  return text + '\n';
}

inline std::string array_text(const stored_array& a, const stored_array& b) {
  if (a.description() != b.description()) return a.description() + " -> " + b.description() + '\n';
  return a.description() + '\n' + elements_text(a.type, a.data, b.data);
}

inline archive open_archive(const std::string& path, file_kind kind) {
  return kind == file_kind::npz ? open_npz(path) : open_safetensors(path);
}

inline verdict diff_archives(const std::string& path_a, const archive& a, const std::string& path_b,
                             const archive& b) {
  std::string text;
  std::size_t differing = 0;
  std::size_t total = a.size();
  const auto report = [&](const std::string& name, const std::string& what, bool differs = true) {
    text += '"' + samebits::detail::printable(name) + "\": " + what;
    differs ? ++differing : --total;
  };
  for (const auto& [name, load] : a) {
    const auto other = b.find(name);
    if (other == b.end()) {
      report(name, "only in " + path_a + '\n');
    } else if (!load && !other->second) {
      report(name, "left out, as it holds pickled Python objects\n", false);
    } else if (!load || !other->second) {
      report(name, "pickled Python objects only in " + (load ? path_b : path_a) + '\n');
    } else if (const stored_array x = load(), y = other->second(); x != y) {
      report(name, array_text(x, y));
    }
  }
  for (const auto& [name, load] : b) {
    if (a.contains(name)) continue;
    report(name, "only in " + path_b + '\n');
    ++total;
  }
  if (total == 0 && !a.empty()) {
    throw std::runtime_error{path_a + " and " + path_b +
                             " hold only pickled Python objects, which are never read"};
  }
  const std::string arrays = std::to_string(total) + (total == 1 ? " array" : " arrays");
  if (differing == 0) return {true, text + "Same bits in " + arrays + ".\n"};
  return {false, text + "Different bits in " + std::to_string(differing) + " of " + arrays + ".\n"};
}

/// At least one of the files holds arrays. Loading the other as one says what is wrong with it.
inline verdict diff_array_files(const std::string& path_a, file_kind kind_a,
                                const std::string& path_b, file_kind kind_b) {
  if (kind_a == file_kind::other) kind_a = kind_b;
  if (kind_b == file_kind::other) kind_b = kind_a;
  if ((kind_a == file_kind::npy) != (kind_b == file_kind::npy)) {
    throw std::runtime_error{"of " + path_a + " and " + path_b +
                             ", one is an archive and one a single array; give two of a kind"};
  }
  if (kind_a != file_kind::npy) {
    const archive a = open_archive(path_a, kind_a);
    return diff_archives(path_a, a, path_b, open_archive(path_b, kind_b));
  }
  const stored_array a = stored(samebits::nn::load_npy(path_a));
  const stored_array b = stored(samebits::nn::load_npy(path_b));
  if (a == b) return {true, "Same bits in " + a.description() + ".\n"};
  return {false, "The arrays differ: " + array_text(a, b)};
}

}  // namespace tool
