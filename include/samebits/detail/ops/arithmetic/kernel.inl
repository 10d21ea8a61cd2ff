namespace lanewise {

/// An input's place in its line. One that repeats stays at the same vector.
template <real T>
struct line_reader {
  const T* at;
  std::size_t step;  ///< 1, or 0
};

/// The vector that starts `offset` elements on, with what is accumulated.
template <formula What, real T>
SAMEBITS_LANEWISE vec<T> result_at(const line_reader<T> (&in)[inputs_of<What>], const T* out,
                                   std::size_t offset, bool accumulates) noexcept {
  vec<T> x[3]{};
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < inputs_of<What>; ++k)
    x[k] = load_once<T>(in[k].at + offset * in[k].step);
  vec<T> y = result_of<What, T>(x[0], x[1], x[2]);
  if (accumulates) [[unlikely]] {
    y = add(load<T>(out + offset), y);
  }
  return with_canonical_nans<T>(y);
}

/// The lines are at least a vector long. A line's last vectors overlap those before, so they are
/// worked out first: the output may be an input. `ByColumn` promises that only the second input
/// repeats, and that nothing accumulates.
template <formula What, real T, bool ByColumn = false>
SAMEBITS_ENTRY void calculate_lines(const piece& request, bool adds) noexcept {
  const bool accumulates = !ByColumn && adds;
  constexpr std::size_t inputs = inputs_of<What>;
  constexpr std::size_t width = lanes<T>;
  constexpr bool pairs = has_lanes && is_light<What>;
  constexpr std::size_t stride = pairs ? 2 * width : width;
  const std::size_t last = request.columns - width;
  const std::size_t before_last = pairs ? last - smaller(last, width) : last;
  const std::size_t looped = has_lanes ? before_last : request.columns;
  alignas(vec<T>) T repeated[inputs][width];
  auto* line = static_cast<T*>(request.of[0].first);
  const void* starts[inputs];
  line_reader<T> in[inputs];
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k < inputs; ++k) {
    starts[k] = request.of[k + 1].first;
    in[k].step = ByColumn ? 1 - k : opaque_bits(std::size_t{!request.of[k + 1].repeats});
  }
  for (std::size_t rows = request.rows; rows != 0; --rows) {
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < inputs; ++k) {
      in[k].at = static_cast<const T*>(starts[k]);
      starts[k] = past(starts[k], request.of[k + 1].row_bytes);
      if (has_lanes && in[k].step == 0) {
        store(repeated[k], broadcast(*in[k].at));
        in[k].at = repeated[k];
      }
    }
    [[maybe_unused]] vec<T> ends[2];
    if constexpr (has_lanes) ends[0] = result_at<What>(in, line, last, accumulates);
    if constexpr (pairs) ends[1] = result_at<What>(in, line, before_last, accumulates);
    for (T* out = line; out < line + looped; out += stride) {
      const vec<T> first = result_at<What>(in, out, 0, accumulates);
      if constexpr (pairs) {
        const vec<T> second = result_at<What>(in, out, width, accumulates);
        store(out, first);  // after the loads, which it would delay
        store(out + width, second);
      } else {
        store(out, first);
      }
      SAMEBITS_UNROLL
      for (std::size_t k = 0; k < inputs; ++k) in[k].at += stride * in[k].step;
    }
    if constexpr (pairs) store(line + before_last, ends[1]);
    if constexpr (has_lanes) store(line + last, ends[0]);
    line = const_cast<T*>(static_cast<const T*>(past(line, request.of[0].row_bytes)));
  }
}

template <formula What, real T>
inline void calculate_piece(const piece& request, bool accumulates) noexcept {
  if constexpr (takes_stored<What, T>) {
    if (request.as_stored != nullptr) return calculate_stored<What>(request);
  }
  if (request.columns < lanes<T>)
    return scalar::lanewise::calculate_lines<What, T>(request, accumulates);
  // A channel's bias or factor, whose lines may be short.
  if constexpr (has_lanes && What >= formula::sum && What <= formula::product) {
    if (!accumulates && !request.of[1].repeats && request.of[2].repeats)
      return calculate_lines<What, T, true>(request, false);
  }
  calculate_lines<What, T>(request, accumulates);
}

}  // namespace lanewise
