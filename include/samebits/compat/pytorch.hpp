// The stream of PyTorch's CPU generator.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/shuffles.hpp>
#include <samebits/detail/ops/frameworks/twister.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// From this length on, `torch.randperm` draws 64 bits for each element.
inline constexpr std::size_t long_randperm = highest<std::uint32_t> / 20;

/// For each i in turn, swaps element i with element (64-bit draw mod (i + 1)).
template <class Iterator>
void shuffle_inside_out(twister& source, const range_view<Iterator>& x) {
  for (std::size_t i = 0; i < x.size(); ++i) swap_elements(x, i, source.next64() % (i + 1));
}

}  // namespace SAMEBITS_DETAIL

namespace pytorch {

/// PyTorch's CPU generator after `torch.manual_seed(seed)`. Its CUDA generator is another stream.
///
/// The stream is sequential, so its calls take no context and run on the host.
class generator {
 public:
  /// As in PyTorch, only the seed's low 32 bits count.
  template <integer Seed>
  SAMEBITS_API explicit generator(Seed seed) noexcept
      : twister_(static_cast<std::uint32_t>(detail::to_uint64(seed))) {}

  /// `torch.rand(n, dtype=...)`: values in [0, 1).
  template <detail::real_output Out>
  SAMEBITS_API void rand(Out&& out) {
    using fraction = detail::word_fraction<detail::drawn_t<Out>, detail::fraction_from::bottom>;
    detail::write_fractions(twister_, fraction{}, detail::host_view(out));
  }

  /// `torch.randperm(n)`: the integers 0 to n - 1 in a random order.
  template <detail::integer_output Out>
  SAMEBITS_API void randperm(Out&& out) {
    const auto to = detail::host_view(out);
    detail::write_indices("pytorch::randperm", to);
    if (to.size() < detail::long_randperm) {
      detail::shuffle_forward(detail::twister_words<std::uint32_t>{&twister_}, to);
    } else {
      detail::shuffle_inside_out(twister_, to);
    }
  }

 private:
  detail::twister twister_;
};

}  // namespace pytorch
}  // namespace samebits
