namespace lanewise {

#include <samebits/detail/ops/cells/gates.inl>

/// Where some units' elements lie: at `unit` in the states, and at `gate(k)` in the gates.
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

template <real T>
SAMEBITS_LANEWISE vec<T> biased(const T* product, const T* bias, const cell_place& at,
                                std::size_t k) noexcept {
  return add(get(product + at.gate(k), at.count), get(bias + at.column + k * at.width, at.count));
}

template <real T, cell_kind Kind>
SAMEBITS_LANEWISE vec<T> gate_input(const cell_job<T, Kind>& job, const cell_place& at,
                                    std::size_t k) noexcept {
  return add(biased<T>(job.gates, job.input_bias, at, k),
             biased<T>(job.recurrent, job.recurrent_bias, at, k));
}

template <real T>
SAMEBITS_LANEWISE void apply(const cell_job<T, cell_kind::lstm>& job, const place<3>& p) noexcept {
  const cell_place at{p[0], p[1], p[2], job.units, p.count};
  const vec<T> i = gate_sigmoid<T>(gate_input(job, at, 0));
  const vec<T> f = gate_sigmoid<T>(gate_input(job, at, 1));
  const vec<T> g = gate_tanh<T>(gate_input(job, at, 2));
  const vec<T> o = gate_sigmoid<T>(gate_input(job, at, 3));
  const vec<T> c = add(multiply(f, get(job.previous + at.unit, at.count)), multiply(i, g));
  put<T>(job.gates + at.gate(0), i, at.count);
  put<T>(job.gates + at.gate(1), f, at.count);
  put<T>(job.gates + at.gate(2), g, at.count);
  put<T>(job.gates + at.gate(3), o, at.count);
  put<T>(job.cell + at.unit, c, at.count);
  put<T>(job.hidden + at.unit, multiply(o, gate_tanh<T>(c)), at.count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const cell_job<T, cell_kind::gru>& job, const place<3>& p) noexcept {
  const cell_place at{p[0], p[1], p[2], job.units, p.count};
  const vec<T> r = gate_sigmoid<T>(gate_input(job, at, 0));
  const vec<T> z = gate_sigmoid<T>(gate_input(job, at, 1));
  const vec<T> b = biased<T>(job.recurrent, job.recurrent_bias, at, 2);
  const vec<T> n = gate_tanh<T>(add(biased<T>(job.gates, job.input_bias, at, 2), multiply(r, b)));
  const vec<T> h = add(n, multiply(z, subtract(get(job.previous + at.unit, at.count), n)));
  put<T>(job.gates + at.gate(0), r, at.count);
  put<T>(job.gates + at.gate(1), z, at.count);
  put<T>(job.gates + at.gate(2), n, at.count);
  put<T>(job.recurrent + at.gate(2), b, at.count);
  put<T>(job.hidden + at.unit, h, at.count);
}

template <real T, cell_kind Kind>
SAMEBITS_LANEWISE vec<T> plus_output_gradient(vec<T> later, const cell_gradient_job<T, Kind>& job,
                                              const cell_place& at) noexcept {
  return job.from_output == nullptr ? later : add(later, get(job.from_output + at.unit, at.count));
}

template <real T>
SAMEBITS_LANEWISE void apply(const cell_gradient_job<T, cell_kind::lstm>& job,
                             const place<3>& p) noexcept {
  const cell_place at{p[0], p[1], p[2], job.units, p.count};
  const vec<T> i = get(job.gates + at.gate(0), at.count);
  const vec<T> f = get(job.gates + at.gate(1), at.count);
  const vec<T> g = get(job.gates + at.gate(2), at.count);
  const vec<T> o = get(job.gates + at.gate(3), at.count);
  const vec<T> previous = get(job.previous + at.unit, at.count);
  const vec<T> squashed = gate_tanh<T>(get(job.cell + at.unit, at.count));
  const vec<T> dh = plus_output_gradient(get(job.from_product + at.unit, at.count), job, at);
  const vec<T> dc =
      add(get(job.carried + at.unit, at.count), through_tanh<T>(multiply(dh, o), squashed));
  put<T>(job.gates + at.gate(0), through_sigmoid<T>(multiply(dc, g), i), at.count);
  put<T>(job.gates + at.gate(1), through_sigmoid<T>(multiply(dc, previous), f), at.count);
  put<T>(job.gates + at.gate(2), through_tanh<T>(multiply(dc, i), g), at.count);
  put<T>(job.gates + at.gate(3), through_sigmoid<T>(multiply(dh, squashed), o), at.count);
  put<T>(job.carried + at.unit, multiply(dc, f), at.count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const cell_gradient_job<T, cell_kind::gru>& job,
                             const place<3>& p) noexcept {
  const cell_place at{p[0], p[1], p[2], job.units, p.count};
  const vec<T> r = get(job.gates + at.gate(0), at.count);
  const vec<T> z = get(job.gates + at.gate(1), at.count);
  const vec<T> n = get(job.gates + at.gate(2), at.count);
  const vec<T> b = get(job.recurrent + at.gate(2), at.count);
  const vec<T> dh = plus_output_gradient(
      add(get(job.from_product + at.unit, at.count), get(job.carried + at.unit, at.count)), job,
      at);
  const vec<T> dn = through_tanh<T>(multiply(dh, subtract(broadcast(T{1}), z)), n);
  const vec<T> dr = through_sigmoid<T>(multiply(dn, b), r);
  const vec<T> dz =
      through_sigmoid<T>(multiply(dh, subtract(get(job.previous + at.unit, at.count), n)), z);
  put<T>(job.gates + at.gate(0), dr, at.count);
  put<T>(job.gates + at.gate(1), dz, at.count);
  put<T>(job.gates + at.gate(2), dn, at.count);
  put<T>(job.recurrent + at.gate(0), dr, at.count);
  put<T>(job.recurrent + at.gate(1), dz, at.count);
  put<T>(job.recurrent + at.gate(2), multiply(dn, r), at.count);
  put<T>(job.carried + at.unit, multiply(dh, z), at.count);
}

}  // namespace lanewise
