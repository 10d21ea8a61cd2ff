// The stream of Python's `random` module.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/shuffles.hpp>
#include <samebits/detail/ops/frameworks/twister.hpp>

namespace samebits::python {

/// `random.Random(seed)`, or the module after `random.seed(seed)`, from Python 3.2 on.
///
/// The stream is sequential, so its calls take no context and run on the host.
class generator {
 public:
  /// As in Python, the seed's sign is ignored.
  template <integer Seed>
  SAMEBITS_API explicit generator(Seed seed) noexcept
      : twister_(detail::twister::seeded_as_python(detail::magnitude_of(seed))) {}

  /// A value in [0, 1).
  SAMEBITS_API double random() { return twister_.next_fraction(); }

  /// One `random()` for each element.
  template <detail::real_output Out>
    requires std::same_as<detail::drawn_t<Out>, double>
  SAMEBITS_API void random(Out&& out) {
    detail::write_fractions(twister_, detail::twister::fraction{}, detail::host_view(out));
  }

  /// `k` random bits, for `k` up to 64.
  template <integer Count>
  SAMEBITS_API std::uint64_t getrandbits(Count k) {
    return draw_bits(static_cast<int>(detail::checked_at_most("python::getrandbits", "k", k, 64)));
  }

  /// One of the integers in [start, stop), all of which must fit in std::int64_t.
  template <integer Start, integer Stop>
  SAMEBITS_API std::int64_t randrange(Start start, Stop stop) {
    const detail::integer_span range =
        detail::checked_span<std::int64_t>("python::randrange", {"start", "stop"}, start, stop);
    return static_cast<std::int64_t>(range.first + at_most(range.span));
  }

  template <integer Stop>
  SAMEBITS_API std::int64_t randrange(Stop stop) {
    return randrange(0, stop);
  }

  template <detail::swappable_range X>
  SAMEBITS_API void shuffle(X&& x) {
    detail::shuffle_backward(detail::host_view(x), [this](std::size_t i) { return candidate(i); });
  }

 private:
  SAMEBITS_API std::uint64_t draw_bits(int count) {
    if (count == 0) return 0;
    const std::uint64_t low = twister_.next32();
    if (count <= 32) return low >> (32 - count);
    return std::uint64_t{twister_.next32()} >> (64 - count) << 32 | low;
  }

  /// Python draws as many bits as `most + 1` has, so a power of two rejects half its draws.
  SAMEBITS_API std::uint64_t candidate(std::uint64_t most) {
    return draw_bits(detail::floor_log2(most + 1) + 1);
  }

  SAMEBITS_API std::uint64_t at_most(std::uint64_t most) {
    const bool needs_65_bits = most == detail::highest<std::uint64_t>;
    while (true) {
      const std::uint64_t value = needs_65_bits ? draw_bits(64) : candidate(most);
      if (needs_65_bits ? draw_bits(1) == 0 : value <= most) return value;
    }
  }

  detail::twister twister_;
};

}  // namespace samebits::python
