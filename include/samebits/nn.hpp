// Neural networks with the same weights everywhere. Under nvcc they also run on cuda_grid.
#pragma once

#include <samebits/algorithm/while_loop.hpp>
#include <samebits/context.hpp>
#include <samebits/nn/optimizers.hpp>
#include <samebits/nn/pipeline.hpp>
#include <samebits/nn/tape.hpp>
#include <samebits/schedule/sequential.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>
