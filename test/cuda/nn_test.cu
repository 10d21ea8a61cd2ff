// The networks on the GPU, against the golden values that the host's tests take from the reference.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/algorithm/transform.hpp>
#include <samebits/nn.hpp>

#include "nn/call_cases.hpp"
#include "nn/cases.hpp"
#include "nn/library_kit.hpp"
#include "nn/range_cases.hpp"
#include "reference/xxh64.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace nn_test {

namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using test::bits_of;
using test::nn::golden_sizes;
using test::nn::library_kit;
using floats = std::vector<float>;

}  // namespace

TEST_CASE_TEMPLATE("nn on the GPU: operations and training have the host's bits", T, float,
                   double) {
  const test::own_stream stream;
  const test::gpu_context<> gpu{42, sb::cuda_grid{stream.get()}};
  library_kit<T> kit{gpu, test::nn::operation_sizes};
  std::vector<T> all;
  for (const std::string_view name : test::nn::operations) {
    for (const T value : kit.differentiate(name)) all.push_back(value);
  }
  CHECK(bits_of(reference::digest(all)) == test::nn::golden_operations<T>);
  CHECK(bits_of(library_kit<T>{gpu, golden_sizes}.train(true)) == test::nn::golden_adam<T>);
  CHECK(bits_of(library_kit<T>{gpu, golden_sizes}.train(false)) == test::nn::golden_sgd<T>);
  test::nn::check_range<T>(gpu);
}

TEST_CASE("nn on the GPU: its public calls have the reference's bits") {
  test::nn::check_calls<float>(test::gpu<>, 40);
}

TEST_CASE("nn on the GPU: parameters that share launches keep the host's bits") {
  // More than one launch takes, of sizes around a block's tile. The scales call for a second pass.
  const auto trained = [](const auto& ctx, float scale) {
    constexpr std::size_t sizes[] = {4097, 0, 1, 4100, 4096, 8193, 1025, 5000};
    nn::parameters<float> all{ctx};
    for (std::size_t i = 0; i < 136; ++i) {
      const std::size_t size = sizes[i % std::size(sizes)];
      floats values = test::order_sensitive<float>(size, i);
      nn::parameter<float>& p = all.add(std::to_string(i), {size});
      p.value().assign(values);
      for (float& value : values) value *= scale;
      p.gradient().assign(values);
    }
    all[2].freeze();
    const float norm = all.gradient_norm();
    all.clip_gradient_norm(1);
    if (scale == 1) {
      nn::adam<float>{all}.step();
    } else {
      nn::sgd<float>{all, {.momentum = 0.5}}.step();
    }
    return std::pair{bits_of(norm), all.digest()};
  };
  for (const float scale : {1.0F, 0x1p70F}) {
    CHECK(trained(test::gpu<>, scale) == trained(sb::context<>{}, scale));
  }
}

TEST_CASE("nn on the GPU: elements in two parts are clipped twice") {
  floats expected = test::order_sensitive<float>(9000);
  thrust::device_vector<float> x(expected);
  const auto clip = [](const auto& ctx, std::span<float> all) {
    sb::clip_joint_norm(ctx, std::vector{all.first(6000), all.last(100), all.subspan(1000), all},
                        1);
  };
  clip(sb::context<>{}, expected);
  clip(test::gpu<>, test::span_of(x));
  CHECK(test::difference(test::read(x), expected) == "");
}

TEST_CASE("nn on the GPU: a workspace that is too small is outgrown") {
  sb::cuda_workspace workspace{16};
  library_kit<float> kit{test::gpu_context<>{42, sb::cuda_grid{workspace}},
                         test::nn::operation_sizes};
  library_kit<float> roomy{test::gpu<>, test::nn::operation_sizes};
  CHECK(test::difference(kit.differentiate("embedding"), roomy.differentiate("embedding")) == "");
  CHECK(workspace.size() == 16);
}

TEST_CASE("nn on the GPU: exact and fast_atomic") {
  sb::cuda_workspace workspace;
  const test::gpu_context<sb::exact> exact{42, sb::cuda_grid{workspace}};
  CHECK(bits_of(library_kit<float>{exact, golden_sizes}.train(true)) == test::nn::golden_exact);
  test::nn::check_range<float>(exact);

  library_kit<float> fast{test::gpu<sb::fast_atomic>, golden_sizes};
  const floats arrived = fast.differentiate("lstm");
  sb::enable_determinism();
  const floats ordered = fast.differentiate("lstm");
  CHECK(bits_of(fast.train(true)) == test::nn::golden_adam<float>);
  sb::enable_determinism(false);
  CHECK(arrived != ordered);
  for (std::size_t i = 0; i < arrived.size(); ++i) {
    REQUIRE(arrived[i] == doctest::Approx(ordered[i]).epsilon(1e-4));
  }
}

TEST_CASE("nn on the GPU: steps after the first neither allocate nor wait") {
  const test::own_stream stream;
  library_kit<float> kit{test::gpu_context<>{42, sb::cuda_grid{stream.get()}}, golden_sizes};
  nn::adam<float> adam{
      kit.all, {.learning_rate = test::nn::learning_rate, .weight_decay = test::nn::weight_decay}};
  kit.step(adam);
  const std::size_t capacity = kit.tape.capacity();
  while (adam.steps() < 3) {
    const test::captured_graph step{stream.get(), [&] { kit.step(adam); }};
    step.launch();
    REQUIRE(cudaStreamSynchronize(stream.get()) == cudaSuccess);
  }
  CHECK(kit.tape.capacity() == capacity);
  CHECK(bits_of(kit.all.digest()) == test::nn::golden_adam<float>);
}

TEST_CASE("nn on the GPU: a write through a pointer gives the right gradient or an error") {
  const test::own_stream stream;
  const test::gpu_context<> gpu{42, sb::cuda_grid{stream.get()}};
  const auto square = [&](nn::parameter<float>& p) {
    const std::span<float> out = p.value().values();
    const std::span<const float> in = out;
    sb::transform(gpu, in, in, out, sb::multiplies{});
  };
  nn::tape<float> tape{gpu};
  const auto loss_of = [&](nn::parameter<float>& p) {
    tape.clear();
    const nn::var<float> w = tape.use(p);
    return w * w + nn::matmul(w, w) + nn::linear(w, w) + nn::log(w);
  };
  nn::parameters<float> all{gpu};
  for (const char* name : {"written", "read", "captured"})
    all.add(name, {1, 1}).value().assign(floats{2});

  nn::var<float> loss = loss_of(all[0]);
  square(all[0]);
  CHECK(test::message_of([&] { tape.backward(loss); }).find("has changed") != std::string::npos);

  loss = loss_of(all[1]);
  CHECK(all[1].value().values().size() == 1);
  tape.backward(loss);
  CHECK(all[1].gradient().to_vector() == floats{12.5});

  // Its first pointer is taken during a capture, and its first copies are made during the next.
  const test::captured_graph first{stream.get(), [&] {
                                     tape.backward(loss_of(all[2]));
                                     square(all[2]);
                                   }};
  first.launch();
  CHECK(all[2].gradient().to_vector() == floats{12.5});
  const auto late_step = [&] {
    all.zero_gradients();
    loss = loss_of(all[2]);
    square(all[2]);
    tape.backward(loss);
  };
  const test::captured_graph second{stream.get(), late_step};
  for (const float right : {24.25F, 96.0625F}) {
    second.launch();
    CHECK(all[2].gradient().to_vector() == floats{right});
  }
  const std::size_t capacity = tape.capacity();
  late_step();
  CHECK(all[2].gradient().to_vector() == floats{1536.00390625F});
  CHECK(tape.capacity() == capacity);
}

TEST_CASE("nn on the GPU: a tape keeps the host's values until the device has them") {
  const test::own_stream stream;
  const test::gpu_context<> gpu{42, sb::cuda_grid{stream.get()}};
  nn::tape<float> tape{gpu};
  // From page-locked memory, a copy is sure to be as late as CUDA allows for any.
  constexpr std::size_t bytes = 16 << 10;
  void* const records = sb::detail::net::access::inside(tape).records().take<char>(bytes);
  REQUIRE(cudaHostRegister(records, bytes, cudaHostRegisterDefault) == cudaSuccess);
  std::vector<nn::tensor<float>> results;
  for (int step = 0; step < 3; ++step) {
    tape.clear();
    const auto first = static_cast<float>(10 * step);
    const nn::var<float> x = tape.constant(floats{first, first + 1, first + 2}, {3});
    results.push_back(nn::gather(x, std::vector{step}).to_tensor());
  }
  for (std::size_t step = 0; step < 3; ++step)
    CHECK(results[step].to_vector() == floats{static_cast<float>(11 * step)});
  REQUIRE(cudaHostUnregister(records) == cudaSuccess);
}

TEST_CASE("nn on the GPU: tensors, loops and custom operations") {
  const auto& gpu = test::gpu<>;
  const sb::context<> host;
  nn::tensor<float> rows{gpu, {1, 2}, floats{1, 2}};
  rows.append(nn::tensor<float>{host, {1, 2}, floats{3, 4}});
  nn::tensor<float> back{host, {0, 2}};
  back.append(nn::tensor<float>{rows});
  CHECK(rows.on_device());
  CHECK(back.to_vector() == floats{1, 2, 3, 4});

  nn::tape<float> tape{gpu};
  const nn::var<float> x = tape.variable(back);
  const auto times = [&](const nn::var<float>& left, const nn::var<float>& right) {
    return nn::custom_operation(
        left.shape(),
        [&](std::span<float> y, std::span<const float> a, std::span<const float> b) {
          sb::transform(gpu, a, b, y, sb::multiplies{});
        },
        [&](nn::operand<float> y, nn::operand<float> a, nn::operand<float> b) {
          const std::span<const float> dy = y.gradient;
          sb::transform(gpu, dy, b.value, a.gradient, sb::multiplies{});
          sb::transform(gpu, dy, a.value, b.gradient, sb::multiplies{});
        },
        left, right);
  };
  nn::var<float> power = tape.constant(rows);
  CHECK(sb::while_loop(
            gpu, [](const nn::var<float>& now) { return nn::sum(now).item() < 100; },
            [&](nn::var<float>& now) { now = times(now, x); }, power) == 2);
  tape.backward(nn::sum(power));
  CHECK(x.gradient().to_vector() == floats{2, 8, 18, 32});

  CHECK(test::message_of([&] { return nn::dropout(x, sb::rng<sb::threefry4x64>{1}, 0.5); }) ==
        "samebits::nn::dropout: on the GPU, the rng must have the engine of the tape's context");
  nn::parameters<float> stepped{gpu};
  tape.clear();
  const nn::var<float> w = tape.use(stepped.add("w", {}));
  const nn::var<float> loss = w * w;
  nn::sgd<float>{stepped}.step();
  CHECK(test::message_of([&] { tape.backward(loss); }).find("has changed") != std::string::npos);

  nn::parameters<float> all{gpu};
  all.add("p", back.shape()).value() = back;
  CHECK(
      test::message_of([&] { return tape.use(all[0]); }) ==
      "samebits::nn::tape::use: a tensor of \"p\" is on the host but the context runs on the GPU");
  const test::own_stream other;
  all[0].value() = {test::gpu_context<>{42, sb::cuda_grid{other.get()}}, back.shape()};
  CHECK(test::message_of([&] { return tape.use(all[0]); }) ==
        "samebits::nn::tape::use: a tensor of \"p\" is on another stream than the context's");
}

}  // namespace nn_test
