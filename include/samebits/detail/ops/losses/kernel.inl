// Applies one step of a loss to each element of a tile.

namespace loss {

template <real T>
SAMEBITS_INLINE vec<T> operand_at(loss_operand<T> x, std::size_t line, std::size_t i) noexcept {
  const T* const from = x.data + line * x.line_stride;
  return x.is_repeated ? broadcast(*from) : load<T>(from + i);
}

template <loss_step Step, real T>
SAMEBITS_INLINE vec<T> result_at(const loss_tile<T>& tile, std::size_t line,
                                 std::size_t i) noexcept {
  const vec<T> a = operand_at(tile.in[0], line, i);
  if constexpr (Step == loss_step::negative) {
    return or_bits(a, float_format<T>::sign);
  } else if constexpr (Step == loss_step::difference) {
    return subtract(a, operand_at(tile.in[1], line, i));
  } else if constexpr (Step == loss_step::quotient) {
    return divide(a, operand_at(tile.in[1], line, i));
  } else if constexpr (Step == loss_step::of_class) {
    return of_class<T>(a, operand_at(tile.in[1], line, i));
  } else {
    const vec<T> b = operand_at(tile.in[1], line, i);
    const vec<T> c = operand_at(tile.in[2], line, i);
    const vec<T> d = operand_at(tile.in[3], line, i);
    if constexpr (Step == loss_step::part) return part<T>(a, b, c, d);
    if constexpr (Step == loss_step::class_slope) return class_slope<T>(a, b, c, d);
    if constexpr (Step > loss_step::class_slope) {
      const binary_case<T> both{a, b, c, d};
      const vec<T> last = operand_at(tile.in[4], line, i);
      if constexpr (Step == loss_step::probability_slope) {
        return probability_slope<T>(both, last);
      } else {
        const vec<T> found = operand_at(tile.in[5], line, i);
        if constexpr (Step == loss_step::logit_slope) return logit_slope<T>(both, found, last);
        if constexpr (Step == loss_step::of_logit) return of_logit<T>(both, found, last);
        if constexpr (Step == loss_step::of_probability) {
          return of_probability<T>(both, a, found, last);
        }
      }
    }
  }
}

template <loss_step Step, real T>
SAMEBITS_ENTRY void apply_step(const loss_tile<T>& given) noexcept {
  const loss_tile<T> tile = given;  // a copy that the stores cannot change
  for (std::size_t line = 0; line < tile.lines; ++line) {
    for (std::size_t i = 0; i < tile.width; i += lanes<T>) {
      store(tile.out + line * tile.pitch + i,
            with_canonical_nans<T>(result_at<Step>(tile, line, i)));
    }
  }
}

}  // namespace loss
