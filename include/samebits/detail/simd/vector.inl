// The vector layer. Each operation gives the same lanes on every instruction set. The one-lane case
// is the portable path and the device. Kernels use these names, and never ask which set they are
// in.
//
// Types        vec<T> has lanes<T> lanes; f32s, f64s, u32s and u64s are short for it. mask<T>
//              is true or false in each of them. Types of one size share their mask.
// Lanes        broadcast(x), lane_numbers<T>(), lane<T>(v, i), set_lane(v, i, x)
// Bits         as<To>(v). bits_of(v) and real_of(bits) also hide the value from fast-math modes.
//              and_bits(v, bits), or_bits and xor_bits change the bits of reals.
//
// Integers     The language's arithmetic and bit operators, and
//   lesser, greater              the smaller and the larger
//   multiply_high(a, x)          the upper halves of 32-bit products
//   multiply_wide(a, x)          both halves. For a 32-bit x, vectors hold words in 64-bit lanes
//   sum_of_lanes(v)              of 64-bit lanes
//   to_real(v)                   of lanes whose top bit is clear, to nearest even
//
// Reals        Only these, which are instructions that no compiler flag can change:
//   add, subtract, multiply, divide, square_root
//   fused_multiply_add(a, b, c)  a * b + c with one rounding. It suits a sum that grows in c
//   fused(a, b, c)               the same, where a is not needed again, as in Horner's rule
//   horner_step(a, b, c)         the same, where c is one double in a table
//   residual(a, b, c)            c - a * b with one rounding
//   lesser, greater              of values that are neither NaN nor unlike zeros
//   at_most(a, x)                the smaller of x and a, which has no sign. NaN stays NaN
//   clamp(v, low, high)          for low < 0 < high. NaN stays NaN
//   with_canonical_nans<T>(v)
//   narrowed(v)                  doubles as the first floats of a vector, and zeros
//   look_up(table, index)        table[index % 16], of doubles
//
// Masks
//   is_less, is_at_most, is_equal, is_at_least, is_greater
//                                of a vector and either a vector or one value. NaN gives false
//   is_unordered(a, b)           where either is NaN
//   first_lanes<T>(n), mask_from<T>(bits)      bit j is lane j
//   a & b, a | b, a ^ b, !a
//   select(m, yes, no)           the one way to choose between lanes. It keeps every bit
//   any(m), all(m), count_true(m), first_true(m), is_true(m, i)
//
// Memory       Nothing needs alignment, or touches more than it names. n is at most lanes<T>.
//   load<T>(p), store(p, v)      load_once<T> is for a value with two uses
//   load_partial(p, n, fill)     the first n lanes, and the rest from fill, or without it zeros
//   store_partial(p, v, n)
//   load_where(m, p), store_where(m, p, v)     the other lanes load as zeros
//   load_widened(p)              floats or doubles, as doubles
//   store_narrowed(p, v)         doubles as floats
//   store_as(p, v)               integers converted to p's type, or reals as they are
//   read_ahead(p, bytes)         `prefetch`, which one lane is too slow to need
//   in_turn(v)                   makes the compiler have v ready here
//
// Across lanes
//   interleave<T>(a, b)          a0 b0 a1 b1 ..., in two vectors
//   pair_up<Level, T>(a, b)      two vectors whose lanes are neighbours in a tree. Combining them,
//                                for levels 0 to log2(lanes) - 1, turns `lanes` vectors into one
//                                whose lane j is the tree of vector j. Neighbours may be swapped
//   transpose_square<T>(rows)    of `lanes` vectors
//
// Only where `has_lanes`. A word is 32 bits, and those of b are numbered after those of a.
//   shuffle<Source>(a), shuffle<Source>(a, b)  word j is word Source(j), for a constexpr function
//   pick(a, order), pick(a, b, order)          word j is word order[j]
//   swap_lanes<Bytes>(v)         exchanges each piece of that many bytes with its neighbour
//   minimum_of<T>(a, b)          with -0 below +0, and some NaN if either is one
//   add_where(m, a, b)           a + b where m is true, and else a
//   multiply_halves(a, b)        the 64-bit products of the lanes' low words
//
// storage.hpp adds load_stored and store_rounded, for 16-bit floats too. `vector_tuning`, in
// tuning.hpp, has the facts from which a kernel takes its shape.

#if SAMEBITS_VECTOR_BYTES == 0
template <class T>
using vec = T;
template <class V>
using lane_of = V;
#else
template <class T, std::size_t Bytes = SAMEBITS_VECTOR_BYTES>
  requires(!std::is_class_v<T>)  // Clang forms vec<T> in an overload before it checks constraints
struct vector_of {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef T type __attribute__((vector_size(Bytes)));
};
template <class T>
using vec = typename vector_of<T>::type;
template <class T>
using half_vec = typename vector_of<T, SAMEBITS_VECTOR_BYTES / 2>::type;

template <class V>
struct lane_type {
  static V some;
  using type = std::remove_reference_t<decltype(some[0])>;
};
template <class V>
using lane_of = typename lane_type<V>::type;
#endif

inline constexpr bool has_lanes = SAMEBITS_VECTOR_BYTES != 0;
inline constexpr vector_tuning tuning = tuning_for(SAMEBITS_VECTOR_BYTES);

template <class T>
inline constexpr std::size_t lanes = sizeof(vec<T>) / sizeof(T);

using f32s = vec<float>;
using f64s = vec<double>;
using u32s = vec<std::uint32_t>;
using u64s = vec<std::uint64_t>;

template <class T>
using signed_lanes = vec<std::make_signed_t<bits_t<T>>>;

template <class T>
struct vec_pair {
  vec<T> first;
  vec<T> second;
};

template <std::size_t Bytes>
struct lane_mask {
#if SAMEBITS_VECTOR_BYTES == 0
  bool bits;
#elif SAMEBITS_VECTOR_BYTES == 64
  unsigned_of_size<8 / Bytes> bits;  // one for each lane
#else
  signed_lanes<unsigned_of_size<Bytes>> bits;  // all of a lane's, or none
#endif
};

template <class T>
using mask = lane_mask<sizeof(T)>;

template <class To, class From>
SAMEBITS_LANEWISE To as(From v) noexcept {
#if defined(__CUDA_ARCH__)
  if constexpr (std::same_as<To, float> || std::same_as<From, float>) {
    return __builtin_bit_cast(To, opaque_bits(__builtin_bit_cast(std::uint32_t, v)));
  }
#endif
  return __builtin_bit_cast(To, v);
}

/// So that no assumption about NaN or signed zero reaches the bits.
template <class Bits>
SAMEBITS_LANEWISE Bits hidden(Bits bits) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  bits = opaque_bits(bits);
#elif SAMEBITS_VECTOR_BYTES == 16
  asm("" : "+w"(bits));
#elif defined(__clang__)
  asm("" : "+v"(bits));
#endif
  return bits;
}

template <class Reals>
SAMEBITS_LANEWISE auto bits_of(Reals v) noexcept {
  return hidden(__builtin_bit_cast(vec<bits_t<lane_of<Reals>>>, v));
}

template <class Bits>
SAMEBITS_LANEWISE auto real_of(Bits bits) noexcept {
  using reals = std::conditional_t<sizeof(lane_of<Bits>) == 4, float, double>;
  return __builtin_bit_cast(vec<reals>, hidden(bits));
}

template <class Reals, class Bits>
SAMEBITS_LANEWISE Reals and_bits(Reals v, Bits bits) noexcept {
  return real_of(bits_of(v) & bits);
}

template <class Reals, class Bits>
SAMEBITS_LANEWISE Reals or_bits(Reals v, Bits bits) noexcept {
  return real_of(bits_of(v) | bits);
}

template <class Reals, class Bits>
SAMEBITS_LANEWISE Reals xor_bits(Reals v, Bits bits) noexcept {
  return real_of(bits_of(v) ^ bits);
}

template <class T>
SAMEBITS_LANEWISE vec<T> load(const void* from) noexcept {
  vec<T> v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

/// GCC would otherwise read the value from memory for each use.
template <class T>
SAMEBITS_LANEWISE vec<T> load_once(const void* from) noexcept {
  vec<T> v = load<T>(from);
#if SAMEBITS_VECTOR_BYTES >= 32
  asm("" : "+v"(v));
#endif
  return v;
}

template <class V>
SAMEBITS_LANEWISE void store(void* to, V v) noexcept {
  __builtin_memcpy(to, &v, sizeof v);
}

SAMEBITS_LANEWISE void read_ahead([[maybe_unused]] const void* address,
                                  [[maybe_unused]] std::size_t bytes) noexcept {
#if SAMEBITS_VECTOR_BYTES != 0
  prefetch(address, bytes);
#endif
}

/// GCC would otherwise finish one chain before it starts the next, and spill the rest.
template <class V>
SAMEBITS_LANEWISE constexpr void in_turn([[maybe_unused]] V& v) noexcept {
#if SAMEBITS_VECTOR_BYTES >= 32
  asm volatile("" : "+v"(v));
#endif
}

/// Goes through the bits, because adding to a vector of zeros would lose -0.
template <class T>
SAMEBITS_LANEWISE vec<T> broadcast(T value) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return value;
#else
  return as<vec<T>>(vec<bits_t<T>>{} + as<bits_t<T>>(value));
#endif
}

template <class T>
SAMEBITS_LANEWISE vec<T> lane_numbers() noexcept {
  vec<T> v{};
#if SAMEBITS_VECTOR_BYTES != 0
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < lanes<T>; ++i) v[i] = static_cast<T>(i);
#endif
  return v;
}

#if SAMEBITS_VECTOR_BYTES == 0
#include <samebits/detail/simd/scalar.inl>
#elif SAMEBITS_VECTOR_BYTES == 16
#include <samebits/detail/simd/neon.inl>
#elif SAMEBITS_VECTOR_BYTES == 32
#include <samebits/detail/simd/avx2.inl>
#else
#include <samebits/detail/simd/avx512.inl>
#endif

#include <samebits/detail/simd/mask.inl>

SAMEBITS_LANEWISE f64s horner_step(f64s a, f64s b, double c) noexcept {
  return fused(a, b, broadcast(c));
}

#if SAMEBITS_VECTOR_BYTES != 0
#include <samebits/detail/simd/shuffles.inl>
// after the shuffles, which it uses
#include <samebits/detail/simd/many_lanes.inl>
#endif
