// digest on cuda_grid. XXH64 is serial, so the host hashes each piece while the next is copied.
#pragma once

#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/fetch_queue.cuh>
#include <samebits/detail/ops/digest/host.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Iterator, class Hash>
void hash_elements(const cuda_executor& on, const range_view<Iterator>& x, Hash& hash) {
  using value = std::iter_value_t<Iterator>;
  constexpr bool stored = std::is_pointer_v<Iterator>;
  constexpr std::size_t copy_bytes =
      stored ? fetch_queue::largest_piece : cuda_workspace::default_size / 2;
  static_assert(sizeof(value) <= fetch_queue::largest_piece,
                "samebits: on the GPU, an element of a digest may have at most 2 MiB");
  on.check_may_wait();
  if (x.size() == 0) return;
  const std::size_t piece = smaller(x.size(), larger<std::size_t>(copy_bytes / sizeof(value), 1));
  const scratch<value> computed{on, stored ? 0 : piece};
  fetch_queue copies{on};
  const auto start = [&](std::size_t first) {
    const range_view<Iterator> part = x.subview(first, smaller(piece, x.size() - first));
    const void* from = computed.data();
    if constexpr (stored) {
      from = part.begin();
    } else {
      write_terms(on, terms_of<value>(part), range_view{computed.data(), part.size()});
    }
    copies.start(from, part.size() * sizeof(value));
  };
  start(0);
  for (std::size_t first = 0; first < x.size(); first += piece) {
    const std::span<const std::byte> fetched = copies.finish();
    if (x.size() - first > piece) start(first + piece);
    hash_stored<value>(fetched, hash);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
