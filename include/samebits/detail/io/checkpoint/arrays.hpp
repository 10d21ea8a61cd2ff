// Between tensors and saved arrays, and the messages for arrays that do not fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/nn/npz.hpp>
#include <samebits/nn/tensor.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

inline constexpr std::string_view version_name = "samebits_checkpoint_version";
inline constexpr std::int64_t checkpoint_version = 1;

template <number T>
std::vector<std::size_t> shape_of(const nn::tensor<T>& values) {
  return {values.shape().begin(), values.shape().end()};
}

template <number T>
nn::npy_array array_of(const nn::tensor<T>& values) {
  return {values.to_vector(), shape_of(values)};
}

/// The value of a number or a string, and the type and shape of anything else.
inline std::string show(const nn::npy_array& array) {
  const auto [kind, size] = array.type();
  std::string text;
  if (!array.shape().empty()) return array.description();
  if (kind == 'U') return in_quotes(array.text());
  if (kind == 'b') return array.value<bool>() ? "true" : "false";
  if (kind == 'i' || kind == 'u') {
    std::uint64_t bits = 0;
    std::memcpy(&bits, array.bytes().data(), size);
    const std::uint64_t sign = kind == 'i' ? bits & std::uint64_t{1} << (8 * size - 1) : 0;
    return sign == 0 ? std::to_string(bits) : '-' + std::to_string(2 * sign - bits);
  }
  if (kind == 'f' && size == 8) append(text, array.value<double>());
  if (kind == 'f' && size == 4) append(text, array.value<float>());
  return text.empty() ? array.description() : text;
}

/// Names a few of the arrays, for a file that lacks the one that was asked for.
inline std::string some_names(const nn::npz_arrays& arrays) {
  std::string text;
  std::size_t count = 0;
  for (const auto& [name, array] : arrays) {
    if (count++ == 8) return text + " and " + std::to_string(arrays.size() - 8) + " more";
    text.append(text.empty() ? "" : ", ").append(in_quotes(name));
  }
  return text.empty() ? "none" : text;
}

/// A file's arrays, which are taken out one by one.
class saved_arrays {
 public:
  saved_arrays(const char* call, const std::string& path, nn::npz_limits limits)
      : where_{call, path}, left_(read_npz({call, path}, limits)) {}

  [[nodiscard]] const place& where() const noexcept { return where_; }

  /// Returns whether the file is a checkpoint, and refuses one of another version.
  bool take_version() {
    if (!left_.contains(version_name)) return false;
    const nn::npy_array version = take(std::string{version_name});
    if (version != nn::npy_array{checkpoint_version}) {
      where_.refuse("has checkpoint format version ", show(version),
                    ", and this release reads version ", checkpoint_version);
    }
    return true;
  }

  [[nodiscard]] bool has(const std::string& name) const { return left_.contains(name); }

  nn::npy_array take(const std::string& name) {
    auto node = left_.extract(name);
    if (!node)
      where_.refuse("has no array ", in_quotes(name), "; unused ones: ", some_names(left_));
    return std::move(node.mapped());
  }

  /// Refuses any other type or shape.
  nn::npy_array take(const std::string& name, nn::npy_type type,
                     const std::vector<std::size_t>& shape) {
    nn::npy_array array = take(name);
    if (array.type() != type || array.shape() != shape) {
      refuse_array(name, array, description_of(type, shape));
    }
    return array;
  }

  template <nn::npy_element T>
  T take_value(const std::string& name) {
    return take(name, nn::npy_type_of<T>, {}).template value<T>();
  }

  void take_equal(const std::string& name, const nn::npy_array& wanted) {
    const nn::npy_array array = take(name);
    if (array == wanted) return;
    const bool look_alike = show(array) == show(wanted);
    if (look_alike && array.description() != wanted.description()) {
      refuse_array(name, array, wanted.description());
    }
    where_.refuse("is from another run: its ", in_quotes(name),
                  look_alike ? " has other values"
                             : " is " + show(array) + ", but this run's is " + show(wanted));
  }

  /// Takes floats of any width. They are rounded to nearest even if `T` is narrower.
  template <real T>
  std::vector<T> take_converted(const std::string& name, const std::vector<std::size_t>& shape) {
    const nn::npy_array array = take(name);
    if (array.type().kind != 'f' || array.shape() != shape) {
      refuse_array(name, array, "floats of shape " + tuple_text(shape));
    }
    const auto converted = [](const auto& values) {
      const fp_scope mode;
      std::vector<T> result(values.size());
      for (std::size_t i = 0; i < result.size(); ++i) result[i] = detail::convert<T>(values[i]);
      return result;
    };
    return array.type().size == 2   ? converted(array.values<half>())
           : array.type().size == 4 ? converted(array.values<float>())
                                    : converted(array.values<double>());
  }

  [[noreturn]] void refuse_array(const std::string& name, const nn::npy_array& array,
                                 const std::string& wanted) const {
    where_.array(name).refuse("is ", array.description(), ", but this program needs ", wanted);
  }

  /// Refuses the file if an array whose name starts with `prefix` has not been taken.
  void expect_no_more(const std::string& prefix) const {
    const auto next = left_.lower_bound(prefix);
    if (next != left_.end() && next->first.starts_with(prefix)) {
      where_.array(next->first).refuse("has no place in this program");
    }
  }

 private:
  place where_;
  nn::npz_arrays left_;
};

}  // namespace samebits::SAMEBITS_DETAIL::npz
