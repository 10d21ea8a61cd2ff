// The operations with headers of their own, and those on any axes.
#include <doctest/doctest.h>

#include <string_view>
#include <vector>

#include "nn/axes_kit.hpp"
#include "nn/transformer.hpp"
#include "reference/xxh64.hpp"
#include "support/bits.hpp"
#include "support/device.cuh"

namespace nn_axes_test {

namespace sb = samebits;
using test::bits_of;

TEST_CASE("nn on the GPU: operations on any axes, and attention, have the host's bits") {
  const test::own_stream stream;
  const test::gpu_context<> gpu{42, sb::cuda_grid{stream.get()}};
  test::nn::axes_kit<float> kit{gpu};
  std::vector<float> all;
  for (const std::string_view name : test::nn::axes_formulas) {
    for (const float value : kit.differentiate(name)) all.push_back(value);
  }
  CHECK(bits_of(reference::digest(all)) == test::nn::golden_axes<float>);

  test::nn::transformer model{gpu};
  model.step();
  while (model.adam.steps() < 3) {
    const test::captured_graph step{stream.get(), [&] { model.step(); }};
    step.launch();
    REQUIRE(cudaStreamSynchronize(stream.get()) == cudaSuccess);
  }
  CHECK(bits_of(model.all.digest()) == test::nn::golden_transformer);
}

}  // namespace nn_axes_test
