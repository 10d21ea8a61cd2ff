#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/prim/footprint.hpp>
#include <samebits/detail/prim/foreign.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

template <class Array>
concept mdspan_of_any_rank = any_mdspan<Array> && strided_mdspan<Array, Array::rank()>;

template <class Range>
concept range_in_memory = indexed_range<Range> && requires(Range& range) {
  { view_of(range).begin() } -> addressed;
};

/// What knows its own shape and strides.
template <class Array>
concept shaped_array = mdspan_of_any_rank<Array> || range_in_memory<Array> || any_matrix<Array>;

template <shaped_array Array>
auto tensor_of(Array& array);

template <class Array>
using tensor_element_t = typename decltype(tensor_of(std::declval<Array&>()))::element_type;

}  // namespace SAMEBITS_DETAIL

/// An array of up to `max_rank` axes, in host or device memory that it does not own. An element
/// lies at `data` plus each index times its stride; without strides the array is row-major.
///
/// Sizes and strides are counted in elements and are not negative. A stride of 0 repeats the
/// elements of an input. A negative axis counts from the end. No member copies an element.
template <class T>
class tensor_view {
  using list = per_axis<>;

 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;

  SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view() : tensor_view(static_cast<T*>(nullptr), {0}) {}

  SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view(T* data, const list& shape)
      : tensor_view(data, shape, row_major(shape)) {}

  SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view(T* data, const list& shape, const list& strides)
      : data_(data), shape_(shape), strides_(strides) {
    check_extent("tensor_view");
  }

  template <detail::wrapped_pointer Pointer>
  SAMEBITS_API tensor_view(const Pointer& data, const list& shape)
      : tensor_view(data, shape, row_major(shape)) {}

  template <detail::wrapped_pointer Pointer>
  SAMEBITS_API tensor_view(const Pointer& data, const list& shape, const list& strides)
      : tensor_view(data.get(), shape, strides) {
    device_only_ = detail::reaches_device_memory<Pointer>();
  }

  /// The elements of a range in memory, of a matrix, or of an mdspan.
  template <class Array>
    requires detail::shaped_array<std::remove_reference_t<Array>>
  SAMEBITS_API explicit tensor_view(
      Array&& array)  // NOLINT(bugprone-forwarding-reference-overload)
      : tensor_view(detail::tensor_of(array)) {
    if constexpr (indexed_range<Array>) {
      device_only_ = detail::reaches_device_memory<detail::begin_t<Array>>();
    } else if constexpr (detail::is_matrix_view<std::remove_cvref_t<Array>>) {
      device_only_ = array.is_device_only();
    }
  }

  /// The same in another shape, which has as many elements.
  template <class Array>
    requires detail::shaped_array<std::remove_reference_t<Array>>
  SAMEBITS_API tensor_view(Array&& array, const list& shape)
      : tensor_view(tensor_view{array}.reshaped(shape)) {}

  /// A view for reading only.
  template <class Mutable>
    requires(std::same_as<const Mutable, T> && !std::same_as<Mutable, T>)
  SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view(const tensor_view<Mutable>& other) noexcept
      : data_(other.data_),
        shape_(other.shape_),
        strides_(other.strides_),
        device_only_(other.device_only_) {}

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE T* data() const noexcept { return data_; }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE list shape() const noexcept { return shape_; }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE list strides() const noexcept { return strides_; }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t rank() const noexcept {
    return shape_.size();
  }

  template <integer Axis>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t extent(Axis axis) const {
    return shape_[detail::checked_axis("tensor_view::extent", axis, rank())];
  }

  /// How many elements there are: 1 for rank 0.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE std::size_t size() const noexcept {
    std::size_t count = 1;
    for (const std::size_t size : shape_) count *= size;
    return count;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE bool empty() const noexcept {
    return size() == 0;
  }

  /// Whether the elements follow each other in memory, in row-major order.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE bool is_contiguous() const noexcept {
    std::size_t count = 1;
    for (std::size_t i = rank(); i-- > 0; count *= shape_[i]) {
      if (shape_[i] != 1 && strides_[i] != count) return empty();
    }
    return true;
  }

  /// Whether it was made from Thrust's device memory, so that host contexts refuse it.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE bool is_device_only() const noexcept {
    return device_only_;
  }

  /// One index for each axis. Neither they nor their number are checked.
  template <integer... Indices>
    requires(sizeof...(Indices) <= max_rank)
  SAMEBITS_API SAMEBITS_HOST_DEVICE T& operator()(Indices... indices) const noexcept {
    std::size_t offset = 0;
    [[maybe_unused]] const std::size_t* stride = strides_.begin();
    ((offset += detail::to_uint64(indices) * *stride++), ...);
    return data_[offset];
  }

  /// Axis i of the result is `axes[i]` of this view.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view
  permuted(const per_axis<std::ptrdiff_t>& axes) const {
    const char* const call = "tensor_view::permuted";
    tensor_view view = *this;
    unsigned seen = 0;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const std::size_t from = detail::checked_axis(call, axes[i], rank());
      seen |= 1U << from;
      view.shape_[i] = shape_[from];
      view.strides_[i] = strides_[from];
    }
    if (axes.size() != rank() || seen + 1 != 1U << rank()) {
      detail::fail_anywhere(call, "each axis must come once", ": ", detail::shown(axes),
                            " in rank ", rank());
    }
    return view;
  }

  /// With two axes exchanged, by default the last two.
  template <integer A = int, integer B = int>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view transposed(A a = -2, B b = -1) const {
    const std::size_t i = detail::checked_axis("tensor_view::transposed", a, rank());
    const std::size_t j = detail::checked_axis("tensor_view::transposed", b, rank());
    tensor_view view = *this;
    view.shape_[i] = shape_[j];
    view.shape_[j] = shape_[i];
    view.strides_[i] = strides_[j];
    view.strides_[j] = strides_[i];
    return view;
  }

  /// `count` positions of one axis, `step` apart, from `first` on.
  template <integer Axis, integer First, integer Count, integer Step = int>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view slice(Axis axis, First first,
                                                                    Count count,
                                                                    Step step = 1) const {
    const char* const call = "tensor_view::slice";
    return part(
        call, detail::checked_axis(call, axis, rank()), detail::checked_size(call, "first", first),
        detail::checked_size(call, "count", count), detail::checked_size(call, "step", step));
  }

  /// One position of an axis, without that axis.
  template <integer Axis, integer Index>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view select(Axis axis, Index index) const {
    const char* const call = "tensor_view::select";
    const std::size_t dropped = detail::checked_axis(call, axis, rank());
    tensor_view view = part(call, dropped, detail::checked_size(call, "the index", index), 1, 1);
    view.shape_ = view.strides_ = {};
    for (std::size_t i = 0; i < rank(); ++i) {
      if (i == dropped) continue;
      view.shape_.push_back(shape_[i]);
      view.strides_.push_back(strides_[i]);
    }
    return view;
  }

  /// The same elements in the same row-major order. It is an error if no strides give that.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view reshaped(const list& shape) const {
    const char* const call = "tensor_view::reshaped";
    tensor_view view = with(shape, row_major(shape));
    view.check_count(call);
    if (view.size() != size()) {
      detail::fail_anywhere(call, "the numbers of elements differ", ": from ",
                            detail::shown(shape_), " to ", detail::shown(shape));
    }
    // Each new axis must lie within one evenly spaced run of the old ones.
    const detail::walk<1> runs{detail::walk_order::indices, shape_, strides_};
    std::size_t run = 0;
    std::size_t taken = 1;
    for (std::size_t i = empty() ? 0 : shape.size(); i-- > 0;) {
      if (shape[i] != 1 && taken == runs[run].size) {
        ++run;
        taken = 1;
      }
      view.strides_[i] = taken * runs[run].strides.of[0];
      taken *= shape[i];
      if (runs[run].size % taken != 0) {
        detail::fail_anywhere(call, "that needs a copy", ": from ", detail::shown(shape_),
                              " with strides ", detail::shown(strides_), " to ",
                              detail::shown(shape));
      }
    }
    return view;
  }

  /// Repeated by NumPy's rules: the last axes line up, and a size of 1 or a missing axis repeats.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view
  broadcast_to(const list& shape) const {
    const char* const call = "tensor_view::broadcast_to";
    if (!detail::broadcasts(shape_, shape)) {
      detail::fail_anywhere(call, "the shapes do not match", ": from ", detail::shown(shape_),
                            " to ", detail::shown(shape));
    }
    tensor_view view = with(shape, {});
    for (std::size_t i = rank(); i < shape.size(); ++i) view.strides_.push_back(0);
    for (std::size_t i = 0; i < rank(); ++i) {
      view.strides_.push_back(shape_[i] == shape[view.strides_.size()] ? strides_[i] : 0);
    }
    view.check_count(call);
    return view;
  }

  /// For a view of rank 2.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE matrix_view<T> as_matrix() const {
    if (rank() != 2) {
      detail::fail_anywhere("tensor_view::as_matrix", "the rank is not 2", ": the shape is ",
                            detail::shown(shape_));
    }
    matrix_view<T> matrix{data_, shape_[0], shape_[1], strides_[0], strides_[1]};
    matrix.device_only_ = device_only_;
    return matrix;
  }

 private:
  template <class Other>
  friend class tensor_view;

  SAMEBITS_API SAMEBITS_HOST_DEVICE static list row_major(const list& shape) noexcept {
    list strides = shape;
    std::size_t stride = 1;
    for (std::size_t i = shape.size(); i-- > 0; stride *= detail::larger<std::size_t>(shape[i], 1))
      strides[i] = stride;
    return strides;
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view
  with(const list& shape, const list& strides) const noexcept {
    tensor_view view = *this;
    view.shape_ = shape;
    view.strides_ = strides;
    return view;
  }

  /// Empty axes count as 1, so that no product of some of the sizes overflows either.
  SAMEBITS_API SAMEBITS_HOST_DEVICE void check_count(const char* call) const {
    std::size_t count = 1;
    for (const std::size_t size : shape_) {
      if (!detail::fits(0, count, size, detail::most_elements<T>)) {
        detail::fail_anywhere(call, "the size overflows", ": ", detail::shown(shape_));
      }
      count *= detail::larger<std::size_t>(size, 1);
    }
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE void check_extent(const char* call) const {
    if (strides_.size() != rank()) {
      detail::fail_anywhere(call, "each axis needs one stride", ": ", detail::shown(shape_),
                            " with strides ", detail::shown(strides_));
    }
    check_count(call);
    if (empty()) return;
    std::size_t span = 1;
    for (std::size_t i = 0; i < rank(); ++i) {
      if (!detail::fits(span, shape_[i] - 1, strides_[i], detail::most_elements<T>)) {
        detail::fail_anywhere(call, "the size overflows", ": ", detail::shown(shape_),
                              " with strides ", detail::shown(strides_));
      }
      span += (shape_[i] - 1) * strides_[i];
    }
    if (data_ == nullptr) {
      detail::fail_anywhere(call, "the pointer is null", " for the shape ", detail::shown(shape_));
    }
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE tensor_view part(const char* call,
                                                                   std::size_t axis,
                                                                   std::size_t first,
                                                                   std::size_t count,
                                                                   std::size_t step) const {
    if (step == 0) detail::fail_anywhere(call, "the step is 0");
    const std::size_t size = shape_[axis];
    if (count == 0 ? first > size
                   : first >= size || !detail::fits(first + 1, count - 1, step, size)) {
      detail::fail_anywhere(call, "it passes the end", ": ", count, " from ", first,
                            " in steps of ", step, ", on axis ", axis, " of ",
                            detail::shown(shape_));
    }
    tensor_view view = *this;
    view.shape_[axis] = count;
    if (count > 1) view.strides_[axis] *= step;
    if (!view.empty()) view.data_ += first * strides_[axis];
    return view;
  }

  T* data_;
  list shape_;
  list strides_;
  bool device_only_ = false;
};

template <class T>
tensor_view(T*, const per_axis<>&, const per_axis<>& = {}) -> tensor_view<T>;

template <detail::wrapped_pointer Pointer>
tensor_view(Pointer, const per_axis<>&, const per_axis<>& = {})
    -> tensor_view<std::remove_pointer_t<decltype(std::declval<Pointer>().get())>>;

template <class Array>
  requires detail::shaped_array<std::remove_reference_t<Array>>
tensor_view(Array&&, const per_axis<>& = {}) -> tensor_view<detail::tensor_element_t<Array>>;

namespace SAMEBITS_DETAIL {

template <class T>
inline constexpr bool is_tensor_view = false;
template <class T>
inline constexpr bool is_tensor_view<tensor_view<T>> = true;

}  // namespace SAMEBITS_DETAIL

/// A `tensor_view`, or what one can be made from.
template <class Array>
concept any_tensor = detail::is_tensor_view<std::remove_cvref_t<Array>> ||
                     detail::shaped_array<std::remove_reference_t<Array>>;

inline namespace SAMEBITS_ABI {

/// The least shape that both views broadcast to.
template <class A, class B>
[[nodiscard]] SAMEBITS_HOST_DEVICE per_axis<> broadcast_shape(const tensor_view<A>& a,
                                                              const tensor_view<B>& b) {
  const per_axis<> part = a.rank() < b.rank() ? a.shape() : b.shape();
  per_axis<> whole = a.rank() < b.rank() ? b.shape() : a.shape();
  for (std::size_t i = 0; i < part.size(); ++i) {
    std::size_t& size = whole[whole.size() - part.size() + i];
    if (size == 1) size = part[i];
  }
  if (!detail::broadcasts(part, whole)) {
    detail::fail_anywhere("broadcast_shape", "the shapes do not match", ": ",
                          detail::shown(a.shape()), " and ", detail::shown(b.shape()));
  }
  return whole;
}

}  // namespace SAMEBITS_ABI

namespace SAMEBITS_DETAIL {

template <class Array, std::size_t... Axes>
auto mdspan_tensor(const Array& array, std::index_sequence<Axes...> /*axes*/) {
  static_assert(sizeof...(Axes) <= max_rank, "samebits: a tensor_view has at most 8 axes");
  return tensor_view<typename Array::element_type>{
      origin_of(array, (Axes * 0)...), {array.extent(Axes)...}, {array.stride(Axes)...}};
}

template <shaped_array Array>
auto tensor_of(Array& array) {
  if constexpr (mdspan_of_any_rank<Array>) {
    return mdspan_tensor(array, std::make_index_sequence<Array::rank()>{});
  } else if constexpr (range_in_memory<Array>) {
    const auto range = view_of(array);
    using view = tensor_view<std::remove_reference_t<decltype(range[0])>>;
    if constexpr (is_strided<decltype(range.begin())>) {
      return view{range.begin().get(), {range.size()}, {range.begin().stride()}};
    } else {
      return view{range.begin(), {range.size()}};
    }
  } else {
    const matrix_view m{array};
    return tensor_view<typename decltype(m)::element_type>{
        m.data(), {m.rows(), m.columns()}, {m.row_stride(), m.column_stride()}};
  }
}

/// Of a tensor that is not empty. Its last axis comes first.
inline basic_footprint<max_rank> tensor_footprint(const void* data, std::size_t bytes,
                                                  const per_axis<>& shape,
                                                  const per_axis<>& strides) noexcept {
  basic_footprint<max_rank> memory{reinterpret_cast<std::uintptr_t>(data), bytes};
  for (std::size_t i = 0; i < shape.size(); ++i) {
    memory.axes[shape.size() - 1 - i] = {shape[i] - 1, strides[i] * bytes};
  }
  return memory;
}

template <class T>
basic_footprint<max_rank> footprint_of(const tensor_view<T>& view) noexcept {
  return view.empty() ? basic_footprint<max_rank>{}
                      : tensor_footprint(view.data(), sizeof(T), view.shape(), view.strides());
}

/// An output needs a place of its own for each element.
template <class Executor, class T>
void check_tensor_output(const Executor& on, const tensor_view<T>& out) {
  static_assert(!std::is_const_v<T>, "samebits: this call writes to out, whose elements are const");
  on.check_reachable(out, "out");
  if (!out.is_contiguous() && slices_overlap(footprint_of(out))) {
    fail(on.call(), "elements of out share memory: it is ", shown(out.shape()), " with strides ",
         shown(out.strides()));
  }
}

/// An input of element-wise work, in the shape of `out`, whose elements may replace its own.
template <class Executor, class In, class Out>
tensor_view<const In> tensor_input(const Executor& on, const tensor_view<In>& in, const char* name,
                                   const tensor_view<Out>& out) {
  const char* const call = on.call();
  on.check_reachable(in, name);
  if (!broadcasts(in.shape(), out.shape())) {
    fail(call, name, " is ", shown(in.shape()), ", which does not broadcast to out's ",
         shown(out.shape()));
  }
  const tensor_view<const In> whole = in.shape() == out.shape() ? in : in.broadcast_to(out.shape());
  bool in_place = sizeof(In) == sizeof(Out) && static_cast<const void*>(in.data()) == out.data();
  for (std::size_t i = 0; in_place && i < out.rank(); ++i) {
    in_place = out.shape()[i] == 1 || whole.strides()[i] == out.strides()[i];
  }
  if (!in_place) {
    check_apart(call, "out", footprint_of(out), name, footprint_of(in),
                "it must be the same elements or apart");
  }
  return whole;
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
