// Arrays of one number type as another.

namespace lanewise {

/// Whether the language's own conversion is `converted`, under any flags.
template <class From, class To>
inline constexpr bool casts_plainly =
    (std::is_integral_v<From> && std::is_integral_v<To>) ||
    (std::is_integral_v<From> && real<To> && sizeof(From) < (std::is_signed_v<From> ? 8 : 4));

/// Compilers use vectors for a loop of a fixed length between separate arrays, even at -O2.
template <class From, class To, std::size_t Count>
SAMEBITS_LANEWISE void cast_run(const From* __restrict from, To* __restrict to) noexcept {
  constexpr bool has_bool = std::same_as<From, bool> || std::same_as<To, bool>;
  for (std::size_t i = 0; i < Count; ++i) {
    std::conditional_t<has_bool, unsigned_of_size<sizeof(From)>, From> given;
    std::conditional_t<has_bool, unsigned_of_size<sizeof(To)>, To> cast;
    __builtin_memcpy(&given, from + i, sizeof given);
    if constexpr (!has_bool) {
      cast = static_cast<To>(given);  // NOLINT(bugprone-signed-char-misuse): it is a number
    } else if constexpr (real<From>) {
      cast = given << 1 != 0 ? 1 : 0;
    } else if constexpr (real<To>) {
      cast = given != 0 ? float_format<To>::one : 0;
    } else {
      cast = given != 0 ? 1 : 0;
    }
    __builtin_memcpy(to + i, &cast, sizeof cast);
  }
}

/// Types of one size may be converted in place.
template <class From, class To, std::size_t Count>
SAMEBITS_LANEWISE void cast_some(const From* from, To* to) noexcept {
  if constexpr (sizeof(From) == sizeof(To)) {
    To cast[Count];
    cast_run<From, To, Count>(from, cast);
    __builtin_memcpy(to, cast, sizeof cast);
  } else {
    cast_run<From, To, Count>(from, to);
  }
}

template <class From, class To>
SAMEBITS_ENTRY void convert_all(const From* from, std::size_t count, To* to,
                                [[maybe_unused]] bool cleans) noexcept {
  std::size_t i = 0;
  if constexpr (casts_plainly<From, To> || (real<From> && std::same_as<To, bool>)) {
    constexpr std::size_t run = 32;
    if constexpr (has_lanes) {
      for (; i + run <= count; i += run) cast_some<From, To, run>(from + i, to + i);
    }
    for (; i < count; ++i) cast_some<From, To, 1>(from + i, to + i);
  } else {
    if constexpr (has_lanes && stored_real<From> && stored_real<To>) {
      if constexpr (sizeof(From) < 8 && sizeof(To) < 8) {
        constexpr std::size_t width = lanes<float>;
        for (; !cleans && i + 2 * width <= count; i += 2 * width) {
          read_ahead(real16<From> ? static_cast<const void*>(from + i) : to + i, 4096);
          store_rounded(to + i, load_stored(from + i));
          store_rounded(to + i + width, load_stored(from + i + width));
        }
        for (; i + width <= count; i += width) {
          store_rounded(to + i, with_canonical_nans<float>(load_stored(from + i)));
        }
      } else if constexpr (real<From> && real<To>) {
        for (; i + lanes<double> <= count; i += lanes<double>) {
          const f64s v = with_canonical_nans<double>(load_widened(from + i));
          if constexpr (std::same_as<To, float>) {
            store_narrowed(to + i, v);
          } else {
            store(to + i, v);
          }
        }
      }
    }
    for (; i < count; ++i) {
      From given;
      __builtin_memcpy(&given, from + i, sizeof given);  // in place, `to` has another type
      const To result = converted<To>(given);
      __builtin_memcpy(to + i, &result, sizeof result);
    }
  }
}

}  // namespace lanewise
