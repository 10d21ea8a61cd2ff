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
  vec<bits_t<T>> open;  // not 0 where `value` does not count
};

template <class T>
using signed_lanes = vec<std::make_signed_t<bits_t<T>>>;

/// The result of a comparison, as lanes that are 0 where it is false.
template <class T, class Comparison>
SAMEBITS_LANEWISE vec<bits_t<T>> mask_of(Comparison comparison) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return comparison ? 1 : 0;
#else
  return as<vec<bits_t<T>>>(comparison);
#endif
}

template <class Mask>
SAMEBITS_LANEWISE bool any_lane(Mask mask) noexcept {
#if SAMEBITS_VECTOR_BYTES == 0
  return mask != 0;
#else
  return any_set(as<u64s>(mask));
#endif
}

#if SAMEBITS_VECTOR_BYTES == 0

/// Not forced inline, so that a long attempt is compiled once for all of its callers.
template <class Method>
SAMEBITS_HOST_DEVICE inline auto attempt_one(const Method& method,
                                             typename Method::input input) noexcept {
  return attempt(method, as<lane_words<typename Method::input>>(input));
}

#else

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

template <class T, std::size_t Count>
struct sized_vector {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
  typedef T type __attribute__((vector_size(Count * sizeof(T))));
};

/// Stores integer lanes as another type. GCC vectorises only steps that halve or double the width.
template <class To, class From, std::size_t Count>
SAMEBITS_LANEWISE void store_converted(void* to,
                                       const typename sized_vector<From, Count>::type& v) noexcept {
  if constexpr (sizeof(To) != sizeof(From)) {
    constexpr std::size_t bytes = sizeof(To) > sizeof(From) ? 2 * sizeof(From) : sizeof(From) / 2;
    using next = std::make_signed_t<unsigned_of_size<bytes>>;
    store_converted<To, next, Count>(
        to, __builtin_convertvector(v, typename sized_vector<next, Count>::type));
  } else if constexpr (real<To> && integer<From>) {
    const auto reals = __builtin_convertvector(v, typename sized_vector<To, Count>::type);
    __builtin_memcpy(to, &reals, sizeof reals);
  } else {
    __builtin_memcpy(to, &v, sizeof v);
  }
}

template <class To, class From>
SAMEBITS_LANEWISE void store_values(To* to, const outcome<From>& result) noexcept {
  store_converted<To, From, lanes<From>>(to, result.value);
}

struct open_list {
  std::uint32_t* places;
  std::size_t count;
};

/// Appends the places of the lanes that are not 0, where lane 0 has place `first`.
template <class T>
SAMEBITS_LANEWISE void list_open(vec<bits_t<T>> mask, std::size_t first, open_list& open) noexcept {
  if (!any_lane(mask)) return;
  bits_t<T> flags[lanes<T>];
  store(flags, mask);
  for (std::size_t j = 0; j < lanes<T>; ++j) {
    open.places[open.count] = static_cast<std::uint32_t>(first + j);
    open.count += flags[j] != 0 ? 1 : 0;
  }
}

#endif

/// Makes one attempt on each of `count` inputs, lists the places left open, and returns how many.
/// `from` and `open` must have room for `count` rounded up to whole vectors.
template <class Method>
SAMEBITS_ENTRY std::size_t attempt_all(Method method, const std::byte* from, std::size_t count,
                                       typename Method::result_type* out,
                                       std::uint32_t* open) noexcept {
  using input = typename Method::input;
  using result_type = typename Method::result_type;
  std::size_t listed = 0;
#if SAMEBITS_VECTOR_BYTES == 0
  for (std::size_t i = 0; i < count; ++i) {
    const auto result = attempt_one(method, load<input>(from + i * sizeof(input)));
    out[i] = static_cast<result_type>(result.value);
    if (result.open != 0) open[listed++] = static_cast<std::uint32_t>(i);
  }
#else
  constexpr std::size_t width = lanes<typename input::word_type>;
  const std::size_t whole = count - count % width;
  result_type last[width];
  open_list list{open, 0};
  std::size_t i = 0;
  if constexpr (requires { Method::has_stages; }) {
    i = attempt_in_stages(method, from, count, out, list);
  }
  for (; i < count; i += width) {
    const auto result = attempt(method, load_inputs<input>(from + i * sizeof(input)));
    store_values(i < whole ? out + i : last, result);
    list_open<typename input::word_type>(result.open, i, list);
  }
  if (whole != count) __builtin_memcpy(out + whole, last, (count - whole) * sizeof(result_type));
  listed = list.count;
  while (listed != 0 && open[listed - 1] >= count) --listed;
#endif
  return listed;
}

}  // namespace sampling
