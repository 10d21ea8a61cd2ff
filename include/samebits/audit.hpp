// Proves that a run reproduces, and finds where it stopped. For the GPU, include audit.cuh.
#pragma once

#include <samebits/audit/manifest.hpp>
