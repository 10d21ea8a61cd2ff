#include <doctest/doctest.h>

#include <string_view>
#include <vector>

#include "nn/images_kit.hpp"
#include "reference/xxh64.hpp"
#include "support/bits.hpp"
#include "support/device.cuh"

namespace nn_images_test {

namespace sb = samebits;
using test::bits_of;

TEST_CASE("nn on the GPU: operations and layers for images have the host's bits") {
  const test::own_stream stream;
  const test::gpu_context<> gpu{42, sb::cuda_grid{stream.get()}};
  test::nn::images_kit<float> kit{gpu};
  std::vector<float> all;
  for (const std::string_view name : test::nn::image_formulas) {
    for (const float value : kit.differentiate(name)) all.push_back(value);
  }
  CHECK(bits_of(reference::digest(all)) == test::nn::golden_images);

  test::nn::image_network<float> model{gpu};
  model.step();
  model.step();
  const test::captured_graph step{stream.get(), [&] { model.step(); }};
  step.launch();
  REQUIRE(cudaStreamSynchronize(stream.get()) == cudaSuccess);
  CHECK(bits_of(model.all.digest()) == test::nn::golden_image_network);
}

}  // namespace nn_images_test
