// Pinned answers of the frameworks' streams. Each is the digest of the framework's own output,
// except for TensorFlow's normals, which there depend on the platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/compat/curand.hpp>
#include <samebits/compat/jax/samplers.hpp>
#include <samebits/compat/numpy/generator.hpp>
#include <samebits/compat/python.hpp>
#include <samebits/compat/pytorch.hpp>
#include <samebits/compat/tensorflow/generator.hpp>
#include <samebits/compat/tensorflow/stateless.hpp>

#include "compat/library_math.hpp"
#include "golden/harness.hpp"
#include "reference/frameworks.hpp"

namespace golden::compat {

namespace sb = samebits;

template <class Platform>
void run(Platform& on) {
  namespace tf = sb::tensorflow;
  constexpr std::size_t n = 5003;
  const auto ctx = on.context();
  auto floats = on.template zeros<float>(n);
  auto doubles = on.template zeros<double>(n);
  auto integers = on.template zeros<std::int32_t>(n);

  tf::stateless_uniform(ctx, {1, -2}, -0.3, 0.7, floats);
  on.check("tensorflow uniform", 0x862a520be63ed504, floats);
  tf::stateless_dropout(ctx, {3, 4}, floats, 0.3, floats);
  on.check("tensorflow dropout", 0x3ec68644f040dd2a, floats);

  tf::generator::from_seed(5).truncated_normal(ctx, floats);
  on.check("tensorflow truncated normal", 0xaaf205ee12afb03f, floats, [] {
    return reference::tensorflow::truncated_normals<float, test::library_math>({{}, {5}}, n);
  });
  tf::generator::from_seed(5).normal(ctx, doubles);
  on.check("tensorflow normal", 0x146989c87a56d1b4, doubles,
           [] { return reference::tensorflow::normals<double, test::library_math>({{}, {5}}, n); });

  sb::jax::uniform(ctx, sb::jax::key{-7, sb::jax::mode::before_0_5}, -0.3, 0.7, floats);
  on.check("jax uniform", 0xb0d8b355253bee07, floats);
  sb::jax::normal(ctx, sb::jax::key{-7, sb::jax::mode::since_0_5}, floats);
  on.check("jax float normal", 0x7f015a2426a5a2c7, floats);
  sb::jax::normal(ctx, sb::jax::key{-7, sb::jax::mode::before_0_5_x64}, doubles);
  on.check("jax double normal", 0x745bb9b8f05b22f4, doubles);

  sb::numpy::generator{sb::numpy::philox{42}}.integers(ctx, -2'000'000'000, 1'000'000'000,
                                                       integers);
  on.check("numpy integers", 0xee9ff966d2c4dd06, integers);

  sb::curand::philox_state{1234, 5, 3}.uniform(ctx, floats);
  on.check("curand uniform", 0xfca5e2ee97f0f5e7, floats);

  std::vector<double> on_host(n);
  sb::python::generator{42}.random(on_host);
  on.check("python random", 0x9d1b3190148aade5, on_host);
  sb::pytorch::generator{42}.rand(on_host);
  on.check("pytorch rand", 0xb338c6532394960b, on_host);
}

}  // namespace golden::compat
