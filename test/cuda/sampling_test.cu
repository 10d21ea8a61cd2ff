// Distributions, dropout and shuffles give the host's bits on the device. The golden cases cover
// `generate` for each distribution; these cover the ways to call it, and draws in a user's kernel.
#include <doctest/doctest.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <samebits/cuda.cuh>

#include "reference/sampling.hpp"
#include "reference/xxh64.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace sampling_test {

namespace sb = samebits;
using test::difference;
using test::message_of;

using gpu_context = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;

constexpr sb::rng<> stream{5};

template <class T>
std::vector<T> read(const thrust::device_vector<T>& values) {
  std::vector<T> copied(values.size());
  thrust::copy(values.begin(), values.end(), copied.begin());
  return copied;
}

template <class T>
std::span<T> span_of(thrust::device_vector<T>& values) {
  return {values.data().get(), values.size()};
}

struct particle {
  float position;
  float energy;
  std::int32_t collisions;
  std::int32_t partner;
};

/// A history whose draws, and their parameters, depend on those before.
SAMEBITS_HOST_DEVICE particle track(sb::rng<> run, sb::categorical<> reaction,
                                    const sb::permutation& partners, std::size_t number) {
  using real = sb::strict<float>;
  const sb::rng<> own = run.child(number);
  real position = sb::truncated_normal<float>{0, 1, number % 4, 9}(own.child("start"), 0);
  real energy = sb::gamma<float>{0.5, 4}(own.child("energy"), 0) + real{4};
  const int collisions = sb::poisson<>{energy.value()}(own.child("collisions"), 0);
  for (int step = 0; step < collisions; ++step) {
    const sb::rng<> event = own.child(step);
    const real flight = sb::exponential<float>{energy.value()}(event.child(0), 0);
    position += sb::bernoulli<>{0.5}(event.child(1), 0) ? flight : -flight;
    if (reaction(event.child(2), 0) == 2) energy /= sb::uniform_int<>{1, 3}(event.child(3), 0);
    position += sb::normal<float>{0, 0.01}(event.child(4), 0);
  }
  return {position.value(), energy.value(), collisions,
          static_cast<std::int32_t>(partners[number])};
}

__global__ void track_kernel(sb::rng<> run, sb::categorical<> reaction, std::size_t count,
                             particle* out) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = track(run, reaction, sb::permutation{run, count}, i);
}

TEST_CASE("particle 12,345 of a GPU run is replayed alone on the CPU") {
  constexpr std::size_t count = 12'500;
  const auto table = sb::categorical_table(std::vector{5, 0, 3});
  const thrust::device_vector<sb::categorical_entry> device_table(table);
  thrust::device_vector<particle> particles(count);
  track_kernel<<<count / 128 + 1, 128>>>(stream, sb::categorical{device_table}, count,
                                         particles.data().get());
  const std::vector<particle> run = read(particles);

  const auto replay = [&](std::size_t i) {
    return track(stream, sb::categorical{table}, sb::permutation{stream, count}, i);
  };
  const particle alone = replay(12'345);
  CHECK(alone.collisions > 0);
  CHECK(alone.collisions == run[12'345].collisions);
  CHECK(test::bits_of(alone.position) == test::bits_of(run[12'345].position));
  CHECK(reference::digest(run) == reference::digest(reference::tabulate(count, 0, replay)));
}

template <class Dist>
void check_prefix_and_offsets(const Dist& dist) {
  using T = typename Dist::result_type;
  const gpu_context gpu;
  const auto expected =
      reference::tabulate(40'961, 0, [&](std::uint64_t i) { return dist(stream, i); });
  for (const std::size_t n : {40'960U, 40'961U}) {
    thrust::device_vector<T> out(n);
    sb::generate(gpu, stream, dist, out);
    CHECK(difference(read(out), std::span{expected}.first(n)) == "");
  }
  thrust::device_vector<T> shards(600);
  for (std::size_t first = 0, size = 0; size < 35; first += size++) {
    sb::generate(gpu, stream, dist, span_of(shards).subspan(first, size), 3 + first);
  }
  CHECK(difference(std::span<const T>{read(shards)}.first(595),
                   std::span{expected}.subspan(3, 595)) == "");
}

TEST_CASE("40,961 draws begin with the 40,960, and shards start anywhere") {
  check_prefix_and_offsets(sb::normal<float>{});
  check_prefix_and_offsets(sb::gamma<float>{0.5});
  check_prefix_and_offsets(sb::bernoulli<std::uint8_t>{0.3});
}

TEST_CASE("a table in the wrong memory is refused") {
  const auto table = sb::categorical_table(std::vector{1, 2});
  const thrust::device_vector<sb::categorical_entry> device_table(table);
  thrust::device_vector<int> out(4);
  CHECK(
      message_of([&] {
        sb::generate(gpu_context{}, stream, sb::categorical{table}, out);
      }).starts_with("samebits::generate: the distribution's table is not in memory that the GPU"));
  CHECK(message_of([&] { return sb::categorical{device_table}(stream, 0); }) ==
        "samebits::categorical: the table is in device memory, but the draw is on the host");
}

TEST_CASE_TEMPLATE("dropout has the reference's bits at any alignment", T, float, double) {
  const auto plain = reference::stream<>::of_seed(5);
  std::vector<T> x = test::full_range<T>(1001);
  for (const T edge : test::edge_values<T>()) x.insert(x.end(), 3, edge);
  thrust::device_vector<T> in(x);
  for (const std::size_t shift : {0U, 1U, 4U}) {
    for (const std::uint64_t offset : {0ULL, 5ULL, ~0ULL - 2003}) {
      INFO(shift, " ", offset);
      thrust::device_vector<T> out(x.size() + shift + 1);
      sb::dropout(gpu_context{}, stream, 0.3, in, span_of(out).subspan(shift, x.size()), offset);
      std::vector<T> expected = reference::dropout(plain, 0.3, x, offset);
      expected.insert(expected.begin(), shift, 0);
      expected.push_back(0);
      CHECK(difference(read(out), expected) == "");
    }
  }
  const sb::range_view backwards{in.rbegin(), in.rend()};
  sb::dropout(gpu_context{}, stream, 0.3, backwards, backwards);
  std::vector<T> expected = reference::dropout(plain, 0.3, std::vector<T>(x.rbegin(), x.rend()), 0);
  std::reverse(expected.begin(), expected.end());
  CHECK(difference(read(in), expected) == "");
}

TEST_CASE("dropout of every half has the host's bits") {
  auto x = reference::tabulate(1 << 16, 0, [](std::uint64_t i) {
    return sb::half::from_bits(static_cast<std::uint16_t>(i));
  });
  thrust::device_vector<sb::half> values(x);
  sb::dropout(gpu_context{}, stream, 0.3, values, values);
  const auto plain = reference::stream<>::of_seed(5);
  const std::vector<float> wide =
      reference::dropout(plain, 0.3, std::vector<float>(x.begin(), x.end()), 0);
  CHECK(difference(read(values), std::vector<sb::half>(wide.begin(), wide.end())) == "");
}

TEST_CASE("shuffle has the reference's order, in place or not") {
  for (const std::size_t n : {0U, 1U, 64U, 65U, 5003U}) {
    CAPTURE(n);
    const auto x = test::order_sensitive<double>(n);
    const auto expected = reference::shuffled(reference::stream<>::of_seed(5), x);
    thrust::device_vector<double> values(x);
    thrust::device_vector<double> out(n);
    sb::shuffle(gpu_context{}, stream, values, out);
    CHECK(difference(read(out), expected) == "");
    sb::shuffle(gpu_context{}, stream, values);
    CHECK(difference(read(values), expected) == "");
  }
}

TEST_CASE("a shuffle in place whose workspace is too small loses nothing") {
  const auto x = test::order_sensitive<double>(100);
  thrust::device_vector<double> values(x);
  sb::cuda_workspace workspace{64};
  const gpu_context gpu{0, sb::cuda_grid{nullptr, workspace}};
  CHECK(message_of([&] { sb::shuffle(gpu, stream, values); }) ==
        "samebits::shuffle: the workspace has 64 bytes, and the call needs at least 800");
  CHECK(difference(read(values), x) == "");
}

}  // namespace sampling_test
