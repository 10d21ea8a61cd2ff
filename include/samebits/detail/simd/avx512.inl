// The operations listed in vector.inl, for AVX-512.

SAMEBITS_LANEWISE f32s to_real(u32s v) noexcept { return _mm512_cvtepi32_ps(as<__m512i>(v)); }

SAMEBITS_LANEWISE f64s to_real(u64s v) noexcept {
  return __builtin_convertvector(as<vec<std::int64_t>>(v), f64s);
}

template <real T>
SAMEBITS_LANEWISE vec<T> load_partial(const T* from, std::size_t count, vec<T> fill) noexcept {
  const auto wanted = static_cast<__mmask16>((1U << (count * sizeof(T) / 4)) - 1);
  return as<vec<T>>(_mm512_mask_loadu_epi32(as<__m512i>(fill), wanted, from));
}

SAMEBITS_LANEWISE f64s load_widened(const float* from) noexcept {
  return _mm512_cvtps_pd(_mm256_loadu_ps(from));
}

/// Picks 32-bit lanes: 0 to 15 from `a`, and 16 to 31 from `b`. Only this set has it.
template <class T>
SAMEBITS_LANEWISE vec<T> permute(vec<T> a, vec<T> b, u32s order) noexcept {
  return as<vec<T>>(_mm512_permutex2var_epi32(as<__m512i>(a), as<__m512i>(order), as<__m512i>(b)));
}

/// Two quick shuffles within 16 bytes where those will do. Otherwise a blend, which can use any
/// vector port, and one permutation, which cannot.
template <int Level, real T>
SAMEBITS_LANEWISE vec_pair<T> pair_up(vec<T> a, vec<T> b) noexcept {
  constexpr std::uint32_t stride = sizeof(T) / 4 << Level;  // in 32-bit lanes
  constexpr __mmask16 from_b = stride == 1   ? 0xaaaa
                               : stride == 2 ? 0xcccc
                               : stride == 4 ? 0xf0f0
                                             : 0xff00;
  const auto x = as<__m512>(a);
  const auto y = as<__m512>(b);
  const auto blend = as<vec<T>>(_mm512_mask_blend_ps(from_b, x, y));
  if constexpr (sizeof(T) == 4 && stride <= 2) {
    return {_mm512_shuffle_ps(x, y, 0x88), _mm512_shuffle_ps(x, y, 0xdd)};
  } else if constexpr (stride == 2) {
    return {blend, as<vec<T>>(_mm512_shuffle_ps(x, y, 0x4e))};
  } else if constexpr (stride == 8) {
    return {blend, as<vec<T>>(_mm512_shuffle_f32x4(x, y, 0x4e))};
  } else {
    const u32s numbers = lane_numbers<std::uint32_t>();
    return {blend, permute<T>(a, b, (numbers ^ stride) + (numbers & stride) * (16 / stride))};
  }
}

template <integer T>
SAMEBITS_LANEWISE vec_pair<T> interleave(vec<T> a, vec<T> b) noexcept {
  const vec<T> numbers = lane_numbers<T>();
  const vec<T> front = (numbers >> 1) + (numbers & 1) * T{lanes<T>};
  const auto first = as<__m512i>(front);
  const auto second = as<__m512i>(front + T{lanes<T> / 2});
  const auto x = as<__m512i>(a);
  const auto y = as<__m512i>(b);
  if constexpr (sizeof(T) == 4) {
    return {as<vec<T>>(_mm512_permutex2var_epi32(x, first, y)),
            as<vec<T>>(_mm512_permutex2var_epi32(x, second, y))};
  } else {
    return {as<vec<T>>(_mm512_permutex2var_epi64(x, first, y)),
            as<vec<T>>(_mm512_permutex2var_epi64(x, second, y))};
  }
}

SAMEBITS_LANEWISE u64s multiply_halves(u64s a, u64s b) noexcept {
  return as<u64s>(_mm512_mul_epu32(as<__m512i>(a), as<__m512i>(b)));
}

template <std::size_t Bytes>
SAMEBITS_LANEWISE u64s swap_lanes(u64s v) noexcept {
  const auto x = as<__m512i>(v);
  constexpr int order = Bytes == 32 || Bytes == 8 ? 0x4e : 0xb1;
  if constexpr (Bytes >= 16) {
    return as<u64s>(_mm512_shuffle_i64x2(x, x, order));
  } else {
    return as<u64s>(_mm512_shuffle_epi32(x, static_cast<_MM_PERM_ENUM>(order)));
  }
}

SAMEBITS_LANEWISE u32s pick(u32s a, u32s order) noexcept {
  return as<u32s>(_mm512_permutexvar_epi32(as<__m512i>(order), as<__m512i>(a)));
}

SAMEBITS_LANEWISE u32s pick(u32s a, u32s b, u32s order) noexcept {
  return permute<std::uint32_t>(a, b, order);
}

template <int Order>
SAMEBITS_LANEWISE u32s pick_in_quads(u32s a) noexcept {
  return as<u32s>(_mm512_shuffle_epi32(as<__m512i>(a), static_cast<_MM_PERM_ENUM>(Order)));
}

/// Adds `b` to the lanes of `a` whose bits are set in `Lanes`. Only this set has it.
template <std::uint32_t Lanes, class Reals>
SAMEBITS_LANEWISE Reals add_where(Reals a, Reals b) noexcept {
  const __mmask16 mask = Lanes;
  if constexpr (sizeof(a[0]) == 4) {
    asm("vaddps {%1, %0, %0%{%2%}|%0%{%2%}, %0, %1}" : "+v"(a) : "v"(b), "Yk"(mask));
  } else {
    asm("vaddpd {%1, %0, %0%{%2%}|%0%{%2%}, %0, %1}" : "+v"(a) : "v"(b), "Yk"(mask));
  }
  return a;
}

template <int Lanes>
SAMEBITS_LANEWISE u32s blend(u32s a, u32s b) noexcept {
  return as<u32s>(_mm512_mask_blend_epi32(Lanes, as<__m512i>(a), as<__m512i>(b)));
}

SAMEBITS_LANEWISE bool any_set(u64s v) noexcept {
  return _mm512_test_epi64_mask(as<__m512i>(v), as<__m512i>(v)) != 0;
}

/// The 32-bit lanes that are all ones in `wanted`, and zeros. Only the x86 sets have these two.
SAMEBITS_LANEWISE u32s load_where(const void* from, u32s wanted) noexcept {
  const auto mask = as<__m512i>(wanted);
  return as<u32s>(_mm512_maskz_loadu_epi32(_mm512_test_epi32_mask(mask, mask), from));
}

SAMEBITS_LANEWISE void store_where(void* to, u32s wanted, u32s v) noexcept {
  const auto mask = as<__m512i>(wanted);
  _mm512_mask_storeu_epi32(to, _mm512_test_epi32_mask(mask, mask), as<__m512i>(v));
}
