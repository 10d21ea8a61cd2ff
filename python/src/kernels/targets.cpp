// Turns any indexed write into a scatter of rows: which row of a tensor's memory each goes to.
#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <samebits/algorithm/for_each.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// Writes the offset of each element of a grid, in row-major order.
struct grid_offsets {
  std::int64_t* out;
  sb::per_axis<> shape;
  sb::per_axis<> steps;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t place) const noexcept {
    std::size_t offset = 0;
    for (std::size_t axis = shape.size(), rest = place; rest != 0; rest /= shape[axis]) {
      --axis;
      offset += rest % shape[axis] * steps[axis];
    }
    out[place] = static_cast<std::int64_t>(offset);
  }
};

/// Moves an offset by `index` steps. After a bad index it stays at -1, which the scatters refuse.
struct indexed_offset {
  std::int64_t least;
  std::int64_t size;
  std::int64_t step;

  SAMEBITS_HOST_DEVICE std::int64_t operator()(std::int64_t offset,
                                               std::int64_t index) const noexcept {
    if (offset < 0 || index < least || index >= size) return -1;
    return offset + (index < 0 ? index + size : index) * step;
  }
};

struct axis_index {
  std::size_t size;
  std::size_t stride;
  sb::tensor_view<const std::int64_t> entries;  ///< in the shape of the values
};

/// The values' axes from `first_axis` on make rows of `width` elements, `pitch` apart in memory.
struct target_rows {
  std::size_t first_axis;
  std::size_t width;
  std::size_t pitch;
};

/// `strides` has how far each axis of the values moves in memory, besides what the indices add.
target_rows widest_rows(const sb::per_axis<>& shape, const sb::per_axis<>& strides,
                        const std::vector<axis_index>& indices) {
  target_rows rows{shape.size(), 1, 0};
  for (; rows.first_axis > 0; rows.width *= shape[--rows.first_axis]) {
    const std::size_t axis = rows.first_axis - 1;
    const auto varies = [&](const axis_index& index) { return index.entries.strides()[axis] != 0; };
    if (shape[axis] != 1 && (strides[axis] != rows.width || std::ranges::any_of(indices, varies))) {
      break;
    }
  }
  for (std::size_t axis = 0; axis < rows.first_axis; ++axis) {
    if (shape[axis] > 1) rows.pitch = std::gcd(rows.pitch, strides[axis]);
  }
  for (const axis_index& index : indices) {
    if (index.size > 1) rows.pitch = std::gcd(rows.pitch, index.stride);
  }
  if (rows.pitch == 0) rows.pitch = rows.width;
  return rows.width > 1 && rows.width <= rows.pitch ? rows : target_rows{shape.size(), 1, 1};
}

nb::tuple locate_targets(const tensor& x, const sb::per_axis<>& shape,
                         const sb::per_axis<std::ptrdiff_t>& along, const nb::dict& by_axis,
                         bool wraps) {
  sb::per_axis<> strides;
  for (const std::ptrdiff_t axis : along) {
    strides.push_back(axis < 0 ? 0 : x.strides()[static_cast<std::size_t>(axis)]);
  }
  std::vector<axis_index> indices;
  for (const auto& [key, index] : by_axis) {
    const auto axis = nb::cast<std::size_t>(key);
    indices.push_back({x.shape()[axis], x.strides()[axis],
                       nb::cast<tensor>(index).view<const std::int64_t>().broadcast_to(shape)});
  }
  const target_rows rows = widest_rows(shape, strides, indices);

  sb::per_axis<> outer = shape;
  sb::per_axis<> grid = shape;
  std::size_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis >= rows.first_axis) outer[axis] = 1;
    grid[axis] = strides[axis] == 0 && !indices.empty() ? 1 : outer[axis];
    strides[axis] /= rows.pitch;
    last += (grid[axis] - 1) * strides[axis];
  }
  for (const axis_index& index : indices) last += (index.size - 1) * (index.stride / rows.pitch);

  const nb::object int64 = nb::module_::import_("torch").attr("int64");
  const auto new_offsets = [&](const sb::per_axis<>& sizes) {
    return x.object.attr("new_empty")(sb::tensor_view{"", sizes}.size(), nb::arg("dtype") = int64);
  };
  const nb::object cells = new_offsets(outer);
  const nb::object starts = grid == outer ? cells : new_offsets(grid);
  const auto to = borrow_tensor(cells).view<std::int64_t>().reshaped(outer);
  auto from = borrow_tensor(starts).view<std::int64_t>().reshaped(grid);
  run(x, [&](const context& ctx) {
    constexpr int grain = 4096;
    sb::for_each(ctx, from.size(), grid_offsets{from.data(), grid, strides}, grain);
    for (const axis_index& index : indices) {
      const auto size = static_cast<std::int64_t>(index.size);
      const auto step = static_cast<std::int64_t>(index.stride / rows.pitch);
      sb::transform(ctx, from,
                    sb::tensor_view{index.entries.data(), outer, index.entries.strides()}, to,
                    indexed_offset{wraps ? -size : 0, size, step});
      from = to;
    }
  });
  return nb::make_tuple(cells, last + 1, rows.width, rows.pitch);
}

const part targets_part{"scatters", [](nb::module_& m) { m.def("locate", locate_targets); }};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
