// Attempts of a sampling method, a vector at a time.

namespace sampling {

/// One `Input` in each lane.
template <class Input>
struct lane_words {
  vec<typename Input::word_type> word[Input::size];
};

template <class T>
struct outcome {
  vec<T> value;
  mask<T> open;  // where `value` does not count
};

/// Not forced inline, so that a long attempt is compiled once for all of its callers.
template <class Method>
SAMEBITS_HOST_DEVICE inline auto attempt_one(const Method& method,
                                             typename Method::input input) noexcept {
  return attempt(method, as<lane_words<typename Method::input>>(input));
}

/// Interleaving a pair of vectors log2(2 * lanes) times gives the pair back, so one time fewer
/// undoes it.
template <class Input>
SAMEBITS_LANEWISE lane_words<Input> load_inputs(const std::byte* from) noexcept {
  using word = typename Input::word_type;
  if constexpr (Input::size == 1) {
    return {load<word>(from)};
  } else {
    vec_pair<word> pair{load<word>(from), load<word>(from + sizeof(vec<word>))};
    SAMEBITS_UNROLL
    for (std::size_t width = 1; width < lanes<word>; width *= 2) {
      pair = interleave<word>(pair.first, pair.second);
    }
    return {pair.first, pair.second};
  }
}

struct open_list {
  std::uint32_t* places;
  std::size_t count;
};

/// Appends the places of the lanes that are true, where lane 0 has place `first`.
template <class T>
SAMEBITS_LANEWISE void list_open(mask<T> is_open, std::size_t first, open_list& open) noexcept {
  if (!any(is_open)) return;
  bits_t<T> flags[lanes<T>];
  store(flags, select(is_open, broadcast(bits_t<T>{1}), vec<bits_t<T>>{}));
  for (std::size_t j = 0; j < lanes<T>; ++j) {
    open.places[open.count] = static_cast<std::uint32_t>(first + j);
    open.count += flags[j];
  }
}

/// One lane shares its attempt with single draws.
template <class Method>
SAMEBITS_LANEWISE auto attempt_at(const Method& method, const std::byte* from) noexcept {
  if constexpr (has_lanes) {
    return attempt(method, load_inputs<typename Method::input>(from));
  } else {
    return attempt_one(method, load<typename Method::input>(from));
  }
}

/// Makes one attempt on each of `count` inputs, lists the places left open, and returns how many.
/// `from` and `open` must have room for `count` rounded up to whole vectors.
template <class Method>
SAMEBITS_ENTRY std::size_t attempt_all(Method method, const std::byte* from, std::size_t count,
                                       typename Method::result_type* out,
                                       std::uint32_t* open) noexcept {
  using input = typename Method::input;
  using result_type = typename Method::result_type;
  constexpr std::size_t width = lanes<typename input::word_type>;
  const std::size_t whole = count - count % width;
  result_type last[width];
  open_list list{open, 0};
  std::size_t i = 0;
  if constexpr (has_lanes && requires { Method::has_stages; }) {
    i = attempt_in_stages(method, from, count, out, list);
  }
  for (; i < count; i += width) {
    const auto result = attempt_at(method, from + i * sizeof(input));
    store_as(i < whole ? out + i : last, result.value);
    list_open<typename input::word_type>(result.open, i, list);
  }
  if (whole != count) __builtin_memcpy(out + whole, last, (count - whole) * sizeof(result_type));
  std::size_t listed = list.count;
  while (listed != 0 && open[listed - 1] >= count) --listed;
  return listed;
}

}  // namespace sampling
