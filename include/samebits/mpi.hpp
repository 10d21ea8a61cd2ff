// Arrays that are spread over MPI ranks. It needs an MPI library; samebits.hpp does not include it.
#pragma once

#include <samebits/mpi/agreement.hpp>
#include <samebits/mpi/allreduce.hpp>
#include <samebits/mpi/exact_op.hpp>
#include <samebits/mpi/ghosts.hpp>
#include <samebits/mpi/layout.hpp>
#include <samebits/mpi/request.hpp>
#include <samebits/mpi/scan.hpp>
#include <samebits/mpi/scatter_add.hpp>
#include <samebits/mpi/slice.hpp>
#include <samebits/mpi/sum.hpp>
