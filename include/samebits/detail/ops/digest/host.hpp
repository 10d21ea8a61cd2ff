// Reads the bytes of a range for a hash, on the host.
#pragma once

#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Passes the elements' bytes to `hash.add`, in order and in pieces of whole elements.
template <class Iterator, class Hash>
void hash_elements(const executor& /*on*/, const range_view<Iterator>& x, Hash& hash) {
  if constexpr (std::is_pointer_v<Iterator>) {
    hash.add(std::as_bytes(std::span{x.begin(), x.size()}));
  } else {
    in_default_mode([&] {
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::iter_value_t<Iterator> value = x[i];
        hash.add(std::as_bytes(std::span{&value, 1}));
      }
    });
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
