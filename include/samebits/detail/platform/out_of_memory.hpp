#pragma once

#include <new>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Runs `quick`, and if that runs out of memory, `frugal`, which does the same without allocating.
/// This is for the steps of a call that has begun to overwrite its input, and so must finish.
template <class Quick, class Frugal>
void unless_out_of_memory(const Quick& quick, [[maybe_unused]] const Frugal& frugal) {
#if defined(__cpp_exceptions)
  try {
    quick();
  } catch (const std::bad_alloc&) {
    frugal();
  }
#else
  quick();
#endif
}

}  // namespace samebits::SAMEBITS_DETAIL
