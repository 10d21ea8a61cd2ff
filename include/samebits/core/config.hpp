// The public macros.
#pragma once

#include <samebits/detail/platform/abi.hpp>
#include <samebits/detail/platform/compiler.hpp>

#define SAMEBITS_VERSION_MAJOR 2
#define SAMEBITS_VERSION_MINOR 0
#define SAMEBITS_VERSION_PATCH 0

/// Marks a function, such as a user's engine or operator, as callable on the host and the device.
#if defined(__CUDACC__)
#define SAMEBITS_HOST_DEVICE __host__ __device__
#else
#define SAMEBITS_HOST_DEVICE
#endif
