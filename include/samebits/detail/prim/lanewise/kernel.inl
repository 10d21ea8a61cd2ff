namespace lanewise {

/// `count` neighbours in a line, and where they start in each view. It also leads a call of `apply`
/// to the overloads of this instruction set.
template <std::size_t Views>
struct place {
  typename walk<Views>::offsets start;
  std::size_t count;

  SAMEBITS_LANEWISE std::size_t operator[](std::size_t view) const noexcept {
    return start.of[view];
  }
};

template <real T>
SAMEBITS_LANEWISE vec<T> get(const T* from, std::size_t count) noexcept {
  return count == lanes<T> ? load<T>(from) : load_partial<T>(from, count);
}

/// Stores values that were only copied.
template <real T>
SAMEBITS_LANEWISE void put_bits(T* to, vec<T> v, std::size_t count) noexcept {
  if (count == lanes<T>) {
    store(to, v);
  } else {
    store_partial(to, v, count);
  }
}

/// Stores values that were computed.
template <real T>
SAMEBITS_LANEWISE void put(T* to, vec<T> v, std::size_t count) noexcept {
  put_bits<T>(to, with_canonical_nans<T>(v), count);
}

/// No store can change the copy of the job, which so stays in registers.
template <class Job, std::size_t Views>
SAMEBITS_ENTRY void apply_to_some(const Job& request, const walk<Views>& views, std::size_t first,
                                  std::size_t count) noexcept {
  const Job job = request;
  const std::size_t width = request.suits_lanes() ? lanes<typename Job::value_type> : 1;
  const auto steps = views[0].strides;
  for (auto line = views.lines(first, count); line.length() != 0; line.next()) {
    place<Views> at{};
    SAMEBITS_UNROLL
    for (std::size_t view = 0; view < Views; ++view) at.start.of[view] = line.start(view);
    for (std::size_t left = line.length(); left != 0; left -= at.count) {
      at.count = has_lanes ? smaller(width, left) : 1;
      apply(job, at);
      SAMEBITS_UNROLL
      for (std::size_t view = 0; view < Views; ++view) at.start.of[view] += width * steps.of[view];
    }
  }
}

}  // namespace lanewise
