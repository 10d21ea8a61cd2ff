// Reads the bytes of a range for a hash, on the host.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <span>
#include <type_traits>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/on_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Passes the bytes of whole `T`s to `hash.add`. A `strict` may hold any NaN, and gives the
/// canonical one.
template <class T, class Hash>
void hash_stored(std::span<const std::byte> bytes, Hash& hash) {
  if constexpr (std::same_as<plain_t<T>, T>) {
    hash.add(bytes);
  } else {
    bits_t<T> tile[512];
    while (!bytes.empty()) {
      const std::span piece{tile, smaller(std::size(tile), bytes.size() / sizeof(T))};
      std::memcpy(piece.data(), bytes.data(), piece.size_bytes());
      for (bits_t<T>& each : piece) {
        each = on_bits<plain_t<T>>::is_nan(each) ? float_format<plain_t<T>>::nan : each;
      }
      hash.add(std::as_bytes(piece));
      bytes = bytes.subspan(piece.size_bytes());
    }
  }
}

/// Passes the elements' bytes to `hash.add`, in order and in pieces of whole elements.
template <class Iterator, class Hash>
void hash_elements(const executor& /*on*/, const range_view<Iterator>& x, Hash& hash) {
  using element = std::iter_value_t<Iterator>;
  if constexpr (std::is_pointer_v<Iterator>) {
    hash_stored<element>(std::as_bytes(std::span{x.begin(), x.size()}), hash);
  } else {
    in_default_mode([&] {
      for (std::size_t i = 0; i < x.size(); ++i) {
        const element value = x[i];
        hash_stored<element>(std::as_bytes(std::span{&value, 1}), hash);
      }
    });
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
