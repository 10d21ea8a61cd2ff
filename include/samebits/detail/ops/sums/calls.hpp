// The loop that calls a user's callable on the host. It is built with the user's flags, outside the
// kernels, and names each part by a constant, so that all stay in registers.
#pragma once

#include <cstddef>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/simd/user_loops.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// One of the library's own callables, whose `fill` writes many terms with a kernel. A user's is
/// held by reference, and so never counts.
template <class F>
concept fills_tiles = requires { &F::fill; };

/// How many terms are added as they come, to save stores. The compiler cannot vectorise that, so
/// few parts go without where it has wide vectors for the callable.
template <class F, class R>
inline constexpr std::size_t call_group =
    fills_tiles<F> || (has_wide_user_loops && parts_t<R>::count <= 2) ? 1 : 8;

/// Number `K` of a result. GCC would take `parts_of` through the stack.
template <std::size_t K, class R>
SAMEBITS_INLINE auto part_at(const R& result) noexcept {
  if constexpr (fixed_array<R>) {
    constexpr std::size_t each = parts_t<typename R::value_type>::count;
    return part_at<K % each>(result[K / each]);
  } else if constexpr (complex_number<R>) {
    return part_at<0>(K == 0 ? result.real() : result.imag());
  } else if constexpr (convertible_number<R>) {
    return convert<typename parts_t<R>::part>(__builtin_bit_cast(plain_t<R>, result));
  } else {
    return result.of[K];
  }
}

template <class R, std::size_t... K>
SAMEBITS_INLINE parts_t<R> each_part(const R& result, std::index_sequence<K...> /*each*/) noexcept {
  return {{part_at<K>(result)...}};
}

template <class Parts, class T, std::size_t... K>
SAMEBITS_INLINE void store_parts(const Parts& parts, T* to, std::size_t pitch,
                                 std::index_sequence<K...> /*each*/) noexcept {
  ((to[K * pitch] = parts.of[K]), ...);
}

/// Parts side by side in vectors, so that the subtrees of a group fit in the registers.
template <real T, std::size_t Count>
struct packed_parts {
  using vector = small_vector<T>;
  static constexpr std::size_t vectors = divide_up(Count, vector::size);

  typename vector::type of[vectors];

  template <std::size_t... Lane>
  SAMEBITS_INLINE static typename vector::type vector_at(
      const several<T, Count>& parts, std::size_t v,
      std::index_sequence<Lane...> /*each*/) noexcept {
    return typename vector::type{parts.of[smaller(v * vector::size + Lane, Count - 1)]...};
  }

  template <std::size_t... V>
  SAMEBITS_INLINE static packed_parts pack(const several<T, Count>& parts,
                                           std::index_sequence<V...> /*each*/) noexcept {
    return {{vector_at(parts, V, std::make_index_sequence<vector::size>{})...}};
  }

  template <std::size_t... V>
  [[nodiscard]] SAMEBITS_INLINE packed_parts
  plus(const packed_parts& other, std::index_sequence<V...> /*each*/) const noexcept {
    return {{vector::add(of[V], other.of[V])...}};
  }

  template <std::size_t... K>
  [[nodiscard]] SAMEBITS_INLINE several<T, Count> unpack(
      std::index_sequence<K...> /*each*/) const noexcept {
    return {{of[K / vector::size][K % vector::size]...}};
  }
};

/// The tree of the `Group` terms from `first` on.
template <class Parts, std::size_t Group, class Term>
SAMEBITS_INLINE Parts fold_group_of_calls(std::size_t first, const Term& term) {
  if constexpr (real<typename Parts::part> && Group > 1 && Parts::count > 4) {
    using packed = packed_parts<typename Parts::part, Parts::count>;
    using each = std::make_index_sequence<packed::vectors>;
    const auto add = [](const packed& a, const packed& b) { return a.plus(b, each{}); };
    const auto leaf = [&](std::size_t i) { return packed::pack(term(i), each{}); };
    return fold_unrolled<packed, Group>(add, first, leaf)
        .unpack(std::make_index_sequence<Parts::count>{});
  } else {
    return fold_unrolled<Parts, Group>(add_parts{}, first, term);
  }
}

/// Writes `count` subtrees of `Group` terms each, from term `first` on. Those of part k start at
/// to[k * Pitch].
template <std::size_t Group, std::size_t Pitch, class F, class R, class T>
[[gnu::noinline, gnu::flatten]] void fill_parts(const called_terms<F, R>& terms, std::size_t first,
                                                std::size_t count, T* __restrict to) {
  using parts = parts_t<R>;
  std::size_t j = 0;
  if constexpr (fills_tiles<F>) j = terms.f.fill(first, count, to, Pitch);
  using numbers = std::make_index_sequence<parts::count>;
  const auto term = [&](std::size_t i) { return each_part<R>(terms.f(std::size_t{i}), numbers{}); };
  for (; j < count; ++j) {
    store_parts(fold_group_of_calls<parts, Group>(first + j * Group, term), to + j, Pitch,
                numbers{});
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
