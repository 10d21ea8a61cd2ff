// The vector type, and the operations that read the same on every instruction set.
//
// Integer lanes use the language's operators. Floating-point lanes use only the named operations,
// which each set writes as instructions that no compiler flag can change:
//
//   add, subtract, multiply, divide, square_root      one rounding each
//   fused_multiply_add           a * b + c with one rounding
//   lesser                       the smaller of two values that are neither NaN nor unlike zeros
//   greater                      the larger (not in the one-lane case). In a vector, both return
//                                NaN if their second operand is one
//   to_real                      converts integers whose top bit is clear, to nearest even
//   load_partial(p, n, fill)     the first n lanes from p, reading no further; the rest from fill
//   load_widened                 floats as doubles
//   pair_up<Level>(a, b)         two vectors whose lanes are neighbours in a tree. Combining them,
//                                for levels 0 to log2(lanes) - 1, turns `lanes` vectors into one
//                                whose lane j is the tree of vector j. Neighbours may be swapped.
//   interleave(a, b)             a0 b0 a1 b1 ..., in two vectors
//   multiply_halves              the 64-bit products of the lanes' low 32 bits
//   swap_lanes<Bytes>            exchanges each piece of that many bytes with its neighbour
//   pick(a, order)               lane j is 32-bit lane order[j] of a (not in the one-lane case)
//   pick(a, b, order)            the same from the lanes of a and then of b
//   pick_in_quads<Order>(a)      the same within each four lanes, with two bits for each
//   blend<Lanes>(a, b)           the 32-bit lanes of b whose bits are set in Lanes, and the rest of
//   a any_set                      whether any bit is set (not in the one-lane case)

#if SAMEBITS_VECTOR_BYTES == 0
template <class T>
using vec = T;
#else
template <class T>
  requires(!std::is_class_v<T>)  // Clang forms vec<T> in an overload before it checks constraints
struct vector_of {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef T type __attribute__((vector_size(SAMEBITS_VECTOR_BYTES)));
};
template <class T>
using vec = typename vector_of<T>::type;
#endif

template <class T>
inline constexpr std::size_t lanes = sizeof(vec<T>) / sizeof(T);

using f32s = vec<float>;
using f64s = vec<double>;
using u32s = vec<std::uint32_t>;
using u64s = vec<std::uint64_t>;

template <class T>
struct vec_pair {
  vec<T> first;
  vec<T> second;
};

/// The same bits as another type.
template <class To, class From>
SAMEBITS_LANEWISE To as(From v) noexcept {
#if defined(__CUDA_ARCH__)
  if constexpr (std::same_as<To, float> || std::same_as<From, float>) {
    return __builtin_bit_cast(To, opaque_bits(__builtin_bit_cast(std::uint32_t, v)));
  }
#endif
  return __builtin_bit_cast(To, v);
}

template <class T>
SAMEBITS_LANEWISE vec<T> load(const void* from) noexcept {
  vec<T> v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

/// `load` for a value with two uses, which GCC would otherwise read from memory twice.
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

/// Goes through the bits, because adding to a vector of zeros would lose -0.
template <class T>
SAMEBITS_LANEWISE vec<T> broadcast(T value) noexcept {
  if constexpr (lanes<T> == 1) {
    return value;
  } else {
    return as<vec<T>>(vec<bits_t<T>>{} + as<bits_t<T>>(value));
  }
}

/// 0, 1, 2, ...
template <class T>
SAMEBITS_LANEWISE vec<T> lane_numbers() noexcept {
  vec<T> v{};
  if constexpr (lanes<T> > 1) {
    SAMEBITS_UNROLL
    for (std::size_t i = 0; i < lanes<T>; ++i) v[i] = static_cast<T>(i);
  }
  return v;
}

template <class T>
SAMEBITS_LANEWISE T lane(vec<T> v, [[maybe_unused]] std::size_t i) noexcept {
  if constexpr (lanes<T> == 1) {
    return v;
  } else {
    return v[i];
  }
}

#if SAMEBITS_VECTOR_BYTES == 0
#include <samebits/detail/simd/scalar.inl>
#elif SAMEBITS_VECTOR_BYTES == 16
#include <samebits/detail/simd/neon.inl>
#else
#include <samebits/detail/simd/x86.inl>
#if SAMEBITS_VECTOR_BYTES == 32
#include <samebits/detail/simd/avx2.inl>
#else
#include <samebits/detail/simd/avx512.inl>
#endif
#endif

#if SAMEBITS_VECTOR_BYTES != 0

template <std::size_t Bytes = sizeof(u64s) / 2>
SAMEBITS_LANEWISE std::uint64_t sum_of_lanes(u64s v) noexcept {
  v += swap_lanes<Bytes>(v);
  if constexpr (Bytes == 8) {
    return v[0];
  } else {
    return sum_of_lanes<Bytes / 2>(v);
  }
}

/// The greatest or least of the upper 32 bits of each `Width` bytes.
template <bool Greatest, std::size_t Width, std::size_t Bytes = sizeof(u32s) / 2>
SAMEBITS_LANEWISE std::uint32_t extreme_lane(u32s v) noexcept {
  const auto other = as<u32s>(swap_lanes<Bytes>(as<u64s>(v)));
  if constexpr (Greatest) {
    v = v < other ? other : v;
  } else {
    v = other < v ? other : v;
  }
  if constexpr (Bytes == Width) {
    return v[Width / 4 - 1];
  } else {
    return extreme_lane<Greatest, Width, Bytes / 2>(v);
  }
}

#endif
