// The optimisers' updates, of one row.

template <real T>
SAMEBITS_LANEWISE void descend(T* weights, T decay, T rate, vec<T> direction,
                               std::size_t count) noexcept {
  const vec<T> kept = multiply(broadcast(decay), get(weights, count));
  put<T>(weights, subtract(kept, multiply(broadcast(rate), direction)), count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::sgd_job<T>& job, std::size_t /*row*/, std::size_t i,
                             std::size_t count) noexcept {
  const vec<T> velocity = add(multiply(broadcast(job.momentum), get(job.velocity + i, count)),
                              get(job.gradient + i, count));
  put<T>(job.velocity + i, velocity, count);
  descend<T>(job.weights + i, job.decay, job.rate, velocity, count);
}

template <real T>
SAMEBITS_LANEWISE vec<T> new_square(const net::adam_job<T>& job, vec<T> g) noexcept {
  return multiply(multiply(broadcast(job.rest2), g), g);
}

template <real T>
SAMEBITS_LANEWISE vec<T> adam_direction(const net::adam_job<T>& job, vec<T> m, vec<T> v,
                                        vec<T> epsilon) noexcept {
  return divide(m, add(multiply(square_root(v), broadcast(job.correction)), epsilon));
}

/// The second moment is a square, and leaves the range long before the gradient does. As infinity
/// it would stop its weight for good. So beyond the range it is zoomed, and stored negated.
template <real T>
SAMEBITS_LANEWISE void update_zoomed(const net::adam_job<T>& job, vec<T> g, vec<T> m, vec<T> old,
                                     std::size_t i, std::size_t count) noexcept {
  using format = float_format<T>;
  constexpr T zoom = power_of_two<T>(-format::max_exponent / 4 * 3);
  const vec<T> down = broadcast(zoom);
  const vec<T> beta = broadcast(job.beta2);
  const vec<T> epsilon = broadcast(job.epsilon);
  const vec<T> kept_zoomed = multiply(
      beta,
      if_bits_below<T>(old, format::sign, multiply(multiply(old, down), down), negated<T>(old)));
  const vec<T> kept = if_bits_below<T>(old, format::sign, multiply(beta, old),
                                       divide(divide(kept_zoomed, down), down));
  const vec<T> v = add(kept, new_square<T>(job, g));
  const vec<T> zoomed = add(kept_zoomed, new_square<T>(job, multiply(g, down)));
  const vec<T> plain_step = adam_direction<T>(job, m, v, epsilon);
  const vec<T> zoomed_step =
      multiply(adam_direction<T>(job, m, zoomed, multiply(epsilon, down)), down);
  const vec<T> stored = if_bits_below<T>(zoomed, format::infinity, negated<T>(zoomed), v);
  put<T>(job.second + i, if_bits_below<T>(v, format::infinity, v, stored), count);
  descend<T>(job.weights + i, job.decay, job.rate,
             if_bits_below<T>(v, format::infinity, plain_step, zoomed_step), count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::adam_job<T>& job, std::size_t /*row*/, std::size_t i,
                             std::size_t count) noexcept {
  const vec<T> g = get(job.gradient + i, count);
  const vec<T> m = add(multiply(broadcast(job.beta1), get(job.first + i, count)),
                       multiply(broadcast(job.rest1), g));
  const vec<T> old = get(job.second + i, count);
  const vec<T> v = add(multiply(broadcast(job.beta2), old), new_square<T>(job, g));
  put<T>(job.first + i, m, count);
  if (any_special<T>(old, v)) [[unlikely]] {
    update_zoomed<T>(job, g, m, old, i, count);
    return;
  }
  put_bits<T>(job.second + i, v, count);
  descend<T>(job.weights + i, job.decay, job.rate,
             adam_direction<T>(job, m, v, broadcast(job.epsilon)), count);
}
