// How elements get from where they lie into an array of the type that is worked on, and back.
// Moving depends only on their size, and converting takes arrays.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `convert`, and also from and to bool. Only a zero is false.
template <class To, class From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE To converted(From x) noexcept {
  if constexpr (std::same_as<From, bool>) {
    return converted<To>(static_cast<std::uint8_t>(x));
  } else if constexpr (!std::same_as<To, bool>) {
    return convert<To>(x);
  } else if constexpr (integer<From>) {
    return x != 0;
  } else {
    return magnitude_bits(static_cast<plain_t<arithmetic_t<From>>>(widened(x))) != 0;
  }
}

/// Lines of elements. The distances count elements.
struct strided_block {
  void* first;
  std::size_t row_stride;
  std::size_t step;
};

/// The blocks are apart, or the same elements.
struct block_move {
  strided_block from;
  strided_block to;
  std::size_t rows;
  std::size_t columns;
};

/// What elements of a size are moved as. Vectors keep every bit of these.
template <std::size_t Bytes>
using carrier = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, bfloat16, std::conditional_t<Bytes == 4, float, double>>>;

namespace scalar::lanewise {

template <class S>
bool move_vectors(const block_move& /*job*/) noexcept {
  return false;
}

}  // namespace scalar::lanewise
}  // namespace samebits::SAMEBITS_DETAIL

#if !defined(SAMEBITS_ONLY_CALLS)
#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/lanewise/moves.inl>
#include <samebits/detail/simd/each_vector_isa.inl>
#endif

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/lanewise/conversions.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

#if !defined(SAMEBITS_ONLY_CALLS)
template <stored_real S>
bool moves_in_vectors(const block_move& job, const S* /*type*/) {
  SAMEBITS_DISPATCH(lanewise::move_vectors<S>(job));
}
#endif

/// Copies every bit. `S` is a `carrier`.
template <class S>
void move_block(const block_move& job) {
  SAMEBITS_UNLESS_PREBUILT(move_block, (S), job) {
    const auto* const from = static_cast<const S*>(job.from.first);
    auto* const to = static_cast<S*>(job.to.first);
    if (job.from.step == 1 && job.to.step == 1 && job.columns >= 64) {
      for (std::size_t i = 0; i < job.rows; ++i) {
        __builtin_memmove(to + i * job.to.row_stride, from + i * job.from.row_stride,
                          job.columns * sizeof(S));
      }
      return;
    }
    if constexpr (stored_real<S>) {
      if (job.to.step == 1 && moves_in_vectors(job, from)) return;
    }
    const bool is_tall = job.columns < smaller<std::size_t>(job.rows, 8);
    const block_move by = is_tall ? block_move{{nullptr, job.from.step, job.from.row_stride},
                                               {nullptr, job.to.step, job.to.row_stride},
                                               job.columns,
                                               job.rows}
                                  : job;
    for (std::size_t i = 0; i < by.rows; ++i) {
      for (std::size_t j = 0; j < by.columns; ++j) {
        __builtin_memmove(to + i * by.to.row_stride + j * by.to.step,
                          from + i * by.from.row_stride + j * by.from.step, sizeof(S));
      }
    }
  }
}
SAMEBITS_PREBUILD(move_block, every<types<std::uint8_t, bfloat16, float, double>>);

/// `converted` of each element. Unless it `cleans` NaNs, one that becomes a 16-bit float must be
/// canonical, and one that was a 16-bit float stays some NaN.
template <class From, class To>
void convert_array(const void* from, std::size_t count, void* to, bool cleans) {
  SAMEBITS_UNLESS_PREBUILT(convert_array, (From, To), from, count, to, cleans) {
    SAMEBITS_DISPATCH(lanewise::convert_all<From, To>(static_cast<const From*>(from), count,
                                                      static_cast<To*>(to), cleans));
  }
}
SAMEBITS_PREBUILD(convert_array, every<types<half, bfloat16, bool, double>, types<float>>,
                  every<types<float>, types<half, bfloat16, bool, double>>,
                  types<types<bool, double>, types<double, bool>>);

using array_converter = void (*)(const void* from, std::size_t count, void* to, bool cleans);

/// The converters are null for elements that are worked on as they are stored.
struct staging {
  std::size_t bytes;
  std::size_t worked_bytes;
  void (*move)(const block_move&);
  array_converter read = nullptr;
  array_converter write = nullptr;
};

template <class Stored, class Worked>
inline constexpr staging staging_of{sizeof(Stored), sizeof(Worked),
                                    move_block<carrier<sizeof(Stored)>>,
                                    convert_array<Stored, Worked>, convert_array<Worked, Stored>};

template <class T>
inline constexpr staging staging_of<T, T>{sizeof(T), sizeof(T), move_block<carrier<sizeof(T)>>};

}  // namespace samebits::SAMEBITS_DETAIL
