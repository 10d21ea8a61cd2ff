// Plain loops, which the compiler vectorises for this processor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench::peers {

/// How the second input of `out = a - b` lies. `a` and `out` are planes of rows of columns.
enum class second_input : std::uint8_t { flat, number, row, column, transposed, every_second };

struct plane_sizes {
  std::size_t planes;
  std::size_t rows;
  std::size_t columns;
};

void plain_subtract(second_input how, plane_sizes n, const float* a, const float* b, float* out);
void plain_subtract(std::size_t count, const std::uint16_t* a, const std::uint16_t* b,
                    std::uint16_t* out);  // of bfloat16
void plain_relu(std::size_t count, const float* x, float* out);
void plain_where(std::size_t count, const std::uint8_t* condition, const float* a, const float* b,
                 float* out);

}  // namespace bench::peers
