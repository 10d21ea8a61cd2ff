// The arithmetic of the statistics, as docs/statistics.md defines it. The callers apply exp to an
// exponential term and log to a total, since those are quicker over an array.

template <real T>
struct row_state {
  vec<T> shift;
  vec<T> scale;
};

template <real T>
SAMEBITS_LANEWISE vec<T> squared(vec<T> x) noexcept {
  return multiply(x, x);
}

template <row_term Term, real T>
SAMEBITS_LANEWISE vec<T> term_lanes([[maybe_unused]] row_state<T> row, vec<T> x) noexcept {
  if constexpr (Term == row_term::element) {
    return x;
  } else if constexpr (Term == row_term::square) {
    return squared<T>(x);
  } else if constexpr (Term == row_term::squared_deviation) {
    return squared<T>(subtract(x, row.shift));
  } else if constexpr (Term == row_term::rescaled_square) {
    return squared<T>(multiply(x, row.scale));
  } else if constexpr (Term == row_term::exponential) {
    return subtract(x, row.shift);
  } else if constexpr (Term == row_term::share) {
    return divide(x, row.scale);
  } else if constexpr (Term == row_term::log_share) {
    return subtract(subtract(x, row.shift), row.scale);
  } else {
    return multiply(subtract(x, row.shift), row.scale);
  }
}

/// `yes` in the lanes where the bits of `x`, without its sign, are below `limit`, and else `no`.
template <real T>
SAMEBITS_LANEWISE vec<T> if_magnitude_below(vec<T> x, bits_t<T> limit, vec<T> yes,
                                            vec<T> no) noexcept {
  if constexpr (lanes<T> == 1) {
    return from_bits<T>(magnitude_bits(x) < limit ? to_bits(yes) : to_bits(no));
  } else {
    using bits = vec<bits_t<T>>;
    return as<vec<T>>((as<bits>(x) & ~float_format<T>::sign) < limit ? as<bits>(yes)
                                                                     : as<bits>(no));
  }
}

/// The power of two that brings a row into range, given the sum of its squares.
template <real T>
SAMEBITS_LANEWISE vec<T> rescaling_for(vec<T> squares) noexcept {
  using format = float_format<T>;
  constexpr int eighth = format::max_exponent / 8;
  constexpr T up = power_of_two<T>(6 * eighth);
  constexpr T down = power_of_two<T>(-6 * eighth);
  const vec<T> unless_tiny =
      if_magnitude_below<T>(squares, format::infinity, broadcast(T{1}), broadcast(down));
  return if_magnitude_below<T>(squares, as<bits_t<T>>(power_of_two<T>(-5 * eighth)), broadcast(up),
                               unless_tiny);
}

template <row_update Update, real T>
SAMEBITS_LANEWISE row_state<T> updated_lanes(
    row_state<T> row, vec<T> total, [[maybe_unused]] const row_constants<T>& constants) noexcept {
  using format = float_format<T>;
  if constexpr (Update == row_update::mean) {
    row.shift = divide(total, broadcast(constants.count));
  } else if constexpr (Update == row_update::variance) {
    row.shift = divide(total, broadcast(constants.freedom));
  } else if constexpr (Update == row_update::inverse_deviation) {
    const vec<T> mean = divide(total, broadcast(constants.count));
    row.scale = divide(broadcast(T{1}), square_root(add(mean, broadcast(constants.epsilon))));
  } else if constexpr (Update == row_update::norm) {
    row = {square_root(total), rescaling_for<T>(total)};
  } else if constexpr (Update == row_update::rescaled_norm) {
    const auto unlike_one = as<vec<T>>(as<vec<bits_t<T>>>(row.scale) ^ format::one);
    row.shift =
        if_magnitude_below<T>(unlike_one, 1, row.shift, divide(square_root(total), row.scale));
  } else if constexpr (Update == row_update::peak) {
    row.shift = total;
  } else if constexpr (Update == row_update::log_total_and_peak) {
    row.shift =
        if_magnitude_below<T>(row.shift, format::infinity, add(row.shift, total), row.shift);
  } else {
    row.scale = total;
  }
  return row;
}
