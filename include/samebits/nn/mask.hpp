#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/nn/graph.hpp>
#include <samebits/nn/shape.hpp>
#include <samebits/nn/tensor.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

struct mask_access;

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// Refers to truth values, as an argument of an operation, which copies them at once. It does not
/// keep them alive. A comparison of vars gives one too.
class mask {
 public:
  /// No mask.
  SAMEBITS_API mask() = default;

  /// A range of `bool` or integers on the host, in row-major order. All but 0 are true.
  template <indexed_range Flags>
    requires std::is_integral_v<element_t<const Flags>>
  SAMEBITS_API mask(const Flags& flags, const nn::shape& sizes)
      : shape_(sizes), flags_(&flags), read_(read<Flags>) {
    static_assert(!detail::reaches_device_memory<detail::begin_t<const Flags>>(),
                  "samebits: a mask's range is read on the host; for the GPU's memory, use an "
                  "nn::tensor<std::uint8_t>");
    detail::net::check_count("nn::mask", sizes, static_cast<std::size_t>(std::size(flags)));
  }

  /// The same in a tensor, wherever it lies.
  SAMEBITS_API mask(const tensor<std::uint8_t>& flags) : shape_(flags.shape()), flags_(&flags) {}

  [[nodiscard]] SAMEBITS_API bool has_value() const noexcept {
    return flags_ != nullptr || tape_ != nullptr;
  }
  [[nodiscard]] SAMEBITS_API const nn::shape& shape() const noexcept { return shape_; }

 private:
  friend struct detail::net::mask_access;

  template <class Flags>
  SAMEBITS_API static void read(const void* flags, std::uint8_t* to, std::size_t count) {
    const auto first = detail::begin_of(*static_cast<const Flags*>(flags));
    for (std::size_t i = 0; i < count; ++i)
      to[i] = static_cast<bool>(first[static_cast<std::ptrdiff_t>(i)]) ? 1 : 0;
  }

  nn::shape shape_;
  const void* flags_ = nullptr;
  void (*read_)(const void*, std::uint8_t*, std::size_t) = nullptr;  ///< only for a range
  const void* tape_ = nullptr;  ///< that holds the flags, if any
  std::uint64_t generation_ = 0;
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

struct mask_access {
  template <real T>
  static nn::mask on_tape(const graph<T>& g, const std::uint8_t* flags, const nn::shape& sizes) {
    nn::mask made;
    made.shape_ = sizes;
    made.flags_ = flags;
    made.tape_ = &g;
    made.generation_ = g.generation();
    return made;
  }

  /// A copy where the context runs, which lasts until the tape is cleared.
  template <real T>
  static tensor_view<const std::uint8_t> kept(const char* call, graph<T>& g, const nn::mask& mask) {
    if (!mask.has_value()) fail(call, "the mask has no value");
    if (mask.tape_ != nullptr) {
      if (mask.tape_ != &g || mask.generation_ != g.generation()) {
        fail(call, "the mask is from another tape, or from before the tape was cleared");
      }
      return {static_cast<const std::uint8_t*>(mask.flags_), mask.shape_};
    }
    const std::size_t count = mask.shape_.count();
    const bool is_tensor = mask.read_ == nullptr;
    auto* const copy = (is_tensor ? g.values() : g.records()).template take<std::uint8_t>(count);
    if (!is_tensor) {
      mask.read_(mask.flags_, copy, count);
      return {g.uploaded(copy, count), mask.shape_};
    }
    const auto& flags = *static_cast<const nn::tensor<std::uint8_t>*>(mask.flags_);
    if (flags.shape() != mask.shape_) fail(call, "the mask's tensor has changed its shape");
    access::copy_into(flags, g.on().memory(), copy);
    return {copy, mask.shape_};
  }
};

}  // namespace SAMEBITS_DETAIL::net
}  // namespace samebits
