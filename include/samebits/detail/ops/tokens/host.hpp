// sample_tokens on a host schedule. A task takes whole rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/generate/host.hpp>
#include <samebits/detail/ops/sort/definition.hpp>
#include <samebits/detail/ops/sort/host.hpp>
#include <samebits/detail/ops/tokens/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/detail/prim/sort/order.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/widen.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Writes a stream's 64-bit words: those that are `listed`, or if that is null those from `first`
/// on. It is all that depends on the engine.
using noise_writer = void(rng_identity stream, const std::uint32_t* listed, std::size_t first,
                          std::size_t count, std::uint64_t* words);

template <engine Engine>
void write_noise(rng_identity stream, const std::uint32_t* listed, std::size_t first,
                 std::size_t count, std::uint64_t* words) {
  const rng<Engine> noise{stream};
  if (listed == nullptr) {
    return sample_tiles(noise, bits<std::uint64_t>{}, first, range_view{words, count});
  }
  for (std::size_t i = 0; i < count; ++i) words[i] = bits<std::uint64_t>{}(noise, listed[i]);
}

/// One row of logits, with their keys for a descending sort.
template <real T>
struct token_row {
  using key = key_for<T>;
  static constexpr std::size_t tile = 512;

  executor on;
  const token_job& job;
  const T* x;
  const key* keys;
  logit_scale<T> scale;

  void weigh(const T* logits, std::size_t count, std::uint64_t* masses,
             std::int32_t* buckets) const {
    SAMEBITS_DISPATCH(tokens::weigh_all(logits, count, scale, masses, buckets));
  }

  [[nodiscard]] std::size_t first_contender(const T* logits, const std::uint64_t* words,
                                            std::size_t i, std::size_t count, float bar) const {
    SAMEBITS_DISPATCH(tokens::first_contender(logits, words, i, count, scale, bar));
  }

  /// Lists, in order, the bucket of tokens in which top-p ends. Returns their number, and sets
  /// `missing` to the mass that they must add to that of the buckets before.
  std::size_t list_last_bucket(std::uint32_t* list, std::uint64_t& missing) const {
    const std::size_t count = job.vocabulary;
    const scratch<std::int32_t> buckets{on, count};
    std::uint64_t sums[gap_buckets]{};
    for (std::size_t first = 0; first < count; first += tile) {
      std::uint64_t masses[tile];
      const std::size_t n = smaller(tile, count - first);
      std::int32_t* const theirs = buckets.data() + first;
      weigh(x + first, n, masses, theirs);
      for (std::size_t i = 0; i < n; ++i) sums[theirs[i]] += masses[i];
    }
    std::uint64_t total = 0;
    for (const std::uint64_t sum : sums) total += sum;
    std::int32_t last = 0;
    for (missing = job.mass_to_keep(total); sums[last] < missing; ++last) missing -= sums[last];
    const std::size_t found = list_within(buckets.data(), 0, count, {last, last}, count, list);
    order_among(on, keys, list, found);
    return found;
  }

  /// The last token that top-p keeps. `list` has room for all, and starts with those of top-k.
  std::uint32_t end_of_top_p(std::uint32_t* list) const {
    std::uint64_t missing = 0;
    const std::size_t count = job.top_k != 0 ? job.top_k : list_last_bucket(list, missing);
    const scratch<T> logits{on, count};
    const scratch<std::uint64_t> masses{on, count};
    for (std::size_t i = 0; i < count; ++i) logits[i] = x[list[i]];
    weigh(logits.data(), count, masses.data(), scratch<std::int32_t>{on, count}.data());
    if (job.top_k != 0) {
      std::uint64_t total = 0;
      for (std::size_t i = 0; i < count; ++i) total += masses[i];
      missing = job.mass_to_keep(total);
    }
    std::size_t last = 0;
    for (; masses[last] < missing; ++last) missing -= masses[last];
    return list[last];
  }

  /// The winner among the tokens from `first` up to `last` in order, whose key is `last_key`. If
  /// those are few, they go into `list`, and only they get their noise. Only tokens that may win
  /// get their score.
  std::uint32_t draw(noise_writer* write, rng_identity stream, std::uint32_t first,
                     std::size_t last, key last_key, std::uint32_t* list) const {
    const std::size_t many = job.vocabulary / 12;
    const std::size_t listed =
        list_within(keys, 0, job.vocabulary, {lowest<key>, last_key}, many, list);
    const bool are_few = listed < many;
    const std::size_t count = are_few ? listed : job.vocabulary;
    std::uint64_t words[tile];
    T picked[tile];
    write(stream, &first, 0, 1, words);
    std::size_t winner = first;
    double best = token_score(0, words[0]);
    float bar = pinned::round_to<float>(best);
    for (std::size_t i = 0; i < count; i += tile) {
      const std::size_t n = smaller(tile, count - i);
      for (std::size_t j = 0; are_few && j < n; ++j) picked[j] = x[list[i + j]];
      const T* const logits = are_few ? picked : x + i;
      write(stream, are_few ? list + i : nullptr, i, n, words);
      for (std::size_t j = 0; (j = first_contender(logits, words, j, n, bar)) < n; ++j) {
        const std::size_t token = are_few ? list[i + j] : i + j;
        if (keys[token] > last_key || (keys[token] == last_key && token > last)) continue;
        const double score = token_score(scalar::tokens::gaps_at(logits + j, scale), words[j]);
        if (rank(score) > rank(best) || (rank(score) == rank(best) && token < winner)) {
          winner = token;
          best = score;
          bar = pinned::round_to<float>(best);
        }
      }
    }
    return static_cast<std::uint32_t>(winner);
  }
};

template <real T>
token_outcome draw_token(const executor& on, const token_job& job, std::size_t r,
                         noise_writer* write) {
  const std::size_t count = job.vocabulary;
  const untyped_rows stored = job.row(r);
  const bool is_dense = stored.step == stored.bytes;
  const scratch<T> copy{on, is_dense && stored.bytes == sizeof(T) ? 0 : count};
  const T* const x = copy.size() == 0 ? reinterpret_cast<const T*>(stored.data) : copy.data();
  if (!is_dense) {
    for (std::size_t i = 0; i < count; ++i) copy[i] = job.logit<T>(stored.bits(i));
  } else if constexpr (sizeof(T) == 4) {
    if (job.has_halves()) {
      widen(reinterpret_cast<const half*>(stored.data), count, copy.data());
    } else if (stored.bytes == 2) {
      widen(reinterpret_cast<const bfloat16*>(stored.data), count, copy.data());
    }
  }
  using key = key_for<T>;
  const scratch<key> keys{on, count};
  const scratch<std::uint32_t> order{on, count};
  fill_keys(x, count, key_format::of<T>(true), keys.data());
  order_least(on, keys.data(), count, larger<std::size_t>(job.top_k, 1), order.data());
  const std::int64_t greatest = stored.bits(order[0]);
  token_outcome outcome = job.greedy(order[0], greatest);
  if (outcome.cause != token_outcome::flaw::none || job.is_greedy()) return outcome;

  const token_row<T> row{on, job, x, keys.data(), job.scale<T>(greatest)};
  const std::size_t last = job.has_top_p()  ? row.end_of_top_p(order.data())
                           : job.top_k != 0 ? order[job.top_k - 1]
                                            : count;
  constexpr auto masked = static_cast<key>(float_format<T>::infinity - 1);  // -infinity's key
  outcome.token = row.draw(write, job.noise_of(r), outcome.token, last,
                           last < count ? keys[last] : masked - 1, order.data());
  return outcome;
}

template <real T>
void draw_each_token(const executor& on, const token_job& job, noise_writer* write,
                     token_outcome* outcomes) {
  SAMEBITS_UNLESS_PREBUILT(draw_each_token, (T), on, job, write, outcomes) {
    const std::size_t rows = job.rows.size();
    on.for_chunks(rows, rows_per_task(on, rows, job.vocabulary),
                  [&](std::size_t first, std::size_t n) {
                    for (std::size_t r = first; r < first + n; ++r) {
                      outcomes[r] = draw_token<T>(on.alone(), job, r, write);
                    }
                  });
  }
}
SAMEBITS_PREBUILD(draw_each_token, every<reals>);

/// A bad row is reported here, as prebuilt kernels may have another standard library or no
/// exceptions.
template <real T, engine Engine>
void run_token_job(const executor& on, const token_job& job, types<T, Engine> /*types*/) {
  const std::size_t rows = job.rows.size();
  const scratch<token_outcome> outcomes{on, rows};
  draw_each_token<T>(on, job, write_noise<Engine>, outcomes.data());
  for (std::size_t r = 0; r < rows; ++r) {
    if (outcomes[r].cause != token_outcome::flaw::none)
      token_fault{r, outcomes[r]}.raise(on.call());
  }
  for (std::size_t r = 0; r < rows; ++r) job.tokens.set_bits(r, outcomes[r].token);
}

}  // namespace samebits::SAMEBITS_DETAIL
