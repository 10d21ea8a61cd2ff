// Operations on arrays of float, double, half or bfloat16, whose vectors hold `arithmetic_t`:
//
//   load_stored(p), load_stored(p, n)        a vector, or its first n lanes and zeros. A NaN stays
//                                            some NaN
//   store_rounded(p, v), store_rounded(p, v, n)    rounds to nearest even; NaN must be canonical
//   with_canonical_nans(v)
//   transpose_square(rows)                   of `lanes` vectors

template <real T>
SAMEBITS_LANEWISE vec<T> with_canonical_nans(vec<T> v) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return canonical(v);
#elif SAMEBITS_VECTOR_BYTES == 64
  // The table takes the first operand for a quiet or signalling NaN, and else the second.
  const vec<bits_t<T>> table = broadcast(bits_t<T>{0x11111100});
  vec<bits_t<T>> result = broadcast(float_format<T>::nan);
  if constexpr (sizeof(T) == 4) {
    asm("vfixupimmps {$0, %2, %1, %0|%0, %1, %2, 0}" : "+v"(result) : "v"(v), "v"(table));
  } else {
    asm("vfixupimmpd {$0, %2, %1, %0|%0, %1, %2, 0}" : "+v"(result) : "v"(v), "v"(table));
  }
  return as<vec<T>>(result);
#else
  using format = float_format<T>;
  using whole = std::make_signed_t<bits_t<T>>;
  const auto bits = as<vec<bits_t<T>>>(v);
  const auto magnitude = as<vec<whole>>(bits & ~format::sign);
  return as<vec<T>>(magnitude > whole{format::infinity} ? broadcast(format::nan) : bits);
#endif
}

template <real T>
SAMEBITS_LANEWISE vec<T> load_stored(const T* from) noexcept {
  return load<T>(from);
}

template <real T>
SAMEBITS_LANEWISE vec<T> load_stored(const T* from, std::size_t count) noexcept {
  return load_partial<T>(from, count, vec<T>{});
}

template <real T>
SAMEBITS_LANEWISE void store_rounded(T* to, vec<T> v) noexcept {
  store(to, v);
}

template <real T>
SAMEBITS_LANEWISE void store_rounded(T* to, vec<T> v, std::size_t count) noexcept {
#if SAMEBITS_VECTOR_BYTES == 64
  _mm512_mask_storeu_epi32(to, static_cast<__mmask16>((1U << (count * sizeof(T) / 4)) - 1),
                           as<__m512i>(v));
#elif SAMEBITS_VECTOR_BYTES == 32
  using index = std::make_signed_t<bits_t<T>>;
  _mm256_maskstore_epi32(reinterpret_cast<int*>(to),
                         as<__m256i>(lane_numbers<index>() < static_cast<index>(count)),
                         as<__m256i>(v));
#else
  SAMEBITS_UNROLL
  for (std::size_t i = 0; i < lanes<T>; ++i) {
    if (i < count) store(to + i, lane<bits_t<T>>(as<vec<bits_t<T>>>(v), i));
  }
#endif
}

// Every processor with AVX2 and FMA also converts halves. That is not among the region's target
// options, since older compilers cannot ask for it at run time, so it is written as assembly.

template <int Precision>
SAMEBITS_LANEWISE f32s load_stored(const float16<Precision>* from) noexcept {
  [[maybe_unused]] constexpr bool is_half = std::same_as<float16<Precision>, half>;
#if SAMEBITS_VECTOR_BYTES == 64
  const __m256i bits = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  if constexpr (is_half) return _mm512_cvtph_ps(bits);
  return as<f32s>(as<u32s>(_mm512_cvtepu16_epi32(bits)) << 16);
#elif SAMEBITS_VECTOR_BYTES == 32
  const __m128i bits = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
  if constexpr (is_half) {
    f32s wide;
    asm("vcvtph2ps {%1, %0|%0, %1}" : "=x"(wide) : "x"(bits));
    return wide;
  }
  return as<f32s>(as<u32s>(_mm256_cvtepu16_epi32(bits)) << 16);
#elif SAMEBITS_VECTOR_BYTES == 16
  uint16x4_t bits;
  __builtin_memcpy(&bits, from, sizeof bits);
  if constexpr (is_half) {
    f32s wide;
    asm("fcvtl %0.4s, %1.4h" : "=w"(wide) : "w"(bits));
    return wide;
  }
  return as<f32s>(vshll_n_u16(bits, 16));
#else
  return detail::widened(*from);
#endif
}

template <int Precision>
SAMEBITS_LANEWISE void store_rounded(float16<Precision>* to, f32s v) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  *to = float16<Precision>{v};
#else
  void* const bytes = to;
  if constexpr (std::same_as<float16<Precision>, half>) {
#if SAMEBITS_VECTOR_BYTES == 16
    uint16x4_t bits;
    asm("fcvtn %0.4h, %1.4s" : "=w"(bits) : "w"(v));
#elif SAMEBITS_VECTOR_BYTES == 32
    __m128i bits;
    asm("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=x"(bits) : "x"(v));
#else
    const __m256i bits = _mm512_maskz_cvtps_ph(0xffff, v, _MM_FROUND_TO_NEAREST_INT);
#endif
    store(bytes, bits);
  } else {
    const auto wide = as<u32s>(v);
    const u32s bits = (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
#if SAMEBITS_VECTOR_BYTES == 64
    store(bytes, _mm512_cvtepi32_epi16(as<__m512i>(bits)));
#elif SAMEBITS_VECTOR_BYTES == 32
    store(bytes, _mm_packus_epi32(_mm256_castsi256_si128(as<__m256i>(bits)),
                                  _mm256_extracti128_si256(as<__m256i>(bits), 1)));
#else
    store(bytes, vmovn_u32(bits));
#endif
  }
#endif
}

template <int Precision>
SAMEBITS_LANEWISE f32s load_stored(const float16<Precision>* from, std::size_t count) noexcept {
  float16<Precision> padded[lanes<float>]{};
#if SAMEBITS_VECTOR_BYTES == 64
  __m256i loaded;
  asm("vmovdqu16 {%1, %0%{%2%}%{z%}|%0%{%2%}%{z%}, %1}"
      : "=v"(loaded)
      : "m"(*reinterpret_cast<const __m256i_u*>(from)),
        "Yk"(static_cast<__mmask16>((1U << count) - 1)));
  store(padded, loaded);
#else
  __builtin_memcpy(padded, from, smaller(count, lanes<float>) * sizeof *from);
#endif
  return load_stored(padded);
}

template <int Precision>
SAMEBITS_LANEWISE void store_rounded(float16<Precision>* to, f32s v, std::size_t count) noexcept {
  float16<Precision> whole[lanes<float>];
  store_rounded(whole, v);
#if SAMEBITS_VECTOR_BYTES == 64
  asm("vmovdqu16 {%1, %0%{%2%}|%0%{%2%}, %1}"
      : "+m"(*reinterpret_cast<__m256i_u*>(to))
      : "v"(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(whole))),
        "Yk"(static_cast<__mmask16>((1U << count) - 1)));
#else
  __builtin_memcpy(to, whole, smaller(count, lanes<float>) * sizeof *to);
#endif
}

#if SAMEBITS_VECTOR_BYTES != 0

/// `interleave` within each 16 bytes.
template <real T>
SAMEBITS_LANEWISE vec_pair<T> zip_within_pieces(vec<T> a, vec<T> b) noexcept {
#if SAMEBITS_VECTOR_BYTES == 64
  if constexpr (sizeof(T) == 4) return {_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)};
  if constexpr (sizeof(T) == 8) return {_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b)};
#elif SAMEBITS_VECTOR_BYTES == 32
  if constexpr (sizeof(T) == 4) return {_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)};
  if constexpr (sizeof(T) == 8) return {_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)};
#else
  using raw = vec<bits_t<T>>;
  const vec_pair<bits_t<T>> zipped = interleave<bits_t<T>>(as<raw>(a), as<raw>(b));
  return {as<vec<T>>(zipped.first), as<vec<T>>(zipped.second)};
#endif
}

/// The even 16-byte pieces of `a` and `b`, and the odd ones.
template <real T>
SAMEBITS_LANEWISE vec_pair<T> unzip_pieces(vec<T> a, vec<T> b) noexcept {
#if SAMEBITS_VECTOR_BYTES == 64
  return {as<vec<T>>(_mm512_shuffle_f32x4(as<__m512>(a), as<__m512>(b), 0x88)),
          as<vec<T>>(_mm512_shuffle_f32x4(as<__m512>(a), as<__m512>(b), 0xdd))};
#elif SAMEBITS_VECTOR_BYTES == 32
  return {as<vec<T>>(_mm256_permute2f128_ps(as<__m256>(a), as<__m256>(b), 0x20)),
          as<vec<T>>(_mm256_permute2f128_ps(as<__m256>(a), as<__m256>(b), 0x31))};
#else
  return {a, b};
#endif
}

/// Each level exchanges one bit of the row's number with one of the column's: first those within a
/// piece, from the highest down, and then the others from the lowest up.
template <real T, std::size_t Level = 1>
SAMEBITS_LANEWISE void transpose_square(vec<T> (&rows)[lanes<T>]) noexcept {
  constexpr std::size_t piece = 16 / sizeof(T);
  constexpr std::size_t bit = Level < piece ? piece / 2 / Level : Level;
  SAMEBITS_UNROLL
  for (std::size_t pair = 0; pair < lanes<T> / 2; ++pair) {
    const std::size_t i = pair / bit * 2 * bit + pair % bit;
    vec_pair<T> mixed;
    if constexpr (Level < piece) {
      mixed = zip_within_pieces<T>(rows[i], rows[i + bit]);
    } else {
      mixed = unzip_pieces<T>(rows[i], rows[i + bit]);
    }
    rows[i] = mixed.first;
    rows[i + bit] = mixed.second;
  }
  if constexpr (2 * Level < lanes<T>) transpose_square<T, 2 * Level>(rows);
}

#else

template <real T>
SAMEBITS_LANEWISE void transpose_square(T (& /*rows*/)[1]) noexcept {}

#endif
