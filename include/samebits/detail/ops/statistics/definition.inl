// The arithmetic of the statistics, as docs/specification.md defines it. The callers apply exp to
// an exponential term and log to a total, since those are quicker over an array.

template <real T>
struct row_state {
  vec<T> shift;
  vec<T> scale;
  vec<T> zoom;  ///< a power of two, or 0 if the plain passes serve
  vec<T> rest;  ///< of a zoomed row's mean, what `shift` cannot hold
};

template <real T>
SAMEBITS_LANEWISE vec<T> squared(vec<T> x) noexcept {
  return multiply(x, x);
}

/// A logit's depth is how far it lies below the greatest, `shift`, and its likelihood is e^-depth.
/// What rounding `lost` of a great depth would be many units in the likelihood's last place.
/// `rest` is what weighted depths add to a depth that is not 0, and for a slope the mean depth.
template <row_term Term, real T>
SAMEBITS_LANEWISE vec<T> entropy_lanes(row_state<T> row, vec<T> x) noexcept {
  using format = float_format<T>;
  constexpr auto limit = __builtin_bit_cast(std::make_signed_t<bits_t<T>>, T{decay::limit<T>});
  const vec<T> zero = real_of(vec<bits_t<T>>{});
  const vec<T> far = subtract(row.shift, x);
  const vec<T> from_x = subtract(row.shift, far);
  const vec<T> lost = add(subtract(row.shift, add(far, from_x)), subtract(from_x, x));
  const auto size = as<signed_lanes<T>>(bits_of(far) & ~format::sign);
  const vec<T> depth = real_of(as<vec<bits_t<T>>>(lesser(size, broadcast(limit))));
  const decay::split<T> rate = decay::constant<frozen::unit_rate<T>, T>();
  const decay::exponent<T> near = decay::exponent_of<T>(depth, rate);
  const decay::exponent<T> exponents[] = {
      {near.shifted, residual(select(is_less(size, limit), lost, zero), rate.high, near.fraction)}};
  vec<T> powers[1];
  decay::two_to<T>(exponents, powers);
  const vec<T> e = powers[0];
  if constexpr (Term == row_term::likelihood) {
    return multiply(e, decay::drop<T>());
  } else if constexpr (Term == row_term::weighted_depth) {
    const vec<T> deeper = add(depth, select(is_equal(size, 0), zero, row.rest));
    return multiply(multiply(e, deeper), decay::drop<T>());
  } else {
    const vec<T> slope = divide(multiply(e, subtract(depth, row.rest)), row.scale);
    return select(is_equal(bits_of(x), format::sign | format::infinity), zero,
                  multiply(multiply(slope, decay::drop<T>()), row.zoom));
  }
}

template <row_term Term, real T>
SAMEBITS_LANEWISE vec<T> term_lanes([[maybe_unused]] row_state<T> row, vec<T> x) noexcept {
  if constexpr (Term == row_term::element) {
    return x;
  } else if constexpr (Term == row_term::square) {
    return squared<T>(x);
  } else if constexpr (Term == row_term::squared_deviation) {
    return squared<T>(subtract(x, row.shift));
  } else if constexpr (Term == row_term::zoomed) {
    return subtract(multiply(x, row.zoom), row.shift);
  } else if constexpr (Term == row_term::zoomed_square) {
    return squared<T>(term_lanes<row_term::zoomed, T>(row, x));
  } else if constexpr (Term == row_term::zoomed_standardized) {
    return multiply(subtract(term_lanes<row_term::zoomed, T>(row, x), row.rest), row.scale);
  } else if constexpr (Term == row_term::exponential) {
    return subtract(x, row.shift);
  } else if constexpr (is_of_entropy<Term>) {
    return entropy_lanes<Term, T>(row, x);
  } else if constexpr (Term == row_term::share) {
    return divide(x, row.scale);
  } else if constexpr (Term == row_term::log_share) {
    return subtract(subtract(x, row.shift), row.scale);
  } else {
    return multiply(subtract(x, row.shift), row.scale);
  }
}

/// Where `x` is nearer to 0 than `limit`. NaN is the farthest.
template <real T>
SAMEBITS_LANEWISE mask<T> is_nearer(vec<T> x, vec<T> limit) noexcept {
  constexpr bits_t<T> magnitude = ~float_format<T>::sign;
  return is_less(bits_of(x) & magnitude, bits_of(limit) & magnitude);
}

template <real T>
SAMEBITS_LANEWISE vec<T> with_bits(bits_t<T> bits) noexcept {
  return as<vec<T>>(vec<bits_t<T>>{} + bits);
}

template <real T>
SAMEBITS_LANEWISE mask<T> where_finite(vec<T> x) noexcept {
  return is_nearer<T>(x, with_bits<T>(float_format<T>::infinity));
}

template <real T>
SAMEBITS_LANEWISE mask<T> where_zero(vec<T> x) noexcept {
  return is_nearer<T>(x, with_bits<T>(1));
}

/// The power of two whose exponent is that many sixteenths of the one that overflows.
template <int Sixteenths, real T>
SAMEBITS_LANEWISE vec<T> range_mark() noexcept {
  return broadcast(power_of_two<T>(Sixteenths * (float_format<T>::max_exponent / 16)));
}

/// The power of two that brings the normal number `x` to between 2^Exponent and twice that.
template <int Exponent, real T>
SAMEBITS_LANEWISE vec<T> zoom_to(vec<T> x) noexcept {
  using format = float_format<T>;
  const bits_t<T> both = as<bits_t<T>>(power_of_two<T>(Exponent)) + format::one;
  return as<vec<T>>(both - (as<vec<bits_t<T>>>(x) & format::infinity));
}

/// The zoom under which `count` elements cannot overflow their sum. The count's sign is ignored.
template <real T>
SAMEBITS_LANEWISE vec<T> mean_zoom(vec<T> count) noexcept {
  return zoom_to<-2, T>(count);
}

/// The zoom for a norm whose plain sum of squares is this, or `plain` if that serves.
template <real T>
SAMEBITS_LANEWISE vec<T> norm_zoom(vec<T> squares, vec<T> plain) noexcept {
  return select(is_nearer<T>(squares, range_mark<-10, T>()), range_mark<12, T>(),
                select(where_finite<T>(squares), plain, range_mark<-12, T>()));
}

/// Below this variance, the rounding error of `mean` would show in the result. It adds its square
/// to a variance, but itself to each standardized element.
template <row_update Result, real T>
SAMEBITS_LANEWISE vec<T> least_variance(vec<T> mean) noexcept {
  constexpr int digits = Result == row_update::variance ? float_format<T>::precision / 2 - 1 : 10;
  return squared<T>(multiply(mean, broadcast(power_of_two<T>(-digits))));
}

/// The zoom of a row whose plain passes gave this mean and variance, or 0 if they serve.
template <row_update Result, real T>
SAMEBITS_LANEWISE vec<T> deviations_zoom(vec<T> mean, vec<T> variance, vec<T> padded) noexcept {
  using format = float_format<T>;
  const vec<T> least_normal = with_bits<T>(format::hidden_bit);
  const vec<T> tiny = range_mark<-9, T>();
  const vec<T> zoom =
      zoom_to<format::max_exponent / 4, T>(select(is_nearer<T>(mean, tiny), tiny, mean));
  vec<T> chosen =
      select(is_nearer<T>(variance, least_variance<Result, T>(mean)), zoom, with_bits<T>(0));
  if constexpr (Result == row_update::inverse_deviation) {
    // A variance that underflowed cannot tell whether the row is nearly constant.
    chosen = select(is_nearer<T>(select(where_zero<T>(mean), padded, variance), least_normal), zoom,
                    chosen);
  }
  return select(where_finite<T>(padded), chosen, range_mark<-12, T>());
}

/// A judged row that has a zoom starts afresh.
template <real T>
SAMEBITS_LANEWISE row_state<T> with_zoom(row_state<T> row, vec<T> zoom) noexcept {
  const vec<T> zero = with_bits<T>(0);
  return {select(where_zero<T>(zoom), row.shift, zero),
          select(where_zero<T>(zoom), row.scale, zero), zoom, zero};
}

/// The numbers after a plain pass.
template <row_update Update, real T>
SAMEBITS_LANEWISE row_state<T> updated_lanes(
    row_state<T> row, vec<T> total, [[maybe_unused]] const row_constants<T>& constants) noexcept {
  [[maybe_unused]] const vec<T> count = broadcast(constants.count);
  [[maybe_unused]] const vec<T> zero = with_bits<T>(0);
  if constexpr (Update == row_update::centre) {
    row.shift = divide(total, count);
  } else if constexpr (Update == row_update::mean) {
    row.shift = divide(total, count);
    row = with_zoom<T>(row, select(where_finite<T>(total), zero, mean_zoom<T>(count)));
  } else if constexpr (Update == row_update::variance) {
    const vec<T> variance = divide(total, count);
    const vec<T> zoom = deviations_zoom<Update, T>(row.shift, variance, variance);
    row.shift = divide(total, broadcast(constants.freedom));
    row = with_zoom<T>(row, zoom);
  } else if constexpr (Update == row_update::inverse_deviation) {
    const vec<T> variance = divide(total, count);
    const vec<T> padded = add(variance, broadcast(constants.epsilon));
    row.scale = divide(broadcast(T{1}), square_root(padded));
    row = with_zoom<T>(row, deviations_zoom<Update, T>(row.shift, variance, padded));
  } else if constexpr (Update == row_update::norm) {
    row.shift = square_root(total);
    row = with_zoom<T>(row, norm_zoom<T>(total, zero));
  } else if constexpr (Update == row_update::peak) {
    row.shift = total;
  } else if constexpr (Update == row_update::log_total_and_peak) {
    row.shift = select(where_finite<T>(row.shift), add(row.shift, total), row.shift);
  } else {
    row.scale = total;
  }
  return row;
}
