// Neural networks with the same weights everywhere. Under nvcc they also run on cuda_grid.
#pragma once

#include <samebits/algorithm/while_loop.hpp>
#include <samebits/context.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/custom_operation.hpp>
#include <samebits/nn/dropout.hpp>
#include <samebits/nn/functions.hpp>
#include <samebits/nn/gather.hpp>
#include <samebits/nn/layers.hpp>
#include <samebits/nn/losses.hpp>
#include <samebits/nn/optimizers.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/pipeline.hpp>
#include <samebits/nn/recurrent.hpp>
#include <samebits/nn/reshaping.hpp>
#include <samebits/nn/shape.hpp>
#include <samebits/nn/sums.hpp>
#include <samebits/nn/tape.hpp>
#include <samebits/nn/tensor.hpp>
#include <samebits/schedule/sequential.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>
