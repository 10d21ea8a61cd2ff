// transform and for_each on cuda_grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/terms/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// A block for each `per_block` of `count`. Past the limit, the kernel's threads stride on.
inline std::size_t blocks_for(std::size_t count, std::size_t per_block = block_threads) noexcept {
  return smaller(divide_up(count, per_block), std::size_t{1} << 22);
}

/// A block for each task, for a kernel that has no registers to spare for a loop. Its last
/// parameter is the task of block 0.
template <class Kernel, class... Arguments>
void launch_each(const cuda_executor& on, Kernel kernel, std::size_t tasks,
                 const Arguments&... arguments) {
  for (std::size_t first = 0; first < tasks; first += blocks_for(tasks - first, 1)) {
    on.launch(kernel, blocks_for(tasks - first, 1), arguments..., first);
  }
}

__device__ SAMEBITS_INLINE std::size_t grid_thread() noexcept {
  return std::size_t{blockIdx.x} * block_threads + threadIdx.x;
}

__device__ SAMEBITS_INLINE std::size_t grid_threads() noexcept {
  return std::size_t{gridDim.x} * block_threads;
}

template <class Out, class T>
__device__ SAMEBITS_INLINE void assign(const Out& out, std::size_t i, const T& value) {
  out[static_cast<std::iter_difference_t<Out>>(i)] = value;
}

/// The widest word, of up to 16 bytes, into which `Bytes` divide.
template <std::size_t Bytes>
using memory_word =
    std::conditional_t<Bytes % 16 == 0, uint4, unsigned_of_size<Bytes & (0 - Bytes)>>;

/// Whether `Count` elements at `address` are aligned for `load_words` and `store_words`.
template <class T, std::size_t Count>
__device__ SAMEBITS_INLINE bool suits_words(const T* address) noexcept {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(memory_word<sizeof(T) * Count>) == 0;
}

template <class T, std::size_t Count>
__device__ SAMEBITS_INLINE void load_words(const T* from, T (&values)[Count]) noexcept {
  using word = memory_word<sizeof values>;
  word words[Count * sizeof(T) / sizeof(word)];
#pragma unroll
  for (std::size_t k = 0; k * sizeof(word) < sizeof values; ++k)
    words[k] = reinterpret_cast<const word*>(from)[k];
  memcpy(values, words, sizeof values);
}

/// `to` is in global memory. The intrinsic keeps the compiler from splitting the store, which it
/// does to share code with a neighbouring element-wise branch.
template <class T, std::size_t Count>
__device__ SAMEBITS_INLINE void store_words(const T (&values)[Count], T* to) noexcept {
  using word = memory_word<sizeof values>;
  word words[Count * sizeof(T) / sizeof(word)];
  memcpy(words, values, sizeof values);
#pragma unroll
  for (std::size_t k = 0; k * sizeof(word) < sizeof values; ++k) {
#if defined(__NVCC__)
    __stwb(reinterpret_cast<word*>(to) + k, words[k]);
#else
    reinterpret_cast<word*>(to)[k] = words[k];
#endif
  }
}

template <class T>
__global__ void store_kernel(T value, T* out) {
  if (threadIdx.x == 0) *out = value;
}

template <class T>
void store_value(const cuda_executor& on, const T& value, T* out) {
  on.launch(store_kernel<T>, 1, value, out);
}

inline constexpr std::size_t write_tile = 4 * block_threads;

template <class Terms, class Out>
__global__ void __launch_bounds__(block_threads, least_blocks)
    write_kernel(Terms terms, std::size_t count, Out out) {
  for (std::size_t first = blockIdx.x * write_tile; first < count;
       first += gridDim.x * write_tile) {
    const std::size_t mine = first + threadIdx.x;
    if (count - first < write_tile) {
      for (std::size_t i = mine; i < count; i += block_threads)
        assign(out, i, device_term(terms, i));
    } else {
      // The compiler must assume that a store changes the input, so all loads go first.
      const typename Terms::value_type values[] = {device_term(terms, mine),
                                                   device_term(terms, mine + block_threads),
                                                   device_term(terms, mine + 2 * block_threads),
                                                   device_term(terms, mine + 3 * block_threads)};
#pragma unroll
      for (std::size_t k = 0; k < 4; ++k) assign(out, mine + k * block_threads, values[k]);
    }
  }
}

template <class Terms, class Out>
void write_terms(const cuda_executor& on, const Terms& terms, const range_view<Out>& out) {
  if (out.size() == 0) return;
  on.launch(write_kernel<Terms, unaliased<Out>>, blocks_for(out.size(), write_tile), terms,
            out.size(), out.begin());
}

template <class Body>
__global__ void __launch_bounds__(block_threads)
    index_kernel(std::size_t first, std::size_t count, const Body body) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) body(std::size_t{first + i});
}

template <class Body>
void run_indices(const cuda_executor& on, std::size_t first, std::size_t count,
                 std::size_t /*grain*/, const Body& body) {
  if (count != 0) on.launch(index_kernel<Body>, blocks_for(count), first, count, body);
}

}  // namespace samebits::SAMEBITS_DETAIL
