// XLA's inverse error function, operation for operation: the polynomials of M. Giles
// ("Approximating the erfinv function", 2011), on a log1p with the constants of Cephes. A more
// accurate one would give other bits than JAX.

namespace xla {

/// Horner's rule, fused, with the highest power first.
template <real T, class... Lower>
SAMEBITS_LANEWISE vec<T> horner(vec<T> x, T leading, Lower... lower) noexcept {
  vec<T> sum = broadcast(leading);
  ((sum = fused_multiply_add(sum, x, broadcast<T>(lower))), ...);
  return sum;
}

template <real T>
SAMEBITS_LANEWISE vec<T> opposite(vec<T> x) noexcept {
  return as<vec<T>>(as<vec<bits_t<T>>>(x) ^ float_format<T>::sign);
}

/// Where |x| < limit.
template <real T>
SAMEBITS_LANEWISE mask<T> is_within(vec<T> x, T limit) noexcept {
  using word = std::make_signed_t<bits_t<T>>;
  return is_less(as<vec<word>>(x) & highest<word>, as<word>(limit));
}

/// The logarithm of a positive normal number.
SAMEBITS_LANEWISE f32s logarithm(f32s x) noexcept {
  constexpr float root_half = 0x1.6a09e6p-1F;
  const f32s one = broadcast(1.0F);
  const auto m = as<f32s>((as<u32s>(x) & 0x007fffffU) | 0x3f000000U);
  const f32s e = subtract(to_real(as<u32s>(x) >> 23), select(is_within<float>(m, root_half),
                                                             broadcast(127.0F), broadcast(126.0F)));
  const f32s z = add(subtract(m, one), select(is_within<float>(m, root_half), m, f32s{}));
  const f32s square = multiply(z, z);
  const f32s cube = multiply(square, z);
  const f32s a = horner(z, 0x1.204376p-4F, -0x1.d7a37p-4F, 0x1.de4a34p-4F);
  const f32s b = horner(z, -0x1.fcba9ep-4F, 0x1.23d37ep-3F, -0x1.555cap-3F);
  const f32s c = horner(z, 0x1.999d58p-3F, -0x1.fffff8p-3F, 0x1.555554p-2F);
  const f32s y = fused_multiply_add(fused_multiply_add(fused_multiply_add(a, cube, b), cube, c),
                                    cube, multiply(e, broadcast(-0x1.bd0106p-13F)));
  return fused_multiply_add(e, broadcast(0x1.63p-1F),
                            add(fused_multiply_add(square, broadcast(-0.5F), z), y));
}

/// Here XLA calls the platform's.
template <std::same_as<f64s> Doubles>
SAMEBITS_LANEWISE f64s logarithm(Doubles x) noexcept {
  return math::evaluate<rounding::nearest>(log_function{}, x);
}

/// -log(1 - x * x), for |x| < 1.
template <real T>
SAMEBITS_LANEWISE vec<T> tail_measure(vec<T> x) noexcept {
  const vec<T> t = opposite<T>(multiply(x, x));
  vec<T> ratio;
  if constexpr (sizeof(T) == 4) {
    ratio = divide(horner(t, 0x1.7bc096p-15F, 0x1.fe818ap-2F, 0x1.a509f4p+2F, 0x1.de9738p+4F,
                          0x1.e798ecp+5F, 0x1.c8e75ap+5F, 0x1.40a202p+4F),
                   horner(t, 0x1p+0F, 0x1.e2035ap+3F, 0x1.4c30b6p+6F, 0x1.bb865ap+7F,
                          0x1.351946p+8F, 0x1.b0db14p+7F, 0x1.e0f304p+5F));
  } else {
    ratio =
        divide(horner(t, 4.52700008624452e-05, 0.49854102823193375, 6.578732594206104,
                      29.911919328553072, 60.94966798098779, 57.11296359058554, 20.039553499201283),
               horner(t, 1.0, 15.062909083469192, 83.04756596796722, 221.76239823732857,
                      309.09872225312057, 216.42788614495947, 60.11866049760384));
  }
  const vec<T> square = multiply(t, t);
  const vec<T> near_zero =
      add(t, fused_multiply_add(square, broadcast(T{-0.5}), multiply(multiply(t, square), ratio)));
  constexpr auto limit = static_cast<T>(0.41421356237309504880);  // sqrt(2) - 1
  return opposite<T>(select(is_within<T>(t, limit), near_zero, logarithm(add(t, broadcast(T{1})))));
}

/// erfinv(x) / x, from the tail measure.
SAMEBITS_LANEWISE f32s erfinv_factor(f32s w) noexcept {
  f32s factor = horner(subtract(w, broadcast(2.5F)), 0x1.e2cb1p-26F, 0x1.70966cp-22F,
                       -0x1.d8e6aep-19F, -0x1.26b582p-18F, 0x1.ca65b6p-13F, -0x1.48a81p-10F,
                       -0x1.11c9dep-8F, 0x1.f91ec6p-3F, 0x1.805c5ep+0F);
  if (!all(is_within<float>(w, 5))) {
    const f32s far = horner(subtract(square_root(w), broadcast(3.0F)), -0x1.a3e136p-13F,
                            0x1.a76ad6p-14F, 0x1.61b8e4p-10F, -0x1.e17bcep-9F, 0x1.7824f6p-8F,
                            -0x1.f38baep-8F, 0x1.354afcp-7F, 0x1.006db6p+0F, 0x1.6a9efcp+1F);
    factor = select(is_within<float>(w, 5), factor, far);
  }
  return factor;
}

SAMEBITS_LANEWISE f64s erfinv_factor(f64s w) noexcept {
  f64s factor = horner(
      subtract(w, broadcast(3.125)), -3.64441206401782e-21, -1.6850591381820166e-19,
      1.28584807152564e-18, 1.1157877678025181e-17, -1.333171662854621e-16, 2.0972767875968562e-17,
      6.637638134358324e-15, -4.054566272975207e-14, -8.151934197605472e-14, 2.6335093153082323e-12,
      -1.2975133253453532e-11, -5.415412054294628e-11, 1.0512122733215323e-09,
      -4.112633980346984e-09, -2.9070369957882005e-08, 4.2347877827932404e-07,
      -1.3654692000834679e-06, -1.3882523362786469e-05, 0.00018673420803405714,
      -0.000740702534166267, -0.006033670871430149, 0.24015818242558962, 1.6536545626831027);
  if (!all(is_within<double>(w, 6.25))) {
    const f64s root = square_root(w);
    const f64s far = horner(subtract(root, broadcast(3.25)), 2.2137376921775787e-09,
                            9.075656193888539e-08, -2.7517406297064545e-07, 1.8239629214389228e-08,
                            1.5027403968909828e-06, -4.013867526981546e-06, 2.9234449089955446e-06,
                            1.2475304481671779e-05, -4.7318229009055734e-05, 6.828485145957318e-05,
                            2.4031110387097894e-05, -0.0003550375203628475, 0.0009532893797373805,
                            -0.0016882755560235047, 0.002491442096107851, -0.003751208507569241,
                            0.005370914553590064, 1.0052589676941592, 3.0838856104922208);
    const f64s farthest =
        horner(subtract(root, broadcast(5.0)), -2.7109920616438573e-11, -2.555641816996525e-10,
               1.5076572693500548e-09, -3.789465440126737e-09, 7.61570120807834e-09,
               -1.496002662714924e-08, 2.914795345090108e-08, -6.771199775845234e-08,
               2.2900482228026655e-07, -9.9298272942317e-07, 4.526062597223154e-06,
               -1.968177810553167e-05, 7.599527703001776e-05, -0.00021503011930044477,
               -0.00013871931833623122, 1.0103004648645344, 4.849906401408584);
    factor =
        select(is_within<double>(w, 6.25), factor, select(is_within<double>(w, 16), far, farthest));
  }
  return factor;
}

}  // namespace xla
