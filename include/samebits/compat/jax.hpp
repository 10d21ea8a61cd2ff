// jax.random with its default generator, Threefry2x32, as XLA computes it on a CPU with FMA.
//
// Bits:  JAX's, except that a double normal calls the library's log where JAX calls the platform's.
// Calls with a context use its schedule, and on the GPU they do not wait.
#pragma once

#include <samebits/compat/jax/key.hpp>
#include <samebits/compat/jax/permutation.hpp>
#include <samebits/compat/jax/samplers.hpp>
