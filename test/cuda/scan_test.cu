// Axis sums, segment sums and scans on the device, and block_scan in users' kernels.
#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <cuda_bf16.h>

#include <samebits/cuda.cuh>

#include "scan/cases.hpp"
#include "support/device.cuh"

namespace scan_test {
namespace {

const golden::platform<sb::cuda_grid, thrust::device_vector> gpu;

TEST_CASE("row sums have the tree of each row, in every layout") {
  for (const std::size_t columns : {0U, 1U, 3U, 8U, 9U, 33U, 100U, 256U, 257U, 2048U, 2049U}) {
    check_layouts<sb::fixed_tree, float>(gpu, 37, columns);
  }
  for (const std::size_t rows : {0U, 1U, 2U, 700U})
    check_layouts<sb::fast_atomic, float>(gpu, rows, 70);
  check_layouts<sb::fixed_tree, float>(gpu, 3, 20'003);
  // Enough pieces for a warp to loop over them, and enough lines for a thread's share to grow.
  check_rows<sb::fixed_tree, float>(gpu, values<float>(600'001), {1, 600'001});
  check_rows<sb::fixed_tree, float>(gpu, values<float>(18'000), {17'000, 300, 1, 3});
  check_hard_lines<sb::fixed_tree, float>(gpu, 100);
  check_batches(gpu, 45);
}

TEST_CASE("exact row sums are rounded once, in every layout") {
  for (const std::size_t columns : {0U, 2U, 300U, 5000U}) {
    check_layouts<sb::exact, double>(gpu, 5, columns);
  }
  for (const std::size_t length : {5U, 100U, 3000U})
    check_hard_lines<sb::exact, double>(gpu, length);
}

TEST_CASE("each segment has the sum that it has alone") {
  check_segment_mixes<sb::fixed_tree, float>(gpu);
  check_segment_mixes<sb::exact, float>(gpu);
  check_segments<sb::fixed_tree, float>(gpu, offsets_of({5, 600'000, 0, 7}),
                                        values<float>(600'012));
  for (const std::size_t length : {5U, 3000U}) {
    const std::vector<float> hard = hard_lines<float>(length);
    check_segments<sb::exact, float>(
        gpu, offsets_of(std::vector<std::size_t>(hard.size() / length, length)), hard);
  }
}

TEST_CASE("sums of integers wrap, and CUDA's 16-bit floats are added as floats") {
  check_segment_mixes<sb::exact, std::int8_t, std::int16_t>(gpu);
  check_layouts<sb::fixed_tree, sb::bfloat16>(gpu, 9, 300);
  auto memory = gpu.array(std::vector<sb::bfloat16>(513, sb::bfloat16{1}));
  auto* const ones = reinterpret_cast<__nv_bfloat16*>(memory.data().get());
  sb::row_sums(gpu.context(), sb::matrix_view{ones, 1, 512}, std::span{ones + 512, 1});
  CHECK(gpu.read(memory)[512] == sb::bfloat16{512});
  sb::exclusive_scan(gpu.context(), std::span{ones, 513}, std::span{ones, 513});
  CHECK(gpu.read(memory)[512] == sb::bfloat16{512});
}

TEST_CASE("the terms of lines can be computed on the fly") {
  for (const shape& s : {shape{50, 9}, shape{5, 2500}, shape{50, 300, 1, 50}}) {
    check_formula<sb::maximum>(gpu, s, made_up{}, reference::maximum{});
  }
}

TEST_CASE("bad offsets are raised by synchronize, and nothing is written") {
  check_bad_offsets(gpu);

  const auto x = gpu.array(values<float>(4));
  const auto offsets = gpu.array(std::vector<int>{0, 3, 2});
  auto out = gpu.array(unwritten<float>(2));
  const sb::range_view backwards{out.rbegin(), out.rend()};
  sb::segment_sum(gpu.context(), offsets, x, backwards);
  CHECK_THROWS_AS(sb::synchronize(gpu.context()), sb::argument_error);
  CHECK(difference(gpu.read(out), unwritten<float>(2)) == "");
  sb::row_sums(gpu.context(), sb::matrix_view{x.data(), 2, 1}, backwards);
  CHECK(difference(gpu.read(out), std::vector{values<float>(4)[1], values<float>(4)[0]}) == "");

  const std::vector<float> on_host(4);
  CHECK(test::message_of([&] {
          sb::row_sums(gpu.context(), sb::matrix_view{on_host.data(), 2, 2}, out);
        }).starts_with("samebits::row_sums: x is not in memory that the GPU can reach"));
}

/// `blend` for values that are never 0. It stops the kernel if it is given the zeros of padding.
struct wary_blend {
  SAMEBITS_HOST_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
#if defined(__CUDA_ARCH__)
    if (a == 0 || b == 0) __trap();
#endif
    return blend{}(a, b) | 1;
  }
};

TEST_CASE("each element of a scan is the tree of its prefix") {
  for (const std::size_t n : {0U, 1U, 2U, 17U, 513U, 2048U, 4095U, 4096U, 4097U, 30'000U}) {
    check_scans(gpu, values<float>(n), 0.3F, sb::plus{}, reference::plus{});
    check_scans(gpu, values<std::uint64_t>(n), std::uint64_t{5}, wary_blend{}, wary_blend{});
  }
  check_scans(gpu, values<std::uint64_t>(67 * 2048 + 1), std::uint64_t{5}, wary_blend{},
              wary_blend{});
  check_scans(gpu, test::tiny<float>(5000), 0.0F, sb::plus{}, reference::plus{});
  const auto edges = test::edge_values<float>();
  check_scans(gpu, edges, edges[20], sb::plus{}, reference::plus{});
}

TEST_CASE("whole tiles of a scan lie at any alignment, and have one NaN") {
  std::vector<float> x = values<float>(3 * 4096);
  x[9000] = test::from_bits<float>(0xffc01234);
  const auto expected = reference::inclusive_scan<float>(x, reference::plus{});
  for (const std::size_t from : {0U, 1U}) {
    for (const std::size_t to : {0U, 2U}) {
      std::vector<float> shifted(from);
      shifted.insert(shifted.end(), x.begin(), x.end());
      auto in = gpu.array(shifted);
      auto out = gpu.array(unwritten<float>(to + x.size()));
      sb::inclusive_scan(gpu.context(), test::span_of(in).subspan(from),
                         test::span_of(out).subspan(to));
      const std::vector<float> all = gpu.read(out);
      CHECK(difference(std::span{all}.subspan(to), expected) == "");
    }
  }
}

TEST_CASE("a scan of 1,000,003 floats ends in their sum, and never decreases") {
  check_scan_promises(gpu, 1'000'003);
}

/// So large that a tile has few, and a short scan has three levels of published trees.
struct bulky {
  std::uint64_t value;
  std::uint64_t unused[7];
};

struct blend_bulky {
  __device__ bulky operator()(const bulky& a, const bulky& b) const {
    return {blend{}(a.value, b.value), {}};
  }
};

TEST_CASE("a scan of more than 1,024 tiles") {
  const auto x = values<std::uint64_t>(1060 * 256 + 3);
  std::vector<bulky> wide(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) wide[i].value = x[i];
  auto stored = gpu.array(wide);
  sb::inclusive_scan(gpu.context(), stored, stored, blend_bulky{});
  wide = gpu.read(stored);
  std::vector<std::uint64_t> out(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) out[i] = wide[i].value;
  CHECK(difference(out, reference::inclusive_scan<std::uint64_t>(x, blend{})) == "");
}

TEST_CASE("the calls replay in a graph, with the default workspace") {
  const test::own_stream stream;
  sb::cuda_workspace workspace;
  const test::gpu_context<> ctx{0, sb::cuda_grid{stream.get(), workspace}};
  const std::vector<float> x = values<float>(9000);
  const auto stored = gpu.array(x);
  const auto offsets = gpu.array(offsets_of({3000, 3000, 3000}));
  auto scanned = gpu.zeros<float>(x.size());
  auto by_row = gpu.zeros<float>(3);
  auto by_segment = gpu.zeros<float>(3);
  const test::captured_graph graph{stream.get(), [&] {
                                     sb::inclusive_scan(ctx, stored, scanned);
                                     sb::row_sums(ctx, sb::matrix_view{scanned.data(), 3, 3000},
                                                  by_row);
                                     sb::segment_sum(ctx, offsets, scanned, by_segment);
                                   }};
  graph.launch();
  graph.launch();
  sb::synchronize(ctx);
  const auto expected = reference::sum_each(
      reference::rows(reference::inclusive_scan<float>(x, reference::plus{}), 3, 3000, 3000, 1),
      reference_sum<sb::fixed_tree, float>{});
  CHECK(difference(gpu.read(by_row), expected) == "");
  CHECK(difference(gpu.read(by_segment), expected) == "");
}

/// Writes the inclusive scan of `x`, and after it the exclusive one.
template <int Items, int X, int Y, class T, class Op>
__global__ void scan_in_block(const T* x, T init, Op op, T* out) {
  using scanner = sb::block_scan<T, X, sb::fixed_tree, Y>;
  __shared__ typename scanner::temp_storage storage;
  const unsigned first = (threadIdx.y * X + threadIdx.x) * Items;
  T items[Items];
  T inclusive[Items];
  for (unsigned i = 0; i < Items; ++i) items[i] = x[first + i];
  if constexpr (Items == 1) {
    scanner{}.inclusive_sum(items[0], inclusive[0]);
    scanner{storage}.exclusive_sum(items[0], items[0]);
  } else {
    scanner{storage}.inclusive_scan(items, inclusive, op);
    __syncthreads();
    scanner{storage}.exclusive_scan(items, items, init, op);
  }
  for (unsigned i = 0; i < Items; ++i) {
    out[first + i] = inclusive[i];
    out[Items * X * Y + first + i] = items[i];
  }
}

template <int Items, int X, int Y, class T, class Op, class ReferenceOp>
void check_block(T init, Op op, ReferenceOp reference_op) {
  CAPTURE(X);
  const std::vector<T> x = values<T>(Items * X * Y);
  const auto stored = gpu.array(x);
  auto out = gpu.zeros<T>(2 * x.size());
  scan_in_block<Items, X, Y><<<1, dim3{X, Y}>>>(stored.data().get(), init, op, out.data().get());
  std::vector<T> expected = reference::inclusive_scan<T>(x, reference_op);
  for (const T before : reference::exclusive_scan<T>(x, init, reference_op))
    expected.push_back(before);
  CHECK(difference(test::read(out), expected) == "");
}

TEST_CASE("block_scan has the scans' bits, whatever the block's size and shape") {
  check_block<1, 1024, 1>(0.0F, sb::plus{}, reference::plus{});
  check_block<1, 20, 1>(0.0, sb::plus{}, reference::plus{});
  check_block<4, 64, 1>(0.3F, sb::plus{}, reference::plus{});
  check_block<2, 11, 9>(std::uint64_t{5}, wary_blend{}, wary_blend{});
  check_block<3, 200, 1>(std::uint64_t{5}, wary_blend{}, wary_blend{});
  check_block<7, 1, 1>(std::uint64_t{5}, wary_blend{}, wary_blend{});
}

}  // namespace
}  // namespace scan_test
