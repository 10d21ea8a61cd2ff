// Row-major values as a tensor with other strides and another element type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>

#include "support/layouts.hpp"
#include "support/memory.hpp"

namespace test {

enum class axis_order : std::uint8_t { row_major, channels_last, reversed, with_gaps };

/// Bytes that end where memory does.
class guarded_bytes {
 public:
  explicit guarded_bytes(const std::vector<unsigned char>& bytes)
      : pages_(bytes.size()), bytes_(pages_.place_last(bytes)) {}

  [[nodiscard]] unsigned char* data() const { return bytes_.data(); }
  [[nodiscard]] std::vector<unsigned char> read() const { return {bytes_.begin(), bytes_.end()}; }

 private:
  guarded_pages pages_;
  std::span<unsigned char> bytes_;
};

struct tensor_places {
  samebits::per_axis<> shape;
  samebits::per_axis<> strides;
  std::vector<std::size_t> offsets;  ///< of the elements, in row-major order

  tensor_places(const samebits::per_axis<>& sizes, axis_order order)
      : shape(sizes), strides(sizes) {
    const std::size_t rank = shape.size();
    const bool has_gaps = order == axis_order::with_gaps;
    for (std::size_t i = 0, stride = has_gaps ? 2 : 1; i < rank; ++i) {
      std::size_t axis = order == axis_order::reversed ? i : rank - 1 - i;
      if (order == axis_order::channels_last && axis != 0) axis = i == 0 ? 1 : axis + 1;
      strides[axis] = stride;
      stride = stride * std::max<std::size_t>(shape[axis], 1) + (has_gaps ? 1 : 0);
    }
    offsets = places_of(shape, strides);
  }
};

/// `Bytes` is like `guarded_bytes`. What `values` do not fill has all bits set.
template <class Stored, class Bytes>
class laid_out : tensor_places {
 public:
  template <class T = Stored>
  [[gnu::noinline]] laid_out(const samebits::per_axis<>& sizes, axis_order order,
                             const std::vector<T>& values = {})
      : tensor_places(sizes, order), bytes_(filled(values)) {}

  [[nodiscard, gnu::noinline]] samebits::tensor_view<Stored> view() {
    return {reinterpret_cast<Stored*>(bytes_.data()), shape, strides};
  }

  /// Gives nothing if a gap has changed.
  [[nodiscard, gnu::noinline]] std::vector<Stored> read() const {
    std::vector<unsigned char> bytes = bytes_.read();
    std::vector<Stored> values(offsets.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(static_cast<void*>(&values[i]), &bytes[offsets[i] * sizeof(Stored)],
                  sizeof(Stored));
      std::memset(&bytes[offsets[i] * sizeof(Stored)], 0xff, sizeof(Stored));
    }
    if (bytes != std::vector<unsigned char>(bytes.size(), 0xff)) values.clear();
    return values;
  }

 private:
  template <class T>
  [[nodiscard]] std::vector<unsigned char> filled(const std::vector<T>& values) const {
    std::vector<unsigned char> bytes(offsets.empty() ? 0 : (offsets.back() + 1) * sizeof(Stored),
                                     0xff);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto value = static_cast<Stored>(values[i]);
      std::memcpy(&bytes[offsets[i] * sizeof value], &value, sizeof value);
    }
    return bytes;
  }

  Bytes bytes_;
};

template <class To, class From>
std::vector<To> cast_each(const std::vector<From>& values) {
  std::vector<To> cast(values.size());
  for (std::size_t i = 0; i < cast.size(); ++i) cast[i] = static_cast<To>(values[i]);
  return cast;
}

}  // namespace test
