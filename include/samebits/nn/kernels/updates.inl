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
SAMEBITS_LANEWISE void apply(const net::adam_job<T>& job, std::size_t /*row*/, std::size_t i,
                             std::size_t count) noexcept {
  const vec<T> g = get(job.gradient + i, count);
  const vec<T> m = add(multiply(broadcast(job.beta1), get(job.first + i, count)),
                       multiply(broadcast(job.rest1), g));
  const vec<T> v = add(multiply(broadcast(job.beta2), get(job.second + i, count)),
                       multiply(multiply(broadcast(job.rest2), g), g));
  const vec<T> scale =
      add(multiply(square_root(v), broadcast(job.correction)), broadcast(job.epsilon));
  put<T>(job.first + i, m, count);
  put<T>(job.second + i, v, count);
  descend<T>(job.weights + i, job.decay, job.rate, divide(m, scale), count);
}
