// Arrays that are spread over MPI ranks. It needs an MPI library; samebits.hpp does not include it.
//
// `fast_atomic` takes the tree here. Each call gives the library's duplicate of a communicator the
// error handler that the original has then; if that returns, a failure of MPI raises `error`. The
// duplicate is freed with the original and the last of its layouts.
//
// Ranks must agree on the call, seed, engine, reduction, element types, operator, `init`, layout,
// number of sums, `shard_count` and the length of an `allreduce`. Two operators of your own, or two
// of your types of one size, cannot be told apart. Bad arguments and a lack of memory are found
// before any rank writes, and other exceptions reach all ranks as `error`. These are raised only
// where they occur: MPI is not running or fails, `comm` is null or an intercommunicator, or a rank
// has no memory even to receive. Without exceptions a rank aborts, and the launcher ends the job.
//
// For n elements of s bytes in the arithmetic's type, and L = floor(log2(n)) + 1, a rank sends at
// most these bytes, which the tests count through MPI's profiling interface:
//
//   F sums over a layout in rank order   8 + (2 L + 2) F s
//   F sums under `exact`                 8 + 184 F for float, and 8 + 1104 F for double
//   check_agreement                      48, which a sum without a layout sends too
//   a scan                               132 + 4 L s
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
