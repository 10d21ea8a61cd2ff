// The arithmetic of the norms' elements, as docs/specification.md defines it.

/// What an element needs to know of its plane. A missing weight is 1, and a missing bias -0.
template <real T>
struct plane_numbers {
  vec<T> shift;
  vec<T> scale;
  vec<T> weight;
  vec<T> offset;  ///< the bias, or in a gradient what is taken from each element
  vec<T> slope;
  vec<T> factor;
};

template <real T>
SAMEBITS_LANEWISE vec<T> standardized(plane_numbers<T> plane, vec<T> x) noexcept {
  return multiply(subtract(x, plane.shift), plane.scale);
}

template <plane_term Term, real T>
SAMEBITS_LANEWISE vec_pair<T> plane_terms([[maybe_unused]] plane_numbers<T> plane, vec<T> x,
                                          [[maybe_unused]] vec<T> dy) noexcept {
  if constexpr (Term == plane_term::element) {
    return {x, vec<T>{}};
  } else if constexpr (Term == plane_term::squared_deviation) {
    return {squared<T>(subtract(x, plane.shift)), vec<T>{}};
  } else if constexpr (Term == plane_term::product) {
    return {multiply(dy, x), vec<T>{}};
  } else {
    if constexpr (Term == plane_term::weighted_moments) dy = multiply(dy, plane.weight);
    return {dy, multiply(dy, standardized<T>(plane, x))};
  }
}

template <plane_map Map, real T>
SAMEBITS_LANEWISE vec<T> mapped(plane_numbers<T> plane, vec<T> x,
                                [[maybe_unused]] vec<T> dy) noexcept {
  if constexpr (Map == plane_map::normalized) {
    return add(multiply(standardized<T>(plane, x), plane.weight), plane.offset);
  } else if constexpr (Map == plane_map::softmax_gradient) {
    return multiply(subtract(dy, plane.offset), x);
  } else {
    const vec<T> centred = subtract(multiply(dy, plane.weight), plane.offset);
    return multiply(subtract(centred, multiply(standardized<T>(plane, x), plane.slope)),
                    plane.factor);
  }
}
