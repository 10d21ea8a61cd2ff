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

}  // namespace lanewise
