#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits {

/// For tests: runs the tasks on the calling thread in an order drawn from the seed, and has the
/// algorithms cut even small inputs into many tasks. Code that depends on order then fails, and
/// fails the same way again with the same seed.
class shuffled {
 public:
  SAMEBITS_API shuffled() = default;

  template <integer Seed>
  SAMEBITS_API constexpr explicit shuffled(Seed seed) noexcept : seed_(detail::to_uint64(seed)) {}

  template <std::invocable<std::size_t> Body>
  SAMEBITS_API void for_each(std::size_t tasks, Body&& body) const {
    const detail::in_loop marker;
    detail::first_failure failure;
    for (std::size_t turn = 0; turn < tasks; ++turn) failure.run(task_at(turn, tasks), body);
    failure.rethrow();
  }

  /// A pretended thread count from 2 to 65, so that the seed also moves the cuts between tasks.
  [[nodiscard]] SAMEBITS_API constexpr std::size_t concurrency() const noexcept {
    return 2 + mix(seed_) % 64;
  }

 private:
  /// One output of SplitMix64.
  SAMEBITS_API static constexpr std::uint64_t mix(std::uint64_t x) noexcept {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  /// A Feistel network permutes a power of four; repeating it until the value is below `tasks`
  /// permutes those, without a table.
  [[nodiscard]] SAMEBITS_API constexpr std::size_t task_at(std::size_t turn,
                                                           std::size_t tasks) const noexcept {
    const int half_bits = detail::floor_log2(tasks) / 2 + 1;
    const std::uint64_t mask = (std::uint64_t{1} << half_bits) - 1;
    const std::uint64_t key = mix(seed_);
    do {
      for (std::uint64_t round = 0; round < 6; ++round) {
        const std::uint64_t low = turn & mask;
        turn = low << half_bits | (((turn >> half_bits) ^ mix(key + (round << 32) + low)) & mask);
      }
    } while (turn >= tasks);
    return turn;
  }

  std::uint64_t seed_ = 0;
};

template <>
inline constexpr bool detail::is_hostile_schedule<shuffled> = true;

}  // namespace samebits
