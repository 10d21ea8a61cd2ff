// The kernels of probes.hpp.

template <class T>
SAMEBITS_ENTRY void read_mask(mask<T> m, vec<T> a, vec<T> b, probe::seen_mask<T>& out) noexcept {
  for (std::size_t i = 0; i < lanes<T>; ++i) out.lanes[i] = is_true(m, i);
  store(out.selected, select(m, a, b));
  out.any = any(m);
  out.all = all(m);
  out.count = count_true(m);
  out.first = any(m) ? first_true(m) : lanes<T>;
}

template <class T>
SAMEBITS_ENTRY void make_masks(const T* left, const T* right, std::size_t n,
                               probe::seen_mask<T>* out) noexcept {
  const vec<T> a = load<T>(left);
  const vec<T> b = load<T>(right);
  const mask<T> less = is_less(a, b);
  const mask<T> first = first_lanes<T>(n);
  mask<T> unordered{};
  if constexpr (real<T>) unordered = is_unordered(a, b);
  const mask<T> masks[probe::kinds] = {less,
                                       is_at_most(a, b),
                                       is_equal(a, b),
                                       is_at_least(a, b),
                                       is_greater(a, b),
                                       is_less(a, right[0]),
                                       unordered,
                                       first,
                                       mask_from<T>(n * 0x9e3779b97f4a7c15U),
                                       less & first,
                                       less | first,
                                       less ^ first,
                                       !less};
  for (std::size_t k = 0; k < probe::kinds; ++k) read_mask<T>(masks[k], a, b, out[k]);
}

template <class T>
SAMEBITS_LANEWISE mask<T> odd_among_first(std::size_t n) noexcept {
  return first_lanes<T>(n) & mask_from<T>(0xaaaaaaaaaaaaaaaaU);
}

template <class T>
SAMEBITS_ENTRY void load_some_lanes(const T* from, const T* b, std::size_t n,
                                    probe::moved_lanes<T>* out) noexcept {
  store(out->filled, load_partial(from, n, load<T>(b)));
  store(out->zeroed, load_partial(from, n));
  store(out->loaded, load_where(odd_among_first<T>(n), from));
}

template <class T>
SAMEBITS_ENTRY void store_some_lanes(const T* from, std::size_t n, bool only_odd, T* to) noexcept {
  if (only_odd) {
    store_where(odd_among_first<T>(n), to, load<T>(from));
  } else {
    store_partial(to, load<T>(from), n);
  }
}

/// Picks from two vectors, and adds the second to the odd lanes of the first.
template <class T>
SAMEBITS_ENTRY void pick_and_add(const T* both, [[maybe_unused]] const std::uint32_t* order,
                                 T* picked, T* added) noexcept {
  if constexpr (has_lanes) {
    const vec<T> a = load<T>(both);
    const vec<T> b = load<T>(both + lanes<T>);
    store(picked, pick(a, b, load<std::uint32_t>(order)));
    store(added, add_where(odd_among_first<T>(lanes<T>), a, b));
  } else {
    *picked = both[*order];
    *added = *both;
  }
}
