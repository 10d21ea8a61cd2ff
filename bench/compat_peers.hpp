// The frameworks' streams as one would write them on Random123 and <random>.
#pragma once

#include <cstdint>
#include <span>

namespace bench::peers {

/// TensorFlow's uniform floats, normals and truncated normals. Sizes are multiples of 4.
void tensorflow_uniform(std::uint32_t seed, std::span<float> out);
void tensorflow_normal(std::uint32_t seed, std::span<float> out);
void tensorflow_truncated_normal(std::uint32_t seed, std::span<float> out);

/// JAX's uniform floats since 0.5.0.
void jax_uniform(std::uint32_t seed, std::span<float> out);

/// torch.rand.
void pytorch_rand(std::uint32_t seed, std::span<float> out);

}  // namespace bench::peers
