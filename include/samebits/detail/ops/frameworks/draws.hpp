// Fills a range from a framework's stream, on any schedule.
//
// A `Draws` type is plain data that describes the values, each a pure function of its index:
//
//   result_type               an unsigned word or a floating-point type
//   group                     how many neighbours are made together, as from one engine block
//   few(first)                a whole group, on the device
//   many(first, count, out)   up to `draw_tile` values, on the host
//
// `first` is always a multiple of `group`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t draw_tile = 1024;

/// The type that is drawn for a range: its element type, or `T` for `strict<T>`.
template <class Range>
using drawn_t = plain_t<element_t<Range>>;

template <class Range>
concept real_output = writable_range<Range> && real<drawn_t<Range>>;

template <class Range>
concept integer_output = writable_range<Range> && integer<element_t<Range>>;

/// The frameworks cut narrower integers from words in ways of their own.
template <class Range>
concept word_output = integer_output<Range> && sizeof(element_t<Range>) >= 4;

template <class Range>
concept real_or_word_output = real_output<Range> || word_output<Range>;

/// Which bits of a word make a fraction. The low half of a 64-bit word is the earlier draw.
enum class fraction_from : std::uint8_t {
  top,     // the highest bits
  bottom,  // the lowest bits, the earlier half being the more significant
  halves,  // the highest 27 bits of the earlier half, and then 26 of the later
};

/// Maps words to multiples of 2^-Bits in [0, 1).
template <real T, fraction_from From, int Bits = float_format<T>::precision>
struct word_fraction {
  using result_type = T;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/frameworks/draws.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

inline std::byte* bytes_at(void* address) noexcept { return static_cast<std::byte*>(address); }

/// Replaces `count` words by their values, which are as wide.
template <class Map>
void map_in_place(const Map& map, std::size_t count, std::byte* data) {
  SAMEBITS_DISPATCH(map_words(map, count, data));
}

/// A map without a vector form has `one(word)` in place of a `map_word` overload.
template <class Map, class Word>
concept one_lane_map = requires(const Map& map, Word word) { map.one(word); };

/// Value i is `Map` applied to word i of `Source`.
template <class Source, class Map>
struct mapped_draws {
  using word = typename Source::result_type;
  using result_type = typename Map::result_type;
  static constexpr std::size_t group = Source::group;

  Source source;
  Map map;

  [[nodiscard]] SAMEBITS_HOST_DEVICE words<result_type, group> few(std::uint64_t first) const {
    const words<word, group> from = source.few(first);
    words<result_type, group> values{};
    for (std::size_t i = 0; i < group; ++i) {
      if constexpr (one_lane_map<Map, word>) {
        values[i] = map.one(from[i]);
      } else {
        values[i] = map_word(scalar::lane_tag{}, map, from[i]);
      }
    }
    return values;
  }

  void many(std::uint64_t first, std::size_t count, std::byte* out) const {
    if constexpr (one_lane_map<Map, word>) {
      alignas(cache_line) word from[draw_tile];
      source.many(first, count, bytes_at(from));
      const Map local = map;  // which the stores cannot change
      for (std::size_t i = 0; i < count; ++i) {
        scalar::store(out + i * sizeof(result_type), local.one(from[i]));
      }
    } else {
      source.many(first, count, out);
      map_in_place(map, count, out);
    }
  }
};

template <class Source, class Map>
mapped_draws(Source, Map) -> mapped_draws<Source, Map>;

/// Whether a `Value` can be stored through `Out` as its bytes.
template <class Out, class Value>
inline constexpr bool takes_bytes_of =
    std::is_pointer_v<Out> && sizeof(std::iter_value_t<Out>) == sizeof(Value) &&
    (real<Value> ? real<plain_t<std::iter_value_t<Out>>> : integer<std::iter_value_t<Out>>);

/// out[i] = value first + i, in ascending order, on this thread.
template <class Draws, class Out>
void write_tiles(const Draws& draws, std::uint64_t first, const range_view<Out>& out) {
  using value = typename Draws::result_type;
  for (std::size_t done = 0; done < out.size(); done += draw_tile) {
    const std::size_t count = smaller(draw_tile, out.size() - done);
    if constexpr (takes_bytes_of<Out, value>) {
      draws.many(first + done, count, bytes_at(out.begin() + done));
    } else {
      alignas(cache_line) value tile[draw_tile];
      draws.many(first + done, count, bytes_at(tile));
      const range_view<Out> to = out.subview(done, count);
      for (std::size_t i = 0; i < count; ++i) to[i] = static_cast<std::iter_value_t<Out>>(tile[i]);
    }
  }
}

/// The work of one device thread.
template <class Draws, class Out>
struct group_writer {
  Draws draws;
  Out out;
  std::size_t size;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t index) const {
    const std::size_t first = index * Draws::group;
    const auto values = draws.few(first);
#if defined(__CUDA_ARCH__)
    if constexpr (takes_bytes_of<Out, typename Draws::result_type> && sizeof values % 16 == 0) {
      if (size - first >= Draws::group && reinterpret_cast<std::uintptr_t>(out) % 16 == 0) {
        using pieces = words<uint4, sizeof values / 16>;
        *reinterpret_cast<pieces*>(out + first) = __builtin_bit_cast(pieces, values);
        return;
      }
    }
#endif
    for (std::size_t i = 0; i < Draws::group; ++i) {
      if (first + i >= size) break;
      out[static_cast<std::iter_difference_t<Out>>(first + i)] =
          static_cast<std::iter_value_t<Out>>(values[i]);
    }
  }
};

/// out[i] = value i. On the GPU it does not wait.
template <class Executor, class Draws, class Out>
void write_draws(const Executor& on, const Draws& draws, const range_view<Out>& out) {
  if constexpr (!std::same_as<Executor, executor>) {
    run_indices(on, 0, divide_up(out.size(), Draws::group), 1,
                group_writer<Draws, Out>{draws, out.begin(), out.size()});
  } else {
    const std::size_t chunk = larger(on.output_chunk_size(out, kernel_grain), Draws::group);
    on.for_chunks(out.size(), chunk, [&](std::size_t first, std::size_t count) {
      write_tiles(draws, first, out.subview(first, count));
    });
  }
}

/// `write_draws` for a call with nothing else to check. Returns how many values it wrote.
template <any_context Context, class Draws, writable_range Out>
std::size_t fill_from(const Context& ctx, const char* call, const Draws& draws, Out& out) {
  const executor_for<Context> on{ctx.schedule(), call};
  const auto to = on.view(out, "out");
  write_draws(on, draws, to);
  return to.size();
}

/// The view for a call that takes no context, because each step depends on the one before.
template <indexed_range Range>
auto host_view(Range& range) -> decltype(view_of(range)) {
  static_assert(!reaches_device_memory<begin_t<Range>>(),
                "samebits: this stream is sequential and runs on the host, but the range is in "
                "device memory; use a host range, and copy it to the device");
  return view_of(range);
}

}  // namespace samebits::SAMEBITS_DETAIL
