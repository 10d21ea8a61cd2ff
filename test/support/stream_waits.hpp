#pragma once

namespace test {

/// This thread's calls of cudaStreamSynchronize, which cuda_main.cpp intercepts.
inline thread_local int stream_waits = 0;

}  // namespace test
