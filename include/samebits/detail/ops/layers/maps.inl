// The element-wise formulas share one kernel: they wait for memory, not for the choice among them.

template <real T>
SAMEBITS_LANEWISE vec<T> get_operand(const net::operand<T>& x, std::size_t row, std::size_t column,
                                     std::size_t count) noexcept {
  if (x.data == nullptr) return broadcast(x.constant);
  const T* const start = x.data + row * x.row_stride;
  return x.varies_along_rows ? get(start + column, count) : broadcast(*start);
}

template <real T>
SAMEBITS_LANEWISE vec<T> evaluate(net::formula what, vec<T> a, vec<T> b) noexcept {
  using format = float_format<T>;
  const words_of<T> zero{};
  switch (what) {
    case net::formula::first:
      break;
    case net::formula::sum:
      return add(a, b);
    case net::formula::difference:
      return subtract(a, b);
    case net::formula::product:
      return multiply(a, b);
    case net::formula::quotient:
      return divide(a, b);
    case net::formula::negative:
      return negated<T>(a);
    case net::formula::relu: {
      const words_of<T> bits = to_words<T>(a);
      return from_words<T>((bits ^ format::sign) <= format::infinity ? zero : bits);
    }
    case net::formula::relu_slope:
      return from_words<T>(to_words<T>(b) == zero ? zero : to_words<T>(a));
    case net::formula::tanh_slope:
      return through_tanh<T>(a, b);
    case net::formula::sigmoid_slope:
      return through_sigmoid<T>(a, b);
    case net::formula::sqrt_slope:
      return divide(a, add(b, b));
  }
  return a;
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::map_job<T>& job, std::size_t row, std::size_t column,
                             std::size_t count) noexcept {
  T* const out = job.out + row * job.out_stride + column;
  const vec<T> value = evaluate<T>(job.what, get_operand(job.a, row, column, count),
                                   get_operand(job.b, row, column, count));
  put<T>(out, job.how == net::write::add ? add(get(out, count), value) : value, count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const net::indexed_rows_job<T>& job, std::size_t row,
                             std::size_t column, std::size_t count) noexcept {
  const std::size_t in_order = row * job.columns + column;
  const std::size_t picked = job.index[row] * job.columns + column;
  if (job.how == net::write::replace) {
    put_bits<T>(job.out + in_order, get(job.x + picked, count), count);
  } else {
    put<T>(job.out + picked, add(get(job.out + picked, count), get(job.x + in_order, count)),
           count);
  }
}

#if SAMEBITS_VECTOR_BYTES == 0

// The host has better kernels for these two.

template <real T>
SAMEBITS_LANEWISE void apply(const net::copy_job<T>& job, std::size_t row, std::size_t column,
                             std::size_t /*one*/) noexcept {
  job.to(row, column) = job.from(row, column);
}

template <real T, class Function>
SAMEBITS_LANEWISE void apply(const net::function_job<T, Function>& job, std::size_t /*row*/,
                             std::size_t column, std::size_t /*one*/) noexcept {
  job.out[column] = math::apply<Function>(job.x[column]);
}

#endif
