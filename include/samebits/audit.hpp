// Proves that a run reproduces, and finds where it stopped. For the GPU, include audit.cuh.
#pragma once

#include <samebits/audit/diff.hpp>
#include <samebits/audit/manifest.hpp>
#include <samebits/audit/trace.hpp>
