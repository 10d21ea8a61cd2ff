// NumPy's SeedSequence, its Generator on Philox, and the legacy stream of np.random.seed.
#pragma once

#include <samebits/compat/numpy/generator.hpp>
#include <samebits/compat/numpy/random_state.hpp>
#include <samebits/compat/numpy/seed_sequence.hpp>
