#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/compat/numpy/seed_sequence.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/frameworks/arguments.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/frameworks/numpy/bounded.hpp>
#include <samebits/detail/ops/frameworks/shuffles.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/engines.hpp>

#if defined(__CUDACC__)
#include <samebits/detail/ops/frameworks/numpy/bounded.cuh>
#endif

namespace samebits {
namespace SAMEBITS_DETAIL {

/// The same word at every index, as draws.
template <class Word>
struct repeated_word {
  using result_type = Word;
  static constexpr std::size_t group = 1;

  Word word;

  [[nodiscard]] SAMEBITS_HOST_DEVICE words<Word, 1> few(std::uint64_t /*first*/) const noexcept {
    return {word};
  }

  void many(std::uint64_t /*first*/, std::size_t count, std::byte* out) const noexcept {
    for (std::size_t i = 0; i < count; ++i) scalar::store(out + i * sizeof word, word);
  }
};

/// Where a NumPy Philox stands. A 32-bit draw takes the low half of a word and saves the high half
/// for the next one, even if 64-bit draws come between.
struct numpy_position {
  counter_reader<philox4x64> reader;
  std::uint32_t saved = 0;  // not a std::optional, whose use GCC takes for uninitialised
  bool has_saved = false;

  std::uint64_t next64() noexcept { return reader.next(); }

  std::uint32_t next32() noexcept {
    if (has_saved) {
      has_saved = false;
      return saved;
    }
    const std::uint64_t word = next64();
    saved = high_word(word);
    has_saved = true;
    return low_word(word);
  }

  /// The draws of this width that follow any saved half.
  template <class Word>
  [[nodiscard]] counter_words<philox4x64, Word> ahead() const noexcept {
    return {reader.rest()};
  }

  /// Moves past `count` of the draws that `ahead` gave.
  template <class Word>
  void pass(std::uint64_t count) noexcept {
    reader.discard(sizeof(Word) == 8 ? count : count / 2);
    if (sizeof(Word) == 4 && count % 2 != 0) next32();
  }
};

}  // namespace SAMEBITS_DETAIL

namespace numpy {

/// `np.random.Philox`: where a `generator` starts.
class philox {
 public:
  /// `Philox(seed)`.
  template <integer Seed>
  SAMEBITS_API explicit philox(Seed seed)
      : philox(seed_sequence{detail::checked_size("numpy::philox", "seed", seed)}) {}

  SAMEBITS_API explicit philox(const seed_sequence& seed) { seed.generate_state(start_.key.word); }

  /// `Philox(key=key, counter=counter)`, the least significant words first.
  [[nodiscard]] SAMEBITS_API static philox from_key(
      const std::array<std::uint64_t, 2>& key,
      const std::array<std::uint64_t, 4>& counter = {}) noexcept {
    philox result;
    result.start_ = {{key[0], key[1]}, {counter[0], counter[1], counter[2], counter[3]}};
    return result;
  }

 private:
  friend class generator;

  SAMEBITS_API philox() = default;

  detail::counter_stream<philox4x64> start_;
};

/// `np.random.Generator(np.random.Philox(...))`. Calls continue one stream. Those with a context
/// use its schedule, and on the GPU only `integers` waits.
class generator {
 public:
  /// NumPy steps the counter before each block.
  SAMEBITS_API explicit generator(const philox& bits) noexcept
      : at_{detail::counter_reader<philox4x64>{
            {bits.start_.key, detail::advanced(bits.start_.counter, 1)}}} {}

  /// `bit_generator.random_raw(n)`.
  template <any_context Context, detail::word_output Out>
    requires(sizeof(element_t<Out>) == 8)
  SAMEBITS_API void random_raw(const Context& ctx, Out&& out) {
    at_.reader.discard(
        detail::fill_from(ctx, "numpy::random_raw", at_.ahead<std::uint64_t>(), out));
  }

  /// A value in [0, 1).
  template <real T = double>
  SAMEBITS_API T random() noexcept {
    if constexpr (sizeof(T) == 4) {
      return detail::scalar::map_word({}, fraction<T>{}, at_.next32());
    } else {
      return detail::scalar::map_word({}, fraction<T>{}, at_.next64());
    }
  }

  /// `random(n, dtype)`.
  template <any_context Context, detail::real_output Out>
  SAMEBITS_API void random(const Context& ctx, Out&& out) {
    const detail::executor_for<Context> on{ctx.schedule(), "numpy::random"};
    using value = detail::drawn_t<Out>;
    write_mapped<detail::bits_t<value>>(on, fraction<value>{}, on.view(out, "out"));
  }

  /// `integers(low, high, n, dtype)`: integers in [low, high).
  template <any_context Context, integer Low, integer High, detail::word_output Out>
  SAMEBITS_API void integers(const Context& ctx, Low low, High high, Out&& out) {
    const detail::executor_for<Context> on{ctx.schedule(), "numpy::integers"};
    const auto to = on.view(out, "out");
    const detail::integer_span range =
        detail::checked_span<element_t<Out>>(on.call(), {"low", "high"}, low, high);
    if (range.span == 0) {
      detail::write_draws(on, detail::repeated_word<std::uint64_t>{range.first}, to);
    } else if (range.span <= detail::highest<std::uint32_t>) {
      write_integers(on, detail::lemire_range<std::uint32_t>{range}, to);
    } else if constexpr (sizeof(element_t<Out>) == 8) {
      write_integers(on, detail::lemire_range<std::uint64_t>{range}, to);
    }
  }

  /// One integer in [low, high).
  template <integer Low, integer High>
  SAMEBITS_API std::int64_t integers(Low low, High high) {
    const detail::integer_span range =
        detail::checked_span<std::int64_t>("numpy::integers", {"low", "high"}, low, high);
    if (range.span == 0) return static_cast<std::int64_t>(range.first);
    return range.span <= detail::highest<std::uint32_t>
               ? draw(detail::lemire_range<std::uint32_t>{range}, &detail::numpy_position::next32)
               : draw(detail::lemire_range<std::uint64_t>{range}, &detail::numpy_position::next64);
  }

  /// Each swap depends on those before it, so this runs on the host.
  template <detail::swappable_range X>
  SAMEBITS_API void shuffle(X&& x) {
    detail::numpy_shuffle(at_, x);
  }

  /// `permutation(n)`: the integers 0 to n - 1, shuffled.
  template <detail::integer_output Out>
  SAMEBITS_API void permutation(Out&& out) {
    detail::write_indices("numpy::permutation", detail::host_view(out));
    shuffle(out);
  }

 private:
  template <real T>
  using fraction = detail::word_fraction<T, detail::fraction_from::top>;

  template <class Word>
  SAMEBITS_API std::int64_t draw(detail::lemire_range<Word> range,
                                 Word (detail::numpy_position::*next)() noexcept) noexcept {
    while (true) {
      const Word word = (at_.*next)();
      if (range.accepts(word)) return static_cast<std::int64_t>(range.one(word));
    }
  }

  /// One draw for each element. The state moves only once all is written.
  template <class Word, class Executor, class Map, class Out>
  SAMEBITS_API void write_mapped(const Executor& on, Map map, range_view<Out> out) {
    detail::numpy_position at = at_;
    if (sizeof(Word) == 4 && at.has_saved && out.size() != 0) {
      const detail::repeated_word<Word> saved{at.next32()};
      detail::write_draws(on, detail::mapped_draws{saved, map}, out.subview(0, 1));
      out = out.subview(1, out.size() - 1);
    }
    detail::write_draws(on, detail::mapped_draws{at.ahead<Word>(), map}, out);
    at.pass<Word>(out.size());
    at_ = at;
  }

  /// A draw is accepted or not whatever came before it, and gives at most one element. So each
  /// round can try, in parallel, as many draws as there are elements missing.
  template <class Executor, class Word, class Out>
  SAMEBITS_API void write_integers(const Executor& on, detail::lemire_range<Word> range,
                                   range_view<Out> out) {
    if constexpr (requires { on.check_may_wait(); }) on.check_may_wait();
    detail::numpy_position at = at_;
    while (out.size() != 0) {
      std::size_t kept = 0;
      if (sizeof(Word) == 4 && at.has_saved) {
        const Word saved = at.next32();
        kept = range.accepts(saved) ? 1 : 0;
        detail::write_draws(on, detail::repeated_word<std::uint64_t>{range.one(saved)},
                            out.subview(0, kept));
      } else {
        kept = write_accepted(on, at.ahead<Word>(), range, out);
        at.pass<Word>(out.size());
      }
      out = out.subview(kept, out.size() - kept);
    }
    at_ = at;
  }

  detail::numpy_position at_;
};

}  // namespace numpy
}  // namespace samebits
