namespace lanewise {

template <stored_real S>
SAMEBITS_LANEWISE vec<arithmetic_t<S>> get_stored(const S* from, std::size_t count) noexcept {
  return count == lanes<arithmetic_t<S>> ? load_stored(from) : load_stored(from, count);
}

template <stored_real S>
SAMEBITS_LANEWISE void put_rounded(S* to, vec<arithmetic_t<S>> v, std::size_t count) noexcept {
  v = with_canonical_nans<arithmetic_t<S>>(v);
  if (count == lanes<arithmetic_t<S>>) {
    store_rounded(to, v);
  } else {
    store_rounded(to, v, count);
  }
}

/// `count` elements whose neighbours are their partners. Each pair's angle comes twice.
template <stored_real S, class Bits>
SAMEBITS_LANEWISE void turn_neighbours(const S* x, Bits cosines, Bits sines, S* out,
                                       std::size_t count) noexcept {
  const auto v = get_stored(x, count);
  const auto partners = swap_lanes<sizeof(arithmetic_t<S>)>(v);
  put_rounded(out, add(multiply(v, real_of(cosines)), multiply(partners, real_of(sines))), count);
}

template <stored_real S>
SAMEBITS_LANEWISE void apply(const rotary_job<S>& job, const place<4>& at) noexcept {
  using T = arithmetic_t<S>;
  constexpr bits_t<T> sign = float_format<T>::sign;
  const S* const x = job.x + at[1];
  S* const out = job.out + at[0];
  if (job.cosines == nullptr) {
    if (has_lanes && at.count == lanes<T>) {
      __builtin_memcpy(out, x, lanes<T> * sizeof(S));
    } else {
      for (std::size_t i = 0; i < at.count; ++i) out[i] = x[i];
    }
    return;
  }
  const vec<T> c = get(job.cosines + at[2], at.count);
  const vec<T> s = xor_bits(get(job.sines + at[3], at.count), job.is_backwards ? sign : 0);
  if constexpr (has_lanes) {
    if (job.pairs_adjoin) {
      const auto cosines = interleave<bits_t<T>>(bits_of(c), bits_of(c));
      const auto sines = interleave<bits_t<T>>(bits_of(s) ^ sign, bits_of(s));
      const std::size_t front = smaller(2 * at.count, lanes<T>);
      turn_neighbours(x, cosines.first, sines.first, out, front);
      if (front == 2 * at.count) return;
      turn_neighbours(x + front, cosines.second, sines.second, out + front, 2 * at.count - front);
      return;
    }
  }
  const vec<T> a = get_stored(x, at.count);
  const vec<T> b = get_stored(x + job.x_partner, at.count);
  put_rounded(out, subtract(multiply(a, c), multiply(b, s)), at.count);
  put_rounded(out + job.out_partner, add(multiply(b, c), multiply(a, s)), at.count);
}

}  // namespace lanewise
