namespace lanewise {

/// `gradient` times the slope of tanh where its value is y.
template <real T>
SAMEBITS_LANEWISE vec<T> through_tanh(vec<T> gradient, vec<T> y) noexcept {
  return multiply(gradient, subtract(broadcast(T{1}), multiply(y, y)));
}

template <real T>
SAMEBITS_LANEWISE vec<T> through_sigmoid(vec<T> gradient, vec<T> y) noexcept {
  return multiply(gradient, multiply(y, subtract(broadcast(T{1}), y)));
}

template <real T>
SAMEBITS_LANEWISE vec<T> result_of(formula what, vec<T> a, vec<T> b) noexcept {
  using format = float_format<T>;
  const vec<T> zero = real_of(vec<bits_t<T>>{});
  switch (what) {
    case formula::sum:
      break;
    case formula::difference:
      return subtract(a, b);
    case formula::product:
      return multiply(a, b);
    case formula::quotient:
      return divide(a, b);
    case formula::relu:
      return select(is_at_most(bits_of(a) ^ format::sign, format::infinity), zero, a);
    case formula::relu_gradient:
      return select(is_equal(bits_of(b) & ~format::sign, 0), zero, a);
    case formula::tanh_gradient:
      return through_tanh<T>(a, b);
    case formula::sigmoid_gradient:
      return through_sigmoid<T>(a, b);
    case formula::sqrt_gradient:
      return divide(a, add(b, b));
  }
  return add(a, b);
}

template <real T>
SAMEBITS_LANEWISE vec<T> get_operand(const typename arithmetic_job<T>::operand& x,
                                     std::size_t start, std::size_t count) noexcept {
  if (x.data == nullptr) return broadcast(x.constant);
  return x.repeats ? broadcast(x.data[start]) : get(x.data + start, count);
}

template <real T>
SAMEBITS_LANEWISE void apply(const arithmetic_job<T>& job, const place<3>& at) noexcept {
  T* const out = job.out + at[0];
  const vec<T> value = result_of<T>(job.what, get_operand<T>(job.a, at[1], at.count),
                                    get_operand<T>(job.b, at[2], at.count));
  put<T>(out, job.accumulates ? add(get(out, at.count), value) : value, at.count);
}

template <formula What, real T>
SAMEBITS_LANEWISE std::size_t combine_arrays(const T* a, const T* b, T* out,
                                             std::size_t count) noexcept {
  const std::size_t whole = count - count % lanes<T>;
  for (std::size_t i = 0; i < whole; i += lanes<T>) {
    put<T>(out + i, result_of<T>(What, load<T>(a + i), load<T>(b + i)), lanes<T>);
  }
  return whole;
}

/// In the cache, the sum or product of two arrays would wait for the choices of `apply`.
template <real T>
SAMEBITS_LANEWISE std::size_t apply_whole(const arithmetic_job<T>& job,
                                          const place<3>& at) noexcept {
  if (job.a.data == nullptr || job.b.data == nullptr || job.a.repeats || job.b.repeats ||
      job.accumulates)
    return 0;
  const T* const a = job.a.data + at[1];
  const T* const b = job.b.data + at[2];
  T* const out = job.out + at[0];
  if (job.what == formula::sum) return combine_arrays<formula::sum>(a, b, out, at.count);
  if (job.what == formula::product) return combine_arrays<formula::product>(a, b, out, at.count);
  return 0;
}

}  // namespace lanewise
