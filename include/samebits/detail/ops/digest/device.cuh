// digest on cuda_grid. XXH64 is serial, so the host hashes the elements, a piece at a time.
#pragma once

#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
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
      stored ? std::size_t{4} << 20 : cuda_workspace::default_size / 2;
  on.check_may_wait();
  const std::size_t piece = smaller(x.size(), divide_up(copy_bytes, sizeof(value)));
  const scratch<value> computed{on, stored ? 0 : piece};
  const scratch<std::byte> bytes{executor{}, piece * sizeof(value)};
  for (std::size_t first = 0; first < x.size(); first += piece) {
    const range_view<Iterator> part = x.subview(first, smaller(piece, x.size() - first));
    const void* from = computed.data();
    if constexpr (stored) {
      from = part.begin();
    } else {
      write_terms(on, terms_of<value>(part), range_view{computed.data(), part.size()});
    }
    const std::span<std::byte> fetched{bytes.data(), part.size() * sizeof(value)};
    on.fetch(static_cast<const std::byte*>(from), fetched.size(), fetched.data());
    hash_stored<value>(fetched, hash);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
