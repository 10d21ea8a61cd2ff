// The overlapped while_loop and the input pipeline give the host's bits on the device.
#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/while_loop.hpp>
#include <samebits/cuda.cuh>
#include <samebits/nn/pipeline.hpp>

#include "support/bits.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace loop_test {

namespace sb = samebits;

struct sample {
  std::uint32_t index = 0;
  sb::strict<float> value = 0;
};

struct draw {
  SAMEBITS_HOST_DEVICE sample operator()(std::size_t i, sb::rng<> stream) const {
    const sb::strict<float> x = sb::uniform<float>{}(stream, 0);
    return {static_cast<std::uint32_t>(i), x * x + x / 3};
  }
};

struct outcome {
  std::size_t trips = 0;
  sb::strict<float> total = 0;
  bool in_order = true;

  friend bool operator==(const outcome&, const outcome&) = default;
};

template <class Context, class Work>
outcome run(const Context& ctx, const Work& work, const sb::loop_options& options) {
  outcome result;
  result.trips = sb::while_loop(
      ctx, ctx.rng("loop"), [](const outcome& so_far) { return so_far.total < 300; }, work,
      [](outcome& so_far, const sample& drawn, std::size_t i) {
        so_far.total += drawn.value;
        so_far.in_order = so_far.in_order && drawn.index == i;
      },
      result, options);
  return result;
}

inline outcome on_host(const sb::loop_options& options = {}) {
  return run(sb::context<>{42, sb::threads{1}}, draw{}, options);
}

/// With a lambda that marks each iteration that it works on.
inline outcome marking(int* marks, const sb::loop_options& options) {
  const auto work = [marks] __device__(std::size_t i, sb::rng<> stream) -> sample {
    ++marks[i];
    return draw{}(i, stream);
  };
  return run(test::gpu<>, work, options);
}

inline void note_rows(const sb::nn::sample_batch<>& rows, std::uint64_t* out) {
  sb::nn::map_samples(test::gpu<>, rows,
                      [out] __device__(std::size_t row, std::size_t number, sb::rng<> stream) {
                        out[row] = number << 32 | stream.block(0)[0];
                      });
}

TEST_CASE("the overlapped loop has the host's bits and trip count at any width") {
  const outcome expected = on_host();
  REQUIRE((expected.trips > 500 && expected.in_order));
  for (const int width : {10, 33, 257, 20'000}) {
    CAPTURE(width);
    CHECK(run(test::gpu<>, draw{}, {.parallel_iterations = width}) == expected);
  }
  CHECK(run(test::gpu<>, draw{}, {.max_iterations = 5, .parallel_iterations = 1}) ==
        on_host({.max_iterations = 5}));
}

TEST_CASE("work on the device runs once for each iteration, and not past the maximum") {
  auto marks = test::zeros<int>(400);
  CHECK(marking(marks.data().get(), {.max_iterations = 333, .parallel_iterations = 100}) ==
        on_host({.max_iterations = 333}));
  std::vector<int> expected(333, 1);
  expected.resize(400);
  CHECK(test::difference(test::read(marks), expected) == "");
}

TEST_CASE("the overlapped loop narrows to fit its workspace, and is not captured") {
  const test::own_stream stream;
  sb::cuda_workspace small{400};
  const test::gpu_context<> ctx{42, sb::cuda_grid{stream.get(), small}};
  CHECK(run(ctx, draw{}, {.parallel_iterations = 1000}) == on_host());
  const test::captured_graph graph{
      stream.get(), [&] {
        CHECK(test::message_of([&] {
                return run(ctx, draw{}, {});
              }).starts_with("samebits::while_loop: the stream is being captured"));
      }};
}

TEST_CASE("map_samples gives a device thread the host's sample and stream") {
  for (const int samples : {50, 1000}) {
    sb::nn::pipeline data{test::gpu<>, samples, 600};
    const auto rows = data.next().shard(1, 2);
    std::vector<std::uint64_t> expected(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row)
      expected[row] = rows[row] << 32 | rows.rng(row).block(0)[0];
    auto out = test::zeros<std::uint64_t>(rows.size());
    note_rows(rows, out.data().get());
    CHECK(test::difference(test::read(out), expected) == "");
  }
}

}  // namespace loop_test
