// All that an LSTM or GRU does in one step besides its matrix products, forwards and backwards.

/// Where a unit's elements lie: `unit` in the states, and `gate(k)` in the gates.
struct cell_place {
  std::size_t unit;
  std::size_t first_gate;
  std::size_t column;
  std::size_t width;
  std::size_t count;

  [[nodiscard]] SAMEBITS_LANEWISE std::size_t gate(std::size_t k) const noexcept {
    return first_gate + k * width;
  }
};

template <template <class, net::cell_kind> class Job, real T, net::cell_kind Kind>
SAMEBITS_LANEWISE cell_place place_in(const Job<T, Kind>& job, std::size_t row, std::size_t column,
                                      std::size_t count) noexcept {
  return {row * job.columns + column, row * net::gate_count<Kind> * job.columns + column, column,
          job.columns, count};
}

template <real T>
SAMEBITS_LANEWISE vec<T> biased(const T* product, const T* bias, const cell_place& at,
                                std::size_t k) noexcept {
  return add(get(product + at.gate(k), at.count), get(bias + at.column + k * at.width, at.count));
}

template <real T, net::cell_kind Kind>
SAMEBITS_LANEWISE vec<T> gate_input(const net::cell_job<T, Kind>& job, const cell_place& at,
                                    std::size_t k) noexcept {
  return add(biased<T>(job.gates, job.input_bias, at, k),
             biased<T>(job.recurrent, job.recurrent_bias, at, k));
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::cell_job<T, net::cell_kind::lstm>& job, std::size_t row,
                             std::size_t column, std::size_t count) noexcept {
  const cell_place at = place_in(job, row, column, count);
  const vec<T> i = gate_sigmoid<T>(gate_input(job, at, 0));
  const vec<T> f = gate_sigmoid<T>(gate_input(job, at, 1));
  const vec<T> g = gate_tanh<T>(gate_input(job, at, 2));
  const vec<T> o = gate_sigmoid<T>(gate_input(job, at, 3));
  const vec<T> c = add(multiply(f, get(job.previous + at.unit, count)), multiply(i, g));
  put_bits<T>(job.gates + at.gate(0), i, count);
  put_bits<T>(job.gates + at.gate(1), f, count);
  put_bits<T>(job.gates + at.gate(2), g, count);
  put_bits<T>(job.gates + at.gate(3), o, count);
  put<T>(job.cell + at.unit, c, count);
  put<T>(job.hidden + at.unit, multiply(o, gate_tanh<T>(c)), count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::cell_job<T, net::cell_kind::gru>& job, std::size_t row,
                             std::size_t column, std::size_t count) noexcept {
  const cell_place at = place_in(job, row, column, count);
  const vec<T> r = gate_sigmoid<T>(gate_input(job, at, 0));
  const vec<T> z = gate_sigmoid<T>(gate_input(job, at, 1));
  const vec<T> b = biased<T>(job.recurrent, job.recurrent_bias, at, 2);
  const vec<T> n = gate_tanh<T>(add(biased<T>(job.gates, job.input_bias, at, 2), multiply(r, b)));
  const vec<T> h = add(n, multiply(z, subtract(get(job.previous + at.unit, count), n)));
  put_bits<T>(job.gates + at.gate(0), r, count);
  put_bits<T>(job.gates + at.gate(1), z, count);
  put_bits<T>(job.gates + at.gate(2), n, count);
  put_bits<T>(job.recurrent + at.gate(2), b, count);
  put<T>(job.hidden + at.unit, h, count);
}

template <real T, net::cell_kind Kind>
SAMEBITS_LANEWISE vec<T> plus_output_gradient(vec<T> later,
                                              const net::cell_gradient_job<T, Kind>& job,
                                              const cell_place& at) noexcept {
  return job.from_output == nullptr ? later : add(later, get(job.from_output + at.unit, at.count));
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::cell_gradient_job<T, net::cell_kind::lstm>& job,
                             std::size_t row, std::size_t column, std::size_t count) noexcept {
  const cell_place at = place_in(job, row, column, count);
  const vec<T> i = get(job.gates + at.gate(0), count);
  const vec<T> f = get(job.gates + at.gate(1), count);
  const vec<T> g = get(job.gates + at.gate(2), count);
  const vec<T> o = get(job.gates + at.gate(3), count);
  const vec<T> previous = get(job.previous + at.unit, count);
  const vec<T> squashed = gate_tanh<T>(get(job.cell + at.unit, count));
  const vec<T> dh = plus_output_gradient(get(job.from_product + at.unit, count), job, at);
  const vec<T> dc =
      add(get(job.carried + at.unit, count), through_tanh<T>(multiply(dh, o), squashed));
  put_bits<T>(job.gates + at.gate(0), through_sigmoid<T>(multiply(dc, g), i), count);
  put_bits<T>(job.gates + at.gate(1), through_sigmoid<T>(multiply(dc, previous), f), count);
  put_bits<T>(job.gates + at.gate(2), through_tanh<T>(multiply(dc, i), g), count);
  put_bits<T>(job.gates + at.gate(3), through_sigmoid<T>(multiply(dh, squashed), o), count);
  put_bits<T>(job.carried + at.unit, multiply(dc, f), count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::cell_gradient_job<T, net::cell_kind::gru>& job,
                             std::size_t row, std::size_t column, std::size_t count) noexcept {
  const cell_place at = place_in(job, row, column, count);
  const vec<T> r = get(job.gates + at.gate(0), count);
  const vec<T> z = get(job.gates + at.gate(1), count);
  const vec<T> n = get(job.gates + at.gate(2), count);
  const vec<T> b = get(job.recurrent + at.gate(2), count);
  const vec<T> dh = plus_output_gradient(
      add(get(job.from_product + at.unit, count), get(job.carried + at.unit, count)), job, at);
  const vec<T> dn = through_tanh<T>(multiply(dh, subtract(broadcast(T{1}), z)), n);
  const vec<T> dr = through_sigmoid<T>(multiply(dn, b), r);
  const vec<T> dz =
      through_sigmoid<T>(multiply(dh, subtract(get(job.previous + at.unit, count), n)), z);
  put_bits<T>(job.gates + at.gate(0), dr, count);
  put_bits<T>(job.gates + at.gate(1), dz, count);
  put_bits<T>(job.gates + at.gate(2), dn, count);
  put_bits<T>(job.recurrent + at.gate(0), dr, count);
  put_bits<T>(job.recurrent + at.gate(1), dz, count);
  put_bits<T>(job.recurrent + at.gate(2), multiply(dn, r), count);
  put_bits<T>(job.carried + at.unit, multiply(dh, z), count);
}
