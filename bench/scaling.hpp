// An operation beside itself: on two threads, and at ten times the size.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compare.hpp"
#include "data.hpp"

namespace bench {

/// Makes a call on `count` floats, which owns its operands.
using call_maker = std::function<std::function<void()>(std::size_t count, int threads)>;

/// Adds a row to the tables "two_threads" and "ten_times". The operands of `small` floats fit in
/// the last cache. Those of `large` do not, unless arithmetic is the operation's limit.
void add_scaling(const std::string& row, const call_maker& make, std::size_t small = two_to(20),
                 std::size_t large = two_to(24));

/// For a `call(threads, x, out)` that writes an array as long as the one it reads.
template <class Call>
call_maker array_to_array(Call call) {
  return [call](std::size_t count, int threads) {
    return [call, threads, in = values<float>(count),
            out = std::make_shared<std::vector<float>>(count)] {
      call(threads, in.x, std::span{*out});
    };
  };
}

/// For a `call(threads, x)` that returns a number.
template <class Call>
call_maker array_to_number(Call call) {
  return [call](std::size_t count, int threads) {
    return [call, threads, in = values<float>(count)] {
      benchmark::DoNotOptimize(call(threads, in.x));
    };
  };
}

}  // namespace bench
