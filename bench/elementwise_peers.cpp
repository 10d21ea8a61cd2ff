#include "elementwise_peers.hpp"

#include <bit>

namespace bench::peers {
namespace {

template <class Place>
void subtract_from(plane_sizes n, const float* __restrict a, const float* __restrict b,
                   float* __restrict out, Place place) {
  for (std::size_t plane = 0; plane < n.planes; ++plane) {
    for (std::size_t i = 0; i < n.rows; ++i) {
      const std::size_t first = (plane * n.rows + i) * n.columns;
      for (std::size_t j = 0; j < n.columns; ++j) out[first + j] = a[first + j] - b[place(i, j)];
    }
  }
}

}  // namespace

void plain_subtract(second_input how, plane_sizes n, const float* a, const float* b, float* out) {
  using index = std::size_t;
  switch (how) {
    case second_input::flat:
    case second_input::row:
      subtract_from(n, a, b, out, [](index, index j) { return j; });
      break;
    case second_input::number:
    case second_input::column:
      subtract_from(n, a, b, out, [](index i, index) { return i; });
      break;
    case second_input::transposed:
      subtract_from(n, a, b, out, [n](index i, index j) { return j * n.rows + i; });
      break;
    case second_input::every_second:
      subtract_from(n, a, b, out, [](index, index j) { return 2 * j; });
      break;
  }
}

void plain_subtract(std::size_t count, const std::uint16_t* a, const std::uint16_t* b,
                    std::uint16_t* out) {
  const auto wide = [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); };
  for (std::size_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(wide(a[i]) - wide(b[i]));
    out[i] = static_cast<std::uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
}

void plain_relu(std::size_t count, const float* x, float* out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = x[i] > 0 ? x[i] : 0;
}

void plain_where(std::size_t count, const std::uint8_t* condition, const float* a, const float* b,
                 float* out) {
  for (std::size_t i = 0; i < count; ++i) {
    const float yes = a[i];
    const float no = b[i];
    out[i] = condition[i] != 0 ? yes : no;
  }
}

}  // namespace bench::peers
