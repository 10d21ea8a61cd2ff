// A tensor as a safetensors file holds it: the name of a type, a shape and bytes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/io/npz/text.hpp>
#include <samebits/nn/npz/array.hpp>

namespace samebits {

/// A type that the format has too.
template <class T>
concept safetensors_element = nn::npy_element<T> || std::same_as<T, bfloat16>;

namespace SAMEBITS_DETAIL::safetensors {

struct element_type {
  std::string_view dtype;
  nn::npy_type held_as;
  std::string_view name = {};  // NOLINT(readability-redundant-member-init): if NumPy lacks it
};

/// In the order in which tensors are written: the widest first, so that all are aligned.
inline constexpr std::array<element_type, 19> element_types{{
    {"U64", {'u', 8}},
    {"I64", {'i', 8}},
    {"F64", {'f', 8}},
    {"C64", {'c', 8}},
    {"F32", {'f', 4}},
    {"U32", {'u', 4}},
    {"I32", {'i', 4}},
    {"BF16", {'u', 2}, "bfloat16"},
    {"F16", {'f', 2}},
    {"U16", {'u', 2}},
    {"I16", {'i', 2}},
    {"F8_E5M2FNUZ", {'u', 1}, "float8_e5m2fnuz"},
    {"F8_E4M3FNUZ", {'u', 1}, "float8_e4m3fnuz"},
    {"F8_E8M0", {'u', 1}, "float8_e8m0fnu"},
    {"F8_E4M3", {'u', 1}, "float8_e4m3fn"},
    {"F8_E5M2", {'u', 1}, "float8_e5m2"},
    {"I8", {'i', 1}},
    {"U8", {'u', 1}},
    {"BOOL", {'b', 1}},
}};

/// Null if there is none.
inline const element_type* type_named(std::string_view dtype) noexcept {
  for (const element_type& type : element_types) {
    if (type.dtype == dtype) return &type;
  }
  return nullptr;
}

inline std::string_view dtype_for(nn::npy_type held_as) {
  for (const element_type& type : element_types) {
    if (type.name.empty() && type.held_as == held_as) return type.dtype;
  }
  fail("stored_tensor", "safetensors has no type for ", held_as.name());
}

template <safetensors_element T>
std::string_view dtype_of() {
  if constexpr (std::same_as<T, bfloat16>) {
    return "BF16";
  } else {
    return dtype_for(nn::npy_type_of<T>);
  }
}

inline nn::npy_type held_as(std::string_view dtype) {
  const element_type* const type = type_named(dtype);
  if (type == nullptr) fail("stored_tensor", "there is no dtype ", npz::in_quotes(dtype));
  return type->held_as;
}

}  // namespace SAMEBITS_DETAIL::safetensors

/// A row-major tensor in host memory.
class stored_tensor {
 public:
  SAMEBITS_API stored_tensor() : stored_tensor(nn::npy_array{}) {}

  SAMEBITS_API stored_tensor(nn::npy_array array)
      : dtype_(detail::safetensors::dtype_for(array.type())), array_(std::move(array)) {}

  /// `dtype` is the format's name for the type, such as "F32" or "F8_E4M3".
  SAMEBITS_API stored_tensor(std::string_view dtype, std::vector<std::size_t> shape,
                             std::vector<std::byte> bytes)
      : dtype_(dtype),
        array_(detail::safetensors::held_as(dtype), std::move(shape), std::move(bytes)) {}

  template <indexed_range Range>
    requires safetensors_element<element_t<const Range>>
  SAMEBITS_API stored_tensor(const Range& values, std::vector<std::size_t> shape)
      : stored_tensor(detail::safetensors::dtype_of<element_t<const Range>>(), std::move(shape),
                      detail::npz::bytes_of(values)) {}

  [[nodiscard]] SAMEBITS_API const std::string& dtype() const noexcept { return dtype_; }
  [[nodiscard]] SAMEBITS_API const std::vector<std::size_t>& shape() const noexcept {
    return array_.shape();
  }

  /// For a type that NumPy lacks, such as BF16, it holds the bits as unsigned integers.
  [[nodiscard]] SAMEBITS_API const nn::npy_array& array() const noexcept { return array_; }

  /// The elements. `T` must be their type: nothing is converted.
  template <safetensors_element T>
  [[nodiscard]] SAMEBITS_API std::vector<T> values() const {
    const std::string_view wanted = detail::safetensors::dtype_of<T>();
    if (dtype_ != wanted) {
      detail::fail<format_error>("stored_tensor::values", "the tensor is ", dtype_, ", not ",
                                 wanted);
    }
    if constexpr (std::same_as<T, bfloat16>) {
      std::vector<T> result(array_.size());
      if (!result.empty()) std::memcpy(result.data(), array_.bytes().data(), array_.bytes().size());
      return result;
    } else {
      return array_.values<T>();
    }
  }

  /// Compares bits.
  SAMEBITS_API friend bool operator==(const stored_tensor&, const stored_tensor&) = default;

 private:
  std::string dtype_;
  nn::npy_array array_;
};

/// What a file's header says of a tensor.
struct tensor_entry {
  std::string dtype;
  std::vector<std::size_t> shape;
};

using stored_tensors = std::map<std::string, stored_tensor, std::less<>>;
using tensor_entries = std::map<std::string, tensor_entry, std::less<>>;
using safetensors_metadata = std::map<std::string, std::string, std::less<>>;

}  // namespace samebits
