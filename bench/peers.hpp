// Code that promises nothing about its bits. peers.cpp is built with -O3 -march=native.
#pragma once

#include <cstdint>
#include <span>

namespace bench::peers {

float eigen_sum(std::span<const float> x);
double eigen_sum(std::span<const double> x);
float eigen_dot(std::span<const float> x, std::span<const float> y);
double eigen_dot(std::span<const double> x, std::span<const double> y);

/// Random123's Philox4x32-10 and its u01, a block at a time. The size is a multiple of 4.
void random123_uniform(std::uint32_t seed, std::span<float> out);

/// The same loop, left for the compiler to vectorise across blocks, as GCC does at -O3.
void random123_uniform_vectorised(std::uint32_t seed, std::span<float> out);

}  // namespace bench::peers
