namespace lanewise {

/// An input's line, a vector at a time. One that repeats stays at the same vector.
template <real T>
struct line_reader {
  const T* at;
  std::size_t step;
};

template <real T>
SAMEBITS_LANEWISE line_reader<T> read_line(const piece::lines& x, std::size_t row,
                                           T* repeated) noexcept {
  const auto* const first = static_cast<const T*>(past(x.first, row * x.row_bytes));
  if (!x.repeats) return {first, lanes<T>};
  store(repeated, broadcast(*first));
  return {repeated, 0};
}

/// The results of the next `Ways` vectors.
template <formula What, std::size_t Ways, real T>
SAMEBITS_LANEWISE void calculate_next(line_reader<T> (&in)[inputs_of<What>], T* out,
                                      bool accumulates) noexcept {
  constexpr std::size_t last = inputs_of<What> - 1;
  vec<T> results[Ways];
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way) {
    results[way] = result_of<What, T>(load<T>(in[0].at + way * in[0].step),
                                      load<T>(in[last != 0].at + way * in[last != 0].step),
                                      load<T>(in[last].at + way * in[last].step));
  }
  if (accumulates) [[unlikely]] {
    SAMEBITS_UNROLL
    for (std::size_t way = 0; way < Ways; ++way)
      results[way] = add(load<T>(out + way * lanes<T>), results[way]);
  }
  SAMEBITS_UNROLL
  for (std::size_t way = 0; way < Ways; ++way)
    store(out + way * lanes<T>, with_canonical_nans<T>(results[way]));
  SAMEBITS_UNROLL
  for (std::size_t k = 0; k <= last; ++k) in[k].at += Ways * in[k].step;
}

/// The lines are at least a vector long. A line's last vector overlaps the one before, so it is
/// worked out first: the output may be an input.
template <formula What, real T>
SAMEBITS_ENTRY void calculate_lines(const piece& request, bool accumulates) noexcept {
  constexpr std::size_t inputs = inputs_of<What>;
  constexpr std::size_t ways = has_lanes && is_light<What> ? 2 : 1;
  const std::size_t last = request.columns - lanes<T>;
  alignas(vec<T>) T repeated[inputs][lanes<T>];
  for (std::size_t row = 0; row < request.rows; ++row) {
    T* out = static_cast<T*>(const_cast<void*>(past(request.of[0].first, row * request.of[0].row_bytes)));
    T* const end = out + last;
    line_reader<T> in[inputs];
    line_reader<T> ends[inputs];
    SAMEBITS_UNROLL
    for (std::size_t k = 0; k < inputs; ++k) {
      in[k] = read_line<T>(request.of[k + 1], row, repeated[k]);
      ends[k] = {in[k].step == 0 ? in[k].at : in[k].at + last, 0};
    }
    if constexpr (has_lanes) {
      vec<T> tail = result_of<What, T>(load<T>(ends[0].at), load<T>(ends[inputs != 1].at),
                                       load<T>(ends[inputs - 1].at));
      if (accumulates) tail = add(load<T>(end), tail);
      if constexpr (ways == 2) {
        for (; out + lanes<T> < end; out += 2 * lanes<T>)
          calculate_next<What, 2>(in, out, accumulates);
      }
      for (; out < end; out += lanes<T>) calculate_next<What, 1>(in, out, accumulates);
      store(end, with_canonical_nans<T>(tail));
    } else {
      for (; out <= end; ++out) calculate_next<What, 1>(in, out, accumulates);
    }
  }
}

template <formula What, real T>
inline void calculate_piece(const piece& request, bool accumulates) noexcept {
  if (request.columns < lanes<T>) {
    scalar::lanewise::calculate_lines<What, T>(request, accumulates);
  } else {
    calculate_lines<What, T>(request, accumulates);
  }
}

}  // namespace lanewise
