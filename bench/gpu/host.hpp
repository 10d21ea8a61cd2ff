// The inputs, and the results that the host gives for them.
#pragma once

#include <cstddef>
#include <vector>

namespace gpu_bench {

/// The tensors are row-major, and the queries are the last of the keys' positions.
struct attention_shape {
  int batches;
  int heads;
  int key_heads;
  int queries;
  int keys;
  int width;
  bool causal;
};

}  // namespace gpu_bench

namespace gpu_bench::host {

inline constexpr int seed = 42;

/// Standard normal values, from the stream `name`.
template <class T>
std::vector<T> normals(const char* name, std::size_t count);

/// The same, with exponents spread over 200 binades.
template <class T>
std::vector<T> spread(std::size_t count);

std::vector<int> indices(std::size_t count, int cells);

template <class T>
std::vector<T> sum(const std::vector<T>& x, bool exact);

template <class T>
std::vector<T> scan(const std::vector<T>& x);

std::vector<float> product(const std::vector<float>& a, const std::vector<float>& b, int side);

/// The rows of `x` times the transpose of a square `weight`.
std::vector<float> linear(const std::vector<float>& x, const std::vector<float>& weight, int side);

std::vector<float> attention(const attention_shape& shape, const std::vector<float>& q,
                             const std::vector<float>& k, const std::vector<float>& v);

/// Into zeros.
std::vector<float> scatter_add(const std::vector<int>& index, const std::vector<float>& values,
                               int cells, int columns);

}  // namespace gpu_bench::host
