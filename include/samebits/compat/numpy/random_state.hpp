#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/numpy/bounded.hpp>
#include <samebits/detail/ops/frameworks/shuffles.hpp>
#include <samebits/detail/ops/frameworks/twister.hpp>

namespace samebits::numpy {

/// `np.random.RandomState(seed)`, or the functions of `np.random` after `np.random.seed(seed)`.
///
/// The stream is sequential, so its calls take no context and run on the host.
class random_state {
 public:
  /// As in NumPy, the seed must be from 0 to 2^32 - 1.
  template <integer Seed>
  SAMEBITS_API explicit random_state(Seed seed)
      : twister_(static_cast<std::uint32_t>(detail::checked_at_most(
            "numpy::random_state", "seed", seed, detail::highest<std::uint32_t>))) {}

  /// A value in [0, 1): NumPy's `random`, `random_sample` and `rand`.
  SAMEBITS_API double random() { return twister_.next_fraction(); }

  template <detail::real_output Out>
    requires std::same_as<detail::drawn_t<Out>, double>
  SAMEBITS_API void random(Out&& out) {
    detail::write_fractions(twister_, detail::twister::fraction{}, detail::host_view(out));
  }

  /// Integers in [low, high).
  template <integer Low, integer High, detail::word_output Out>
  SAMEBITS_API void randint(Low low, High high, Out&& out) {
    const auto to = detail::host_view(out);
    const detail::integer_span range =
        detail::checked_span<element_t<Out>>("numpy::randint", {"low", "high"}, low, high);
    for (std::size_t i = 0; i < to.size(); ++i) {
      to[i] = static_cast<element_t<Out>>(range.first + at_most(range.span));
    }
  }

  template <integer Low, integer High>
  SAMEBITS_API std::int64_t randint(Low low, High high) {
    std::int64_t value[1]{};
    randint(low, high, value);
    return value[0];
  }

  template <detail::swappable_range X>
  SAMEBITS_API void shuffle(X&& x) {
    detail::numpy_shuffle(twister_, x);
  }

  /// `permutation(n)`: the integers 0 to n - 1 in a random order.
  template <detail::integer_output Out>
  SAMEBITS_API void permutation(Out&& out) {
    detail::write_indices("numpy::permutation", detail::host_view(out));
    shuffle(out);
  }

 private:
  SAMEBITS_API std::uint64_t at_most(std::uint64_t most) {
    if (most == 0) return 0;
    while (true) {
      const std::uint64_t value = detail::masked_draw(twister_, most);
      if (value <= most) return value;
    }
  }

  detail::twister twister_;
};

}  // namespace samebits::numpy
