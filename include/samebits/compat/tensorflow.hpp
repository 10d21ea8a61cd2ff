// TensorFlow 2's random streams, as its CPU kernels make them.
//
// Bits:  uniform values, integers, dropout and shuffles are TensorFlow's. Its normals call the
//        platform's log, sin and cos, and these call the library's: they agree within 4 ulp before
//        `mean` and `stddev` are applied.
// Calls with a context use its schedule, and on the GPU they do not wait.
#pragma once

#include <samebits/compat/tensorflow/generator.hpp>
#include <samebits/compat/tensorflow/seeded_ops.hpp>
#include <samebits/compat/tensorflow/stateless.hpp>
