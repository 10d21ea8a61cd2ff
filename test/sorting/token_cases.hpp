// sample_tokens beside the reference and beside transformers, for the host and the device.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include <samebits/algorithm/sample_tokens.hpp>

#include "reference/rng.hpp"
#include "reference/sorting.hpp"
#include "sorting/logits.hpp"
#include "sorting/sort_cases.hpp"
#include "support/vectors.hpp"

namespace test::sorting {

inline constexpr float infinite = std::numeric_limits<float>::infinity();

/// Rows of logits with their streams, positions and tokens, in one buffer.
struct token_batch {
  placed logits;
  std::size_t rows;
  buffer all;

  token_batch(std::size_t count, std::size_t vocabulary, std::size_t bytes = sizeof(float),
              arrangement how = arrangement::dense)
      : logits{4 * count, bytes, count, vocabulary, how}, rows(count), all(logits.end()) {}

  void set_stream(std::size_t r, std::uint64_t seed, std::int64_t position) {
    const sb::rng_identity stream = sb::rng<>{seed}.identity();
    std::memcpy(&all[2 * r], &stream, sizeof stream);
    all[2 * rows + r] = static_cast<std::uint64_t>(position);
  }

  void set(std::size_t r, const std::vector<float>& row) {
    for (std::size_t i = 0; i < row.size(); ++i) logits.set(all, r, i, bits_of(row[i]).bits);
  }

  template <class Context>
  using sampler = void(const Context&, const token_batch&, const sb::sampling_options&,
                       std::uint64_t*);

  template <class T, class Engine, class Context>
  static void sample(const Context& ctx, const token_batch& batch,
                     const sb::sampling_options& options, std::uint64_t* at) {
    const std::size_t n = batch.rows;
    sb::sample_tokens(ctx, batch.logits.view<T>(at),
                      sb::range_view{reinterpret_cast<sb::rng<Engine>*>(at), n},
                      sb::range_view{reinterpret_cast<std::int64_t*>(at + 2 * n), n},
                      sb::range_view{at + 3 * n, n}, options);
  }

  template <class Context, class Each>
  void check(const Each& each, sampler<Context>* run, const sb::sampling_options& options,
             const buffer& tokens) const {
    buffer expected = all;
    for (std::size_t r = 0; r < rows; ++r) expected[3 * rows + r] = tokens[r];
    each(all, expected,
         [&](const Context& ctx, std::uint64_t* at) { run(ctx, *this, options, at); });
  }
};

/// All that a test must know of the logits' type.
template <class Context>
struct logit_type {
  std::size_t bytes;
  std::uint64_t (*round)(double& value);  // and give its bits
  token_batch::sampler<Context>* run;
};

template <class T, class Context>
logit_type<Context> logits_of() {
  return {sizeof(T),
          [](double& value) {
            const auto stored = static_cast<T>(value);
            value = static_cast<sb::arithmetic_t<T>>(stored);
            return bits_of(stored).bits;
          },
          token_batch::sample<T, sb::philox4x32, Context>};
}

/// Ordinary logits, or ones with ties, masks, infinities or extremes. Token 0 is not masked.
inline std::vector<float> awkward_logits(dice& roll, std::size_t count) {
  std::vector<float> logits = some_logits(count, roll.next());
  const std::size_t kind = roll.below(8);
  for (std::size_t i = 1; i < count; ++i) {
    float& x = logits[i];
    if (kind == 0) x = static_cast<float>(static_cast<int>(x / 4));
    if (kind == 1 && roll.below(10) != 0) x = -infinite;
    if (kind == 2 && roll.below(count) < 3) x = infinite;
    if (kind == 3) x = roll.below(2) == 0 ? 0.0F : -0.0F;
    if (kind == 4) x = roll.below(2) == 0 ? x / 64 : std::numeric_limits<float>::lowest();
  }
  if (kind == 3) logits[0] = -1;
  return logits;
}

template <class Context, class Each>
void check_tokens(const Each& each, const logit_type<Context>& type, std::size_t rows,
                  std::size_t vocabulary, std::size_t trials) {
  constexpr double temperatures[] = {1, 0.7, 3, 50, 0, 1e-42, 1e30};
  constexpr std::size_t top_ks[] = {0, 3, 0, 50, 1, 0, 700, 0};
  constexpr double top_ps[] = {1, 0.9, 0.3, 1, 0.999999, 0, 0.5, 0.95, 1};
  dice roll{vocabulary + type.bytes};
  const std::size_t first = roll.below(1000);
  for (std::size_t t = first; t < first + trials; ++t) {
    const sb::sampling_options options{temperatures[t % 7], top_ks[t % 8], top_ps[t % 9]};
    INFO("bytes ", type.bytes, ", vocabulary ", vocabulary, ", trial ", t);
    token_batch batch{rows, vocabulary, type.bytes,
                      static_cast<arrangement>(roll.below(5) % 4 % 3)};
    buffer tokens;
    for (std::size_t r = 0; r < rows; ++r) {
      std::vector<float> narrow = awkward_logits(roll, vocabulary);
      std::vector<double> wide(vocabulary);
      for (std::size_t i = 0; i < vocabulary; ++i) {
        wide[i] = narrow[i] * 0.9;  // which has more bits than a float
        batch.logits.set(batch.all, r, i, type.round(wide[i]));
        narrow[i] = static_cast<float>(wide[i]);
      }
      const std::int64_t position = static_cast<std::int64_t>(roll.below(9)) - 2;
      batch.set_stream(r, t + r, position);
      const auto [temperature, k, p] = options;
      const auto kept = type.bytes == 8 ? reference::kept_tokens{wide, temperature, k, p}
                                        : reference::kept_tokens{narrow, temperature, k, p};
      tokens.push_back(kept.draw(reference::stream<>::of_seed(t + r).child(position)));
    }
    batch.check<Context>(each, type.run, options, tokens);
  }
}

/// Gives token 7 an exponential of 2^-50, token 8 the least that there is, and the others ln 2. So
/// token 7 wins if it is kept, and within ln(2^50 ln 2) = 34.29 of the greatest logit.
struct rigged_engine {
  using key_type = sb::words<std::uint64_t, 1>;
  using counter_type = sb::words<std::uint64_t, 1>;

  SAMEBITS_HOST_DEVICE static counter_type block(key_type /*key*/, counter_type counter) {
    constexpr std::uint64_t one = std::uint64_t{1} << 63;
    return {counter[0] == 7 ? one - (one >> 50) : counter[0] == 8 ? one - 1 : one / 2};
  }
};

template <class Context>
constexpr auto* sample_rigged = token_batch::sample<float, rigged_engine, Context>;

template <class Context, class Each>
void check_resolution(const Each& each) {
  token_batch batch{3, 40};
  std::vector<float> row(40, -1);
  row[20] = 0;
  row[8] = -infinite;
  row[7] = -34.28F;
  batch.set(0, row);
  row[7] = -34.30F;
  row[8] = -44.1F;  // the noise ends at ln(2^64 ln 2) = 43.99
  batch.set(1, row);
  row[8] = -43.9F;
  batch.set(2, row);
  batch.check<Context>(each, sample_rigged<Context>, {}, {7, 20, 8});
}

/// Puts the last token that transformers keeps in the rigged place, and then the first that it
/// drops.
template <class Context, class Each>
void check_recorded_filters(const Each& each, std::size_t largest_vocabulary) {
  for (vector_case& line : read_vectors("transformers_filters.txt")) {
    const std::size_t vocabulary = line.decimal();
    const std::uint64_t seed = line.decimal();
    const sb::sampling_options options{line.value<double>(), line.decimal(), line.value<double>()};
    const std::size_t count = line.decimal();
    if (vocabulary > largest_vocabulary) continue;
    INFO("vocabulary ", vocabulary, ", top_k ", options.top_k, ", top_p ", options.top_p);
    std::vector<float> logits =
        seed == 0 ? std::vector<float>(vocabulary) : some_logits(vocabulary, seed);
    logits[8] = -infinite;
    CHECK(reference::kept_tokens{logits, options.temperature, options.top_k, options.top_p}
              .tokens()
              .size() == count);
    token_batch batch{2, vocabulary};
    if (seed == 0) {  // of equal logits, the first are kept
      batch.set(0, logits);
      batch.set(1, logits);
      batch.check<Context>(each, sample_rigged<Context>, options, buffer(2, count > 7 ? 7 : 0));
      continue;
    }
    const std::vector<std::size_t> order = reference::argsort(logits, true);
    buffer tokens{7, order[0]};
    for (std::size_t r = 0; r < 2; ++r) {
      std::vector<float> row = logits;
      std::swap(row[7], row[order[count - 1 + r]]);
      batch.set(r, row);
    }
    if (order[0] == 7) tokens[1] = order[count];
    batch.check<Context>(each, sample_rigged<Context>, options, tokens);
  }
}

}  // namespace test::sorting
