// sample_tokens on cuda_grid. A block for each row finds where the filters end, a block for each
// part of a row finds that part's winner, and a last launch writes the best of those. The same
// kernels serve every type.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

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
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/sort/block.cuh>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t token_part = 16 * block_threads;

struct token_filter {
  token_outcome greedy;
  std::int64_t greatest;  ///< that logit's bits
  key_place end;
  rng_identity noise;
};

struct token_rule {
  const token_filter* filters;

  [[nodiscard]] __device__ bool broken_at(std::size_t r) const noexcept {
    return filters[r].greedy.cause != token_outcome::flaw::none;
  }
  [[nodiscard]] __device__ token_fault fault_at(std::size_t r) const noexcept {
    return {r, filters[r].greedy};
  }
};

template <class Job>
__device__ SAMEBITS_INLINE float token_gap(const Job& job, std::int64_t bits,
                                           std::int64_t greatest) noexcept {
  const auto gap_in = [&]<real T>(T /*type*/) {
    const T logit = job.template logit<T>(bits);
    return scalar::tokens::gaps_at(&logit, job.template scale<T>(greatest));
  };
  return job.logits.bytes == 8 ? gap_in(0.0) : gap_in(0.0F);
}

template <class Job>
__global__ void __launch_bounds__(block_threads, least_blocks)
    filter_tokens_kernel(Job job, token_filter* filters, std::size_t first_row) {
  __shared__ std::uint32_t first;
  const std::size_t r = first_row + blockIdx.x;
  const untyped_rows row = job.row(r);
  const auto count = static_cast<std::uint32_t>(job.vocabulary);
  const auto key_at = [&](std::size_t i) { return unsigned_key(row.bits(i), job.format); };
  ranked_element<double> least;
  for (std::uint32_t i = threadIdx.x; i < count; i += block_threads) {
    least = better_element{}(least, {key_at(i), i});
  }
  least = best_of_block(least);
  if (threadIdx.x == 0) first = static_cast<std::uint32_t>(least.index);
  __syncthreads();
  const std::int64_t greatest = row.bits(first);
  const token_outcome greedy = job.greedy(first, greatest);
  const int filters_needed = greedy.cause != token_outcome::flaw::none || job.is_greedy() ? 0
                             : job.has_top_p()                                            ? 2
                                                                                          : 1;
  key_place end;
#pragma unroll 1
  for (int by_mass = job.top_k == 0 ? 1 : 0; by_mass < filters_needed; ++by_mass) {
    const auto weight_at = [&, kept = end](key_place place) -> std::uint64_t {
      if (by_mass == 0) return 1;
      if (place.is_after(kept)) return 0;
      const float gap = token_gap(job, row.bits(place.position), greatest);
      std::uint64_t mass = 0;
      scalar::tokens::store_masses<float>(&mass, scalar::tokens::depth_of(gap));
      return mass;
    };
    end = end_of_least(
        count, 8 * static_cast<int>(row.bytes), key_at, weight_at,
        [&](std::uint64_t total) { return by_mass == 0 ? job.top_k : job.mass_to_keep(total); });
  }
  if (threadIdx.x == 0) filters[r] = {greedy, greatest, end, job.noise_of(r)};
}

/// A thread takes the tokens whose noise one engine block holds. The greedy token's score is the
/// first bar that they must reach.
template <engine Engine>
__global__ void __launch_bounds__(block_threads, least_blocks)
    draw_tokens_kernel(token_job job, const token_filter* filters, std::size_t parts,
                       ranked_element<double>* winners, std::size_t first_task) {
  constexpr std::size_t per_block = words_per_block<std::uint64_t, Engine>;
  __shared__ float first_bar;
  const std::size_t task = first_task + blockIdx.x;
  const untyped_rows row = job.row(task / parts);
  const token_filter filter = filters[task / parts];
  const rng<Engine> noise{filter.noise};
  if (threadIdx.x == 0) {
    const double score = token_score(0, bits<std::uint64_t>{}(noise, filter.greedy.token));
    first_bar = pinned::round_to<float>(score);
  }
  __syncthreads();
  float bar = first_bar;
  ranked_element<double> best;
  for (std::size_t b = task % parts * block_threads + threadIdx.x; b * per_block < job.vocabulary;
       b += parts * block_threads) {
    typename Engine::counter_type words{};
    bool has_words = false;
#pragma unroll 1
    for (std::size_t k = 0; k < smaller(per_block, job.vocabulary - b * per_block); ++k) {
      const auto i = static_cast<std::uint32_t>(b * per_block + k);
      const std::int64_t logit = row.bits(i);
      if (key_place{unsigned_key(logit, job.format), i}.is_after(filter.end)) continue;
      if (!has_words) words = noise.block(b);
      has_words = true;
      const auto word = piece_of<std::uint64_t>(words, k);
      const float gap = token_gap(job, logit, filter.greatest);
      if (!any(scalar::tokens::may_reach(gap, static_cast<std::uint32_t>(word >> 32), bar)))
        continue;
      const double score = token_score(gap, word);
      best = better_element{}(best, {highest<std::int64_t> - to_uint64(rank(score)), i});
      bar = scalar::greater(bar, pinned::round_to<float>(score));
    }
  }
  best = best_of_block(best);
  if (threadIdx.x == 0) winners[task] = best;
}

template <class Job>
__global__ void __launch_bounds__(block_threads)
    write_tokens_kernel(Job job, const token_filter* filters, std::size_t parts,
                        const ranked_element<double>* winners, check_verdict verdict) {
  if (verdict.failed()) return;
  for (std::size_t r = grid_thread(); r < job.rows.size(); r += grid_threads()) {
    ranked_element<double> best{highest<std::uint64_t>, filters[r].greedy.token};
    for (std::size_t p = 0; p < parts; ++p) best = better_element{}(best, winners[r * parts + p]);
    job.tokens.set_bits(r, static_cast<std::int64_t>(best.index));
  }
}

template <std::same_as<token_job> Job, real T, engine Engine>
void run_token_job(const cuda_executor& on, const Job& job, types<T, Engine> /*types*/) {
  const std::size_t rows = job.rows.size();
  const std::size_t parts = job.is_greedy() ? 0 : divide_up(job.vocabulary, token_part);
  const scratch<token_filter> filters{on, rows};
  const scratch<ranked_element<double>> winners{on, rows * parts};
  launch_each(on, filter_tokens_kernel<Job>, rows, job, filters.data());
  const device_check check{on, job.rows.size(), token_rule{filters.data()}};
  launch_each(on, draw_tokens_kernel<Engine>, rows * parts, job, filters.data(), parts,
              winners.data());
  on.launch(write_tokens_kernel<Job>, blocks_for(rows), job, filters.data(), parts, winners.data(),
            check.verdict());
}

}  // namespace samebits::SAMEBITS_DETAIL
