// Dirichlet and beta draws on a host schedule.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/team.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/dirichlet/definition.hpp>
#include <samebits/detail/ops/generate/blocks.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engines.hpp>
#include <samebits/random/rng.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/dirichlet/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// How many gamma draws are made at once, and the spare elements after an array of them.
inline constexpr std::size_t dirichlet_tile = 1024;
inline constexpr std::size_t dirichlet_spare = 16;

template <real T>
std::size_t attempt_split_gammas(const T* shapes, const std::byte* from, std::size_t count,
                                 T* values, T* powers, std::uint32_t* open) {
  SAMEBITS_UNLESS_PREBUILT(attempt_split_gammas, (T), shapes, from, count, values, powers, open) {
    SAMEBITS_DISPATCH(sampling::attempt_split_gammas(shapes, from, count, values, powers, open));
  }
}
SAMEBITS_PREBUILD(attempt_split_gammas, every<reals>);

template <real T>
void normalise_rows(std::size_t rows, std::size_t size, T* values, T* powers) {
  SAMEBITS_UNLESS_PREBUILT(normalise_rows, (T), rows, size, values, powers) {
    SAMEBITS_DISPATCH(sampling::normalise_rows(rows, size, values, powers));
  }
}
SAMEBITS_PREBUILD(normalise_rows, every<reals>);

/// Replaces the `count` shapes in `values` by draws. Their pairs lie within one aligned tile.
template <real T, engine Engine>
void draw_split_gammas(const rng<Engine>& stream, std::uint64_t first, std::size_t count, T* values,
                       T* powers) {
  using input = words<bits_t<T>, 2>;
  constexpr std::size_t room = dirichlet_tile + dirichlet_spare;
  alignas(cache_line) std::byte pairs[room * sizeof(input) + sizeof(stream.block(0))];
  T given[room];
  T shapes[room];
  T new_values[room];
  T new_powers[room];
  std::uint32_t open[room];
  std::uint32_t still_open[room];
  const auto attempt = [&](T* some, std::byte* from, std::size_t size, std::uint32_t* list) {
    for (std::size_t j = size; j < size + dirichlet_spare; ++j) some[j] = 1;
    std::memset(from + size * sizeof(input), 0, dirichlet_spare * sizeof(input));
    return attempt_split_gammas(some, from, size, new_values, new_powers, list);
  };

  std::size_t skipped = 0;
  if constexpr (fills_blocks<input, Engine> && has_block_kernel<Engine>) {
    constexpr std::size_t per_block = words_per_block<input, Engine>;
    skipped = first % per_block;
    write_blocks(stream, first / per_block, divide_up(skipped + count, per_block), pairs, values);
  } else {
    for (std::size_t j = 0; j < count; ++j) {
      scalar::store(pairs + j * sizeof(input), read_input<input>(stream, first + j));
    }
  }
  std::memcpy(given, values, count * sizeof(T));
  std::size_t left = attempt(given, pairs + skipped * sizeof(input), count, open);
  std::memcpy(values, new_values, count * sizeof(T));
  std::memcpy(powers, new_powers, count * sizeof(T));
  for (std::uint64_t number = 1; left != 0; ++number) {
    const rng<Engine> retry = stream.retry(number);
    for (std::size_t j = 0; j < left; ++j) {
      scalar::store(pairs + j * sizeof(input), read_input<input>(retry, first + open[j]));
      shapes[j] = given[open[j]];
    }
    const std::size_t again = attempt(shapes, pairs, left, still_open);
    for (std::size_t j = 0; j < left; ++j) {
      values[open[j]] = new_values[j];
      powers[open[j]] = new_powers[j];
    }
    for (std::size_t j = 0; j < again; ++j) open[j] = open[still_open[j]];
    left = again;
  }
}

/// Replaces rows of concentrations by draws. Both arrays have spare elements after those.
template <engine Engine, real T>
void draw_dirichlet_rows(const rng<Engine>& stream, std::uint64_t first, std::size_t rows,
                         std::size_t size, T* values, T* powers) {
  SAMEBITS_UNLESS_PREBUILT(draw_dirichlet_rows, (Engine, T), stream, first, rows, size, values,
                           powers) {
    const std::size_t all = rows * size;
    for (std::size_t done = 0; done < all;) {
      const std::size_t count =
          smaller<std::size_t>(dirichlet_tile - (first + done) % dirichlet_tile, all - done);
      draw_split_gammas(stream, first + done, count, values + done, powers + done);
      done += count;
    }
    for (std::size_t j = all; j < all + dirichlet_spare; ++j) values[j] = powers[j] = 1;
    normalise_rows(rows, size, values, powers);
  }
}
SAMEBITS_PREBUILD(draw_dirichlet_rows, every<types<philox4x32>, reals>);

template <engine Engine, real T>
void run_dirichlet(const executor& on, const rng<Engine>& stream, const dirichlet_job<T>& job) {
  // Calls `body(number, place)` for elements of the concentrations, which are view 0, or of out.
  const auto visit = [&](std::size_t view, std::size_t first, std::size_t count, const auto& body) {
    const std::size_t step = job.places.step(view);
    std::size_t done = 0;
    for (auto line = job.places.lines(first, count); line.length() != 0; line.next()) {
      const std::size_t start = line.start(view);
      for (std::size_t j = 0, length = line.length(); j < length; ++j)
        body(done++, start + j * step);
    }
  };
  const stored_input in = job.concentrations;
  const stored_output out = job.out;
  const std::size_t all = job.rows * job.size;
  on.for_chunks(all, on.chunk_size(all, kernel_grain), [&](std::size_t first, std::size_t count) {
    visit(0, first, count, [&](std::size_t i, std::size_t at) {
      if (job.is_bad(in.real_at<T>(at))) job.fault_at(first + i).raise(on.call());
    });
  });

  const std::size_t at_once = larger<std::size_t>(dirichlet_tile / job.size, 1);
  const std::size_t tiles = divide_up(job.rows, at_once);
  const std::size_t workers =
      all < callable_grain && !on.is_hostile() ? 1 : smaller(on.concurrency(), tiles);
  const std::size_t room = at_once * job.size + 2 * dirichlet_spare;
  const scratch<T> memory{on, 2 * workers * room};
  share_tasks(on, workers, tiles, [&](std::size_t worker, std::size_t tile) {
    T* const values = memory.data() + 2 * worker * room;
    const std::size_t rows = smaller(at_once, job.rows - tile * at_once);
    const std::size_t first = tile * at_once * job.size;
    visit(0, first, rows * job.size,
          [=](std::size_t i, std::size_t at) { values[i] = in.real_at<T>(at); });
    draw_dirichlet_rows(stream, job.first + first, rows, job.size, values, values + room);
    visit(1, first, rows * job.size,
          [=](std::size_t i, std::size_t at) { out.set(at, values[i]); });
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
