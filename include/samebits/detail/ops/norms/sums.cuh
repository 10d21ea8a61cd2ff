// The sums of planes on the device. They go through the kernels of prim/lines, two at a time, and
// all kinds share one build of those.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/prim/lines/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct sum_pair {
  T first;
  T second;
};

template <real T>
struct pair_method {
  using state = sum_pair<T>;
  static constexpr bool needs_order = true;

  __device__ SAMEBITS_INLINE static state none() noexcept {
    return {identity<plus, T>(), identity<plus, T>()};
  }

  __device__ SAMEBITS_INLINE state operator()(state a, state b) const noexcept {
    return {pinned::add(a.first, b.first), pinned::add(a.second, b.second)};
  }

  template <class Out>
  __device__ SAMEBITS_INLINE static Out result(state total) noexcept {
    return total;
  }
};

template <real T>
struct set_state {
  row_state<T> row;
  sum_pair<T> means;  ///< of a gradient's two terms
  bool is_final;      ///< whether `row` needs no more passes
};

/// x * zoom - shift, as every term of a set starts. A plain set's zoom counts as 1.
template <real T>
__device__ SAMEBITS_INLINE T deviation_in(const row_state<T>& row, T x) noexcept {
  return pinned::subtract(pinned::multiply(x, has_zoom(row) ? row.zoom : T{1}), row.shift);
}

/// With g for dy times its weight, and d for the deviation of x.
enum class device_terms : std::uint8_t {
  deviations,  ///< d, in sets that are not final
  squares,     ///< d * d, likewise
  moments,     ///< g, and g times the standardized x; or without states, times x
  pairs        ///< g, and x times the weight
};

template <real T>
struct plane_reader {
  using value_type = T;

  device_terms kind;
  plane_input x;
  plane_input dy;
  plane_input weight;
  std::size_t channels;
  const set_state<T>* states = nullptr;
  std::size_t sets_per_sample = 0;  ///< 0 if the samples share theirs
  std::size_t group_size = 1;
  bool sets_are_positions = false;
};

/// Reads `valid` positions from `at` on. An array that is not given has ones.
template <real T>
__device__ SAMEBITS_INLINE void read_run(const plane_input& from, std::size_t at, int valid,
                                         T (&items)[line_run]) {
  if (from.kind == element_kind_of<T>) {
    const T* const first = static_cast<const T*>(from.data) + at;
    if (valid == line_run && from.position == 1 && suits_words<T, line_run>(first)) {
      return load_words(first, items);
    }
#pragma unroll
    for (int k = 0; k < line_run; ++k)
      items[k] = k < valid ? first[static_cast<unsigned>(k) * from.position] : T{1};
    return;
  }
#pragma unroll
  for (int k = 0; k < line_run; ++k) {
    items[k] = T{1};
    if constexpr (sizeof(T) == 4) {
      if (from.is_given() && k < valid) {
        const auto bits =
            from.element<std::uint16_t>(at + static_cast<unsigned>(k) * from.position);
        items[k] = from.kind == element_kind::half ? widened(__builtin_bit_cast(half, bits))
                                                   : widened(__builtin_bit_cast(bfloat16, bits));
      }
    }
  }
}

/// The trees of up to `line_run` terms. One copy serves all kernels.
template <real T>
__device__ __noinline__ sum_pair<T> fold_plane_run(const plane_reader<T>& terms, std::size_t plane,
                                                   std::size_t first, int valid) {
  using pinned::multiply, pinned::subtract;
  const std::size_t n = plane / terms.channels;
  const std::size_t c = plane - n * terms.channels;
  const bool has_states = terms.states != nullptr;
  const set_state<T>* state = terms.states;
  if (has_states) {
    state += terms.sets_are_positions ? first : n * terms.sets_per_sample + c / terms.group_size;
  }
  sum_pair<T> trees = pair_method<T>::none();
  if (terms.kind < device_terms::moments && state->is_final) return trees;
  T x[line_run];
  read_run(terms.x, terms.x.at(n, c, first), valid, x);
  if (terms.kind < device_terms::moments) {
    const row_state<T> row = state->row;
#pragma unroll
    for (T& item : x) {
      item = deviation_in(row, item);
      if (terms.kind == device_terms::squares) item = multiply(item, item);
    }
    trees.first = thread_tree<0, line_run>(x, valid, plus{});
    return trees;
  }
  T g[line_run];
  T weights[line_run];
  read_run(terms.dy, terms.dy.at(n, c, first), valid, g);
  read_run(terms.weight, terms.weight.at(0, c, first), valid, weights);
  row_state<T> row = has_states ? state->row : initial_state<T>();
#pragma unroll
  for (int k = 0; k < line_run; ++k) {
    if (terms.sets_are_positions && k < valid) row = state[k].row;
    g[k] = multiply(g[k], weights[k]);
    x[k] = multiply(multiply(subtract(deviation_in(row, x[k]), row.rest), row.scale),
                    terms.kind == device_terms::pairs ? weights[k] : g[k]);
  }
  return {thread_tree<0, line_run>(g, valid, plus{}), thread_tree<0, line_run>(x, valid, plus{})};
}

/// What the kernels of prim/lines call.
template <class Method, real T>
__device__ SAMEBITS_INLINE sum_pair<T> fold_run(const plane_reader<T>& terms,
                                                const line_place& place, std::size_t first,
                                                std::size_t last) {
  if (first >= last) return Method::none();
  return fold_plane_run(terms, place.line, first,
                        static_cast<int>(smaller<std::size_t>(last - first, line_run)));
}

/// Writes the sums of `planes` planes. Their threads follow the memory of `lead`.
template <real T>
void sum_planes(const cuda_executor& on, const plane_reader<T>& terms, const plane_input& lead,
                std::size_t planes, std::size_t positions, sum_pair<T>* out) {
  enqueue_lines<pair_method<T>>(
      on, terms, even_lines{planes, positions, lead.channel, lead.position}, no_check{}, out);
}

/// Sums lines of pairs, each times its element of `weight`. A sample has `channels` lines.
template <real T>
void sum_pairs(const cuda_executor& on, const sum_pair<T>* pairs, const even_lines& lines,
               std::size_t channels, const plane_input& weight, sum_pair<T>* out) {
  const plane_input firsts{{pairs, element_kind_of<T>},
                           2 * channels * lines.spacing,
                           2 * lines.spacing,
                           2 * lines.stride};
  plane_input seconds = firsts;
  seconds.data = address_of(firsts, 1);
  enqueue_lines<pair_method<T>>(
      on, plane_reader<T>{device_terms::pairs, seconds, firsts, weight, channels}, lines,
      no_check{}, out);
}

}  // namespace samebits::SAMEBITS_DETAIL
