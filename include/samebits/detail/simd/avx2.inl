// The operations listed in vector.inl, for AVX2.

SAMEBITS_LANEWISE f32s to_real(u32s v) noexcept { return _mm256_cvtepi32_ps(as<__m256i>(v)); }

/// AVX2 has no such conversion: each half goes into the significand of a power of two.
SAMEBITS_LANEWISE f64s to_real(u64s v) noexcept {
  constexpr std::uint64_t two_to_52 = 0x4330000000000000;
  constexpr std::uint64_t two_to_84 = 0x4530000000000000;
  const f64s high = as<f64s>((v >> 32) | two_to_84);
  const f64s low = as<f64s>((v & 0xffffffffU) | two_to_52);
  return add(subtract(high, broadcast(0x1.00000001p84)), low);
}

template <real T>
SAMEBITS_LANEWISE vec<T> load_partial(const T* from, std::size_t count, vec<T> fill) noexcept {
  using index = std::make_signed_t<bits_t<T>>;
  const auto wanted = as<__m256i>(lane_numbers<index>() < static_cast<index>(count));
  const __m256i loaded = _mm256_maskload_epi32(reinterpret_cast<const int*>(from), wanted);
  return as<vec<T>>(_mm256_blendv_epi8(as<__m256i>(fill), loaded, wanted));
}

SAMEBITS_LANEWISE f64s load_widened(const float* from) noexcept {
  return _mm256_cvtps_pd(_mm_loadu_ps(from));
}

template <int Level, real T>
SAMEBITS_LANEWISE vec_pair<T> pair_up(vec<T> a, vec<T> b) noexcept {
  const auto x = as<__m256>(a);
  const auto y = as<__m256>(b);
  if constexpr (sizeof(T) << Level == 16) {
    return {as<vec<T>>(_mm256_blend_ps(x, y, 0xf0)),
            as<vec<T>>(_mm256_permute2f128_ps(x, y, 0x21))};
  } else if constexpr (sizeof(T) == 8) {
    return {as<vec<T>>(_mm256_blend_ps(x, y, 0xcc)), as<vec<T>>(_mm256_shuffle_ps(x, y, 0x4e))};
  } else {
    return {_mm256_shuffle_ps(x, y, 0x88), _mm256_shuffle_ps(x, y, 0xdd)};
  }
}

template <integer T>
SAMEBITS_LANEWISE vec_pair<T> interleave(vec<T> a, vec<T> b) noexcept {
  const auto x = as<__m256i>(a);
  const auto y = as<__m256i>(b);
  const __m256i low = sizeof(T) == 4 ? _mm256_unpacklo_epi32(x, y) : _mm256_unpacklo_epi64(x, y);
  const __m256i high = sizeof(T) == 4 ? _mm256_unpackhi_epi32(x, y) : _mm256_unpackhi_epi64(x, y);
  return {as<vec<T>>(_mm256_permute2x128_si256(low, high, 0x20)),
          as<vec<T>>(_mm256_permute2x128_si256(low, high, 0x31))};
}

SAMEBITS_LANEWISE u64s multiply_halves(u64s a, u64s b) noexcept {
  return as<u64s>(_mm256_mul_epu32(as<__m256i>(a), as<__m256i>(b)));
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE u64s swap_lanes(u64s v) noexcept {
  const auto x = as<__m256i>(v);
  if constexpr (Bytes == 16) {
    return as<u64s>(_mm256_permute4x64_epi64(x, 0x4e));
  } else {
    constexpr int order = Bytes == 8 ? 0x4e : 0xb1;
    return as<u64s>(_mm256_shuffle_epi32(x, order));
  }
}

SAMEBITS_LANEWISE u32s pick(u32s a, u32s order) noexcept {
  return as<u32s>(_mm256_permutevar8x32_epi32(as<__m256i>(a), as<__m256i>(order)));
}

SAMEBITS_LANEWISE u32s pick(u32s a, u32s b, u32s order) noexcept {
  return order < 8 ? pick(a, order) : pick(b, order);
}

template <int Order>
SAMEBITS_LANEWISE u32s pick_in_quads(u32s a) noexcept {
  return as<u32s>(_mm256_shuffle_epi32(as<__m256i>(a), Order));
}

template <int Lanes>
SAMEBITS_LANEWISE u32s blend(u32s a, u32s b) noexcept {
  return as<u32s>(_mm256_blend_epi32(as<__m256i>(a), as<__m256i>(b), Lanes & 0xff));
}

/// a0 b0 a2 b2. Only this set has it.
SAMEBITS_LANEWISE u64s even_lanes(u64s a, u64s b) noexcept {
  return as<u64s>(_mm256_unpacklo_epi64(as<__m256i>(a), as<__m256i>(b)));
}

/// Sets the bits of those lanes. AVX-512 has no need of it.
template <class Reals>
SAMEBITS_LANEWISE u64s either_is_nan(Reals a, Reals b) noexcept {
  if constexpr (sizeof(a[0]) == 4) {
    asm("vcmpunordps {%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), "x"(b));
  } else {
    asm("vcmpunordpd {%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), "x"(b));
  }
  return as<u64s>(a);
}

SAMEBITS_LANEWISE bool any_set(u64s v) noexcept {
  return _mm256_testz_si256(as<__m256i>(v), as<__m256i>(v)) == 0;
}

/// The 32-bit lanes that are all ones in `wanted`, and zeros. Only the x86 sets have these two.
SAMEBITS_LANEWISE u32s load_where(const void* from, u32s wanted) noexcept {
  return as<u32s>(_mm256_maskload_epi32(static_cast<const int*>(from), as<__m256i>(wanted)));
}

SAMEBITS_LANEWISE void store_where(void* to, u32s wanted, u32s v) noexcept {
  _mm256_maskstore_epi32(static_cast<int*>(to), as<__m256i>(wanted), as<__m256i>(v));
}
