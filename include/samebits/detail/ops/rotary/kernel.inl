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

/// `count` pairs, from `i` on in their line. Unless they `Adjoin`, the first elements are
/// neighbours, and so are the second.
template <bool Adjoin, stored_real S>
SAMEBITS_LANEWISE void turn(const rotary_job<S>& job, const place<4>& at, std::size_t i,
                            std::size_t count) noexcept {
  using T = arithmetic_t<S>;
  constexpr bits_t<T> sign = float_format<T>::sign;
  const S* const x = job.x + at[1] + (Adjoin ? 2 * i : i);
  S* const out = job.out + at[0] + (Adjoin ? 2 * i : i);
  const vec<T> c = get(job.cosines + at[2] + i, count);
  const vec<T> s = xor_bits(get(job.sines + at[3] + i, count), job.is_backwards ? sign : 0);
  if constexpr (Adjoin) {
    const auto cosines = interleave<bits_t<T>>(bits_of(c), bits_of(c));
    const auto sines = interleave<bits_t<T>>(bits_of(s) ^ sign, bits_of(s));
    const std::size_t front = smaller(2 * count, lanes<T>);
    turn_neighbours(x, cosines.first, sines.first, out, front);
    if (front == 2 * count) return;
    turn_neighbours(x + front, cosines.second, sines.second, out + front, 2 * count - front);
  } else {
    const vec<T> a = get_stored(x, count);
    const vec<T> b = get_stored(x + job.x_partner, count);
    put_rounded(out, subtract(multiply(a, c), multiply(b, s)), count);
    put_rounded(out + job.out_partner, add(multiply(b, c), multiply(a, s)), count);
  }
}

/// A line is one head, which is too short to pay for a step of the walk.
template <bool Adjoin, stored_real S>
SAMEBITS_ENTRY void turn_lines(const rotary_job<S>& request, std::size_t first,
                               std::size_t count) noexcept {
  constexpr std::size_t width = lanes<arithmetic_t<S>>;
  const rotary_job<S> job = request;  // a copy that the stores cannot change
  const auto pitches = request.views[1].strides;
  for (auto line = request.views.lines(first, count); line.length() != 0;) {
    const std::size_t lines = line.stacked_lines();
    place<4> at{{{line.start(0), line.start(1), line.start(2), line.start(3)}}, line.length()};
    const std::size_t whole = at.count - at.count % width;
    for (std::size_t left = lines; left != 0; --left) {
      for (std::size_t i = 0; i < whole; i += width) turn<Adjoin>(job, at, i, width);
      if (whole != at.count) turn<Adjoin>(job, at, whole, at.count - whole);
      SAMEBITS_UNROLL
      for (std::size_t view = 0; view < 4; ++view) at.start.of[view] += pitches.of[view];
    }
    line.next(lines);
  }
}

/// For a job that turns pairs, and suits lanes.
template <stored_real S>
SAMEBITS_ENTRY void turn_some(const rotary_job<S>& job, std::size_t first,
                              std::size_t count) noexcept {
  if constexpr (!has_lanes) {
    apply_to_some(job, job.views, first, count);
  } else if (job.pairs_adjoin) {
    turn_lines<true>(job, first, count);
  } else {
    turn_lines<false>(job, first, count);
  }
}

}  // namespace lanewise
