// These operations and their order are the definition, and must never change.

namespace resampling {

/// The cubic convolution kernel with parameter `a`, at distances from 0 to 1.
template <real T>
SAMEBITS_LANEWISE vec<T> cubic_near(vec<T> d, T a) noexcept {
  const vec<T> slope = fused(d, broadcast(a + 2), broadcast(-3 - a));
  return fused(multiply(slope, d), d, broadcast(T{1}));
}

/// The same at a distance of 1 + d, where e is 1 - d.
template <real T>
SAMEBITS_LANEWISE vec<T> cubic_far(vec<T> d, vec<T> e, T a) noexcept {
  return multiply(multiply(multiply(broadcast(a), d), e), e);
}

/// Of the four elements around a point that lies `t` past the second.
template <real T>
SAMEBITS_LANEWISE void cubic_weights(vec<T> t, vec<T> (&weights)[4]) noexcept {
  constexpr T a = -0.75;
  const vec<T> u = subtract(broadcast(T{1}), t);
  weights[0] = cubic_far<T>(t, u, a);
  weights[1] = cubic_near<T>(t, a);
  weights[2] = cubic_near<T>(u, a);
  weights[3] = cubic_far<T>(u, t, a);
}

/// Adds a run to a tree that has `runs` of them, and keeps its subtrees `step` apart.
template <class V>
SAMEBITS_LANEWISE void push_run(V* levels, std::size_t runs, V run, std::size_t step = 1) noexcept {
  for (; runs % 2 != 0; runs /= 2, levels += step) run = add(*levels, run);
  *levels = run;
}

/// That tree's result, with one more run.
template <class V>
SAMEBITS_LANEWISE V with_last_run(const V* levels, std::size_t runs, V run,
                                  std::size_t step = 1) noexcept {
  for (std::size_t at = 0; runs != 0; runs /= 2, at += step) {
    if (runs % 2 != 0) run = add(levels[at], run);
  }
  return run;
}

}  // namespace resampling
