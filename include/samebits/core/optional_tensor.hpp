#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/prim/element_kind.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

struct tensor_access;

/// `tensor_view{array}`, which GCC 11 can deduce as a reference.
template <any_tensor Array>
auto viewed(Array& array) {
  if constexpr (is_tensor_view<std::remove_const_t<Array>>) {
    return array;
  } else {
    return tensor_view<tensor_element_t<Array>>{array};
  }
}

template <class T, class Listed>
concept stands_for = element_kind_of<T> == element_kind_of<Listed> &&
                     (element_kind_of<T> != element_kind::other || std::same_as<T, Listed>);

}  // namespace SAMEBITS_DETAIL

/// An array among a call's options: nothing, or a view of any tensor whose elements have one of
/// these types. Any integer of the same size will do, and for `bool` any of one byte. It does not
/// keep the array alive.
template <class... Elements>
class optional_tensor {
 public:
  SAMEBITS_API optional_tensor() = default;

  template <any_tensor Array>
  SAMEBITS_API optional_tensor(Array&& array) {  // NOLINT(bugprone-forwarding-reference-overload)
    const auto view = detail::viewed(array);
    using T = typename decltype(view)::value_type;
    static_assert((detail::stands_for<T, Elements> || ...),
                  "samebits: this option does not take elements of that type; its optional_tensor "
                  "lists the types that it takes");
    data_ = view.data();
    shape_ = view.shape();
    strides_ = view.strides();
    bytes_ = sizeof(T);
    kind_ = static_cast<std::uint8_t>(detail::element_kind_of<T>);
    device_only_ = view.is_device_only();
    is_const_ = std::is_const_v<typename decltype(view)::element_type>;
  }

  [[nodiscard]] SAMEBITS_API bool has_value() const noexcept { return bytes_ != 0; }

  /// Whether its elements are const, so that a call refuses to write them.
  [[nodiscard]] SAMEBITS_API bool is_const() const noexcept { return is_const_; }

 private:
  friend struct detail::tensor_access;

  const void* data_ = nullptr;
  per_axis<> shape_;
  per_axis<> strides_;
  std::size_t bytes_ = 0;
  std::uint8_t kind_ = 0;
  bool device_only_ = false;
  bool is_const_ = false;
};

}  // namespace samebits
