// What all peers share. They promise nothing about their bits, and their files, *peers.cpp, are
// built with -O3 -march=native.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace bench::peers {

/// Whether the peers were built with AVX-512.
bool have_avx512();

std::string versions();

/// Sets the thread count of OpenMP, TBB and OpenBLAS.
void use_threads(int threads);

/// Calls `body(first, count)` on each OpenMP thread, for equal slices that start at multiples
/// of 64.
void in_slices(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body);

}  // namespace bench::peers
