#pragma once

#include <doctest/doctest.h>

#include <string>

#include <samebits/simd/isa.hpp>

namespace test {

/// Calls `body()` under each instruction set of this machine, which a failure then names.
template <class Body>
void for_each_isa(const Body& body) {
  struct restorer {
    samebits::isa limit = samebits::limit_isa(samebits::isa::scalar);
    ~restorer() { samebits::limit_isa(limit); }
  } const previous;
  for (const samebits::isa set : samebits::all_isas) {
    if (!samebits::isa_available(set)) continue;
    samebits::limit_isa(set);
    const std::string isa{samebits::isa_name(set)};
    CAPTURE(isa);
    body();
  }
}

}  // namespace test
