// What lies between a language model's products, as an Eigen user writes it.
#pragma once

#include <cstddef>

namespace bench::peers {

/// Contiguous rows. `other` is the second input, of whatever shape that needs.
struct layer_arguments {
  const float* x;
  const float* other;
  float* out;
  std::size_t rows;
  std::size_t columns;
};

void eigen_gelu(const layer_arguments& given);
void eigen_gelu_tanh(const layer_arguments& given);
void eigen_silu(const layer_arguments& given);
void eigen_gated_silu(const layer_arguments& given);
void eigen_gelu_gradient(const layer_arguments& given);
void eigen_silu_gradient(const layer_arguments& given);
void eigen_add(const layer_arguments& given);
void eigen_rms_norm(const layer_arguments& given);
void eigen_entropy(const layer_arguments& given);

inline constexpr std::size_t head_width = 64;

/// A row is one token's heads. Its row of `other` has the cosines, and then the sines.
void loop_rotary(const layer_arguments& given);

}  // namespace bench::peers
