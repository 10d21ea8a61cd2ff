// Arrays that are spread over MPI ranks. It needs an MPI library; samebits.hpp does not include it.
#pragma once

#include <samebits/mpi/agreement.hpp>
#include <samebits/mpi/allreduce.hpp>
#include <samebits/mpi/scan.hpp>
#include <samebits/mpi/slice.hpp>
#include <samebits/mpi/sum.hpp>
