// What the elementary functions need of a vector, beyond simd/vector.inl. Choices between values
// are made on their bits, where no fast-math mode can reason about them.

/// The value high + low, not yet rounded.
struct pair {
  f64s high;
  f64s low;
};

/// Hides where the bits came from, so that no assumption about NaN or signed zero reaches them.
SAMEBITS_LANEWISE u64s hidden(u64s bits) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  bits = opaque_bits(bits);
#elif SAMEBITS_VECTOR_BYTES == 16
  asm("" : "+w"(bits));
#elif defined(__clang__)
  asm("" : "+v"(bits));
#endif
  return bits;
}

SAMEBITS_LANEWISE u64s bits_of(f64s v) noexcept { return hidden(as<u64s>(v)); }
SAMEBITS_LANEWISE f64s real_of(u64s bits) noexcept { return as<f64s>(hidden(bits)); }
SAMEBITS_LANEWISE u64s sign_of(f64s v) noexcept { return bits_of(v) & binary64::sign; }
SAMEBITS_LANEWISE f64s absolute(f64s v) noexcept { return real_of(bits_of(v) & ~binary64::sign); }
SAMEBITS_LANEWISE f64s flip(f64s v, u64s sign) noexcept { return real_of(bits_of(v) ^ sign); }

/// `v`, which has the sign of `x` unless it is +0, with the sign of `x`.
SAMEBITS_LANEWISE f64s signed_like(f64s v, f64s x) noexcept {
  return real_of(bits_of(v) | sign_of(x));
}

/// `yes` in the lanes where a < b as signed integers, and `no` in the others.
SAMEBITS_LANEWISE u64s if_below(u64s a, std::uint64_t b, u64s yes, u64s no) noexcept {
  return as<i64s>(a) < static_cast<std::int64_t>(b) ? yes : no;
}

/// `yes` in the lanes where |x| < limit, and `no` in the others.
SAMEBITS_LANEWISE f64s if_small(f64s x, double limit, f64s yes, f64s no) noexcept {
  return real_of(
      if_below(bits_of(absolute(x)), as<std::uint64_t>(limit), bits_of(yes), bits_of(no)));
}

/// Whether v >= limit in any lane, as unsigned integers.
SAMEBITS_LANEWISE bool any_reaches(u64s v, std::uint64_t limit) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return v >= limit;
#elif SAMEBITS_VECTOR_BYTES == 16
  return any_set(as<u64s>(v >= limit));
#elif SAMEBITS_VECTOR_BYTES == 32
  return _mm256_movemask_pd(as<__m256d>(v >= limit)) != 0;
#else
  return _mm512_cmpge_epu64_mask(as<__m512i>(v), as<__m512i>(broadcast(limit))) != 0;
#endif
}

/// The smaller of `high` and `a`, which has no sign. NaN stays NaN.
SAMEBITS_LANEWISE f64s at_most(f64s a, double high) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  if (bits_of(a) <= as<std::uint64_t>(high) || is_nan(a)) [[likely]] {
    return a;
  }
  return pinned::opaque(high);  // which also keeps this a branch, off the critical path
#else
  return lesser(broadcast(high), a);
#endif
}

/// `low` is negative and `high` positive. NaN stays NaN.
SAMEBITS_LANEWISE f64s clamp(f64s x, double low, double high) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  if (magnitude_bits(x) <= as<std::uint64_t>(smaller(-low, high))) [[likely]] {
    return x;
  }
  return flip(at_most(absolute(x), has_sign_bit(x) ? -low : high), sign_of(x));
#else
  return lesser(broadcast(high), greater(broadcast(low), x));
#endif
}

/// table[index % 16].
SAMEBITS_LANEWISE f64s look_up(const double* table, u64s index) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return table[index % 16];
#elif SAMEBITS_VECTOR_BYTES == 16
  return f64s{table[index[0] % 16], table[index[1] % 16]};
#elif SAMEBITS_VECTOR_BYTES == 32
  index = index & 15;
  return f64s{table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#else
  return _mm512_permutex2var_pd(load<double>(table), as<__m512i>(index), load<double>(table + 8));
#endif
}

/// a * b + c with one rounding. On x86 it overwrites `a`, which suits Horner's rule.
SAMEBITS_LANEWISE f64s fused(f64s a, f64s b, f64s c) noexcept {
#if SAMEBITS_VECTOR_BYTES >= 32
  asm("vfmadd213pd {%2, %1, %0|%0, %1, %2}" : "+v"(a) : "v"(b), "v"(c));
  return a;
#else
  return fused_multiply_add(a, b, c);
#endif
}

SAMEBITS_LANEWISE f64s negated(f64s v) noexcept { return flip(v, broadcast(binary64::sign)); }

/// c - a * b with one rounding.
SAMEBITS_LANEWISE f64s residual(f64s a, f64s b, f64s c) noexcept {
#if SAMEBITS_VECTOR_BYTES >= 32
  asm("vfnmadd231pd {%2, %1, %0|%0, %1, %2}" : "+v"(c) : "v"(a), "v"(b));
  return c;
#else
  return fused_multiply_add(negated(a), b, c);
#endif
}

/// even(x^2) + x * odd(x^2), both by Horner's rule: two short chains run faster than a long one.
template <std::size_t Size>
SAMEBITS_LANEWISE f64s polynomial(const table<double, Size>& c, f64s x) noexcept {
  const f64s square = multiply(x, x);
  f64s chains[2]{};
  SAMEBITS_UNROLL
  for (std::size_t done = 0; done < Size; ++done) {
    const std::size_t i = Size - 1 - done;
    chains[i % 2] = done < 2 ? broadcast(c[i]) : fused(chains[i % 2], square, broadcast(c[i]));
  }
  return fused(chains[1], x, chains[0]);
}

/// Adding this to a small number rounds it to an integer, and leaves that in the low bits.
inline constexpr double shifter = 0x1.8p52;

/// The double whose exponent field is the low bits of `biased`.
SAMEBITS_LANEWISE f64s with_exponent(u64s biased) noexcept { return real_of(biased << 52); }

/// a + b exactly, if a is 0 or its exponent is not below b's.
SAMEBITS_LANEWISE pair ordered_sum(f64s a, f64s b) noexcept {
  const f64s high = add(a, b);
  return {high, add(subtract(a, high), b)};
}

/// a + b exactly.
SAMEBITS_LANEWISE pair exact_sum(f64s a, f64s b) noexcept {
  const f64s high = add(a, b);
  const f64s from_b = subtract(high, a);
  return {high, add(subtract(a, subtract(high, from_b)), subtract(b, from_b))};
}

/// a * b + c and its rounding error, if c is 0 or at least about twice the product.
SAMEBITS_LANEWISE pair fused_pair(f64s a, f64s b, f64s c) noexcept {
  const f64s high = fused(a, b, c);
  return {high, fused(a, b, subtract(c, high))};
}

/// a / b, where b.low is below an ulp of b.high.
SAMEBITS_LANEWISE pair quotient(pair a, pair b) noexcept {
  const f64s inverse = divide(broadcast(1.0), b.high);
  const f64s high = multiply(a.high, inverse);
  return {high,
          multiply(residual(high, b.low, add(residual(high, b.high, a.high), a.low)), inverse)};
}

/// The last rounding of a double function.
template <rounding Last>
SAMEBITS_LANEWISE f64s finish(pair value) noexcept {
  if constexpr (Last == rounding::nearest) {
    return add(value.high, value.low);
  } else {
    const pair sum = exact_sum(value.high, value.low);
    const u64s bits = bits_of(sum.high);
    const u64s odd = (bits - ((bits ^ bits_of(sum.low)) >> 63)) | 1;
    const u64s error = bits_of(absolute(sum.low));
    return real_of(if_below(error, 1, bits, if_below(error, binary64::infinity, odd, bits)));
  }
}

/// Functions that are linear near 0 scale the tiniest arguments up, so that no low part underflows.
SAMEBITS_LANEWISE f64s scaled_if_tiny(f64s v, f64s x, double factor) noexcept {
  return multiply(v, if_small(x, 0x1p-900, broadcast(factor), broadcast(1.0)));
}
