#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/nn/memory.hpp>
#include <samebits/detail/nn/revision.hpp>
#include <samebits/nn/shape.hpp>

#if defined(__CUDACC__)
#include <samebits/detail/nn/memory.cuh>
#endif

namespace samebits {
namespace SAMEBITS_DETAIL::net {

struct access;

inline void check_count(const char* call, const nn::shape& sizes, std::size_t given) {
  if (given != sizes.count()) {
    fail(call, "the shape ", sizes.text(), " has ", sizes.count(), " elements but the range has ",
         given);
  }
}

/// The shape of `a` and then `b` along `axis`.
inline nn::shape joined_shape(const char* call, const nn::shape& a, const nn::shape& b,
                              std::size_t axis) {
  if (axis >= a.rank() || a.rank() != b.rank() || a.without(axis) != b.without(axis)) {
    fail(call, "cannot join ", a.text(), " and ", b.text(), " along axis ", axis);
  }
  return a.with(axis, a[axis] + b[axis]);
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// A row-major array that owns its memory: the device's if it was made with a `cuda_grid` context,
/// and else the host's. A copy has memory of its own, in the same place. On the device it works on
/// that context's stream, and waits for it whenever the host's memory takes part.
template <number T>
class tensor {
 public:
  using value_type = T;

  /// On the host, with the shape (0).
  SAMEBITS_API tensor() = default;

  /// Zeros.
  template <any_context Context>
  SAMEBITS_API tensor(const Context& ctx, const nn::shape& sizes)
      : tensor(detail::net::memory_of<typename Context::schedule_type>::space(ctx.schedule()),
               sizes) {}

  /// A copy of values on the host.
  template <any_context Context>
  SAMEBITS_API tensor(const Context& ctx, const nn::shape& sizes, std::span<const T> values)
      : tensor(ctx, sizes) {
    detail::net::check_count("nn::tensor", sizes, values.size());
    assign(values);
  }

  SAMEBITS_API tensor(const tensor& other) : tensor(other.space_, other.shape_) {
    space_.copy(address(), other.data(), size());
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the shape (0) passes its checks
  SAMEBITS_API tensor(tensor&& other) noexcept { swap(other); }

  SAMEBITS_API tensor& operator=(tensor other) noexcept {
    swap(other);
    return *this;
  }

  SAMEBITS_API ~tensor() = default;

  [[nodiscard]] SAMEBITS_API const nn::shape& shape() const noexcept { return shape_; }
  [[nodiscard]] SAMEBITS_API std::size_t size() const noexcept { return shape_.count(); }
  [[nodiscard]] SAMEBITS_API bool on_device() const noexcept { return space_.on_device(); }

  /// The elements where they lie, for the algorithms and for kernels. Once a parameter's value has
  /// given out a writable pointer, tapes have to guard against it; see docs/nn.md.
  [[nodiscard]] SAMEBITS_API T* data() {
    if (!revision_.is_handed_out()) revision_.hand_out(contents());
    return address();
  }
  [[nodiscard]] SAMEBITS_API const T* data() const noexcept { return address(); }
  [[nodiscard]] SAMEBITS_API std::span<T> values() { return {data(), size()}; }
  [[nodiscard]] SAMEBITS_API std::span<const T> values() const noexcept { return {data(), size()}; }

  /// Overwrites the elements with as many on the host.
  SAMEBITS_API void assign(std::span<const T> values) {
    detail::net::check_count("nn::tensor::assign", shape_, values.size());
    revision_.advance();
    space_.copy_and_wait(address(), values.data(), size());
  }

  /// Copies the elements to as many on the host.
  SAMEBITS_API void copy_to(std::span<T> out) const {
    detail::net::check_count("nn::tensor::copy_to", shape_, out.size());
    space_.copy_and_wait(out.data(), data(), size());
  }

  [[nodiscard]] SAMEBITS_API std::vector<T> to_vector() const {
    std::vector<T> result(size());
    copy_to(result);
    return result;
  }

  /// Concatenates along axis 0, in amortised linear time. `rows` may lie elsewhere, or be this.
  SAMEBITS_API void append(const tensor& rows) {
    const nn::shape joined =
        detail::net::joined_shape("nn::tensor::append", shape_, rows.shape_, 0);
    if (joined.count() > capacity_) {
      const std::size_t capacity = detail::larger(joined.count(), 2 * capacity_);
      detail::net::owned_memory wider = space_.allocate(capacity * sizeof(T));
      space_.copy_and_wait(static_cast<T*>(wider.get()), address(), size());
      memory_ = std::move(wider);
      capacity_ = capacity;
    }
    rows.copy_into(space_, address() + size());
    shape_ = joined;
  }

 private:
  friend detail::net::access;

  SAMEBITS_API tensor(detail::net::memory_space space, const nn::shape& sizes)
      : space_(space),
        shape_(sizes),
        capacity_(size()),
        memory_(space.allocate(size() * sizeof(T))) {
    space_.clear(address(), size());
  }

  /// It waits unless both sides are on one stream.
  SAMEBITS_API void copy_into(const detail::net::memory_space& target, T* to) const {
    if (on_device() == target.on_device() && space_.stream == target.stream) {
      target.copy(to, data(), size());
      return;
    }
    if (on_device() && target.on_device()) space_.device->wait(space_.stream);
    (target.on_device() ? target : space_).copy_and_wait(to, data(), size());
  }

  [[nodiscard]] SAMEBITS_API T* address() const noexcept { return static_cast<T*>(memory_.get()); }

  [[nodiscard]] SAMEBITS_API detail::net::contents contents() const noexcept {
    return {space_, std::as_bytes(values())};
  }

  SAMEBITS_API void swap(tensor& other) noexcept {
    revision_.swap(other.revision_);
    std::swap(space_, other.space_);
    std::swap(shape_, other.shape_);
    std::swap(capacity_, other.capacity_);
    std::swap(memory_, other.memory_);
  }

  detail::net::memory_space space_;
  nn::shape shape_{0};
  std::size_t capacity_ = 0;
  detail::net::owned_memory memory_;
  mutable detail::net::revision revision_;
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

/// The way in to the public classes of `nn`, for each other and for the operations.
struct access {
  template <class Public, class... Arguments>
  static Public make(Arguments&&... arguments) {
    return Public(std::forward<Arguments>(arguments)...);
  }

  template <number T>
  static const memory_space& space_of(const nn::tensor<T>& values) noexcept {
    return values.space_;
  }

  template <number T>
  static void copy_into(const nn::tensor<T>& from, const memory_space& target, T* to) {
    from.copy_into(target, to);
  }

  /// `data()` for the library, which reports its changes to a parameter's value itself.
  template <number T>
  static T* address_of(nn::tensor<T>& values) noexcept {
    return values.address();
  }

  template <number T>
  static revision& revision_of(const nn::tensor<T>& values) noexcept {
    return values.revision_;
  }

  template <number T>
  static contents contents_of(const nn::tensor<T>& values) noexcept {
    return values.contents();
  }

  template <class Public>
  static auto& inside(Public& object) noexcept {
    return object.inside_;
  }
};

}  // namespace SAMEBITS_DETAIL::net
}  // namespace samebits
