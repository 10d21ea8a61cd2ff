// sample_tokens on cuda_grid. A block for each row finds where the filters end, a block for each
// part of a row finds that part's winner, and a last launch writes the best of those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/extremes/device.cuh>
#include <samebits/detail/ops/extremes/kernel.hpp>
#include <samebits/detail/ops/sort/definition.hpp>
#include <samebits/detail/ops/tokens/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/sort/block.cuh>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t token_part = 16 * block_threads;

template <real T>
struct token_filter {
  token_outcome first;  ///< in order
  logit_scale<T> scale;
  key_place end;
  rng_identity noise;
  float bar;  ///< the first token's score
};

template <real T>
struct token_rule {
  const token_filter<T>* filters;

  [[nodiscard]] __device__ bool broken_at(std::size_t r) const noexcept {
    return filters[r].first.cause != token_outcome::flaw::none;
  }
  [[nodiscard]] __device__ token_fault fault_at(std::size_t r) const noexcept {
    return {r, filters[r].first};
  }
};

template <real T>
__device__ SAMEBITS_INLINE std::uint64_t descending_key(T value) noexcept {
  return unsigned_key(static_cast<key_for<T>>(to_bits(value)), key_format::of<T>(true));
}

template <real T, engine Engine>
__global__ void __launch_bounds__(block_threads, least_blocks)
    filter_tokens_kernel(token_job<T> job, token_filter<T>* filters, std::size_t first_row) {
  __shared__ std::uint32_t first;
  const std::size_t r = first_row + blockIdx.x;
  const untyped_rows row = job.row(r);
  const auto count = static_cast<std::uint32_t>(job.vocabulary);
  const auto key_at = [&](std::size_t i) { return descending_key(job.logit(row, i)); };
  ranked_element<double> least;
  for (std::uint32_t i = threadIdx.x; i < count; i += block_threads) {
    least = better_element{}(least, {key_at(i), i});
  }
  least = best_of_block(least);
  if (threadIdx.x == 0) first = static_cast<std::uint32_t>(least.index);
  __syncthreads();
  const logit_scale<T> scale{job.logit(row, first), job.temperature};
  const token_outcome outcome = token_outcome::of(first, scale.greatest);
  key_place end;
  if (outcome.cause == token_outcome::flaw::none && !job.is_greedy()) {
    if (job.top_k != 0) end = end_of_least(count, bit_count<T>, key_at, job.top_k);
    const auto mass_at = [&, kept = end](key_place place) -> std::uint64_t {
      if (place.is_after(kept)) return 0;
      namespace lane = scalar::tokens;
      const T logit = job.logit(row, place.position);
      return __float2ull_rn(lane::weight_of<float>(lane::depth_of(lane::gaps_at(&logit, scale))));
    };
    if (job.has_top_p()) {
      end = end_of_least(count, bit_count<T>, key_at, mass_at,
                         [&](std::uint64_t total) { return job.mass_to_keep(total); });
    }
  }
  if (threadIdx.x != 0) return;
  const rng<Engine> noise{job.noise_of(r)};
  const double score = token_score(0, bits<std::uint64_t>{}(noise, first));
  filters[r] = {outcome, scale, end, noise.identity(), pinned::round_to<float>(score)};
}

/// A thread takes the tokens whose noise one engine block holds.
template <real T, engine Engine>
__global__ void __launch_bounds__(block_threads, least_blocks)
    draw_tokens_kernel(token_job<T> job, const token_filter<T>* filters, std::size_t parts,
                       ranked_element<double>* winners, std::size_t first_task) {
  constexpr std::size_t per_block = words_per_block<std::uint64_t, Engine>;
  const std::size_t task = first_task + blockIdx.x;
  const untyped_rows row = job.row(task / parts);
  token_filter<T> filter = filters[task / parts];
  ranked_element<double> best;
  for (std::size_t b = task % parts * block_threads + threadIdx.x; b * per_block < job.vocabulary;
       b += parts * block_threads) {
    typename Engine::counter_type words{};
    bool has_words = false;
#pragma unroll
    for (std::size_t k = 0; k < per_block; ++k) {
      const auto i = static_cast<std::uint32_t>(b * per_block + k);
      if (i >= job.vocabulary) break;
      const T logit = job.logit(row, i);
      if (key_place{descending_key(logit), i}.is_after(filter.end)) continue;
      if (!has_words) words = rng<Engine>{filter.noise}.block(b);
      has_words = true;
      const auto word = piece_of<std::uint64_t>(words, k);
      const float gap = scalar::tokens::gaps_at(&logit, filter.scale);
      if (!any(
              scalar::tokens::may_reach(gap, static_cast<std::uint32_t>(word >> 32), filter.bar))) {
        continue;
      }
      const double score = token_score(gap, word);
      best = better_element{}(best, {descending_key(score), i});
      filter.bar = scalar::greater(filter.bar, pinned::round_to<float>(score));
    }
  }
  best = best_of_block(best);
  if (threadIdx.x == 0) winners[task] = best;
}

template <real T>
__global__ void __launch_bounds__(block_threads)
    write_tokens_kernel(untyped_rows tokens, std::size_t rows, const token_filter<T>* filters,
                        std::size_t parts, const ranked_element<double>* winners,
                        check_verdict verdict) {
  if (verdict.failed()) return;
  for (std::size_t r = grid_thread(); r < rows; r += grid_threads()) {
    ranked_element<double> best{highest<std::uint64_t>, filters[r].first.token};
    for (std::size_t p = 0; p < parts; ++p) best = better_element{}(best, winners[r * parts + p]);
    tokens.set_bits(r, static_cast<std::int64_t>(best.index));
  }
}

template <real T, engine Engine>
void run_token_job(const cuda_executor& on, const token_job<T>& job,
                   std::type_identity<Engine> /*engine*/) {
  const std::size_t rows = job.rows.size();
  const std::size_t parts = job.is_greedy() ? 0 : divide_up(job.vocabulary, token_part);
  const scratch<token_filter<T>> filters{on, rows};
  const scratch<ranked_element<double>> winners{on, rows * parts};
  launch_each(on, filter_tokens_kernel<T, Engine>, rows, job, filters.data());
  const device_check check{on, rows, token_rule<T>{filters.data()}};
  launch_each(on, draw_tokens_kernel<T, Engine>, rows * parts, job, filters.data(), parts,
              winners.data());
  on.launch(write_tokens_kernel<T>, blocks_for(rows), job.tokens, rows, filters.data(), parts,
            winners.data(), check.verdict());
}

}  // namespace samebits::SAMEBITS_DETAIL
