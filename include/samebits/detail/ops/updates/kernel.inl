namespace lanewise {

template <real T>
SAMEBITS_LANEWISE void descend(T* weights, T decay, T rate, vec<T> direction,
                               std::size_t count) noexcept {
  const vec<T> kept = multiply(broadcast(decay), get(weights, count));
  put<T>(weights, subtract(kept, multiply(broadcast(rate), direction)), count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const sgd_job<T>& job, const place<1>& at) noexcept {
  const std::size_t i = at[0];
  const std::size_t count = at.count;
  const vec<T> velocity = add(multiply(broadcast(job.momentum), get(job.velocity + i, count)),
                              get(job.gradient + i, count));
  put<T>(job.velocity + i, velocity, count);
  descend<T>(job.weights + i, job.decay, job.rate, velocity, count);
}

template <real T>
SAMEBITS_LANEWISE vec<T> new_square(const adam_job<T>& job, vec<T> g) noexcept {
  return multiply(multiply(broadcast(job.rest2), g), g);
}

template <real T>
SAMEBITS_LANEWISE vec<T> adam_direction(const adam_job<T>& job, vec<T> m, vec<T> v,
                                        vec<T> epsilon) noexcept {
  return divide(m, add(multiply(square_root(v), broadcast(job.correction)), epsilon));
}

/// Finite, and without a sign.
template <real T>
SAMEBITS_LANEWISE mask<T> is_in_range(vec<T> v) noexcept {
  return is_less(bits_of(v), float_format<T>::infinity);
}

template <real T>
SAMEBITS_LANEWISE vec<T> negated(vec<T> v) noexcept {
  return real_of(bits_of(v) ^ float_format<T>::sign);
}

/// The second moment is a square, and leaves the range long before the gradient does. As infinity
/// it would stop its weight for good. So beyond the range it is zoomed, and stored negated.
template <real T>
SAMEBITS_LANEWISE void update_zoomed(const adam_job<T>& job, vec<T> g, vec<T> m, vec<T> old,
                                     std::size_t i, std::size_t count) noexcept {
  using format = float_format<T>;
  constexpr T zoom = power_of_two<T>(-format::max_exponent / 4 * 3);
  const vec<T> down = broadcast(zoom);
  const vec<T> beta = broadcast(job.beta2);
  const vec<T> epsilon = broadcast(job.epsilon);
  const mask<T> was_plain = is_less(bits_of(old), format::sign);
  const vec<T> kept_zoomed =
      multiply(beta, select(was_plain, multiply(multiply(old, down), down), negated<T>(old)));
  const vec<T> kept =
      select(was_plain, multiply(beta, old), divide(divide(kept_zoomed, down), down));
  const vec<T> v = add(kept, new_square<T>(job, g));
  const vec<T> zoomed = add(kept_zoomed, new_square<T>(job, multiply(g, down)));
  const vec<T> plain_step = adam_direction<T>(job, m, v, epsilon);
  const vec<T> zoomed_step =
      multiply(adam_direction<T>(job, m, zoomed, multiply(epsilon, down)), down);
  const vec<T> stored = select(is_in_range<T>(zoomed), negated<T>(zoomed), v);
  put<T>(job.second + i, select(is_in_range<T>(v), v, stored), count);
  descend<T>(job.weights + i, job.decay, job.rate,
             select(is_in_range<T>(v), plain_step, zoomed_step), count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const adam_job<T>& job, const place<1>& at) noexcept {
  const std::size_t i = at[0];
  const std::size_t count = at.count;
  const vec<T> g = get(job.gradient + i, count);
  const vec<T> m = add(multiply(broadcast(job.beta1), get(job.first + i, count)),
                       multiply(broadcast(job.rest1), g));
  const vec<T> old = get(job.second + i, count);
  const vec<T> v = add(multiply(broadcast(job.beta2), old), new_square<T>(job, g));
  put<T>(job.first + i, m, count);
  if (!all(is_in_range<T>(old) & is_in_range<T>(v))) [[unlikely]] {
    update_zoomed<T>(job, g, m, old, i, count);
    return;
  }
  put_bits<T>(job.second + i, v, count);
  descend<T>(job.weights + i, job.decay, job.rate,
             adam_direction<T>(job, m, v, broadcast(job.epsilon)), count);
}

}  // namespace lanewise
