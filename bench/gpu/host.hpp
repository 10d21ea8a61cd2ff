// The inputs, and the results that the host gives for them.
#pragma once

#include <cstddef>
#include <vector>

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

/// Into zeros.
std::vector<float> scatter_add(const std::vector<int>& index, const std::vector<float>& values,
                               int cells, int columns);

}  // namespace gpu_bench::host
