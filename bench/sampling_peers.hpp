// The standard library's distributions and shuffle, on its Mersenne twisters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace bench::peers {

// Floats and 32-bit integers come from std::mt19937, and the rest from std::mt19937_64.

template <class T>
void std_uniform(std::span<T> out);
template <class T>
void std_normal(std::span<T> out);
template <class T>
void std_exponential(std::span<T> out);
template <class T>
void std_gamma(T shape, std::span<T> out);

/// Rows of `parts` gamma draws over their sum.
void std_dirichlet(float shape, std::size_t parts, std::span<float> out);

/// Draws normals until one is within two deviations.
void std_truncated_normal(std::span<float> out);

void std_uniform_int(int low, int high, std::span<int> out);
void std_bernoulli(double p, std::span<std::uint8_t> out);
void std_poisson(double mean, std::span<int> out);

/// The distribution is kept from call to call, so the weights must not change.
void std_discrete(std::span<const double> weights, std::span<int> out);

/// Compares a 32-bit word with a threshold for each element.
void std_dropout(double rate, std::span<const float> x, std::span<float> out);

void std_shuffle(std::span<int> x);

}  // namespace bench::peers
