#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "attention/cases.hpp"
#include "attention/problems.hpp"
#include "golden/harness.hpp"
#include "reference/attention.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace attention_test {
namespace {

using gpu = golden::platform<sb::cuda_grid, thrust::device_vector>;
using cpu = golden::platform<sb::sequential, std::vector>;

/// A real GPU takes more trials, and needs more work before it takes the large tiles.
std::size_t effort() { return test::is_simulated() ? 1 : 16; }

/// So many sequences of one key head give each multiprocessor a large tile.
std::size_t batches_to_fill(std::size_t rows, std::size_t keys) {
  int processors = 0;
  REQUIRE(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0) == cudaSuccess);
  return sb::detail::divide_up(std::size_t(processors), (rows + 63) / 64 * ((keys + 255) / 256));
}

template <class Stored = float, class Cache = Stored>
void check_forward(const problem<float>& p, const storage& how = {}, const gpu& on = {}) {
  CHECK(difference(call<Stored, Cache, gpu>{on, p, how}.forward(),
                   rounded<Stored>(reference::attention(p))) == "");
}

TEST_CASE("attention on the device has the reference's bits, whatever the options and strides") {
  for (std::uint64_t seed = 0; seed < 15 * effort(); ++seed) {
    CAPTURE(seed);
    const std::size_t work = 40'000 * effort();
    if (seed % 3 == 0) {
      check_against_reference<double>(gpu{}, random_problem<double>(seed, work),
                                      random_storage(seed));
    } else if (seed % 3 == 1) {
      check_against_reference<float>(gpu{}, random_problem<float>(seed, work),
                                     random_storage(seed));
    } else {
      check_against_reference<sb::half, sb::bfloat16>(gpu{}, random_problem<float>(seed, work, 8),
                                                      random_storage(seed));
    }
  }
}

TEST_CASE("attention on the device ends its tiles, runs and parts at any number of keys") {
  for (const std::size_t keys : {31U, 65U, 128U, 255U, 256U, 257U, 513U, 1281U}) {
    CAPTURE(keys);
    check_forward(filled(problem<float>{1, 3, 1, 1, keys, 4, 4}));
  }
  problem<float> p = filled(problem<float>{1, 1, 1, 1, 4400 * effort(), 1, 2});
  check_forward(p);
  test::dice roll{1};
  p.mask = random_mask(p, roll);
  p.dropout = 0.2;
  check_forward(p);
}

TEST_CASE("attention on the device takes any width") {
  check_against_reference<float>(gpu{}, filled(problem<float>{1, 2, 1, 2, 70, 64, 72}));
  check_against_reference<float>(gpu{}, filled(problem<float>{1, 1, 1, 2, 3, 772, 260}));
  check_against_reference<double>(gpu{}, filled(problem<double>{1, 1, 1, 2, 3, 260, 36}));
  check_against_reference<sb::half, sb::bfloat16>(
      gpu{}, filled(problem<float>{1, 2, 1, 2, 33, 36, 68}, 1, 8));
}

TEST_CASE("attention's large tiles follow each query's own runs") {
  problem<float> p = filled(problem<float>{batches_to_fill(70, 600), 2, 1, 35, 600, 4, 4});
  p.causal = true;
  check_forward(p);
  p.window = 530;
  p.dropout = 0.2;
  check_forward(p, {.page_size = 24});
  test::dice roll{2};
  p.bias = values<float>(rows_of(p) * p.keys, 3);
  for (std::size_t at = 0; at < p.bias.size(); ++at) {
    const bool is_shown = at % p.keys != 300 && roll.below(1 + at / p.keys % 5) == 0;
    p.mask.push_back(is_shown && at / p.keys != 9 ? 1 : 0);
  }
  for (std::size_t at = 300 * 4; at < p.k.size(); at += p.keys * 4) p.k[at] = p.v[at] = nan<float>;
  check_forward(p);
  check_forward<sb::half, sb::bfloat16>(
      filled(problem<float>{batches_to_fill(33, 257), 1, 1, 33, 257, 260, 68}, 1, 8));
}

TEST_CASE("the gradients on the device follow the trees over keys, queries and heads") {
  problem<float> p = filled(problem<float>{1, 3, 1, 2, 1100, 2, 2});
  test::dice roll{3};
  p.mask.resize(rows_of(p) * p.keys);
  for (std::uint8_t& shown : p.mask) shown = roll.below(8) != 0 ? 1 : 0;
  p.dropout = 0.2;
  check_against_reference<float>(gpu{}, p);

  // The first three queries see nothing, and only runs 1 to 3 of the others see the last key.
  p = filled(problem<float>{1, 1, 1, 800, 257, 2, 2});
  p.causal = true;
  p.offset = -3;
  check_against_reference<float>(gpu{}, p);
}

TEST_CASE("attention on the device has the host's bits") {
  problem<float> p = filled(problem<float>{1, 1, 1, 290 * effort(), 290 * effort(), 4, 4});
  p.causal = true;
  p.window = 20 * effort() * effort();
  p.dropout = 0.1;
  const cpu host;
  call<float, float, cpu> library{host, p};
  answers<float> expected{library.forward(), values<float>(p.q.size(), 5), {}};
  expected.d = library.backward(expected.out, expected.out_gradient);
  check_answers<float>(gpu{}, p, expected);
}

TEST_CASE("padding, holes, the batch, chunks and pages change no bit on the device") {
  problem<float> p = filled(problem<float>{2, 1, 1, 22 * effort(), 22 * effort(), 4, 3});
  p.causal = true;
  p.dropout = 0.2;
  check_padding(gpu{}, p);
  check_batch(gpu{}, p);
  check_chunks(gpu{}, p, 9, 0, {.page_size = 5});
  check_chunks(gpu{}, p, 1, p.queries - 2);
}

TEST_CASE("attention's edges on the device") {
  check_edges<float>(gpu{});
  if (!test::is_simulated()) check_edges<double>(gpu{});
}

TEST_CASE("attention on the device refuses bad indices, host memory and endless sums") {
  check_bad_indices(gpu{});
  const std::vector<float> before{1, 2, 3};
  thrust::device_vector<float> x{before};
  const thrust::device_vector<std::int32_t> length{std::vector<std::int32_t>{2}};
  const auto one = [&](std::size_t at) {
    return sb::tensor_view{x.data().get() + at, {1, 1, 1, 1}};
  };
  const auto in = gpu::array(before);
  const sb::tensor_view input{in.data().get(), {1, 1, 1, 1}};
  CHECK(test::message_of([&] {
          sb::attention_gradient(test::gpu<>, input, input, input, input, input, one(0), one(1),
                                 one(2), {.key_lengths = length});
          sb::synchronize(test::gpu<>);
        }).ends_with("key_lengths[0] is 2, but must be from 0 to 1"));
  const std::vector<std::int32_t> on_host{1};
  CHECK(test::message_of([&] {
          sb::attention(test::gpu<>, input, input, input, one(0), {.key_lengths = on_host});
        }).find("key_lengths is not in memory that the GPU can reach") != std::string::npos);
  const sb::tensor_view wide{input.data(), {1, 1, 1, std::size_t{1} << 32}, {0, 0, 0, 0}};
  CHECK(test::message_of([&] {
          sb::attention(test::gpu<>, wide, wide, input, one(0));
        }).ends_with("a width of 4294967296 are too long for the GPU"));
  CHECK(difference(test::read(x), before) == "");
}

TEST_CASE("decoding needs no workspace, and a graph of it follows the lengths") {
  problem<float> p = filled(problem<float>{1, 2, 1, 1, 800, 4, 4});
  sb::cuda_workspace none{nullptr, 0};
  check_forward(p, {}, gpu{sb::cuda_grid{none}});

  const auto q = gpu::array(p.q);
  const auto k = gpu::array(p.k);
  const auto v = gpu::array(p.v);
  auto out = gpu::zeros<float>(p.q.size());
  auto length = gpu::zeros<std::int32_t>(1);
  const test::own_stream stream;
  sb::cuda_workspace workspace;
  const test::gpu_context<> ctx{0, sb::cuda_grid{stream.get(), workspace}};
  const test::captured_graph graph{
      stream.get(), [&] {
        sb::attention(ctx, sb::tensor_view{q, {1, 2, 1, 4}}, sb::tensor_view{k, {1, 1, 800, 4}},
                      sb::tensor_view{v, {1, 1, 800, 4}}, sb::tensor_view{out, {1, 2, 1, 4}},
                      {.key_lengths = length});
      }};
  for (const std::int32_t keys : {3, 600}) {
    p.key_lengths = {keys};
    length = p.key_lengths;
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    graph.launch();
    CHECK(difference(test::read(out), reference::attention(p)) == "");
  }
}

}  // namespace
}  // namespace attention_test
