// Proves that a run reproduces, and finds where it stopped. For the GPU, include audit.cuh.
#pragma once

#include <samebits/audit/check_reproducible.hpp>
#include <samebits/audit/compare_samples.hpp>
#include <samebits/audit/diff.hpp>
#include <samebits/audit/hypothesis_tests.hpp>
#include <samebits/audit/manifest.hpp>
#include <samebits/audit/self_test.hpp>
#include <samebits/audit/trace.hpp>
